/* The why command. */
#include "control/cli/call.h"
#include "control/cli/client.h"
#include "control/cli/display.h"

static const struct flag flag_watch = {
	.name = "duration",
	.type = FLAG_DURATION,
	.value_name = "TIME",
	.help = "Watch for this long; the default is 0.5 s",
	.key = "duration_s",
};

static const struct flag flag_since = {
	.name = "since",
	.type = FLAG_DURATION,
	.value_name = "TIME",
	.help = "Report drops from this far back; the default is 30 s",
	.key = "since_s",
};

static void show_findings(const json_t *report)
{
	const json_t *finding;
	size_t i;

	if (member_is_true(report, "ok"))
		display_line("Nothing is wrong.");
	json_array_foreach(json_object_get(report, "findings"), i, finding)
		display_line("%s", member_text(finding, "text"));
	if (member_integer(report, "omitted"))
		display_line("And %lld more like these.", member_integer(report, "omitted"));
}

static int why(const struct call *call, GError **error)
{
	g_autoptr(json_t) report =
		client_call(call, call_request(call, "why"), CHANNEL_FOREVER, error);

	/* A pause is one of the findings, and needs no notice besides. */
	if (report && !call_has(call, &flag_json))
		show_findings(report);
	else if (report)
		display_json(stdout, report);
	return exit_status(member_is_true(report, "ok"));
}

const struct command command_why = {
	.name = "why",
	.summary = "Say what is wrong or slow",
	.description =
		"Watches the fabric for a moment, and says in a sentence each what it finds: a host that no cable leads to, a dead node, no subnet manager, a link that is down, slow or has errors, a missing route, the cycle of a deadlock, a partition mismatch, other discards, or the root of a congestion tree and its victims. Run it while the slow traffic is flowing. It exits with 1 if it finds anything.",
	.example = "ibemu traffic incast --duration 5 & sleep 1; ibemu why",
	.flags = FLAGS(&flag_watch, &flag_since, &flag_name, &flag_json, &flag_help),
	.run = why,
};
