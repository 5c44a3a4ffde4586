/*
 * Failures that a person will read. The function returns false or NULL and sets a GError whose
 * message names the cause, the place and the way out. Packet code has `enum drop` instead.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>

#define IBEMU_ERROR ibemu_error_quark()
GQuark ibemu_error_quark(void);

/* The values are the exit statuses that they lead to. */
enum ibemu_error {
	IBEMU_ERROR_FAILED = 1, /* the fabric or the machine */
	IBEMU_ERROR_INPUT = 2,	/* a wrong call or bad input */
};

/* Each sets `error` and returns false. error_errno() appends ": " and the text of errno. */
bool error_failed(GError **error, const char *format, ...) G_GNUC_PRINTF(2, 3);
bool error_input(GError **error, const char *format, ...) G_GNUC_PRINTF(2, 3);
bool error_errno(GError **error, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* "cannot write PATH", and the text of errno. It is bad input, unless the machine is to blame. */
bool error_unwritable(GError **error, const char *path);
