/* Starts the machine's OpenSM on a fabric, with all of its files in the fabric's folder. */
#pragma once

#include "control/supervisor/supervisor.h"

/* For g_strv_contains() and completion. */
extern const char *const opensm_engines[];

/* `routing` is a list with commas, and `arguments` is as a shell takes it. Either may be NULL. */
bool opensm_check(const char *routing, const char *arguments, GError **error);

/* One for each subnet. Returns what the supervisor's call "start" needs to wait for them. */
json_t *opensm_start(const struct supervisor_options *options, const char *arguments,
		     GError **error);

/* Adds to that call's report the log, and a notice if another engine made the tables. */
void opensm_amend_report(const struct supervisor_options *options, const json_t *managers,
			 json_t *report);
