#include "control/supervisor/child.h"

#include <errno.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "dataplane/base/error.h"

static void become_child(const char *name, int death_signal, pid_t parent)
{
	sigset_t none;

	sigemptyset(&none);
	sigprocmask(SIG_SETMASK, &none, NULL);
	prctl(PR_SET_NAME, name);
	prctl(PR_SET_PDEATHSIG, death_signal);
	if (death_signal && getppid() != parent)
		_exit(EXIT_FAILURE);
}

bool child_fork(struct child *child, const char *name, int death_signal, GError **error)
{
	pid_t parent = getpid();
	int ends[2];

	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0)
		return error_errno(error,
				   "cannot make a socket for %s (see `ulimit -n`, or use --pack)",
				   name);
	child->pid = fork();
	if (child->pid < 0) {
		error_errno(error, "cannot start a process for %s (see `ulimit -u`, or use --pack)",
			    name);
		close(ends[0]);
		close(ends[1]);
		return false;
	}
	child->fd = ends[child->pid == 0];
	close(ends[child->pid != 0]);
	if (child->pid == 0)
		become_child(name, death_signal, parent);
	return true;
}

char *child_reap(pid_t pid)
{
	int status = 0;

	while (waitpid(pid, &status, 0) < 0 && errno == EINTR)
		continue;
	if (WIFSIGNALED(status))
		return g_strdup_printf("was killed by signal %d (%s)", WTERMSIG(status),
				       g_strsignal(WTERMSIG(status)));
	return g_strdup_printf("exited with status %d", WEXITSTATUS(status));
}
