#include "control/cli/command.h"
#include "control/cli/display.h"
#include "control/cli/topo_show.h"
#include "topo/diff.h"

static json_t *cable_text(const json_t *cable, const json_t *other)
{
	g_autoptr(GString) text = g_string_new(NULL);

	if (cable)
		g_string_printf(text, "%s -- %s", member_text(cable, "a"), member_text(cable, "b"));
	if (member_optional_text(cable, "reason"))
		g_string_append(text, ", down");
	else if (cable && other &&
		 !g_str_equal(member_text(cable, "link"), member_text(other, "link")))
		g_string_append_printf(text, " at %s", member_text(cable, "link"));
	if (cable && other && member_integer(cable, "mtu") != member_integer(other, "mtu"))
		g_string_append_printf(text, ", MTU %lld", member_integer(cable, "mtu"));
	return json_string(text->str);
}

static void add_rows(json_t *rows, const char *change, const json_t *entries, const char *column)
{
	json_t *entry;
	size_t i;

	json_array_foreach(entries, i, entry) {
		const json_t *expected = json_object_get(entry, "expected");
		const json_t *found = json_object_get(entry, "found");

		json_array_append_new(rows,
				      column ? json_pack("{ss sO}", "change", change, column, entry)
					     : json_pack("{ss so so}", "change", change, "expected",
							 cable_text(expected, found), "found",
							 cable_text(found, expected)));
	}
}

static void show_routes(const json_t *routes)
{
	g_autoptr(json_t) rows = json_array();

	for (const char *const *side = WORDS("before", "after"); *side; side++) {
		json_t *row = json_copy(json_object_get(routes, *side));

		json_object_set_new(row, "routes", json_string(*side));
		if (!member_length(row, "credit_loop"))
			json_object_set_new(row, "credit_loop", json_string("none"));
		json_array_append_new(rows, row);
	}
	putchar('\n');
	display_table(stdout,
		      WORDS("routes", "routing", "pairs", "max_link_load", "busiest", "max_hops",
			    "credit_loop"),
		      rows);
	display_line("pairs of host ports: %lld lost, %lld gained, %lld on another path",
		     member_integer(routes, "lost_pairs"), member_integer(routes, "gained_pairs"),
		     member_integer(routes, "moved_paths"));
}

void topo_diff_show(const json_t *report)
{
	size_t renamed = member_length(report, "renamed_nodes");
	g_autoptr(json_t) rows = json_array();
	g_autoptr(GString) counts = g_string_new(NULL);

	add_rows(rows, "missing", json_object_get(report, "missing_nodes"), "expected");
	add_rows(rows, "extra", json_object_get(report, "extra_nodes"), "found");
	for (enum topo_change change = 0; change < TOPO_CHANGE_COUNT; change++) {
		const json_t *entries = json_object_get(report, topo_diff_keys[change]);

		add_rows(rows, topo_diff_keys[change], entries, NULL);
		if (json_array_size(entries))
			g_string_append_printf(counts, "%s%zu %s", counts->len ? ", " : "",
					       json_array_size(entries), topo_diff_keys[change]);
	}
	display_table(stdout, WORDS("change", "expected", "found"), rows);
	display_line("cables: %s", counts->len ? counts->str : "the same");
	if (renamed)
		display_line("nodes that match under another name: %zu, which --json lists",
			     renamed);
	if (json_object_get(report, "routes"))
		show_routes(json_object_get(report, "routes"));
}
