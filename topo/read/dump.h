/*
 * A dump as its lines have it, before they are checked against each other. dump_parse.c or
 * listing_reader.c fills it, dump_names.c names its nodes, and dump_reader.c builds from it.
 * Private to topo/.
 */
#pragma once

#include "topo/draft.h"

#define TOPO_UNKNOWN_SPEED TOPO_SPEED_COUNT

/* One end's account of a cable. */
struct topo_dump_port {
	unsigned line;
	unsigned record;
	unsigned number;
	const char *peer_id;
	unsigned peer_port;
	const char *peer_description; /* as this line has it, or NULL */
	uint64_t guid, peer_guid;
	unsigned lid, lmc;
	enum topo_speed speed; /* or TOPO_UNKNOWN_SPEED */
	unsigned width;	       /* or 0 */
};

struct topo_dump_record {
	unsigned line;
	enum topo_node_type type;
	const char *id; /* what port lines call it: "S-" and the GUID, or a typed name */
	bool typed;	/* by a person: the id holds no GUID */
	const char *description;
	const char *alias; /* from a node name map, or NULL */
	uint64_t guid, port_guid, system_guid;
	unsigned vendor_id, device_id;
	unsigned lid, lmc; /* of a switch */
	unsigned port_count;
	unsigned first_port, listed_ports; /* among the dump's ports */

	const char *name;   /* its own, or its host's */
	const char *device; /* "mlx5_0" or ""; NULL unless a host owns it */
	uint32_t node;
};

struct topo_dump {
	struct topo_builder *builder;
	GArray *records; /* of struct topo_dump_record */
	GArray *ports;	 /* of struct topo_dump_port */
	GStringChunk *strings;
	unsigned unended_line; /* the last line if it lacks its LF, else 0 */
};

static inline struct topo_dump_record *topo_dump_record(const struct topo_dump *dump,
							unsigned index)
{
	return &g_array_index(dump->records, struct topo_dump_record, index);
}

static inline struct topo_dump_port *topo_dump_port(const struct topo_dump *dump, unsigned index)
{
	return &g_array_index(dump->ports, struct topo_dump_port, index);
}

/* dump_reader.c: builds from what `parse` finds in `text`. */
bool topo_dump_read(struct topo_builder *builder,
		    bool (*parse)(struct topo_dump *dump, const char *text, GError **error),
		    const char *text, GError **error);

/* dump_parse.c: what the lines of a dump and of a listing have in common. */
bool topo_dump_parse_lid(const char *text, unsigned *lid, GError **error);
bool topo_dump_check_port_count(unsigned count, GError **error);
bool topo_dump_fail_broken(const char *line, GError **error);
bool topo_dump_skip_line(struct topo_dump *dump, const char *line);

/* dump_names.c: sets each record's `name` and `device`. */
void topo_dump_name(struct topo_dump *dump);
