#include "control/cli/command.h"
#include "control/cli/display.h"
#include "control/cli/networks.h"
#include "control/cli/topo_show.h"

enum {
	MAX_ROWS = 12 /* of a table that a long chain or ring would make endless */
};

/* "4:1", or "1:2" where there is more going up than coming in. */
static json_t *ratio_text(double ratio)
{
	if (ratio <= 0)
		return json_string("");
	if (ratio >= 100)
		return json_sprintf("%.0f:1", ratio);
	return ratio >= 1 ? json_sprintf("%.3g:1", ratio) : json_sprintf("1:%.3g", 1 / ratio);
}

static void show_counts(const json_t *report, const char *const *keys, const char *const *ones)
{
	g_autoptr(GString) line = g_string_new(NULL);

	for (unsigned i = 0; keys[i]; i++) {
		long long count = member_integer(report, keys[i]);
		g_autofree char *many = g_strdelimit(g_strdup(keys[i]), "_", ' ');

		g_string_append_printf(line, "%s%lld %s", i ? ", " : "", count,
				       count == 1 ? ones[i] : many);
	}
	display_line("%s", line->str);
}

static void show_table(const char *title, const char *const *keys, const json_t *rows,
		       json_t *(*restyle)(const json_t *row))
{
	g_autoptr(json_t) shown = json_array();
	size_t count = json_array_size(rows);

	if (count == 0)
		return;
	for (size_t i = 0; i < MIN(count, MAX_ROWS); i++)
		json_array_append_new(shown, restyle(json_array_get(rows, i)));
	putchar('\n');
	display_line("%s", title);
	display_table(stdout, keys, shown);
	if (count > MAX_ROWS)
		display_line("and %zu more rows, which --json lists", count - MAX_ROWS);
}

static json_t *restyle_tier(const json_t *tier)
{
	json_t *row = json_deep_copy(tier), *range;
	const char *key;

	json_object_set_new(row, "ratio", ratio_text(member_real(tier, "oversubscription")));
	json_object_foreach(json_object_get(row, "per_switch"), key, range) {
		long long least = json_integer_value(json_array_get(range, 0));
		long long most = json_integer_value(json_array_get(range, 1));

		json_object_set_new(json_object_get(row, "per_switch"), key,
				    least == most ? json_sprintf("%lld", most)
						  : json_sprintf("%lld-%lld", least, most));
	}
	return row;
}

static json_t *restyle_switch(const json_t *tier)
{
	json_t *row = restyle_tier(tier);

	json_object_update(row, json_object_get(row, "per_switch"));
	return row;
}

static json_t *restyle_layer(const json_t *layer)
{
	g_autoptr(GString) text = g_string_new(NULL);
	json_t *row = json_deep_copy(layer), *rates = json_object_get(row, "rates"), *count;
	const char *name;

	json_object_foreach(rates, name, count) {
		if (json_object_size(rates) > 1)
			g_string_append_printf(text, "%s%lld at ", text->len ? ", " : "",
					       json_integer_value(count));
		g_string_append(text, name);
	}
	json_object_set_new(row, "rates", json_string(text->str));
	return row;
}

static json_t *restyle_kind(const json_t *kind)
{
	json_t *row = json_deep_copy(kind);
	long long first = member_integer(kind, "pod"), last = member_integer(kind, "last");

	json_object_set_new(row, "pods",
			    first == last ? json_sprintf("%lld", first)
					  : json_sprintf("%lld-%lld", first, last));
	return row;
}

/* Pods in a row that are alike share a line. */
static void show_pods(const json_t *pods)
{
	g_autoptr(json_t) kinds = json_array();
	json_t *pod, *kind = NULL;
	size_t i;

	json_array_foreach(pods, i, pod) {
		bool is_alike = kind != NULL;

		for (const char *const *key = WORDS("hosts", "host_ports", "leaves", "switches");
		     *key; key++)
			is_alike &= member_integer(pod, *key) == member_integer(kind, *key);
		if (!is_alike)
			json_array_append_new(kinds, kind = json_copy(pod));
		json_object_set(kind, "last", json_object_get(pod, "pod"));
	}
	show_table("In each pod", WORDS("pods", "hosts", "host_ports", "leaves", "switches"), kinds,
		   restyle_kind);
}

static void show_figures(const json_t *report)
{
	g_autoptr(json_t) ratio = ratio_text(member_real(report, "oversubscription"));
	double gbps = member_real(report, "bisection_gbps"),
	       full = member_real(report, "full_bisection_gbps");
	long long hops = member_integer(report, "max_hops");

	putchar('\n');
	if (json_string_length(ratio))
		display_line("oversubscription: %s", json_string_value(ratio));
	if (full > 0)
		display_line(
			"bisection: %.10g Gb/s each way, %.3g%% of what half the hosts can send",
			gbps, 100 * gbps / full);
	if (member_length(report, "hops"))
		display_line("furthest hosts: %s%lld switch%s and %lld link%s apart",
			     member_is_true(report, "hops_sampled") ? "at least " : "", hops,
			     hops == 1 ? "" : "es", hops + 1, display_plural(hops + 1));
	display_line("hosts on only one switch: %lld",
		     member_integer(report, "single_homed_hosts"));
	if (json_object_get(report, "fits"))
		display_line("fits the switch model: %s",
			     member_is_true(report, "fits") ? "yes" : "no");
}

static void show_findings(const char *label, const json_t *findings)
{
	const json_t *finding;
	size_t i;

	json_array_foreach(findings, i, finding)
		display_line("%s: %s", label, json_string_value(finding));
}

void topo_check_show(const json_t *report)
{
	const json_t *tiers = json_object_get(report, "by_tier");

	show_counts(report,
		    WORDS("switches", "hosts", "host_ports", "links", "tiers", "pods", "rails"),
		    WORDS("switch", "host", "host port", "link", "tier", "pod", "rail"));
	networks_show(report);
	show_table("Ports of each tier",
		   WORDS("tier", "switches", "ports", "to_hosts", "down", "up", "side", "other",
			 "free", "down_gbps", "up_gbps"),
		   tiers, restyle_tier);
	show_table("Ports of one switch",
		   WORDS("tier", "to_hosts", "down", "up", "side", "other", "free", "ratio",
			 json_object_get(report, "fits") ? "ports_needed" : NULL),
		   tiers, restyle_switch);
	show_table("Cables", WORDS("layer", "cables", "gbps", "rates"),
		   json_object_get(report, "by_layer"), restyle_layer);
	show_pods(json_object_get(report, "by_pod"));
	show_table(member_is_true(report, "hops_sampled")
			   ? "Shortest paths, from a sample of the host ports"
			   : "Shortest paths between host ports",
		   WORDS("switches", "links", "pairs"), json_object_get(report, "hops"),
		   json_deep_copy);
	show_figures(report);
	show_findings("warning", json_object_get(report, "warnings"));
	show_findings("problem", json_object_get(report, "problems"));
	if (!member_length(report, "problems"))
		display_line("no problems");
}
