/* The files by which programs on a host find the other hosts: /etc/hosts and /etc/gai.conf. */
#pragma once

#include "dataplane/base/error.h"

/* Stores or renews both. `hosts_text` follows the lines for localhost, and may be NULL. */
bool netns_resolver_write(const char *folder, const char *hosts_text, GError **error);

/* Puts them in place of the machine's, in the caller's mount namespace. */
bool netns_resolver_mount(const char *folder, GError **error);
