/* The top level of our own format. Sections apply in a fixed order, whatever theirs in the file. */
#include <string.h>

#include "topo/names.h"
#include "topo/read/readers.h"
#include "topo/read/yaml_document.h"

enum {
	MAX_FROM_DEPTH = 8
};

enum {
	VERSION,
	FROM,
	REMOVE,
	SWITCHES,
	HOSTS,
	ROUTERS,
	AGGREGATION_NODES,
	LINKS,
	SM,
	PARTITIONS,
	QOS,
	LINK_LAYER,
	ETHERNET,
	SUBNETS,
	GATEWAYS,
	SETTINGS,
	KEY_COUNT = SETTINGS + TOPO_YAML_LINK_KEY_COUNT,
};

static const char *const keys[] = {
	"ibemu",
	"from",
	"remove",
	"switches",
	"hosts",
	"routers",
	"aggregation-nodes",
	"links",
	"sm",
	"partitions",
	"qos",
	"link-layer",
	"ethernet",
	"subnets",
	"gateways",
	TOPO_YAML_LINK_KEYS,
	NULL,
};

/* Goes to the line of `key` and returns its value, without minding the other keys. */
static const yaml_node_t *peek(struct topo_yaml *yaml, const yaml_node_t *root, const char *key)
{
	for (size_t i = 0; i < topo_yaml_count(root); i++) {
		const char *text = "";

		if (topo_yaml_text(yaml, topo_yaml_key(yaml, root, i), "a key", &text, NULL) &&
		    topo_same_name(text, key))
			return topo_yaml_value(yaml, root, i);
	}
	topo_yaml_visit(yaml, root);
	return NULL;
}

/* Comes before all else: a file of a later version has keys that we would call unknown. */
static bool check_supported(struct topo_yaml *yaml, const yaml_node_t *root, GError **error)
{
	const char *version = NULL;

	if (!topo_yaml_text(yaml, peek(yaml, root, "ibemu"), "the version, 1", &version, error))
		return false;
	if (!version)
		return topo_fail(error, "the version is missing; start the file with 'ibemu: 1'");
	if (strcmp(version, "1") != 0)
		return topo_fail(error,
				 "the file is of version '%s', but this ibemu reads 'ibemu: 1'",
				 version);
	return true;
}

bool topo_yaml_from(struct topo_yaml *yaml, const yaml_node_t *node, GError **error)
{
	struct topo_builder *builder = yaml->builder;
	const char *base = NULL;
	struct topo_place place;
	bool done;

	if (!topo_yaml_text(yaml, node, "a file or a generator", &base, error))
		return false;
	if (!base)
		return true;
	if (builder->from_depth++ == MAX_FROM_DEPTH)
		return topo_fail(error,
				 "'from' leads through more than %d files; check it for a loop",
				 MAX_FROM_DEPTH);
	place = builder->place;
	done = topo_read(builder, base, builder->path, error);
	builder->place = place;
	return done;
}

static bool read_removals(struct topo_yaml *yaml, const yaml_node_t *section, GError **error)
{
	if (!topo_yaml_expect(yaml, section, YAML_SEQUENCE_NODE, "lines such as '- leaf3:17'",
			      error))
		return false;
	if (topo_yaml_count(section) && yaml->builder->topo->node_count == 0)
		return topo_fail(error,
				 "'remove' applies to what 'from' brings in; add 'from: FILE'");
	topo_index_guids(yaml->builder->topo);
	for (size_t i = 0; i < topo_yaml_count(section); i++) {
		g_autoptr(GPtrArray) names =
			topo_yaml_names(yaml, topo_yaml_value(yaml, section, i), error);

		if (!names)
			return false;
		for (unsigned j = 0; j < names->len; j++)
			if (!topo_remove(yaml->builder, names->pdata[j], error))
				return false;
	}
	return true;
}

/* Which routing names exist is for the subnet manager to say. */
static bool read_routing(struct topo_yaml *yaml, const yaml_node_t *node, GError **error)
{
	struct topo *topo = yaml->builder->topo;
	const char *routing = NULL;

	if (!topo_yaml_text(yaml, node, "a routing name such as updn", &routing, error))
		return false;
	if (!routing)
		return true;
	if (!*routing || routing[strspn(routing, TOPO_NAME_CHARACTERS ",")])
		return topo_fail(error, "expected a routing name such as updn, not '%s'", routing);
	g_free(topo->sm.routing);
	topo->sm.routing = g_ascii_strdown(routing, -1);
	return true;
}

bool topo_yaml_sm(struct topo_yaml *yaml, const yaml_node_t *section, GError **error)
{
	static const char *const sm_keys[] = { "host",	  "routing",  "priority",
					       "standby", "adaptive", "congestion-control",
					       NULL };
	struct topo_builder *builder = yaml->builder;
	const yaml_node_t *values[G_N_ELEMENTS(sm_keys)] = { 0 };
	struct topo_policy *policy = &builder->topo->sm.policy;
	const char *host = NULL;

	if (!topo_yaml_fields(yaml, section, sm_keys, values, error) ||
	    !topo_yaml_text(yaml, values[0], "a host's name", &host, error))
		return false;
	if (host) {
		builder->sm_host = g_string_chunk_insert(builder->strings, host);
		builder->sm_place = builder->place;
	}
	return read_routing(yaml, values[1], error) &&
	       topo_yaml_number(yaml, values[2], "priority", 0, TOPO_MAX_PRIORITY,
				&builder->topo->sm.priority, error) &&
	       topo_yaml_standbys(yaml, values[3], error) &&
	       topo_yaml_truth(yaml, values[4], &policy->adaptive, error) &&
	       topo_yaml_truth(yaml, values[5], &policy->congestion_control, error);
}

static void warn_of_idle_settings(struct topo_yaml *yaml, const yaml_node_t *const *values)
{
	for (unsigned key = SETTINGS; key < KEY_COUNT; key++) {
		if (!values[key] || !values[FROM] || topo_yaml_count(values[LINKS]) ||
		    values[SUBNETS])
			continue;
		topo_yaml_visit(yaml, values[key]);
		topo_warn(
			yaml->builder, yaml->builder->place,
			"'%s' has no effect: it applies to this file's links, not to those of 'from'",
			keys[key]);
	}
}

static bool read_root(struct topo_yaml *yaml, const yaml_node_t *root, GError **error)
{
	const yaml_node_t *values[KEY_COUNT] = { 0 };
	struct topo_link link = TOPO_DEFAULT_LINK;

	if (!topo_yaml_expect(yaml, root, YAML_MAPPING_NODE, "'ibemu: 1'", error) ||
	    !check_supported(yaml, root, error) ||
	    !topo_yaml_fields(yaml, root, keys, values, error))
		return false;
	warn_of_idle_settings(yaml, values);
	return topo_yaml_link(yaml, values + SETTINGS, &link, error) &&
	       topo_yaml_from(yaml, values[FROM], error) &&
	       topo_yaml_default_link_layer(yaml, values[LINK_LAYER], error) &&
	       topo_yaml_ethernet(yaml, values[ETHERNET], error) &&
	       topo_yaml_subnets(yaml, values[SUBNETS], link, error) &&
	       read_removals(yaml, values[REMOVE], error) &&
	       topo_yaml_switches(yaml, values[SWITCHES], error) &&
	       topo_yaml_hosts(yaml, values[HOSTS], error) &&
	       topo_yaml_end_nodes(yaml, values[ROUTERS], TOPO_ROUTER, error) &&
	       topo_yaml_end_nodes(yaml, values[AGGREGATION_NODES], TOPO_ADAPTER, error) &&
	       topo_yaml_subnet_members(yaml, values[SUBNETS], error) &&
	       topo_yaml_gateways(yaml, values[GATEWAYS], error) &&
	       topo_yaml_links(yaml, values[LINKS], link, error) &&
	       topo_yaml_sm(yaml, values[SM], error) &&
	       topo_yaml_partitions(yaml, values[PARTITIONS], error) &&
	       topo_yaml_qos(yaml, values[QOS], error);
}

bool topo_read_yaml(struct topo_builder *builder, const char *text, GError **error)
{
	struct topo_yaml yaml = { .builder = builder, .path = builder->path };
	bool done;

	if (!topo_yaml_parse(&yaml, text, error))
		return false;
	done = read_root(&yaml, yaml_document_get_root_node(&yaml.document), error);
	yaml_document_delete(&yaml.document);
	return done;
}
