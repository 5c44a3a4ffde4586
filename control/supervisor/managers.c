#include "control/supervisor/managers.h"

#include "control/assembly/managers.h"
#include "control/supervisor/calls.h"
#include "control/supervisor/ethernet.h"
#include "control/supervisor/opensms.h"
#include "control/supervisor/process.h"
#include "topo/link_layers.h"
#include "topo/lookup.h"
#include "topo/networks.h"

static bool start_at(struct fabric *fabric, struct topo_end end, unsigned priority, GError **error)
{
	enum route_engine engine = fabric->options.routing
					   ? fabric->engine
					   : assembly_engine(fabric->topo, end, fabric->engine);
	json_t *settings = json_pack("{si si sI}", "priority", priority, "engine", engine,
				     "hoq_life_ps", (json_int_t)fabric->options.hoq_life_ps);
	g_autoptr(json_t) reply = process_call_port(fabric, end, "sm-start", settings, error);

	return reply != NULL;
}

/* A host manages each subnet that it has a port in, by the first such port. */
static bool start_on(struct fabric *fabric, uint32_t host, unsigned priority, GError **error)
{
	for (uint32_t subnet = 0; subnet < fabric->topo->subnet_count; subnet++) {
		struct topo_end end = topo_host_port(fabric->topo, host, subnet);

		if (end.node != TOPO_NONE && !topo_is_ethernet(fabric->topo, end) &&
		    !start_at(fabric, end, priority, error))
			return false;
	}
	return true;
}

bool managers_start_all(struct fabric *fabric, GError **error)
{
	fabric->has_had_managers = true;
	return managers_start_on(fabric, NULL, error);
}

bool managers_start_on(struct fabric *fabric, const bool *nodes, GError **error)
{
	g_autoptr(GArray) places = assembly_managers(fabric->topo);

	for (unsigned i = 0; fabric->has_had_managers && i < places->len; i++) {
		struct manager_place place = g_array_index(places, struct manager_place, i);

		if ((!nodes || nodes[place.end.node]) &&
		    (place.is_standby || !fabric->options.opensm) &&
		    !start_at(fabric, place.end, place.priority, error))
			return false;
	}
	return true;
}

static bool removes_a_master(const struct topo_match *change)
{
	g_autoptr(GArray) places = assembly_managers(change->a);

	for (unsigned i = 0; i < places->len; i++) {
		struct manager_place place = g_array_index(places, struct manager_place, i);

		if (!place.is_standby && change->in_b[place.end.node] == TOPO_NONE)
			return true;
	}
	return false;
}

static bool has_manager(const json_t *status, uint32_t subnet)
{
	const json_t *manager;
	size_t i;

	json_array_foreach(json_object_get(status, "managers"), i, manager)
		if (member_integer(manager, "subnet") == subnet)
			return true;
	return false;
}

bool managers_replace_removed(struct fabric *fabric, const struct topo_match *change,
			      GError **error)
{
	const struct topo *topo = fabric->topo;

	if (!fabric->has_had_managers || fabric->options.opensm || !removes_a_master(change))
		return true;

	g_autoptr(json_t) status = json_object();

	managers_describe(fabric, status);
	for (uint32_t subnet = 0; subnet < topo->subnet_count; subnet++) {
		struct topo_end end = topo_manager_port(topo, subnet);

		if (end.node != TOPO_NONE && fabric_node_is_on(fabric, end.node) &&
		    !has_manager(status, subnet) &&
		    !start_at(fabric, end, topo_priority_at(topo, end), error))
			return false;
	}
	return true;
}

json_t *api_managers(struct api_call *call, GError **error)
{
	json_t *report = json_object();

	managers_describe(call->fabric, report);
	return report;
}

json_t *api_sm_start(struct api_call *call, GError **error)
{
	struct fabric *fabric = call->fabric;
	uint64_t priority = 0;
	uint32_t host;

	if (!ethernet_refuse(fabric, "a subnet manager", error) ||
	    !api_host(call, "host", &host, error) ||
	    !api_integer(call, "priority", 0, TOPO_MAX_PRIORITY, &priority, error))
		return NULL;
	if (!assembly_host_is_cabled(&fabric->topo->hosts[host])) {
		error_input(error, "%s has no cable; choose another host",
			    fabric->topo->hosts[host].name);
		return NULL;
	}
	if (!ethernet_refuse_manager(fabric->topo, host, error) ||
	    !start_on(fabric, host, (unsigned)priority, error))
		return NULL;
	fabric->options.manager = true;
	return api_managers(call, error);
}

json_t *api_sm_stop(struct api_call *call, GError **error)
{
	struct fabric *fabric = call->fabric;
	bool had_one = false;
	uint32_t index;

	if (!ethernet_refuse(fabric, "a subnet manager", error) ||
	    !api_host(call, "host", &index, error))
		return NULL;

	const struct topo_host *host = &fabric->topo->hosts[index];

	for (unsigned rail = 0; rail < host->interface_count; rail++) {
		struct topo_end end = host->interfaces[rail].end;
		g_autoptr(json_t) reply = process_call_port(fabric, end, "sm-stop", NULL, error);

		if (!reply)
			return NULL;
		had_one |= json_is_true(reply);
	}
	if (had_one)
		return api_managers(call, error);
	error_input(error,
		    "no built-in subnet manager runs on %s; `ibemu status` shows where they do",
		    host->name);
	return NULL;
}

static bool is_listed(const json_t *names, const json_t *name)
{
	const json_t *listed;
	size_t i;

	json_array_foreach(names, i, listed)
		if (json_equal(listed, name))
			return true;
	return false;
}

static void add_once(json_t *names, json_t *name)
{
	if (json_is_string(name) && !is_listed(names, name))
		json_array_append(names, name);
}

/* A master that is not built in is known only by the standby that watches it. */
static void add_manager(json_t *status, json_t *manager)
{
	const char *state = member_text(manager, "state");
	json_t *host = json_object_get(manager, "host");

	json_array_append(json_object_get(status, "managers"), manager);
	if (g_str_equal(state, "standby")) {
		add_once(json_object_get(status, "standby"), host);
		add_once(json_object_get(status, "sm"), json_object_get(manager, "master"));
	} else if (g_str_equal(state, "master")) {
		add_once(json_object_get(status, "sm"), host);
		if (json_is_null(json_object_get(status, "routing")))
			json_object_set(status, "routing", json_object_get(manager, "routing"));
	}
}

/* Each counts as a master unless a built-in manager knows of another. */
static void add_opensms(struct fabric *fabric, json_t *status)
{
	json_t *masters = json_object_get(status, "sm");
	bool is_unopposed = !json_array_size(masters);

	for (unsigned i = 0; i < fabric->opensm_count; i++) {
		struct opensm *opensm = &fabric->opensms[i];
		g_autoptr(json_t) host = json_string(topo_owner_name(fabric->topo, opensm->node));

		if (!opensm_is_running(fabric, opensm))
			continue;
		if (!is_unopposed && !is_listed(masters, host)) {
			add_once(json_object_get(status, "standby"), host);
			continue;
		}
		add_once(masters, host);
		if (json_is_null(json_object_get(status, "routing")))
			json_object_set_new(status, "routing", channel_text(opensm_engine(opensm)));
	}
}

void managers_describe(struct fabric *fabric, json_t *status)
{
	const struct topo_policy *policy = &fabric->topo->sm.policy;
	g_autoptr(json_t) results = processes_call(fabric, json_pack("{ss}", "call", "managers"));
	json_t *managers, *manager;
	size_t process, i;

	json_object_update_new(
		status, json_pack("{sn s[] s[] s[]}", "routing", "sm", "standby", "managers"));
	json_object_update_new(status, json_pack("{sb sb}", "adaptive", policy->adaptive,
						 "congestion_control", policy->congestion_control));
	json_array_foreach(results, process, managers)
		json_array_foreach(managers, i, manager)
			add_manager(status, manager);
	add_opensms(fabric, status);
}
