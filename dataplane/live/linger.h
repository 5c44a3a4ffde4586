/*
 * Whether a worker with nothing to do should yield and look again, or sleep. Waking a sleeper costs
 * its waker a system call and often an interrupt, which is most of a hop's cost. But a process that
 * yields gets no priority over one that hogs the core. So it lingers only while that pays.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>

#include "dataplane/base/time.h"

#define LINGER_PS (200 * PS_PER_US)
/* A yield that takes this long went to a process that does not give the core back. */
#define LINGER_HOG_PS (700 * PS_PER_US)
#define LINGER_BAN_MIN_PS (4 * PS_PER_MS)
#define LINGER_BAN_MAX_PS PS_PER_S
/* A worker with only brief work between long sleeps is quiet: it expects lone packets. */
#define LINGER_LONG_SLEEP_PS (4 * PS_PER_MS)
#define LINGER_BRIEF_WORK_PS (2 * PS_PER_MS)

/* Zeroed, it starts by sleeping. */
struct lingering {
	ps_t poll_ps; /* for so long it lingers in any case, unless it meets a hog */
	bool is_idle;
	bool pays; /* the last pause in the work was short */
	ps_t idle_since_ps;
	ps_t banned_until_ps, ban_ps;
	ps_t rested_ps; /* the end of the last long sleep */
	bool was_brief; /* the work before that sleep */
};

static inline void linger_note_sleep(struct lingering *linger, ps_t before_ps, ps_t now_ps)
{
	if (now_ps - before_ps < LINGER_LONG_SLEEP_PS)
		return;
	linger->was_brief = before_ps - linger->rested_ps < LINGER_BRIEF_WORK_PS;
	linger->rested_ps = now_ps;
}

static inline bool linger_is_quiet(const struct lingering *linger, ps_t now_ps)
{
	return linger->was_brief && now_ps - linger->rested_ps < LINGER_BRIEF_WORK_PS;
}

static inline void linger_note_work(struct lingering *linger, ps_t now_ps)
{
	if (linger->is_idle)
		linger->pays = now_ps - linger->idle_since_ps < LINGER_PS;
	linger->is_idle = false;
}

/* Asked at the end of each turn that leaves nothing to do. */
static inline bool linger_is_worthwhile(struct lingering *linger, ps_t now_ps)
{
	if (!linger->is_idle)
		linger->idle_since_ps = now_ps;
	linger->is_idle = true;

	ps_t idle_ps = now_ps - linger->idle_since_ps;

	return now_ps >= linger->banned_until_ps &&
	       (idle_ps < linger->poll_ps ||
		(linger->pays && idle_ps < LINGER_PS && !linger_is_quiet(linger, now_ps)));
}

/* The ban grows for as long as the hog is still there soon after each one ends. */
static inline void linger_note_yield(struct lingering *linger, ps_t before_ps, ps_t now_ps)
{
	if (now_ps - before_ps < LINGER_HOG_PS)
		return;
	if (before_ps > linger->banned_until_ps + linger->ban_ps)
		linger->ban_ps = 0;
	linger->ban_ps = CLAMP(2 * linger->ban_ps, LINGER_BAN_MIN_PS, LINGER_BAN_MAX_PS);
	linger->banned_until_ps = now_ps + linger->ban_ps;
}
