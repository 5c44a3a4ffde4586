/* The machine's programs that a guest is made with, and what to install for each. */
#pragma once

#include "dataplane/base/error.h"

/* Each returns a path, or NULL and an error that names the package. */
char *qemu_find_emulator(GError **error);
/* One that is linked statically, as a guest starts without libraries. */
char *qemu_find_busybox(GError **error);
/* Looks in the sbin folders too, which an ordinary user's PATH leaves out. */
char *qemu_find_tool(const char *program, const char *package, GError **error);

/*
 * Runs `words` in `folder`, or here if that is NULL, and returns what it printed. The error of a
 * failure quotes its complaint.
 */
char *qemu_run_tool(const char *folder, const char *const *words, GError **error);
