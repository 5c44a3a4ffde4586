/* Lists of names as Slurm writes them: n[001-016,020],login[1-2]. */
#pragma once

#include <glib.h>

enum {
	TOPO_MAX_RANGE = 100000 /* names from one list */
};

/* Returns the names, at least one, or NULL. Of several ranges in a name the last moves fastest. */
GPtrArray *topo_expand(const char *list, GError **error);
