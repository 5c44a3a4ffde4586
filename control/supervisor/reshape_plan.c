#include "control/supervisor/reshape_plan.h"

#include "control/api/member.h"
#include "control/assembly/managers.h"
#include "control/supervisor/opensms.h"
#include "control/supervisor/stock.h"
#include "topo/lookup.h"
#include "topo/speeds.h"

static bool goes_whole(const struct process *process, const struct topo_match *change)
{
	for (unsigned i = 0; i < process->nodes->len; i++)
		if (change->in_b[g_array_index(process->nodes, uint32_t, i)] != TOPO_NONE)
			return false;
	return true;
}

/* A host's devices end only with their process. */
static bool check_removal(const struct fabric *fabric, const struct topo_match *change,
			  uint32_t host, GError **error)
{
	const struct topo_host *plan = &change->a->hosts[host];
	const struct opensm *opensm = opensms_find(fabric, host);

	if (opensm)
		return error_input(
			error,
			"%s would go, but runs OpenSM, which nothing would start again; end that with `kill %d`, and start a manager on a host that stays",
			plan->name, opensm->pid);
	if (fabric->guests[host])
		return error_input(error,
				   "%s would go, but has a guest; end that with `ibemu vm stop %s`",
				   plan->name, plan->name);
	return goes_whole(fabric_process(fabric, plan->adapters[0]), change) ||
	       error_input(
		       error,
		       "%s would go, but shares its process with nodes that stay; leave it in without a cable, or start the fabric with `ibemu up --pack 1`",
		       plan->name);
}

bool reshape_check(const struct fabric *fabric, const struct topo_match *change, GError **error)
{
	unsigned new_nodes = 0;

	for (uint32_t host = 0; host < change->a->host_count; host++)
		if (topo_host_in_b(change, host) == TOPO_NONE &&
		    !check_removal(fabric, change, host, error))
			return false;
	for (uint32_t node = 0; node < change->b->node_count; node++)
		new_nodes += change->in_a[node] == TOPO_NONE;
	return assembly_check_managers(change->b, !fabric->options.opensm, error) &&
	       stock_check_room(fabric, change->b, new_nodes, error);
}

/* Its first adapter stands for a host. */
static bool stands_for_itself(const struct topo *topo, uint32_t node)
{
	uint32_t host = topo->nodes[node].host;

	return host == TOPO_NONE || topo->hosts[host].adapters[0] == node;
}

/* The switches and hosts of `topo` that have no match. */
static json_t *list_unmatched(const struct topo *topo, const uint32_t *matches)
{
	json_t *names = json_object();

	for (uint32_t node = 0; node < topo->node_count; node++)
		if (matches[node] == TOPO_NONE && stands_for_itself(topo, node))
			json_object_set_new(names, topo_owner_name(topo, node), json_true());
	return names;
}

static json_t *select_names(json_t *names, const json_t *others, bool are_in_others)
{
	json_t *list = json_array(), *value;
	const char *name;

	json_object_foreach(names, name, value)
		if (member_is_true(others, name) == are_in_others)
			json_array_append_new(list, json_string(name));
	return list;
}

json_t *reshape_describe_cable(const struct topo *topo, uint32_t cable)
{
	const struct topo_cable *plan = &topo->cables[cable];
	g_autofree char *why = topo_why_no_link(topo, cable);

	return json_pack("{ss ss ss ss*}", "a", topo_port_name(topo, plan->ends[0]).text, "b",
			 topo_port_name(topo, plan->ends[1]).text, "speed",
			 topo_link_name(&plan->link).text, "reason", why);
}

json_t *reshape_describe(const struct topo_match *change)
{
	g_autoptr(json_t) gone = list_unmatched(change->a, change->in_b);
	g_autoptr(json_t) come = list_unmatched(change->b, change->in_a);
	g_autofree bool *stays = g_new0(bool, change->b->cable_count);
	json_t *connected = json_array(), *disconnected = json_array();

	for (uint32_t cable = 0; cable < change->a->cable_count; cable++) {
		if (topo_cable_in_b(change, cable) == TOPO_NONE)
			json_array_append_new(disconnected,
					      reshape_describe_cable(change->a, cable));
		else
			stays[topo_cable_in_b(change, cable)] = true;
	}
	for (uint32_t cable = 0; cable < change->b->cable_count; cable++)
		if (!stays[cable])
			json_array_append_new(connected, reshape_describe_cable(change->b, cable));
	return json_pack("{so so so so so}", "added", select_names(come, gone, false), "removed",
			 select_names(gone, come, false), "replaced",
			 select_names(gone, come, true), "connected", connected, "disconnected",
			 disconnected);
}

void reshape_log(const struct fabric *fabric, const json_t *plan)
{
	size_t added = member_length(plan, "added");
	size_t removed = member_length(plan, "removed");
	size_t replaced = member_length(plan, "replaced");

	fabric_log(fabric, "recabling: %zu out and %zu in; switches and hosts: %zu out and %zu in",
		   member_length(plan, "disconnected"), member_length(plan, "connected"),
		   removed + replaced, added + replaced);
}
