/* The words of the fault command, which `sim --at` takes too. */
#pragma once

#include "control/cli/call.h"

/* From a call of `command_fault` to the request "fault-add", "fault-list" or "fault-clear". */
json_t *fault_request(const struct call *call, GError **error);
