/* Arms a capture: gives a "capture" request, which stays the caller's, its output. */
#pragma once

#include "control/api/channel.h"

/* `path` is "-" for standard output. A request that is refused leaves the file as it was. */
json_t *capture_output_to_file(struct channel *channel, json_t *request, const char *path,
			       GError **error);

/* A line for each packet on standard output; `format` is "text" or "json". */
json_t *capture_output_as_lines(struct channel *channel, json_t *request, const char *format,
				GError **error);
