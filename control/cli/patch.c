/* The commands of the Layer-1 patch switch. */
#include "control/cli/cablings.h"
#include "control/cli/changes.h"
#include "control/cli/client.h"
#include "control/cli/display.h"

static const struct flag flag_force = {
	.name = "force",
	.help = "Replace a cabling that has that name",
};

static void show_monitors(const json_t *report)
{
	display_table(stdout, WORDS("monitor", "port"), json_object_get(report, "monitors"));
}

static void show_list(const json_t *report)
{
	json_t *name;
	size_t i;

	display_table(stdout, WORDS("a", "b", "speed"), json_object_get(report, "cables"));
	if (member_length(report, "monitors"))
		putchar('\n');
	show_monitors(report);
	json_array_foreach(json_object_get(report, "saved"), i, name)
		display_line("%ssaved: %s", i ? "" : "\n", json_string_value(name));
}

static int list(const struct call *call, GError **error)
{
	g_autoptr(json_t) report =
		client_call(call, changes_request(call, NULL), CLIENT_TIMEOUT_MS, error);

	if (report) {
		json_object_set_new(report, "saved", cablings_list());
		client_report(call, report, show_list);
	}
	return exit_status(report);
}

static int change_pair(const struct call *call, GError **error)
{
	return changes_make(call, changes_request(call, WORDS("a", "b")), changes_show_plan, error);
}

static int disconnect(const struct call *call, GError **error)
{
	return changes_make(call, changes_request(call, WORDS("port")), changes_show_plan, error);
}

static int mirror(const struct call *call, GError **error)
{
	return changes_make(call, changes_request(call, WORDS("port", "monitor")), show_monitors,
			    error);
}

static int unmirror(const struct call *call, GError **error)
{
	return changes_make(call, changes_request(call, WORDS("monitor")), show_monitors, error);
}

static void show_saved(const json_t *report)
{
	long long cables = member_integer(report, "cables");

	display_line("saved %lld cable%s in %s", cables, display_plural(cables),
		     member_text(report, "path"));
}

static int save(const struct call *call, GError **error)
{
	g_autoptr(json_t) report =
		client_call(call, changes_request(call, NULL), CLIENT_TIMEOUT_MS, error);
	g_autofree char *path =
		report ? cablings_save(call->operands[0], member_text(report, "topology"),
				       call_has(call, &flag_force), error)
		       : NULL;

	if (!path)
		return exit_status(false);
	json_object_del(report, "topology");
	json_object_set_new(report, "path", channel_text(path));
	client_report(call, report, show_saved);
	return exit_status(true);
}

static int load(const struct call *call, GError **error)
{
	g_autofree char *path = cablings_find(call->operands[0], error);

	return path ? changes_send_topology(call, path, error) : exit_status(false);
}

const struct command command_patch_list = {
	.name = "patch list",
	.operands = "",
	.summary = "List the cables, the monitor ports and the saved cablings",
	.description =
		"Every cable passes a Layer-1 switch, which no packet and no subnet manager can see. To them, a change on it is a cable that someone has moved.",
	.example = "ibemu patch list",
	.flags = FLAGS(&flag_name, &flag_json, &flag_help),
	.run = list,
};

const struct command command_patch_connect = {
	.name = "patch connect",
	.operands = "PORT PORT",
	.summary = "Lay a cable between two free ports",
	.description =
		"A bare name stands for its first free port. The cable is like the slower of those that the two nodes already have.",
	.example = "ibemu patch disconnect h16\n"
		   "ibemu patch connect h16 leaf8 --speed HDR",
	.flags = FLAGS(&flag_link_speed, &flag_link_width, &flag_dry_run, &flag_no_wait, &flag_name,
		       &flag_json, &flag_help),
	.min_operands = 2,
	.max_operands = 2,
	.operand_type = OPERAND_NODE,
	.run = change_pair,
};

const struct command command_patch_disconnect = {
	.name = "patch disconnect",
	.operands = "PORT",
	.summary = "Take a cable out",
	.description = "Both its ports are then free. A host keeps its interface and address.",
	.example = "ibemu patch disconnect leaf1:3",
	.flags = FLAGS(&flag_dry_run, &flag_no_wait, &flag_name, &flag_json, &flag_help),
	.min_operands = 1,
	.max_operands = 1,
	.operand_type = OPERAND_NODE,
	.run = disconnect,
};

const struct command command_patch_swap = {
	.name = "patch swap",
	.operands = "PORT PORT",
	.summary = "Exchange the cables in two ports",
	.description = "If the second port is free, the cable moves there.",
	.example = "ibemu patch swap h2 h16",
	.flags = FLAGS(&flag_dry_run, &flag_no_wait, &flag_name, &flag_json, &flag_help),
	.min_operands = 2,
	.max_operands = 2,
	.operand_type = OPERAND_NODE,
	.run = change_pair,
};

const struct command command_patch_mirror = {
	.name = "patch mirror",
	.operands = "PORT MONITOR",
	.summary = "Copy a cable to a monitor port",
	.description =
		"MONITOR is a name of your choice, which capture takes in place of a port. Mirroring another cable to it moves the captures that are running.",
	.example = "ibemu patch mirror leaf1:3 mon1\n"
		   "ibemu capture mon1 -d -w mon1.pcapng\n"
		   "ibemu patch mirror core1:1 mon1",
	.flags = FLAGS(&flag_name, &flag_json, &flag_help),
	.min_operands = 2,
	.max_operands = 2,
	.operand_type = OPERAND_NODE,
	.run = mirror,
};

const struct command command_patch_unmirror = {
	.name = "patch unmirror",
	.operands = "MONITOR",
	.summary = "Remove a monitor port",
	.description =
		"Its captures go on, and see nothing until a cable is mirrored to that name again.",
	.example = "ibemu patch unmirror mon1",
	.flags = FLAGS(&flag_name, &flag_json, &flag_help),
	.min_operands = 1,
	.max_operands = 1,
	.run = unmirror,
};

const struct command command_patch_save = {
	.name = "patch save",
	.operands = "NAME|FILE",
	.summary = "Save the cabling",
	.description =
		"Writes a topology file of the nodes and cables. A NAME is kept in $XDG_DATA_HOME/ibemu/cablings, for all fabrics. A FILE has a slash or a dot in it.",
	.example = "ibemu patch save tree",
	.flags = FLAGS(&flag_force, &flag_name, &flag_json, &flag_help),
	.min_operands = 1,
	.max_operands = 1,
	.run = save,
};

const struct command command_patch_load = {
	.name = "patch load",
	.operands = "NAME|FILE",
	.summary = "Lay the cables of a saved cabling, or of any topology file",
	.description =
		"Only the cables that differ are touched. Nodes that it does not name stay on, without cables.",
	.example = "ibemu patch load tree",
	.flags = FLAGS(&flag_dry_run, &flag_no_wait, &flag_name, &flag_json, &flag_help),
	.min_operands = 1,
	.max_operands = 1,
	.run = load,
};
