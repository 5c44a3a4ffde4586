/* The commands that start and stop built-in subnet managers. */
#include "control/cli/client.h"
#include "control/cli/display.h"
#include "topo/model.h"

enum {
	POLL_US = 20000,
	POLLS_MAX = 1500,
};

static const struct flag flag_priority = {
	.name = "priority",
	.type = FLAG_INTEGER,
	.value_name = "N",
	.help = "0 to 15 (default: 0). The highest is the master, and among equals the lowest GUID",
	.key = "priority",
	.max = TOPO_MAX_PRIORITY,
};

static void show_managers(const json_t *report)
{
	const json_t *managers = json_object_get(report, "managers");

	if (!json_array_size(managers))
		display_line("no built-in subnet manager is running");
	display_table(stdout, WORDS("host", "subnet", "priority", "state"), managers);
}

static bool is_settled(const json_t *report)
{
	json_t *manager;
	size_t i;

	json_array_foreach(json_object_get(report, "managers"), i, manager)
		if (member_is_true(manager, "sweeping"))
			return false;
	return true;
}

static int start(const struct call *call, GError **error)
{
	json_t *request = client_request(call, "sm-start", WORDS("host"));
	g_autoptr(json_t) report = client_call(call, request, CLIENT_TIMEOUT_MS, error);

	/* One report can catch a handover between its two managers, so two in a row must agree. */
	for (unsigned polls = 0, settled = 0; report && settled < 2 && polls < POLLS_MAX; polls++) {
		g_usleep(POLL_US);
		json_decref(report);
		report =
			client_call(call, call_request(call, "managers"), CLIENT_TIMEOUT_MS, error);
		settled = is_settled(report) ? settled + 1 : 0;
	}
	if (report)
		client_report(call, report, show_managers);
	return exit_status(report);
}

static int stop(const struct call *call, GError **error)
{
	return client_show(call, client_request(call, "sm-stop", WORDS("host")), show_managers,
			   error);
}

const struct command command_sm_start = {
	.name = "sm start",
	.operands = "HOST",
	.summary = "Start a built-in subnet manager",
	.description =
		"Starts a manager on HOST, and waits until it is the master or a standby. A master "
		"of lower priority, built in or OpenSM, hands the subnet over to it.",
	.example = "ibemu sm start h2 --priority 10",
	.flags = FLAGS(&flag_priority, &flag_name, &flag_json, &flag_help),
	.min_operands = 1,
	.max_operands = 1,
	.operand_type = OPERAND_HOST,
	.run = start,
};

const struct command command_sm_stop = {
	.name = "sm stop",
	.operands = "HOST",
	.summary = "Kill a built-in subnet manager",
	.description =
		"Ends the manager on HOST without a word to the others, as a crash would. The "
		"switches keep their tables, and a standby takes over.",
	.example = "ibemu sm stop h1",
	.flags = FLAGS(&flag_name, &flag_json, &flag_help),
	.min_operands = 1,
	.max_operands = 1,
	.operand_type = OPERAND_HOST,
	.run = stop,
};
