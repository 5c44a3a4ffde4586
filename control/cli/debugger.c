/* The commands pause, step, resume and break. */
#include "control/api/quantity.h"
#include "control/cli/call.h"
#include "control/cli/client.h"
#include "control/cli/display.h"

enum {
	WAIT_POLL_US = 20000
};

static const struct flag flag_steps = {
	.name = "count",
	.letter = 'c',
	.type = FLAG_INTEGER,
	.value_name = "N",
	.help = "Take up to N steps",
	.min = 1,
	.max = 1000,
};

static const struct flag flag_copy = {
	.name = "port",
	.type = FLAG_INTEGER,
	.value_name = "N",
	.help = "Follow the copy of a multicast packet that leaves by this port",
	.key = "port",
	.min = 1,
	.max = UINT8_MAX - 1,
};

static const struct flag flag_at = {
	.name = "at",
	.type = FLAG_TEXT,
	.value_name = "NODE",
	.help = "Catch packets only as they come into this switch or host",
	.key = "node",
};

static const struct flag flag_patience = {
	.name = "timeout",
	.type = FLAG_DURATION,
	.value_name = "TIME",
	.help = "With wait, give up after this long",
};

static const struct flag flag_id = {
	.name = "id",
	.type = FLAG_INTEGER,
	.value_name = "ID",
	.help = "With clear, only this breakpoint; the same as clear ID",
	.min = 1,
	.max = UINT32_MAX,
};

static const json_t *last_stop(const json_t *state)
{
	const json_t *journey = json_object_get(state, "journey");

	return json_array_get(journey, json_array_size(journey) - 1);
}

static void show_stop(const json_t *state)
{
	const json_t *stop = last_stop(state), *sentence;
	size_t i;

	if (!stop)
		return;
	display_line("at %s: %s", member_text(stop, "node"), member_text(stop, "packet"));
	json_array_foreach(json_object_get(stop, "text"), i, sentence)
		display_line("  %s", json_string_value(sentence));
}

static void show_state(const json_t *state)
{
	long long breakpoint = member_integer(last_stop(state), "breakpoint");
	double seconds = (double)member_integer(state, "time_us") / G_USEC_PER_SEC;

	if (!member_is_true(state, "paused"))
		display_line("running");
	else if (breakpoint)
		display_line("paused at %.6f s, by breakpoint %lld", seconds, breakpoint);
	else
		display_line("paused at %.6f s", seconds);
	show_stop(state);
}

static void show_breakpoints(const json_t *state)
{
	const json_t *breakpoints = json_object_get(state, "breakpoints");

	if (!json_array_size(breakpoints))
		display_line("there are no breakpoints");
	display_table(stdout, WORDS("id", "node", "hits", "filter"), breakpoints);
}

/* Takes over `state`, which is NULL after a failure. */
static int report(const struct call *call, json_t *state, void (*show)(const json_t *state))
{
	if (state && call_has(call, &flag_json))
		display_json(stdout, state);
	else if (state)
		show(state);
	json_decref(state);
	return exit_status(state);
}

static int pause_or_resume(const struct call *call, GError **error)
{
	json_t *request = call_request(call, call->command->name);

	client_add_operand(request, "node", call, 0);
	return report(call, client_call(call, request, CLIENT_TIMEOUT_MS, error), show_state);
}

static int step(const struct call *call, GError **error)
{
	uint64_t left = MAX(call_value(call, &flag_steps)->integer, 1);
	json_t *state = client_call(call, call_request(call, "step"), CHANNEL_FOREVER, error);

	while (--left && member_is_true(state, "held") &&
	       !member_is_true(last_stop(state), "stuck")) {
		if (!call_has(call, &flag_json))
			show_stop(state);
		json_decref(state);
		state = client_call(call, json_pack("{ss}", "call", "step"), CHANNEL_FOREVER,
				    error);
	}

	bool is_stuck = member_is_true(last_stop(state), "stuck");

	return report(call, state, show_stop) ?: exit_status(!is_stuck);
}

static bool may_wait(const struct call *call, const json_t *state, int64_t since_us, GError **error)
{
	double waited_s = (double)(g_get_monotonic_time() - since_us) / G_USEC_PER_SEC;

	if (!json_array_size(json_object_get(state, "breakpoints")))
		return error_failed(
			error, "there is no breakpoint to wait for; `ibemu break FILTER` sets one");
	return !call_has(call, &flag_patience) ||
	       waited_s < call_value(call, &flag_patience)->real ||
	       error_failed(error, "no packet has met a breakpoint in %s",
			    call_text(call, &flag_patience));
}

static json_t *wait_for_pause(const struct call *call, GError **error)
{
	g_autoptr(channel_t) channel = client_connect(call, error);
	int64_t since_us = g_get_monotonic_time();

	for (;; g_usleep(WAIT_POLL_US)) {
		g_autoptr(json_t) state = channel ? client_ask(channel, "debugger", error) : NULL;

		if (!state || member_is_true(state, "paused"))
			return g_steal_pointer(&state);
		if (!may_wait(call, state, since_us, error))
			return NULL;
	}
}

static json_t *clear_request(const struct call *call, GError **error)
{
	uint64_t id = call_value(call, &flag_id)->integer;

	if (call->operand_count + call_has(call, &flag_id) > 2 ||
	    (call->operand_count == 2 &&
	     (!quantity_parse_integer(call->operands[1], &id) || !id || id > UINT32_MAX))) {
		call_fail(call, error, "break clear takes one id from `ibemu break list`, or none");
		return NULL;
	}
	return json_pack("{ss so*}", "call", "break-clear", "id",
			 id ? json_integer((json_int_t)id) : NULL);
}

/* As for tcpdump, a filter may be several words. */
static json_t *add_request(const struct call *call)
{
	g_autofree char *filter =
		g_strjoinv(" ", call->operands + g_str_equal(call->operands[0], "add"));
	json_t *request = call_request(call, "break-add");

	json_object_set_new(request, "filter", channel_text(filter));
	return request;
}

static bool check_break(const struct call *call, const char *verb, GError **error)
{
	bool is_add = g_str_equal(verb, "add");
	bool is_verb = !is_add && g_strv_contains(call->command->operand_words, verb);

	if (is_add && call->operand_count == 1)
		return call_fail(call, error, "break add needs FILTER");
	if (!g_str_equal(verb, "clear") && call_has(call, &flag_id))
		return call_fail(call, error, "--id goes with break clear");
	if (is_verb && call_has(call, &flag_at))
		return call_fail(call, error, "--at goes with a filter");
	if (!g_str_equal(verb, "wait") && call_has(call, &flag_patience))
		return call_fail(call, error, "--timeout goes with break wait");
	return !is_verb || g_str_equal(verb, "clear") || call->operand_count == 1 ||
	       call_fail(call, error, "break %s does not expect '%s'", verb, call->operands[1]);
}

static int run_break(const struct call *call, GError **error)
{
	const char *verb = call->operands[0];

	if (!check_break(call, verb, error))
		return exit_status(false);
	if (g_str_equal(verb, "wait"))
		return report(call, wait_for_pause(call, error), show_state);

	json_t *request = g_str_equal(verb, "list")    ? json_pack("{ss}", "call", "debugger")
			  : g_str_equal(verb, "clear") ? clear_request(call, error)
						       : add_request(call);

	return report(call, request ? client_call(call, request, CLIENT_TIMEOUT_MS, error) : NULL,
		      show_breakpoints);
}

const struct command command_pause = {
	.name = "pause",
	.operands = "[NODE[:PORT]]",
	.summary = "Stop fabric time, and every packet where it is",
	.description =
		"No packet moves and nothing of the fabric times out until resume. Programs' own clocks go on, so ping, TCP and OpenSM may give up.\n"
		"With a node or port, it holds the packet that has waited there longest, and says why it waits. In a paused fabric it shows the packet that is held.",
	.example = "ibemu pause\nibemu pause leaf1:4",
	.flags = FLAGS(&flag_name, &flag_json, &flag_help),
	.max_operands = 1,
	.operand_type = OPERAND_NODE,
	.run = pause_or_resume,
};

const struct command command_step = {
	.name = "step",
	.summary = "Move the held packet one hop, and explain the decision",
	.description =
		"Sends the held packet over one cable, and says what the next node did with it: the table entry, the VL, and the queue and credit that it waits for. The packets that are in its way move first; all else stands still. It exits with 1 if the packet cannot move.\n"
		"If no packet is held, it takes the one that has waited longest in the fabric.",
	.example = "ibemu step\nibemu step -c 5",
	.flags = FLAGS(&flag_steps, &flag_copy, &flag_name, &flag_json, &flag_help),
	.run = step,
};

const struct command command_resume = {
	.name = "resume",
	.summary = "Let a paused fabric go on",
	.description = "Fabric time goes on from where it stopped. Breakpoints stay.",
	.example = "ibemu resume",
	.flags = FLAGS(&flag_name, &flag_json, &flag_help),
	.run = pause_or_resume,
};

const struct command command_break = {
	.name = "break",
	.operands = "([add] FILTER | list | clear [ID] | wait)",
	.summary = "Pause the fabric at a packet that matches a filter",
	.description =
		"Sets a breakpoint. The first matching packet to come into a switch or host pauses the fabric, and is held there for step. Without --at, each packet is caught only once.\n"
		"wait returns when the fabric is paused, and shows the packet. clear removes one breakpoint, or all.",
	.example = "ibemu break 'icmp && src == h1'\n"
		   "ibemu exec -d h1 -- ping -c 1 h16\n"
		   "ibemu break wait",
	.flags = FLAGS(&flag_at, &flag_id, &flag_patience, &flag_name, &flag_json, &flag_help),
	.min_operands = 1,
	.max_operands = UINT_MAX,
	.operand_words = WORDS("add", "list", "clear", "wait"),
	.run = run_break,
};
