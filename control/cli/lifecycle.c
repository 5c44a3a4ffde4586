#include "control/cli/lifecycle.h"

#include <signal.h>
#include <sys/socket.h>

#include "control/cli/client.h"
#include "control/cli/display.h"
#include "control/cli/launch.h"

enum {
	LIST_TIMEOUT_MS = 5000,
	DOWN_TIMEOUT_MS = 20000
};

static void show_started(const json_t *report)
{
	long long switches = member_integer(report, "switches");
	long long hosts = member_integer(report, "hosts");
	long long links = member_integer(report, "links");
	long long processes = member_integer(report, "processes");
	const char *routing = member_text(report, "routing");

	display_line("%s is up: %lld switch%s, %lld host%s and %lld link%s in %lld process%s, %s "
		     "routing",
		     member_text(report, "name"), switches, switches == 1 ? "" : "es", hosts,
		     display_plural(hosts), links, display_plural(links), processes,
		     processes == 1 ? "" : "es", *routing ? routing : "no");
}

static int up(const struct call *call, GError **error)
{
	const char *name = client_fabric_name(call);
	g_autoptr(json_t) report = NULL;
	g_autoptr(channel_t) channel = launch_fabric(call, name, &report, error);
	g_autoptr(json_t) detached = channel ? client_ask(channel, "detach", error) : NULL;

	if (detached) {
		json_object_set_new(report, "name", json_string(name));
		client_report(call, report, show_started);
	}
	return exit_status(detached);
}

const struct command command_up = {
	.name = "up",
	.operands = "[TOPO]",
	.summary = "Start a fabric",
	.description =
		"Starts a fabric, and returns when its hosts can talk. It runs until `ibemu "
		"down`.\n"
		"TOPO is a file (ibemu's YAML, ibnetdiscover output or an ibsim net file) or a "
		"generator: fat-tree:k=4 (the default), leaf-spine:leaves=4,spines=2,hosts=4, "
		"single:hosts=2, chain:switches=5 or ring:switches=5. Flags override the file.",
	.example = "ibemu up\n"
		   "ibemu up ring:switches=5 --routing updn --name ring\n"
		   "ibemu up cluster.topo --capture bring-up.pcapng",
	.flags = FLAGS(LAUNCH_FLAGS, &flag_name, &flag_json, &flag_help),
	.max_operands = 1,
	.operand_type = OPERAND_TOPOLOGY,
	.operand_words = launch_topologies,
	.run = up,
};

/* The process that listens on the fabric's socket, if any still does. */
static void kill_supervisor(const struct state_dir *dir)
{
	g_autoptr(channel_t) channel = state_dir_connect(dir, NULL);
	struct ucred peer;
	socklen_t size = sizeof(peer);

	if (channel &&
	    getsockopt(channel_fd(channel), SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0 &&
	    peer.pid > 0) {
		display_notice("the supervisor of '%s' does not answer; killing it", dir->name);
		kill(peer.pid, SIGKILL);
	}
}

bool lifecycle_stop(struct channel *channel, const char *name, GError **error)
{
	g_autoptr(state_dir_t) dir = state_dir_open(name, error);
	g_autoptr(json_t) reply = NULL;
	g_autoptr(json_t) request = json_pack("{s:s}", "call", "down");
	g_autoptr(json_t) result = NULL;

	if (!dir)
		return false;
	if (channel_send(channel, request, NULL, DOWN_TIMEOUT_MS, NULL))
		reply = channel_receive(channel, NULL, DOWN_TIMEOUT_MS, NULL);
	if (!reply)
		kill_supervisor(dir);
	if (!state_dir_wait_gone(dir, DOWN_TIMEOUT_MS, error))
		return false;
	result = reply ? channel_result(reply, error) : json_object();
	return result != NULL;
}

/* A fabric that is not running is no failure, so that a script may always tidy up. */
static bool stop_named(const char *name, bool quietly, GError **error)
{
	g_autoptr(state_dir_t) dir = state_dir_open(name, NULL);
	g_autoptr(channel_t) channel = dir ? state_dir_connect(dir, NULL) : NULL;

	if (channel)
		return lifecycle_stop(channel, name, error);
	if (!quietly)
		display_notice("no fabric named '%s' is running", name);
	/* After a crash, the programs on its hosts may still be ending. */
	return !dir || state_dir_wait_gone(dir, DOWN_TIMEOUT_MS, error);
}

static bool stop_all(GError **error)
{
	g_auto(GStrv) names = state_dir_names(error);
	bool stopped = names != NULL;

	for (char **name = names; name && *name; name++) {
		g_autoptr(GError) failure = NULL;

		if (!stop_named(*name, true, &failure)) {
			display_notice("%s", failure->message);
			stopped = false;
		}
	}
	return stopped;
}

static const struct flag flag_all = { .name = "all", .help = "Stop all of your fabrics" };

static int down(const struct call *call, GError **error)
{
	const char *name = client_fabric_name(call);

	if (!call_has(call, &flag_all))
		return exit_status(state_dir_check_name(name, error) &&
				   stop_named(name, false, error));
	if (call_has(call, &flag_name))
		return exit_status(call_fail(call, error, "give --all or --name, not both"));
	return exit_status(stop_all(error));
}

const struct command command_down = {
	.name = "down",
	.summary = "Stop a fabric and all that runs on it",
	.description =
		"Completes the fabric's captures, ends its nodes and every program on its "
		"hosts, and returns when all are gone. The log stays. Exits with 1 if a detached capture has failed. A fabric that is not "
		"running is no error.",
	.example = "ibemu down --name ring",
	.flags = FLAGS(&flag_all, &flag_name, &flag_help),
	.run = down,
};

/* NULL if the fabric is not running. */
static json_t *summarise(const char *name)
{
	g_autoptr(channel_t) channel = client_connect_to(name, NULL);
	json_t *summary;

	if (!channel)
		return NULL;
	summary =
		channel_call(channel, json_pack("{s:s}", "call", "summary"), LIST_TIMEOUT_MS, NULL);
	if (!summary)
		return json_pack("{s:s, s:s}", "name", name, "state", "silent");
	json_object_set_new(summary, "state", json_string("running"));
	return summary;
}

static void show_list(const json_t *report)
{
	const json_t *fabrics = json_object_get(report, "fabrics");

	if (!json_array_size(fabrics))
		display_notice("no fabric is running; `ibemu up` starts one");
	display_table(stdout,
		      WORDS("name", "state", "topology", "switches", "hosts", "supervisor_pid",
			    "uptime_s"),
		      fabrics);
}

static int list(const struct call *call, GError **error)
{
	g_auto(GStrv) names = state_dir_names(error);
	g_autoptr(json_t) report = json_pack("{s:[]}", "fabrics");

	if (!names)
		return exit_status(false);
	for (char **name = names; *name; name++) {
		json_t *summary = summarise(*name);

		if (summary)
			json_array_append_new(json_object_get(report, "fabrics"), summary);
	}
	client_report(call, report, show_list);
	return 0;
}

const struct command command_list = {
	.name = "list",
	.summary = "List your running fabrics",
	.description =
		"Lists your running fabrics. One whose supervisor does not answer shows as silent.",
	.example = "ibemu list --json",
	.flags = FLAGS(&flag_json, &flag_help),
	.run = list,
};
