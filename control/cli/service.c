#include "control/cli/service.h"

#include <fcntl.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "control/api/state_dir.h"
#include "control/cli/command.h"
#include "control/cli/display.h"
#include "control/cli/program.h"
#include "vm/netns/inherit.h"
#include "vm/qemu/rdma.h"
#include "vm/verbs/protocol.h"
#include "vm/verbs/ucma/device.h"

enum {
	READY_TIMEOUT_S = 30,
	READY_POLL_US = 5000,
	LOG_LINE_BYTES = 4096
};

const struct flag flag_ready = {
	.name = "ready",
	.type = FLAG_INTEGER,
	.value_name = "PORT",
	.help = "With -d, return once CMD listens on this TCP, UDP or rdma_cm port",
	.min = 1,
	.max = UINT16_MAX,
};

/* A row of /proc/net/tcp starts "N: LOCAL_ADDRESS:PORT PEER_ADDRESS:PORT STATE". */
static unsigned count_sockets(const char *table, unsigned port, const char *state)
{
	g_autofree char *pattern = g_strdup_printf("*: *:%04X *:0000 %s *", port, state);
	g_autofree char *text = NULL;
	g_auto(GStrv) rows = NULL;
	unsigned count = 0;

	if (!g_file_get_contents(table, &text, NULL, NULL))
		return 0;
	rows = g_strsplit(text, "\n", 0);
	for (char **row = rows; *row; row++)
		count += g_pattern_match_simple(pattern, *row);
	return count;
}

static unsigned count_rdma_listeners(unsigned port)
{
	g_autofree char *path =
		g_build_filename(g_getenv(VERBS_FOLDER_VARIABLE), UCMA_LISTENERS_FILE, NULL);
	g_autofree char *text = NULL;
	g_auto(GStrv) ports = NULL;
	unsigned count = 0;

	if (!g_file_get_contents(path, &text, NULL, NULL))
		return 0;
	ports = g_strsplit(text, " ", 0);
	for (char **each = ports; *each; each++)
		count += g_ascii_strtoull(*each, NULL, 10) == port;
	return count;
}

/* Reads the kernel's tables: a trial connection would use up a server that serves only one. */
static unsigned count_listeners(const struct service *service)
{
	static const char listening[] = "0A", unconnected[] = "07";
	unsigned port = service->ready_port;

	return count_sockets("/proc/self/net/tcp", port, listening) +
	       count_sockets("/proc/self/net/tcp6", port, listening) +
	       count_sockets("/proc/self/net/udp", port, unconnected) +
	       count_sockets("/proc/self/net/udp6", port, unconnected) +
	       (service->is_in_guest ? qemu_rdma_count_listeners(port)
				     : count_rdma_listeners(port));
}

/* Holds none of the caller's descriptors, so that a pipeline around ibemu can end. */
static _Noreturn void relay_output(const struct service *service, int output, pid_t pid)
{
	g_autofree char *name = g_path_get_basename(service->words[0]);
	char line[LOG_LINE_BYTES];

	netns_leave_terminal();
	dup2(output, STDIN_FILENO);
	dup2(service->log_fd, STDOUT_FILENO);
	closefrom(STDERR_FILENO);
	while (fgets(line, sizeof(line), stdin))
		if (service->is_in_guest)
			dprintf(STDOUT_FILENO, "%s[%d]: %s\n", name, pid, g_strchomp(line));
		else
			state_dir_log(STDOUT_FILENO, service->host, "%s[%d]: %s", name, pid,
				      g_strchomp(line));
	_exit(0);
}

static void leave_terminal(void *unused)
{
	netns_leave_terminal();
}

bool service_spawn(const struct service *service, pid_t *pid, GError **error)
{
	int output[2];
	bool started;

	if (pipe2(output, O_CLOEXEC) < 0)
		return error_errno(error, "cannot make a pipe");
	started =
		g_spawn_async_with_fds(NULL, (char **)service->words, NULL,
				       G_SPAWN_SEARCH_PATH | G_SPAWN_DO_NOT_REAP_CHILD,
				       leave_terminal, NULL, pid, -1, output[1], output[1], error);
	close(output[1]);
	if (started) {
		pid_t relay = fork();

		if (relay == 0)
			relay_output(service, output[0], *pid);
		started = relay > 0 || error_errno(error, "cannot start a process for the output");
	}
	close(output[0]);
	return started;
}

static int wait_until_ready(const struct service *service, pid_t pid, unsigned others,
			    GError **error)
{
	int64_t deadline_us = g_get_monotonic_time() + READY_TIMEOUT_S * G_TIME_SPAN_SECOND;
	int wait_status;

	while (count_listeners(service) <= others) {
		/* A daemon's first process ends well, and leaves the listening to its child. */
		if (waitpid(pid, &wait_status, WNOHANG) == pid && wait_status != 0) {
			display_notice("%s failed before it listened on port %u; `ibemu logs %s` "
				       "has its output",
				       service->words[0], service->ready_port, service->host);
			return program_exit_status(wait_status);
		}
		if (g_get_monotonic_time() > deadline_us)
			return exit_status(
				error_failed(error,
					     "%s (process %d) did not listen on port %u within %d "
					     "s; `ibemu logs %s` has its output",
					     service->words[0], pid, service->ready_port,
					     READY_TIMEOUT_S, service->host));
		g_usleep(READY_POLL_US);
	}
	return 0;
}

int service_start(const struct service *service, GError **error)
{
	unsigned others = service->ready_port ? count_listeners(service) : 0;
	g_autoptr(GError) failure = NULL;
	GPid pid = 0;
	int status;

	if (!service_spawn(service, &pid, &failure)) {
		display_notice("%s", failure->message);
		return g_error_matches(failure, G_SPAWN_ERROR, G_SPAWN_ERROR_NOENT)
			       ? EXIT_NOT_FOUND
			       : EXIT_CANNOT_RUN;
	}
	status = service->ready_port ? wait_until_ready(service, pid, others, error) : 0;
	if (status == 0)
		printf("%d\n", pid);
	return status;
}
