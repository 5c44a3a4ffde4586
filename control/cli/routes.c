/* The routes command. */
#include "control/cli/client.h"
#include "control/cli/display.h"

/* Multicast LIDs are known by their hexadecimal form, from 0xc000 up. */
static json_t *multicast_rows(const json_t *switches)
{
	json_t *rows = display_flatten(switches, "multicast", "switch");
	json_t *row;
	size_t i;

	json_array_foreach(rows, i, row)
		json_object_set_new(row, "mlid", json_sprintf("%#llx", member_integer(row, "lid")));
	return rows;
}

/* Takes Ethernet's routes out of `rows`. */
static json_t *take_ip_rows(json_t *rows)
{
	g_autoptr(json_t) all = json_copy(rows);
	json_t *taken = json_array(), *row;
	size_t i;

	json_array_clear(rows);
	json_array_foreach(all, i, row)
		json_array_append(json_object_get(row, "ip") ? taken : rows, row);
	return taken;
}

static void show_routes(const json_t *report)
{
	const json_t *switches = json_object_get(report, "switches");
	g_autoptr(json_t) unicast = display_flatten(switches, "routes", "switch");
	g_autoptr(json_t) by_ip = take_ip_rows(unicast);
	g_autoptr(json_t) multicast = multicast_rows(switches);

	if (!json_array_size(switches))
		display_notice("the fabric has no running switch, and only switches have tables");
	else if (!json_array_size(unicast) && !json_array_size(by_ip))
		display_notice("no switch has a route; a subnet manager (`ibemu sm start HOST`) "
			       "sets them");
	display_table(stdout,
		      WORDS("switch", "lid", "port", "destination",
			    display_has_column(unicast, "group") ? "group" : NULL),
		      unicast);
	if (json_array_size(multicast))
		putchar('\n');
	display_table(stdout, WORDS("switch", "mlid", "ports"), multicast);
	if (json_array_size(unicast) && json_array_size(by_ip))
		putchar('\n');
	display_table(stdout, WORDS("switch", "ip", "destination", "group"), by_ip);
}

/* False if it is empty. */
static bool show_loop(const char *label, const json_t *loop)
{
	g_autoptr(GString) ports = g_string_new(NULL);
	const json_t *port;
	size_t i;

	if (!json_array_size(loop))
		return false;
	json_array_foreach(loop, i, port)
		g_string_append_printf(ports, "%s -> ", json_string_value(port));
	display_line("%s: %s%s", label, ports->str, json_string_value(json_array_get(loop, 0)));
	return true;
}

static void show_loops(const json_t *report)
{
	if (show_loop("credit loop", json_object_get(report, "credit_loop")))
		display_line(
			"  each of these ports can wait for the next, for ever; --routing updn has no such loop");
	else
		display_line("credit loop: none");
	if (show_loop("warning: management loop", json_object_get(report, "management_loop")))
		display_line(
			"  packets to or from the switches' own LIDs, such as counter queries, can close it; --routing updn has no such loop");
}

static void show_choices(const json_t *report)
{
	long long choices = member_integer(report, "choices");
	const json_t *choice;
	size_t i;

	if (!choices)
		return;
	display_line("adaptive choices: %lld, of which %lld fail", choices,
		     member_integer(report, "broken_choices"));
	json_array_foreach(json_object_get(report, "broken_choice_examples"), i, choice)
		display_line("  LID %lld by %s:%lld: %s", member_integer(choice, "lid"),
			     member_text(choice, "switch"), member_integer(choice, "port"),
			     member_text(choice, "reason"));
}

static void show_verdict(const json_t *report)
{
	long long pairs = member_integer(report, "pairs");
	const json_t *pair;
	size_t i;

	display_line("reachable: %lld of %lld pairs", pairs - member_integer(report, "unreachable"),
		     pairs);
	json_array_foreach(json_object_get(report, "broken"), i, pair)
		display_line("  %s to %s: %s", member_text(pair, "src"), member_text(pair, "dst"),
			     member_text(pair, "reason"));
	show_choices(report);
	show_loops(report);
	display_line("paths on a link between switches: %lld to %lld",
		     member_integer(report, "min_link_load"),
		     member_integer(report, "max_link_load"));
	display_line("switches on the longest path: %lld", member_integer(report, "max_hops"));
}

static const struct flag flag_verify = {
	.name = "verify",
	.help = "Check reachability, credit loops and balance",
};

static int routes(const struct call *call, GError **error)
{
	bool verify = call_has(call, &flag_verify);
	g_autoptr(json_t) report = NULL;
	json_t *request;

	if (verify && call->operand_count)
		return exit_status(call_fail(
			call, error, "--verify checks the whole fabric, and takes no switch"));
	request = client_request(call, verify ? "verify" : "routes", WORDS("switch"));
	report = client_call(call, request, CLIENT_TIMEOUT_MS, error);
	if (report)
		client_report(call, report, verify ? show_verdict : show_routes);
	return exit_status(verify ? member_is_true(report, "ok") : report != NULL);
}

const struct command command_routes = {
	.name = "routes",
	.operands = "[SWITCH]",
	.summary = "Show or verify forwarding tables",
	.description =
		"Shows the unicast and multicast forwarding tables, as the switches hold "
		"them. With --verify, judges them instead, and exits with 1 if a pair "
		"cannot be reached or there is a credit loop. Under adaptive routing that goes for every port of every group.",
	.example = "ibemu routes leaf1\n"
		   "ibemu routes --verify",
	.flags = FLAGS(&flag_verify, &flag_name, &flag_json, &flag_help),
	.max_operands = 1,
	.operand_type = OPERAND_SWITCH,
	.run = routes,
};
