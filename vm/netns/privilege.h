/* The right to make namespaces, which an ordinary user has only inside a user namespace. */
#pragma once

#include "dataplane/base/error.h"

/*
 * Does nothing in a process that already has the privilege. Any other moves into a new user
 * namespace, keeping its user and group ids. Call it while the process has one thread.
 * `user_fd` is set to a descriptor for that namespace, or to -1.
 */
bool netns_gain_privilege(int *user_fd, GError **error);

/* Inside a user namespace: lets the programs that this process runs administer the network. */
bool netns_keep_network_privilege(GError **error);

/* As error_errno(), and adds the way out if errno means a refusal or a limit. */
bool netns_error(GError **error, const char *format, ...) G_GNUC_PRINTF(2, 3);
