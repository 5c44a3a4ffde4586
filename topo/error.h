/* Failures of topo/. Each is bad input, and its message names the place, cause and way out. */
#pragma once

#include <glib.h>
#include <stdbool.h>

#define TOPO_ERROR topo_error_quark()
GQuark topo_error_quark(void);

enum topo_error {
	TOPO_ERROR_INPUT = 2, /* the exit status that it leads to */
};

/* Sets `error` and returns false. */
bool topo_fail(GError **error, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Puts "file:line: " before the message of `error`, and returns false. */
bool topo_fail_at(GError **error, const char *file, unsigned line);
