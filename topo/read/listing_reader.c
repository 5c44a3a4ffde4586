/*
 * What `ibnetdiscover -p` prints: a line for each port, which tells of both ends of its cable.
 *
 *   SW  19  1 0x00066a00ec002dea 4x QDR - CA  29  1 0x001175000077f3b6 ( 'leaf1' - 'h1 HCA-1' )
 *   SW  19  2 0x00066a00ec002dea 4x SDR                                    'leaf1'
 */
#include <inttypes.h>
#include <string.h>

#include "topo/names.h"
#include "topo/number.h"
#include "topo/read/dump.h"
#include "topo/read/lines.h"
#include "topo/read/name_map.h"
#include "topo/read/pattern.h"
#include "topo/read/readers.h"

enum {
	/* Connect-IB numbers the GUIDs of its ports in eights; other adapters in ones. */
	WIDE_GUID_STEP = 8
};

enum pattern {
	CABLED,
	UNCABLED,
	BROKEN,
	PATTERN_COUNT,
};

#define END "(SW|CA|RT)\\h*(\\d+)\\h+(\\d+)\\h+(0x[0-9a-f]{1,16})"
#define RATE "\\h+(\\S+)\\h+([^\\h']+)\\h*"
#define BETWEEN_DESCRIPTIONS "' - '"

static const char *const sources[PATTERN_COUNT] = {
	[CABLED] = "^" END RATE "-\\h*" END "\\h*\\(\\h*'(.*?)'\\h+-\\h+'(.*)'\\h*\\)$",
	[UNCABLED] = "^" END RATE "'(.*)'$",
	[BROKEN] = "^(?:SW|CA|RT)\\h+\\d",
};

enum group {
	NEAR = 1,
	WIDTH = NEAR + 4,
	SPEED,
	FAR,
	DESCRIPTIONS = FAR + 4,
};

/* What has one GUID in a listing: a switch, or one port of an adapter or router. */
struct owner {
	uint64_t guid;
	unsigned line;
	enum topo_node_type type;
	unsigned lid;
	const char *description;
	bool is_vague;	/* its line has BETWEEN_DESCRIPTIONS more than once */
	GArray *claims; /* of struct claim */
	const char *id; /* of its record */
};

/* What the lines say of one port. */
struct claim {
	unsigned line;
	bool is_own; /* the line starts with this port */
	unsigned number;
	struct owner *peer; /* NULL without a cable */
	unsigned peer_port;
	struct topo_link link;
};

struct reader {
	struct topo_dump *dump;
	GRegex *patterns[PATTERN_COUNT];
	GPtrArray *owners;
	GHashTable *by_guid;
	unsigned claim_count;
};

static void free_owner(void *owner)
{
	g_array_unref(((struct owner *)owner)->claims);
	g_free(owner);
}

static struct claim *claim_at(const struct owner *owner, unsigned index)
{
	return &g_array_index(owner->claims, struct claim, index);
}

/* Where a line can be parted in two ways, taking the first may cut a description short. */
static bool tells_more(const struct owner *seen, const struct owner *known)
{
	if (!known->description)
		return true;
	return known->is_vague &&
	       (!seen->is_vague || strlen(seen->description) > strlen(known->description));
}

static struct owner *find_owner(struct reader *reader, const struct owner *seen, GError **error)
{
	struct owner *owner = g_hash_table_lookup(reader->by_guid, &seen->guid);

	if (!owner && !topo_check_node_count(reader->owners->len + 1, error))
		return NULL;
	if (!owner) {
		owner = g_memdup2(seen, sizeof(*seen));
		owner->description = NULL;
		owner->claims = g_array_new(false, false, sizeof(struct claim));
		g_ptr_array_add(reader->owners, owner);
		g_hash_table_insert(reader->by_guid, &owner->guid, owner);
	}
	if (tells_more(seen, owner)) {
		owner->description =
			g_string_chunk_insert(reader->dump->strings, seen->description);
		owner->is_vague = seen->is_vague;
	}
	return owner;
}

#define ONE_GUID "a GUID belongs to one node, so correct or remove one of the lines"

static bool check_owner(const struct owner *owner, const struct owner *seen, GError **error)
{
	if (owner->type == seen->type && owner->lid == seen->lid &&
	    (seen->is_vague || strcmp(owner->description, seen->description) == 0))
		return true;
	return topo_fail(error,
			 "0x%016" PRIx64
			 " is '%s' with LID %u here, but '%s' with LID %u on line %u; " ONE_GUID,
			 owner->guid, seen->description, seen->lid, owner->description, owner->lid,
			 owner->line);
}

static bool add_claim(struct reader *reader, struct owner *owner, struct claim claim,
		      GError **error)
{
	for (unsigned i = 0; i < owner->claims->len; i++) {
		struct claim *old = claim_at(owner, i);

		if (old->number != claim.number && owner->type == TOPO_SWITCH)
			continue;
		if (old->number != claim.number || old->peer != claim.peer ||
		    old->peer_port != claim.peer_port)
			return topo_fail(error,
					 "port %u of 0x%016" PRIx64
					 " is at another place on line %u; " ONE_GUID,
					 claim.number, owner->guid, old->line);
		if (old->is_own && claim.is_own)
			return topo_fail(error,
					 "this port is also on line %u; keep one listing to a file",
					 old->line);
		if (claim.is_own)
			*old = claim;
		return true;
	}
	g_array_append_val(owner->claims, claim);
	return topo_dump_check_port_count(++reader->claim_count, error);
}

/* `groups` are those of END. */
static bool read_end(char **groups, struct owner *seen, unsigned *port, GError **error)
{
	seen->type = topo_same_name(groups[0], "SW")   ? TOPO_SWITCH
		     : topo_same_name(groups[0], "RT") ? TOPO_ROUTER
						       : TOPO_ADAPTER;
	return topo_dump_parse_lid(groups[1], &seen->lid, error) &&
	       topo_parse_number(groups[2], "the port", 1, TOPO_MAX_PORTS, port, error) &&
	       topo_parse_guid(groups[3], &seen->guid, error);
}

static bool read_rate(char **groups, struct topo_link *link, GError **error)
{
	*link = (struct topo_link){ .speed = TOPO_UNKNOWN_SPEED };
	return (*groups[WIDTH] == '?' || topo_link_parse_width(link, groups[WIDTH], error)) &&
	       (*groups[SPEED] == '?' || topo_link_parse_speed(link, groups[SPEED], error));
}

static bool read_port(struct reader *reader, char **groups, unsigned end_count, GError **error)
{
	unsigned line = reader->dump->builder->place.line, ports[2] = { 0 };
	char **descriptions = groups + (end_count == 2 ? DESCRIPTIONS : FAR);
	struct owner seen[2], *owners[2] = { 0 };
	struct topo_link link = { 0 };

	if (end_count == 2 && !read_rate(groups, &link, error))
		return false;
	for (unsigned i = 0; i < end_count; i++) {
		seen[i] = (struct owner){
			.line = line,
			.description = descriptions[i],
			.is_vague = end_count == 2 && strstr(descriptions[1], BETWEEN_DESCRIPTIONS),
		};
		if (!read_end(groups + (i ? FAR : NEAR), &seen[i], &ports[i], error) ||
		    !(owners[i] = find_owner(reader, &seen[i], error)))
			return false;
	}
	for (unsigned i = 0; i < end_count; i++)
		if (!add_claim(
			    reader, owners[i],
			    (struct claim){ line, i == 0, ports[i], owners[!i], ports[!i], link },
			    error) ||
		    !check_owner(owners[i], &seen[i], error))
			return false;
	return true;
}

static bool read_line(void *context, char *line, GError **error)
{
	struct reader *reader = context;

	for (enum pattern kind = 0; kind < PATTERN_COUNT; kind++) {
		g_auto(GStrv) groups = topo_pattern_match(reader->patterns[kind], line);

		if (groups && kind == BROKEN)
			return topo_dump_fail_broken(line, error);
		if (groups)
			return read_port(reader, groups, kind == CABLED ? 2 : 1, error);
	}
	return topo_dump_skip_line(reader->dump, line);
}

/* The ports of one adapter come to lie side by side. */
static int compare_owners(const void *a, const void *b)
{
	const struct owner *x = *(struct owner *const *)a, *y = *(struct owner *const *)b;

	return (x->guid > y->guid) - (x->guid < y->guid);
}

/* A listing has no node GUIDs, so only their description and neighbouring GUIDs join two ports. */
static bool share_a_node(const struct owner *a, const struct owner *b)
{
	unsigned first = claim_at(a, 0)->number, second = claim_at(b, 0)->number;
	uint64_t step = b->guid - a->guid;

	return a->type != TOPO_SWITCH && a->type == b->type && first < second &&
	       (step == second - first || step == WIDE_GUID_STEP * (second - first)) &&
	       strcmp(a->description, b->description) == 0;
}

/* A map has node GUIDs, which on many adapters lie just below that of port 1. */
static const char *find_alias(const struct reader *reader, const struct owner *owner)
{
	struct topo_name_map *map = reader->dump->builder->name_map;
	uint64_t below = owner->guid - claim_at(owner, 0)->number;
	const char *alias = topo_name_map_find(map, owner->guid);

	if (alias || owner->type == TOPO_SWITCH || g_hash_table_contains(reader->by_guid, &below))
		return alias;
	return topo_name_map_find(map, below);
}

static void add_record(const struct reader *reader, const struct owner *owner)
{
	struct topo_dump *dump = reader->dump;
	g_autofree char *id = g_strdup_printf("%c-%016" PRIx64, "SHR"[owner->type], owner -> guid);
	struct topo_dump_record record = {
		.line = owner->line,
		.type = owner->type,
		.id = g_string_chunk_insert(dump->strings, id),
		.description = owner->description,
		.alias = find_alias(reader, owner),
		.guid = owner->guid,
		.lid = owner->lid,
		.first_port = dump->ports->len,
	};

	g_array_append_val(dump->records, record);
}

/* The port joins the newest record. Its peer has no id yet, so `peers` keeps that for later. */
static void add_port(struct topo_dump *dump, const struct owner *owner, const struct claim *claim,
		     GPtrArray *peers)
{
	struct topo_dump_record *record = topo_dump_record(dump, dump->records->len - 1);
	struct topo_dump_port port = {
		.line = claim->line,
		.record = dump->records->len - 1,
		.number = claim->number,
		.peer_port = claim->peer_port,
		.guid = owner->guid,
		.lid = owner->lid,
		.speed = claim->link.speed,
		.width = claim->link.width,
	};

	record->port_count = MAX(record->port_count, claim->number);
	if (!claim->peer)
		return;
	if (!claim->is_own)
		topo_warn(
			dump->builder,
			(struct topo_place){ dump->builder->place.file, claim->line },
			"port %u of '%s' has no line of its own; if the listing is cut short or filtered, cables may be missing",
			claim->number, owner->description);
	record->listed_ports++;
	g_array_append_val(dump->ports, port);
	g_ptr_array_add(peers, claim->peer);
}

static void make_records(const struct reader *reader)
{
	struct topo_dump *dump = reader->dump;
	g_autoptr(GPtrArray) peers = g_ptr_array_new();

	g_ptr_array_sort(reader->owners, compare_owners);
	for (unsigned i = 0; i < reader->owners->len; i++) {
		struct owner *owner = reader->owners->pdata[i];

		if (i == 0 || !share_a_node(reader->owners->pdata[i - 1], owner))
			add_record(reader, owner);
		owner->id = topo_dump_record(dump, dump->records->len - 1)->id;
		for (unsigned j = 0; j < owner->claims->len; j++)
			add_port(dump, owner, claim_at(owner, j), peers);
	}
	for (unsigned i = 0; i < peers->len; i++)
		topo_dump_port(dump, i)->peer_id = ((const struct owner *)peers->pdata[i])->id;
}

static bool parse(struct topo_dump *dump, const char *text, GError **error)
{
	g_autoptr(GPtrArray) owners = g_ptr_array_new_with_free_func(free_owner);
	g_autoptr(GHashTable) by_guid = g_hash_table_new(topo_hash_guid, g_int64_equal);
	struct reader reader = { .dump = dump, .owners = owners, .by_guid = by_guid };
	bool done;

	topo_patterns_new(reader.patterns, sources, PATTERN_COUNT);
	done = topo_read_lines(dump->builder, text, read_line, &reader, error);
	topo_patterns_free(reader.patterns, PATTERN_COUNT);
	if (done)
		make_records(&reader);
	return done;
}

bool topo_read_listing(struct topo_builder *builder, const char *text, GError **error)
{
	return topo_dump_read(builder, parse, text, error);
}
