/* An Ethernet switch's routes: for each station a group of equal ports, and a hash to choose by. */
#pragma once

#include "dataplane/switch/adaptive.h"
#include "dataplane/wire/ethernet.h"

struct ecmp_table;

struct ecmp_table *ecmp_table_new(void);
void ecmp_table_free(struct ecmp_table *table);

/* Returns the group's number, for ecmp_table_route(). */
unsigned ecmp_table_add_group(struct ecmp_table *table, const uint8_t *ports, unsigned count);
void ecmp_table_route(struct ecmp_table *table, uint16_t station, unsigned group);
/* NULL if there is no route. */
const struct port_group *ecmp_table_group(const struct ecmp_table *table, uint16_t station);

/*
 * By the five-tuple and the switch's GUID, so that each switch divides flows in its own way. A flow
 * whose port is down gets another of the group. LFT_NO_PORT if none is up.
 */
uint8_t ecmp_choose(const struct node *node, const struct port_group *group,
		    const struct ip_flow *flow);
