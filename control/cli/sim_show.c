#include "control/cli/sim_show.h"

#include "control/cli/command.h"
#include "control/cli/display.h"
#include "control/sim/compare.h"

static void show_section(const json_t *report, const char *key, const char *title,
			 const char *const *columns)
{
	const json_t *rows = json_object_get(report, key);

	if (!json_array_size(rows))
		return;
	printf("\n%s\n", title);
	display_table(stdout, columns, rows);
}

static void show_summary(const json_t *report)
{
	display_fields(WORDS("workload", "ranks", "groups", "size", "routing", "outcome", "time_us",
			     "algbw_gbps", "busbw_gbps", "flow_gbps", "latency_us", "packets",
			     "retries", "drops",
			     json_object_get(report, "ethernet") ? "pause_frames" : NULL,
			     "ecn_marks", "cnps"),
		       report);
	if (member_is_true(report, "checked") &&
	    g_str_equal(member_text(report, "outcome"), "completed"))
		puts("Every byte was checked, and is right.");
}

void sim_show_report(const json_t *report)
{
	const char *const *link_columns = WORDS("from", "to", "gbps", "busy", "stalled");

	show_summary(report);
	show_section(report, "tiers",
		     "Links by tier (shares of the time: busy sending, stalled by flow control)",
		     WORDS("from", "to", "links", "used", "busy_mean", "busy_max", "stalled_mean",
			   "stalled_max"));
	show_section(report, "hottest_links", "Hottest links", link_columns);
	show_section(report, "stalled_links", "Most stalled links", link_columns);
	show_section(report, "drops_by_name", "Drops",
		     WORDS("name", "packets", "most_at", "reason"));
	show_section(report, "faults", "Faults",
		     WORDS("id", "port", "peer", "kind", "share", "packets", "hits"));
	show_section(report, "events", "Events", WORDS("time_us", "node", "text"));
	show_section(report, "flow_list", "Flows",
		     WORDS("src", "dst", "bytes", "start_us", "end_us", "gbps", "status"));
	show_section(report, "link_list", "All links", link_columns);
}

void sim_show_comparison(const json_t *comparison)
{
	g_autoptr(json_t) figures = sim_compare_figures(comparison);
	const char *columns[1 + SIM_CONTENDERS + 1] = { "figure" };

	for (enum sim_contender contender = 0; contender < SIM_CONTENDERS; contender++)
		columns[1 + contender] = sim_contenders[contender].key;
	display_fields(WORDS("workload", "ranks", "groups", "size"),
		       json_object_get(comparison, sim_contenders[SIM_INFINIBAND].key));
	putchar('\n');
	display_table(stdout, columns, figures);
}

void sim_show_checklist(const json_t *report)
{
	display_table(stdout, WORDS("result", "item", "measured"),
		      json_object_get(report, "items"));
}
