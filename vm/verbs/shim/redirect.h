/* Which paths lead into the host's folder: RDMA's part of /sys, and /dev/infiniband. */
#pragma once

#include <alloca.h>
#include <limits.h>
#include <stdbool.h>
#include <sys/types.h>

bool redirect_applies(const char *path);

/* For a path to which it applies. Fills in `buffer`, of PATH_MAX bytes, and returns it. */
const char *redirect_into(char *buffer, const char *path);

/* Any path, as the kernel should see it. It lasts until the calling function returns. */
#define REDIRECT(path) (redirect_applies(path) ? redirect_into(alloca(PATH_MAX), path) : (path))

/* To be called before opening a path: has the server update any counters there. */
void redirect_refresh_counters(const char *path);

/* If the host has a device file at `path`, returns its name and sets its number. Keeps errno. */
const char *redirect_find_device(const char *path, dev_t *number);
