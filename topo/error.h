/* Failures of topo/. Each is bad input, and its message names the place, cause and way out. */
#pragma once

#include <glib.h>
#include <stdarg.h>
#include <stdbool.h>

#define TOPO_ERROR topo_error_quark()
GQuark topo_error_quark(void);

enum topo_error {
	TOPO_ERROR_INPUT = 2, /* the exit status that it leads to */
};

/* Sets `error` and returns false. */
bool topo_fail(GError **error, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Refuses `typo`, a `what`, and offers the nearest of the NULL-ended `names`, or all of them. */
bool topo_fail_unknown(GError **error, const char *what, const char *typo,
		       const char *const *names);

/* Puts "file:line: " before the message and returns false. Line 0 or a NULL file is left out. */
bool topo_fail_at(GError **error, const char *file, unsigned line);

/* `text`, such as a path, as one line of UTF-8. */
char *topo_printable(const char *text);

/* Formats a message that may quote any input, yet is one short line of UTF-8. */
char *topo_format_message(const char *format, va_list arguments) G_GNUC_PRINTF(1, 0);
