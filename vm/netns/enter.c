#include "vm/netns/enter.h"

#include <poll.h>
#include <sched.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "vm/netns/fence.h"
#include "vm/netns/mark.h"
#include "vm/netns/privilege.h"

static bool is_same_file(int fd, const char *path)
{
	struct stat a, b;

	return fstat(fd, &a) == 0 && stat(path, &b) == 0 && a.st_dev == b.st_dev &&
	       a.st_ino == b.st_ino;
}

/* The kernel refuses a process that is already there, as a child of the supervisor is. */
static bool join_user_namespace(int fd, GError **error)
{
	if (is_same_file(fd, "/proc/self/ns/user"))
		return true;
	if (setns(fd, CLONE_NEWUSER) < 0)
		return netns_error(error, "cannot enter the fabric's user namespace");
	return true;
}

static bool join_host(const int *fds, GError **error)
{
	if (setns(fds[NETNS_ENTRY_NETWORK], CLONE_NEWNET) < 0 ||
	    setns(fds[NETNS_ENTRY_UTS], CLONE_NEWUTS) < 0 ||
	    setns(fds[NETNS_ENTRY_MOUNT], CLONE_NEWNS) < 0)
		return error_errno(error, "cannot enter the host's namespaces (without root, this "
					  "works only from outside every host)");
	if (is_same_file(fds[NETNS_ENTRY_ROOT], "/"))
		return true;
	return (fchdir(fds[NETNS_ENTRY_ROOT]) == 0 && chroot(".") == 0) ||
	       error_errno(error, "cannot enter the host's root folder");
}

/* Entering a mount namespace moves a process to its root. */
static bool return_to(const char *folder, GError **error)
{
	return chdir(folder) == 0 ||
	       error_errno(error, "cannot return to the folder %s on the host", folder);
}

/* Checked last: a sweep that begins later will find this process inside. */
static bool check_lifeline(int fd, GError **error)
{
	struct pollfd lifeline = { fd, POLLIN, 0 };

	return poll(&lifeline, 1, 0) == 0 || error_failed(error, "the fabric is going down");
}

bool netns_enter(const int *fds, unsigned count, GError **error)
{
	bool rootless = count == NETNS_ENTRY_FDS_MAX;
	g_autofree char *folder = g_get_current_dir();

	if (!rootless && count != NETNS_ENTRY_USER)
		return error_failed(error, "%u descriptors do not describe a host", count);
	if (rootless && !join_user_namespace(fds[NETNS_ENTRY_USER], error))
		return false;
	return join_host(fds, error) && return_to(folder, error) &&
	       (!rootless || netns_keep_network_privilege(error)) &&
	       check_lifeline(fds[NETNS_ENTRY_LIFELINE], error);
}

bool netns_enter_marked(uint64_t mark, int lifeline_fd, GError **error)
{
	return netns_fence_self(error) && netns_mark_self(mark, error) &&
	       check_lifeline(lifeline_fd, error);
}
