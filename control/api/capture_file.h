/* Opening the file that a capture writes, which no other capture may have at the same time. */
#pragma once

#include <sys/types.h>

#include "dataplane/base/error.h"

/*
 * Returns a descriptor or -1. A regular file is emptied, and stays locked until every copy of the
 * descriptor is closed, in whichever process. `mode` is for a file that does not exist yet.
 */
int capture_file_open(const char *path, mode_t mode, GError **error);
