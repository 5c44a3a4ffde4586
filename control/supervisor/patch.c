/* The Layer-1 patch switch, which every cable passes: its calls only ever change cables. */
#include "control/assembly/cable_rate.h"
#include "control/supervisor/calls.h"
#include "control/supervisor/monitors.h"
#include "control/supervisor/reshape.h"
#include "control/supervisor/reshape_plan.h"
#include "topo/load.h"
#include "topo/lookup.h"
#include "topo/networks.h"
#include "topo/write/write.h"

static GArray *copy_cables(const struct topo *topo)
{
	return g_array_append_vals(g_array_new(false, false, sizeof(struct topo_cable)),
				   topo->cables, topo->cable_count);
}

static char *write_cabling(const struct topo *topo, const GArray *cables, GError **error)
{
	g_autoptr(topo_t) recabled = topo_recable(topo, cables, error);
	g_autoptr(GPtrArray) losses = g_ptr_array_new_with_free_func(g_free);

	return recabled ? topo_write_yaml(recabled, losses) : NULL;
}

/* A host would have to start anew to get another interface. */
static bool check_interface(const struct topo *topo, struct topo_end end, GError **error)
{
	return topo->nodes[end.node].host == TOPO_NONE || topo_interface_at(topo, end) ||
	       error_input(
		       error,
		       "%s had no cable when its host started, so it has no interface; `ibemu apply` can replace the host",
		       topo_port_name(topo, end).text);
}

/* And it would need other addresses in another network. */
static bool check_network(const struct topo *topo, struct topo_end end, struct topo_end peer,
			  GError **error)
{
	const struct topo_network *own = topo_network_at(topo, end);
	const struct topo_network *other = topo_network_at(topo, peer);

	return topo->nodes[end.node].host == TOPO_NONE || !own || !other || own == other ||
	       error_input(
		       error,
		       "%s has its address in the subnet %s, and %s is in %s; `ibemu apply` can move the host, which then starts anew",
		       topo_port_name(topo, end).text, own->name, topo_port_name(topo, peer).text,
		       other->name);
}

static json_t *recable(struct api_call *call, const GArray *cables, GError **error)
{
	const struct topo *topo = call->fabric->topo;

	for (unsigned i = 0; i < 2 * cables->len; i++) {
		const struct topo_end *ends = g_array_index(cables, struct topo_cable, i / 2).ends;

		if (!check_interface(topo, ends[i % 2], error) ||
		    !check_network(topo, ends[i % 2], ends[!(i % 2)], error))
			return NULL;
	}

	g_autofree char *text = write_cabling(topo, cables, error);

	return text ? reshape_to(call, text, error) : NULL;
}

static bool is_free(const struct topo *topo, struct topo_end end, struct topo_end taken)
{
	return topo_port_at(topo, end)->cable == TOPO_NONE && !topo_end_equal(end, taken);
}

/* Of a switch or an adapter; or of a host, the first with an interface. */
static bool find_free_port(const struct topo *topo, const char *name, struct topo_end taken,
			   struct topo_end *end, GError **error)
{
	uint32_t node = topo_find_node(topo, name, error);

	if (node == TOPO_NONE)
		return false;

	uint32_t host = strchr(name, '/') ? TOPO_NONE : topo->nodes[node].host;
	unsigned count = host == TOPO_NONE ? topo->nodes[node].port_count
					   : topo->hosts[host].interface_count;

	for (unsigned i = 0; i < count; i++) {
		*end = host == TOPO_NONE ? (struct topo_end){ node, i + 1 }
					 : topo->hosts[host].interfaces[i].end;
		if (is_free(topo, *end, taken))
			return true;
	}
	return error_input(
		error, "%s has no free port; take a cable out with `ibemu patch disconnect`", name);
}

static bool read_free_port(const struct api_call *call, const char *key, struct topo_end taken,
			   struct topo_end *end, GError **error)
{
	const struct topo *topo = call->fabric->topo;
	g_autofree char *name = api_node_name(call, key, error);

	if (!name)
		return false;
	if (!strchr(name, ':'))
		return find_free_port(topo, name, taken, end, error);
	return topo_find_port(topo, name, end, error) &&
	       (end->port || error_input(error, "%s takes no cable; name a port from 1 on", name));
}

/* What the first cable of its node is, or else `link`. */
static struct topo_link usual_link(const struct topo *topo, uint32_t node, struct topo_link link)
{
	for (unsigned port = 1; port <= topo->nodes[node].port_count; port++)
		if (topo->nodes[node].ports[port].cable != TOPO_NONE)
			return topo->cables[topo->nodes[node].ports[port].cable].link;
	return link;
}

static struct topo_link link_between(const struct topo *topo, const struct topo_end *ends)
{
	struct topo_link a =
		usual_link(topo, ends[0].node, usual_link(topo, ends[1].node, TOPO_DEFAULT_LINK));
	struct topo_link b = usual_link(topo, ends[1].node, a);
	struct topo_link slower = topo_link_data_mbps(&a) < topo_link_data_mbps(&b) ? a : b;

	slower.length_mm = 0;
	return slower;
}

json_t *api_patch_connect(struct api_call *call, GError **error)
{
	const struct topo *topo = call->fabric->topo;
	g_autoptr(GArray) cables = copy_cables(topo);
	struct topo_cable cable = { 0 };

	if (!read_free_port(call, "a", cable.ends[1], &cable.ends[0], error) ||
	    !read_free_port(call, "b", cable.ends[0], &cable.ends[1], error))
		return NULL;
	cable.link = link_between(topo, cable.ends);
	if (!cable_read_rate(call->request, &cable.link, error))
		return NULL;
	return recable(call, g_array_append_val(cables, cable), error);
}

static bool read_cabled_port(const struct api_call *call, const char *key, struct topo_end *end,
			     GError **error)
{
	struct topo_end ends[2];

	if (!api_cable(call, key, ends, error))
		return false;
	*end = ends[0];
	return true;
}

json_t *api_patch_disconnect(struct api_call *call, GError **error)
{
	const struct topo *topo = call->fabric->topo;
	g_autoptr(GArray) cables = copy_cables(topo);
	struct topo_end end;

	if (!read_cabled_port(call, "port", &end, error))
		return NULL;
	return recable(call, g_array_remove_index(cables, topo_port_at(topo, end)->cable), error);
}

/* A host's bare name stands for a port with a cable, or if it has none, for its first. */
static bool read_any_port(const struct api_call *call, const char *key, struct topo_end *end,
			  GError **error)
{
	if (!api_port(call, key, end, NULL))
		return read_free_port(call, key, (struct topo_end){ .node = TOPO_NONE }, end,
				      error);
	return end->port || read_cabled_port(call, key, end, error);
}

/* The second port may be free, and then the cable moves there. */
json_t *api_patch_swap(struct api_call *call, GError **error)
{
	g_autoptr(GArray) cables = copy_cables(call->fabric->topo);
	struct topo_end a, b;

	if (!read_cabled_port(call, "a", &a, error) || !read_any_port(call, "b", &b, error))
		return NULL;
	for (unsigned i = 0; i < 2 * cables->len; i++) {
		struct topo_end *end = &g_array_index(cables, struct topo_cable, i / 2).ends[i % 2];

		if (topo_end_equal(*end, a))
			*end = b;
		else if (topo_end_equal(*end, b))
			*end = a;
	}
	return recable(call, cables, error);
}

json_t *api_patch_list(struct api_call *call, GError **error)
{
	const struct topo *topo = call->fabric->topo;
	json_t *cables = json_array();

	for (uint32_t cable = 0; cable < topo->cable_count; cable++)
		json_array_append_new(cables, reshape_describe_cable(topo, cable));
	return json_pack("{so so}", "cables", cables, "monitors", monitors_describe(call->fabric));
}

json_t *api_patch_save(struct api_call *call, GError **error)
{
	g_autoptr(GArray) cables = copy_cables(call->fabric->topo);
	g_autofree char *text = write_cabling(call->fabric->topo, cables, error);

	return text ? json_pack("{ss si}", "topology", text, "cables", cables->len) : NULL;
}

json_t *api_patch_load(struct api_call *call, GError **error)
{
	const char *text = api_text(call, "topology", error);
	g_autoptr(topo_t) saved = text ? topo_load_sealed(text, "the cabling", error) : NULL;
	g_autoptr(GArray) cables = saved ? copy_cables(saved) : NULL;

	for (unsigned i = 0; cables && i < 2 * cables->len; i++) {
		struct topo_end *end = &g_array_index(cables, struct topo_cable, i / 2).ends[i % 2];

		if (!topo_find_port(call->fabric->topo, topo_port_name(saved, *end).text, end,
				    error)) {
			g_prefix_error(
				error,
				"the cabling needs other nodes, which `ibemu apply` can add: ");
			return NULL;
		}
	}
	return cables ? recable(call, cables, error) : NULL;
}
