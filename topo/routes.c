/*
 * Each table is a heading, a line for each LID, and a count. Whatever lies between tables, such as
 * a prompt or the tool's own warnings, is passed over:
 *
 *   Unicast lids [0x0-0x24] of switch Lid 3 guid 0x0002c90300200000 (leaf1):
 *     Lid  Out   Destination
 *          Port     Info
 *   0x0001 003 : (Channel Adapter portguid 0x0002c90300100001: 'h1 HCA-1')
 *   1 valid lids dumped
 */
#include "topo/routes.h"

#include <inttypes.h>
#include <string.h>

#include "topo/input.h"
#include "topo/lookup.h"
#include "topo/number.h"
#include "topo/read/lines.h"
#include "topo/route_lids.h"

enum {
	/* dump_fts prints about 800 MB for 10,000 ports. */
	MAX_FILE_MIB = 1024,
	UNSET = -1,
};

struct reader {
	struct topo *topo;
	const char *path;
	struct topo_route_lids *lids;
	unsigned line;
	unsigned *heading_lines; /* by node; 0 if it has no table */
	bool is_in_multicast;

	/* The table that is being read, if `node` is set. */
	const struct topo_node *node;
	int16_t ports[TOPO_MAX_LID + 1];
	unsigned top_lid;
};

/* Cuts the next word off `*text`. It is empty at the end of the line. */
static char *next_word(char **text)
{
	char *word = *text + strspn(*text, " \t");
	char *end = word + strcspn(word, " \t:)#");

	*text = *end ? end + 1 : end;
	*end = '\0';
	return word;
}

static bool starts_with(const char *text, const char *start)
{
	return g_ascii_strncasecmp(text, start, strlen(start)) == 0;
}

/* What follows the first `label` in `text`, or NULL. */
static char *after(char *text, const char *label)
{
	char *found = strcasestr(text, label);

	return found ? found + strlen(label) : NULL;
}

static bool fail_unfinished(const struct reader *reader, GError **error)
{
	return topo_fail(error,
			 "the table of %s stops before its 'lids dumped' line; dump it again",
			 reader->node->name);
}

static bool open_table(struct reader *reader, uint64_t guid, GError **error)
{
	const struct topo *topo = reader->topo;
	uint32_t node = topo_node_by_guid(topo, guid);

	if (node == TOPO_NONE || topo->nodes[node].type != TOPO_SWITCH)
		return topo_fail(
			error,
			"the topology has no switch with GUID 0x%016" PRIx64
			"; as the topology, give what ibnetdiscover prints on the same cluster",
			guid);
	if (reader->heading_lines[node])
		return topo_fail(error, "%s has a table on line %u already; keep one of them",
				 topo->nodes[node].name, reader->heading_lines[node]);
	reader->heading_lines[node] = reader->line;
	reader->node = &topo->nodes[node];
	reader->top_lid = 0;
	memset(reader->ports, UNSET, sizeof(reader->ports));
	return true;
}

static bool read_heading(struct reader *reader, char *text, GError **error)
{
	char *rest = after(text, "guid");
	uint64_t guid;

	if (reader->node)
		return fail_unfinished(reader, error);
	if (!rest)
		return topo_fail(error, "this heading lacks the switch's GUID; dump it again");
	reader->is_in_multicast = false;
	return topo_parse_guid(next_word(&rest), &guid, error) && open_table(reader, guid, error);
}

/* `dump_fts -n` prints no destinations, and none has a GUID that did not answer. */
static bool read_destination(struct reader *reader, unsigned lid, char *text, GError **error)
{
	char *rest = after(text, "portguid");
	uint64_t guid;

	if (!rest || !lid)
		return true;
	return topo_parse_guid(next_word(&rest), &guid, error) &&
	       (!guid || topo_route_lids_claim(reader->lids, reader->node->ports[0].subnet, lid,
					       guid, error));
}

static bool read_entry(struct reader *reader, char *text, GError **error)
{
	const struct topo_node *node = reader->node;
	unsigned lid, port;

	if (!topo_parse_number(next_word(&text), "a unicast LID", 0, TOPO_MAX_LID, &lid, error) ||
	    !topo_parse_number(next_word(&text), "the port", 0, TOPO_NO_ROUTE, &port, error))
		return false;
	if (port > node->port_count && port != TOPO_NO_ROUTE)
		return topo_fail(error, "%s has no port %u; the topology gives it %u ports",
				 node->name, port, node->port_count);
	if (reader->ports[lid] != UNSET)
		return topo_fail(error, "the table of %s has LID 0x%04x twice; keep one of them",
				 node->name, lid);
	reader->ports[lid] = (int16_t)port;
	reader->top_lid = MAX(reader->top_lid, lid);
	return read_destination(reader, lid, text, error);
}

static void close_table(struct reader *reader)
{
	GByteArray *table = g_byte_array_set_size(g_byte_array_new(), reader->top_lid + 1);

	for (unsigned lid = 0; lid < table->len; lid++)
		table->data[lid] =
			reader->ports[lid] == UNSET ? TOPO_NO_ROUTE : (uint8_t)reader->ports[lid];
	g_hash_table_insert(reader->topo->sm.policy.routes,
			    g_memdup2(&reader->node->guid, sizeof(uint64_t)), table);
	reader->node = NULL;
}

static bool is_remark(const char *text)
{
	return !*text || *text == '#' || starts_with(text, "Lid") || starts_with(text, "Port") ||
	       starts_with(text, "ibwarn:");
}

static bool read_line(struct reader *reader, char *text, GError **error)
{
	bool is_entry = starts_with(text, "0x");

	if (starts_with(text, "Unicast"))
		return read_heading(reader, text, error);
	if (!reader->node) {
		reader->is_in_multicast |= starts_with(text, "Multicast");
		return !is_entry || reader->is_in_multicast ||
		       topo_fail(error,
				 "this entry has no 'Unicast lids' heading above it; give the "
				 "whole output of dump_fts or ibroute");
	}
	if (is_entry)
		return read_entry(reader, text, error);
	if (is_remark(text))
		return true;
	if (!g_ascii_isdigit(*text) || !strcasestr(text, "dumped"))
		return topo_fail(error, "expected a LID and a port, such as '0x0001 003', not '%s'",
				 text);
	close_table(reader);
	return true;
}

static bool read_lines(struct reader *reader, char *text, GError **error)
{
	while (text && *text) {
		char *line = strsep(&text, "\n");

		reader->line++;
		if (!read_line(reader, g_strstrip(topo_plain_spaces(line)), error))
			return false;
	}
	if (reader->node)
		return fail_unfinished(reader, error);
	reader->line = 0;
	return g_hash_table_size(reader->topo->sm.policy.routes) ||
	       topo_fail(error, "it has no 'Unicast lids' table; give the output of dump_fts");
}

/* The manager may give such a LID to a port that the entry was never meant for. */
static unsigned drop_stray_entries(const struct reader *reader, const struct topo_node *node)
{
	GByteArray *table = g_hash_table_lookup(reader->topo->sm.policy.routes, &node->guid);
	unsigned count = 0;

	for (unsigned lid = 0; lid < table->len; lid++) {
		if (table->data[lid] != TOPO_NO_ROUTE &&
		    !topo_route_lids_has_owner(reader->lids, node->ports[0].subnet, lid)) {
			table->data[lid] = TOPO_NO_ROUTE;
			count++;
		}
	}
	return count;
}

static void review_switches(const struct reader *reader)
{
	const struct topo *topo = reader->topo;
	unsigned strays = 0, missing = 0;
	const char *example = NULL;

	for (uint32_t i = 0; i < topo->node_count; i++) {
		if (reader->heading_lines[i])
			strays += drop_stray_entries(reader, &topo->nodes[i]);
		else if (topo->nodes[i].type == TOPO_SWITCH && missing++ == 0)
			example = topo->nodes[i].name;
	}
	if (missing)
		topo_add_warning(
			reader->topo,
			"%s: no table for %u of the %u switches, such as %s; those get computed routes",
			reader->path, missing, topo->switch_count, example);
	if (strays)
		topo_add_warning(
			reader->topo,
			"%s: entries for LIDs that no port of the topology has are left out: %u",
			reader->path, strays);
}

static bool review(const struct reader *reader, GError **error)
{
	struct topo_end example;
	unsigned missing = topo_route_lids_missing(reader->lids, &example);
	bool has_any_lid = false;

	for (uint32_t i = 0; i < reader->topo->node_count; i++)
		has_any_lid |= reader->topo->nodes[i].ports[0].lid != 0;
	if (!has_any_lid)
		return topo_fail(error, "neither it nor the topology says which LIDs the switches "
					"have; run dump_fts without -n");
	if (missing)
		topo_add_warning(
			reader->topo,
			"%s: no LID for %u of the ports, such as %s; its tables do not lead there",
			reader->path, missing, topo_port_name(reader->topo, example).text);
	review_switches(reader);
	return true;
}

bool topo_load_routes(struct topo *topo, const char *path, GError **error)
{
	g_autofree char *text = topo_read_large_input(path, "routes", MAX_FILE_MIB, error);
	g_autofree char *shown = topo_printable(path);
	g_autoptr(topo_route_lids) lids = topo_route_lids_new(topo);
	g_autofree unsigned *heading_lines = g_new0(unsigned, topo->node_count);
	g_autofree struct reader *reader = g_new(struct reader, 1);

	*reader = (struct reader){ topo, shown, lids, .heading_lines = heading_lines };
	topo->sm.policy.routes = g_hash_table_new_full(topo_hash_guid, g_int64_equal, g_free,
						       (GDestroyNotify)g_byte_array_unref);
	return (text && read_lines(reader, text, error) && topo_route_lids_adopt(lids, error) &&
		review(reader, error)) ||
	       topo_fail_at(error, path, reader->line);
}
