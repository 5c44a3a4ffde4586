/* The counters command. */
#include <string.h>

#include "control/cli/client.h"
#include "control/cli/display.h"

/* An interface has many counters, most of them zero; the others share one column. */
static json_t *interface_row(json_t *interface)
{
	json_t *row = json_copy(interface);
	json_t *moved = json_object();
	const char *key;
	json_t *value;

	json_object_foreach(interface, key, value)
		if (json_integer_value(value) && !g_str_equal(key, "kernel_tx_dropped"))
			json_object_set(moved, key, value);
	json_object_set_new(row, "ipoib", moved);
	return row;
}

/* "h1/ib1" in place of "h1", since each of a host's adapters has a port 1. */
static json_t *port_rows(const json_t *ports)
{
	json_t *rows = json_deep_copy(ports), *row;
	size_t i;

	json_array_foreach(rows, i, row) {
		const char *name = member_text(row, "name");

		json_object_set_new(row, "node", json_stringn(name, strcspn(name, ":")));
	}
	return rows;
}

/* Only of the ports that have seen any. */
static void show_marks(const json_t *ports)
{
	g_autoptr(json_t) rows = json_array();
	json_t *port;
	size_t i;

	json_array_foreach(ports, i, port)
		if (member_integer(port, "xmit_fecn") || member_integer(port, "rcv_fecn") ||
		    member_integer(port, "rcv_becn"))
			json_array_append(rows, port);
	if (json_array_size(rows))
		puts("\nCongestion marks:");
	display_table(stdout, WORDS("node", "port", "xmit_fecn", "rcv_fecn", "rcv_becn"), rows);
}

static void show_counters(const json_t *report)
{
	g_autoptr(json_t) ports = port_rows(json_object_get(report, "ports"));
	g_autoptr(json_t) rows = json_array();
	const json_t *guests = json_object_get(report, "guests");
	json_t *interface;
	size_t i;

	display_table(stdout,
		      WORDS("node", "port", "xmit_packets", "rcv_packets", "xmit_bytes",
			    "rcv_bytes", "xmit_wait", "xmit_discards", "rcv_errors", "drops"),
		      ports);
	show_marks(ports);
	json_array_foreach(json_object_get(report, "interfaces"), i, interface)
		json_array_append_new(rows, interface_row(interface));
	if (json_array_size(rows))
		putchar('\n');
	display_table(stdout, WORDS("node", "interface", "kernel_tx_dropped", "ipoib"), rows);
	if (json_array_size(guests))
		puts("\nRoCE, from guests and to them:");
	display_table(stdout,
		      WORDS("node", "interface", "xmit_packets", "rcv_packets", "xmit_bytes",
			    "rcv_bytes", "credit_holds", "drops"),
		      guests);
}

static const struct flag flag_reset = {
	.name = "reset",
	.help = "Set the counters to zero after showing them",
	.key = "reset",
};

static int counters(const struct call *call, GError **error)
{
	return client_show(call, client_request(call, "counters", WORDS("node")), show_counters,
			   error);
}

const struct command command_counters = {
	.name = "counters",
	.operands = "[NODE[:PORT]]",
	.summary = "Show port counters",
	.description =
		"Shows the counters of every cabled port, or of one node or port, with each kind of drop "
		"by name. xmit_wait rises while a port has a packet but no credit to send it.\n"
		"For hosts, kernel_tx_dropped counts what the kernel dropped before the adapter, "
		"where losslessness begins.",
	.example = "ibemu counters leaf1 --reset",
	.flags = FLAGS(&flag_reset, &flag_name, &flag_json, &flag_help),
	.max_operands = 1,
	.operand_type = OPERAND_NODE,
	.run = counters,
};
