/* The lines that a fabric adds to the /etc/hosts of its hosts and guests. */
#pragma once

#include "topo/model.h"

/* The two IP families share their names only for a resolver that `prefers_ipv4`. */
char *host_names_list(const struct topo *topo, bool prefers_ipv4);
