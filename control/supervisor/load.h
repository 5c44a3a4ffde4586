/* The calls "load" and "queues", and fetching the records behind them. */
#pragma once

#include "control/debug/vitals.h"
#include "control/supervisor/server.h"

api_handler api_load, api_queues;

/* Adds the records of every process that answers. */
void load_fetch_vitals(struct fabric *fabric, struct vitals *vitals);
/* Adds those of the nodes that have these ports. */
bool load_fetch_nodes(struct fabric *fabric, const GArray *ends, struct vitals *vitals,
		      GError **error);
