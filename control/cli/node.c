/* The commands that kill and start a node. */
#include "control/cli/changes.h"
#include "control/cli/display.h"

static void show_node(const json_t *report)
{
	display_line("%s is %s", member_text(report, "node"), member_text(report, "state"));
}

static int change_node(const struct call *call, GError **error)
{
	return changes_make(call, changes_request(call, WORDS("node")), show_node, error);
}

const struct command command_node_kill = {
	.name = "node kill",
	.operands = "NODE",
	.summary = "Kill a switch or a host's adapters",
	.description =
		"Kills its process, as kill -9 would. Its links go down, and the command returns when the subnet manager has routed round them. A host's programs go on, without their devices.\n"
		"In a packed fabric the process lives: a switch loses its links and tables, and a host its links and managers.",
	.example = "ibemu node kill spine1",
	.flags = FLAGS(&flag_no_wait, &flag_name, &flag_json, &flag_help),
	.min_operands = 1,
	.max_operands = 1,
	.operand_type = OPERAND_NODE,
	.run = change_node,
};

const struct command command_node_start = {
	.name = "node start",
	.operands = "NODE",
	.summary = "Bring back a node that was killed or has crashed",
	.description =
		"It starts as from the factory, with its cables, faults and captures, and with the managers that the topology puts on it. The command returns when the subnet manager has it in use.",
	.example = "ibemu node start spine1",
	.flags = FLAGS(&flag_no_wait, &flag_name, &flag_json, &flag_help),
	.min_operands = 1,
	.max_operands = 1,
	.operand_type = OPERAND_NODE,
	.run = change_node,
};
