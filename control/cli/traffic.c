/* The traffic command. */
#include "control/workload/traffic.h"
#include "control/cli/client.h"
#include "control/cli/display.h"
#include "control/cli/workload_flags.h"
#include "topo/names.h"

/* These send datagrams unless told otherwise, as a pair does. All other workloads use RC. */
static const char *const patterns[] = { "incast", "permutation", "all-to-all", "shift", NULL };

static const struct flag flag_size = {
	.name = "size",
	.type = FLAG_SIZE,
	.value_name = "BYTES",
	.help = "Over UD, of each message (default: the MTU); over RC, of each rank's whole buffer (default: 1M)",
	.key = "size",
	.min = TRAFFIC_SIZE_MIN,
	.max = 1 << 30,
};

static const struct flag flag_duration = {
	.name = "duration",
	.type = FLAG_DURATION,
	.value_name = "TIME",
	.help = "Over UD, send for this long (default: 1s, unless --count is given)",
	.key = "duration_s",
};

static const struct flag flag_count = {
	.name = "count",
	.letter = 'c',
	.type = FLAG_INTEGER,
	.value_name = "N",
	.help = "Send N messages in each flow",
	.key = "count",
	.min = 1,
	.max = UINT32_MAX,
};

static const struct flag flag_shift = {
	.name = "shift",
	.type = FLAG_INTEGER,
	.value_name = "N",
	.help = "For the shift pattern: how many hosts further on to send (default: 1)",
	.key = "shift",
	.min = 1,
	.max = UINT16_MAX,
};

static const struct flag flag_seed = {
	.name = "seed",
	.type = FLAG_INTEGER,
	.value_name = "N",
	.help = "Chooses the permutation or bisection",
	.key = "seed",
	.max = INT64_MAX,
};

static const struct flag flag_transport = {
	.name = "transport",
	.type = FLAG_TEXT,
	.value_name = "ud|rc",
	.help = "Send a pattern as datagrams, or over connections as sim does",
	.words = WORDS("ud", "rc"),
};

static const struct flag flag_every_flow = {
	.name = "details",
	.help = "Over RC, also report every flow",
	.key = "details",
};

/* With a second operand, the name of any workload but a pattern is free to be a host's. */
static bool names_ends(const struct call *call)
{
	return call->operand_count == 2 && !g_strv_contains(patterns, call->operands[0]);
}

static const char *workload_name(const struct call *call)
{
	if (!call->operand_count)
		return "flows";
	return names_ends(call) ? "pair" : call->operands[0];
}

static bool check_operands(const struct call *call, GError **error)
{
	const char *name = workload_name(call);
	const char *nearest = topo_nearest_name(name, workload_names);
	bool is_known = g_strv_contains(workload_names, name);

	if (!call->operand_count && !call_has(call, &flag_flows))
		return call_fail(call, error, "traffic needs %s", call->command->operands);
	if (!is_known && nearest)
		return error_input(error, "no pattern '%s'; did you mean '%s'?", name, nearest);
	if (!is_known)
		return call_fail(call, error,
				 "'%s' is no pattern, and a pair needs both SRC and DST", name);
	if (call->operand_count == 2 && !names_ends(call) && !g_str_equal(name, "incast"))
		return call_fail(call, error, "%s uses every host, and does not expect '%s'", name,
				 call->operands[1]);
	/* No host would be named like a collective, each of which has a hyphen. */
	if (names_ends(call) && g_strv_contains(workload_names, call->operands[0]) &&
	    strchr(call->operands[0], '-'))
		return call_fail(call, error,
				 "%s does not expect '%s'; choose its hosts with --hosts",
				 call->operands[0], call->operands[1]);
	if (names_ends(call) && call_has(call, &flag_hosts))
		return call_fail(call, error, "give SRC and DST, or --hosts, not both");
	if (call_has(call, &flag_shift) && !g_str_equal(name, "shift"))
		return call_fail(call, error, "--shift goes with the shift pattern");
	return true;
}

/* The first flag given that only RC has a use for, or NULL. */
static const struct flag *flag_of_rc(const struct call *call)
{
	for (const struct flag *const *flag =
		     FLAGS(&flag_groups, &flag_group_size, &flag_chunk, &flag_flows,
			   &flag_ack_timeout, &flag_every_flow);
	     *flag; flag++)
		if (call_has(call, *flag))
			return *flag;
	return NULL;
}

static bool choose_transport(const struct call *call, bool *uses_rc, GError **error)
{
	const char *chosen = call_text(call, &flag_transport), *name = workload_name(call);
	bool has_datagrams = names_ends(call) || g_strv_contains(patterns, name);
	const struct flag *flag = flag_of_rc(call);

	*uses_rc = chosen ? !g_ascii_strcasecmp(chosen, "rc") : flag || !has_datagrams;
	if (chosen && !*uses_rc && g_ascii_strcasecmp(chosen, "ud") != 0)
		return error_input(error, "--transport takes ud or rc, not '%s'", chosen);
	if (!*uses_rc && flag)
		return error_input(error, "--%s needs RC; leave out --transport ud", flag->name);
	if (!*uses_rc && !has_datagrams && !g_str_equal(name, "bisection"))
		return error_input(error, "%s needs RC; leave out --transport ud", name);
	if (*uses_rc && call_has(call, &flag_duration))
		return error_input(error, "over RC, a workload runs until it is done; set how much "
					  "it sends with --size, not --duration");
	return true;
}

static json_t *make_request(const struct call *call, bool uses_rc, GError **error)
{
	const char *path = call_text(call, &flag_flows);
	g_autofree char *flows = path ? workload_read_flows(path, error) : NULL;

	if (path && !flows)
		return NULL;

	json_t *request = call_request(call, "traffic");

	json_object_set_new(request, "pattern", json_string(workload_name(call)));
	json_object_set_new(request, "transport", json_string(uses_rc ? "rc" : "ud"));
	if (names_ends(call))
		client_add_operand(request, "src", call, 0);
	client_add_operand(request, "dst", call, 1);
	if (flows) {
		json_object_set_new(request, "flows_name", channel_text(path));
		json_object_set_new(request, "flows_text", channel_text(flows));
	}
	return request;
}

static void show_datagrams(const json_t *report)
{
	display_fields(WORDS("flows", "sent", "received", "corrupt", "reordered", "lost", "stuck",
			     "seconds", "gbps", "mpps"),
		       report);
}

static void show_workload(const json_t *report)
{
	const json_t *flows = json_object_get(report, "flow_list");

	display_fields(WORDS("workload", "ranks", "groups", "size", "flows", "sent", "received",
			     "corrupt", "lost", "retries", "time_us", "gbps", "algbw_gbps",
			     "busbw_gbps", "flow_gbps", "latency_us"),
		       report);
	if (flows)
		putchar('\n');
	display_table(stdout, WORDS("src", "dst", "bytes", "start_us", "end_us", "gbps", "status"),
		      flows);
}

/* RC makes up for what is lost, so there only a flow that fails is a failure. */
static bool judge(const json_t *report, bool uses_rc, GError **error)
{
	long long missing = member_integer(report, "sent") - member_integer(report, "received");
	bool is_deadlock = member_is_true(report, "deadlock");

	if (is_deadlock || member_is_true(report, "stalled"))
		return error_failed(error,
				    "%s: %lld packets are stuck in the fabric; `ibemu why` "
				    "says what they wait for",
				    is_deadlock ? "deadlock" : "stalled",
				    member_integer(report, "stuck"));
	if (json_object_get(report, "failure"))
		return error_failed(error, "%s; `ibemu counters` shows any drops",
				    member_text(report, "failure"));
	if (member_integer(report, "corrupt"))
		return error_failed(error, "%lld packets arrived corrupt",
				    member_integer(report, "corrupt"));
	if (missing > 0 && !uses_rc)
		return error_failed(
			error, "%lld packet%s did not arrive; `ibemu counters` shows the drops",
			missing, display_plural(missing));
	return true;
}

static int send_traffic(const struct call *call, GError **error)
{
	g_autoptr(json_t) report = NULL;
	json_t *request = NULL;
	bool uses_rc = false;

	if (check_operands(call, error) && choose_transport(call, &uses_rc, error))
		request = make_request(call, uses_rc, error);
	if (request)
		report = client_call(call, request, CHANNEL_FOREVER, error);
	if (report)
		client_report(call, report, uses_rc ? show_workload : show_datagrams);
	return exit_status(report && judge(report, uses_rc, error));
}

const struct command command_traffic = {
	.name = "traffic",
	.operands = "(SRC DST | incast [DST] | WORKLOAD | --flows FILE)",
	.summary = "Send built-in load, and check every payload",
	.description =
		"Sends from adapter to adapter, without the kernel, and checks every payload. "
		"Counts are packets. Exits with 1 on loss, corruption, a stall or a deadlock.\n"
		"In incast, all hosts send to one; in permutation, each to one other, at random; "
		"in all-to-all, each to every other; in shift, each to the one N further on. These "
		"and a pair send datagrams, unless --transport rc is given.\n"
		"The other workloads of sim always run over RC: ring-all-reduce, tree-all-reduce, "
		"halving-doubling-all-reduce, in-network-all-reduce, all-gather, bisection, and a "
		"file of flows.",
	.example = "ibemu traffic h1 h16 --size 64 --duration 2s\n"
		   "ibemu traffic incast h16\n"
		   "ibemu traffic shift --shift 2\n"
		   "ibemu traffic ring-all-reduce --size 16M --hosts pod:1-2",
	.flags = FLAGS(&flag_size, &flag_duration, &flag_count, &flag_sl, &flag_partition,
		       &flag_shift, &flag_seed, &flag_hosts, &flag_transport, &flag_groups,
		       &flag_group_size, &flag_chunk, &flag_flows, &flag_ack_timeout,
		       &flag_every_flow, &flag_name, &flag_json, &flag_help),
	.max_operands = 2,
	.operand_type = OPERAND_HOST,
	.operand_words = workload_names,
	.run = send_traffic,
};
