/* For a fabric without namespaces: its share of loopback, and the file of vm/verbs/addresses.h. */
#pragma once

#include "dataplane/base/error.h"
#include "topo/model.h"

/* Returns a descriptor, or -1. The fabric's block of 127/8 is its own while that stays open. */
int addresses_publish(const struct topo *topo, const char *path, GError **error);
