#include "vm/netns/keeper.h"

#include <assert.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/pidfd.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "vm/netns/handover.h"
#include "vm/netns/inherit.h"
#include "vm/netns/privilege.h"
#include "vm/netns/resolver.h"
#include "vm/netns/sweep.h"
#include "vm/netns/tree.h"

enum {
	FDS_SPARE = 64,
};

/* The supervisor and the keeper each have a copy, so that either can clean up. */
struct netns_keeper {
	struct netns_host *hosts;
	unsigned host_count;
	unsigned early_count; /* of the hosts that are made without being asked for */
	uint64_t mark;
	GPtrArray *files;
	int user_fd;
	int lifeline[2]; /* a pipe that nobody writes to */
	int socket;	 /* to the other process */
	int other_pidfd;
	pid_t pid;
	bool has_failed; /* to make a host that was asked for */
};

static void close_fd(int *fd)
{
	if (*fd >= 0)
		close(*fd);
	*fd = -1;
}

static unsigned count_early_hosts(const struct netns_keeper_spec *spec)
{
	return spec->is_lazy ? MIN(spec->host_count, 1) : spec->host_count;
}

static struct netns_keeper *keeper_new(const struct netns_keeper_spec *spec)
{
	struct netns_keeper *keeper = g_new(struct netns_keeper, 1);

	*keeper = (struct netns_keeper){
		.hosts = g_new(struct netns_host, spec->host_count),
		.host_count = spec->host_count,
		.early_count = count_early_hosts(spec),
		.mark = spec->mark,
		.files = g_ptr_array_new_with_free_func(g_free),
		.user_fd = spec->user_fd,
		.lifeline = { -1, -1 },
		.socket = -1,
		.other_pidfd = -1,
	};
	for (unsigned i = 0; i < spec->host_count; i++)
		netns_host_init(&keeper->hosts[i], spec->hosts[i].interface_count);
	g_ptr_array_add(keeper->files, g_strdup(spec->names_path));
	for (const char *const *path = spec->remove; path && *path; path++)
		g_ptr_array_add(keeper->files, g_strdup(*path));
	return keeper;
}

static void keeper_free(struct netns_keeper *keeper)
{
	for (unsigned i = 0; i < keeper->host_count; i++)
		netns_host_clear(&keeper->hosts[i]);
	close_fd(&keeper->lifeline[0]);
	close_fd(&keeper->lifeline[1]);
	close_fd(&keeper->socket);
	close_fd(&keeper->other_pidfd);
	g_ptr_array_unref(keeper->files);
	g_free(keeper->hosts);
	g_free(keeper);
}

static void clean_up(struct netns_keeper *keeper)
{
	/* Whoever enters a host too late for the sweep to see finds the lifeline cut. */
	close_fd(&keeper->lifeline[1]);
	if (keeper->mark)
		netns_sweep_marked(keeper->mark);
	else
		netns_sweep(keeper->hosts, keeper->host_count);
	for (unsigned i = 0; i < keeper->files->len; i++)
		netns_remove_tree(keeper->files->pdata[i]);
}

/* What ends the supervisor, its process group or its terminal must not end the keeper. */
static void detach(void)
{
	static const int ignored[] = { SIGHUP,	SIGINT,	 SIGQUIT, SIGTERM,
				       SIGPIPE, SIGTSTP, SIGTTIN, SIGTTOU };

	for (size_t i = 0; i < G_N_ELEMENTS(ignored); i++)
		signal(ignored[i], SIG_IGN);
	setsid();
	prctl(PR_SET_NAME, "ibemu-keeper");
}

/* Otherwise the keeper would hold open a pipe that the supervisor's caller reads to its end. */
static void leave_standard_streams(void)
{
	int null_fd = open("/dev/null", O_RDWR);

	for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
		dup2(null_fd, fd);
	if (null_fd > STDERR_FILENO)
		close(null_fd);
}

static void close_interfaces(struct netns_host *host)
{
	for (unsigned i = 0; i < host->interface_count; i++)
		netns_interface_close(&host->interfaces[i]);
}

static bool hand_over(struct netns_keeper *keeper, struct netns_host *host, GError **error)
{
	if (!handover_send_host(keeper->socket, host))
		return netns_error(error, "cannot hand over a host's descriptors");
	close_interfaces(host);
	return true;
}

/* All are made before any is sent, since the supervisor is not yet listening. */
static bool make_hosts(struct netns_keeper *keeper, const struct netns_keeper_spec *spec,
		       GError **error)
{
	bool ok = netns_resolver_write(spec->names_path, spec->hosts_text, error);

	for (unsigned i = 0; ok && i < keeper->early_count; i++)
		ok = netns_host_create(&keeper->hosts[i], &spec->hosts[i], spec->names_path, error);
	for (unsigned i = 0; ok && i < keeper->early_count; i++)
		ok = hand_over(keeper, &keeper->hosts[i], error);
	return ok;
}

/* Makes room for the host, with no descriptors yet. */
static struct netns_host *fresh_host(struct netns_keeper *keeper, unsigned number,
				     unsigned interface_count)
{
	if (number >= keeper->host_count)
		keeper->hosts = g_renew(struct netns_host, keeper->hosts, number + 1);
	while (number >= keeper->host_count)
		netns_host_init(&keeper->hosts[keeper->host_count++], 0);
	netns_host_clear(&keeper->hosts[number]);
	netns_host_init(&keeper->hosts[number], interface_count);
	return &keeper->hosts[number];
}

static void obey(struct netns_keeper *keeper, const struct handover_order *order,
		 const char *names_path)
{
	struct netns_host *host = fresh_host(keeper, order->number, order->spec.interface_count);
	g_autoptr(GError) error = NULL;

	if (order->spec.name && (!netns_host_create(host, &order->spec, names_path, &error) ||
				 !hand_over(keeper, host, &error))) {
		handover_send_error(keeper->socket, error);
		fresh_host(keeper, order->number, 0);
	}
}

/* The socket alone would stay open while a child of the dead supervisor had a copy. */
static void serve_supervisor(struct netns_keeper *keeper, const struct netns_keeper_spec *spec)
{
	struct pollfd ends[] = { { keeper->socket, POLLIN, 0 },
				 { keeper->other_pidfd, POLLIN, 0 } };

	while (TEMP_FAILURE_RETRY(poll(ends, G_N_ELEMENTS(ends), -1)) > 0 && !ends[1].revents) {
		g_autofree struct handover_order *order = handover_receive_order(keeper->socket);

		if (!order)
			return;
		obey(keeper, order, spec->names_path);
	}
}

static G_NORETURN void keep(struct netns_keeper *keeper, const struct netns_keeper_spec *spec)
{
	int kept[] = { keeper->socket, keeper->other_pidfd, keeper->lifeline[1], spec->lock_fd };
	GError *error = NULL;

	detach();
	netns_inherit_only(kept, G_N_ELEMENTS(kept));
	leave_standard_streams();
	keeper->lifeline[0] = -1;
	if (!spec->mark && !make_hosts(keeper, spec, &error))
		handover_send_error(keeper->socket, error);
	serve_supervisor(keeper, spec);
	clean_up(keeper);
	/* The namespaces go now, and the lock only with the process. */
	keeper_free(keeper);
	_exit(EXIT_SUCCESS);
}

static bool make_room_for_fds(const struct netns_keeper_spec *spec, GError **error)
{
	unsigned long needed = FDS_SPARE;
	struct rlimit limit;

	for (unsigned i = 0; i < count_early_hosts(spec); i++)
		needed += NETNS_HOST_FDS + NETNS_INTERFACE_FDS * spec->hosts[i].interface_count;
	if (getrlimit(RLIMIT_NOFILE, &limit) < 0 || needed <= limit.rlim_cur)
		return true;
	if (needed > limit.rlim_max)
		return error_failed(
			error,
			"%u hosts need %lu descriptors and the hard limit is %lu; raise "
			"`nofile` in /etc/security/limits.conf, or use fewer hosts",
			spec->host_count, needed, (unsigned long)limit.rlim_max);
	limit.rlim_cur = limit.rlim_max;
	return setrlimit(RLIMIT_NOFILE, &limit) == 0 ||
	       error_errno(error, "cannot raise the limit on descriptors");
}

static bool fork_keeper(struct netns_keeper *keeper, const struct netns_keeper_spec *spec,
			GError **error)
{
	int sockets[2];

	keeper->other_pidfd = pidfd_open(getpid(), 0);
	if (keeper->other_pidfd < 0 || pipe2(keeper->lifeline, O_CLOEXEC) < 0 ||
	    socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, sockets) < 0)
		return netns_error(error, "cannot prepare the process that makes the hosts");
	keeper->pid = fork();
	keeper->socket = sockets[keeper->pid == 0];
	if (keeper->pid == 0)
		keep(keeper, spec);
	close(sockets[1]);
	if (keeper->pid < 0)
		return error_errno(error, "cannot start the process that makes the hosts");
	close(keeper->other_pidfd);
	keeper->other_pidfd = pidfd_open(keeper->pid, 0);
	return true;
}

struct netns_keeper *netns_keeper_start(const struct netns_keeper_spec *spec, GError **error)
{
	struct netns_keeper *keeper = keeper_new(spec);

	if (make_room_for_fds(spec, error) && fork_keeper(keeper, spec, error))
		return keeper;
	keeper_free(keeper);
	return NULL;
}

bool netns_keeper_collect(struct netns_keeper *keeper, GError **error)
{
	for (unsigned i = 0; i < keeper->early_count; i++)
		if (!handover_receive_host(keeper->socket, &keeper->hosts[i], error))
			return false;
	return true;
}

static bool host_exists(const struct netns_keeper *keeper, unsigned host)
{
	return host < keeper->host_count && keeper->hosts[host].root_fd >= 0;
}

bool netns_keeper_make(struct netns_keeper *keeper, unsigned host,
		       const struct netns_host_spec *spec, GError **error)
{
	if (host_exists(keeper, host))
		return true;
	if (keeper->has_failed)
		return error_failed(
			error, "no more hosts can be made, since one has failed; see `ibemu logs`");
	/* A keeper that has died shows in the answer. */
	handover_send_order(keeper->socket, host, spec);
	if (handover_receive_host(keeper->socket, fresh_host(keeper, host, spec->interface_count),
				  error))
		return true;
	/* The rest of this host's messages would be taken for the next one's. */
	keeper->has_failed = true;
	fresh_host(keeper, host, 0);
	return false;
}

void netns_keeper_remove(struct netns_keeper *keeper, unsigned host)
{
	if (!host_exists(keeper, host))
		return;
	netns_sweep(&keeper->hosts[host], 1);
	fresh_host(keeper, host, 0);
	handover_send_order(keeper->socket, host, NULL);
}

const struct netns_host *netns_keeper_host(const struct netns_keeper *keeper, unsigned host)
{
	assert(host < keeper->host_count);
	return &keeper->hosts[host];
}

unsigned netns_keeper_entry(const struct netns_keeper *keeper, unsigned host,
			    int fds[NETNS_ENTRY_FDS_MAX])
{
	const struct netns_host *entered = netns_keeper_host(keeper, host);

	fds[NETNS_ENTRY_NETWORK] = entered->namespace_fds[NETNS_NETWORK];
	fds[NETNS_ENTRY_UTS] = entered->namespace_fds[NETNS_UTS];
	fds[NETNS_ENTRY_MOUNT] = entered->namespace_fds[NETNS_MOUNT];
	fds[NETNS_ENTRY_ROOT] = entered->root_fd;
	fds[NETNS_ENTRY_LIFELINE] = keeper->lifeline[0];
	fds[NETNS_ENTRY_USER] = keeper->user_fd;
	return keeper->user_fd < 0 ? NETNS_ENTRY_USER : NETNS_ENTRY_FDS_MAX;
}

int netns_keeper_lifeline(const struct netns_keeper *keeper)
{
	return keeper->lifeline[0];
}

pid_t netns_keeper_pid(const struct netns_keeper *keeper)
{
	return keeper->pid;
}

void netns_keeper_release_interfaces(struct netns_keeper *keeper)
{
	for (unsigned i = 0; i < keeper->host_count; i++)
		close_interfaces(&keeper->hosts[i]);
}

static bool keeper_finishes(const struct netns_keeper *keeper)
{
	siginfo_t end;

	return TEMP_FAILURE_RETRY(waitid(P_PIDFD, (id_t)keeper->other_pidfd, &end, WEXITED)) == 0 &&
	       end.si_code == CLD_EXITED && end.si_status == EXIT_SUCCESS;
}

void netns_keeper_stop(struct netns_keeper *keeper)
{
	close_fd(&keeper->lifeline[1]);
	shutdown(keeper->socket, SHUT_RDWR);
	if (!keeper_finishes(keeper))
		clean_up(keeper);
	keeper_free(keeper);
}
