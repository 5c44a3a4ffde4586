/* The audit command. */
#include "control/cli/client.h"
#include "control/cli/display.h"

static void show_audit(const json_t *report)
{
	display_fields(WORDS("packets", "spent_credit_blocks", "lost_buffers"), report);
}

static int audit(const struct call *call, GError **error)
{
	g_autoptr(json_t) report =
		client_call(call, call_request(call, "audit"), CLIENT_TIMEOUT_MS, error);

	if (report)
		client_report(call, report, show_audit);
	return exit_status(report && !member_integer(report, "lost_buffers"));
}

const struct command command_audit = {
	.name = "audit",
	.operands = "",
	.summary = "Account for every buffer and credit",
	.description =
		"Stops all nodes for a moment, and counts the packets in the fabric, the blocks of credit that are spent and not yet back, and the buffers that are neither free nor in use. In an idle fabric all three are 0. It fails if a buffer is lost.",
	.example = "ibemu audit",
	.flags = FLAGS(&flag_name, &flag_json, &flag_help),
	.run = audit,
};
