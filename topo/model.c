#include "topo/model.h"

static void clear(void *data)
{
	struct topo *topo = data;

	for (uint32_t i = 0; i < topo->node_count; i++) {
		g_free(topo->nodes[i].name);
		g_free(topo->nodes[i].description);
		g_free(topo->nodes[i].ports);
	}
	for (uint32_t i = 0; i < topo->host_count; i++) {
		g_free(topo->hosts[i].name);
		g_free(topo->hosts[i].adapters);
		g_free(topo->hosts[i].interfaces);
	}
	g_free(topo->nodes);
	g_free(topo->cables);
	g_free(topo->hosts);
	g_ptr_array_unref(topo->networks);
	g_free(topo->sm.routing);
	g_array_unref(topo->sm.standbys);
	topo_policy_clear(&topo->sm.policy);
	g_strfreev(topo->warnings);
	g_hash_table_unref(topo->names);
	g_clear_pointer(&topo->guids, g_array_unref);
}

struct topo *topo_ref(const struct topo *topo)
{
	return g_rc_box_acquire((struct topo *)topo);
}

void topo_free(struct topo *topo)
{
	if (topo)
		g_rc_box_release_full(topo, clear);
}

void topo_add_warning(struct topo *topo, const char *format, ...)
{
	unsigned count = topo->warnings ? g_strv_length(topo->warnings) : 0;
	va_list args;

	topo->warnings = g_renew(char *, topo->warnings, count + 2);
	va_start(args, format);
	topo->warnings[count] = g_strdup_vprintf(format, args);
	va_end(args);
	topo->warnings[count + 1] = NULL;
}

struct topo_end topo_peer(const struct topo *topo, struct topo_end end)
{
	uint32_t cable = topo_port_at(topo, end)->cable;
	const struct topo_end *ends;

	if (cable == TOPO_NONE)
		return (struct topo_end){ .node = TOPO_NONE };
	ends = topo->cables[cable].ends;
	return topo_end_equal(ends[0], end) ? ends[1] : ends[0];
}

const struct topo_interface *topo_interface_at(const struct topo *topo, struct topo_end end)
{
	uint32_t index = topo->nodes[end.node].host;

	for (unsigned i = 0; index != TOPO_NONE && i < topo->hosts[index].interface_count; i++)
		if (topo_end_equal(topo->hosts[index].interfaces[i].end, end))
			return &topo->hosts[index].interfaces[i];
	return NULL;
}
