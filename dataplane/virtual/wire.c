/* One direction of a cable in virtual time: serialisation, flight, and delivery in order. */
#include "dataplane/link/fault.h"
#include "dataplane/virtual/internal.h"

struct wire {
	struct port *from, *to;
	ps_t delay_ps;

	struct timer free, arrival;
	/* By time of arrival. An entry with no bytes is a flow-control packet. */
	struct queue flight;
};

static struct pkt pack_flow_control(struct flow_control update)
{
	return (struct pkt){ .vl = update.vl, .size = update.fctbs, .dlid = update.fccl };
}

static struct flow_control unpack_flow_control(const struct pkt *pkt)
{
	return (struct flow_control){ .vl = pkt->vl, .fctbs = pkt->size, .fccl = pkt->dlid };
}

static struct timer_heap *timers(const struct wire *wire)
{
	return &wire->from->node->driver->timers;
}

static void launch(struct wire *wire, const struct pkt *pkt, ps_t arrival_ps)
{
	if (!wire->flight.count)
		timer_start(timers(wire), &wire->arrival, arrival_ps);
	queue_push(&wire->flight, pkt, 1, arrival_ps, NULL);
}

static void arrive(struct timer *timer)
{
	struct wire *wire = owner_of(timer, struct wire, arrival);
	struct pkt pkt = queue_at(&wire->flight, 0)->pkt;

	queue_pop(&wire->flight, 1);
	if (wire->flight.count)
		timer_start(timers(wire), timer, queue_at(&wire->flight, 0)->arrived_ps);
	if (pkt.bytes)
		port_receive(wire->to, &pkt, 1);
	else
		port_receive_flow_control(wire->to, unpack_flow_control(&pkt));
}

/*
 * Switches cut through: they get a packet while its tail is still on the way. It cannot finish
 * leaving before that tail has come, which matters when the next link is the faster one.
 */
static void send_packet(struct wire *wire, const struct pkt *pkt)
{
	struct node *node = wire->from->node;
	const struct world_hooks *hooks = &world_of(node)->hooks;
	struct world_buffer *buffer = world_buffer_of(pkt);
	ps_t now_ps = node_now(node);
	bool cut_through = wire->to->node->type == NODE_SWITCH && pkt->vl != IB_VL_MANAGEMENT &&
			   !lid_is_multicast(pkt->dlid);
	ps_t latency_ps =
		wire->to->node->type == NODE_SWITCH ? world_of(node)->switch_latency_ps : 0;

	world_of(node)->packet_hops++;

	ps_t free_ps =
		MAX(now_ps + link_serialise_ps(wire->from->link.rate, pkt->size), buffer->tail_ps);
	timer_start(timers(wire), &wire->free, free_ps);
	buffer->tail_ps = cut_through ? free_ps + wire->delay_ps + latency_ps : 0;

	bool is_lost = unlikely(wire->from->faults) && fault_loses(wire->from, pkt);

	if (hooks->packet)
		hooks->packet(hooks->context, wire->from, pkt);
	if (!is_lost && !(hooks->loses && hooks->loses(hooks->context, wire->from, pkt))) {
		launch(wire, pkt, (cut_through ? now_ps : free_ps) + wire->delay_ps + latency_ps);
		return;
	}
	node_release(node, pkt, 1);
	if (pkt->vl != IB_VL_MANAGEMENT)
		port_announce(wire->from, pkt->vl);
}

/* Its six bytes slip in between two packets, and take no time. */
static void send_flow_control(struct wire *wire, struct flow_control update)
{
	const struct world_hooks *hooks = &world_of(wire->from->node)->hooks;
	struct pkt pkt = pack_flow_control(update);

	if (hooks->flow_control)
		hooks->flow_control(hooks->context, wire->from, update);
	launch(wire, &pkt, node_now(wire->from->node) + wire->delay_ps);
}

void wire_serve(struct port *port)
{
	struct wire *wire = port->driver_state;
	struct flow_control update;
	struct pkt pkt;

	if (!wire || port->state == PORT_DOWN || timer_is_running(&wire->free))
		return;
	while (port_next_flow_control(port, &update))
		send_flow_control(wire, update);
	if (!port_transmit(port, &pkt, 1, SIZE_MAX))
		return;
	if (unlikely(port->faults) && pkt_is_hollow(&pkt))
		world_fill(port->node, &pkt);
	send_packet(wire, &pkt);
}

static void become_free(struct timer *timer)
{
	port_wake(owner_of(timer, struct wire, free)->from);
}

static void wire_create(struct port *from, struct port *to, ps_t delay_ps)
{
	struct wire *wire = g_new(struct wire, 1);

	*wire = (struct wire){
		.from = from,
		.to = to,
		.delay_ps = delay_ps,
		.free.fire = become_free,
		.arrival.fire = arrive,
	};
	from->driver_state = wire;
}

static void wire_empty(struct wire *wire)
{
	timer_stop(timers(wire), &wire->free);
	timer_stop(timers(wire), &wire->arrival);
	for (; wire->flight.count; queue_pop(&wire->flight, 1))
		if (queue_at(&wire->flight, 0)->pkt.bytes)
			node_release(wire->from->node, &queue_at(&wire->flight, 0)->pkt, 1);
}

static void wire_destroy(struct wire *wire)
{
	wire_empty(wire);
	queue_clear(&wire->flight);
	wire->from->driver_state = NULL;
	g_free(wire);
}

static void train(struct port *a, struct port *b)
{
	struct link_traits link = a->cable;

	if (!link_train(&link, a->limits, b->limits))
		return;
	port_link_up(a, link);
	port_link_up(b, link);
}

void wire_retrain(struct port *port)
{
	struct wire *wire = port->driver_state;

	if (!wire)
		return;
	wire_empty(wire);
	wire_empty(wire->to->driver_state);
	port_link_down(port);
	port_link_down(wire->to);
	train(port, wire->to);
}

void world_connect(struct port *a, struct port *b, struct link_traits link, ps_t delay_ps)
{
	wire_create(a, b, delay_ps);
	wire_create(b, a, delay_ps);
	a->cable = b->cable = link;
	train(a, b);
}

void world_disconnect(struct port *port)
{
	struct port *peer = ((struct wire *)port->driver_state)->to;

	wire_destroy(port->driver_state);
	wire_destroy(peer->driver_state);
	port_link_down(port);
	port_link_down(peer);
}
