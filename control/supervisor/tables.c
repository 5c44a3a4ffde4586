#include "control/supervisor/tables.h"

#include "control/api/member.h"
#include "control/supervisor/process.h"

struct switch_tables *tables_fetch(const struct fabric *fabric, uint32_t node, GError **error)
{
	json_t *request = json_pack("{ss si}", "call", "tables", "node", node);
	g_autoptr(json_t) reply = process_call(fabric_process(fabric, node), request, error);

	if (!reply)
		return NULL;

	const json_t *adaptive = json_object_get(reply, "adaptive");
	struct switch_tables *tables = g_new0(struct switch_tables, 1);

	tables->ports = g_base64_decode(member_text(reply, "linear"), &tables->size);
	tables->multicast = json_incref(json_object_get(reply, "multicast"));
	tables->groups = json_incref(json_object_get(adaptive, "groups"));
	if (adaptive)
		tables->group_numbers = g_base64_decode(member_text(adaptive, "numbers"),
							&tables->group_number_count);
	return tables;
}

void tables_free(struct switch_tables *tables)
{
	g_free(tables->ports);
	json_decref(tables->multicast);
	json_decref(tables->groups);
	g_free(tables->group_numbers);
	g_free(tables);
}

json_t *tables_group(const struct switch_tables *tables, size_t lid)
{
	if (lid >= tables->group_number_count)
		return NULL;

	json_t *ports = json_array_get(tables->groups, tables->group_numbers[lid]);

	return json_is_array(ports) ? ports : NULL;
}
