/* A file that a command makes in one piece, so that a failure leaves the old one as it was. */
#pragma once

#include "dataplane/base/error.h"

/* For before long work: fails if the file plainly could not be written. It touches nothing. */
bool output_file_check(const char *path, GError **error);

/* Whether writing one would replace the other. Neither need exist yet, and NULL is no file. */
bool output_file_is(const char *path, const char *other);

/* A symbolic link is followed. A device or a pipe is written to, and not replaced. */
bool output_file_write(const char *path, const char *text, GError **error);
