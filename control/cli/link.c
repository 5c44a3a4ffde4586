/* The commands that pull, slow and flap one cable. */
#include "control/cli/changes.h"
#include "control/cli/display.h"
#include "control/cli/networks.h"

static const struct flag flag_down = {
	.name = "down",
	.type = FLAG_DURATION,
	.value_name = "TIME",
	.help = "How long it stays down (default: 1s)",
	.key = "down_s",
};

static const struct flag flag_up = {
	.name = "up",
	.type = FLAG_DURATION,
	.value_name = "TIME",
	.help = "How long it stays up (default: 1s)",
	.key = "up_s",
};

static const struct flag flag_count = {
	.name = "count",
	.letter = 'c',
	.type = FLAG_INTEGER,
	.value_name = "N",
	.help = "Go down N times, and then stay up (default: until link up or link down)",
	.key = "count",
	.min = 1,
	.max = INT64_MAX,
};

static void show_link(const json_t *report)
{
	display_table(stdout, WORDS("a", "b", "state", "speed"), json_object_get(report, "links"));
	networks_show_reasons(json_object_get(report, "links"));
}

static int change_link(const struct call *call, GError **error)
{
	return changes_make(call, changes_request(call, WORDS("port")), show_link, error);
}

const struct command command_link_down = {
	.name = "link down",
	.operands = "PORT",
	.summary = "Pull a cable",
	.description =
		"Both ends go down, and the packets on it and in line for it are lost. The switches send traps, and the command returns when the subnet manager has routed round it.",
	.example = "ibemu link down leaf1:3",
	.flags = FLAGS(&flag_no_wait, &flag_name, &flag_json, &flag_help),
	.min_operands = 1,
	.max_operands = 1,
	.operand_type = OPERAND_NODE,
	.run = change_link,
};

const struct command command_link_up = {
	.name = "link up",
	.operands = "PORT",
	.summary = "Put a cable back",
	.description =
		"Ends link down and link flap, and returns when the subnet manager has the link in use. It does not enable a port that ibportstate has disabled.",
	.example = "ibemu link up leaf1:3",
	.flags = FLAGS(&flag_no_wait, &flag_name, &flag_json, &flag_help),
	.min_operands = 1,
	.max_operands = 1,
	.operand_type = OPERAND_NODE,
	.run = change_link,
};

const struct command command_link_set = {
	.name = "link set",
	.operands = "PORT",
	.summary = "Run a cable at a lower speed or width",
	.description =
		"The link trains again at that rate. What is left out goes back to the cable's own. Management tools see the rate at once; traffic feels it where links are paced, by up --slowdown.",
	.example = "ibemu link set leaf1:3 --width 1X\n"
		   "ibemu link set leaf1:3",
	.flags = FLAGS(&flag_link_speed, &flag_link_width, &flag_no_wait, &flag_name, &flag_json,
		       &flag_help),
	.min_operands = 1,
	.max_operands = 1,
	.operand_type = OPERAND_NODE,
	.run = change_link,
};

const struct command command_link_flap = {
	.name = "link flap",
	.operands = "PORT",
	.summary = "Make a link go down and up, again and again",
	.description = "Starts by going down, and returns at once.",
	.example = "ibemu link flap leaf1:3 --down 200ms --up 2s --count 5",
	.flags = FLAGS(&flag_down, &flag_up, &flag_count, &flag_name, &flag_json, &flag_help),
	.min_operands = 1,
	.max_operands = 1,
	.operand_type = OPERAND_NODE,
	.run = change_link,
};
