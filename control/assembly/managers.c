#include "control/assembly/managers.h"

#include "dataplane/base/error.h"
#include "topo/networks.h"

bool assembly_host_is_cabled(const struct topo_host *host)
{
	for (unsigned i = 0; i < host->interface_count; i++)
		if (host->interfaces[i].subnet != TOPO_NONE)
			return true;
	return false;
}

/* A standby's host can become the first, where the master is by default. */
static void add_place(GArray *places, struct topo_end end, unsigned priority, bool is_standby)
{
	const struct manager_place place = { end, priority, is_standby };

	for (unsigned i = 0; i < places->len; i++)
		if (topo_end_equal(g_array_index(places, struct manager_place, i).end, end))
			return;
	if (end.node != TOPO_NONE)
		g_array_append_val(places, place);
}

/* A host that `patch` has left without cables is in no subnet, but keeps its manager. */
static void add_uncabled(GArray *places, const struct topo *topo, uint32_t host)
{
	struct topo_end end = topo->hosts[host].interfaces[0].end;
	const struct topo_network *network = topo_network_at(topo, end);
	const GArray *standbys = topo_standbys_at(topo, end);

	if (host == (network && network->sm.host != TOPO_NONE ? network->sm.host : topo->sm.host))
		add_place(places, end, topo_priority_at(topo, end), false);
	for (unsigned i = 0; i < standbys->len; i++)
		if (g_array_index(standbys, struct topo_standby, i).host == host)
			add_place(places, end,
				  g_array_index(standbys, struct topo_standby, i).priority, true);
}

static void add_standbys(GArray *places, const struct topo *topo, struct topo_end master)
{
	const GArray *standbys = topo_standbys_at(topo, master);

	for (unsigned i = 0; i < standbys->len; i++) {
		struct topo_standby standby = g_array_index(standbys, struct topo_standby, i);

		add_place(places,
			  topo_host_port(topo, standby.host, topo_port_at(topo, master)->subnet),
			  standby.priority, true);
	}
}

GArray *assembly_managers(const struct topo *topo)
{
	GArray *places = g_array_new(false, false, sizeof(struct manager_place));

	for (uint32_t subnet = 0; subnet < topo->subnet_count; subnet++) {
		struct topo_end master = topo_manager_port(topo, subnet);

		if (master.node != TOPO_NONE)
			add_place(places, master, topo_priority_at(topo, master), false);
	}
	for (unsigned i = 0, masters = places->len; i < masters; i++)
		add_standbys(places, topo, g_array_index(places, struct manager_place, i).end);
	for (uint32_t host = 0; host < topo->host_count; host++)
		if (topo->hosts[host].interface_count &&
		    !assembly_host_is_cabled(&topo->hosts[host]) &&
		    !topo->hosts[host].interfaces[0].station)
			add_uncabled(places, topo, host);
	return places;
}

bool assembly_choose_engine(const char *routing, enum route_engine *engine, GError **error)
{
	*engine = ROUTE_FTREE;
	return !routing || route_engine_parse(routing, engine, error);
}

enum route_engine assembly_engine(const struct topo *topo, struct topo_end end,
				  enum route_engine usual)
{
	const struct topo_network *network = topo_network_at(topo, end);
	enum route_engine own;

	return network && network->sm.routing && route_engine_parse(network->sm.routing, &own, NULL)
		       ? own
		       : usual;
}

static bool check_network(const struct topo *topo, const struct topo_network *network,
			  bool is_builtin, GError **error)
{
	const char *routing = network->sm.routing ?: topo->sm.routing;
	enum route_engine engine;

	if (network->sm.adaptive && !is_builtin)
		return error_input(error, "only the built-in subnet manager installs adaptive "
					  "routing; use --sm builtin");
	if ((network->sm.adaptive || topo->sm.policy.adaptive) &&
	    (g_strcmp0(routing, "minhop") == 0 || topo->sm.policy.routes))
		return error_input(error, "adaptive routing needs computed routes that are safe "
					  "from credit loops; use the routing ftree or updn");
	return !is_builtin || !network->sm.routing ||
	       route_engine_parse(network->sm.routing, &engine, error);
}

bool assembly_check_managers(const struct topo *topo, bool are_builtin, GError **error)
{
	for (unsigned i = 0; i < topo->networks->len; i++) {
		const struct topo_network *network = topo->networks->pdata[i];

		if (check_network(topo, network, are_builtin, error))
			continue;
		g_prefix_error(error, "subnet %s: ", network->name);
		return false;
	}
	return true;
}
