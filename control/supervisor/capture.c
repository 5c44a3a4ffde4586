#include "control/supervisor/capture.h"

#include <glib-unix.h>
#include <sys/socket.h>
#include <unistd.h>

#include "control/supervisor/calls.h"
#include "control/supervisor/capture_taps.h"
#include "control/supervisor/child.h"
#include "control/supervisor/recorder.h"
#include "topo/link_layers.h"
#include "topo/lookup.h"
#include "vm/netns/inherit.h"

enum {
	LAST_WRITES_MS = 5000
};

/* A capture stays on the fabric's list after its end, for whoever asks how it went. */
struct capture {
	struct fabric *fabric;
	unsigned id, number;
	char *label;
	struct capture_taps *taps; /* NULL once it has ended */
	struct client *owner;
	bool is_unreported; /* it is detached, and nobody has asked how it went */
	unsigned timer, watch;

	pid_t pid;
	struct channel *channel; /* to the recorder; NULL once it has ended */
	json_t *totals;
	GError *error;
	GPtrArray *waiters;
};

/* A call that is answered when some captures have ended. */
struct waiter {
	struct client *client;
	GPtrArray *captures;
};

static void remove_taps(struct capture *capture)
{
	if (capture->taps)
		capture_taps_remove(capture->taps);
	g_clear_handle_id(&capture->timer, g_source_remove);
	if (capture->owner)
		client_forget(g_steal_pointer(&capture->owner), capture);
}

static void stop(void *data)
{
	struct capture *capture = data;

	remove_taps(capture);
	if (capture->channel)
		shutdown(channel_fd(capture->channel), SHUT_WR);
}

static gboolean time_is_up(void *data)
{
	((struct capture *)data)->timer = 0;
	stop(data);
	return G_SOURCE_REMOVE;
}

static void waiter_free(void *data)
{
	g_autofree struct waiter *waiter = data;

	for (unsigned i = 0; i < waiter->captures->len; i++)
		g_ptr_array_remove(((struct capture *)waiter->captures->pdata[i])->waiters, waiter);
	g_ptr_array_unref(waiter->captures);
}

static void answer_if_done(struct waiter *waiter)
{
	json_int_t packets = 0, lost = 0;
	const GError *error = NULL;

	for (unsigned i = 0; i < waiter->captures->len; i++) {
		const struct capture *capture = waiter->captures->pdata[i];

		if (capture->channel)
			return;
		packets += member_integer(capture->totals, "packets");
		lost += member_integer(capture->totals, "lost");
		error = error ? error : capture->error;
	}
	client_forget(waiter->client, waiter);
	client_finish(waiter->client,
		      error ? NULL : json_pack("{sI sI}", "packets", packets, "lost", lost), error);
	waiter_free(waiter);
}

/* Takes the recorder's next message. Without one, the output is cut short. */
static json_t *hear_recorder(const struct capture *capture, int timeout_ms, GError **error)
{
	g_autoptr(json_t) reply = channel_receive(capture->channel, NULL, timeout_ms, NULL);

	if (reply)
		return channel_result(reply, error);
	error_failed(error, "%s is incomplete: its reader stopped reading, or its recorder died",
		     capture->label);
	return NULL;
}

static void end_recorder(struct capture *capture)
{
	kill(capture->pid, SIGKILL);
	g_free(child_reap(capture->pid));
	g_clear_pointer(&capture->channel, channel_free);
	remove_taps(capture);
}

static void conclude(struct capture *capture)
{
	g_clear_handle_id(&capture->watch, g_source_remove);
	capture->totals = hear_recorder(capture, LAST_WRITES_MS, &capture->error);
	end_recorder(capture);
	g_clear_pointer(&capture->taps, capture_taps_free);
	if (capture->error)
		fabric_log(capture->fabric, "capture %u failed: %s", capture->id,
			   capture->error->message);
	else
		fabric_log(capture->fabric,
			   "capture %u wrote %" JSON_INTEGER_FORMAT
			   " packets to %s, and lost %" JSON_INTEGER_FORMAT,
			   capture->id, member_integer(capture->totals, "packets"), capture->label,
			   member_integer(capture->totals, "lost"));
	for (unsigned i = capture->waiters->len; i--;)
		answer_if_done(capture->waiters->pdata[i]);
}

static gboolean recorder_has_ended(int fd, GIOCondition condition, void *data)
{
	conclude(data);
	return G_SOURCE_REMOVE;
}

void captures_end(struct fabric *fabric)
{
	for (unsigned i = 0; i < fabric->captures->len; i++)
		stop(fabric->captures->pdata[i]);
	for (unsigned i = 0; i < fabric->captures->len; i++)
		if (((struct capture *)fabric->captures->pdata[i])->channel)
			conclude(fabric->captures->pdata[i]);
}

static void visit_taps(const struct process *process,
		       void (*visit)(struct capture_taps *taps, const struct process *process))
{
	const GPtrArray *captures = process->fabric->captures;

	for (unsigned i = 0; i < captures->len; i++)
		if (((struct capture *)captures->pdata[i])->taps)
			visit(((struct capture *)captures->pdata[i])->taps, process);
}

void captures_abandon(const struct process *process)
{
	visit_taps(process, capture_taps_abandon);
}

void captures_resume(const struct process *process)
{
	visit_taps(process, capture_taps_resume);
}

void captures_forget(const struct process *process)
{
	visit_taps(process, capture_taps_forget);
}

void captures_follow_monitors(const struct fabric *fabric)
{
	for (unsigned i = 0; i < fabric->captures->len; i++)
		if (((struct capture *)fabric->captures->pdata[i])->taps)
			capture_taps_follow_monitor(
				((struct capture *)fabric->captures->pdata[i])->taps);
}

bool captures_check(const struct fabric *fabric, GError **error)
{
	for (unsigned i = 0; i < fabric->captures->len; i++) {
		const struct capture *capture = fabric->captures->pdata[i];

		if (capture->is_unreported && capture->error)
			return error_failed(error, "%s", capture->error->message);
	}
	return true;
}

static struct capture_link name_link(const struct topo *topo, const struct capture_order *order,
				     unsigned index)
{
	if (order->monitor)
		return (struct capture_link){
			g_strconcat(order->monitor, ":near", NULL),
			g_strconcat(order->monitor, ":far", NULL),
			topo_cable_is_ethernet(topo, g_array_index(order->links, uint32_t, index))
		};
	if (order->is_guests_side) {
		struct topo_end end = g_array_index(order->links, struct topo_end, index);

		return (struct capture_link){ g_strconcat(topo_owner_name(topo, end.node), " guest",
							  NULL),
					      g_strdup(topo_port_name(topo, end).text), true };
	}

	const struct topo_end *ends =
		topo->cables[g_array_index(order->links, uint32_t, index)].ends;

	return (struct capture_link){ g_strdup(topo_port_name(topo, ends[0]).text),
				      g_strdup(topo_port_name(topo, ends[1]).text),
				      topo_is_ethernet(topo, ends[0]) };
}

static G_NORETURN void run_recorder(const struct fabric *fabric, const struct capture_order *order,
				    int channel_fd, const int *tap_fds)
{
	struct capture_link *links = g_new(struct capture_link, order->links->len);
	struct recorder_plan plan = {
		channel_fd,
		order->output_fd,
		{ tap_fds[TAP_FD_MEMORY], tap_fds[TAP_FD_WAKE] },
		order->options,
	};
	int keep[] = { channel_fd, order->output_fd, tap_fds[TAP_FD_MEMORY], tap_fds[TAP_FD_WAKE] };

	for (unsigned i = 0; i < order->links->len; i++)
		links[i] = name_link(fabric->topo, order, i);
	plan.options.links = links;
	plan.options.link_count = order->links->len;
	plan.options.origin_ns = fabric->origin_unix_ns;
	netns_inherit_only(keep, G_N_ELEMENTS(keep));
	_exit(recorder_main(&plan));
}

static bool start_recorder(struct capture *capture, const struct capture_order *order,
			   const int *tap_fds, GError **error)
{
	struct child child;

	if (!child_fork(&child, "ibemu-capture", SIGTERM, error))
		return false;
	if (child.pid == 0)
		run_recorder(capture->fabric, order, child.fd, tap_fds);
	capture->pid = child.pid;
	capture->channel = channel_new(child.fd);

	g_autoptr(json_t) opened = hear_recorder(capture, LAST_WRITES_MS, error);

	return opened != NULL;
}

static bool arm(struct capture *capture, const struct capture_order *order, GError **error)
{
	capture->taps = capture_taps_new(capture->fabric, order, capture->number, error);
	if (!capture->taps)
		return false;
	if (start_recorder(capture, order, capture_taps_fds(capture->taps), error) &&
	    capture_taps_place(capture->taps, error))
		return true;
	if (capture->channel)
		end_recorder(capture);
	capture_taps_free(capture->taps);
	return false;
}

static bool choose_number(const struct fabric *fabric, unsigned *number, GError **error)
{
	unsigned in_use = 0;

	for (unsigned i = 0; i < fabric->captures->len; i++) {
		const struct capture *capture = fabric->captures->pdata[i];

		if (capture->channel)
			in_use |= 1u << capture->number;
	}
	*number = (unsigned)__builtin_ctz(~in_use);
	return *number < TAP_NUMBERS ||
	       error_failed(
		       error,
		       "%d captures are running, which is the limit; end them with `ibemu capture --stop`",
		       TAP_NUMBERS);
}

unsigned capture_start(struct fabric *fabric, const struct capture_order *order, GError **error)
{
	g_autofree struct capture *capture = g_new0(struct capture, 1);
	g_autofree char *label = g_strdup(order->options.label);

	*capture = (struct capture){ .fabric = fabric, .label = label };
	if (!choose_number(fabric, &capture->number, error) || !arm(capture, order, error))
		return 0;
	capture->id = ++fabric->last_id;
	capture->label = g_steal_pointer(&label);
	capture->waiters = g_ptr_array_new();
	capture->owner = order->owner;
	capture->is_unreported = !order->owner;
	if (order->owner)
		client_on_hangup(order->owner, stop, capture);
	if (order->duration_ps)
		capture->timer = g_timeout_add((unsigned)(order->duration_ps / PS_PER_MS),
					       time_is_up, capture);
	capture->watch = g_unix_fd_add(channel_fd(capture->channel), G_IO_IN | G_IO_HUP,
				       recorder_has_ended, capture);
	g_ptr_array_add(fabric->captures, capture);
	return ((const struct capture *)g_steal_pointer(&capture))->id;
}

/* Answers when the capture with the "id", or else each running or unreported one, has ended. */
static void await(const struct api_call *call, bool must_stop, GError **error)
{
	const GPtrArray *captures = call->fabric->captures;
	uint64_t id = 0;

	if (!api_integer(call, "id", 1, call->fabric->last_id, &id, error))
		return;

	struct waiter *waiter = g_new(struct waiter, 1);

	*waiter = (struct waiter){ call->client, g_ptr_array_new() };
	for (unsigned i = 0; i < captures->len; i++) {
		struct capture *capture = captures->pdata[i];

		if (id ? capture->id != id : !capture->channel && !capture->is_unreported)
			continue;
		capture->is_unreported = false;
		g_ptr_array_add(waiter->captures, capture);
		g_ptr_array_add(capture->waiters, waiter);
		if (must_stop)
			stop(capture);
	}
	client_on_hangup(call->client, waiter_free, waiter);
	answer_if_done(waiter);
}

json_t *api_capture_wait(struct api_call *call, GError **error)
{
	await(call, false, error);
	return NULL;
}

json_t *api_capture_stop(struct api_call *call, GError **error)
{
	await(call, true, error);
	return NULL;
}
