/* The bytes of a file. It is alone in file.c, so that fuzzers can put their own in its place. */
#pragma once

#include <glib.h>

/* Returns `*size` bytes and room for one more, or NULL. `what` names the contents in a refusal. */
char *topo_read_file(const char *path, const char *what, unsigned max_mib, size_t *size,
		     GError **error);
