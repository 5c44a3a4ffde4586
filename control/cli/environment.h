/* The environment through which a program on a host sees that host's devices. */
#pragma once

#include "dataplane/base/error.h"

/*
 * Preloads the shim after the user's own libraries, and tells it the host. `addresses_path` is NULL
 * for a host that has namespaces.
 */
bool environment_set_for_host(const char *fabric_folder, const char *host,
			      const char *addresses_path, GError **error);

/* Undoes that, for programs that are to run in a guest. */
void environment_leave_host(void);

/* Beside the program, as in a build tree; in its prefix, even if moved; or where it was put. */
char *environment_find_shim(GError **error);

/* The path of this program. */
char *environment_own_program(void);
