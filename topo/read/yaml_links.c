/*
 * The `links` section. All cables are planned before any is laid, so that an omitted port never
 * takes one that a later line names.
 */
#include <string.h>

#include "topo/range.h"
#include "topo/read/yaml_document.h"

enum {
	LINK,
	MESH,
	CABLES,
	SETTINGS,
	KEY_COUNT = SETTINGS + TOPO_YAML_LINK_KEY_COUNT,
};

struct planned_cable {
	struct topo_target ends[2];
	struct topo_link link;
	unsigned line;
};

/* One entry of the section. */
struct entry {
	struct topo_builder *builder;
	GArray *plan;	  /* of struct planned_cable, for the whole section */
	GArray *sides[2]; /* of struct topo_target */
	struct topo_link link;
	const yaml_node_t *const *settings; /* its own, of TOPO_YAML_LINK_KEYS */
	struct topo_yaml *yaml;
	unsigned cables; /* for each pair */
};

bool topo_yaml_link(struct topo_yaml *yaml, const yaml_node_t *const *values,
		    struct topo_link *link, GError **error)
{
	static bool (*const parsers[])(struct topo_link *, const char *, GError **) = {
		topo_link_parse_width,
		topo_link_parse_speed,
		topo_link_parse_mtu,
		topo_link_parse_length,
	};

	for (unsigned i = 0; i < TOPO_YAML_LINK_KEY_COUNT; i++) {
		const char *text = NULL;

		if (!topo_yaml_text(yaml, values[i], "one value", &text, error) ||
		    (text && !parsers[i](link, text, error)))
			return false;
	}
	return true;
}

static bool read_side(const struct topo *topo, const char *list, GArray *targets, GError **error)
{
	g_autoptr(GPtrArray) names = topo_expand(list, error);

	for (unsigned i = 0; names && i < names->len; i++) {
		struct topo_target target;

		if (!topo_find_target(topo, names->pdata[i], &target, error))
			return false;
		if (target.has_port && target.end.port == 0)
			return topo_fail(
				error,
				"%s is the switch itself and takes no cable; ports count from 1",
				(char *)names->pdata[i]);
		g_array_append_val(targets, target);
	}
	return names != NULL;
}

static bool read_sides(const struct entry *entry, const char *text, GError **error)
{
	g_autofree char *spaced = g_strdelimit(g_strdup(text), "\t", ' ');
	g_auto(GStrv) lists = g_strsplit(spaced, " -- ", 3);

	if (g_strv_length(lists) != 2)
		return topo_fail(
			error,
			"'%s' is not a link; write two sides with ' -- ' between them, as in h1 -- leaf1:3",
			text);
	return read_side(entry->builder->topo, g_strstrip(lists[0]), entry->sides[0], error) &&
	       read_side(entry->builder->topo, g_strstrip(lists[1]), entry->sides[1], error);
}

static struct topo_target target_at(const struct entry *entry, unsigned side, unsigned index)
{
	return g_array_index(entry->sides[side], struct topo_target, index);
}

static void reserve(struct topo *topo, struct topo_target target)
{
	struct topo_port *port = &topo->nodes[target.end.node].ports[target.end.port];

	if (target.has_port && port->cable == TOPO_NONE)
		port->cable = TOPO_RESERVED;
}

/* That of the first end which is a switch in a network. */
static const struct topo_network *network_of(const struct topo *topo,
					     const struct planned_cable *cable)
{
	return topo->nodes[cable->ends[0].end.node].ports[0].network
		       ?: topo->nodes[cable->ends[1].end.node].ports[0].network;
}

static bool plan_pair(const struct entry *entry, unsigned left, unsigned right, GError **error)
{
	struct planned_cable cable = {
		.ends = { target_at(entry, 0, left), target_at(entry, 1, right) },
		.link = entry->link,
		.line = entry->builder->place.line,
	};
	const struct topo_network *network = network_of(entry->builder->topo, &cable);

	if (network) {
		cable.link = network->link;
		if (!topo_yaml_link(entry->yaml, entry->settings, &cable.link, error))
			return false;
		entry->builder->place.line = cable.line;
	}
	if (entry->cables > 1 && (cable.ends[0].has_port || cable.ends[1].has_port))
		return topo_fail(
			error,
			"%u cables cannot share a port; leave out the ports, or list one for each cable and leave out 'cables'",
			entry->cables);
	if (entry->plan->len + entry->cables > TOPO_MAX_TOTAL_PORTS / 2)
		return topo_fail(error, "more than %d cables; make the fabric smaller",
				 TOPO_MAX_TOTAL_PORTS / 2);
	reserve(entry->builder->topo, cable.ends[0]);
	reserve(entry->builder->topo, cable.ends[1]);
	for (unsigned i = 0; i < entry->cables; i++)
		g_array_append_val(entry->plan, cable);
	return true;
}

/* A side with a single name serves every name of the other. */
static bool plan_in_order(const struct entry *entry, GError **error)
{
	unsigned left = entry->sides[0]->len, right = entry->sides[1]->len;

	if (left != right && left != 1 && right != 1)
		return topo_fail(
			error,
			"the left side has %u ends and the right has %u; make them equal, as in h[1-8] -- leaf[1-2]:[1-4], or use 'mesh:' to join every pair",
			left, right);
	for (unsigned i = 0; i < MAX(left, right); i++)
		if (!plan_pair(entry, i % left, i % right, error))
			return false;
	return true;
}

/* Notes in `positions` where each node stands on one side of a mesh. */
static bool index_side(const struct entry *entry, unsigned side, GHashTable *positions,
		       GError **error)
{
	for (unsigned i = 0; i < entry->sides[side]->len; i++) {
		struct topo_target target = target_at(entry, side, i);

		if (target.has_port)
			return topo_fail(
				error,
				"a mesh chooses its own ports; leave them out, or use 'link:'");
		if (!g_hash_table_insert(positions, GUINT_TO_POINTER(target.end.node),
					 GUINT_TO_POINTER(i + 1)))
			return topo_fail(
				error, "%s is twice on one side; use 'cables:' for parallel cables",
				entry->builder->topo->nodes[target.end.node].name);
	}
	return true;
}

/* Counts from 1; 0 means that the node is not on that side. */
static unsigned position_of(GHashTable *positions, struct topo_target target)
{
	return GPOINTER_TO_UINT(g_hash_table_lookup(positions, GUINT_TO_POINTER(target.end.node)));
}

/* Nodes that stand on both sides meet each other once, and never themselves. */
static bool plan_mesh(const struct entry *entry, GError **error)
{
	g_autoptr(GHashTable) on_left = g_hash_table_new(NULL, NULL);
	g_autoptr(GHashTable) on_right = g_hash_table_new(NULL, NULL);

	if (!index_side(entry, 0, on_left, error) || !index_side(entry, 1, on_right, error))
		return false;
	for (unsigned i = 0; i < entry->sides[0]->len; i++) {
		bool on_both = position_of(on_right, target_at(entry, 0, i));

		for (unsigned j = 0; j < entry->sides[1]->len; j++) {
			unsigned mirror = position_of(on_left, target_at(entry, 1, j));
			bool met = on_both && mirror && mirror <= i + 1;

			if (!met && !plan_pair(entry, i, j, error))
				return false;
		}
	}
	return true;
}

static bool plan_entry(struct topo_yaml *yaml, const yaml_node_t *node, struct entry entry,
		       GError **error)
{
	static const char *const keys[] = { "link", "mesh", "cables", TOPO_YAML_LINK_KEYS, NULL };
	g_autoptr(GArray) left = g_array_new(false, false, sizeof(struct topo_target));
	g_autoptr(GArray) right = g_array_new(false, false, sizeof(struct topo_target));
	const yaml_node_t *values[KEY_COUNT] = { 0 };
	const char *text = "";

	if (node->type != YAML_MAPPING_NODE)
		values[LINK] = node;
	else if (!topo_yaml_fields(yaml, node, keys, values, error))
		return false;
	topo_yaml_visit(yaml, node);
	if (!values[LINK] == !values[MESH])
		return topo_fail(error,
				 "give either 'link: A -- B' or 'mesh: A -- B' in each entry");

	entry.sides[0] = left;
	entry.sides[1] = right;
	entry.settings = values + SETTINGS;
	entry.yaml = yaml;
	return topo_yaml_link(yaml, values + SETTINGS, &entry.link, error) &&
	       topo_yaml_number(yaml, values[CABLES], "cables", 1, TOPO_MAX_PORTS, &entry.cables,
				error) &&
	       topo_yaml_text(yaml, values[values[MESH] ? MESH : LINK],
			      "a link such as h1 -- leaf1:3", &text, error) &&
	       read_sides(&entry, text, error) &&
	       (values[MESH] ? plan_mesh(&entry, error) : plan_in_order(&entry, error));
}

/* A whole host stands for its first adapter with a free port. */
static bool choose_adapter(const struct topo *topo, struct topo_target *target, GError **error)
{
	const struct topo_host *host;

	if (!target->whole_host)
		return true;
	host = &topo->hosts[topo->nodes[target->end.node].host];
	for (unsigned i = 0; i < host->adapter_count; i++) {
		target->end.node = host->adapters[i];
		if (topo_free_port(&topo->nodes[target->end.node]))
			return true;
	}
	return topo_fail(error,
			 "%s has no free port left; give it more, as in '%s: {adapters: %u}'",
			 host->name, host->name, host->adapter_count + 1);
}

static bool lay(struct topo_builder *builder, struct planned_cable cable, GError **error)
{
	builder->place.line = cable.line;
	return choose_adapter(builder->topo, &cable.ends[0], error) &&
	       choose_adapter(builder->topo, &cable.ends[1], error) &&
	       topo_add_cable(builder, cable.ends[0].end, cable.ends[1].end, cable.link, error);
}

bool topo_yaml_links(struct topo_yaml *yaml, const yaml_node_t *section, struct topo_link link,
		     GError **error)
{
	g_autoptr(GArray) plan = g_array_new(false, false, sizeof(struct planned_cable));
	struct entry entry = { .builder = yaml->builder, .plan = plan, .link = link, .cables = 1 };

	if (!topo_yaml_expect(yaml, section, YAML_SEQUENCE_NODE, "lines such as '- h1 -- leaf1:3'",
			      error))
		return false;
	topo_index_guids(yaml->builder->topo);
	for (size_t i = 0; i < topo_yaml_count(section); i++)
		if (!plan_entry(yaml, topo_yaml_value(yaml, section, i), entry, error))
			return false;
	for (unsigned i = 0; i < plan->len; i++)
		if (!lay(yaml->builder, g_array_index(plan, struct planned_cable, i), error))
			return false;
	return true;
}
