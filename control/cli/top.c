/* The top command. */
#include <unistd.h>

#include "control/cli/call.h"
#include "control/cli/client.h"
#include "control/cli/display.h"
#include "control/cli/terminal.h"
#include "control/cli/top_report.h"

enum {
	DEFAULT_PORTS = 10,
	PORTS_ON_SCREEN_MAX = 100,
	EVENTS_SHOWN = 5,
	/* The title; for each table a blank line, a caption and a heading; the events' own two. */
	OTHER_ROWS = 1 + 2 * 3 + 2 + EVENTS_SHOWN,
	INTERVAL_MIN_US = 50000,
};

static const struct flag flag_one_report = {
	.name = "once", .help = "Print one report, and leave the screen alone"
};

static const struct flag flag_interval = {
	.name = "interval",
	.type = FLAG_DURATION,
	.value_name = "TIME",
	.help = "How long each report covers; the default is 1 s",
};

static const struct flag flag_top_ports = {
	.name = "top",
	.type = FLAG_INTEGER,
	.value_name = "N",
	.help = "How many ports each list has; the default is 10, or what fits the screen",
	.min = 1,
	.max = UINT32_MAX,
};

struct top {
	const struct call *call;
	struct channel *channel;
	FILE *log;
	json_t *before, *after, *names, *events;
};

static void read_news(struct top *top)
{
	g_autoptr(json_t) events = state_dir_read_log(top->log);
	json_t *event;
	size_t i;

	json_array_foreach(events, i, event) {
		if (state_dir_is_news(event))
			json_array_append(top->events, event);
		if (json_array_size(top->events) > EVENTS_SHOWN)
			json_array_remove(top->events, 0);
	}
}

static json_t *ask_load(const struct top *top, bool with_names, GError **error)
{
	return channel_call(top->channel, json_pack("{ss sb}", "call", "load", "names", with_names),
			    CLIENT_TIMEOUT_MS, error);
}

/* Of a new cabling there is at first one sample only, which then stands for both. */
static bool sample(struct top *top, GError **error)
{
	json_decref(top->before);
	top->before = top->after;
	top->after = ask_load(top, !top->names, error);
	if (top->before && top->after &&
	    member_integer(top->before, "cabling") != member_integer(top->after, "cabling")) {
		json_decref(top->after);
		top->after = ask_load(top, true, error);
	}
	if (json_object_get(top->after, "ports")) {
		json_decref(top->names);
		json_decref(top->before);
		top->names = json_incref(json_object_get(top->after, "ports"));
		top->before = json_incref(top->after);
	}
	read_news(top);
	return top->after != NULL;
}

static json_t *make_report(const struct top *top, size_t default_ports)
{
	json_t *report = top_rank(top->before, top->after, top->names,
				  call_value(top->call, &flag_top_ports)->integer ?: default_ports);

	json_object_set(report, "events", top->events);
	return report;
}

static void print_ports(FILE *out, const char *caption, const json_t *rows)
{
	fprintf(out, "\n%s:%s\n", caption, json_array_size(rows) ? "" : " none");
	display_table(out,
		      WORDS("port", "peer", "gbps", "packets_per_s", "load_percent",
			    "stall_percent", "queued_bytes"),
		      rows);
}

static void print_report(FILE *out, const struct top *top, const json_t *report, const char *hint)
{
	g_autoptr(GString) line = g_string_new(NULL);
	const json_t *event;
	size_t i;

	fprintf(out, "%s: %s at %.1f s, %lld of %lld links active%s\n",
		client_fabric_name(top->call),
		member_is_true(report, "paused") ? "PAUSED" : "running",
		json_number_value(json_object_get(report, "time_s")),
		member_integer(report, "active_links"), member_integer(report, "links"), hint);
	print_ports(out, "Busiest", json_object_get(report, "busiest"));
	print_ports(out, "Most stalled", json_object_get(report, "stalled"));
	fputs("\nEvents:\n", out);
	json_array_foreach(json_object_get(report, "events"), i, event) {
		g_autofree char *clock = display_time(member_real(event, "time"), "%T");

		g_string_printf(line, "%s ", clock);
		display_append_safe(line, member_text(event, "node"));
		g_string_append(line, ": ");
		display_append_safe(line, member_text(event, "text"));
		fprintf(out, "%s\n", line->str);
	}
}

static int64_t interval_us(const struct call *call)
{
	double seconds =
		call_has(call, &flag_interval) ? call_value(call, &flag_interval)->real : 1;

	return (int64_t)CLAMP(seconds * G_USEC_PER_SEC, INTERVAL_MIN_US, G_TIME_SPAN_DAY);
}

static bool report_once(struct top *top, GError **error)
{
	g_usleep((gulong)interval_us(top->call));
	if (!sample(top, error))
		return false;

	g_autoptr(json_t) report = make_report(top, DEFAULT_PORTS);

	if (call_has(top->call, &flag_json))
		display_dated_json(stdout, report);
	else
		print_report(stdout, top, report, "");
	return true;
}

static void draw(const struct top *top)
{
	int room = ((int)terminal_rows() - OTHER_ROWS) / 2;
	g_autoptr(json_t) report = make_report(top, (size_t)CLAMP(room, 1, PORTS_ON_SCREEN_MAX));
	char *text = NULL;
	size_t size;
	FILE *out = open_memstream(&text, &size);

	if (!out)
		return;
	print_report(out, top, report, "; q quits");
	fclose(out);
	terminal_draw(text);
	free(text);
}

static bool keep_reporting(struct top *top, GError **error)
{
	int64_t deadline_us = g_get_monotonic_time() + interval_us(top->call);
	enum terminal_event event = TERMINAL_REDRAW;
	struct terminal terminal;

	if (!terminal_open(&terminal, error))
		return false;
	while (event == TERMINAL_REDRAW || (event == TERMINAL_TIME_IS_UP && sample(top, error))) {
		if (event == TERMINAL_TIME_IS_UP)
			deadline_us = g_get_monotonic_time() + interval_us(top->call);
		draw(top);
		event = terminal_wait(&terminal, deadline_us);
	}
	terminal_close(&terminal);
	return event == TERMINAL_QUIT;
}

static int run_top(const struct call *call, GError **error)
{
	g_autoptr(channel_t) channel = client_connect(call, error);
	g_autoptr(state_dir_t) dir =
		channel ? state_dir_open(client_fabric_name(call), error) : NULL;
	int fd = dir ? state_dir_open_log(dir, error) : -1;
	struct top top = { call, channel, fd < 0 ? NULL : fdopen(fd, "r"), .events = json_array() };
	bool is_once = call_has(call, &flag_one_report) || call_has(call, &flag_json) ||
		       !isatty(STDOUT_FILENO);
	bool ok = top.log && sample(&top, error) &&
		  (is_once ? report_once(&top, error) : keep_reporting(&top, error));

	if (top.log)
		fclose(top.log);
	json_decref(top.before);
	json_decref(top.after);
	json_decref(top.names);
	json_decref(top.events);
	return exit_status(ok);
}

const struct command command_top = {
	.name = "top",
	.summary = "Watch the busiest and most stalled ports",
	.description =
		"Shows the ports that send the most, those that wait longest for credit, and the latest events of the subnet manager and the links. load_percent is of the link's rate, as --slowdown has lowered it; stall_percent is of the time. q quits.\n"
		"With --once or --json, or without a terminal, it prints one report.",
	.example = "ibemu top\nibemu top --json --interval 2 --top 3",
	.flags = FLAGS(&flag_one_report, &flag_interval, &flag_top_ports, &flag_name, &flag_json,
		       &flag_help),
	.run = run_top,
};
