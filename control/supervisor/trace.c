#include "control/supervisor/trace.h"

#include "control/supervisor/calls.h"
#include "control/supervisor/partitions.h"
#include "control/supervisor/ports.h"
#include "control/supervisor/process.h"
#include "control/supervisor/traffic.h"
#include "topo/gateways.h"
#include "topo/link_layers.h"
#include "topo/lookup.h"
#include "topo/networks.h"

static bool is_switch(const struct fabric *fabric, struct topo_end end)
{
	return fabric->topo->nodes[end.node].type == TOPO_SWITCH;
}

struct ib_port_mask trace_group_from_json(const json_t *ports)
{
	struct ib_port_mask group = { 0 };
	const json_t *port;
	size_t i;

	json_array_foreach(ports, i, port)
		ib_port_mask_add(&group, (uint8_t)json_integer_value(port));
	return group;
}

/* NULL if it is empty. */
static json_t *describe_group(const struct ib_port_mask *group)
{
	g_autoptr(json_t) ports = json_array();

	for (unsigned port = 0; port <= UINT8_MAX; port++)
		if (ib_port_mask_has(group, port))
			json_array_append_new(ports, json_integer(port));
	return json_array_size(ports) ? g_steal_pointer(&ports) : NULL;
}

static bool decide(const struct fabric *fabric, struct topo_end input, uint16_t slid,
		   const struct pkt *pkt, struct trace_hop *hop, GError **error)
{
	json_t *packet = json_pack("{si si si si}", "slid", slid, "dlid", pkt->dlid, "sl", pkt->sl,
				   "pkey", pkt->pkey);
	g_autoptr(json_t) decision = process_call_port(fabric, input, "decide", packet, error);
	const char *drop = member_optional_text(decision, "drop");

	if (!decision)
		return false;
	if (drop)
		return error_failed(error, "%s drops the packet, because %s",
				    fabric->topo->nodes[input.node].name, drop);
	*hop = (struct trace_hop){ .node = input.node, .in_port = input.port };
	json_unpack(decision, "{si si}", "port", &hop->out_port, "vl", &hop->vl);
	hop->group = trace_group_from_json(json_object_get(decision, "group"));
	return true;
}

/* A switch that enforces partitions has dropped the packet before this. */
static bool check_receiver(const struct fabric *fabric, struct topo_end end, uint16_t pkey,
			   GError **error)
{
	uint16_t entry = partitions_entry(fabric, end, pkey);

	return pkeys_match(entry, pkey) ||
	       error_failed(error, "%s drops the packet, because %s",
			    topo_port_name(fabric->topo, end).text,
			    entry ? "both ends are limited members of the partition"
				  : "it is not a member of the partition");
}

bool trace_path(const struct fabric *fabric, struct topo_end source, struct topo_end destination,
		unsigned sl, uint16_t pkey, GArray *hops, GError **error)
{
	const struct topo *topo = fabric->topo;
	struct pkt pkt = { .dlid = ports_lid(fabric, destination), .sl = (uint8_t)sl };

	if (!ports_check_path(fabric, source, destination, error))
		return false;
	pkt.pkey = partitions_sender_entry(fabric, source, pkey, error);
	if (!pkt.pkey)
		return false;
	if (topo_end_equal(source, destination))
		return true;

	struct topo_end at = is_switch(fabric, source) ? source : topo_peer(topo, source);

	while (is_switch(fabric, at)) {
		struct trace_hop hop = { 0 };

		if (hops->len > topo->switch_count)
			return error_failed(error,
					    "the tables send the packet round in a loop through %s",
					    topo->nodes[at.node].name);
		if (!decide(fabric, at, ports_lid(fabric, source), &pkt, &hop, error))
			return false;
		g_array_append_val(hops, hop);
		at.port = hop.out_port;
		if (!at.port)
			break;
		at = topo_peer(topo, at);
	}
	if (!topo_end_equal(at, destination))
		return error_failed(error, "the tables lead to %s instead",
				    topo_port_name(topo, at).text);
	return check_receiver(fabric, at, pkt.pkey, error);
}

GArray *trace_legs(const struct topo *topo, struct topo_end source, struct topo_end destination)
{
	GArray *legs = topo_ip_path(topo, source, destination);

	return legs->len ? legs
			 : g_array_append_vals(legs, &(struct topo_leg){ source, destination }, 1);
}

static json_t *describe_gateway(const struct topo *topo, const struct topo_leg *next,
				unsigned hops_before)
{
	return json_pack("{ss ss ss ss ss si}", "gateway", topo_owner_name(topo, next->from.node),
			 "in", topo_interface_at(topo, next[-1].to)->name, "out",
			 topo_interface_at(topo, next->from)->name, "from",
			 topo_network_at(topo, next[-1].to)->name, "to",
			 topo_network_at(topo, next->from)->name, "hops_before", hops_before);
}

/* Appends the hops of every leg, and a row to `gateways` for each one between two legs. */
static bool follow_legs(const struct fabric *fabric, const GArray *legs, unsigned sl, uint16_t pkey,
			GArray *hops, json_t *gateways, GError **error)
{
	for (unsigned i = 0; i < legs->len; i++) {
		const struct topo_leg *leg = &g_array_index(legs, struct topo_leg, i);

		if (i)
			json_array_append_new(gateways,
					      describe_gateway(fabric->topo, leg, hops->len));
		if (!trace_path(fabric, leg->from, leg->to, sl, pkey, hops, error))
			return false;
	}
	return true;
}

static json_t *describe_hops(const struct topo *topo, const GArray *hops)
{
	json_t *rows = json_array();

	for (unsigned i = 0; i < hops->len; i++) {
		const struct trace_hop *hop = &g_array_index(hops, struct trace_hop, i);
		struct topo_end output = { hop->node, hop->out_port };
		struct topo_end next = output.port ? topo_peer(topo, output) : output;

		json_array_append_new(rows,
				      json_pack("{ss si si si ss so*}", "switch",
						topo->nodes[hop->node].name, "in_port",
						hop->in_port, "out_port", hop->out_port, "vl",
						hop->vl, "next", topo_port_name(topo, next).text,
						"group", describe_group(&hop->group)));
	}
	return rows;
}

/* The trace, with what became of its probe. */
static json_t *add_confirmation(json_t *trace, const json_t *outcome)
{
	bool arrived = member_integer(outcome, "received") == 1;

	json_object_set_new(trace, "confirmed", json_boolean(arrived));
	if (!arrived) {
		json_object_set_new(trace, "delivered", json_false());
		json_object_set_new(trace, "reason",
				    json_string("the tables are right, but the packet did not "
						"arrive; see `ibemu counters`"));
	}
	return json_incref(trace);
}

bool trace_end_port(const struct api_call *call, const char *key, struct topo_end *end,
		    GError **error)
{
	if (!api_port(call, key, end, error))
		return false;
	if (is_switch(call->fabric, *end))
		end->port = 0;
	return true;
}

json_t *api_trace(struct api_call *call, GError **error)
{
	struct fabric *fabric = call->fabric;
	g_autoptr(GArray) hops = g_array_new(false, false, sizeof(struct trace_hop));
	g_autoptr(GError) reason = NULL;
	struct topo_end ends[2];
	uint64_t sl = 0;
	uint16_t pkey = 0;

	if (!trace_end_port(call, "src", &ends[0], error) ||
	    !trace_end_port(call, "dst", &ends[1], error) ||
	    !partitions_argument(call, &pkey, &sl, error) ||
	    !api_integer(call, "sl", 0, IB_SL_COUNT - 1, &sl, error))
		return NULL;
	ports_refresh(fabric);

	g_autoptr(GArray) legs = trace_legs(fabric->topo, ends[0], ends[1]);
	g_autoptr(json_t) gateways = json_array();

	ends[0] = g_array_index(legs, struct topo_leg, 0).from;
	ends[1] = g_array_index(legs, struct topo_leg, legs->len - 1).to;
	/* The probe is an RDMA packet, and the hosts have routes in the default partition only. */
	if (legs->len > 1 && (api_flag(call, "send") || api_has(call, "partition")) &&
	    !ports_check_path(fabric, ends[0], ends[1], error))
		return NULL;

	bool delivered = follow_legs(fabric, legs, (unsigned)sl, pkey, hops, gateways, &reason);
	g_autoptr(json_t) trace = json_pack("{sb ss ss si si si so ss?}", "delivered", delivered,
					    "src", topo_port_name(fabric->topo, ends[0]).text,
					    "dst", topo_port_name(fabric->topo, ends[1]).text,
					    "slid", ports_shown_lid(fabric, ends[0]), "dlid",
					    ports_shown_lid(fabric, ends[1]), "sl", (int)sl, "hops",
					    describe_hops(fabric->topo, hops), "reason",
					    reason ? reason->message : NULL);

	json_object_set_new(
		trace, "link_layer",
		json_string(topo_link_layer_names[topo_is_ethernet(fabric->topo, ends[0])]));
	json_object_set(trace, "gateways", gateways);
	if (!api_flag(call, "send"))
		return g_steal_pointer(&trace);
	json_object_set_new(trace, "confirmed", json_false());
	if (!delivered)
		return g_steal_pointer(&trace);

	const struct traffic_order probe = {
		.pattern = { .kind = PATTERN_PAIR, .rank_count = 2 },
		.ranks = ends,
		.size = FLOW_BLOCK_SIZE,
		.count = 1,
		.sl = sl,
		.pkey = pkey,
		.reword = add_confirmation,
		.context = trace,
	};

	traffic_run(call, &probe, error);
	return NULL;
}
