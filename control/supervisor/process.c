#include "control/supervisor/process.h"

#include <glib-unix.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <sys/wait.h>
#include <unistd.h>

#include "control/supervisor/capture.h"
#include "control/supervisor/child.h"
#include "control/supervisor/power.h"
#include "vm/netns/inherit.h"

enum {
	ANSWER_TIMEOUT_MS = 10000,
	/* For one whose time is up, as it is while stopped in a debugger. */
	IMPATIENT_TIMEOUT_MS = 100,
	STOP_CHECK_MS = 20,
};

void process_end(struct process *process)
{
	if (!process->channel)
		return;
	g_clear_handle_id(&process->death_watch, g_source_remove);
	kill(process->pid, SIGKILL);

	g_autofree char *how = child_reap(process->pid);

	g_clear_pointer(&process->channel, channel_free);
	process->is_asked = false;
	process->fabric->may_have_lost_buffers = true;
	fabric_log(process->fabric, "the process of %s %s", process->name, how);
	captures_abandon(process);
}

static gboolean notice_death(int fd, GIOCondition condition, void *data)
{
	power_notice_deaths(((struct process *)data)->fabric);
	return G_SOURCE_CONTINUE;
}

static GArray *list_members(const struct process *process)
{
	GArray *members = g_array_new(false, false, sizeof(struct shard_member));

	for (unsigned i = 0; i < process->nodes->len; i++) {
		uint32_t node = g_array_index(process->nodes, uint32_t, i);
		const struct placement *placement = &process->fabric->placements[node];
		const struct shard_member member = { node, placement->first_slot, placement->pool };

		g_array_append_val(members, member);
	}
	return members;
}

static G_NORETURN void run_shard(const struct process *process, int channel_fd)
{
	const struct fabric *fabric = process->fabric;
	const struct shard_plan plan = {
		.topo = fabric->topo,
		.members = list_members(process),
		.keeper = fabric->options.no_netns ? NULL : fabric->keeper,
		.folder = fabric->dir->path,
		.doorbell = process->doorbell,
		.doorbell_fd = process->doorbell_fd,
		.channel_fd = channel_fd,
		.log_fd = fabric->log_fd,
		.sought_fd = fabric->sought_fd,
		.clock = fabric->clock,
		.slowdown = fabric->options.slowdown,
		.poll_ps = fabric->options.poll_ps,
		.is_latecomer = fabric->is_started,
	};
	GArray *keep = shard_descriptors(&plan);

	netns_inherit_only((int *)keep->data, keep->len);
	_exit(shard_main(&plan));
}

/* Its neighbours know its doorbell and eventfd, so both outlast it. */
bool process_start(struct process *process, GError **error)
{
	g_autofree char *name = g_strconcat("ibemu:", process->name, NULL);
	struct child child;

	doorbell_init(process->doorbell, process->slot_count);
	if (process->doorbell_fd <= 0)
		process->doorbell_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
	if (process->doorbell_fd < 0)
		return error_errno(error,
				   "cannot make a doorbell (see `ulimit -n`, or use --pack)");
	if (!child_fork(&child, name, SIGKILL, error))
		return false;
	if (child.pid == 0)
		run_shard(process, child.fd);
	process->pid = child.pid;
	process->channel = channel_new(child.fd);
	process->replies_owed = 1;
	process->is_late = false;
	process->is_asked = true;
	process->asked_us = g_get_monotonic_time();
	process->death_watch = g_unix_fd_add(child.fd, G_IO_HUP, notice_death, process);
	return true;
}

bool processes_start(struct fabric *fabric, GError **error)
{
	for (unsigned i = 0; i < fabric->process_count; i++)
		if (!process_start(fabric->processes[i], error))
			return false;
	return processes_await(fabric, error);
}

/* A shard owns nothing that outlasts it, so it needs no time to clean up. */
void processes_end(struct fabric *fabric)
{
	for (unsigned i = 0; i < fabric->process_count; i++)
		if (fabric->processes[i]->channel)
			kill(fabric->processes[i]->pid, SIGKILL);
	for (unsigned i = 0; i < fabric->process_count; i++)
		if (fabric->processes[i]->channel)
			g_free(child_reap(fabric->processes[i]->pid));
}

static void send_request(struct process *process, const json_t *request,
			 const struct channel_fds *fds)
{
	process->replies_owed++;
	process->asked_us = g_get_monotonic_time();
	/* After half a message the channel is of no use; this makes it hang up. */
	if (process->channel &&
	    !channel_send(process->channel, request, fds, ANSWER_TIMEOUT_MS, NULL))
		kill(process->pid, SIGKILL);
}

/* The time runs from the request, so that several stopped processes cost no more than one. */
static int time_left_ms(const struct process *process)
{
	int64_t waited_ms = (g_get_monotonic_time() - process->asked_us) / G_TIME_SPAN_MILLISECOND;

	if (process->is_late)
		return IMPATIENT_TIMEOUT_MS;
	return (int)MAX(ANSWER_TIMEOUT_MS - waited_ms, IMPATIENT_TIMEOUT_MS);
}

/* By a signal. A debugger's stops are told only to the debugger. */
static bool is_stopped(const struct process *process)
{
	siginfo_t info = { 0 };

	return waitid(P_PID, process->pid, &info, WSTOPPED | WNOHANG | WNOWAIT) == 0 && info.si_pid;
}

/* NULL if it does not come. One that is stopped is not waited for. */
static json_t *next_reply(struct process *process)
{
	int64_t deadline_us =
		g_get_monotonic_time() + time_left_ms(process) * G_TIME_SPAN_MILLISECOND;
	struct pollfd socket = { .fd = channel_fd(process->channel), .events = POLLIN };
	json_t *reply;

	while (channel_try_receive(process->channel, &reply, NULL) == CHANNEL_NOTHING_YET &&
	       !is_stopped(process) && g_get_monotonic_time() < deadline_us)
		poll(&socket, 1, STOP_CHECK_MS);
	return reply;
}

/* Only the reply to the last request has anyone waiting for it. NULL if it does not come. */
static json_t *last_reply(struct process *process)
{
	while (process->channel) {
		json_t *reply = next_reply(process);

		if (!reply || --process->replies_owed == 0)
			return reply;
		json_decref(reply);
	}
	return NULL;
}

bool process_has_died(const struct process *process)
{
	return !process->channel ||
	       poll(&(struct pollfd){ .fd = channel_fd(process->channel) }, 1, 0) > 0;
}

static void set_late(struct process *process, bool is_late)
{
	if (is_late != process->is_late && !process_has_died(process))
		fabric_log(process->fabric, "the process of %s (%d) %s%s", process->name,
			   process->pid, is_late ? "does not answer" : "answers again",
			   is_stopped(process) ? ": a signal has stopped it" : "");
	process->is_late = is_late;
}

static void catch_up(struct process *process)
{
	g_autoptr(json_t) stale = process->is_late ? last_reply(process) : NULL;

	if (stale)
		set_late(process, false);
}

/* Requests to a stopped process would pile up, and take effect long after they had failed. */
void process_ask(struct process *process, const json_t *request, const struct channel_fds *fds)
{
	catch_up(process);
	process->is_asked = true;
	if (!process->is_late)
		send_request(process, request, fds);
}

void process_tell(struct process *process, const json_t *request)
{
	process->is_asked = true;
	send_request(process, request, NULL);
}

bool process_check(const struct process *process, GError **error)
{
	if (process->channel && !process->is_late)
		return true;
	if (!process->nodes->len)
		return error_failed(error, "%s has been removed from the fabric", process->name);
	if (process_has_died(process))
		return error_failed(
			error,
			"the process of %s has died; see `ibemu logs`, and `ibemu node start %s` brings it back",
			process->name, process->name);
	return error_failed(error, "the process of %s does not answer; see `ibemu logs`",
			    process->name);
}

json_t *process_answer(struct process *process, GError **error)
{
	g_autoptr(json_t) reply = process->is_late ? NULL : last_reply(process);

	process->is_asked = false;
	set_late(process, !reply);
	return process_check(process, error) ? channel_result(reply, error) : NULL;
}

json_t *process_call(struct process *process, json_t *request, GError **error)
{
	process_ask(process, request, NULL);
	json_decref(request);
	return process_answer(process, error);
}

json_t *process_call_port(const struct fabric *fabric, struct topo_end end, const char *name,
			  json_t *arguments, GError **error)
{
	json_t *request = json_pack("{ss si si}", "call", name, "node", end.node, "port", end.port);

	json_object_update_new(request, arguments);
	return process_call(fabric_process(fabric, end.node), request, error);
}

json_t *processes_call(struct fabric *fabric, json_t *request)
{
	json_t *results = json_array();

	for (unsigned i = 0; i < fabric->process_count; i++)
		process_ask(fabric->processes[i], request, NULL);
	json_decref(request);
	for (unsigned i = 0; i < fabric->process_count; i++) {
		json_t *result = process_answer(fabric->processes[i], NULL);

		json_array_append_new(results, result ? result : json_null());
	}
	return results;
}

bool processes_await(struct fabric *fabric, GError **error)
{
	bool ok = true;

	for (unsigned i = 0; i < fabric->process_count; i++) {
		struct process *process = fabric->processes[i];

		if (!process->is_asked)
			continue;

		g_autoptr(json_t) result = process_answer(process, ok ? error : NULL);

		ok = ok && result;
	}
	return ok;
}

bool processes_check_running(const struct fabric *fabric, GError **error)
{
	for (unsigned i = 0; i < fabric->process_count; i++)
		if (fabric->processes[i]->channel && !process_check(fabric->processes[i], error))
			return false;
	return true;
}

bool processes_ping(struct fabric *fabric, GError **error)
{
	json_decref(processes_call(fabric, json_pack("{ss}", "call", "managers")));
	return processes_check_running(fabric, error);
}

json_t *processes_silent(const struct fabric *fabric)
{
	json_t *names = json_array();

	for (unsigned i = 0; i < fabric->process_count; i++)
		if (!process_check(fabric->processes[i], NULL))
			json_array_append_new(names, json_string(fabric->processes[i]->name));
	return names;
}

void processes_group(GPtrArray *processes, json_t *groups, struct process *process, json_t *item)
{
	unsigned index = processes->len;

	if (!g_ptr_array_find(processes, process, &index)) {
		g_ptr_array_add(processes, process);
		json_array_append_new(groups, json_array());
	}
	json_array_append_new(json_array_get(groups, index), item);
}
