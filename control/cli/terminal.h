/* Has the terminal to itself for a while, and gives it back as it was, also on a signal. */
#pragma once

#include <signal.h>
#include <termios.h>

#include "dataplane/base/error.h"

struct terminal {
	int signal_fd;
	sigset_t old_mask;
	struct termios old_mode;
	bool has_keyboard;
};

enum terminal_event {
	TERMINAL_TIME_IS_UP,
	TERMINAL_REDRAW,
	TERMINAL_QUIT, /* by q, Ctrl-C or a signal */
};

/* Standard output must be a terminal. */
bool terminal_open(struct terminal *terminal, GError **error);
void terminal_close(struct terminal *terminal);

unsigned terminal_rows(void);
/* Replaces the screen with as much of `text` as fits. */
void terminal_draw(const char *text);
/* The deadline is by g_get_monotonic_time(). */
enum terminal_event terminal_wait(struct terminal *terminal, int64_t deadline_us);
