#include "dataplane/link/scouting.h"

enum {
	/* The node, and the first members of the switch or adapter around it. */
	NODE_FETCH_SIZE = sizeof(struct node) + CACHE_LINE / 2
};

static void ask_node(struct scout *scout, const void *object, const struct pkt *pkt)
{
	const struct port *port = object;

	port->node->ops->scout(scout, port, pkt);
}

void port_scout_receiving(struct scout *scout, const void *object, const struct pkt *pkt)
{
	const struct port *port = object;

	scout_fetch_all(port->node, NODE_FETCH_SIZE);
	scout_then(scout, ask_node, port, pkt);
}

void port_scout_queueing(struct scout *scout, const void *object, const struct pkt *pkt)
{
	const struct port *port = object;
	const struct queue *queue = &port->lanes[MIN(pkt->vl, PORT_DATA_VLS)].queue;

	scout_fetch(port->driver_state);
	if (!queue->capacity)
		return;
	scout_fetch(queue_at(queue, queue->count));
	if (queue->count) {
		scout_fetch(queue_at(queue, queue->count - 1));
		scout_fetch(queue_at(queue, 0));
	}
}

static void to_cable(struct scout *scout, const void *object, const struct pkt *pkt)
{
	scout_fetch(((const struct port *)object)->driver_state);
}

/* The credit goes back through the port where the packet came in. */
static void to_input(struct scout *scout, const struct leaving *leaving)
{
	/* Only a multicast packet's hold lies elsewhere, and then this fetches in vain. */
	const struct port *input = owner_of(leaving->hold, const struct port, hold);

	scout_fetch(input);
	scout_fetch(leaving->hold);
	scout_fetch(&input->lanes[MIN(leaving->vl, PORT_DATA_VLS)]);
}

static void through_hold(struct scout *scout, const void *object, const struct pkt *pkt)
{
	to_cable(scout, ((const struct hold *)object)->input, pkt);
}

void port_scout_sending(struct scout *scout, const void *object, const struct pkt *pkt)
{
	const struct port *port = object;
	const struct queue *queue = &port->lanes[MIN(pkt->vl, PORT_DATA_VLS)].queue;

	scout_fetch(port->driver_state);
	if (queue->capacity)
		scout_fetch(queue_at(queue, 0));
	if (port->queued_vls)
		scout_fetch(port->counters.vl_wait_ps);
	if (port->leaving.hold) {
		to_input(scout, &port->leaving);
		scout_then(scout, through_hold, port->leaving.hold, pkt);
	}
	if (port->has_senders)
		port_scout_receiving(scout, port, NULL);
}
