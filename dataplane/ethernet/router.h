/* The switch's lookup on Ethernet: it routes by IP, rewrites the headers, marks and drops. */
#pragma once

#include "dataplane/ethernet/ecmp.h"

/* The switch takes the table, in place of any that it had. Its ports must be set up already. */
void router_install(struct ib_switch *sw, struct ecmp_table *table);
void router_free(struct router *router);

/* NULL if the switch has no route to that station. */
const struct port_group *router_group(const struct ib_switch *sw, uint16_t station);
/* The counterpart of switch_decide(), for a frame of `size` bytes. It changes nothing. */
struct hop router_decide(const struct ib_switch *sw, const struct port *input,
			 const struct ip_flow *flow, unsigned size);

/* Takes over a frame from `input`. Unless it has a drop, it is ready to leave by the hop. */
struct hop router_forward(struct ib_switch *sw, const struct port *input, struct pkt *pkt);
