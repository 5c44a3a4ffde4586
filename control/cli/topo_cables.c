/* The topo cables command. */
#include "control/cli/display.h"
#include "control/cli/topology.h"
#include "topo/lookup.h"
#include "topo/write/cable_list.h"

static const struct flag flag_length = {
	.name = "length",
	.type = FLAG_TEXT,
	.value_name = "METRES,...",
	.help = "For cables that have none: to hosts, from leaves up, from spines up...",
};

static bool parse_lengths(const char *text, GArray *lengths_mm, GError **error)
{
	g_auto(GStrv) words = g_strsplit(text ? text : "", ",", -1);

	for (char **word = words; *word; word++) {
		struct topo_link link;

		if (!topo_link_parse_length(&link, g_strstrip(*word), error)) {
			g_prefix_error(error, "--length: ");
			return false;
		}
		g_array_append_val(lengths_mm, link.length_mm);
	}
	return true;
}

static json_t *describe_link(const struct topo_link *link)
{
	return json_pack("{ss so so ss?}", "speed", topo_cable_speed(link).text, "width",
			 json_sprintf("%uX", link->width), "length_m",
			 link->length_mm ? json_real(link->length_mm / 1000.0) : json_null(),
			 "type", topo_cable_type(link));
}

static json_t *describe_cable(const struct topo *topo, const struct topo_cable *cable)
{
	json_t *row =
		json_pack("{ss si ss si}", "from", topo->nodes[cable->ends[0].node].name,
			  "from_port", cable->ends[0].port, "to",
			  topo->nodes[cable->ends[1].node].name, "to_port", cable->ends[1].port);

	json_object_update_new(row, describe_link(&cable->link));
	return row;
}

/* `kinds` finds the entries of `totals`. */
static void count_link(json_t *totals, json_t *kinds, const struct topo_link *link)
{
	g_autofree char *key =
		g_strdup_printf("%u %u %u", link->speed, link->width, link->length_mm);
	json_t *total = json_object_get(kinds, key);

	if (!total) {
		total = describe_link(link);
		json_array_append_new(totals, total);
		json_object_set(kinds, key, total);
	}
	json_object_set_new(total, "count", json_integer(member_integer(total, "count") + 1));
}

static void show_json(const struct topo *topo, const GArray *cables)
{
	json_t *rows = json_array(), *totals = json_array();
	g_autoptr(json_t) report = json_pack("{so so}", "cables", rows, "totals", totals);
	g_autoptr(json_t) kinds = json_object();

	for (unsigned i = 0; i < cables->len; i++) {
		const struct topo_cable *cable = &g_array_index(cables, struct topo_cable, i);

		json_array_append_new(rows, describe_cable(topo, cable));
		if (!topo_cable_is_internal(topo, cable))
			count_link(totals, kinds, &cable->link);
	}
	display_json(stdout, report);
}

static void warn_of_gaps(const struct topo *topo, const GArray *cables)
{
	unsigned internal = 0, unmeasured = 0;

	for (unsigned i = 0; i < cables->len; i++) {
		const struct topo_cable *cable = &g_array_index(cables, struct topo_cable, i);

		if (topo_cable_is_internal(topo, cable))
			internal++;
		else
			unmeasured += !cable->link.length_mm;
	}
	if (unmeasured)
		display_notice(
			"warning: no length, and so no type, for %u cable%s; give defaults, as in --length 2,20",
			unmeasured, display_plural(unmeasured));
	if (internal)
		display_notice(
			"warning: aggregation nodes are inside their switches, so there is no cable to lay for %u row%s",
			internal, display_plural(internal));
}

static bool all_have_lengths(const struct topo *topo)
{
	for (uint32_t i = 0; i < topo->cable_count; i++)
		if (!topo->cables[i].link.length_mm)
			return false;
	return true;
}

static int cables(const struct call *call, GError **error)
{
	g_autoptr(GArray) lengths_mm = g_array_new(false, false, sizeof(uint32_t));
	g_autoptr(topo_t) topo = NULL;

	if (parse_lengths(call_text(call, &flag_length), lengths_mm, error))
		topo = topology_load_aloud(call, call->operands[0], error);
	if (!topo)
		return 0;

	g_autoptr(GArray) list = topo_list_cables(topo, lengths_mm);
	g_autofree char *csv =
		call_has(call, &flag_json) ? NULL : topo_write_cable_list(topo, list);

	warn_of_gaps(topo, list);
	if (lengths_mm->len && all_have_lengths(topo))
		display_notice("warning: --length has no effect, since every cable has a length");
	if (csv)
		fputs(csv, stdout);
	else
		show_json(topo, list);
	return 0;
}

const struct command command_topo_cables = {
	.name = "topo cables",
	.operands = "TOPO",
	.summary = "List a topology's cables, as CSV",
	.description =
		"Writes a row for each cable, from the hosts upwards, with its ends, speed, width, "
		"length and type: DAC up to 3 m, AOC up to 30 m, and optics beyond. A cable to which "
		"neither TOPO nor --length gives a length has no type. The last of the lengths "
		"serves all higher tiers. The JSON also counts the cables of each kind.",
	.example = "ibemu topo cables fat-tree:k=8 --length 2.5,20,100 > cables.csv",
	.flags = FLAGS(&flag_length, &flag_node_name_map, &flag_json, &flag_help),
	.min_operands = 1,
	.max_operands = 1,
	.operand_type = OPERAND_TOPOLOGY,
	.run = cables,
};
