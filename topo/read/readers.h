/*
 * One reader for each format, all filling an empty builder. A reader keeps `builder->place` at the
 * line that it is on, and its caller puts that before any error. Private to topo/.
 */
#pragma once

#include "topo/draft.h"

/*
 * Any generator spec or file.
 * A relative path starts beside the file `origin`, unless that is NULL.
 */
bool topo_read(struct topo_builder *builder, const char *spec_or_path, const char *origin,
	       GError **error);
char *topo_path_beside(const char *origin, const char *path);
/* A reader asks this before it opens a file that its text names. */
bool topo_may_read_files(const struct topo_builder *builder, const char *way_out, GError **error);

bool topo_read_yaml(struct topo_builder *builder, const char *text, GError **error);
/* The same after prompts and fences are taken out, and tabs made spaces. */
bool topo_read_pasted_yaml(struct topo_builder *builder, const char *text, GError **error);

/* What ibnetdiscover prints, and the dialect of it that people type for ibsim. */
bool topo_read_dump(struct topo_builder *builder, const char *text, GError **error);

/* What `ibnetdiscover -p` prints. */
bool topo_read_listing(struct topo_builder *builder, const char *text, GError **error);

bool topo_read_slurm(struct topo_builder *builder, const char *text, GError **error);

/* A cable list, which only its headings mark as one. */
bool topo_is_sheet(const char *text);
bool topo_read_sheet(struct topo_builder *builder, const char *text, GError **error);
