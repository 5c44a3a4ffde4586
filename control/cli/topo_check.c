/* The topo check command. */
#include "control/assembly/networks.h"
#include "control/cli/client.h"
#include "control/cli/display.h"
#include "control/cli/topo_show.h"
#include "control/cli/topology.h"
#include "topo/check/check.h"
#include "topo/lookup.h"
#include "topo/speeds.h"

static const struct flag flag_switch_ports = {
	.name = "switch-ports",
	.type = FLAG_INTEGER,
	.value_name = "N",
	.help = "Check that every switch fits a model with this many ports",
	.min = 1,
	.max = UINT16_MAX,
};

static const struct flag flag_switch_speed = {
	.name = "switch-speed",
	.type = FLAG_TEXT,
	.value_name = "SPEED",
	.help = "The speed of that model's 4X ports, such as NDR or 400G",
	.words = WORDS("EDR", "HDR", "NDR", "XDR"),
};

static const struct flag flag_strict = { .name = "strict", .help = "Fail on warnings too" };

static const char *const use_keys[CHECK_USE_COUNT] = {
	[CHECK_TO_HOST] = "to_hosts", [CHECK_DOWN] = "down",   [CHECK_UP] = "up",
	[CHECK_SIDE] = "side",	      [CHECK_OTHER] = "other", [CHECK_FREE] = "free",
};

static json_t *gbps(uint64_t mbps)
{
	return mbps % 1000 ? json_real((double)mbps / 1e3) : json_integer((json_int_t)mbps / 1000);
}

static json_t *ratio_or_null(double ratio)
{
	return ratio > 0 ? json_real(ratio) : json_null();
}

static json_t *describe_tier(const struct check_tier *tier, uint32_t index)
{
	json_t *each = json_object();
	json_t *row = json_pack("{ss si si}", "tier", topo_tier_name(index).text, "switches",
				tier->switches, "ports", tier->ports);

	for (enum check_use use = 0; use < CHECK_USE_COUNT; use++) {
		json_object_set_new(row, use_keys[use], json_integer(tier->uses[use]));
		json_object_set_new(each, use_keys[use],
				    json_pack("[ii]", tier->least[use], tier->most[use]));
	}
	json_object_update_new(row,
			       json_pack("{so so so si so}", "down_gbps", gbps(tier->down_mbps),
					 "up_gbps", gbps(tier->up_mbps), "oversubscription",
					 ratio_or_null(tier->oversubscription), "ports_needed",
					 tier->ports_needed, "per_switch", each));
	return row;
}

static json_t *describe_layer(const struct check_layer *layer)
{
	json_t *rates = json_object();

	for (unsigned i = 0; i < layer->rates->len; i++) {
		const struct check_rate *rate = &g_array_index(layer->rates, struct check_rate, i);

		json_object_set_new(rates, topo_link_name(&rate->link).text,
				    json_integer(rate->cables));
	}
	return json_pack("{ss si so so}", "layer", layer->name, "cables", layer->cables, "gbps",
			 gbps(layer->mbps), "rates", rates);
}

static void add_breakdowns(json_t *report, const struct topo_check *check)
{
	json_t *tiers = json_array(), *pods = json_array(), *layers = json_array();

	for (uint32_t i = 0; i < check->tiers->tier_count; i++)
		json_array_append_new(tiers, describe_tier(&check->by_tier[i], i));
	for (uint32_t i = 0; i < check->tiers->pod_count; i++) {
		const struct check_pod *pod = &check->by_pod[i];

		json_array_append_new(pods,
				      json_pack("{si si si si si}", "pod", i + 1, "hosts",
						pod->hosts, "host_ports", pod->host_ports, "leaves",
						pod->leaves, "switches", pod->switches));
	}
	for (unsigned i = 0; i < check->layers->len; i++)
		json_array_append_new(layers, describe_layer(&g_array_index(
						      check->layers, struct check_layer, i)));
	json_object_update_new(report, json_pack("{so so so}", "by_tier", tiers, "by_pod", pods,
						 "by_layer", layers));
}

static void add_paths(json_t *report, const struct topo_check *check)
{
	json_t *hops = json_array();

	for (unsigned i = 0; i < check->hops->len; i++) {
		json_int_t pairs = (json_int_t)g_array_index(check->hops, uint64_t, i);

		if (pairs)
			json_array_append_new(hops, json_pack("{si si sI}", "switches", i, "links",
							      i + 1, "pairs", pairs));
	}
	json_object_update_new(report, json_pack("{so so si so sb}", "bisection_gbps",
						 gbps(check->bisection_mbps), "full_bisection_gbps",
						 gbps(check->full_bisection_mbps), "max_hops",
						 topo_check_max_hops(check), "hops", hops,
						 "hops_sampled", check->hops_are_sampled));
}

static json_t *name_cable(const struct topo *topo, uint32_t cable)
{
	const struct topo_end *ends = topo->cables[cable].ends;

	return json_sprintf("%s -- %s", topo_port_name(topo, ends[0]).text,
			    topo_port_name(topo, ends[1]).text);
}

static json_t *name_cables(const struct topo *topo, const GArray *cables)
{
	json_t *names = json_array();

	for (unsigned i = 0; i < cables->len; i++)
		json_array_append_new(names, name_cable(topo, g_array_index(cables, uint32_t, i)));
	return names;
}

static json_t *describe_down_cables(const struct topo *topo, const GArray *cables)
{
	json_t *rows = json_array();

	for (unsigned i = 0; i < cables->len; i++) {
		uint32_t cable = g_array_index(cables, uint32_t, i);
		g_autofree char *why = topo_why_no_link(topo, cable);

		json_array_append_new(rows, json_pack("{so ss}", "cable", name_cable(topo, cable),
						      "reason", why));
	}
	return rows;
}

static json_t *describe_weak_points(const struct topo *topo, const GArray *points)
{
	json_t *rows = json_array();

	for (unsigned i = 0; i < points->len; i++) {
		struct check_weak_point point = g_array_index(points, struct check_weak_point, i);
		bool is_cable = point.cable != TOPO_NONE;

		json_array_append_new(
			rows, json_pack("{ss so si}", "type", is_cable ? "cable" : "switch", "name",
					is_cable ? name_cable(topo, point.cable)
						 : json_string(topo->nodes[point.node].name),
					"host_ports", point.host_ports));
	}
	return rows;
}

static json_t *list_sentences(const GPtrArray *sentences)
{
	json_t *list = json_array();

	for (unsigned i = 0; i < sentences->len; i++)
		json_array_append_new(list, json_string(sentences->pdata[i]));
	return list;
}

static json_t *describe(const struct topo *topo, const struct topo_check *check)
{
	json_t *report = json_pack(
		"{si si si si si si si si so so so}", "switches", topo->switch_count, "hosts",
		topo->host_count, "host_ports", check->host_ports, "links", topo->cable_count,
		"tiers", check->tiers->tier_count, "pods", check->tiers->pod_count, "rails",
		topo->rail_count, "subnets", topo->subnet_count, "oversubscription",
		ratio_or_null(check->oversubscription), "problems", list_sentences(check->problems),
		"warnings", list_sentences(check->warnings));

	add_paths(report, check);
	add_breakdowns(report, check);
	assembly_describe_networks(topo, report);
	json_object_set_new(report, "down_cables", describe_down_cables(topo, check->down_cables));
	json_object_update_new(report,
			       json_pack("{si so so so so}", "single_homed_hosts",
					 check->single_homed_hosts, "single_points",
					 describe_weak_points(topo, check->weak_points),
					 "slow_cables", name_cables(topo, check->slow_cables),
					 "idle_cables", name_cables(topo, check->idle_cables),
					 "spare_cables", name_cables(topo, check->spare_cables)));
	return report;
}

static bool read_model(const struct call *call, struct check_model *model, GError **error)
{
	const char *speed = call_text(call, &flag_switch_speed);

	model->ports = (unsigned)call_value(call, &flag_switch_ports)->integer;
	if (!speed)
		return true;
	model->link = TOPO_DEFAULT_LINK;
	return topo_link_parse_speed(&model->link, speed, error) ||
	       topo_fail_at(error, "--switch-speed", 0);
}

static int run(const struct call *call, GError **error)
{
	struct check_model model = { 0 };
	g_autoptr(topo_t) topo = read_model(call, &model, error)
					 ? topology_load(call, call->operands[0], error)
					 : NULL;

	if (!topo)
		return IBEMU_ERROR_INPUT;

	g_autoptr(topo_check) check = topo_check_new(topo, &model);
	g_autoptr(json_t) report = describe(topo, check);

	if (model.ports || model.link.width)
		json_object_set_new(report, "fits", json_boolean(check->fits));
	client_report(call, report, topo_check_show);
	return exit_status(!check->problems->len &&
			   !(call_has(call, &flag_strict) && check->warnings->len));
}

const struct command command_topo_check = {
	.name = "topo check",
	.operands = "TOPO",
	.summary = "Reconcile a design's ports and bandwidth",
	.description =
		"Accounts for every switch port, tier by tier, and gives the oversubscription, "
		"the bisection bandwidth and the hop counts. Warns of single points of failure, "
		"idle cables, missing uplinks and mismatched speeds.\n"
		"Exits with 1 if hosts cannot reach each other, or the switches do not fit the "
		"given model.",
	.example = "ibemu topo check cluster.topo\n"
		   "ibemu topo check h200-2k --switch-ports 64 --switch-speed 400G",
	.flags = FLAGS(&flag_switch_ports, &flag_switch_speed, &flag_strict, &flag_node_name_map,
		       &flag_json, &flag_help),
	.min_operands = 1,
	.max_operands = 1,
	.operand_type = OPERAND_TOPOLOGY,
	.run = run,
};
