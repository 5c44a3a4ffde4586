/* Calls that read a shard's ports and tables. They send no packet, so they work in a deadlock. */
#include "control/shard/internal.h"
#include "dataplane/ethernet/router.h"
#include "dataplane/link/fault.h"
#include "dataplane/switch/adaptive.h"
#include "topo/lookup.h"

/* A row of [node, port, state, LID, LMC, speed, width] for every port. */
json_t *shard_ports(struct shard_call *call, GError **error)
{
	const struct shard *shard = call->shard;
	json_t *rows = json_array();

	for (unsigned i = 0; i < shard->plan->members->len; i++) {
		uint32_t index = shard_node_index(shard, i);
		const struct node *node = shard->nodes[index];

		for (unsigned number = 0; number <= node->identity.port_count; number++) {
			const struct port *port = &node->ports[number];

			json_array_append_new(
				rows, json_pack("[iiiiiii]", index, number, port->state,
						port->settings.lid, port->settings.lmc,
						port->link.rate.speed, port->link.rate.width));
		}
	}
	return rows;
}

/* A port's entry for the partition "pkey", or 0. */
json_t *shard_pkey(struct shard_call *call, GError **error)
{
	const struct port *port = shard_port(call->shard, call->request);

	return json_integer(port_own_pkey(port, (uint16_t)member_integer(call->request, "pkey")));
}

static void set_count(json_t *object, const char *key, uint64_t count)
{
	json_object_set_new(object, key, json_integer((json_int_t)count));
}

static void add_counters(json_t *row, const struct port_counters *counters)
{
	json_t *drops = json_object();

	set_count(row, "xmit_packets", counters->xmit_packets);
	set_count(row, "rcv_packets", counters->rcv_packets);
	set_count(row, "xmit_bytes", 4 * counters->xmit_words);
	set_count(row, "rcv_bytes", 4 * counters->rcv_words);
	set_count(row, "xmit_multicast_packets", counters->xmit_multicast_packets);
	set_count(row, "rcv_multicast_packets", counters->rcv_multicast_packets);
	set_count(row, "xmit_wait", counters->xmit_wait_ps / XMIT_WAIT_TICK_PS);
	set_count(row, "xmit_fecn", counters->xmit_fecn);
	set_count(row, "xmit_pauses", counters->xmit_pauses);
	set_count(row, "rcv_fecn", counters->rcv_fecn);
	set_count(row, "rcv_becn", counters->rcv_becn);
	set_count(row, "link_downed", counters->link_downed);
	for (enum error_counter counter = 0; counter < ERROR_COUNTER_COUNT; counter++)
		set_count(row, error_counter_name[counter], counters_errors(counters, counter));
	for (enum drop drop = DROP_NONE + 1; drop < DROP_COUNT; drop++)
		if (counters->drops[drop])
			set_count(drops, drop_info[drop].name, counters->drops[drop]);
	json_object_set_new(row, "drops", drops);
}

/* Of the cabled ports of "node", and of a switch's port 0. */
json_t *shard_counters(struct shard_call *call, GError **error)
{
	const struct topo *topo = call->shard->topo;
	struct topo_end end = { (uint32_t)member_integer(call->request, "node"), 0 };
	struct node *node = call->shard->nodes[end.node];
	json_t *rows = json_array();

	for (; end.port <= node->identity.port_count; end.port++) {
		bool is_in_use = end.port ? topo_port_at(topo, end)->cable != TOPO_NONE
					  : node->type == NODE_SWITCH;

		if (!is_in_use || !asks_for_port(call, end))
			continue;

		struct port_counters *counters = port_counters(&node->ports[end.port]);
		json_t *row = json_pack("{ss si ss}", "node", topo_owner_name(topo, end.node),
					"port", end.port, "name", topo_port_name(topo, end).text);

		add_counters(row, counters);
		json_array_append_new(rows, row);
		if (member_is_true(call->request, "reset"))
			*counters = (struct port_counters){ .resets = counters->resets + 1 };
	}
	return rows;
}

/* What a faulty cable swallows is on no counter. */
static uint64_t count_losses(const struct port *port)
{
	uint64_t sum = 0;

	for (enum drop drop = DROP_NONE + 1; drop < DROP_COUNT; drop++)
		sum += port->counters.drops[drop];
	return sum + fault_count_hits(port, FAULT_DROP);
}

/* One number: every drop in the shard. */
json_t *shard_drops(struct shard_call *call, GError **error)
{
	const struct shard *shard = call->shard;
	uint64_t sum = 0;

	for (unsigned i = 0; i < shard->plan->members->len; i++) {
		const struct node *node = shard->nodes[shard_node_index(shard, i)];

		for (unsigned number = 0; number <= node->identity.port_count; number++)
			sum += count_losses(&node->ports[number]);
	}
	return json_integer((json_int_t)sum);
}

static json_t *describe_multicast(const struct ib_switch *sw)
{
	json_t *groups = json_array();

	for (unsigned index = 0; index < sw->mft_size; index++) {
		g_autoptr(json_t) ports = json_array();

		for (unsigned port = 0; port <= sw->node.identity.port_count; port++)
			if (port_mask_has(&sw->mft[index], port))
				json_array_append_new(ports, json_integer(port));
		if (json_array_size(ports))
			json_array_append_new(groups, json_pack("{si sO}", "lid",
								IB_LID_MULTICAST_BASE + index,
								"ports", ports));
	}
	return groups;
}

json_t *shard_describe_group(const struct port_group *group)
{
	json_t *ports = group ? json_array() : NULL;

	for (unsigned i = 0; group && i < group->count; i++)
		json_array_append_new(ports, json_integer(group->ports[i]));
	return ports;
}

/* "groups" lists the ports of each by its number, and "numbers" is a table like the linear one. */
static json_t *describe_adaptive(const struct ib_switch *sw, unsigned size)
{
	g_autofree uint8_t *numbers = g_malloc(size);
	json_t *groups = json_array();

	for (unsigned lid = 0; lid < size; lid++)
		numbers[lid] = adaptive_number_of(sw, (uint16_t)lid);
	for (unsigned number = 0; number < ADAPTIVE_GROUP_COUNT; number++)
		json_array_append_new(groups, shard_describe_group(sw->adaptive->groups[number])
						      ?: json_null());

	return json_pack("{so so}", "numbers", shard_encode(numbers, size), "groups", groups);
}

/* Of the switch "node". The linear table is its bytes, in base 64. */
json_t *shard_tables(struct shard_call *call, GError **error)
{
	const struct ib_switch *sw =
		switch_of(call->shard->nodes[member_integer(call->request, "node")]);
	unsigned size = MIN(sw->lft_size, sw->lft_top + 1u);

	return json_pack("{so so so*}", "linear", shard_encode(sw->lft, size), "multicast",
			 describe_multicast(sw), "adaptive",
			 sw->adaptive ? describe_adaptive(sw, size) : NULL);
}

/* What a switch would do with a small packet for "dlid", "sl" and "pkey" that came in by a port. */
json_t *shard_decide(struct shard_call *call, GError **error)
{
	const struct port *input = shard_port(call->shard, call->request);
	const struct pkt pkt = {
		.size = FLOW_BLOCK_SIZE,
		.dlid = (uint16_t)member_integer(call->request, "dlid"),
		.pkey = (uint16_t)member_integer(call->request, "pkey"),
		.sl = (uint8_t)member_integer(call->request, "sl"),
	};
	const struct ib_switch *sw = switch_of(input->node);
	struct hop hop =
		sw->router ? shard_decide_by_ip(
				     input, (uint16_t)member_integer(call->request, "slid"), &pkt)
			   : switch_decide(sw, input, &pkt);

	return json_pack("{si si ss? so*}", "port", hop.port, "vl", hop.vl, "drop",
			 drop_info[hop.drop].reason, "group",
			 shard_describe_group(
				 (sw->router ? router_group : adaptive_group_of)(sw, pkt.dlid)));
}
