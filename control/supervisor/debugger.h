/* Pausing a fabric, its breakpoints, and the one packet that is being followed. */
#pragma once

#include "control/supervisor/server.h"

api_handler api_debugger, api_pause, api_step, api_resume, api_break_add, api_break_clear;
api_handler api_why;

/* Fails while the fabric is paused, if the call would have to wait for packets. */
bool debugger_admits(const struct api_call *call, const char *name, GError **error);

/* For a process that has started anew. */
void debugger_restore(struct process *process);
