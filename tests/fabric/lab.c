#include "tests/fabric/lab.h"

#include "control/assembly/nodes.h"
#include "topo/load.h"
#include "topo/lookup.h"
#include "topo/networks.h"

struct owned {
	void *client;
	GDestroyNotify destroy;
};

static void record_log(void *context, const struct node *node, const char *text)
{
	struct lab *lab = owner_of(world_of(node), struct lab, fabric.world);
	uint32_t index = virtual_fabric_end(&lab->fabric, &node->ports[0]).node;

	g_string_append_printf(lab->log, "%s: %s\n", lab->topo->nodes[index].name, text);
}

struct lab *lab_adopt(struct topo *topo)
{
	struct lab *lab = g_new0(struct lab, 1);

	lab->topo = topo;
	lab->log = g_string_new(NULL);
	lab->owned = g_array_new(false, false, sizeof(struct owned));
	virtual_fabric_init(&lab->fabric, topo);
	lab->fabric.world.hooks.log = record_log;
	return lab;
}

static void expect_no_error(const GError *error)
{
	if (error)
		fail_msg("%s", error->message);
}

struct lab *lab_create(const char *spec)
{
	g_autoptr(GError) error = NULL;
	struct topo *topo = topo_load(spec, &error);

	expect_no_error(error);
	return lab_adopt(topo);
}

struct lab *lab_create_from_text(const char *yaml)
{
	g_autoptr(GError) error = NULL;
	struct topo *topo = topo_load_text(yaml, "lab.yaml", &error);

	expect_no_error(error);
	return lab_adopt(topo);
}

void lab_destroy(struct lab *lab)
{
	const struct world *world = &lab->fabric.world;

	world_finish_jobs(&lab->fabric.world);
	for (unsigned i = lab->owned->len; i--;) {
		const struct owned *owned = &g_array_index(lab->owned, struct owned, i);

		owned->destroy(owned->client);
	}
	virtual_fabric_clear(&lab->fabric);
	assert_int_equal(world->buffers_in_use, 0);
	g_array_unref(lab->owned);
	g_string_free(lab->log, true);
	topo_free(lab->topo);
	g_free(lab);
}

void lab_own(struct lab *lab, void *client, GDestroyNotify destroy)
{
	struct owned owned = { client, destroy };

	g_array_append_val(lab->owned, owned);
}

struct port *lab_port(struct lab *lab, const char *name)
{
	g_autoptr(GError) error = NULL;
	struct topo_end end = { 0 };

	topo_find_port(lab->topo, name, &end, &error);
	expect_no_error(error);
	return virtual_fabric_port(&lab->fabric, end);
}

void lab_settle(struct lab *lab)
{
	struct world *world = &lab->fabric.world;
	ps_t limit_ps = lab_now(lab) + 10 * PS_PER_S;

	while (world_step(world, limit_ps))
		continue;
	if (world_next_event_ps(world) != PS_NEVER)
		fail_msg("the fabric is still busy after ten seconds");
}

struct sm_status lab_await_sweep(struct lab *lab, const struct sm *sm)
{
	while (sm_status(sm).is_sweeping)
		assert_true(world_step(&lab->fabric.world, PS_NEVER));
	return sm_status(sm);
}

static void destroy_manager(void *sm)
{
	sm_destroy(sm);
}

struct sm *lab_manage(struct lab *lab, const struct sm_options *options)
{
	const struct sm_options defaults = {
		.engine = ROUTE_FTREE,
		.policy.adaptive = lab->topo->sm.policy.adaptive,
		.policy.congestion_control = lab->topo->sm.policy.congestion_control,
	};
	struct port *port = virtual_fabric_port(&lab->fabric, topo_manager_port(lab->topo, 0));
	struct sm *sm = sm_create(port, options ? options : &defaults);

	assert_non_null(sm);
	lab_own(lab, sm, destroy_manager);
	if (!lab_await_sweep(lab, sm).is_up)
		fail_msg("the subnet is not up:\n%s", lab->log->str);
	return sm;
}

struct lab *lab_create_managed(const char *spec)
{
	struct lab *lab = lab_create(spec);

	lab_manage(lab, NULL);
	return lab;
}

uint64_t lab_drops(struct lab *lab, enum drop drop)
{
	uint64_t sum = 0;

	for (uint32_t index = 0; index < lab->topo->node_count; index++) {
		const struct node *node = lab->fabric.nodes[index];

		for (unsigned port = 0; port <= node->identity.port_count; port++)
			for (enum drop kind = DROP_NONE; kind < DROP_COUNT; kind++)
				if (drop == DROP_NONE || kind == drop)
					sum += node->ports[port].counters.drops[kind];
	}
	return sum;
}
