#include "dataplane/ethernet/router.h"

#include "dataplane/base/rng.h"
#include "dataplane/ethernet/port.h"
#include "dataplane/switch/relay.h"

struct router {
	struct ecmp_table *table;
	struct rng rng; /* for marks */
};

void router_install(struct ib_switch *sw, struct ecmp_table *table)
{
	if (sw->router) {
		ecmp_table_free(sw->router->table);
	} else {
		sw->router = g_new(struct router, 1);
		sw->router->rng.state = sw->node.identity.guid;
	}
	sw->router->table = table;
}

void router_free(struct router *router)
{
	if (router)
		ecmp_table_free(router->table);
	g_free(router);
}

const struct port_group *router_group(const struct ib_switch *sw, uint16_t station)
{
	return ecmp_table_group(sw->router->table, station);
}

static uint64_t queued_bytes(const struct port *output, unsigned priority)
{
	return (uint64_t)output->lanes[priority].queued_blocks * FLOW_BLOCK_SIZE;
}

/* What is for no station that it can reach may be for a subnet beyond a gateway. */
static const struct port_group *look_up(const struct ib_switch *sw, const struct port *input,
					const struct in6_addr *destination)
{
	const struct ethernet_setup *setup = &input->ethernet->setup;
	const struct port_group *group = router_group(sw, ethernet_port_find(input, *destination));

	return likely(group) ? group
			     : router_group(sw, directory_find_gateway(setup->directory,
								       setup->subnet, destination));
}

struct hop router_decide(const struct ib_switch *sw, const struct port *input,
			 const struct ip_flow *flow, unsigned size)
{
	const struct ethernet_rules *rules = &input->ethernet->setup.rules;
	const struct port_group *group = look_up(sw, input, &flow->destination);
	uint8_t number = group ? ecmp_choose(&sw->node, group, flow) : LFT_NO_PORT;
	const struct pkt like = { .size = (uint16_t)size,
				  .sl = flow->traffic_class >> IP_PRIORITY_SHIFT };

	if (unlikely(number == LFT_NO_PORT))
		return (struct hop){ .port = number, .drop = DROP_NO_IP_ROUTE };
	if (unlikely(flow->hop_limit <= 1))
		return (struct hop){ .port = number, .drop = DROP_TTL_EXPIRED };

	const struct port *output = &sw->node.ports[number];
	struct hop hop = relay_hop_through(input, output, &like);

	if (!rules->has_pfc && !hop.drop &&
	    queued_bytes(output, hop.vl) + size > rules->queue_limit)
		hop.drop = DROP_QUEUE_FULL;
	return hop;
}

/* Random early detection, on the queue as it is now. */
static bool draws_mark(struct router *router, const struct ethernet_rules *rules, uint64_t bytes)
{
	if (!rules->has_ecn || bytes <= rules->ecn_min)
		return false;
	if (bytes > rules->ecn_max)
		return true;
	return 100 * (uint64_t)rng_below(&router->rng, rules->ecn_max - rules->ecn_min) <
	       (bytes - rules->ecn_min) * rules->ecn_percent;
}

/* Only a fault's duplicate shares its bytes, and those must not be rewritten twice. */
static bool make_own(struct node *node, struct pkt *pkt)
{
	struct pkt copy = *pkt;

	if (likely(!node->driver->ops->buffer_is_shared(pkt)))
		return true;
	if (!node_take_buffer(node, &copy))
		return false;
	memcpy(copy.bytes, pkt->bytes, node_stored_size(node, pkt));
	node_release(node, pkt, 1);
	*pkt = copy;
	return true;
}

static void rewrite(struct router *router, struct port *output, unsigned priority,
		    const struct ip_flow *flow, uint8_t *frame)
{
	enum ip_ecn ecn = flow->traffic_class & IP_ECN_MASK;
	bool marks =
		ecn != IP_ECN_NOT_CAPABLE && ecn != IP_ECN_CONGESTED &&
		draws_mark(router, &output->ethernet->setup.rules, queued_bytes(output, priority));

	if (marks)
		output->counters.xmit_fecn++;
	ethernet_port_address(output, frame);
	ethernet_rewrite_ip(frame, flow->traffic_class | (marks ? IP_ECN_CONGESTED : 0),
			    flow->hop_limit - 1);
}

struct hop router_forward(struct ib_switch *sw, const struct port *input, struct pkt *pkt)
{
	struct ip_flow flow;

	if (unlikely(!ethernet_read_flow(&flow, pkt->bytes, pkt->size)))
		return (struct hop){ .port = LFT_NO_PORT, .drop = DROP_BAD_HEADER };

	struct hop hop = router_decide(sw, input, &flow, pkt->size);

	if (likely(!hop.drop) && unlikely(!make_own(&sw->node, pkt)))
		hop.drop = DROP_NO_BUFFER;
	if (likely(!hop.drop))
		rewrite(sw->router, &sw->node.ports[hop.port], hop.vl, &flow, pkt->bytes);
	return hop;
}
