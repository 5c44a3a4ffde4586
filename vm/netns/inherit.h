/* What a forked process keeps of its parent's descriptors and terminal. */
#pragma once

#include <stddef.h>

/* Closes every descriptor but the standard three and `keep`, which it sorts. It skips -1. */
void netns_inherit_only(int *keep, size_t count);

/*
 * Puts the process out of reach of its terminal's signals, as setsid() would. It stays in the
 * session, because Linux may schedule each session as a group: a program that yields while it polls
 * would then never give its core to the fabric.
 */
void netns_leave_terminal(void);
