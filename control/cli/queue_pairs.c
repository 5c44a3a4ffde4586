/* The qps command. */
#include "control/cli/client.h"
#include "control/cli/display.h"

/* People know these numbers in hexadecimal, from verbs programs and from Wireshark. */
static json_t *table_row(json_t *qp)
{
	json_t *row = json_copy(qp);

	for (const char *const *key = WORDS("qpn", "peer_qpn", "send_psn", "receive_psn"); *key;
	     key++)
		if (json_is_integer(json_object_get(qp, *key)))
			json_object_set_new(row, *key,
					    json_sprintf("0x%06llx", member_integer(qp, *key)));
	return row;
}

static void show_qps(const json_t *report)
{
	g_autoptr(json_t) rows = json_array();
	json_t *qp;
	size_t i;

	json_array_foreach(json_object_get(report, "qps"), i, qp)
		json_array_append_new(rows, table_row(qp));
	if (!json_array_size(rows))
		display_line("no program has a queue pair");
	display_table(stdout,
		      WORDS("host", "device", "qpn", "type", "state", "pid", "program", "peer",
			    "peer_qpn", "send_psn", "receive_psn", "sent_bytes", "received_bytes",
			    "retries", "timeout_us"),
		      rows);
}

static int qps(const struct call *call, GError **error)
{
	return client_show(call, client_request(call, "qps", WORDS("host")), show_qps, error);
}

const struct command command_qps = {
	.name = "qps",
	.operands = "[HOST]",
	.summary = "Show programs' queue pairs",
	.description =
		"Shows the queue pairs of the verbs programs on every host, or on one: each with its "
		"process, peer and state, the next PSNs, the payload bytes that it has sent and "
		"received, and how often it has gone back to send again. timeout_us is how long it "
		"really waits for an acknowledgement, which may be longer than the program asked.",
	.example = "ibemu qps h1",
	.flags = FLAGS(&flag_name, &flag_json, &flag_help),
	.max_operands = 1,
	.operand_type = OPERAND_HOST,
	.run = qps,
};
