/* Names from descriptions, where these tell nodes apart, and from GUIDs where they do not. */
#include <inttypes.h>
#include <string.h>

#include "topo/names.h"
#include "topo/read/dump.h"
#include "topo/read/pattern.h"

struct patterns {
	GRegex *adapter;
	GRegex *managed_switch;
	GRegex *factory;
};

#define ADAPTER "^\\h*(\\S+)\\h+(" TOPO_DEVICE_PATTERN ")\\h*$"
/* The chips of a director switch share a name, and differ in their leaf or spine slot. */
#define MANAGED_SWITCH "^MF0;([^:]*):(?:[^/]*(/[LS]\\d+)/)?"
#define FACTORY \
	"^(?=.*\\S\\h+\\S).*\\b(?:Mellanox|NVIDIA|Voltaire|QLogic|SilverStorm|Topspin|Cisco)\\b"

/* Returns NULL if no name comes of it. */
static const char *make_name(struct topo_dump *dump, const char *text)
{
	g_autofree char *name = topo_name_from_text(text);

	return topo_check_name(name, NULL) ? g_string_chunk_insert(dump->strings, name) : NULL;
}

static bool has_host(const struct topo_dump_record *record)
{
	return record->type == TOPO_ADAPTER && !strcasestr(record->description, "Aggregation Node");
}

/*
 * A map may give the adapters of a host one name.
 * Their descriptions or ids then tell them apart.
 */
static const char *unnamed_device(struct topo_dump *dump, const struct patterns *patterns,
				  const struct topo_dump_record *record)
{
	g_auto(GStrv) own =
		record->alias ? topo_pattern_match(patterns->adapter, record->description) : NULL;
	g_autofree char *device = g_strconcat(own ? own[2] : "", " ", record->id, NULL);

	return record->alias ? g_string_chunk_insert(dump->strings, device) : "";
}

/* Sets the name that the record would like, or NULL. */
static void propose(struct topo_dump *dump, const struct patterns *patterns,
		    struct topo_dump_record *record)
{
	const char *text = record->alias ?: record->typed ? record->id : record->description;
	g_auto(GStrv) adapter =
		has_host(record) ? topo_pattern_match(patterns->adapter, text) : NULL;
	g_auto(GStrv) managed = topo_pattern_match(patterns->managed_switch, text);
	g_autofree char *chip = managed ? g_strconcat(managed[1], managed[2], NULL) : NULL;

	if (has_host(record))
		record->device = adapter ? g_string_chunk_insert(dump->strings, adapter[2])
					 : unnamed_device(dump, patterns, record);
	if (adapter || chip)
		record->name = make_name(dump, adapter ? adapter[1] : chip);
	else if (record->typed ||
		 (text != record->id && !g_regex_match(patterns->factory, text, 0, NULL)))
		record->name = make_name(dump, text);
}

/* What must be unique for a record to keep its name: adapters of one host differ in device. */
static const char *identity(struct topo_dump *dump, const struct topo_dump_record *record)
{
	g_autofree char *both =
		record->device ? g_strconcat(record->name, " ", record->device, NULL) : NULL;

	return both ? g_string_chunk_insert(dump->strings, both) : record->name;
}

static unsigned uses_of(GHashTable *uses, const char *name)
{
	return GPOINTER_TO_UINT(g_hash_table_lookup(uses, name));
}

static void count_use(GHashTable *uses, const char *name)
{
	g_hash_table_insert(uses, (char *)name, GUINT_TO_POINTER(uses_of(uses, name) + 1));
}

static const char *fallback_name(struct topo_dump *dump, const struct topo_dump_record *record)
{
	static const char *const kinds[] = {
		[TOPO_SWITCH] = "switch",
		[TOPO_ADAPTER] = "aggregation",
		[TOPO_ROUTER] = "router",
	};
	const char *kind = record->device ? "host" : kinds[record->type];
	g_autofree char *name = record->guid ? g_strdup_printf("%s-%016" PRIx64, kind, record->guid)
					     : g_strdup_printf("%s-line%u", kind, record->line);

	return g_string_chunk_insert(dump->strings, name);
}

static void settle(struct topo_dump *dump)
{
	g_autoptr(GHashTable) uses = topo_name_table_new();

	for (unsigned i = 0; i < dump->records->len; i++) {
		const struct topo_dump_record *record = topo_dump_record(dump, i);

		if (record->name)
			count_use(uses, identity(dump, record));
		/* A host keeps its name against a switch. */
		if (record->name && record->device)
			count_use(uses, record->name);
	}
	for (unsigned i = 0; i < dump->records->len; i++) {
		struct topo_dump_record *record = topo_dump_record(dump, i);

		if (!record->name || uses_of(uses, identity(dump, record)) > 1)
			record->name = fallback_name(dump, record);
	}
}

void topo_dump_name(struct topo_dump *dump)
{
	g_autoptr(GRegex) adapter = topo_pattern_new(ADAPTER);
	g_autoptr(GRegex) managed_switch = topo_pattern_new(MANAGED_SWITCH);
	g_autoptr(GRegex) factory = topo_pattern_new(FACTORY);
	struct patterns patterns = { adapter, managed_switch, factory };

	for (unsigned i = 0; i < dump->records->len; i++)
		propose(dump, &patterns, topo_dump_record(dump, i));
	settle(dump);
}
