/* The way in: a generator spec or a file becomes a checked topology. See docs/topologies.md. */
#pragma once

#include "topo/error.h"
#include "topo/model.h"

#define TOPO_DEFAULT_SPEC "fat-tree:k=4"

/* Takes a spec such as "ring:switches=5", or the path of a file in any format that we read. */
struct topo *topo_load(const char *spec_or_path, GError **error);
/* The same, with the names in the node name map at `map_path`, unless that is NULL. */
struct topo *topo_load_named(const char *spec_or_path, const char *map_path, GError **error);

/* Reads the contents of a file. `name` stands for its path, in messages and for `from:`. */
struct topo *topo_load_text(const char *text, const char *name, GError **error);

/* For what a client has sent: a spec, or the contents of a file that names no other file. */
struct topo *topo_load_sealed(const char *spec_or_text, const char *name, GError **error);
