/* What a packet touches of a switch, for a scout. */
#include "dataplane/link/scouting.h"

#include "dataplane/switch/adaptive.h"
#include "dataplane/switch/relay.h"

enum {
	/* Of a group's ports, from the one whose turn it is. */
	CANDIDATES_FETCHED = 2
};

static void to_port(struct scout *scout, const struct ib_switch *sw, unsigned number,
		    const struct pkt *pkt)
{
	if (number > sw->node.identity.port_count)
		return;
	port_fetch(&sw->node.ports[number], pkt);
	scout_then(scout, port_scout_queueing, &sw->node.ports[number], pkt);
}

static void through_table(struct scout *scout, const void *object, const struct pkt *pkt)
{
	const struct ib_switch *sw = object;

	to_port(scout, sw, sw->lft[pkt->dlid], pkt);
}

static void through_group(struct scout *scout, const void *object, const struct pkt *pkt)
{
	const struct ib_switch *sw = object;
	const struct port_group *group = adaptive_group_of(sw, pkt->dlid);

	for (unsigned i = 0; group && i < CANDIDATES_FETCHED; i++)
		to_port(scout, sw,
			group->ports[(sw->adaptive->lids[pkt->dlid].turn + i) % group->count], pkt);
}

static void to_group(struct scout *scout, const void *sw, const struct pkt *pkt)
{
	scout_fetch(adaptive_group_of(sw, pkt->dlid));
	scout_then(scout, through_group, sw, pkt);
}

static void to_group_number(struct scout *scout, const void *object, const struct pkt *pkt)
{
	const struct ib_switch *sw = object;

	if (pkt->dlid >= sw->adaptive->lid_count)
		return;
	scout_fetch(&sw->adaptive->lids[pkt->dlid]);
	scout_then(scout, to_group, sw, pkt);
}

void relay_scout(struct scout *scout, const struct port *input, const struct pkt *pkt)
{
	const struct ib_switch *sw = switch_of(input->node);

	if (pkt && port_is_ethernet(input))
		scout_fetch_all(pkt->bytes, PKT_HOLLOW_SIZE);
	if (!pkt || pkt->dlid >= sw->lft_size)
		return;
	scout_fetch(&sw->node.ports[0].settings);
	scout_fetch(&sw->lft[pkt->dlid]);
	scout_then(scout, through_table, sw, pkt);
	if (sw->adaptive && pkt->marks & PKT_ADAPTIVE) {
		scout_fetch(sw->adaptive->groups);
		scout_fetch(&sw->adaptive->lids);
		scout_then(scout, to_group_number, sw, pkt);
	}
}
