#include "control/cli/program.h"

#include <errno.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "control/cli/command.h"
#include "control/cli/display.h"

void program_become(char *const *words)
{
	int cause;

	execvp(words[0], words);
	cause = errno;
	display_notice("cannot run %s: %s", words[0], g_strerror(cause));
	_exit(cause == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN);
}

int program_exit_status(int wait_status)
{
	return WIFSIGNALED(wait_status) ? EXIT_SIGNAL_BASE + WTERMSIG(wait_status)
					: WEXITSTATUS(wait_status);
}

static int wait_passing_on(pid_t child, const sigset_t *signals)
{
	int wait_status = 0;

	while (waitpid(child, &wait_status, WNOHANG) == 0) {
		siginfo_t info;
		int number = sigwaitinfo(signals, &info);

		/* Ctrl-C reaches the program from the terminal itself. */
		if (number > 0 && number != SIGCHLD &&
		    (info.si_code != SI_KERNEL || number == SIGHUP))
			kill(child, number);
	}
	return program_exit_status(wait_status);
}

int program_run(char *const *words, GError **error)
{
	static const int watched[] = { SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM };
	sigset_t signals, before;
	pid_t child;

	sigemptyset(&signals);
	for (size_t i = 0; i < G_N_ELEMENTS(watched); i++)
		sigaddset(&signals, watched[i]);
	/* They stay blocked, so that nothing cuts short the tidying up that follows. */
	sigprocmask(SIG_BLOCK, &signals, &before);
	signal(SIGCHLD, SIG_DFL);
	fflush(NULL);
	child = fork();
	if (child == 0) {
		prctl(PR_SET_PDEATHSIG, SIGTERM);
		sigprocmask(SIG_SETMASK, &before, NULL);
		program_become(words);
	}
	if (child < 0)
		return exit_status(error_errno(error, "cannot start %s", words[0]));
	return wait_passing_on(child, &signals);
}
