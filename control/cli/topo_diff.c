/* The topo diff command. */
#include "control/assembly/managers.h"
#include "control/cli/client.h"
#include "control/cli/display.h"
#include "control/cli/topo_show.h"
#include "control/cli/topology.h"
#include "control/routing/compare.h"
#include "topo/diff.h"
#include "topo/lookup.h"
#include "topo/names.h"
#include "topo/speeds.h"

static const struct flag flag_ignore_ports = {
	.name = "ignore-ports",
	.help = "Accept a cable in any ports of the right two nodes",
};

static const struct flag flag_compare_routes = {
	.name = "routes",
	.help = "Route both, and say what the change would do",
};

static const struct flag flag_engine = {
	.name = "routing",
	.type = FLAG_TEXT,
	.value_name = "ENGINE",
	.help = "With --routes: ftree, updn or minhop (default: each file's, else ftree)",
	.words = WORDS("ftree", "updn", "minhop"),
};

const char *const topo_diff_keys[TOPO_CHANGE_COUNT] = {
	[TOPO_MISSING] = "missing", [TOPO_EXTRA] = "extra",	  [TOPO_SWAPPED] = "swapped",
	[TOPO_MOVED] = "moved",	    [TOPO_DEGRADED] = "degraded", [TOPO_UPGRADED] = "upgraded",
};

static json_t *describe_cable(const struct topo *topo, const struct topo_cable *cable, bool turn)
{
	g_autofree char *reason = topo_why_no_link(topo, (uint32_t)(cable - topo->cables));

	return json_pack("{ss ss ss si ss*}", "a", topo_port_name(topo, cable->ends[turn]).text,
			 "b", topo_port_name(topo, cable->ends[!turn]).text, "link",
			 topo_link_name(&cable->link).text, "mtu", cable->link.mtu, "reason",
			 reason);
}

/* The two cables are written the same way round, and from a host if there is one. */
static json_t *describe_difference(const struct topo_match *match,
				   struct topo_difference difference)
{
	const struct topo_cable *a =
		difference.a == TOPO_NONE ? NULL : &match->a->cables[difference.a];
	const struct topo_cable *b =
		difference.b == TOPO_NONE ? NULL : &match->b->cables[difference.b];
	bool turn_a = a && match->a->nodes[a->ends[1].node].host != TOPO_NONE;
	bool turn_b = b && match->b->nodes[b->ends[1].node].host != TOPO_NONE;

	if (a && b)
		turn_b = match->in_b[a->ends[turn_a].node] != b->ends[0].node &&
			 match->in_b[a->ends[!turn_a].node] != b->ends[1].node;
	return json_pack("{so* so*}", "expected", a ? describe_cable(match->a, a, turn_a) : NULL,
			 "found", b ? describe_cable(match->b, b, turn_b) : NULL);
}

static json_t *list_unmatched(const struct topo *topo, const uint32_t *matches)
{
	json_t *names = json_array();

	for (uint32_t node = 0; node < topo->node_count; node++)
		if (matches[node] == TOPO_NONE && !topo_is_aggregation_node(&topo->nodes[node]))
			json_array_append_new(names, json_string(topo->nodes[node].name));
	return names;
}

static json_t *list_renamed(const struct topo_match *match)
{
	json_t *rows = json_array();

	for (uint32_t a = 0; a < match->a->node_count; a++) {
		uint32_t b = match->in_b[a];

		if (b != TOPO_NONE &&
		    !topo_same_name(match->a->nodes[a].name, match->b->nodes[b].name))
			json_array_append_new(rows, json_pack("{ss ss}", "expected",
							      match->a->nodes[a].name, "found",
							      match->b->nodes[b].name));
	}
	return rows;
}

static json_t *describe(const struct topo_match *match, bool ignore_ports)
{
	g_autoptr(GArray) differences = topo_diff_cables(match, ignore_ports);
	json_t *missing = list_unmatched(match->a, match->in_b);
	json_t *extra = list_unmatched(match->b, match->in_a);
	bool same = !differences->len && !json_array_size(missing) && !json_array_size(extra);
	json_t *report = json_pack("{sb so so so}", "same", same, "missing_nodes", missing,
				   "extra_nodes", extra, "renamed_nodes", list_renamed(match));

	for (enum topo_change change = 0; change < TOPO_CHANGE_COUNT; change++)
		json_object_set_new(report, topo_diff_keys[change], json_array());
	for (unsigned i = 0; i < differences->len; i++) {
		struct topo_difference each = g_array_index(differences, struct topo_difference, i);

		json_array_append_new(json_object_get(report, topo_diff_keys[each.change]),
				      describe_difference(match, each));
	}
	return report;
}

static json_t *describe_routes(const struct topo *topo, const struct route_summary *summary)
{
	json_t *loop = json_array();

	for (unsigned i = 0; i < summary->credit_loop->len; i++) {
		struct topo_end end = g_array_index(summary->credit_loop, struct topo_end, i);

		json_array_append_new(loop, json_string(topo_port_name(topo, end).text));
	}
	return json_pack("{ss sI sI so si so}", "routing", route_engine_name(summary->engine),
			 "pairs", (json_int_t)summary->pairs, "max_link_load",
			 (json_int_t)summary->max_paths, "busiest",
			 summary->busiest.node == TOPO_NONE
				 ? json_null()
				 : json_string(topo_port_name(topo, summary->busiest).text),
			 "max_hops", summary->longest_path, "credit_loop", loop);
}

static bool choose_engine(const struct call *call, const struct topo *topo,
			  enum route_engine *engine, GError **error)
{
	return assembly_choose_engine(call_text(call, &flag_engine) ?: topo->sm.routing, engine,
				      error);
}

static bool add_routes(json_t *report, const struct call *call, const struct topo_match *match,
		       GError **error)
{
	enum route_engine engine_a, engine_b;

	if (!choose_engine(call, match->a, &engine_a, error) ||
	    !choose_engine(call, match->b, &engine_b, error))
		return false;

	g_autoptr(route_comparison) routes = route_compare(match, engine_a, engine_b, error);

	if (routes)
		json_object_set_new(report, "routes",
				    json_pack("{sI sI sI so so}", "lost_pairs",
					      (json_int_t)routes->lost, "gained_pairs",
					      (json_int_t)routes->gained, "moved_paths",
					      (json_int_t)routes->moved, "before",
					      describe_routes(match->a, &routes->a), "after",
					      describe_routes(match->b, &routes->b)));
	return routes != NULL;
}

/* A name map is for whichever is a dump, so a warning about it must hold for both. */
static void show_warnings(const struct call *call, char **of_a, char **of_b)
{
	const char *map = call_text(call, &flag_node_name_map);

	for (char **warning = of_a; *warning; warning++)
		if (!map || !g_str_has_prefix(*warning, map) ||
		    g_strv_contains((const char **)of_b, *warning))
			display_notice("warning: %s", *warning);
	for (char **warning = of_b; *warning; warning++)
		if (!map || !g_str_has_prefix(*warning, map))
			display_notice("warning: %s", *warning);
}

static int run(const struct call *call, GError **error)
{
	if (call_has(call, &flag_engine) && !call_has(call, &flag_compare_routes))
		return exit_status(
			call_fail(call, error, "--routing has no effect without --routes"));

	g_autoptr(topo_t) a = topology_load(call, call->operands[0], error);
	g_autoptr(topo_t) b = a ? topology_load(call, call->operands[1], error) : NULL;

	if (!b)
		return IBEMU_ERROR_INPUT;
	show_warnings(call, a->warnings, b->warnings);

	g_autoptr(topo_match) match = topo_match_new(a, b);
	g_autoptr(json_t) report = describe(match, call_has(call, &flag_ignore_ports));

	if (call_has(call, &flag_compare_routes) && !add_routes(report, call, match, error))
		return IBEMU_ERROR_INPUT;
	client_report(call, report, topo_diff_show);
	return exit_status(member_is_true(report, "same"));
}

const struct command command_topo_diff = {
	.name = "topo diff",
	.operands = "A B",
	.summary = "Compare a plan with what was cabled",
	.description =
		"Lists the cables of A that are missing, swapped, moved or degraded in B, and those "
		"that only B has. Nodes match by GUID, else by name, else by their place. Exits "
		"with 1 if the cabling differs.\n"
		"With --routes, also gives the pairs that would be lost, the paths that would move, "
		"the worst link load and any credit loop.",
	.example = "ibemu topo diff plan.yaml cluster.topo\n"
		   "ibemu topo diff h200-2k:mini h200-2k:mini,pods=3 --routes",
	.flags = FLAGS(&flag_ignore_ports, &flag_compare_routes, &flag_engine, &flag_node_name_map,
		       &flag_json, &flag_help),
	.min_operands = 2,
	.max_operands = 2,
	.operand_type = OPERAND_TOPOLOGY,
	.run = run,
};
