/* Where `patch save` keeps cablings. A name with a slash or a dot in it is a file's own path. */
#pragma once

#include "control/api/channel.h"

/* The names, in order. */
json_t *cablings_list(void);

/* Both return the path. A file is written whole or not at all. */
char *cablings_save(const char *name, const char *text, bool may_replace, GError **error);
char *cablings_find(const char *name, GError **error);
