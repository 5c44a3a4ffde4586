#include "control/supervisor/monitors.h"

#include "control/supervisor/calls.h"
#include "control/supervisor/capture.h"
#include "topo/lookup.h"
#include "topo/names.h"

bool monitors_has(const struct fabric *fabric, const char *name)
{
	return name && g_hash_table_contains(fabric->monitors, name);
}

struct topo_end monitors_port(const struct fabric *fabric, const char *name)
{
	const char *port = g_hash_table_lookup(fabric->monitors, name);
	struct topo_end end;

	return port && topo_find_port(fabric->topo, port, &end, NULL)
		       ? end
		       : (struct topo_end){ .node = TOPO_NONE };
}

json_t *monitors_describe(const struct fabric *fabric)
{
	g_autoptr(GList) names = g_list_sort(g_hash_table_get_keys(fabric->monitors),
					     (GCompareFunc)topo_compare_names);
	json_t *rows = json_array();

	for (const GList *name = names; name; name = name->next)
		json_array_append_new(rows,
				      json_pack("{ss ss}", "monitor", name->data, "port",
						g_hash_table_lookup(fabric->monitors, name->data)));
	return rows;
}

static json_t *answer(struct fabric *fabric)
{
	captures_follow_monitors(fabric);
	return json_pack("{so}", "monitors", monitors_describe(fabric));
}

json_t *api_patch_mirror(struct api_call *call, GError **error)
{
	struct fabric *fabric = call->fabric;
	const char *name = api_text(call, "monitor", error);
	struct topo_end ends[2];

	if (!name || !api_cable(call, "port", ends, error) || !topo_check_name(name, error))
		return NULL;
	if (topo_find_node(fabric->topo, name, NULL) != TOPO_NONE) {
		error_input(error,
			    "%s is a node; give the monitor port a name of its own, such as mon1",
			    name);
		return NULL;
	}
	g_hash_table_insert(fabric->monitors, g_strdup(name),
			    g_strdup(topo_port_name(fabric->topo, ends[0]).text));
	return answer(fabric);
}

json_t *api_patch_unmirror(struct api_call *call, GError **error)
{
	const char *name = api_text(call, "monitor", error);

	if (name && !g_hash_table_remove(call->fabric->monitors, name))
		error_input(error, "there is no monitor port '%s'; `ibemu patch list` shows them",
			    name);
	return *error ? NULL : answer(call->fabric);
}
