#include "control/cli/changes.h"

#include "control/cli/client.h"
#include "control/cli/display.h"
#include "control/cli/networks.h"
#include "control/cli/topology.h"
#include "topo/write/write.h"

const struct flag flag_no_wait = {
	.name = "no-wait",
	.help = "Return at once, without waiting for the subnet manager to catch up",
	.key = "no_wait",
};

const struct flag flag_dry_run = {
	.name = "dry-run",
	.help = "Only show what would change",
	.key = "dry_run",
};

const struct flag flag_link_speed = {
	.name = "speed",
	.type = FLAG_TEXT,
	.value_name = "SPEED",
	.help = "SDR to XDR, or a rate such as 100G",
	.key = "speed",
	.words = WORDS("SDR", "DDR", "QDR", "FDR10", "FDR", "EDR", "HDR", "NDR", "XDR"),
};

const struct flag flag_link_width = {
	.name = "width",
	.type = FLAG_TEXT,
	.value_name = "WIDTH",
	.help = "1X, 2X, 4X, 8X or 12X",
	.key = "width",
	.words = WORDS("1X", "2X", "4X", "8X", "12X"),
};

json_t *changes_request(const struct call *call, const char *const *keys)
{
	g_autofree char *name = g_strdelimit(g_strdup(call->command->name), " ", '-');

	return client_request(call, name, keys);
}

static bool has_waited_in_vain(const struct call *call, const json_t *report)
{
	return json_is_false(json_object_get(report, "settled")) &&
	       !member_is_true(report, "paused") && !call_has(call, &flag_no_wait) &&
	       call_find_flag(call->command, "--no-wait");
}

int changes_make(const struct call *call, json_t *request, void (*show)(const json_t *report),
		 GError **error)
{
	g_autoptr(json_t) report = client_call(call, request, CHANNEL_FOREVER, error);

	if (!report)
		return exit_status(false);
	client_report(call, report, show);
	if (has_waited_in_vain(call, report))
		display_notice(
			"warning: the change is made, but the subnet manager has not caught up with it; see `ibemu logs`");
	return exit_status(true);
}

static size_t show_names(const json_t *report, const char *key, const char *verb)
{
	const json_t *names = json_object_get(report, key);
	json_t *name;
	size_t i;

	json_array_foreach(names, i, name)
		display_line("%-10s %s", verb, json_string_value(name));
	return json_array_size(names);
}

static size_t show_cables(const json_t *report, const char *key, const char *verb)
{
	const json_t *cables = json_object_get(report, key);
	json_t *cable;
	size_t i;

	json_array_foreach(cables, i, cable)
		display_line("%-10s %s -- %s  %s", verb, member_text(cable, "a"),
			     member_text(cable, "b"), member_text(cable, "speed"));
	return json_array_size(cables);
}

void changes_show_plan(const json_t *report)
{
	size_t count = show_cables(report, "disconnected", "disconnect");

	count += show_names(report, "removed", "remove");
	count += show_names(report, "replaced", "replace");
	count += show_names(report, "added", "add");
	count += show_cables(report, "connected", "connect");
	networks_show_reasons(json_object_get(report, "connected"));
	if (!count)
		display_line("nothing differs");
	else if (member_is_true(report, "dry_run"))
		display_line("this was a dry run, and nothing has changed");
}

int changes_send_topology(const struct call *call, const char *source, GError **error)
{
	g_autoptr(topo_t) topo = topology_load(call, source, error);
	g_autoptr(GPtrArray) losses = g_ptr_array_new_with_free_func(g_free);

	if (!topo)
		return exit_status(false);

	g_autofree char *text = topo_write_yaml(topo, losses);
	json_t *request = changes_request(call, NULL);

	/* A saved cabling leaves switches idle on purpose, so its warnings would only be noise. */
	for (char **warning = topo->warnings; call->command == &command_apply && *warning;
	     warning++)
		display_notice("warning: %s", *warning);
	json_object_set_new(request, "topology", json_string(text));
	json_object_set_new(request, "source", channel_text(source));
	return changes_make(call, request, changes_show_plan, error);
}

static int apply(const struct call *call, GError **error)
{
	return changes_send_topology(call, call->operands[0], error);
}

const struct command command_apply = {
	.name = "apply",
	.operands = "TOPO",
	.summary = "Change the running fabric into another",
	.description =
		"Touches only what differs, and returns when the new hosts can talk. A switch or host "
		"with the same name, ports and GUIDs goes on, with its LIDs, addresses and programs. "
		"Another of the same name replaces it. The programs on a host that goes are ended.\n"
		"The subnet manager keeps its settings. If the change is refused, nothing has changed.",
	.example = "ibemu up h200-2k:mini\n"
		   "ibemu apply h200-2k:mini,pods=3 --dry-run\n"
		   "ibemu apply h200-2k:mini,pods=3",
	.flags = FLAGS(&flag_dry_run, &flag_no_wait, &flag_node_name_map, &flag_name, &flag_json,
		       &flag_help),
	.min_operands = 1,
	.max_operands = 1,
	.operand_type = OPERAND_TOPOLOGY,
	.run = apply,
};
