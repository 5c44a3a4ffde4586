#include "topo/builder.h"

#include "topo/draft.h"
#include "topo/lookup.h"
#include "topo/names.h"
#include "topo/read/name_map.h"

enum {
	WARNINGS_OF_A_KIND = 5
};

struct topo_builder *topo_builder_new(void)
{
	struct topo_builder *builder = g_new0(struct topo_builder, 1);

	builder->topo = g_rc_box_new0(struct topo);
	/* Loops add a count to these, and C does not let even 0 be added to NULL. */
	builder->topo->hosts = g_new(struct topo_host, 1);
	builder->topo->cables = g_new(struct topo_cable, 1);
	builder->topo->names = topo_name_table_new();
	builder->topo->networks = g_ptr_array_new_with_free_func(topo_network_free);
	builder->topo->sm.host = builder->topo->sm.priority = TOPO_NONE;
	builder->topo->sm.standbys = g_array_new(false, false, sizeof(struct topo_standby));
	builder->standbys = g_array_new(false, false, sizeof(struct topo_mention));
	builder->network_masters = g_array_new(false, false, sizeof(struct topo_mention));
	builder->network_standbys = g_array_new(false, false, sizeof(struct topo_mention));
	builder->members = g_array_new(false, false, sizeof(struct topo_mention));
	builder->origins = g_array_new(false, false, sizeof(struct topo_origin));
	builder->strings = g_string_chunk_new(256);
	builder->warnings = g_ptr_array_new_null_terminated(1, g_free, true);
	builder->warning_counts = g_hash_table_new(g_str_hash, g_str_equal);
	return builder;
}

void topo_builder_free(struct topo_builder *builder)
{
	topo_free(builder->topo);
	topo_name_map_free(builder->name_map);
	g_array_unref(builder->members);
	g_array_unref(builder->standbys);
	g_array_unref(builder->network_masters);
	g_array_unref(builder->network_standbys);
	g_array_unref(builder->origins);
	g_string_chunk_free(builder->strings);
	g_ptr_array_unref(builder->warnings);
	g_hash_table_unref(builder->warning_counts);
	g_free(builder);
}

void topo_begin_file(struct topo_builder *builder, const char *name)
{
	g_autofree char *shown = topo_printable(name);

	builder->path = g_string_chunk_insert(builder->strings, name);
	builder->place = (struct topo_place){ g_string_chunk_insert(builder->strings, shown), 0 };
}

void topo_warn(struct topo_builder *builder, struct topo_place place, const char *format, ...)
{
	unsigned count = GPOINTER_TO_UINT(g_hash_table_lookup(builder->warning_counts, format)) + 1;
	g_autofree char *message = NULL;
	va_list arguments;
	GString *text;

	if (count > WARNINGS_OF_A_KIND)
		return;
	g_hash_table_insert(builder->warning_counts, (char *)format, GUINT_TO_POINTER(count));
	va_start(arguments, format);
	message = topo_format_message(format, arguments);
	va_end(arguments);

	text = g_string_new(NULL);
	if (place.file && place.line)
		g_string_printf(text, "%s:%u: ", place.file, place.line);
	g_string_append(text, message);
	if (count == WARNINGS_OF_A_KIND)
		g_string_append(text, " (any more of this kind are not shown)");
	g_ptr_array_add(builder->warnings, g_string_free(text, false));
}

/* Makes room for one more element, doubling the array whenever its count is a power of two. */
static void *grown(void *array, size_t count, size_t element_size)
{
	return count & (count - 1) ? array : g_realloc_n(array, MAX(2 * count, 1), element_size);
}

static bool check_new_name(const struct topo_builder *builder, const char *name, GError **error)
{
	uint32_t other = topo_node_by_name(builder->topo, name);
	struct topo_place place;

	if (other == TOPO_NONE)
		return topo_check_name(name, error);
	place = topo_origin_of(builder, other)->place;
	if (!place.line)
		return topo_fail(error, "the name '%s' is taken; choose another", name);
	return topo_fail(error, "the name '%s' is taken at %s:%u; choose another", name, place.file,
			 place.line);
}

bool topo_check_node_count(unsigned count, GError **error)
{
	return count <= TOPO_MAX_NODES ||
	       topo_fail(
		       error,
		       "more than %d switches and adapters, which is all that LIDs can number; make the fabric smaller",
		       TOPO_MAX_NODES);
}

static bool check_room(const struct topo_builder *builder, const char *name, unsigned port_count,
		       GError **error)
{
	if (port_count < 1 || port_count > TOPO_MAX_PORTS)
		return topo_fail(error, "%s would have %u ports; a node has 1 to %d", name,
				 port_count, TOPO_MAX_PORTS);
	if (!topo_check_node_count(builder->topo->node_count + 1, error))
		return false;
	if (builder->total_ports + port_count > TOPO_MAX_TOTAL_PORTS)
		return topo_fail(error, "more than %d ports in all; make the fabric smaller",
				 TOPO_MAX_TOTAL_PORTS);
	return true;
}

/* Takes over the strings of `node`. */
static uint32_t append_node(struct topo_builder *builder, struct topo_node node)
{
	struct topo *topo = builder->topo;
	struct topo_origin origin = { .place = builder->place };

	node.ports = g_new(struct topo_port, node.port_count + 1);
	for (unsigned port = 0; port <= node.port_count; port++)
		node.ports[port] = (struct topo_port){ .cable = TOPO_NONE,
						       .subnet = TOPO_NONE,
						       .link_layer = topo->link_layer };
	builder->total_ports += node.port_count;
	g_array_append_val(builder->origins, origin);
	topo_index_name(topo, node.name, topo->node_count);
	topo->nodes = grown(topo->nodes, topo->node_count, sizeof(node));
	topo->nodes[topo->node_count] = node;
	return topo->node_count++;
}

uint32_t topo_add_node(struct topo_builder *builder, enum topo_node_type type, const char *name,
		       unsigned port_count, GError **error)
{
	struct topo_node node = { .type = type, .host = TOPO_NONE, .port_count = port_count };

	if (!check_new_name(builder, name, error) || !check_room(builder, name, port_count, error))
		return TOPO_NONE;
	node.name = g_strdup(name);
	node.description = g_strdup(name);
	return append_node(builder, node);
}

uint32_t topo_add_switch(struct topo_builder *builder, const char *name, unsigned port_count,
			 GError **error)
{
	return topo_add_node(builder, TOPO_SWITCH, name, port_count, error);
}

static char *describe_adapter(const struct topo_host *host, unsigned index)
{
	return g_strdup_printf("%s HCA-%u", host->name, index + 1);
}

bool topo_has_usual_description(const struct topo *topo, uint32_t index)
{
	const struct topo_node *node = &topo->nodes[index];
	unsigned place = 0;

	if (node->host == TOPO_NONE)
		return strcmp(node->description, node->name) == 0;
	while (topo->hosts[node->host].adapters[place] != index)
		place++;

	g_autofree char *usual = describe_adapter(&topo->hosts[node->host], place);

	return strcmp(node->description, usual) == 0;
}

static uint32_t append_adapter(struct topo_builder *builder, uint32_t index, unsigned port_count)
{
	struct topo_host *host = &builder->topo->hosts[index];
	struct topo_node node = {
		.type = TOPO_ADAPTER,
		.name = g_strdup_printf("%s/ib%u", host->name, host->adapter_count),
		.description = describe_adapter(host, host->adapter_count),
		.host = index,
		.port_count = port_count,
	};

	host->adapters = grown(host->adapters, host->adapter_count, sizeof(*host->adapters));
	host->adapters[host->adapter_count] = append_node(builder, node);
	return host->adapters[host->adapter_count++];
}

uint32_t topo_add_host(struct topo_builder *builder, const char *name, unsigned port_count,
		       GError **error)
{
	struct topo *topo = builder->topo;

	if (!check_new_name(builder, name, error) || !check_room(builder, name, port_count, error))
		return TOPO_NONE;
	topo->hosts = grown(topo->hosts, topo->host_count, sizeof(*topo->hosts));
	topo->hosts[topo->host_count] = (struct topo_host){ .name = g_strdup(name) };
	topo_index_name(topo, topo->hosts[topo->host_count].name, topo->node_count);
	return append_adapter(builder, topo->host_count++, port_count);
}

uint32_t topo_add_adapter(struct topo_builder *builder, const char *host, unsigned port_count,
			  GError **error)
{
	const struct topo *topo = builder->topo;
	uint32_t first = topo_node_by_name(topo, host);
	uint32_t index = first == TOPO_NONE ? TOPO_NONE : topo->nodes[first].host;

	if (index == TOPO_NONE)
		return topo_add_host(builder, host, port_count, error);
	if (topo->hosts[index].adapter_count == TOPO_MAX_ADAPTERS) {
		topo_fail(error, "%s has more than %d adapters; spread them over several hosts",
			  host, TOPO_MAX_ADAPTERS);
		return TOPO_NONE;
	}
	if (!check_room(builder, host, port_count, error))
		return TOPO_NONE;
	return append_adapter(builder, index, port_count);
}

unsigned topo_free_port(const struct topo_node *node)
{
	for (unsigned port = 1; port <= node->port_count; port++)
		if (node->ports[port].cable == TOPO_NONE)
			return port;
	return 0;
}

/* Settles which port `end` means, and checks that it can take a cable. */
static bool choose_port(const struct topo *topo, struct topo_end *end, GError **error)
{
	const struct topo_node *node = &topo->nodes[end->node];

	if (end->port == TOPO_ANY_PORT)
		end->port = topo_free_port(node);
	if (end->port == 0)
		return topo_fail(error, "%s has no free port left of its %u; give it more ports",
				 node->name, node->port_count);
	if (end->port > node->port_count)
		return topo_fail(error, "%s has no port %u; choose 1 to %u", node->name, end->port,
				 node->port_count);
	if (node->ports[end->port].cable < TOPO_RESERVED)
		return topo_fail(error, "%s is already cabled to %s; choose a free port",
				 topo_port_name(topo, *end).text,
				 topo_port_name(topo, topo_peer(topo, *end)).text);
	return true;
}

bool topo_add_cable(struct topo_builder *builder, struct topo_end a, struct topo_end b,
		    struct topo_link link, GError **error)
{
	struct topo *topo = builder->topo;
	bool chosen;

	if (!choose_port(topo, &a, error))
		return false;
	/* Both ends may be on one node. */
	topo->nodes[a.node].ports[a.port].cable = TOPO_RESERVED;
	chosen = choose_port(topo, &b, error);
	topo->nodes[a.node].ports[a.port].cable = TOPO_NONE;
	if (!chosen)
		return false;
	if (topo_end_equal(a, b))
		return topo_fail(error, "both ends of a cable are in %s; choose two ports",
				 topo_port_name(topo, a).text);

	topo->nodes[a.node].ports[a.port].cable = topo->cable_count;
	topo->nodes[b.node].ports[b.port].cable = topo->cable_count;
	topo->cables = grown(topo->cables, topo->cable_count, sizeof(*topo->cables));
	topo->cables[topo->cable_count++] = (struct topo_cable){ { a, b }, link };
	return true;
}
