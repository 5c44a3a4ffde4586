/* The logs command. It reads the file itself, because the log outlives the supervisor. */
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "control/api/quantity.h"
#include "control/cli/client.h"
#include "control/cli/display.h"
#include "topo/names.h"

enum {
	FOLLOW_INTERVAL_MS = 100
};

static const struct flag flag_follow = {
	.name = "follow",
	.letter = 'f',
	.help = "Go on until the fabric ends. With --json, each event is a line of its own",
};

/* A host stands for its adapters too. */
static bool is_from(const json_t *event, const char *node)
{
	const char *source = member_text(event, "node");

	return !node || (g_str_has_prefix(source, node) && strchr("/", source[strlen(node)]));
}

static json_t *events_from(const json_t *events, const char *node)
{
	json_t *chosen = json_array();
	json_t *event;
	size_t i;

	json_array_foreach(events, i, event)
		if (is_from(event, node))
			json_array_append(chosen, event);
	return chosen;
}

static void add_name(GPtrArray *names, const char *name)
{
	g_ptr_array_add(names, g_strndup(name, strcspn(name, "/:")));
	g_ptr_array_add(names, g_strndup(name, strcspn(name, ":")));
}

static bool has_number(const json_t *port, const char *typed)
{
	uint64_t number, guid;

	return quantity_parse_integer(typed, &number) && number &&
	       (number == (uint64_t)member_integer(port, "lid") ||
		(quantity_parse_integer(member_text(port, "guid"), &guid) && number == guid));
}

static char *choose_name(GPtrArray *names, const char *typed, GError **error)
{
	const char *nearest;

	for (unsigned i = 0; i < names->len; i++)
		if (g_ascii_strcasecmp(typed, names->pdata[i]) == 0)
			return g_strdup(names->pdata[i]);
	g_ptr_array_add(names, NULL);
	nearest = topo_nearest_name(typed, (const char *const *)names->pdata);
	if (nearest)
		error_input(error, "the log knows no node '%s'; did you mean '%s'?", typed,
			    nearest);
	else
		error_input(error, "the log knows no node '%s'; leave it out to see every event",
			    typed);
	return NULL;
}

/* A running fabric knows all of its nodes, by LID and GUID too; a log only those that spoke. */
static char *find_node(const char *typed, struct channel *channel, const json_t *events,
		       GError **error)
{
	g_autoptr(json_t) status = channel ? client_ask(channel, "status", NULL) : NULL;
	g_autoptr(json_t) ports =
		display_flatten(json_object_get(status, "nodes"), "ports", "node");
	g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
	const json_t *item;
	size_t i;

	json_array_foreach(ports, i, item) {
		if (has_number(item, typed))
			return g_strdup(member_text(item, "node"));
		add_name(names, member_text(item, "name"));
	}
	json_array_foreach(events, i, item)
		add_name(names, member_text(item, "node"));
	return choose_name(names, typed, error);
}

static void print_line(const json_t *event)
{
	if (json_is_null(json_object_get(event, "time"))) {
		display_line("%s", member_text(event, "text"));
		return;
	}

	g_autofree char *date = display_time(member_real(event, "time"), "%FT%T");

	display_line("%s %s: %s", date, member_text(event, "node"), member_text(event, "text"));
}

static void print_events(const struct call *call, const json_t *events, const char *node)
{
	g_autoptr(json_t) report = json_pack("{s:o}", "events", events_from(events, node));
	const json_t *event;
	size_t i;

	if (call_has(call, &flag_json) && !call_has(call, &flag_follow)) {
		display_dated_json(stdout, report);
		return;
	}
	json_array_foreach(json_object_get(report, "events"), i, event) {
		if (call_has(call, &flag_json)) {
			json_dumpf(event, stdout, JSON_ENSURE_ASCII);
			putchar('\n');
		} else {
			print_line(event);
		}
	}
}

/* The supervisor sends nothing unasked, so the channel stirs only when the fabric ends. */
static void follow(const struct call *call, FILE *log, const char *node, struct channel *channel)
{
	struct pollfd fabric = { .fd = channel_fd(channel), .events = POLLIN };
	bool ended = false;

	while (!ended && fflush(stdout) == 0 && !display_reader_has_left()) {
		g_autoptr(json_t) events = NULL;

		ended = poll(&fabric, 1, FOLLOW_INTERVAL_MS) > 0;
		events = state_dir_read_log(log);
		print_events(call, events, node);
	}
}

static bool show_log(const struct call *call, const struct state_dir *dir, FILE *log,
		     GError **error)
{
	g_autoptr(channel_t) channel = state_dir_connect(dir, NULL);
	g_autoptr(json_t) events = state_dir_read_log(log);
	g_autofree char *node =
		call->operand_count ? find_node(call->operands[0], channel, events, error) : NULL;

	if (call->operand_count && !node)
		return false;
	print_events(call, events, node);
	if (channel && call_has(call, &flag_follow))
		follow(call, log, node, channel);
	return true;
}

static int logs(const struct call *call, GError **error)
{
	g_autoptr(state_dir_t) dir = state_dir_open(client_fabric_name(call), error);
	int fd = dir ? state_dir_open_log(dir, error) : -1;
	FILE *log = fd < 0 ? NULL : fdopen(fd, "r");
	bool shown = log && show_log(call, dir, log, error);

	if (log)
		fclose(log);
	return exit_status(shown);
}

const struct command command_logs = {
	.name = "logs",
	.operands = "[NODE]",
	.summary = "Show a fabric's events",
	.description = "Shows the events of the fabric, or of one node or the supervisor, with the "
		       "output of programs started by `ibemu exec -d`. The log stays after `ibemu "
		       "down`, until the next fabric of that name starts.",
	.example = "ibemu logs leaf1 -f",
	.flags = FLAGS(&flag_follow, &flag_name, &flag_json, &flag_help),
	.max_operands = 1,
	.operand_type = OPERAND_NODE,
	.operand_words = WORDS("supervisor"),
	.run = logs,
};
