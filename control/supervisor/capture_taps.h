/* Where a capture taps: which process writes which of its rings, and for which ports. */
#pragma once

#include "control/supervisor/capture.h"

struct capture_taps;

/* Makes the capture's memory. Nothing is written to it before capture_taps_place(). */
struct capture_taps *capture_taps_new(struct fabric *fabric, const struct capture_order *order,
				      unsigned number, GError **error);
void capture_taps_free(struct capture_taps *taps);

/* What the recorder attaches to. */
const int *capture_taps_fds(const struct capture_taps *taps);

bool capture_taps_place(struct capture_taps *taps, GError **error);
/* For good. Harmless a second time. */
void capture_taps_remove(struct capture_taps *taps);

/* The same as the calls in capture.h, for one capture. */
void capture_taps_abandon(struct capture_taps *taps, const struct process *process);
void capture_taps_resume(struct capture_taps *taps, const struct process *process);
void capture_taps_forget(struct capture_taps *taps, const struct process *process);
void capture_taps_follow_monitor(struct capture_taps *taps);
