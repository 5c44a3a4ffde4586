/* The trace command. */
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

static bool is_ethernet(const json_t *trace)
{
	return g_str_equal(member_text(trace, "link_layer"), "ethernet");
}

static void show_ends(const json_t *trace)
{
	if (is_ethernet(trace))
		display_line("%s to %s, priority %lld", member_text(trace, "src"),
			     member_text(trace, "dst"), member_integer(trace, "sl") % 8);
	else if (json_array_size(json_object_get(trace, "gateways")))
		display_line("%s to %s, SL %lld", member_text(trace, "src"),
			     member_text(trace, "dst"), member_integer(trace, "sl"));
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
			    display_has_column(hops, "group") ? "group" : NULL),
		      hops);
	if (show_gateways(trace))
		display_line("this is the way of IP; RDMA does not cross a gateway");
	else if (display_has_column(hops, "group"))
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
	json_t *request = client_request(call, "trace", WORDS("src", "dst"));
	g_autoptr(json_t) report = client_call(call, request, CLIENT_TIMEOUT_MS, error);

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
