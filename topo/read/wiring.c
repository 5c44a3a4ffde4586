#include "topo/read/wiring.h"

#include <string.h>

#include "topo/lookup.h"
#include "topo/names.h"

enum {
	MAX_LABEL_SIZE = 4 * TOPO_MAX_NAME /* in UTF-8 */
};

/* A switch, or one adapter. */
struct unit {
	unsigned top_port;
	unsigned named_ports, free_ports; /* how many its cables ask for */
	uint64_t is_named[4];		  /* a bit for each port */
	uint32_t node;
};

struct layout {
	struct topo_wiring *wiring;
	unsigned *first_units; /* by node, and the total after the last */
	struct unit *units;
	GArray *cable_lines; /* of unsigned, by cable */
};

struct topo_wiring topo_wiring_start(struct topo_builder *builder)
{
	return (struct topo_wiring){
		.builder = builder,
		.nodes = g_array_new(false, false, sizeof(struct topo_wiring_node)),
		.wires = g_array_new(false, false, sizeof(struct topo_wire)),
		.strings = g_string_chunk_new(4096),
	};
}

void topo_wiring_clear(struct topo_wiring *wiring)
{
	g_string_chunk_free(wiring->strings);
	g_array_unref(wiring->wires);
	g_array_unref(wiring->nodes);
}

uint32_t topo_wiring_meet(struct topo_wiring *wiring, GHashTable *known, const char *label,
			  GError **error)
{
	struct topo_wiring_node node = { .place = wiring->builder->place, .type = TOPO_SWITCH };
	void *index;

	if (g_hash_table_lookup_extended(known, label, NULL, &index))
		return GPOINTER_TO_UINT(index);
	if (!topo_check_node_count(wiring->nodes->len + 1, error))
		return TOPO_NONE;
	if (strlen(label) > MAX_LABEL_SIZE) {
		topo_fail(error, "the name '%s' is too long; use up to %d characters", label,
			  TOPO_MAX_NAME);
		return TOPO_NONE;
	}
	node.label = g_string_chunk_insert(wiring->strings, label);
	g_hash_table_insert(known, (char *)node.label, GUINT_TO_POINTER(wiring->nodes->len));
	g_array_append_val(wiring->nodes, node);
	return wiring->nodes->len - 1;
}

bool topo_wiring_add(struct topo_wiring *wiring, struct topo_wire wire, GError **error)
{
	if (wiring->wires->len == TOPO_MAX_WIRES)
		return topo_fail(error, "more than %d cables; make the fabric smaller",
				 TOPO_MAX_WIRES);
	g_array_append_val(wiring->wires, wire);
	return true;
}

static struct unit *unit_at(const struct layout *layout, struct topo_wire_end end)
{
	return &layout->units[layout->first_units[end.node] + end.adapter];
}

static bool number_units(struct layout *layout, GError **error)
{
	const struct topo_wiring *wiring = layout->wiring;
	unsigned *firsts = layout->first_units;

	for (unsigned i = 0; i < 2 * wiring->wires->len; i++) {
		struct topo_wire_end end = topo_wire(wiring, i / 2)->ends[i % 2];

		firsts[end.node + 1] = MAX(firsts[end.node + 1], end.adapter);
	}
	for (uint32_t i = 0; i < wiring->nodes->len; i++) {
		wiring->builder->place = topo_wiring_node(wiring, i)->place;
		firsts[i + 1] += firsts[i] + 1;
		if (!topo_check_node_count(firsts[i + 1], error))
			return false;
	}
	layout->units = g_new0(struct unit, firsts[wiring->nodes->len] + 1);
	return true;
}

static bool is_named(const struct unit *unit, unsigned port)
{
	return unit->is_named[port / 64] >> port % 64 & 1;
}

static void count_ports(const struct layout *layout)
{
	for (unsigned i = 0; i < 2 * layout->wiring->wires->len; i++) {
		struct topo_wire_end end = topo_wire(layout->wiring, i / 2)->ends[i % 2];
		struct unit *unit = unit_at(layout, end);

		unit->free_ports += end.port == TOPO_ANY_PORT;
		unit->named_ports += end.port != TOPO_ANY_PORT && !is_named(unit, end.port);
		unit->is_named[end.port / 64] |= UINT64_C(1) << end.port % 64;
		unit->top_port = MAX(unit->top_port, end.port);
	}
}

/*
 * Accents go.
 * A label that is only a number, or a switch's that a host has too, gets a word before it.
 */
static char *choose_name(const struct topo_wiring_node *node, GHashTable *hosts)
{
	g_autofree char *valid = g_utf8_make_valid(node->label, -1);
	g_autofree char *composed = g_utf8_normalize(valid, -1, G_NORMALIZE_ALL_COMPOSE);
	g_autofree char *ascii = g_str_to_ascii(composed, "C");
	g_autofree char *name = topo_name_from_text(ascii);

	if (!*name)
		return g_strdup(node->label);
	if (topo_check_name(name, NULL) && (node->is_host || !g_hash_table_contains(hosts, name)))
		return g_steal_pointer(&name);
	return g_strconcat(node->is_host ? "host-" : "switch-", name, NULL);
}

static bool add_unit(struct topo_builder *builder, const struct topo_wiring_node *node,
		     const char *name, bool is_first, struct unit *unit, GError **error)
{
	unsigned port_count = MAX(MAX(unit->top_port, 1), unit->named_ports + unit->free_ports);

	if (!node->is_host)
		unit->node = topo_add_node(builder, node->type, name, port_count, error);
	else if (is_first)
		unit->node = topo_add_host(builder, name, port_count, error);
	else
		unit->node = topo_add_adapter(builder, name, port_count, error);
	for (unsigned port = 1; unit->node != TOPO_NONE && port <= unit->top_port; port++)
		if (is_named(unit, port))
			builder->topo->nodes[unit->node].ports[port].cable = TOPO_RESERVED;
	return unit->node != TOPO_NONE;
}

static bool add_node(const struct layout *layout, uint32_t index, GHashTable *hosts, GError **error)
{
	const struct topo_wiring_node *node = topo_wiring_node(layout->wiring, index);
	g_autofree char *name = choose_name(node, hosts);
	unsigned first = layout->first_units[index];

	layout->wiring->builder->place = node->place;
	for (unsigned i = first; i < layout->first_units[index + 1]; i++)
		if (!add_unit(layout->wiring->builder, node, name, i == first, &layout->units[i],
			      error))
			return false;
	return true;
}

/* Switches come first, as in every other topology. */
static bool add_nodes(const struct layout *layout, GError **error)
{
	const struct topo_wiring *wiring = layout->wiring;
	g_autoptr(GHashTable) hosts = topo_name_table_new();

	for (uint32_t i = 0; i < wiring->nodes->len; i++)
		if (topo_wiring_node(wiring, i)->is_host)
			g_hash_table_add(hosts, (char *)topo_wiring_node(wiring, i)->label);
	for (enum topo_node_type type = TOPO_SWITCH; type <= TOPO_ROUTER; type++)
		for (uint32_t i = 0; i < wiring->nodes->len; i++)
			if (topo_wiring_node(wiring, i)->type == type &&
			    !add_node(layout, i, hosts, error))
				return false;
	return true;
}

/* The port `near` has a cable already, which must be the one that `wire` gives. */
static bool check_repeat(const struct layout *layout, const struct topo_wire *wire,
			 struct topo_end near, struct topo_end far, GError **error)
{
	struct topo_builder *builder = layout->wiring->builder;
	const struct topo *topo = builder->topo;
	uint32_t index = topo_port_at(topo, near)->cable;
	const struct topo_cable *cable = &topo->cables[index];
	unsigned line = g_array_index(layout->cable_lines, unsigned, index);

	if (!topo_end_equal(topo_peer(topo, near), far))
		return topo_fail(error, "line %u cables %s to %s already; correct one of them",
				 line, topo_port_name(topo, near).text,
				 topo_port_name(topo, topo_peer(topo, near)).text);
	if (memcmp(&cable->link, &wire->link, sizeof(wire->link)) != 0)
		return topo_fail(
			error,
			"line %u gives the cable in %s another speed, width or length; correct one of them",
			line, topo_port_name(topo, near).text);
	if (topo_end_equal(cable->ends[0], near))
		topo_warn(builder, builder->place, "this repeats line %u, so it is no second cable",
			  line);
	return true;
}

static bool add_cable(const struct layout *layout, const struct topo_wire *wire, GError **error)
{
	struct topo_builder *builder = layout->wiring->builder;
	struct topo_end ends[2];

	builder->place = wire->place;
	for (unsigned i = 0; i < 2; i++)
		ends[i] = (struct topo_end){ unit_at(layout, wire->ends[i])->node,
					     wire->ends[i].port };
	for (unsigned i = 0; i < 2; i++)
		if (topo_port_at(builder->topo, ends[i])->cable < TOPO_RESERVED)
			return check_repeat(layout, wire, ends[i], ends[!i], error);
	g_array_append_vals(layout->cable_lines, &wire->place.line, 1);
	return topo_add_cable(builder, ends[0], ends[1], wire->link, error);
}

bool topo_wiring_build(struct topo_wiring *wiring, GError **error)
{
	g_autofree unsigned *first_units = g_new0(unsigned, wiring->nodes->len + 1);
	g_autoptr(GArray) cable_lines = g_array_new(false, false, sizeof(unsigned));
	struct layout layout = { wiring, first_units, .cable_lines = cable_lines };
	bool done;

	if (!number_units(&layout, error))
		return false;
	count_ports(&layout);
	done = add_nodes(&layout, error);
	for (unsigned i = 0; done && i < wiring->wires->len; i++)
		done = add_cable(&layout, topo_wire(wiring, i), error);
	g_free(layout.units);
	return done;
}
