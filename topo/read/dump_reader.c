/* From a dump's records to nodes and cables. A cable is listed at both ends, which must agree. */
#include <string.h>

#include "topo/lookup.h"
#include "topo/names.h"
#include "topo/read/dump.h"

enum {
	NODE_DESCRIPTION_SIZE = 64
};

static bool index_records(const struct topo_dump *dump, GHashTable *by_id, GError **error)
{
	for (unsigned i = 0; i < dump->records->len; i++) {
		struct topo_dump_record *record = topo_dump_record(dump, i);
		const struct topo_dump_record *other = g_hash_table_lookup(by_id, record->id);

		dump->builder->place.line = record->line;
		if (other)
			return topo_fail(
				error,
				"\"%s\" is also described on line %u; keep one record for each node, and one dump to a file",
				record->id, other->line);
		g_hash_table_insert(by_id, (char *)record->id, record);
	}
	return true;
}

static void copy_ports(const struct topo_dump *dump, const struct topo_dump_record *record,
		       struct topo_port *ports)
{
	if (record->type == TOPO_SWITCH) {
		ports[0].guid = record->port_guid;
		ports[0].lid = (uint16_t)record->lid;
		ports[0].lmc = (uint8_t)record->lmc;
		return;
	}
	for (unsigned i = 0; i < record->listed_ports; i++) {
		const struct topo_dump_port *port = topo_dump_port(dump, record->first_port + i);

		ports[port->number].guid = port->guid;
		ports[port->number].lid = (uint16_t)port->lid;
		ports[port->number].lmc = (uint8_t)port->lmc;
	}
}

static bool add_node(const struct topo_dump *dump, struct topo_dump_record *record, GError **error)
{
	struct topo_builder *builder = dump->builder;
	struct topo_node *node;

	builder->place.line = record->line;
	record->node = record->device
			       ? topo_add_adapter(builder, record->name, record->port_count, error)
			       : topo_add_node(builder, record->type, record->name,
					       record->port_count, error);
	if (record->node == TOPO_NONE)
		return false;
	topo_origin_of(builder, record->node)->discovered = true;
	node = &builder->topo->nodes[record->node];
	g_free(node->description);
	node->description = g_strdup(record->description);
	node->guid = record->guid;
	node->system_guid = record->system_guid;
	node->vendor_id = record->vendor_id;
	node->device_id = (uint16_t)record->device_id;
	copy_ports(dump, record, node->ports);
	return true;
}

/* Switches first, and a host's adapters by device, whatever order they were discovered in. */
static int compare_records(const void *a, const void *b)
{
	const struct topo_dump_record *x = *(struct topo_dump_record *const *)a;
	const struct topo_dump_record *y = *(struct topo_dump_record *const *)b;

	if (x->type != y->type)
		return (int)x->type - (int)y->type;
	if (x->device && y->device && topo_same_name(x->name, y->name))
		return topo_compare_names(x->device, y->device);
	return topo_compare_names(x->name, y->name);
}

static bool add_nodes(const struct topo_dump *dump, GError **error)
{
	g_autoptr(GPtrArray) order = g_ptr_array_sized_new(dump->records->len);

	for (unsigned i = 0; i < dump->records->len; i++)
		g_ptr_array_add(order, topo_dump_record(dump, i));
	g_ptr_array_sort(order, compare_records);
	for (unsigned i = 0; i < order->len; i++)
		if (!add_node(dump, order->pdata[i], error))
			return false;
	return true;
}

static bool fail_no_record(const struct topo_dump *dump, const struct topo_dump_port *port,
			   GError **error)
{
	g_autofree const char **ids = g_new0(const char *, dump->records->len + 1);
	const char *nearest = NULL;

	for (unsigned i = 0; i < dump->records->len; i++)
		ids[i] = topo_dump_record(dump, i)->id;
	if (topo_dump_record(dump, port->record)->typed)
		nearest = topo_nearest_name(port->peer_id, ids);
	if (nearest)
		return topo_fail(error,
				 "\"%s\" is not described; add its record, or did you mean \"%s\"?",
				 port->peer_id, nearest);
	return topo_fail(error, "\"%s\" is not described; if the file is cut short, save it again",
			 port->peer_id);
}

/* The other end's line for the same cable. */
static struct topo_dump_port *find_far_end(const struct topo_dump *dump, GHashTable *by_id,
					   const struct topo_dump_port *port, GError **error)
{
	const struct topo_dump_record *peer = g_hash_table_lookup(by_id, port->peer_id);
	const char *id = topo_dump_record(dump, port->record)->id;

	if (!peer) {
		fail_no_record(dump, port, error);
		return NULL;
	}
	for (unsigned i = 0; i < peer->listed_ports; i++) {
		struct topo_dump_port *far = topo_dump_port(dump, peer->first_port + i);

		if (far->number != port->peer_port)
			continue;
		if (far->peer_port == port->number && strcmp(far->peer_id, id) == 0)
			return far;
		topo_fail(
			error,
			"this cable leads to \"%s\"[%u], but line %u cables that port to \"%s\"[%u]; correct one of them",
			peer->id, far->number, far->line, far->peer_id, far->peer_port);
		return NULL;
	}
	topo_fail(
		error,
		"this cable leads to \"%s\"[%u], but the record on line %u does not list that port; list each cable at both ends, or save a file that was cut short again",
		peer->id, port->peer_port, peer->line);
	return NULL;
}

/* A link trains to what both ends can do. */
static struct topo_link agree_on_link(const struct topo_dump *dump, const struct topo_dump_port *a,
				      const struct topo_dump_port *b, const char *name)
{
	struct topo_builder *builder = dump->builder;
	struct topo_link link = TOPO_DEFAULT_LINK;
	bool both_speeds = a->speed != TOPO_UNKNOWN_SPEED && b->speed != TOPO_UNKNOWN_SPEED;
	bool both_widths = a->width && b->width;

	if (a->width || b->width)
		link.width = both_widths ? MIN(a->width, b->width) : MAX(a->width, b->width);
	if (MIN(a->speed, b->speed) != TOPO_UNKNOWN_SPEED)
		link.speed = MIN(a->speed, b->speed);
	else if (!topo_dump_record(dump, a->record)->typed)
		topo_warn(builder, builder->place,
			  "the cable in %s has no known speed; it runs at %uX %s", name, link.width,
			  topo_speed_name(link.speed));
	if ((both_speeds && a->speed != b->speed) || (both_widths && a->width != b->width))
		topo_warn(
			builder, builder->place,
			"line %u gives the cable in %s another width or speed; it runs at the lower, %uX %s",
			b->line, name, link.width, topo_speed_name(link.speed));
	return link;
}

static struct topo_end end_of(const struct topo_dump *dump, const struct topo_dump_port *port)
{
	return (struct topo_end){ topo_dump_record(dump, port->record)->node, port->number };
}

static bool add_cable(const struct topo_dump *dump, GHashTable *by_id,
		      const struct topo_dump_port *port, GError **error)
{
	struct topo_builder *builder = dump->builder;
	struct topo_end end = end_of(dump, port);
	const struct topo_dump_port *far;

	builder->place.line = port->line;
	far = find_far_end(dump, by_id, port, error);
	if (!far)
		return false;
	/* The rate ends a line, so without it the LID before it may have lost digits too. */
	if (port->line == dump->unended_line && !port->width && far->width &&
	    !topo_dump_record(dump, port->record)->typed)
		return topo_fail(error, "the file ends in the middle of this line; save it again");
	if (far->line < port->line || (far->line == port->line && far < port))
		return true;
	return topo_add_cable(
		builder, end, end_of(dump, far),
		agree_on_link(dump, port, far, topo_port_name(builder->topo, end).text), error);
}

/* A peer's line may shorten a description, or change its punctuation. */
static bool is_another_name(const char *called, const char *description)
{
	size_t size = strlen(called);
	g_autofree char *start =
		g_strndup(description, size >= NODE_DESCRIPTION_SIZE ? size : strlen(description));
	g_autofree char *own = topo_name_from_text(start);
	g_autofree char *other = topo_name_from_text(called);

	return *other && strcmp(own, other) != 0;
}

/*
 * Some things about an adapter show only in its peer's line: its port GUID in old dumps, and the
 * name from ibnetdiscover's --node-name-map.
 */
static bool learn_from_peer(const struct topo_dump *dump, GHashTable *by_id,
			    const struct topo_dump_port *port, GError **error)
{
	struct topo_dump_record *peer = g_hash_table_lookup(by_id, port->peer_id);
	const char *called = port->peer_description;
	struct topo_dump_port *far;

	dump->builder->place.line = port->line;
	far = find_far_end(dump, by_id, port, error);
	if (!far || peer->type == TOPO_SWITCH || peer->typed)
		return far != NULL;
	if (port->peer_guid && far->guid && port->peer_guid != far->guid)
		return topo_fail(error,
				 "line %u gives the far port another GUID; correct one of them",
				 far->line);
	far->guid = far->guid ?: port->peer_guid;
	if (!peer->alias && called && is_another_name(called, peer->description))
		peer->alias = called;
	return true;
}

static bool build(struct topo_dump *dump, GError **error)
{
	g_autoptr(GHashTable) by_id = g_hash_table_new(g_str_hash, g_str_equal);

	if (!index_records(dump, by_id, error))
		return false;
	for (unsigned i = 0; i < dump->ports->len; i++)
		if (!learn_from_peer(dump, by_id, topo_dump_port(dump, i), error))
			return false;
	topo_dump_name(dump);
	if (!add_nodes(dump, error))
		return false;
	for (unsigned i = 0; i < dump->ports->len; i++)
		if (!add_cable(dump, by_id, topo_dump_port(dump, i), error))
			return false;
	return true;
}

bool topo_dump_read(struct topo_builder *builder,
		    bool (*parse)(struct topo_dump *dump, const char *text, GError **error),
		    const char *text, GError **error)
{
	g_autoptr(GArray) records = g_array_new(false, false, sizeof(struct topo_dump_record));
	g_autoptr(GArray) ports = g_array_new(false, false, sizeof(struct topo_dump_port));
	g_autoptr(GStringChunk) strings = g_string_chunk_new(4096);
	struct topo_dump dump = {
		.builder = builder, .records = records, .ports = ports, .strings = strings
	};

	return parse(&dump, text, error) && build(&dump, error);
}
