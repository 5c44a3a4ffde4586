/* The trace and routes commands. */
#include "control/cli/client.h"
#include "control/cli/display.h"

static const struct flag flag_send = {
	.name = "send",
	.help = "Confirm the answer with a packet",
	.key = "send",
};

static bool is_delivered(const json_t *trace)
{
	return member_is_true(trace, "delivered") &&
	       !json_is_false(json_object_get(trace, "confirmed"));
}

static bool has_member(const json_t *rows, const char *key)
{
	const json_t *row;
	size_t i;

	json_array_foreach(rows, i, row)
		if (json_object_get(row, key))
			return true;
	return false;
}

static bool is_ethernet(const json_t *trace)
{
	return g_str_equal(member_text(trace, "link_layer"), "ethernet");
}

static void show_ends(const json_t *trace)
{
	if (is_ethernet(trace))
		display_line("%s to %s, priority %lld", member_text(trace, "src"),
			     member_text(trace, "dst"), member_integer(trace, "sl") % 8);
	else
		display_line("%s (LID %lld) to %s (LID %lld), SL %lld", member_text(trace, "src"),
			     member_integer(trace, "slid"), member_text(trace, "dst"),
			     member_integer(trace, "dlid"), member_integer(trace, "sl"));
}

/* Returns whether there are any. */
static bool show_gateways(const json_t *trace)
{
	const json_t *gateways = json_object_get(trace, "gateways"), *each;
	size_t i;

	json_array_foreach(gateways, i, each)
		display_line("the gateway %s forwards IP from %s (%s) to %s (%s)",
			     member_text(each, "gateway"), member_text(each, "from"),
			     member_text(each, "in"), member_text(each, "to"),
			     member_text(each, "out"));
	return json_array_size(gateways) > 0;
}

static void show_trace(const json_t *trace)
{
	const json_t *hops = json_object_get(trace, "hops");
	size_t count = json_array_size(hops);

	show_ends(trace);
	display_table(stdout,
		      WORDS("switch", "in_port", "out_port", "vl", "next",
			    has_member(hops, "group") ? "group" : NULL),
		      hops);
	if (show_gateways(trace))
		display_line("this is the way of IP; RDMA does not cross a gateway");
	else if (has_member(hops, "group"))
		display_line(
			is_ethernet(trace)
				? "this is the way of RoCEv2 from UDP port 49152; another flow may leave by any port of a group"
				: "this is the static route; an RC packet may leave by any port of a group");
	if (!member_is_true(trace, "delivered"))
		display_line("not delivered: %s", member_text(trace, "reason"));
	else if (!is_delivered(trace))
		display_line("the tables lead there, but the packet did not arrive; see `ibemu "
			     "counters`");
	else
		display_line("delivered across %zu switch%s%s", count, count == 1 ? "" : "es",
			     member_is_true(trace, "confirmed") ? ", and confirmed with a packet"
								: "");
}

static int trace(const struct call *call, GError **error)
{
	json_t *request = call_request(call, "trace");
	g_autoptr(json_t) report = NULL;

	client_add_operand(request, "src", call, 0);
	client_add_operand(request, "dst", call, 1);
	report = client_call(call, request, CLIENT_TIMEOUT_MS, error);
	if (report)
		client_report(call, report, show_trace);
	return exit_status(is_delivered(report));
}

const struct command command_trace = {
	.name = "trace",
	.operands = "SRC DST",
	.summary = "Explain a path, hop by hop",
	.description = "Follows a packet from SRC to DST through the switches' own tables. Exits "
		       "with 1, and says why, if it would not be delivered.",
	.example = "ibemu trace h1 h16 --send",
	.flags = FLAGS(&flag_sl, &flag_partition, &flag_send, &flag_name, &flag_json, &flag_help),
	.min_operands = 2,
	.max_operands = 2,
	.operand_type = OPERAND_NODE,
	.run = trace,
};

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
			    has_member(unicast, "group") ? "group" : NULL),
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
	request = call_request(call, verify ? "verify" : "routes");
	client_add_operand(request, "switch", call, 0);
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
