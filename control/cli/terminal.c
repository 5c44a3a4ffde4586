#include "control/cli/terminal.h"

#include <poll.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/signalfd.h>
#include <unistd.h>

/* The alternate screen, no cursor, and long lines cut at the edge; and the way back. */
#define TAKE_SCREEN "\033[?1049h\033[?25l\033[?7l"
#define GIVE_SCREEN "\033[?7h\033[?25h\033[?1049l"
#define HOME "\033[H"
#define CLEAR_LINE "\033[2K"
#define CLEAR_BELOW "\033[J"

enum {
	DEFAULT_ROWS = 24
};

static void take(struct terminal *terminal)
{
	terminal->has_keyboard = tcgetattr(STDIN_FILENO, &terminal->old_mode) == 0;
	if (terminal->has_keyboard) {
		struct termios mode = terminal->old_mode;

		mode.c_lflag &= ~(tcflag_t)(ICANON | ECHO);
		mode.c_cc[VMIN] = 1;
		tcsetattr(STDIN_FILENO, TCSANOW, &mode);
	}
	fputs(TAKE_SCREEN, stdout);
}

static void give_back(const struct terminal *terminal)
{
	fputs(GIVE_SCREEN, stdout);
	fflush(stdout);
	if (terminal->has_keyboard)
		tcsetattr(STDIN_FILENO, TCSANOW, &terminal->old_mode);
}

bool terminal_open(struct terminal *terminal, GError **error)
{
	static const int watched[] = { SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGTSTP, SIGWINCH };
	sigset_t signals;

	sigemptyset(&signals);
	for (size_t i = 0; i < G_N_ELEMENTS(watched); i++)
		sigaddset(&signals, watched[i]);
	terminal->signal_fd = signalfd(-1, &signals, SFD_CLOEXEC);
	if (terminal->signal_fd < 0)
		return error_errno(error, "cannot watch for signals");
	sigprocmask(SIG_BLOCK, &signals, &terminal->old_mask);
	take(terminal);
	return true;
}

void terminal_close(struct terminal *terminal)
{
	give_back(terminal);
	close(terminal->signal_fd);
	sigprocmask(SIG_SETMASK, &terminal->old_mask, NULL);
}

unsigned terminal_rows(void)
{
	struct winsize size;

	return ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_row ? size.ws_row
									   : DEFAULT_ROWS;
}

void terminal_draw(const char *text)
{
	g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
	unsigned rows = terminal_rows();

	fputs(HOME, stdout);
	for (unsigned row = 0; row < rows && lines[row]; row++)
		printf("%s" CLEAR_LINE "%s", row ? "\n" : "", lines[row]);
	fputs(CLEAR_BELOW, stdout);
	fflush(stdout);
}

static enum terminal_event take_signal(struct terminal *terminal)
{
	struct signalfd_siginfo info;

	if (read(terminal->signal_fd, &info, sizeof(info)) != sizeof(info))
		return TERMINAL_QUIT;
	if (info.ssi_signo == SIGTSTP) {
		give_back(terminal);
		raise(SIGSTOP);
		take(terminal);
	}
	return info.ssi_signo == SIGTSTP || info.ssi_signo == SIGWINCH ? TERMINAL_REDRAW
								       : TERMINAL_QUIT;
}

static enum terminal_event take_key(void)
{
	char key;

	return read(STDIN_FILENO, &key, 1) != 1 || g_ascii_tolower(key) == 'q' ? TERMINAL_QUIT
									       : TERMINAL_REDRAW;
}

enum terminal_event terminal_wait(struct terminal *terminal, int64_t deadline_us)
{
	struct pollfd watched[] = {
		{ .fd = terminal->signal_fd, .events = POLLIN },
		{ .fd = terminal->has_keyboard ? STDIN_FILENO : -1, .events = POLLIN },
	};
	int64_t left_ms = (deadline_us - g_get_monotonic_time()) / G_TIME_SPAN_MILLISECOND;

	if (poll(watched, G_N_ELEMENTS(watched), (int)CLAMP(left_ms, 0, INT_MAX)) == 0)
		return TERMINAL_TIME_IS_UP;
	if (watched[0].revents)
		return take_signal(terminal);
	return watched[1].revents ? take_key() : TERMINAL_REDRAW;
}
