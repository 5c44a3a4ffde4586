#include "topo/lookup.h"

#include <string.h>

#include "topo/draft.h"
#include "topo/names.h"
#include "topo/number.h"

void topo_index_name(struct topo *topo, const char *name, uint32_t node)
{
	g_hash_table_insert(topo->names, (char *)name, GUINT_TO_POINTER(node));
}

uint32_t topo_node_by_name(const struct topo *topo, const char *name)
{
	void *node;

	if (!g_hash_table_lookup_extended(topo->names, name, NULL, &node))
		return TOPO_NONE;
	return GPOINTER_TO_UINT(node);
}

struct guid_owner {
	uint64_t guid;
	bool is_port;
	struct topo_end end;
};

/* Where a port and a node have one GUID, the port comes first. */
static int compare_owners(const void *a, const void *b)
{
	const struct guid_owner *x = a, *y = b;

	if (x->guid != y->guid)
		return x->guid < y->guid ? -1 : 1;
	return y->is_port - x->is_port;
}

static void add_owner(struct topo *topo, struct guid_owner owner)
{
	if (owner.guid)
		g_array_append_val(topo->guids, owner);
}

void topo_index_guids(struct topo *topo)
{
	g_clear_pointer(&topo->guids, g_array_unref);
	topo->guids = g_array_new(false, false, sizeof(struct guid_owner));
	for (uint32_t i = 0; i < topo->node_count; i++) {
		const struct topo_node *node = &topo->nodes[i];

		add_owner(topo, (struct guid_owner){ node->guid, false, { i, 0 } });
		for (unsigned port = 0; node->name && port <= topo_last_end_port(node); port++)
			add_owner(topo,
				  (struct guid_owner){ node->ports[port].guid, true, { i, port } });
	}
	g_array_sort(topo->guids, compare_owners);
}

/* The adapter port, or the switch's port 0, with this GUID; else the node with it, and port 0. */
static struct topo_end end_by_guid(const struct topo *topo, uint64_t guid)
{
	const struct guid_owner *owners = (const struct guid_owner *)topo->guids->data;
	unsigned low = 0, high = topo->guids->len;

	while (low < high) {
		unsigned middle = low + (high - low) / 2;

		if (owners[middle].guid < guid)
			low = middle + 1;
		else
			high = middle;
	}
	for (; low < topo->guids->len && owners[low].guid == guid; low++)
		if (topo->nodes[owners[low].end.node].name)
			return owners[low].end;
	return (struct topo_end){ .node = TOPO_NONE };
}

uint32_t topo_node_by_guid(const struct topo *topo, uint64_t guid)
{
	return end_by_guid(topo, guid).node;
}

const char *topo_owner_name(const struct topo *topo, uint32_t node)
{
	uint32_t host = topo->nodes[node].host;

	return host == TOPO_NONE ? topo->nodes[node].name : topo->hosts[host].name;
}

struct topo_port_name topo_port_name(const struct topo *topo, struct topo_end end)
{
	struct topo_port_name name;

	g_snprintf(name.text, sizeof(name.text), "%s:%u", topo->nodes[end.node].name, end.port);
	return name;
}

static bool fail_no_adapter(const struct topo_host *host, const char *adapter, GError **error)
{
	if (host->adapter_count == 1)
		return topo_fail(error, "%s has no adapter '%s', only ib0", host->name, adapter);
	return topo_fail(error, "%s has no adapter '%s'; choose ib0 to ib%u", host->name, adapter,
			 host->adapter_count - 1);
}

static bool fail_no_owner(const struct topo *topo, const char *name, GError **error)
{
	g_autofree const char **names = g_new0(const char *, topo->node_count + 1);
	unsigned count = 0;
	const char *nearest;

	for (uint32_t i = 0; i < topo->host_count; i++)
		if (topo->hosts[i].name)
			names[count++] = topo->hosts[i].name;
	for (uint32_t i = 0; i < topo->node_count; i++)
		if (topo->nodes[i].name && topo->nodes[i].host == TOPO_NONE)
			names[count++] = topo->nodes[i].name;
	nearest = topo_nearest_name(name, names);
	if (nearest)
		return topo_fail(error, "no switch or host is named '%s'; did you mean '%s'?", name,
				 nearest);
	if (count == 0)
		return topo_fail(error, "no switch or host is named '%s'; declare it first", name);
	return topo_fail(error,
			 "no switch or host is named '%s'; names here are like '%s' and '%s'", name,
			 names[0], names[count - 1]);
}

static bool fail_no_node(const struct topo *topo, const char *name, GError **error)
{
	g_autofree char *owner = g_strndup(name, strcspn(name, "/"));
	uint32_t node = topo_node_by_name(topo, owner);

	if (node == TOPO_NONE)
		return fail_no_owner(topo, owner, error);
	if (topo->nodes[node].host == TOPO_NONE)
		return topo_fail(error,
				 "%s is not a host and has no adapters; write a port as %s:1",
				 owner, owner);
	return fail_no_adapter(&topo->hosts[topo->nodes[node].host], name + strlen(owner) + 1,
			       error);
}

/* A name or GUID, with no port number after it. */
static bool find_bare(const struct topo *topo, const char *name, struct topo_target *target,
		      GError **error)
{
	uint64_t guid;

	*target = (struct topo_target){ .end.node = topo_node_by_name(topo, name) };
	if (target->end.node != TOPO_NONE) {
		target->whole_host =
			topo->nodes[target->end.node].host != TOPO_NONE && !strchr(name, '/');
		return true;
	}
	if (!topo_parse_guid(name, &guid, NULL))
		return fail_no_node(topo, name, error);
	target->end = end_by_guid(topo, guid);
	target->has_port = target->end.port != 0;
	if (target->end.node == TOPO_NONE)
		return topo_fail(error, "no node or port has the GUID %s; check it, or use a name",
				 name);
	return true;
}

static bool add_port_number(const struct topo *topo, struct topo_target *target, const char *number,
			    GError **error)
{
	const struct topo_node *node = &topo->nodes[target->end.node];

	if (target->whole_host && topo->hosts[node->host].adapter_count > 1)
		return topo_fail(error, "%s has several adapters; say which, as in %s:1",
				 topo->hosts[node->host].name, node->name);
	if (!topo_parse_number(number, "port", node->type != TOPO_SWITCH, node->port_count,
			       &target->end.port, NULL))
		return topo_fail(error, "%s has no port '%s'; choose 1 to %u", node->name, number,
				 node->port_count);
	target->whole_host = false;
	target->has_port = true;
	return true;
}

bool topo_find_target(const struct topo *topo, const char *name, struct topo_target *target,
		      GError **error)
{
	const char *colon = strrchr(name, ':');
	g_autofree char *bare = NULL;
	uint64_t guid;

	/* A GUID in groups has several colons. */
	if (!colon || (colon != strchr(name, ':') && topo_parse_guid(name, &guid, NULL)))
		return find_bare(topo, name, target, error);
	bare = g_strndup(name, (size_t)(colon - name));
	return find_bare(topo, bare, target, error) &&
	       add_port_number(topo, target, colon + 1, error);
}

GArray *topo_cabled_ports(const struct topo *topo, struct topo_target target)
{
	GArray *ends = g_array_new(false, false, sizeof(struct topo_end));
	const struct topo_host *host =
		target.whole_host ? &topo->hosts[topo->nodes[target.end.node].host] : NULL;

	for (unsigned i = 0; i < (host ? host->adapter_count : 1); i++) {
		struct topo_end end = { .node = host ? host->adapters[i] : target.end.node };

		for (end.port = 1; end.port <= topo->nodes[end.node].port_count; end.port++)
			if (topo_port_at(topo, end)->cable != TOPO_NONE &&
			    (!target.has_port || end.port == target.end.port))
				g_array_append_val(ends, end);
	}
	return ends;
}

/* Leaves `end` as it is when there is none. */
static bool first_cabled_port(const struct topo *topo, struct topo_target target,
			      struct topo_end *end)
{
	g_autoptr(GArray) ends = topo_cabled_ports(topo, target);

	if (ends->len)
		*end = g_array_index(ends, struct topo_end, 0);
	return ends->len;
}

static bool fail_uncabled(const char *name, GError **error)
{
	return topo_fail(error, "%s has no cable; choose one that has", name);
}

uint32_t topo_find_node(const struct topo *topo, const char *name, GError **error)
{
	struct topo_target target;

	if (!find_bare(topo, name, &target, NULL)) {
		if (topo_find_target(topo, name, &target, error))
			topo_fail(error, "%s is a port; name its node, %s", name,
				  topo->nodes[target.end.node].name);
		return TOPO_NONE;
	}
	first_cabled_port(topo, target, &target.end);
	return target.end.node;
}

uint32_t topo_find_host(const struct topo *topo, const char *name, GError **error)
{
	uint32_t node = topo_find_node(topo, name, error);

	if (node == TOPO_NONE)
		return TOPO_NONE;
	if (topo->nodes[node].host == TOPO_NONE && topo->host_count)
		topo_fail(error, "%s is not a host; choose one, such as %s", name,
			  topo->hosts[0].name);
	else if (topo->nodes[node].host == TOPO_NONE)
		topo_fail(error, "%s is not a host, and this topology has none", name);
	return topo->nodes[node].host;
}

bool topo_find_port(const struct topo *topo, const char *name, struct topo_end *end, GError **error)
{
	struct topo_target target;

	if (!topo_find_target(topo, name, &target, error))
		return false;
	*end = target.end;
	if (target.has_port || topo->nodes[end->node].type == TOPO_SWITCH)
		return true;
	return first_cabled_port(topo, target, end) || fail_uncabled(name, error);
}

GArray *topo_find_ports(const struct topo *topo, const char *name, GError **error)
{
	g_autoptr(GArray) ends = NULL;
	struct topo_target target;

	if (!topo_find_target(topo, name, &target, error))
		return NULL;
	ends = topo_cabled_ports(topo, target);
	if (ends->len == 0) {
		fail_uncabled(name, error);
		return NULL;
	}
	return g_steal_pointer(&ends);
}

struct topo_link_name topo_link_name(const struct topo_link *link)
{
	struct topo_link_name name;

	if (link->is_ethernet)
		g_snprintf(name.text, sizeof(name.text), "%uGbE", topo_link_data_mbps(link) / 1000);
	else
		g_snprintf(name.text, sizeof(name.text), "%uX %s", link->width,
			   topo_speed_name(link->speed));
	return name;
}

struct topo_link_name topo_cable_speed(const struct topo_link *link)
{
	struct topo_link_name name = topo_link_name(link);

	if (!link->is_ethernet)
		g_strlcpy(name.text, topo_speed_name(link->speed), sizeof(name.text));
	return name;
}
