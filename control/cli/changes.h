/* What the commands share that break, mend and recable a running fabric. */
#pragma once

#include "control/cli/call.h"

extern const struct command command_link_down, command_link_up, command_link_set, command_link_flap,
	command_node_kill, command_node_start, command_audit, command_apply, command_patch_list,
	command_patch_connect, command_patch_disconnect, command_patch_swap, command_patch_mirror,
	command_patch_unmirror, command_patch_save, command_patch_load;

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
