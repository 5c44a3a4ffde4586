/* The queues command. */
#include "control/cli/call.h"
#include "control/cli/client.h"
#include "control/cli/display.h"

static const struct flag flag_all_vls = { .name = "all",
					  .help = "Show every VL, also those that are idle",
					  .key = "all" };

/* "31 from 1, 30 from 2"; port 0 stands for the node itself. */
static json_t *table_row(json_t *queue)
{
	g_autoptr(GString) text = g_string_new(NULL);
	json_t *row = json_copy(queue), *input;
	size_t i;

	json_array_foreach(json_object_get(queue, "inputs"), i, input)
		if (member_integer(input, "port"))
			g_string_append_printf(text, "%s%lld from %lld", text->len ? ", " : "",
					       member_integer(input, "packets"),
					       member_integer(input, "port"));
	json_object_set_new(row, "inputs", text->len ? json_string(text->str) : json_null());
	return row;
}

static void show_queues(const json_t *report)
{
	g_autoptr(json_t) rows = json_array();
	json_t *queue;
	size_t i;

	json_array_foreach(json_object_get(report, "queues"), i, queue)
		json_array_append_new(rows, table_row(queue));
	if (!json_array_size(rows))
		display_line("no packet is waiting");
	display_table(stdout,
		      WORDS("port", "peer", "vl", "packets", "blocks", "credit_blocks",
			    "held_blocks", "starved", "head_wait_us", "inputs"),
		      rows);
}

static int queues(const struct call *call, GError **error)
{
	return client_show(call, client_request(call, "queues", WORDS("node")), show_queues, error);
}

const struct command command_queues = {
	.name = "queues",
	.operands = "[NODE[:PORT]]",
	.summary = "Show queues and credits, by port and VL",
	.description =
		"Shows the packets that wait to leave by each port and VL, and the inputs that they came from. credit_blocks is the room that the peer has granted, and held_blocks is how much of this port's own input buffer is in use; a block is 64 bytes. A queue is starved while its first packet lacks credit.\n"
		"Without a node, it shows every queue of the fabric that has packets.",
	.example = "ibemu queues edge1",
	.flags = FLAGS(&flag_all_vls, &flag_name, &flag_json, &flag_help),
	.max_operands = 1,
	.operand_type = OPERAND_NODE,
	.run = queues,
};
