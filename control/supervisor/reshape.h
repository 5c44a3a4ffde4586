/* Turning the running fabric into another, touching only what differs. */
#pragma once

#include "control/supervisor/server.h"

/*
 * What a handler returns. `text` is the next topology, as YAML. Nothing changes if it is refused,
 * or if the call has "dry_run".
 */
json_t *reshape_to(struct api_call *call, const char *text, GError **error);
