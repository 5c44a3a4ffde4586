/* The web command: the fabric's HTTP server, announced as the addresses of its page. */
#include "control/cli/client.h"
#include "control/cli/display.h"
#include "control/cli/serve.h"
#include "control/web/routes.h"

static void show_addresses(const json_t *report)
{
	display_line("Open:       %s", member_text(report, "url"));
	display_line("Read-only:  %s", member_text(report, "read_only_url"));
}

static void announce(const struct call *call, const json_t *record)
{
	g_autofree char *own = web_address(record, false), *shared = web_address(record, true);
	g_autoptr(json_t) report = json_pack("{ss ss sO}", "url", own, "read_only_url", shared,
					     "pid", json_object_get(record, "pid"));

	client_report(call, report, show_addresses);
}

static int web(const struct call *call, GError **error)
{
	return exit_status(serve_fabric(call, announce, error));
}

const struct command command_web = {
	.name = "web",
	.operands = "",
	.summary = "Show the fabric as a live map in a browser",
	.description =
		"Serves a page on a free port of loopback, and prints two addresses: one that controls the fabric, and one that only watches. The page shows load and credit stalls, paths, tables, queues and packets, and can start traffic, cut cables and step a packet.\n"
		"It serves until Ctrl-C, `ibemu serve --stop` or down. If the fabric has a server already, it prints that one's addresses.",
	.example = "ibemu web\n"
		   "ibemu web -d --share 192.0.2.7",
	.flags = FLAGS(&flag_serve_port, &flag_serve_share, &flag_serve_detach, &flag_name,
		       &flag_json, &flag_help),
	.run = web,
};
