/* A cluster's own unicast tables, as dump_fts, ibroute, dump_lfts or OpenSM's dump prints them. */
#pragma once

#include "topo/model.h"

/* In a table, for a LID that the switch does not forward. */
#define TOPO_NO_ROUTE 0xff

/*
 * Checks the whole file against `topo`, and makes its tables the policy's `routes`. A port that
 * has no LID gets the one that the file shows for it. After a failure, `topo` is only fit to free.
 */
bool topo_load_routes(struct topo *topo, const char *path, GError **error);
