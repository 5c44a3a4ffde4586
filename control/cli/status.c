/* The status command. */
#include "control/cli/client.h"
#include "control/cli/display.h"
#include "control/cli/networks.h"

static void show_status(const json_t *report)
{
	g_autoptr(json_t) ports =
		display_flatten(json_object_get(report, "nodes"), "ports", "node");
	const json_t *guests = json_object_get(report, "guests");
	const json_t *partitions = json_object_get(report, "partitions");

	display_fields(WORDS("name", "topology", "routing", "sm", "standby", "supervisor_pid"),
		       report);
	networks_show(report);
	putchar('\n');
	display_table(stdout,
		      WORDS("name", "type", "pid", "state", "lid", "guid", "interface", "ip"),
		      ports);
	if (json_array_size(partitions))
		putchar('\n');
	display_table(stdout, WORDS("host", "partition", "interface", "ip"), partitions);
	if (json_array_size(guests))
		putchar('\n');
	display_table(stdout, WORDS("host", "kind", "state", "pid", "accelerator"), guests);
	putchar('\n');
	display_table(stdout, WORDS("a", "b", "state", "speed"), json_object_get(report, "links"));
	networks_show_reasons(json_object_get(report, "links"));
}

static int status(const struct call *call, GError **error)
{
	return client_show(call, call_request(call, "status"), show_status, error);
}

const struct command command_status = {
	.name = "status",
	.summary = "Show nodes, addresses and links",
	.description = "Shows each switch and host port with its process, LID, GUID and IP "
		       "address, and each link with its state: active, init (up, but not activated "
		       "by a subnet manager) or down.",
	.example = "ibemu status --json",
	.flags = FLAGS(&flag_name, &flag_json, &flag_help),
	.run = status,
};
