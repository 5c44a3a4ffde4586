/* The events command. */
#include <poll.h>
#include <unistd.h>

#include "control/cli/client.h"
#include "control/cli/display.h"

static char *describe(const json_t *event)
{
	const char *type = member_text(event, "type"), *state = member_text(event, "state");

	if (g_str_equal(type, "link"))
		return g_strdup_printf("link %s -- %s: %s, %s", member_text(event, "a"),
				       member_text(event, "b"), state, member_text(event, "speed"));
	if (g_str_equal(type, "node"))
		return g_strdup_printf("node %s: %s", member_text(event, "node"), state);
	if (g_str_equal(type, "sweep"))
		return g_strdup_printf("sweep %lld by %s: %s%s", member_integer(event, "sweeps"),
				       member_text(event, "host"), state,
				       member_is_true(event, "up") ? ", subnet up" : "");
	return g_strdup_printf("fault %lld, %s on %s: %s", member_integer(event, "fault"),
			       member_text(event, "kind"), member_text(event, "port"), state);
}

static void show(const struct call *call, const json_t *event)
{
	if (call_has(call, &flag_json)) {
		json_dumpf(event, stdout, 0);
		putchar('\n');
		return;
	}

	g_autofree char *clock = display_time(member_real(event, "time"), "%T");
	g_autofree char *text = describe(event);

	display_line("%s %s", clock, text);
}

/* NULL once the fabric has ended, or our own reader has left. */
static json_t *next_batch(struct channel *channel)
{
	g_autoptr(json_t) request = json_pack("{ss}", "call", "events-next");
	struct pollfd watched[] = { { .fd = channel_fd(channel), .events = POLLIN },
				    { .fd = STDOUT_FILENO } };

	if (!channel_send(channel, request, NULL, CLIENT_TIMEOUT_MS, NULL))
		return NULL;
	poll(watched, G_N_ELEMENTS(watched), -1);
	return watched[1].revents ? NULL : channel_receive_result(channel, CHANNEL_FOREVER, NULL);
}

/* Returns whether to go on. */
static bool show_next(const struct call *call, struct channel *channel)
{
	g_autoptr(json_t) batch = next_batch(channel);
	const json_t *event;
	size_t i;

	json_array_foreach(json_object_get(batch, "events"), i, event)
		show(call, event);
	return batch && fflush(stdout) == 0;
}

static int events(const struct call *call, GError **error)
{
	g_autoptr(channel_t) channel = client_connect(call, error);
	g_autoptr(json_t) begun = channel ? client_ask(channel, "events", error) : NULL;

	if (begun)
		display_notice("listening; Ctrl-C ends it");
	while (begun && show_next(call, channel))
		continue;
	return exit_status(begun);
}

const struct command command_events = {
	.name = "events",
	.operands = "",
	.summary = "Follow changes of links, nodes, sweeps and faults",
	.description =
		"Prints a line for each change from now on, until Ctrl-C or down. With --json, each line is an object.",
	.example = "ibemu events --json",
	.flags = FLAGS(&flag_name, &flag_json, &flag_help),
	.run = events,
};
