/* The traffic command. */
#include "control/workload/traffic.h"
#include "control/cli/client.h"
#include "control/cli/display.h"
#include "topo/names.h"

static const char *const patterns[] = { "incast", "permutation", "all-to-all", "shift", NULL };

static const struct flag flag_size = {
	.name = "size",
	.type = FLAG_SIZE,
	.value_name = "BYTES",
	.help = "The size of each message (default: the MTU)",
	.key = "size",
	.min = TRAFFIC_SIZE_MIN,
	.max = 1 << 30,
};

static const struct flag flag_duration = {
	.name = "duration",
	.type = FLAG_DURATION,
	.value_name = "TIME",
	.help = "Send for this long (default: 1s, unless --count is given)",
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
	.help = "Chooses the permutation",
	.key = "seed",
	.max = INT64_MAX,
};

static bool check_pattern(const struct call *call, GError **error)
{
	const char *first = call->operands[0];
	bool is_pattern = g_strv_contains(patterns, first);
	const char *nearest = topo_nearest_name(first, patterns);

	if (!is_pattern && call->operand_count == 1 && nearest)
		return error_input(error, "no pattern '%s'; did you mean '%s'?", first, nearest);
	if (!is_pattern && call->operand_count == 1)
		return call_fail(call, error,
				 "'%s' is no pattern, and a pair needs both SRC and DST", first);
	if (is_pattern && call->operand_count == 2 && !g_str_equal(first, "incast"))
		return call_fail(call, error, "%s uses every host, and does not expect '%s'", first,
				 call->operands[1]);
	if (call_has(call, &flag_shift) && !g_str_equal(first, "shift"))
		return call_fail(call, error, "--shift goes with the shift pattern");
	return true;
}

static json_t *make_request(const struct call *call)
{
	json_t *request = call_request(call, "traffic");

	if (g_strv_contains(patterns, call->operands[0])) {
		client_add_operand(request, "pattern", call, 0);
	} else {
		json_object_set_new(request, "pattern", json_string("pair"));
		client_add_operand(request, "src", call, 0);
	}
	client_add_operand(request, "dst", call, 1);
	return request;
}

static void show_traffic(const json_t *report)
{
	display_fields(WORDS("flows", "sent", "received", "corrupt", "reordered", "lost", "stuck",
			     "seconds", "gbps", "mpps"),
		       report);
}

static bool judge(const json_t *report, GError **error)
{
	long long missing = member_integer(report, "sent") - member_integer(report, "received");

	if (member_is_true(report, "deadlock"))
		return error_failed(error,
				    "deadlock: %lld packets are stuck in the fabric; `ibemu routes "
				    "--verify` names the credit loop",
				    member_integer(report, "stuck"));
	if (member_integer(report, "corrupt"))
		return error_failed(error, "%lld packets arrived corrupt",
				    member_integer(report, "corrupt"));
	if (missing > 0)
		return error_failed(
			error, "%lld packet%s did not arrive; `ibemu counters` shows the drops",
			missing, display_plural(missing));
	return true;
}

static int send_traffic(const struct call *call, GError **error)
{
	g_autoptr(json_t) report = NULL;

	if (check_pattern(call, error))
		report = client_call(call, make_request(call), CHANNEL_FOREVER, error);
	if (report)
		client_report(call, report, show_traffic);
	return exit_status(report && judge(report, error));
}

const struct command command_traffic = {
	.name = "traffic",
	.operands = "(SRC DST | incast [DST] | permutation | all-to-all | shift)",
	.summary = "Send built-in load, and check every payload",
	.description =
		"Sends from adapter to adapter, without the kernel, and checks every payload. "
		"Counts are packets. Exits with 1 on loss, corruption or deadlock.\n"
		"In incast, all hosts send to one; in permutation, each to one other, at random; "
		"in all-to-all, each to every other; in shift, each to the one N further on.",
	.example = "ibemu traffic h1 h16 --size 64 --duration 2s\n"
		   "ibemu traffic incast h16\n"
		   "ibemu traffic shift --shift 2",
	.flags = FLAGS(&flag_size, &flag_duration, &flag_count, &flag_sl, &flag_partition,
		       &flag_shift, &flag_seed, &flag_name, &flag_json, &flag_help),
	.min_operands = 1,
	.max_operands = 2,
	.operand_type = OPERAND_HOST,
	.operand_words = patterns,
	.run = send_traffic,
};
