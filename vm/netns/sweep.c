#include "vm/netns/sweep.h"

#include <dirent.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/pidfd.h>
#include <sys/stat.h>
#include <unistd.h>

#include "vm/netns/mark.h"

enum {
	TIME_LIMIT_US = 10 * G_USEC_PER_SEC,
	/* Victims beyond these are killed at once too, and awaited in a later round. */
	AWAITED_MAX = 16,
};

struct sweep {
	/* An inode names its namespace, and cannot be reused while a descriptor holds it. */
	GHashTable *inodes;
	uint64_t mark; /* in place of the inodes, unless it is 0 */
	int64_t deadline_us;
	GArray *found; /* pid_t, in this round */
	bool kill;
	int awaited[AWAITED_MAX];
	unsigned awaited_count;
};

/* `task` is a folder under `parent_fd`. Returns 0, which is no inode, if the task has ended. */
static ino_t namespace_inode(int parent_fd, const char *task, enum netns_kind kind)
{
	char path[PATH_MAX];
	struct stat status;

	snprintf(path, sizeof(path), "%s/ns/%s", task, netns_kind_names[kind]);
	return fstatat(parent_fd, path, &status, 0) == 0 ? status.st_ino : 0;
}

static void add_namespaces(struct sweep *sweep, const struct netns_host *host)
{
	for (int kind = 0; kind < NETNS_KIND_COUNT; kind++) {
		ino_t own = namespace_inode(AT_FDCWD, "/proc/self", kind);
		struct stat status;

		if (own && fstat(host->namespace_fds[kind], &status) == 0 && status.st_ino != own)
			g_hash_table_add(sweep->inodes, GSIZE_TO_POINTER(status.st_ino));
	}
}

static struct sweep sweep_begin(const struct netns_host *hosts, unsigned host_count, bool kill)
{
	struct sweep sweep = {
		.inodes = g_hash_table_new(NULL, NULL),
		.deadline_us = g_get_monotonic_time() + TIME_LIMIT_US,
		.found = g_array_new(false, false, sizeof(pid_t)),
		.kill = kill,
	};

	for (unsigned i = 0; i < host_count; i++)
		add_namespaces(&sweep, &hosts[i]);
	return sweep;
}

static int time_left_ms(const struct sweep *sweep)
{
	return (int)(MAX(sweep->deadline_us - g_get_monotonic_time(), 0) / 1000);
}

/* 0 for an entry of /proc that is no task. */
static pid_t entry_id(const struct dirent *entry)
{
	return (pid_t)strtol(entry->d_name, NULL, 10);
}

static bool thread_is_inside(const struct sweep *sweep, int tasks_fd, const char *thread)
{
	for (int kind = 0; kind < NETNS_KIND_COUNT; kind++) {
		ino_t inode = namespace_inode(tasks_fd, thread, kind);

		if (g_hash_table_contains(sweep->inodes, GSIZE_TO_POINTER(inode)))
			return true;
	}
	return false;
}

/* Namespaces belong to threads, and a process's first thread may have ended before the rest. */
static bool process_is_inside(const struct sweep *sweep, int process_fd)
{
	int tasks_fd = openat(process_fd, "task", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	DIR *tasks = tasks_fd < 0 ? NULL : fdopendir(tasks_fd);
	bool inside = false;

	if (!tasks) {
		if (tasks_fd >= 0)
			close(tasks_fd);
		return false;
	}
	for (const struct dirent *entry; !inside && (entry = readdir(tasks));)
		inside = entry_id(entry) && thread_is_inside(sweep, tasks_fd, entry->d_name);
	closedir(tasks);
	return inside;
}

static bool is_running(pid_t pid)
{
	struct pollfd end = { pidfd_open(pid, 0), POLLIN, 0 };
	bool running = end.fd >= 0 && poll(&end, 1, 0) == 0;

	if (end.fd >= 0)
		close(end.fd);
	return running;
}

static void kill_process(struct sweep *sweep, int process_fd, pid_t pid)
{
	int exit_fd = sweep->awaited_count < AWAITED_MAX ? pidfd_open(pid, 0) : -1;
	bool signalled = pidfd_send_signal(process_fd, SIGKILL, NULL, 0) == 0;

	/* If it was still there to be signalled, `pid` had not passed to another process. */
	if (exit_fd >= 0 && signalled)
		sweep->awaited[sweep->awaited_count++] = exit_fd;
	else if (exit_fd >= 0)
		close(exit_fd);
}

/* An open /proc/PID serves as a pidfd, so the process examined is the process signalled. */
static void examine(struct sweep *sweep, pid_t pid)
{
	char path[32];

	snprintf(path, sizeof(path), "/proc/%d", pid);

	int process_fd = pid == getpid() ? -1 : open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);

	if (process_fd < 0)
		return;
	if (sweep->mark ? netns_mark_is_on(sweep->mark, process_fd) && is_running(pid)
			: process_is_inside(sweep, process_fd)) {
		g_array_append_val(sweep->found, pid);
		if (sweep->kill)
			kill_process(sweep, process_fd, pid);
	}
	close(process_fd);
}

static bool examine_all(struct sweep *sweep)
{
	DIR *processes = opendir("/proc");

	if (!processes)
		return false;
	for (const struct dirent *entry; (entry = readdir(processes));)
		if (entry_id(entry))
			examine(sweep, entry_id(entry));
	closedir(processes);
	return true;
}

/* The id most recently given out, which ends /proc/loadavg. */
static pid_t newest_id(void)
{
	g_autofree char *text = NULL;

	if (!g_file_get_contents("/proc/loadavg", &text, NULL, NULL) || !strchr(text, ' '))
		return 0;
	return (pid_t)strtol(strrchr(text, ' '), NULL, 10);
}

/*
 * A process that keeps forking and exiting can slip through any listing of /proc. Ids are given
 * out in order, so this follows them from `seen` until it has caught up. False if they wrapped.
 */
static bool examine_newcomers(struct sweep *sweep, pid_t seen)
{
	pid_t newest;

	while ((newest = newest_id()) > seen && time_left_ms(sweep))
		while (seen < newest)
			examine(sweep, ++seen);
	return newest == seen;
}

static void await_victims(struct sweep *sweep)
{
	while (sweep->awaited_count) {
		struct pollfd victim = { sweep->awaited[--sweep->awaited_count], POLLIN, 0 };

		poll(&victim, 1, time_left_ms(sweep));
		close(victim.fd);
	}
}

/* True if it looked everywhere and found nobody. */
static bool sweep_round(struct sweep *sweep)
{
	pid_t seen = newest_id();

	g_array_set_size(sweep->found, 0);

	bool complete = examine_all(sweep) && examine_newcomers(sweep, seen);

	await_victims(sweep);
	return complete && sweep->found->len == 0;
}

GArray *netns_sweep_list(const struct netns_host *hosts, unsigned host_count)
{
	struct sweep sweep = sweep_begin(hosts, host_count, false);

	examine_all(&sweep);
	g_hash_table_unref(sweep.inodes);
	return sweep.found;
}

static bool sweep_until_empty(struct sweep *sweep)
{
	bool empty = !sweep->mark && g_hash_table_size(sweep->inodes) == 0;

	while (!empty && time_left_ms(sweep))
		empty = sweep_round(sweep);
	g_hash_table_unref(sweep->inodes);
	g_array_unref(sweep->found);
	return empty;
}

bool netns_sweep(const struct netns_host *hosts, unsigned host_count)
{
	struct sweep sweep = sweep_begin(hosts, host_count, true);

	return sweep_until_empty(&sweep);
}

bool netns_sweep_marked(uint64_t mark)
{
	struct sweep sweep = sweep_begin(NULL, 0, true);

	sweep.mark = mark;
	return sweep_until_empty(&sweep);
}
