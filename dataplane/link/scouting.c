#include "dataplane/link/scouting.h"

enum {
	/* The node, and the first members of the switch or adapter around it. */
	NODE_FETCH_SIZE = sizeof(struct node) + 6 * sizeof(void *)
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
	if (port->settings.enforce_pkeys_in)
		scout_fetch(port->settings.pkeys);
	scout_then(scout, ask_node, port, pkt);
}

static const struct queue *queue_for(const struct port *port, const struct pkt *pkt)
{
	return &port->lanes[MIN(pkt->vl, PORT_DATA_VLS)].queue;
}

/* What a port needs to find out whether it can send. */
static void fetch_way_out(const struct port *port, const struct pkt *pkt)
{
	scout_fetch(port->driver_state);
	if (queue_for(port, pkt)->capacity)
		scout_fetch(queue_at(queue_for(port, pkt), 0));
}

void port_scout_queueing(struct scout *scout, const void *object, const struct pkt *pkt)
{
	const struct port *port = object;
	const struct queue *queue = queue_for(port, pkt);

	fetch_way_out(port, pkt);
	if (port->settings.enforce_pkeys_out)
		scout_fetch(port->settings.pkeys);
	if (queue->count) {
		scout_fetch(queue_at(queue, queue->count - 1));
		scout_fetch(queue_at(queue, queue->count));
	}
}

static void through_hold(struct scout *scout, const void *object, const struct pkt *pkt)
{
	const struct port *input = ((const struct hold *)object)->input;

	scout_fetch(input->driver_state);
	if (input->queued_vls)
		fetch_way_out(input, pkt);
}

/* The credit goes back through the port where the packet came in. */
static void to_input(struct scout *scout, const struct leaving *leaving, const struct pkt *pkt)
{
	/* Only a multicast packet's hold lies elsewhere, and then this fetches in vain. */
	const struct port *input = owner_of(leaving->hold, const struct port, hold);

	port_fetch_state(input);
	scout_fetch(input->lanes + MIN(leaving->vl, PORT_DATA_VLS));
	scout_then(scout, through_hold, leaving->hold, pkt);
}

static void to_way_out(struct scout *scout, const void *port, const struct pkt *pkt)
{
	fetch_way_out(port, pkt);
}

void port_scout_sending(struct scout *scout, const void *object, const struct pkt *pkt)
{
	const struct port *port = object;

	scout_fetch(port->driver_state);
	scout_fetch(&port->node->driver);
	if (port->leaving.hold)
		to_input(scout, &port->leaving, pkt);
	if (!port_has_output(port))
		return;
	port_fetch(port, pkt);
	if (port->waiting_since_ps != PS_NEVER)
		scout_fetch(&port->counters.xmit_wait_ps);
	scout_then(scout, to_way_out, port, pkt);
	if (port->has_senders)
		port_scout_receiving(scout, port, NULL);
}
