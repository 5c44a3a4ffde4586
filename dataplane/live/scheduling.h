/* What a worker asks of Linux's scheduler. Each request is a hint, and may be refused unnoticed. */
#pragma once

#include <sched.h>
#include <stdbool.h>

/* Zeroed, nothing has been asked for. */
struct scheduling {
	bool has_short_slices;
	bool is_huddled;
	cpu_set_t allowed; /* before it huddled */
};

/*
 * From Linux 6.12, a process with a short time slice takes the core when it wakes, also from a
 * program that polls. But while both yield, it would get many turns for each of the program's. So
 * slices are short only for sleeping.
 */
void scheduling_use_short_slices(struct scheduling *scheduling, bool is_short);

/*
 * Linux wakes a process on an idle core if there is one, which costs an interrupt and cold caches
 * at every hop of a lone packet. Workers that huddle all keep to one core, and hand it on.
 */
void scheduling_huddle(struct scheduling *scheduling, bool is_huddled);
