/* The supervisor's life: away from the caller, up, serving, and down. */
#include <fcntl.h>
#include <glib-unix.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include "control/api/member.h"
#include "control/assembly/managers.h"
#include "control/supervisor/cabling.h"
#include "control/supervisor/capture.h"
#include "control/supervisor/child.h"
#include "control/supervisor/gateways.h"
#include "control/supervisor/guest.h"
#include "control/supervisor/process.h"
#include "control/supervisor/server.h"
#include "control/supervisor/stock.h"
#include "control/supervisor/waking.h"
#include "dataplane/live/clock.h"
#include "dataplane/live/heap.h"
#include "vm/netns/inherit.h"
#include "vm/netns/privilege.h"

/* Whatever a library prints, in any process of the fabric, goes to the log. */
static bool leave_caller(const struct fabric *fabric, int founder_fd, GError **error)
{
	int own[] = { founder_fd, fabric->dir->fd, fabric->lock_fd, fabric->log_fd };
	int null_fd = open("/dev/null", O_RDWR | O_CLOEXEC);

	if (null_fd < 0 || chdir("/") < 0 || dup2(null_fd, STDIN_FILENO) < 0 ||
	    dup2(null_fd, STDOUT_FILENO) < 0 || dup2(fabric->log_fd, STDERR_FILENO) < 0)
		return error_errno(error, "cannot detach the supervisor");
	netns_leave_terminal();
	netns_inherit_only(own, G_N_ELEMENTS(own));
	return true;
}

/* It holds a few descriptors for each process and each host. */
static void raise_descriptor_limit(void)
{
	struct rlimit limit;

	if (getrlimit(RLIMIT_NOFILE, &limit) == 0) {
		limit.rlim_cur = limit.rlim_max;
		setrlimit(RLIMIT_NOFILE, &limit);
	}
}

static gboolean end_on_signal(int fd, GIOCondition condition, void *data)
{
	struct fabric *fabric = data;
	struct signalfd_siginfo info;

	if (read(fd, &info, sizeof(info)) == sizeof(info))
		fabric_log(fabric, "got signal %u (%s)", info.ssi_signo,
			   g_strsignal((int)info.ssi_signo));
	g_main_loop_quit(fabric->loop);
	return G_SOURCE_CONTINUE;
}

/* Before any thread starts, so that all of them block the signals. */
static bool watch_signals(struct fabric *fabric, GError **error)
{
	sigset_t endings;

	signal(SIGPIPE, SIG_IGN);
	signal(SIGCHLD, SIG_DFL);
	sigemptyset(&endings);
	sigaddset(&endings, SIGHUP);
	sigaddset(&endings, SIGINT);
	sigaddset(&endings, SIGTERM);
	sigprocmask(SIG_SETMASK, &endings, NULL);

	int fd = signalfd(-1, &endings, SFD_CLOEXEC);

	if (fd < 0)
		return error_errno(error, "cannot watch for signals");
	g_unix_fd_add(fd, G_IO_IN, end_on_signal, fabric);
	return true;
}

/* Takes the result of a step that needs namespaces or TAP devices. */
static bool allowed(struct fabric *fabric, bool succeeded)
{
	fabric->is_refused = !succeeded;
	return succeeded;
}

static bool open_stock(struct fabric *fabric, GError **error)
{
	if (!stock_open(fabric, error))
		return false;
	stock_supply(fabric);
	return true;
}

static bool start_clock(struct fabric *fabric, GError **error)
{
	fabric->origin_ns = clock_ns(CLOCK_MONOTONIC);
	fabric->origin_unix_ns = clock_ns(CLOCK_REALTIME);
	fabric->clock = mmap(NULL, sizeof(*fabric->clock), PROT_READ | PROT_WRITE,
			     MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	if (fabric->clock == MAP_FAILED)
		return error_errno(error, "cannot make the memory for the fabric's clock");
	atomic_init(&fabric->clock->word_ns, fabric->origin_ns);
	return true;
}

/* The keeper makes the hosts while DPDK starts, which is mostly waiting. */
static bool build(struct fabric *fabric, GError **error)
{
	if (!start_clock(fabric, error))
		return false;
	raise_descriptor_limit();
	layout_place_nodes(fabric);
	fabric_log(fabric, "starting %s; switches: %u, hosts: %u, processes: %u",
		   fabric->options.source, fabric->topo->switch_count, fabric->topo->host_count,
		   fabric->process_count);
	return (fabric->options.no_netns ||
		allowed(fabric, netns_gain_privilege(&fabric->user_fd, error))) &&
	       hosts_start(fabric, error) && watch_signals(fabric, error) &&
	       open_stock(fabric, error) &&
	       allowed(fabric, netns_keeper_collect(fabric->keeper, error)) &&
	       waking_prepare(fabric, error) &&
	       (!fabric->topo->networks->len || gateways_route_all(fabric, error)) &&
	       processes_start(fabric, error) && cabling_update(fabric, error);
}

static void tear_down(struct fabric *fabric)
{
	state_dir_remove_socket(fabric->dir);
	captures_end(fabric);
	guests_end(fabric);
	if (fabric->keeper)
		netns_keeper_release_interfaces(fabric->keeper);
	processes_end(fabric);
	if (fabric->keeper)
		netns_keeper_stop(fabric->keeper);
	fabric_log(fabric, "down");
}

static int supervise(struct fabric *fabric, int founder_fd)
{
	g_autoptr(GError) error = NULL;
	struct channel *founder = channel_new(founder_fd);
	int listen_fd = -1;

	fabric->loop = g_main_loop_new(NULL, false);
	fabric->monitors = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
	fabric->captures = g_ptr_array_new();
	fabric->guests = g_new0(struct guest *, fabric->topo->host_count);
	if (leave_caller(fabric, founder_fd, &error) && build(fabric, &error))
		listen_fd = state_dir_listen(fabric->dir, &error);
	if (listen_fd < 0) {
		fabric_log(fabric, "%s", error->message);
		tear_down(fabric);
		if (fabric->is_refused)
			channel_reply(founder,
				      json_pack("{so}", "refusal", channel_text(error->message)),
				      NULL);
		else
			channel_reply_error(founder, error);
		return EXIT_FAILURE;
	}
	channel_reply(founder, NULL, NULL);
	server_start(fabric, listen_fd, founder);
	g_main_loop_run(fabric->loop);
	tear_down(fabric);
	return EXIT_SUCCESS;
}

/* Waits for a child's first message, which says whether it has started, and returns its result. */
static json_t *await_start(struct channel *channel, pid_t pid, const char *who, GError **error)
{
	g_autoptr(json_t) reply = channel_receive(channel, NULL, CHANNEL_FOREVER, NULL);
	json_t *result = reply ? channel_result(reply, error) : NULL;

	if (result)
		return result;

	g_autofree char *how = child_reap(pid);

	if (!reply)
		error_failed(error, "%s %s; see `ibemu logs`", who, how);
	return NULL;
}

/* If namespaces are refused, it returns NULL with no error, and sets the fabric's `refusal`. */
static struct channel *fork_supervisor(struct fabric *fabric, GError **error)
{
	struct child child;

	if (!child_fork(&child, "ibemu", 0, error))
		return NULL;
	if (child.pid == 0)
		_exit(supervise(fabric, child.fd));

	g_autoptr(channel_t) channel = channel_new(child.fd);
	g_autoptr(json_t) result = await_start(channel, child.pid, "the supervisor", error);
	const char *refusal = member_optional_text(result, "refusal");

	if (!refusal)
		return result ? g_steal_pointer(&channel) : NULL;
	g_free(child_reap(child.pid));
	fabric->refusal = g_strdup(refusal);
	return NULL;
}

/* The second try needs a new process: the first may be in a user namespace, with no way out. */
static struct channel *fork_with_fallback(struct fabric *fabric, GError **error)
{
	struct channel *channel = fork_supervisor(fabric, error);

	if (!fabric->refusal)
		return channel;
	fabric->options.no_netns = true;
	channel = fork_supervisor(fabric, error);
	g_clear_pointer(&fabric->refusal, g_free);
	return channel;
}

static bool check_options(struct fabric *fabric, GError **error)
{
	const char *routing =
		fabric->options.routing ? fabric->options.routing : fabric->topo->sm.routing;

	return assembly_choose_engine(fabric->options.opensm ? NULL : routing, &fabric->engine,
				      error) &&
	       topo_check_addresses(fabric->topo, error);
}

struct channel *supervisor_launch(const struct supervisor_options *options, GError **error)
{
	struct fabric fabric = { .options = *options, .topo = options->topo, .user_fd = -1 };
	struct channel *channel = NULL;

	if (!check_options(&fabric, error))
		return NULL;

	g_autoptr(state_dir_t) dir = state_dir_create(options->name, error);

	fabric.dir = dir;
	fabric.lock_fd = dir ? state_dir_lock(dir, error) : -1;
	if (fabric.lock_fd < 0)
		return NULL;
	fabric.log_fd = state_dir_create_log(dir, error);
	if (fabric.log_fd >= 0) {
		channel = fork_with_fallback(&fabric, error);
		close(fabric.log_fd);
	}
	close(fabric.lock_fd);
	return channel;
}

static G_NORETURN void try_dpdk(int fd)
{
	g_autoptr(GError) error = NULL;
	const char *folder = g_dir_make_tmp("ibemu-XXXXXX", &error);

	if (folder && heap_start(0, folder, &error))
		channel_reply(channel_new(fd), NULL, NULL);
	else
		channel_reply_error(channel_new(fd), error);
	if (folder)
		rmdir(folder);
	_exit(EXIT_SUCCESS);
}

bool supervisor_probe(GError **error)
{
	struct child child;

	if (!child_fork(&child, "ibemu", SIGKILL, error))
		return false;
	if (child.pid == 0)
		try_dpdk(child.fd);

	g_autoptr(channel_t) channel = channel_new(child.fd);
	g_autoptr(json_t) result = await_start(channel, child.pid, "DPDK", error);

	if (!result)
		return false;
	g_free(child_reap(child.pid));
	return true;
}
