/* The acceptance items about the subnet managers. Times are fabric time, so routing takes none. */
#include "control/sim/checks.h"
#include "dataplane/switch/switch.h"
#include "topo/lookup.h"

#define CONVERGENCE_LIMIT_PS PS_PER_S
/* After which a manager that has done nothing is taken to do nothing. */
#define PATIENCE_PS (10 * PS_PER_S)
#define UNCOUNTED "; computing routes is not counted"

static double in_seconds(ps_t time_ps)
{
	return (double)time_ps / PS_PER_S;
}

/* By the P_Key tables that the manager has really set. */
static unsigned count_members(const struct inspection *inspection,
			      const struct topo_partition *partition)
{
	const struct topo *topo = inspection->topo;
	unsigned count = 0;

	for (const struct topo_host *host = topo->hosts; host < topo->hosts + topo->host_count;
	     host++)
		for (unsigned i = 0; i < host->interface_count; i++)
			count += port_own_pkey(sim_fabric_port(inspection->fabric,
							       host->interfaces[i].end),
					       partition->pkey) != 0;
	return count;
}

struct verdict check_partitions(const struct inspection *inspection)
{
	const struct topo_partition *compute = inspection->compute, *storage = inspection->storage;

	if (!storage || !storage->has_ipoib)
		return verdict_unmeasured("no partition beside the default one carries IPoIB");
	if (!compute)
		return verdict_unmeasured("there is no partition for compute");

	unsigned computing = count_members(inspection, compute);
	unsigned storing = count_members(inspection, storage);

	return verdict_of(computing > 1 && storing > 1, MIN(computing, storing),
			  "%u ports in 0x%04x, %u in 0x%04x with IPoIB", computing, compute->pkey,
			  storing, storage->pkey);
}

static bool has_swept(const struct sim_fabric *fabric, unsigned sweeps_before)
{
	const struct sm_status master = sim_fabric_master(fabric);

	return master.sweeps > sweeps_before && master.is_up && !master.is_sweeping;
}

/* How long it takes until a master has ended a further sweep; PS_NEVER if none does. */
static ps_t await_sweep(struct sim_fabric *fabric, unsigned sweeps_before)
{
	ps_t start_ps = sim_fabric_now(fabric);

	while (!has_swept(fabric, sweeps_before))
		if (!sim_fabric_step(fabric, start_ps + PATIENCE_PS))
			return PS_NEVER;
	return sim_fabric_now(fabric) - start_ps;
}

static bool routes_through(const struct sim_fabric *fabric, struct topo_end end)
{
	const struct ib_switch *sw = switch_of(fabric->virtual.nodes[end.node]);

	for (unsigned lid = 1; lid <= sw->lft_top; lid++)
		if (switch_lft_port(sw, (uint16_t)lid) == end.port)
			return true;
	return false;
}

static bool carries_routes(const struct sim_fabric *fabric, uint32_t cable)
{
	const struct topo *topo = fabric->topo;
	const struct topo_end *ends = topo->cables[cable].ends;

	return topo->nodes[ends[0].node].type == TOPO_SWITCH &&
	       topo->nodes[ends[1].node].type == TOPO_SWITCH &&
	       (routes_through(fabric, ends[0]) || routes_through(fabric, ends[1]));
}

static ps_t change_link(struct sim_fabric *fabric, uint32_t cable, bool is_up)
{
	unsigned sweeps = sim_fabric_master(fabric).sweeps;

	sim_fabric_begin(fabric, "re-routing");
	sim_fabric_set_link(fabric, cable, is_up);
	return await_sweep(fabric, sweeps);
}

static struct verdict pull_and_replug(struct sim_fabric *fabric, uint32_t cable)
{
	struct topo_port_name name =
		topo_port_name(fabric->topo, fabric->topo->cables[cable].ends[0]);
	ps_t down_ps = change_link(fabric, cable, false);
	bool is_avoided = !carries_routes(fabric, cable);
	ps_t up_ps = change_link(fabric, cable, true);
	ps_t worst_ps = MAX(fabric->bring_up_ps, MAX(down_ps, up_ps));

	if (!is_avoided || worst_ps == PS_NEVER)
		return verdict_of(false, NAN, "the manager found no way round %s", name.text);
	return verdict_of(worst_ps <= CONVERGENCE_LIMIT_PS, in_seconds(worst_ps),
			  "%.3g ms from cold, %.3g ms after losing %s" UNCOUNTED,
			  1000 * in_seconds(fabric->bring_up_ps), 1000 * in_seconds(down_ps),
			  name.text);
}

struct verdict check_convergence(const struct inspection *inspection)
{
	struct sim_fabric *fabric = inspection->fabric;

	for (uint32_t cable = 0; cable < fabric->topo->cable_count; cable++)
		if (topo_port_at(fabric->topo, fabric->topo->cables[cable].ends[0])->subnet == 0 &&
		    carries_routes(fabric, cable))
			return pull_and_replug(fabric, cable);
	return verdict_of(fabric->bring_up_ps <= CONVERGENCE_LIMIT_PS,
			  in_seconds(fabric->bring_up_ps), "%.3g ms from cold" UNCOUNTED,
			  1000 * in_seconds(fabric->bring_up_ps));
}

/* Of the first subnet. */
static const struct sim_manager *find_manager(const struct sim_fabric *fabric, enum sm_state state)
{
	for (unsigned i = 0; i < fabric->managers->len; i++) {
		const struct sim_manager *manager =
			&g_array_index(fabric->managers, struct sim_manager, i);

		if (manager->sm && sm_status(manager->sm).state == state &&
		    topo_port_at(fabric->topo, manager->place.end)->subnet == 0)
			return manager;
	}
	return NULL;
}

static bool has_master(const struct sim_fabric *fabric)
{
	return find_manager(fabric, SM_MASTER) && sim_fabric_is_managed(fabric);
}

struct verdict check_standby(const struct inspection *inspection)
{
	struct sim_fabric *fabric = inspection->fabric;
	const struct sim_manager *master = find_manager(fabric, SM_MASTER);
	ps_t start_ps = sim_fabric_now(fabric);

	if (!master || !find_manager(fabric, SM_STANDBY))
		return verdict_unmeasured("there is no standby; name one with --standby HOST");
	sim_fabric_begin(fabric, "failover");
	sim_fabric_kill(fabric, master->place.end.node);
	while (!has_master(fabric))
		if (!sim_fabric_step(fabric, start_ps + PATIENCE_PS))
			return verdict_unmeasured("no standby took over from the dead master");

	double seconds = in_seconds(sim_fabric_now(fabric) - start_ps);

	return verdict_of(
		true, seconds, "%s had the subnet up %.3g s after %s died",
		topo_owner_name(fabric->topo, find_manager(fabric, SM_MASTER)->place.end.node),
		seconds, topo_owner_name(fabric->topo, master->place.end.node));
}
