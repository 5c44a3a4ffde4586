#include "control/cli/progress.h"

#include <signal.h>
#include <stdio.h>
#include <unistd.h>

enum {
	FIRST_DELAY_US = 300000, /* so that a short run shows nothing */
	PERIOD_US = 100000,
	BAR_WIDTH = 24,
};

static volatile sig_atomic_t caught;

static void remember(int signal)
{
	caught = signal;
}

/* One that the caller had us ignore, as for a job in the background, stays ignored. */
static void catch_once(int signal)
{
	const struct sigaction action = { .sa_handler = remember,
					  .sa_flags = SA_RESETHAND | SA_RESTART };
	struct sigaction before;

	if (sigaction(signal, NULL, &before) == 0 && before.sa_handler != SIG_IGN)
		sigaction(signal, &action, NULL);
}

static void draw(const struct sim_progress *state)
{
	fprintf(stderr, "\r\033[K%s ", state->phase);
	if (state->share >= 0) {
		char bar[BAR_WIDTH + 1] = "";

		memset(bar, '#', (size_t)(MIN(state->share, 1) * BAR_WIDTH));
		fprintf(stderr, "[%-*s] %3.0f%% ", BAR_WIDTH, bar, 100 * state->share);
	}
	fprintf(stderr, "at %.1f us", (double)state->elapsed_ps / PS_PER_US);
}

static bool pulse(void *context, const struct sim_progress *state)
{
	struct progress *progress = context;

	if (progress->is_wanted && g_get_monotonic_time() >= progress->next_us) {
		draw(state);
		progress->is_shown = true;
		progress->next_us = g_get_monotonic_time() + PERIOD_US;
	}
	return !caught;
}

struct sim_observer progress_start(struct progress *progress)
{
	*progress = (struct progress){
		.is_wanted = isatty(STDERR_FILENO) && g_strcmp0(getenv("TERM"), "dumb") != 0,
		.next_us = g_get_monotonic_time() + FIRST_DELAY_US,
	};
	catch_once(SIGINT);
	catch_once(SIGTERM);
	return (struct sim_observer){ pulse, progress };
}

void progress_hide(struct progress *progress)
{
	if (progress->is_shown)
		fputs("\r\033[K", stderr);
	progress->is_shown = false;
}

/* Catching it has put the default action back. */
void progress_obey_signal(void)
{
	if (!caught)
		return;
	fflush(stdout);
	raise(caught);
}
