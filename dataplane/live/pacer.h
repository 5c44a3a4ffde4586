/* Holds a live link to a fraction of its rate, on average, although the process wakes late. */
#pragma once

#include <glib.h>
#include <stdbool.h>

#include "dataplane/base/time.h"

/* How much lost time a busy link may make up for with a burst. */
#define PACER_CATCH_UP_PS (20 * PS_PER_MS)

struct pacer {
	double ps_per_byte;
	ps_t free_ps; /* when the link will have sent all that it was given */
	bool is_busy; /* it had more to send than the pacer allowed */
};

/* How many bytes may start now; the packet that crosses the limit still goes whole. */
static inline size_t pacer_allowance(struct pacer *pacer, ps_t now_ps)
{
	if (now_ps < pacer->free_ps) {
		pacer->is_busy = true;
		return 0;
	}

	ps_t behind_ps = pacer->is_busy ? MIN(now_ps - pacer->free_ps, PACER_CATCH_UP_PS) : 0;

	pacer->free_ps = now_ps - behind_ps;
	return (size_t)((double)behind_ps / pacer->ps_per_byte) + 1;
}

/* A link that sends nothing when it may is idle, and saves up no time. */
static inline void pacer_charge(struct pacer *pacer, size_t bytes)
{
	pacer->free_ps += (ps_t)((double)bytes * pacer->ps_per_byte);
	pacer->is_busy = bytes != 0;
}
