#include "control/cli/serve.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/pidfd.h>
#include <unistd.h>

#include "control/cli/client.h"
#include "control/cli/display.h"
#include "control/http/openapi.h"
#include "control/http/server.h"
#include "control/supervisor/child.h"
#include "vm/netns/inherit.h"

const struct flag flag_serve_port = {
	.name = "port",
	.type = FLAG_INTEGER,
	.value_name = "PORT",
	.help = "Listen on this port of 127.0.0.1 (default: a free one)",
	.min = 1,
	.max = UINT16_MAX,
};

const struct flag flag_serve_share = {
	.name = "share",
	.type = FLAG_TEXT,
	.value_name = "ADDRESS",
	.help = "Also listen, read-only and unencrypted, at this IPv4 address of the machine",
};

const struct flag flag_serve_detach = {
	.name = "detach",
	.letter = 'd',
	.help = "Return once it listens, and serve until the fabric ends",
};

static const struct flag flag_stop = { .name = "stop",
				       .help = "End the server, and with it its tokens" };
static const struct flag flag_openapi = { .name = "openapi",
					  .help = "Only print the OpenAPI file" };

/* It holds none of the caller's descriptors, so that a pipeline around ibemu can end. */
static G_NORETURN void run_detached(const struct state_dir *dir, struct http_place place,
				    int parent_fd)
{
	int own[] = { dir->fd, parent_fd }, null_fd = open("/dev/null", O_RDWR);
	g_autoptr(GError) error = NULL;
	struct channel *parent = channel_new(parent_fd);
	struct http_server *server = NULL;

	for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
		dup2(null_fd, fd);
	netns_leave_terminal();
	netns_inherit_only(own, G_N_ELEMENTS(own));
	if (chdir("/") == 0 || error_errno(&error, "cannot detach the server"))
		server = http_server_start(dir, place, &error);
	if (!server) {
		channel_reply_error(parent, error);
		_exit(EXIT_FAILURE);
	}
	channel_reply(parent, json_incref(http_server_record(server)), NULL);
	channel_free(parent);
	http_server_run(server);
	_exit(EXIT_SUCCESS);
}

static json_t *start_detached(const struct state_dir *dir, struct http_place place, GError **error)
{
	struct child child;

	if (!child_fork(&child, "ibemu-serve", 0, error))
		return NULL;
	if (child.pid == 0)
		run_detached(dir, place, child.fd);

	g_autoptr(channel_t) channel = channel_new(child.fd);

	return channel_receive_result(channel, CHANNEL_FOREVER, error);
}

static json_t *ask(const struct call *call, const char *name, GError **error)
{
	return client_call(call, json_pack("{ss}", "call", name), CLIENT_TIMEOUT_MS, error);
}

static bool start(const struct call *call, struct http_place place,
		  void (*announce)(const struct call *call, const json_t *record), GError **error)
{
	g_autoptr(state_dir_t) dir = state_dir_open(client_fabric_name(call), error);

	if (dir && call_has(call, &flag_serve_detach)) {
		g_autoptr(json_t) record = start_detached(dir, place, error);

		if (record)
			announce(call, record);
		return record != NULL;
	}

	struct http_server *server = dir ? http_server_start(dir, place, error) : NULL;

	if (!server)
		return false;
	announce(call, http_server_record(server));
	fflush(stdout);
	http_server_run(server);
	return true;
}

static bool is_at(const json_t *record, struct http_place place)
{
	g_autofree char *shared = g_strconcat("http://", place.share, ":", NULL);

	return (!place.port || place.port == member_integer(record, "port")) &&
	       (!place.share || g_str_has_prefix(member_text(record, "shared_url"), shared));
}

bool serve_fabric(const struct call *call,
		  void (*announce)(const struct call *call, const json_t *record), GError **error)
{
	const struct http_place place = { (unsigned)call_value(call, &flag_serve_port)->integer,
					  call_text(call, &flag_serve_share) };
	g_autoptr(json_t) record = ask(call, "http-find", error);

	if (!json_object_size(record))
		return record && start(call, place, announce, error);
	if (!is_at(record, place))
		return error_failed(
			error, "the fabric is served at %s already; `ibemu serve --stop` ends that",
			member_text(record, "url"));
	announce(call, record);
	return true;
}

static void show_record(const json_t *report)
{
	display_fields(WORDS("url", "token_file", "read_token_file", "pid"), report);
}

/* What a command prints often ends up in a log, so the tokens stay in their files. */
static void announce_files(const struct call *call, const json_t *record)
{
	g_autoptr(json_t) report = json_deep_copy(record);

	json_object_del(report, "token");
	json_object_del(report, "read_token");
	client_report(call, report, show_record);
}

static bool stop(const struct call *call, GError **error)
{
	g_autoptr(json_t) record = ask(call, "http-find", error);

	if (!json_object_size(record))
		return record != NULL;

	struct pollfd server = { .fd = pidfd_open((pid_t)member_integer(record, "pid"), 0),
				 .events = POLLIN };
	g_autoptr(json_t) stopped = ask(call, "http-stop", error);

	if (stopped && server.fd >= 0 && poll(&server, 1, CLIENT_TIMEOUT_MS) == 0)
		error_failed(error, "the server, process %lld, has not ended",
			     member_integer(record, "pid"));
	if (server.fd >= 0)
		close(server.fd);
	return !*error;
}

static int serve(const struct call *call, GError **error)
{
	unsigned jobs = call_has(call, &flag_stop) + call_has(call, &flag_openapi) +
			(call_has(call, &flag_serve_port) || call_has(call, &flag_serve_detach));

	if (jobs > 1)
		return exit_status(
			call_fail(call, error, "--stop and --openapi each go with no other job"));
	if (call_has(call, &flag_stop))
		return exit_status(stop(call, error));
	if (!call_has(call, &flag_openapi))
		return exit_status(serve_fabric(call, announce_files, error));

	g_autoptr(json_t) document = openapi_document();

	display_json(stdout, document);
	return exit_status(true);
}

const struct command command_serve = {
	.name = "serve",
	.operands = "",
	.summary = "Serve the fabric's REST API, events and metrics on loopback",
	.description =
		"Prints its address, and the files that hold its two tokens: one that allows everything, and one that only reads. It serves until Ctrl-C, --stop or down. If the fabric has a server already, it names that one.",
	.example = "ibemu serve -d --port 8080\n"
		   "ibemu serve --openapi > openapi.json",
	.flags = FLAGS(&flag_serve_port, &flag_serve_detach, &flag_stop, &flag_openapi, &flag_name,
		       &flag_json, &flag_help),
	.run = serve,
};
