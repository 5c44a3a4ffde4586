#include "dataplane/switch/relay.h"

#include "dataplane/ethernet/router.h"
#include "dataplane/switch/adaptive.h"
#include "dataplane/switch/management.h"
#include "dataplane/switch/marking.h"

/*
 * On the way in, the table is the sender's:
 * a full entry admits either kind, a limited one its own.
 */
static bool may_send(const struct port *input, uint16_t pkey)
{
	for (unsigned index = 0; pkey & ~IB_PKEY_FULL_MEMBER && index < PORT_PKEYS; index++) {
		uint16_t entry = input->settings.pkeys[index];

		if (entry == pkey || entry == (pkey | IB_PKEY_FULL_MEMBER))
			return true;
	}
	return false;
}

static enum drop check_input(const struct port *input, const struct pkt *pkt)
{
	if (unlikely(input->settings.enforce_pkeys_in) && pkt->vl != IB_VL_MANAGEMENT &&
	    !may_send(input, pkt->pkey))
		return DROP_PARTITION_IN;
	return DROP_NONE;
}

struct hop relay_hop_through(const struct port *input, const struct port *output,
			     const struct pkt *pkt)
{
	struct hop hop = { .port = output->number, .vl = IB_VL_MANAGEMENT };

	if (likely(pkt->vl != IB_VL_MANAGEMENT)) {
		hop.vl = port_vl_of(output, input->number, pkt->sl);
		if (unlikely(hop.vl >= output->settings.data_vls)) {
			hop.drop = DROP_NO_VL;
			return hop;
		}
	}
	hop.drop = port_check_output(output, hop.vl, pkt);
	return hop;
}

struct hop switch_decide(const struct ib_switch *sw, const struct port *input,
			 const struct pkt *pkt)
{
	const struct node *node = &sw->node;
	uint8_t port = pkt->dlid <= sw->lft_top ? switch_lft_port(sw, pkt->dlid) : LFT_NO_PORT;
	enum drop drop = check_input(input, pkt);

	if (unlikely(drop))
		return (struct hop){ .port = port, .drop = drop };
	if (unlikely(pkt->dlid == IB_LID_PERMISSIVE || port_has_lid(&node->ports[0], pkt->dlid)))
		port = 0;
	if (unlikely(port > node->identity.port_count))
		return (struct hop){ .port = LFT_NO_PORT, .drop = DROP_NO_ROUTE };
	if (unlikely(port == input->number))
		return (struct hop){ .port = port, .drop = DROP_LOOPING };
	if (unlikely(port == 0))
		return (struct hop){ .port = 0, .vl = pkt->vl };
	return relay_hop_through(input, &node->ports[port], pkt);
}

/* The port whose counter a drop belongs to. */
static struct port *blamed_port(struct port *input, struct hop hop)
{
	return hop.drop >= DROP_INACTIVE ? &input->node->ports[hop.port] : input;
}

static void deliver_to_port_0(struct ib_switch *sw, struct port *input, const struct pkt *pkt)
{
	enum drop drop = switch_manage(sw, input, pkt);

	if (drop)
		port_count_drop(&sw->node.ports[0], pkt, 1, drop);
	node_release(&sw->node, pkt, 1);
}

/* Relays packets that are alike. */
static inline void relay_unicast(struct ib_switch *sw, struct port *input, const struct pkt *pkts,
				 unsigned count, struct hop hop)
{
	if (likely(!hop.drop && hop.port)) {
		port_enqueue(&sw->node.ports[hop.port], hop.vl, pkts, count, &input->hold);
		return;
	}
	port_free_buffer(input, pkts, count);
	if (hop.drop)
		port_drop(blamed_port(input, hop), pkts, count, hop.drop);
	else
		for (unsigned i = 0; i < count; i++)
			deliver_to_port_0(sw, input, &pkts[i]);
}

/* The same for a switch that adapts or marks. A group also stands in for a link that is down. */
static G_GNUC_NO_INLINE void relay_watchfully(struct ib_switch *sw, struct port *input,
					      const struct pkt *pkts, unsigned count)
{
	const struct hop route = switch_decide(sw, input, pkts);
	bool adapts = pkts->marks & PKT_ADAPTIVE && adaptive_group_of(sw, pkts->dlid) &&
		      route.port && (!route.drop || route.drop == DROP_INACTIVE);
	unsigned step = adapts ? 1 : count;

	for (const struct pkt *pkt = pkts; pkt < pkts + count; pkt += step) {
		struct hop hop = adapts ? adaptive_choose(sw, input, pkt, route) : route;

		relay_unicast(sw, input, pkt, step, hop);
		if (sw->marking && !hop.drop && hop.port && hop.vl != IB_VL_MANAGEMENT)
			marking_judge(sw->marking, &sw->node.ports[hop.port], hop.vl, step);
	}
}

/* The group's ports that will take the packet. Those that will not count a drop. */
static unsigned multicast_hops(struct ib_switch *sw, struct port *input, const struct pkt *pkt,
			       struct hop *hops)
{
	const struct port_mask *mask = switch_mft_ports(sw, pkt->dlid);
	unsigned count = 0;

	node_foreach_port(output, &sw->node) {
		if (output == input || !port_mask_has(mask, output->number))
			continue;

		struct hop hop = relay_hop_through(input, output, pkt);

		if (hop.drop)
			blamed_port(input, hop)->counters.drops[hop.drop]++;
		else
			hops[count++] = hop;
	}
	return count;
}

static enum drop check_multicast(const struct ib_switch *sw, const struct port *input,
				 const struct pkt *pkt)
{
	if (pkt->vl == IB_VL_MANAGEMENT || port_mask_is_empty(switch_mft_ports(sw, pkt->dlid)))
		return DROP_NO_ROUTE;
	return check_input(input, pkt);
}

static void relay_multicast(struct ib_switch *sw, struct port *input, const struct pkt *pkt)
{
	struct hop hops[NODE_PORTS_MAX];
	enum drop drop = check_multicast(sw, input, pkt);
	unsigned count = drop ? 0 : multicast_hops(sw, input, pkt, hops);

	if (!count) {
		if (drop)
			input->counters.drops[drop]++;
		port_free_buffer(input, pkt, 1);
		node_release(&sw->node, pkt, 1);
		return;
	}

	struct hold *hold = g_new(struct hold, 1);

	*hold = (struct hold){ input, count };
	node_share(&sw->node, pkt, count - 1);
	for (unsigned i = 0; i < count; i++)
		port_enqueue(&sw->node.ports[hops[i].port], hops[i].vl, pkt, 1, hold);
}

/* A router reads each frame's own headers, so no two share a decision. */
static G_GNUC_NO_INLINE void relay_frames(struct ib_switch *sw, struct port *input,
					  const struct pkt *pkts, unsigned count)
{
	for (unsigned i = 0; i < count; i++)
		__builtin_prefetch(pkts[i].bytes, 1);
	for (unsigned i = 0; i < count; i++) {
		struct pkt pkt = pkts[i];
		struct hop hop = router_forward(sw, input, &pkt);

		relay_unicast(sw, input, &pkt, 1, hop);
	}
}

void relay_receive(struct port *input, const struct pkt *pkts, unsigned count)
{
	struct ib_switch *sw = switch_of(input->node);

	if (port_is_ethernet(input)) {
		relay_frames(sw, input, pkts, count);
		return;
	}
	for (unsigned run; count; pkts += run, count -= run) {
		if (unlikely(lid_is_multicast(pkts->dlid))) {
			run = 1;
			relay_multicast(sw, input, pkts);
		} else {
			run = pkt_run_length(pkts, count);
			if (unlikely(sw->adaptive || sw->marking))
				relay_watchfully(sw, input, pkts, run);
			else
				relay_unicast(sw, input, pkts, run, switch_decide(sw, input, pkts));
		}
	}
}

static void send_from_port_0(struct ib_switch *sw, struct hop hop, const struct pkt *pkt)
{
	if (hop.drop)
		port_drop(blamed_port(&sw->node.ports[0], hop), pkt, 1, hop.drop);
	else
		port_enqueue(&sw->node.ports[hop.port], hop.vl, pkt, 1, NULL);
}

void switch_send(struct ib_switch *sw, const struct pkt *pkt)
{
	send_from_port_0(sw, switch_decide(sw, &sw->node.ports[0], pkt), pkt);
}

void switch_send_directed(struct ib_switch *sw, unsigned port, const struct pkt *pkt)
{
	const struct port *ports = sw->node.ports;
	struct hop hop = { .drop = DROP_NO_ROUTE };

	if (port >= 1 && port <= sw->node.identity.port_count)
		hop = relay_hop_through(&ports[0], &ports[port], pkt);
	send_from_port_0(sw, hop, pkt);
}
