#include "topo/read/name_map.h"

#include <inttypes.h>
#include <string.h>

#include "topo/input.h"
#include "topo/number.h"
#include "topo/read/lines.h"

enum {
	MAX_ENTRIES = 500000
};

struct entry {
	uint64_t guid;
	unsigned line;
	char name[];
};

struct topo_name_map {
	const char *file;
	GHashTable *entries; /* by GUID */
	bool has_named;
};

static bool add_entry(struct topo_builder *builder, uint64_t guid, const char *name, GError **error)
{
	GHashTable *entries = builder->name_map->entries;
	struct entry *entry = g_hash_table_lookup(entries, &guid);
	size_t size = strlen(name) + 1;

	if (entry)
		return strcmp(entry->name, name) == 0 ||
		       topo_fail(error, "line %u calls 0x%016" PRIx64 " \"%s\"; keep one name",
				 entry->line, guid, entry->name);
	if (g_hash_table_size(entries) == MAX_ENTRIES)
		return topo_fail(error, "more than %d names; keep those of this fabric",
				 MAX_ENTRIES);
	entry = g_malloc(sizeof(*entry) + size);
	entry->guid = guid;
	entry->line = builder->place.line;
	memcpy(entry->name, name, size);
	return g_hash_table_insert(entries, &entry->guid, entry);
}

/* The name in `rest`, with or without quotes; NULL if it is missing, or more follows it. */
static const char *cut_name(char *rest)
{
	bool is_quoted = *rest == '"';
	char *name = rest + is_quoted, *end = name + strcspn(name, is_quoted ? "\"" : "#");

	if (is_quoted && (!*end || !strchr("#", end[1 + strspn(end + 1, " \t")])))
		return NULL;
	*end = '\0';
	return *g_strstrip(name) ? name : NULL;
}

static bool read_line(void *context, char *line, GError **error)
{
	size_t size = strcspn(topo_plain_spaces(line), " \t\"#");
	g_autofree char *number = g_strndup(line, size);
	const char *name;
	uint64_t guid;

	if (!topo_parse_guid(number, &guid, *number == '0' ? error : NULL))
		return *number != '0' && topo_skip_line(context, line);
	name = cut_name(g_strchug(line + size));
	if (!name)
		return topo_fail(error, "expected one name after the GUID, as in %s \"leaf1\"",
				 number);
	return add_entry(context, guid, name, error);
}

bool topo_name_map_read(struct topo_builder *builder, const char *path, GError **error)
{
	g_autofree char *text = topo_read_input(path, error);
	struct topo_name_map *map = builder->name_map = g_new0(struct topo_name_map, 1);

	topo_begin_file(builder, path);
	map->file = builder->place.file;
	map->entries = g_hash_table_new_full(topo_hash_guid, g_int64_equal, NULL, g_free);
	if (!text || !topo_survey_lines(builder, text, error) ||
	    !topo_read_lines(builder, text, read_line, builder, error))
		return topo_fail_at(error, builder->place.file, builder->place.line);
	builder->place = (struct topo_place){ 0 };
	return true;
}

void topo_name_map_free(struct topo_name_map *map)
{
	if (map)
		g_hash_table_unref(map->entries);
	g_free(map);
}

const char *topo_name_map_find(struct topo_name_map *map, uint64_t guid)
{
	const struct entry *entry = map && guid ? g_hash_table_lookup(map->entries, &guid) : NULL;

	if (!entry)
		return NULL;
	map->has_named = true;
	return entry->name;
}

void topo_name_map_warn_if_idle(struct topo_builder *builder)
{
	if (builder->name_map && !builder->name_map->has_named)
		topo_warn(builder, (struct topo_place){ 0 },
			  "%s names no node here; it applies to the node GUIDs in a dump",
			  builder->name_map->file);
}
