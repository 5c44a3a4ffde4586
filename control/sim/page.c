#include "control/sim/page.h"

#include <stdint.h>

#include "control/api/channel.h"
#include "control/api/member.h"
#include "control/sim/compare.h"
#include "control/sim/html.h"

/* Reports count in microseconds; a page chooses what suits the run. */
struct time_unit {
	const char *name;
	double us;
};

static struct time_unit unit_for(double us)
{
	return us >= 2e6   ? (struct time_unit){ "s", 1e6 }
	       : us >= 2e3 ? (struct time_unit){ "ms", 1e3 }
			   : (struct time_unit){ "µs", 1 };
}

static void add_size(GString *page, const json_t *report)
{
	g_autofree char *size =
		g_format_size_full(member_integer(report, "size"), G_FORMAT_SIZE_IEC_UNITS);
	bool is_average = g_str_equal(member_text(report, "workload"), "flows");

	markup_append(page, ", %s %s", size, is_average ? "from the average source" : "each");
}

static void add_settings(GString *page, const json_t *report)
{
	markup_append(page, "<p>%s ranks", html_number(member_real(report, "ranks")).text);
	if (member_real(report, "groups") > 1)
		markup_append(page, " in %s groups",
			      html_number(member_real(report, "groups")).text);
	add_size(page, report);
	markup_append(page,
		      " · %s switches of %g ns · %s routes%s%s · seed %" JSON_INTEGER_FORMAT
		      "%s</p>\n",
		      html_number(member_real(report, "switches")).text,
		      member_real(report, "switch_latency_ns"), member_text(report, "routing"),
		      member_is_true(report, "adaptive") ? ", adaptive" : "",
		      member_is_true(report, "congestion_control") ? " · congestion control" : "",
		      member_integer(report, "seed"),
		      member_is_true(report, "checked") ? " · data checked" : "");
	if (member_optional_text(report, "failure"))
		markup_append(page, "<p class='bad'>%s</p>\n",
			      member_optional_text(report, "failure"));
}

/* A time or a rate of 0 was not measured. */
static void add_figure(GString *page, const char *name, double value, const char *unit)
{
	if (value > 0 || !*unit)
		markup_append(page, "<div><dt>%s</dt><dd>%s <small>%s</small></dd></div>\n", name,
			      html_number(value).text, unit);
	else
		markup_append(page, "<div><dt>%s</dt><dd>–</dd></div>\n", name);
}

static void add_time(GString *page, const char *name, double us)
{
	add_figure(page, name, us / unit_for(us).us, unit_for(us).name);
}

static void add_figures(GString *page, const json_t *report)
{
	const json_t *latency = json_object_get(report, "latency_us");

	g_string_append(page, "<dl>\n");
	add_time(page, member_optional_text(report, "failure") ? "Ended after" : "Completion time",
		 member_real(report, "time_us"));
	add_figure(page, "Algorithm bandwidth", member_real(report, "algbw_gbps"), "Gb/s");
	add_figure(page, "Bus bandwidth", member_real(report, "busbw_gbps"), "Gb/s");
	add_time(page, "Latency, 99%", member_real(latency, "p99"));
	add_figure(page, "Packets", member_real(report, "packets"), "");
	add_figure(page, "Drops", member_real(report, "drops"), "");
	g_string_append(page, "</dl>\n");
}

static void add_plot(GString *page, const char *title, const char *note, const struct plot *plot)
{
	html_begin_section(page, title, note, false);
	plot_curve(page, plot);
	html_end_section(page);
}

static GArray *points_new(void)
{
	return g_array_new(false, false, sizeof(struct plot_point));
}

static void add_point(GArray *points, double x, double y)
{
	g_array_append_vals(points, &(struct plot_point){ x, y }, 1);
}

/* A sample is a mean over its interval, and so a step. */
static GArray *steps_over_time(const json_t *timeline, const char *key, double scale,
			       struct time_unit unit)
{
	GArray *points = points_new();
	const json_t *sample;
	double start = 0;
	size_t i;

	json_array_foreach(timeline, i, sample) {
		add_point(points, start, scale * member_real(sample, key));
		start = member_real(sample, "time_us") / unit.us;
		add_point(points, start, scale * member_real(sample, key));
	}
	return points;
}

static GArray *mark_events(const json_t *events, struct time_unit unit)
{
	GArray *marks = g_array_new(false, false, sizeof(struct plot_mark));
	const json_t *event;
	size_t i;

	json_array_foreach(events, i, event) {
		const struct plot_mark mark = { member_real(event, "time_us") / unit.us,
						(unsigned)i + 1, member_text(event, "text") };

		g_array_append_val(marks, mark);
	}
	return marks;
}

static void add_timelines(GString *page, const json_t *report, const json_t *plots)
{
	const json_t *timeline = json_object_get(plots, "timeline");
	struct time_unit unit = unit_for(member_real(report, "time_us"));
	g_autofree char *label = g_strdup_printf("time (%s)", unit.name);
	g_autoptr(GArray) rates = steps_over_time(timeline, "gbps", 1, unit);
	g_autoptr(GArray) stalls = steps_over_time(timeline, "stalled", 100, unit);
	g_autoptr(GArray) marks = mark_events(json_object_get(report, "events"), unit);

	add_plot(page, "Throughput", "What the average rank receives, headers included.",
		 &(struct plot){ label, "Gb/s", "busy", .limit = member_real(plots, "port_gbps"),
				 .limit_label = "line rate", .points = rates, .marks = marks });
	add_plot(page, "Back-pressure", "Ranks that have data to send, and no credit for it.",
		 &(struct plot){ label, "% of ranks", "stalled", .y_max = 100, .points = stalls,
				 .marks = marks });
}

/* Each of the sorted `values` is a step of equal width, from 0 to 100%. */
static GArray *steps_over_percent(const json_t *values, double scale)
{
	GArray *points = points_new();
	double width = 100.0 / (double)MAX(json_array_size(values), 1);
	const json_t *value;
	size_t i;

	json_array_foreach(values, i, value) {
		add_point(points, (double)i * width, scale * json_number_value(value));
		add_point(points, (double)(i + 1) * width, scale * json_number_value(value));
	}
	return points;
}

static void add_latencies(GString *page, const json_t *report, const json_t *plots)
{
	const json_t *marks = json_object_get(report, "latency_us");
	struct time_unit unit = unit_for(member_real(marks, "max"));
	g_autoptr(GArray) points =
		steps_over_percent(json_object_get(plots, "latency_us"), 1 / unit.us);
	g_autofree char *note =
		g_strdup_printf("Median %s, 90%% %s, 99.9%% %s, worst %s %s.",
				html_number(member_real(marks, "p50") / unit.us).text,
				html_number(member_real(marks, "p90") / unit.us).text,
				html_number(member_real(marks, "p999") / unit.us).text,
				html_number(member_real(marks, "max") / unit.us).text, unit.name);

	add_plot(page, "Message latency, until acknowledged", note,
		 &(struct plot){ "% of messages, quickest first", unit.name, "busy", .x_max = 100,
				 .points = points });
}

static void add_flows(GString *page, const json_t *report, const json_t *plots)
{
	const json_t *marks = json_object_get(report, "flow_gbps");
	g_autoptr(GArray) points = steps_over_percent(json_object_get(plots, "flow_gbps"), 1);
	g_autofree char *note =
		g_strdup_printf("Payload of %s flows. Slowest %s, mean %s, fastest %s Gb/s.",
				html_number(member_real(report, "flows")).text,
				html_number(member_real(marks, "min")).text,
				html_number(member_real(marks, "mean")).text,
				html_number(member_real(marks, "max")).text);

	add_plot(page, "Flow rates", note,
		 &(struct plot){ "% of flows, slowest first", "Gb/s", "busy", .x_max = 100,
				 .limit = member_real(plots, "port_gbps"),
				 .limit_label = "line rate", .points = points });
}

static void add_links(GString *page, const json_t *links, const char *title, const char *note,
		      const char *key)
{
	html_begin_section(page, title, json_array_size(links) ? note : "None.", false);
	if (json_array_size(links))
		html_table(page,
			   HTML_COLUMNS({ "From", "from", HTML_NAME }, { "To", "to", HTML_NAME },
					{ "Gb/s", "gbps", HTML_NUMBER },
					{ "Share of the time", key, HTML_BAR }),
			   links);
	html_end_section(page);
}

/* Nothing is added if there are no rows. */
static void add_table(GString *page, const json_t *rows, const char *title, const char *note,
		      const struct html_column *columns)
{
	if (!json_array_size(rows))
		return;
	html_begin_section(page, title, note, true);
	html_table(page, columns, rows);
	html_end_section(page);
}

static void add_tiers(GString *page, const json_t *report)
{
	add_table(
		page, json_object_get(report, "tiers"), "Links by tier",
		"In the order that a packet meets them. Each picture has the tier's links side by "
		"side, worst first, and is full where a link spent the whole run that way.",
		HTML_COLUMNS({ "From", "from", HTML_TEXT }, { "To", "to", HTML_TEXT },
			     { "Links", "links", HTML_NUMBER }, { "Used", "used", HTML_NUMBER },
			     { "Busy sending", "busy_profile", HTML_STRIP },
			     { "Mean", "busy_mean", HTML_PERCENT },
			     { "Most", "busy_max", HTML_PERCENT },
			     { "Stalled without credit", "stalled_profile", HTML_STRIP },
			     { "Mean", "stalled_mean", HTML_PERCENT },
			     { "Most", "stalled_max", HTML_PERCENT }));
}

static void add_incidents(GString *page, const json_t *report)
{
	g_autoptr(json_t) events = json_deep_copy(json_object_get(report, "events"));
	json_t *event;
	size_t i;

	json_array_foreach(events, i, event)
		json_object_set_new(event, "number", json_integer((json_int_t)i + 1));
	add_table(page, events, "Events", "Numbered as in the plots over time.",
		  HTML_COLUMNS({ "", "number", HTML_NUMBER },
			       { "Time (µs)", "time_us", HTML_NUMBER },
			       { "Event", "text", HTML_TEXT }, { "Logged by", "node", HTML_NAME }));
	add_table(page, json_object_get(report, "drops_by_name"), "Drops",
		  "Packets that a switch or an adapter discarded.",
		  HTML_COLUMNS({ "Packets", "packets", HTML_NUMBER }, { "Name", "name", HTML_NAME },
			       { "Most at", "most_at", HTML_NAME },
			       { "Because", "reason", HTML_TEXT }));
	add_table(page, json_object_get(report, "faults"), "Faults",
		  "What each saw on its cable, and how often it struck.",
		  HTML_COLUMNS({ "Port", "port", HTML_NAME }, { "Peer", "peer", HTML_NAME },
			       { "Kind", "kind", HTML_TEXT }, { "Share", "share", HTML_PERCENT },
			       { "Packets", "packets", HTML_NUMBER },
			       { "Hits", "hits", HTML_NUMBER }));
}

char *sim_page(const json_t *report)
{
	const json_t *plots = json_object_get(report, "plots");
	g_autofree char *title = g_strdup_printf("%s on %s", member_text(report, "workload"),
						 member_text(report, "topology"));
	GString *page = html_begin(title, member_text(report, "outcome"),
				   !member_optional_text(report, "failure"));

	add_settings(page, report);
	add_figures(page, report);
	add_timelines(page, report, plots);
	if (member_real(report, "messages") > 0) {
		add_latencies(page, report, plots);
		add_flows(page, report, plots);
	}
	add_tiers(page, report);
	add_links(page, json_object_get(report, "hottest_links"), "Hottest links",
		  "Busy sending, in one direction.", "busy");
	add_links(page, json_object_get(report, "stalled_links"), "Most stalled links",
		  "Waiting for credit: the bottleneck lies further on.", "stalled");
	add_incidents(page, report);
	return html_end(page);
}

static const json_t *report_of(const json_t *comparison, enum sim_contender contender)
{
	return json_object_get(comparison, sim_contenders[contender].key);
}

static double longest_us(const json_t *comparison)
{
	double us = 0;

	for (enum sim_contender contender = 0; contender < SIM_CONTENDERS; contender++)
		us = MAX(us, member_real(report_of(comparison, contender), "time_us"));
	return us;
}

/* The columns share their axes. */
static void add_column(GString *page, const json_t *comparison, enum sim_contender contender)
{
	const json_t *report = report_of(comparison, contender);
	const json_t *plots = json_object_get(report, "plots");
	const json_t *timeline = json_object_get(plots, "timeline");
	struct time_unit unit = unit_for(longest_us(comparison));
	g_autofree char *label = g_strdup_printf("time (%s)", unit.name);
	g_autoptr(GArray) rates = steps_over_time(timeline, "gbps", 1, unit);
	g_autoptr(GArray) stalls = steps_over_time(timeline, "stalled", 100, unit);
	double end = longest_us(comparison) / unit.us;

	markup_append(page, "<div><h2>%s</h2>\n", sim_contenders[contender].title);
	if (member_optional_text(report, "failure"))
		markup_append(page, "<p class='bad'>%s</p>\n",
			      member_optional_text(report, "failure"));
	add_plot(page, "Throughput", "What the average rank receives.",
		 &(struct plot){ label, "Gb/s", "busy", end,
				 .limit = member_real(plots, "port_gbps"),
				 .limit_label = "line rate", .points = rates });
	add_plot(page, "Back-pressure", "Ranks that flow control holds back.",
		 &(struct plot){ label, "% of ranks", "stalled", end, 100, .points = stalls });
	if (member_real(report, "messages") > 0)
		add_flows(page, report, plots);
	g_string_append(page, "</div>\n");
}

char *sim_comparison_page(const json_t *comparison)
{
	const json_t *first = report_of(comparison, SIM_INFINIBAND);
	g_autoptr(json_t) figures = sim_compare_figures(comparison);
	g_autofree char *title =
		g_strdup_printf("%s on %s, three ways", member_text(first, "workload"),
				member_text(first, "topology"));
	struct html_column columns[1 + SIM_CONTENDERS + 1] = { { "", "title", HTML_TEXT } };
	bool is_good = true;

	for (enum sim_contender contender = 0; contender < SIM_CONTENDERS; contender++) {
		columns[1 + contender] =
			(struct html_column){ sim_contenders[contender].title,
					      sim_contenders[contender].key, HTML_VALUE };
		is_good &= !member_optional_text(report_of(comparison, contender), "failure");
	}

	GString *page = html_begin(title, is_good ? "completed" : "not all completed", is_good);

	add_table(
		page, figures, "Side by side",
		"The same switches, cables, ranks and seed. Lossless Ethernet has PFC, and lossy Ethernet has none.",
		columns);
	g_string_append(page, "<div class='columns'>\n");
	for (enum sim_contender contender = 0; contender < SIM_CONTENDERS; contender++)
		add_column(page, comparison, contender);
	g_string_append(page, "</div>\n");
	return html_end(page);
}

char *sim_checklist_page(const json_t *report)
{
	bool passed = member_is_true(report, "passed");
	g_autofree char *title =
		g_strdup_printf("Acceptance of %s", member_text(report, "topology"));
	GString *page = html_begin(title, passed ? "passed" : "failed", passed);

	add_table(page, json_object_get(report, "items"), "Checklist",
		  "Times are fabric time, in which computing routes takes none.",
		  HTML_COLUMNS({ "Result", "passed", HTML_RESULT }, { "Item", "item", HTML_TEXT },
			       { "Measured", "measured", HTML_TEXT }));
	return html_end(page);
}
