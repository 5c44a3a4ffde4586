/* For a fabric without namespaces: its share of loopback, and the file of vm/verbs/addresses.h. */
#pragma once

#include "dataplane/base/error.h"
#include "topo/model.h"

/* Finds a block of 127/8, which is this process's for as long as it lives. */
bool addresses_claim(uint32_t *block, GError **error);
bool addresses_publish(const struct topo *topo, uint32_t block, const char *path, GError **error);
