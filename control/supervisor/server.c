#include <glib-unix.h>
#include <sys/socket.h>

#include "control/supervisor/calls.h"
#include "control/supervisor/capture.h"
#include "control/supervisor/debugger.h"
#include "control/supervisor/events.h"
#include "control/supervisor/load.h"

struct hangup_hook {
	GDestroyNotify gone;
	void *data;
};

struct client {
	struct fabric *fabric;
	struct channel *channel;
	bool holds_fabric;
	GArray *hooks; /* of struct hangup_hook */
};

static json_t *api_detach(struct api_call *call, GError **error)
{
	call->client->holds_fabric = false;
	return json_object();
}

static json_t *api_down(struct api_call *call, GError **error)
{
	fabric_log(call->fabric, "asked to go down");
	g_main_loop_quit(call->fabric->loop);
	captures_end(call->fabric);
	return captures_check(call->fabric, error) ? json_object() : NULL;
}

static const struct {
	const char *name;
	api_handler *handle;
} calls[] = {
	{ "start", api_start },
	{ "detach", api_detach },
	{ "down", api_down },
	{ "summary", api_summary },
	{ "status", api_status },
	{ "enter", api_enter },
	{ "counters", api_counters },
	{ "qps", api_qps },
	{ "load", api_load },
	{ "queues", api_queues },
	{ "debugger", api_debugger },
	{ "pause", api_pause },
	{ "step", api_step },
	{ "resume", api_resume },
	{ "break-add", api_break_add },
	{ "break-clear", api_break_clear },
	{ "why", api_why },
	{ "managers", api_managers },
	{ "sm-start", api_sm_start },
	{ "sm-stop", api_sm_stop },
	{ "map", api_map },
	{ "routes", api_routes },
	{ "verify", api_verify },
	{ "trace", api_trace },
	{ "traffic", api_traffic },
	{ "inject", api_inject },
	{ "fault-add", api_fault_add },
	{ "fault-list", api_fault_list },
	{ "fault-clear", api_fault_clear },
	{ "link-down", api_link_down },
	{ "link-up", api_link_up },
	{ "link-set", api_link_set },
	{ "link-flap", api_link_flap },
	{ "node-kill", api_node_kill },
	{ "node-start", api_node_start },
	{ "audit", api_audit },
	{ "apply", api_apply },
	{ "patch-list", api_patch_list },
	{ "patch-connect", api_patch_connect },
	{ "patch-disconnect", api_patch_disconnect },
	{ "patch-swap", api_patch_swap },
	{ "patch-save", api_patch_save },
	{ "patch-load", api_patch_load },
	{ "patch-mirror", api_patch_mirror },
	{ "patch-unmirror", api_patch_unmirror },
	{ "capture", api_capture },
	{ "capture-wait", api_capture_wait },
	{ "capture-stop", api_capture_stop },
	{ "events", api_events },
	{ "events-next", api_events_next },
	{ "http-start", api_http_start },
	{ "http-find", api_http_find },
	{ "http-stop", api_http_stop },
	{ "guest-plan", api_guest_plan },
	{ "guest-start", api_guest_start },
	{ "guest-attach", api_guest_attach },
	{ "guest-stop", api_guest_stop },
	{ "guest-run", api_guest_run },
};

static json_t *dispatch(struct api_call *call, GError **error)
{
	const char *name = api_text(call, "call", error);

	if (!name || !debugger_admits(call, name, error))
		return NULL;
	for (size_t i = 0; i < G_N_ELEMENTS(calls); i++)
		if (g_str_equal(name, calls[i].name))
			return calls[i].handle(call, error);
	error_input(error, "this fabric's supervisor, version " IBEMU_VERSION ", has no call '%s'",
		    name);
	return NULL;
}

/* Takes over `result`, which its handler may have kept too. */
static json_t *note_pause(const struct fabric *fabric, json_t *result)
{
	if (!fabric_is_paused(fabric) || !json_is_object(result) ||
	    json_object_get(result, "paused"))
		return result;

	json_t *noted = json_copy(result);

	json_decref(result);
	json_object_set_new(noted, "paused", json_true());
	return noted;
}

void client_finish(struct client *client, json_t *result, const GError *error)
{
	if (error)
		channel_reply_error(client->channel, error);
	else
		channel_reply(client->channel, note_pause(client->fabric, result), NULL);
}

void client_on_hangup(struct client *client, GDestroyNotify gone, void *data)
{
	struct hangup_hook hook = { gone, data };

	g_array_append_val(client->hooks, hook);
}

void client_forget(struct client *client, const void *data)
{
	for (unsigned i = client->hooks->len; i--;)
		if (g_array_index(client->hooks, struct hangup_hook, i).data == data)
			g_array_remove_index(client->hooks, i);
}

static void hang_up(struct client *client)
{
	while (client->hooks->len) {
		struct hangup_hook hook = g_array_index(client->hooks, struct hangup_hook, 0);

		g_array_remove_index(client->hooks, 0);
		hook.gone(hook.data);
	}
	if (client->holds_fabric) {
		fabric_log(client->fabric, "the command that started the fabric has ended");
		g_main_loop_quit(client->fabric->loop);
	}
	g_array_unref(client->hooks);
	channel_free(client->channel);
	g_free(client);
}

static gboolean serve(int fd, GIOCondition condition, void *data)
{
	struct client *client = data;
	struct api_call call = { .fabric = client->fabric, .client = client };
	enum channel_event event = channel_try_receive(client->channel, &call.request, &call.fds);
	g_autoptr(GError) error = NULL;

	if (event == CHANNEL_CLOSED) {
		hang_up(client);
		return G_SOURCE_REMOVE;
	}
	if (event == CHANNEL_MESSAGE) {
		json_t *result = dispatch(&call, &error);

		/* Every call that changes faults answers with them. */
		if (json_object_get(result, "faults"))
			events_notice_faults(client->fabric);
		if (result)
			channel_reply(client->channel, note_pause(client->fabric, result),
				      &call.reply_fds);
		else if (error)
			channel_reply_error(client->channel, error);
		channel_fds_close(&call.fds);
		json_decref(call.request);
	}
	return G_SOURCE_CONTINUE;
}

static void add_client(struct fabric *fabric, struct channel *channel, bool holds_fabric)
{
	struct client *client = g_new(struct client, 1);

	*client = (struct client){
		.fabric = fabric,
		.channel = channel,
		.holds_fabric = holds_fabric,
		.hooks = g_array_new(false, false, sizeof(struct hangup_hook)),
	};
	g_unix_fd_add(channel_fd(channel), G_IO_IN | G_IO_HUP, serve, client);
}

static gboolean accept_client(int listen_fd, GIOCondition condition, void *data)
{
	int fd = accept4(listen_fd, NULL, NULL, SOCK_CLOEXEC);

	if (fd >= 0)
		add_client(data, channel_new(fd), false);
	return G_SOURCE_CONTINUE;
}

void server_start(struct fabric *fabric, int listen_fd, struct channel *founder)
{
	add_client(fabric, founder, true);
	g_unix_fd_add(listen_fd, G_IO_IN, accept_client, fabric);
}
