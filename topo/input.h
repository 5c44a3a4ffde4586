/* The one door for files: whatever way they were saved, readers see 8-bit lines ending in LF. */
#pragma once

#include <glib.h>

/* Each returns the text, or NULL. Line numbers are those of the file. */
char *topo_read_input(const char *path, GError **error);
char *topo_read_large_input(const char *path, const char *what, unsigned max_mib, GError **error);
char *topo_decode_input(const char *bytes, size_t size, GError **error);
