/* The parts of `serve`, for commands that build on it. */
#pragma once

#include "control/cli/call.h"

extern const struct flag flag_serve_port, flag_serve_share, flag_serve_detach;

/*
 * Finds the fabric's server, or starts one as those flags say, and gives `announce` its record:
 * {"url", "port", "pid", "token", "token_file", "read_token", "read_token_file"}. If this process
 * is then the server, it returns only when that ends.
 */
bool serve_fabric(const struct call *call,
		  void (*announce)(const struct call *call, const json_t *record), GError **error);
