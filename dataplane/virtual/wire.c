/* One direction of a cable in virtual time: serialisation, flight, and delivery in order. */
#include "dataplane/link/fault.h"
#include "dataplane/virtual/internal.h"

static struct wire *wire_of(const struct port *port)
{
	return port->driver_state;
}

/* From a byte leaving until the far node can act on it. */
static ps_t reach_ps(const struct world *world, const struct wire *wire)
{
	return wire->delay_ps + (wire->leads_to_switch ? world->switch_latency_ps : 0);
}

static struct event *add_event(struct world *world, enum event_kind kind, struct port *port,
			       ps_t delay_ps)
{
	struct event *event = agenda_add(&world->agenda, kind, world->driver.now_ps, delay_ps);

	event->port = port;
	return event;
}

/*
 * How long a packet keeps the wire. One that is cut through cannot finish leaving before its tail
 * has come, which can matter only where links differ in rate.
 */
static ps_t occupy(struct world *world, const struct wire *wire, const struct pkt *pkt,
		   bool cuts_through)
{
	ps_t busy_ps = serialise_ps(wire->rate_mbps, pkt->size + wire->overhead);

	if (likely(!world->has_mixed_rates))
		return busy_ps;

	struct world_buffer *buffer = world_buffer_of(pkt);
	ps_t now_ps = world->driver.now_ps;
	ps_t sent_ps = MAX(now_ps + busy_ps, buffer->tail_ps);

	buffer->tail_ps = cuts_through ? sent_ps + reach_ps(world, wire) : 0;
	return sent_ps - now_ps;
}

/* Hooks also see a packet that is then lost. */
static bool is_lost(const struct world_hooks *hooks, struct port *port, const struct pkt *pkt)
{
	if (hooks->packet)
		hooks->packet(hooks->context, port, pkt);
	if (unlikely(port->faults) && fault_note(port, 0)->effects & NOTE_DROPPED)
		return true;
	return hooks->loses && hooks->loses(hooks->context, port, pkt);
}

/* Switches cut through: they get a packet while its tail is still on the way. */
static void send_packet(struct world *world, struct port *port, struct pkt *pkt)
{
	struct wire *wire = wire_of(port);
	bool cuts_through = wire->leads_to_switch && pkt->vl != IB_VL_MANAGEMENT &&
			    !lid_is_multicast(pkt->dlid);
	ps_t busy_ps = occupy(world, wire, pkt, cuts_through);

	world->packet_hops++;
	wire->is_busy = true;
	add_event(world, EVENT_SENT, port, busy_ps)->pkt = *pkt;
	if (likely(!is_lost(&world->hooks, port, pkt))) {
		ps_t delay_ps = (cuts_through ? 0 : busy_ps) + reach_ps(world, wire);

		add_event(world, EVENT_PACKET, wire->to, delay_ps)->pkt = *pkt;
		return;
	}
	node_release(port->node, pkt, 1);
	if (pkt->vl != IB_VL_MANAGEMENT)
		port_announce(port, pkt->vl);
}

/*
 * Its six bytes slip in between two packets, and take no time. It takes as long as a packet's first
 * byte to reach the far node, so it overtakes none, as FCTBS requires.
 */
static void send_flow_control(struct world *world, struct port *port, struct flow_control update)
{
	const struct wire *wire = wire_of(port);

	if (world->hooks.flow_control)
		world->hooks.flow_control(world->hooks.context, port, update);
	add_event(world, EVENT_FLOW_CONTROL, wire->to, reach_ps(world, wire))->update = update;
}

void wire_serve(struct world *world, struct port *port)
{
	struct flow_control update;
	struct pkt pkt;

	if (!wire_of(port) || wire_of(port)->is_busy || port->state == PORT_DOWN)
		return;
	while (port->credit_due_vls && port_next_flow_control(port, &update))
		send_flow_control(world, port, update);
	if (port_has_output(port) && port_begin_sending(port, &pkt))
		send_packet(world, port, &pkt);
}

void wire_handle(struct world *world, enum event_kind kind, const struct event *event)
{
	if (kind == EVENT_PACKET) {
		port_receive(event->port, &event->pkt, 1);
	} else if (kind == EVENT_FLOW_CONTROL) {
		port_receive_flow_control(event->port, event->update);
	} else {
		wire_of(event->port)->is_busy = false;
		port_end_sending(event->port);
		wire_serve(world, event->port);
	}
}

/* `context` is one end of the cable whose events are to go, or NULL for every cable. */
static bool cancel(enum event_kind kind, const struct event *event, void *context)
{
	if (context && event->port != context && event->port != wire_of(context)->to)
		return false;
	if (kind == EVENT_PACKET)
		node_release(event->port->node, &event->pkt, 1);
	if (kind == EVENT_SENT) {
		wire_of(event->port)->is_busy = false;
		port_end_sending(event->port);
	}
	return true;
}

void world_empty_cables(struct world *world)
{
	agenda_remove_if(&world->agenda, cancel, NULL);
}

static void take_down(struct port *port)
{
	agenda_remove_if(&world_of(port->node)->agenda, cancel, port);
	port_link_down(port);
	port_link_down(wire_of(port)->to);
}

static void train(struct port *a, struct port *b)
{
	struct world *world = world_of(a->node);
	struct link_traits link = a->cable;

	if (!link_train(&link, a->limits, b->limits))
		return;

	unsigned rate_mbps = link_rate_mbps(link.rate);

	world->has_mixed_rates |= world->last_rate_mbps && world->last_rate_mbps != rate_mbps;
	world->last_rate_mbps = wire_of(a)->rate_mbps = wire_of(b)->rate_mbps = rate_mbps;
	port_link_up(a, link);
	port_link_up(b, link);
}

void wire_retrain(struct port *port)
{
	if (!wire_of(port))
		return;
	take_down(port);
	train(port, wire_of(port)->to);
}

static void measure_credit_loop(const struct world *world, struct cable_wires *cable)
{
	ps_t loop_ps = reach_ps(world, &cable->wires[0]) + reach_ps(world, &cable->wires[1]);

	for (unsigned side = 0; side < 2; side++)
		cable->wires[side].to->credit_loop_ps = (uint32_t)MIN(loop_ps, UINT32_MAX);
}

void world_set_switch_latency(struct world *world, ps_t latency_ps)
{
	struct cable_wires *cable;

	world->switch_latency_ps = latency_ps;
	LIST_FOREACH(cable, &world->cables, link)
		measure_credit_loop(world, cable);
}

void world_connect(struct port *a, struct port *b, struct link_traits link, ps_t delay_ps)
{
	struct world *world = world_of(a->node);
	struct cable_wires *cable = g_aligned_alloc(1, sizeof(*cable), CACHE_LINE);
	struct port *const ends[] = { a, b };

	for (unsigned side = 0; side < 2; side++) {
		cable->wires[side] = (struct wire){
			.to = ends[!side],
			.delay_ps = delay_ps,
			.leads_to_switch = ends[!side]->node->type == NODE_SWITCH,
			.side = (uint8_t)side,
			.overhead = (uint8_t)port_wire_overhead(ends[side]),
		};
		ends[side]->driver_state = &cable->wires[side];
		ends[side]->cable = link;
	}
	world->cable_count++;
	LIST_INSERT_HEAD(&world->cables, cable, link);
	measure_credit_loop(world, cable);
	train(a, b);
}

void world_disconnect(struct port *port)
{
	struct wire *wire = wire_of(port);
	struct cable_wires *cable = owner_of(wire - wire->side, struct cable_wires, wires);

	take_down(port);
	port->driver_state = wire->to->driver_state = NULL;
	world_of(port->node)->cable_count--;
	LIST_REMOVE(cable, link);
	g_aligned_free(cable);
}
