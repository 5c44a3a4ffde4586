/* The sections `subnets` and `gateways`. */
#include "topo/read/yaml_document.h"

enum {
	FROM,
	PREFIX,
	PORTS,
	SPEEDS,
	LINK_LAYER,
	SWITCHES,
	HOSTS,
	LINKS,
	CONTAINS,
	SM,
	SETTINGS,
	KEY_COUNT = SETTINGS + TOPO_YAML_LINK_KEY_COUNT,
};

static const char *const keys[] = {
	"from",	 "prefix", "ports",    "speeds", "link-layer",	      "switches",
	"hosts", "links",  "contains", "sm",	 TOPO_YAML_LINK_KEYS, NULL,
};

/* One entry of `subnets`. */
struct entry {
	struct topo_yaml *yaml;
	const yaml_node_t *values[KEY_COUNT];
	struct topo_network *network;
};

/* Runs `read` with another builder, to which errors then point. */
static bool read_into(struct topo_builder *part, const struct entry *entry, unsigned key,
		      bool (*read)(struct topo_yaml *, const yaml_node_t *, GError **),
		      GError **error)
{
	struct topo_builder *whole = entry->yaml->builder;

	part->place = whole->place;
	part->path = entry->yaml->path;
	entry->yaml->builder = part;

	bool done = read(entry->yaml, entry->values[key], error);

	entry->yaml->builder = whole;
	whole->place.line = part->place.line;
	return done;
}

static struct topo_builder *part_of(const struct topo_builder *whole)
{
	struct topo_builder *part = topo_builder_new();

	part->is_sealed = whole->is_sealed;
	part->from_depth = whole->from_depth;
	part->topo->link_layer = whole->topo->link_layer;
	return part;
}

static void mention_manager(const struct entry *entry, GArray *mentions,
			    struct topo_mention mention, const char *prefix)
{
	struct topo_builder *whole = entry->yaml->builder;
	g_autofree char *name = g_strconcat(prefix, mention.name, NULL);

	mention.name = g_string_chunk_insert(whole->strings, name);
	mention.place.file = g_string_chunk_insert_const(whole->strings, mention.place.file);
	mention.network = entry->network;
	g_array_append_val(mentions, mention);
}

/* What `part` asks of a manager is for this subnet alone. */
static void adopt_manager(const struct entry *entry, struct topo_builder *part, const char *prefix)
{
	struct topo_builder *whole = entry->yaml->builder;
	struct topo_network *network = entry->network;

	if (part->topo->sm.priority != TOPO_NONE)
		network->sm.priority = part->topo->sm.priority;
	if (part->topo->sm.routing) {
		g_free(network->sm.routing);
		network->sm.routing = g_steal_pointer(&part->topo->sm.routing);
	}
	network->sm.adaptive = part->topo->sm.policy.adaptive;
	network->sm.congestion_control = part->topo->sm.policy.congestion_control;
	if (part->sm_host)
		mention_manager(entry, whole->network_masters,
				(struct topo_mention){ part->sm_host, .place = part->sm_place },
				prefix);
	for (unsigned i = whole->network_standbys->len; part->standbys->len && i--;)
		if (g_array_index(whole->network_standbys, struct topo_mention, i).network ==
		    network)
			g_array_remove_index(whole->network_standbys, i);
	for (unsigned i = 0; i < part->standbys->len; i++)
		mention_manager(entry, whole->network_standbys,
				g_array_index(part->standbys, struct topo_mention, i), prefix);
}

static bool check_part(const struct entry *entry, struct topo_builder *part, GError **error)
{
	struct topo_builder *whole = entry->yaml->builder;
	const struct topo *topo = part->topo;

	if (topo_wants_networks(topo))
		return topo_fail(
			error,
			"'from' has subnets or gateways of its own; name it in the 'from' at the top of the file instead");
	for (unsigned i = 0; i < part->warnings->len; i++)
		g_ptr_array_add(whole->warnings, g_strdup(part->warnings->pdata[i]));
	if (topo->sm.policy.partitions || topo->sm.policy.qos || topo->ethernet.given)
		topo_warn(
			whole, whole->place,
			"%s leaves out the 'partitions', 'qos' and 'ethernet' of its 'from'; those at the top of this file hold for all subnets",
			entry->network->name);
	return true;
}

static bool copy_part(const struct entry *entry, const struct topo_builder *part,
		      const char *prefix, unsigned ports, GError **error)
{
	struct topo_builder *whole = entry->yaml->builder;
	g_autofree uint32_t *copies = topo_copy_nodes(whole, part->topo, prefix, ports, error);

	if (!copies && !*prefix)
		g_prefix_error(error, "%s has no 'prefix' for its names: ", entry->network->name);
	for (uint32_t node = 0; copies && node < part->topo->node_count; node++)
		topo_origin_of(whole, copies[node])->discovered =
			topo_origin_of(part, node)->discovered;
	for (uint32_t i = 0; copies && i < part->topo->cable_count; i++) {
		struct topo_cable cable = part->topo->cables[i];

		if (!topo_yaml_link(entry->yaml, entry->values + SETTINGS, &cable.link, error) ||
		    !topo_copy_cable(whole, cable, copies, error))
			return false;
		cable.link.length_mm = entry->network->link.length_mm;
		if (i == 0)
			entry->network->link = cable.link;
	}
	return copies != NULL;
}

static bool bring_in(const struct entry *entry, struct topo_builder *part, GError **error)
{
	const char *prefix = "";
	unsigned ports = 0;

	if (!topo_yaml_text(entry->yaml, entry->values[PREFIX], "a prefix such as old-", &prefix,
			    error) ||
	    !topo_yaml_number(entry->yaml, entry->values[PORTS], "ports", 1, TOPO_MAX_PORTS, &ports,
			      error))
		return false;
	if (!entry->values[FROM])
		return (!entry->values[PREFIX] && !entry->values[PORTS]) ||
		       topo_fail(error,
				 "'prefix' and 'ports' apply to what 'from' brings in; add 'from'");
	if (!read_into(part, entry, FROM, topo_yaml_from, error) || !check_part(entry, part, error))
		return false;
	topo_close_gaps(part);
	if (entry->values[LINK_LAYER])
		topo_set_link_layer(part->topo, entry->yaml->builder->topo->link_layer);
	adopt_manager(entry, part, prefix);
	return copy_part(entry, part, prefix, ports, error);
}

static bool read_from(const struct entry *entry, GError **error)
{
	struct topo_builder *part = part_of(entry->yaml->builder);
	bool done = bring_in(entry, part, error);

	topo_builder_free(part);
	return done;
}

static bool read_sm(const struct entry *entry, GError **error)
{
	struct topo_builder *part = part_of(entry->yaml->builder);

	part->topo->sm.policy.adaptive = entry->network->sm.adaptive;
	part->topo->sm.policy.congestion_control = entry->network->sm.congestion_control;

	bool done = read_into(part, entry, SM, topo_yaml_sm, error);

	if (done)
		adopt_manager(entry, part, "");
	topo_builder_free(part);
	return done;
}

/* A switch is in it, and so is a cable between hosts. Other ports follow their switches. */
static void claim_new(const struct entry *entry, uint32_t first_node, uint32_t first_cable,
		      uint16_t speeds)
{
	struct topo *topo = entry->yaml->builder->topo;

	for (struct topo_node *node = topo->nodes + first_node;
	     node < topo->nodes + topo->node_count; node++) {
		node->speeds = node->speeds ?: speeds;
		if (node->type == TOPO_SWITCH)
			node->ports[0].network = entry->network;
	}
	for (uint32_t cable = first_cable; cable < topo->cable_count; cable++) {
		const struct topo_end *ends = topo->cables[cable].ends;

		if (topo->nodes[ends[0].node].type != TOPO_SWITCH &&
		    topo->nodes[ends[1].node].type != TOPO_SWITCH)
			topo->nodes[ends[0].node].ports[ends[0].port].network = entry->network;
	}
}

static bool build(const struct entry *entry, struct topo_link link, GError **error)
{
	struct topo_yaml *yaml = entry->yaml;
	struct topo *topo = yaml->builder->topo;
	const yaml_node_t *const *values = entry->values;
	const enum topo_link_layer usual = topo->link_layer;
	uint32_t first_node = topo->node_count, first_cable = topo->cable_count;
	uint16_t speeds = 0;

	entry->network->link = link;

	bool done = topo_yaml_link(yaml, values + SETTINGS, &entry->network->link, error) &&
		    topo_yaml_speeds(yaml, values[SPEEDS], &speeds, error) &&
		    topo_yaml_link_layer(yaml, values[LINK_LAYER], &topo->link_layer, error) &&
		    read_from(entry, error) && topo_yaml_switches(yaml, values[SWITCHES], error) &&
		    topo_yaml_hosts(yaml, values[HOSTS], error) &&
		    topo_yaml_links(yaml, values[LINKS], entry->network->link, error) &&
		    read_sm(entry, error);

	topo->link_layer = usual;
	if (done && topo->node_count > first_node)
		claim_new(entry, first_node, first_cable, speeds);
	return done;
}

static bool open_entry(struct entry *entry, const yaml_node_t *section, size_t index,
		       const char **name, GError **error)
{
	struct topo_yaml *yaml = entry->yaml;

	return topo_yaml_fields(yaml, topo_yaml_value(yaml, section, index), keys, entry->values,
				error) &&
	       topo_yaml_text(yaml, topo_yaml_key(yaml, section, index), "a subnet's name", name,
			      error);
}

static bool check_entry(const struct entry *entry, const char *name, GError **error)
{
	if (entry->values[FROM] || entry->values[SWITCHES] || entry->values[HOSTS])
		return true;
	if (!entry->values[CONTAINS])
		return topo_fail(error, "%s is empty; give it 'from', 'switches' or 'contains'",
				 name);
	return (!entry->values[SPEEDS] && !entry->values[LINK_LAYER]) ||
	       topo_fail(
		       error,
		       "'speeds' and 'link-layer' apply to the nodes that %s makes, and it makes none; give them to the switches",
		       name);
}

bool topo_yaml_subnets(struct topo_yaml *yaml, const yaml_node_t *section, struct topo_link link,
		       GError **error)
{
	if (!topo_yaml_expect(yaml, section, YAML_MAPPING_NODE,
			      "indented lines such as 'old: {from: leaf-spine, prefix: old-}'",
			      error))
		return false;
	for (size_t i = 0; i < topo_yaml_count(section); i++) {
		struct entry entry = { .yaml = yaml };
		const char *name = "";

		if (!open_entry(&entry, section, i, &name, error) ||
		    !check_entry(&entry, name, error) ||
		    !(entry.network = topo_add_network(yaml->builder->topo, name, error)) ||
		    !build(&entry, link, error))
			return false;
	}
	return true;
}

static bool contain(struct topo_yaml *yaml, const char *name, void *context, GError **error)
{
	struct topo *topo = yaml->builder->topo;
	struct topo_target target;

	if (!topo_find_target(topo, name, &target, error))
		return false;

	struct topo_node *node = &topo->nodes[target.end.node];
	struct topo_port *port = &node->ports[node->type == TOPO_SWITCH ? 0 : target.end.port];

	if (node->type != TOPO_SWITCH && !target.has_port)
		return topo_fail(error, "%s is no switch; name its switch, or one port, as in %s:1",
				 name, node->name);
	if (port->network && port->network != context)
		return topo_fail(error, "%s is in the subnet %s already", name,
				 port->network->name);
	port->network = context;
	return true;
}

bool topo_yaml_subnet_members(struct topo_yaml *yaml, const yaml_node_t *section, GError **error)
{
	topo_index_guids(yaml->builder->topo);
	for (size_t i = 0; i < topo_yaml_count(section); i++) {
		struct entry entry = { .yaml = yaml };
		const char *name = "";

		if (!open_entry(&entry, section, i, &name, error) ||
		    !topo_yaml_each_name(yaml, entry.values[CONTAINS], contain,
					 topo_network_by_name(yaml->builder->topo, name), error))
			return false;
	}
	return true;
}

static bool appoint(struct topo_yaml *yaml, const char *name, void *context, GError **error)
{
	struct topo *topo = yaml->builder->topo;
	struct topo_target target;

	if (!topo_find_target(topo, name, &target, error))
		return false;
	if (!target.whole_host)
		return topo_fail(
			error,
			"%s is not a host; a gateway is a host with a port in each of its subnets",
			name);
	topo->hosts[topo->nodes[target.end.node].host].is_gateway = true;
	return true;
}

bool topo_yaml_gateways(struct topo_yaml *yaml, const yaml_node_t *node, GError **error)
{
	return topo_yaml_each_name(yaml, node, appoint, NULL, error);
}
