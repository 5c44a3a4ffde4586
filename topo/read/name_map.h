/* The node name map of the InfiniBand tools, with lines of 0xGUID "name". Private to topo/. */
#pragma once

#include "topo/draft.h"

/* Reads the file into `builder->name_map`. An error has the file's name and line before it. */
bool topo_name_map_read(struct topo_builder *builder, const char *path, GError **error);
void topo_name_map_free(struct topo_name_map *map);

/* The name for `guid`, or NULL. `map` may be NULL too. */
const char *topo_name_map_find(struct topo_name_map *map, uint64_t guid);

/* A site's map names nodes that are not in every dump, so only one that names none is suspect. */
void topo_name_map_warn_if_idle(struct topo_builder *builder);
