/* What the commands share that break, mend and recable a running fabric. */
#pragma once

#include "control/cli/call.h"

extern const struct flag flag_no_wait, flag_dry_run, flag_link_speed, flag_link_width;

/* The supervisor's call of the command's own name, with each operand under one of `keys`. */
json_t *changes_request(const struct call *call, const char *const *keys);

/* Sends it, reports the answer, and returns the exit status. Takes over `request`. */
int changes_make(const struct call *call, json_t *request, void (*show)(const json_t *report),
		 GError **error);

/* For the reports of `apply` and `patch`. */
void changes_show_plan(const json_t *report);
/* Makes the change that takes "topology", with that of `source`. */
int changes_send_topology(const struct call *call, const char *source, GError **error);
