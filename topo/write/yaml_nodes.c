/* The sections that declare nodes. Neighbours with the same settings share a line. */
#include <inttypes.h>
#include <string.h>

#include "topo/draft.h"
#include "topo/number.h"
#include "topo/read/yaml_words.h"
#include "topo/speeds.h"
#include "topo/write/fold.h"
#include "topo/write/losses.h"
#include "topo/write/yaml.h"

#define GUID_FORMAT "0x%016" PRIx64

enum key {
	DESCRIPTION,
	PORTS,
	LID,
	LMC,
	GUID,
	PORT_GUID,
	SYSTEM_GUID,
	VENDOR_ID,
	DEVICE_ID,
	LINK_LAYER,
	SPEEDS,
	KEY_COUNT,
};

static const char *const keys[KEY_COUNT] = {
	"description", "ports",	    "lid",	 "lmc",	       "guid",	 "port-guid",
	"system-guid", "vendor-id", "device-id", "link-layer", "speeds",
};

/* NULL where the default holds. */
struct settings {
	char *values[KEY_COUNT];
};

struct writer {
	GString *out;
	const struct topo *topo;
	/* A GUID that is left out is made only if no node and no port has it. */
	GHashTable *node_guids, *port_guids;

	const char *heading; /* of the section, until it is written */
	GPtrArray *names;    /* that wait for their line */
	GString *body;	     /* what follows the colon after those names */
};

static unsigned first_port(const struct topo_node *node)
{
	return node->type == TOPO_SWITCH ? 0 : 1;
}

static bool needs_port_guid(const struct writer *writer, const struct topo_node *node,
			    unsigned number)
{
	const uint64_t *guid = &node->ports[number].guid;

	return *guid != node->guid + number ||
	       (node->type != TOPO_SWITCH && g_hash_table_contains(writer->node_guids, guid));
}

static bool needs_guid(const struct writer *writer, uint32_t index)
{
	const struct topo_node *node = &writer->topo->nodes[index];

	if (node->guid != topo_guid_from_name(writer->topo, index))
		return true;
	return (node->type != TOPO_SWITCH || node->ports[0].guid != node->guid) &&
	       g_hash_table_contains(writer->port_guids, &node->guid);
}

static bool needs_port_list(const struct writer *writer, const struct topo_node *node)
{
	for (unsigned number = 2; node->type != TOPO_SWITCH && number <= node->port_count; number++)
		if (node->ports[number].lid || needs_port_guid(writer, node, number))
			return true;
	return false;
}

static char *port_list(const struct writer *writer, const struct topo_node *node)
{
	g_autoptr(GString) list = g_string_new(NULL);

	for (unsigned number = 1; number <= node->port_count; number++) {
		const struct topo_port *port = &node->ports[number];
		g_autoptr(GString) flow = g_string_new(NULL);

		if (port->lid)
			topo_put(flow, "lid: %u", port->lid);
		if (port->lid && port->lmc)
			topo_put(flow, "lmc: %u", port->lmc);
		if (needs_port_guid(writer, node, number))
			topo_put(flow, "guid: " GUID_FORMAT, port->guid);
		topo_put(list, "{%s}", flow->str);
	}
	return g_strdup_printf("[%s]", list->str);
}

static void describe_ports(const struct writer *writer, const struct topo_node *node, char **values)
{
	const struct topo_port *first = &node->ports[first_port(node)];

	if (needs_port_list(writer, node)) {
		values[PORTS] = port_list(writer, node);
		return;
	}
	if (node->port_count != (node->type == TOPO_SWITCH ? TOPO_DEFAULT_SWITCH_PORTS : 1))
		values[PORTS] = g_strdup_printf("%u", node->port_count);
	if (first->lid)
		values[LID] = g_strdup_printf("%u", first->lid);
	if (first->lid && first->lmc)
		values[LMC] = g_strdup_printf("%u", first->lmc);
	if (needs_port_guid(writer, node, first_port(node)))
		values[PORT_GUID] = g_strdup_printf(GUID_FORMAT, first->guid);
}

static char *speed_list(uint16_t speeds)
{
	g_autofree char *names = topo_speeds_text(speeds);

	return g_strdup_printf("[%s]", names);
}

static struct settings describe(const struct writer *writer, uint32_t index)
{
	const struct topo_node *node = &writer->topo->nodes[index];
	struct settings settings = { 0 };

	describe_ports(writer, node, settings.values);
	if (!topo_has_usual_description(writer->topo, index))
		settings.values[DESCRIPTION] = topo_quote(node->description);
	if (needs_guid(writer, index))
		settings.values[GUID] = g_strdup_printf(GUID_FORMAT, node->guid);
	if (node->system_guid != node->guid)
		settings.values[SYSTEM_GUID] = g_strdup_printf(GUID_FORMAT, node->system_guid);
	if (node->vendor_id)
		settings.values[VENDOR_ID] = g_strdup_printf("%#x", node->vendor_id);
	if (node->device_id)
		settings.values[DEVICE_ID] = g_strdup_printf("%#x", node->device_id);
	if (node->type == TOPO_SWITCH && node->ports[0].link_layer != writer->topo->link_layer)
		settings.values[LINK_LAYER] =
			g_strdup(topo_link_layer_names[node->ports[0].link_layer]);
	if (node->speeds)
		settings.values[SPEEDS] = speed_list(node->speeds);
	return settings;
}

/* Moves the settings into `flow`. */
static void put_settings(GString *flow, struct settings *settings)
{
	for (enum key key = 0; key < KEY_COUNT; key++) {
		if (settings->values[key])
			topo_put(flow, "%s: %s", keys[key], settings->values[key]);
		g_clear_pointer(&settings->values[key], g_free);
	}
}

static void flush(struct writer *writer)
{
	g_autoptr(GArray) terms =
		topo_fold((char **)writer->names->pdata, writer->names->len, TOPO_FOLD_ANY);

	for (unsigned i = 0; i < terms->len; i++) {
		const struct topo_term *term = &g_array_index(terms, struct topo_term, i);
		g_autofree char *key =
			term->count > 1 ? topo_quote_range(term->text) : topo_quote(term->text);

		if (writer->heading)
			g_string_append_printf(writer->out, "%s:\n", writer->heading);
		writer->heading = NULL;
		g_string_append_printf(writer->out, "  %s:%s\n", key, writer->body->str);
	}
	g_ptr_array_set_size(writer->names, 0);
}

static void declare(struct writer *writer, char *name, const char *body)
{
	if (strcmp(body, writer->body->str) != 0)
		flush(writer);
	g_string_assign(writer->body, body);
	g_ptr_array_add(writer->names, name);
}

static void declare_in_braces(struct writer *writer, char *name, const GString *flow)
{
	g_autofree char *body = g_strdup_printf(" {%s}", flow->str);

	declare(writer, name, flow->len ? body : "");
}

static void put_section(struct writer *writer, const struct topo_order *order, const char *heading,
			enum topo_node_type type)
{
	writer->heading = heading;
	for (uint32_t i = 0; i < writer->topo->node_count; i++) {
		const struct topo_node *node = &writer->topo->nodes[order->nodes[i]];

		if (node->type != type || node->host != TOPO_NONE)
			continue;

		g_autoptr(GString) flow = g_string_new(NULL);
		struct settings settings = describe(writer, order->nodes[i]);

		put_settings(flow, &settings);
		declare_in_braces(writer, node->name, flow);
	}
	flush(writer);
}

/* Moves to `shared` what all `count` adapters have alike. Returns whether any of them has more. */
static bool hoist(struct settings *adapters, unsigned count, struct settings *shared)
{
	bool differ = false;

	for (enum key key = 0; key < KEY_COUNT; key++) {
		unsigned alike = 1;

		while (alike < count &&
		       g_strcmp0(adapters[alike].values[key], adapters[0].values[key]) == 0)
			alike++;
		differ |= alike < count;
		if (alike < count)
			continue;
		shared->values[key] = g_steal_pointer(&adapters[0].values[key]);
		for (unsigned i = 1; i < count; i++)
			g_clear_pointer(&adapters[i].values[key], g_free);
	}
	return differ;
}

static void declare_with_list(struct writer *writer, const struct topo_host *host,
			      struct settings *shared, struct settings *adapters)
{
	g_autoptr(GString) body = g_string_new(NULL);

	for (enum key key = 0; key < KEY_COUNT; key++) {
		if (shared->values[key])
			g_string_append_printf(body, "\n    %s: %s", keys[key],
					       shared->values[key]);
		g_free(shared->values[key]);
	}
	g_string_append(body, "\n    adapters:");
	for (unsigned i = 0; i < host->adapter_count; i++) {
		g_autoptr(GString) flow = g_string_new(NULL);

		put_settings(flow, &adapters[i]);
		g_string_append_printf(body, "\n      - {%s}", flow->str);
	}
	declare(writer, host->name, body->str);
}

static void declare_host(struct writer *writer, const struct topo_host *host)
{
	struct settings adapters[TOPO_MAX_ADAPTERS] = { 0 }, shared = { 0 };
	g_autoptr(GString) flow = g_string_new(NULL);

	for (unsigned i = 0; i < host->adapter_count; i++)
		adapters[i] = describe(writer, host->adapters[i]);
	if (hoist(adapters, host->adapter_count, &shared)) {
		declare_with_list(writer, host, &shared, adapters);
		return;
	}
	if (host->adapter_count > 1)
		topo_put(flow, "adapters: %u", host->adapter_count);
	put_settings(flow, &shared);
	declare_in_braces(writer, host->name, flow);
}

static void index_guids(const struct writer *writer)
{
	for (uint32_t i = 0; i < writer->topo->node_count; i++) {
		struct topo_node *node = &writer->topo->nodes[i];

		g_hash_table_add(writer->node_guids, &node->guid);
		for (unsigned number = first_port(node); number <= topo_last_end_port(node);
		     number++)
			g_hash_table_add(writer->port_guids, &node->ports[number].guid);
	}
}

void topo_put_nodes(GString *out, const struct topo_order *order)
{
	g_autoptr(GHashTable) node_guids = g_hash_table_new(topo_hash_guid, g_int64_equal);
	g_autoptr(GHashTable) port_guids = g_hash_table_new(topo_hash_guid, g_int64_equal);
	g_autoptr(GPtrArray) names = g_ptr_array_new();
	g_autoptr(GString) body = g_string_new(NULL);
	struct writer writer = { out, order->topo, node_guids, port_guids, NULL, names, body };

	index_guids(&writer);
	put_section(&writer, order, "switches", TOPO_SWITCH);
	writer.heading = "hosts";
	for (uint32_t i = 0; i < order->topo->host_count; i++)
		declare_host(&writer, &order->topo->hosts[i]);
	flush(&writer);
	put_section(&writer, order, "routers", TOPO_ROUTER);
	put_section(&writer, order, "aggregation-nodes", TOPO_ADAPTER);
}
