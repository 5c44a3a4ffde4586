/* What a packet touches of a switch, for a scout. */
#include "dataplane/link/scouting.h"

#include "dataplane/switch/relay.h"

static void to_output(struct scout *scout, const void *object, const struct pkt *pkt)
{
	const struct ib_switch *sw = object;
	unsigned number = sw->lft[pkt->dlid];

	if (number > sw->node.identity.port_count)
		return;
	port_fetch(&sw->node.ports[number], pkt);
	scout_then(scout, port_scout_queueing, &sw->node.ports[number], pkt);
}

void relay_scout(struct scout *scout, const struct port *input, const struct pkt *pkt)
{
	const struct ib_switch *sw = switch_of(input->node);

	if (!pkt || pkt->dlid >= sw->lft_size)
		return;
	scout_fetch(&sw->node.ports[0].settings);
	scout_fetch(&sw->lft[pkt->dlid]);
	scout_then(scout, to_output, sw, pkt);
}
