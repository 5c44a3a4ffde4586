/* The kernel's settings under /proc, and the values that every host has. */
#pragma once

#include "dataplane/base/error.h"

/* Sets errno on failure. */
bool setting_write(const char *path, const char *value);

/* -1 if there is no such setting. */
long setting_number(const char *path);

/* For a new network namespace, the calling thread's, before it has interfaces. */
bool setting_apply_to_host(GError **error);

/* Whether the calling thread's network namespace forwards IPv4 and IPv6. */
bool setting_forward(bool is_on, GError **error);
