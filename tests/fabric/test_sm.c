/* The subnet manager, judged by what it leaves in the switches and adapters. */
#include "control/assembly/nodes.h"
#include "dataplane/base/rng.h"
#include "dataplane/switch/switch.h"
#include "dataplane/wire/datagram.h"
#include "dataplane/wire/mad.h"
#include "tests/fabric/lab.h"

static struct port *peer_of(struct lab *lab, const struct port *port)
{
	struct topo_end end = topo_peer(lab->topo, virtual_fabric_end(&lab->fabric, port));

	assert_int_not_equal(end.node, TOPO_NONE);
	return virtual_fabric_port(&lab->fabric, end);
}

/* Follows the switches' own decisions, to the last of the destination's LIDs. */
static void expect_path(struct lab *lab, const struct port *from, const struct port *to)
{
	const struct pkt pkt = { .dlid = to->settings.lid + (1u << to->settings.lmc) - 1,
				 .size = 64 };
	const struct port *at = peer_of(lab, from);

	for (unsigned hops = 0; at->node->type == NODE_SWITCH; hops++) {
		struct hop hop = switch_decide(switch_of(at->node), at, &pkt);

		assert_int_equal(hop.drop, DROP_NONE);
		assert_true(hops < lab->topo->switch_count);
		if (!hop.port) {
			at = &at->node->ports[0];
			break;
		}
		at = peer_of(lab, &at->node->ports[hop.port]);
	}
	assert_ptr_equal(at, to);
}

static GPtrArray *linked_adapter_ports(struct lab *lab)
{
	GPtrArray *ports = g_ptr_array_new();

	for (uint32_t index = 0; index < lab->topo->node_count; index++)
		node_foreach_port(port, lab->fabric.nodes[index]) {
			if (topo_port_at(lab->topo, virtual_fabric_end(&lab->fabric, port))
					    ->subnet != 0 ||
			    port->state == PORT_DOWN)
				continue;
			assert_int_equal(port->state, PORT_ACTIVE);
			if (port->node->type == NODE_ADAPTER)
				g_ptr_array_add(ports, port);
		}
	return ports;
}

static void expect_working_subnet(struct lab *lab, unsigned adapter_ports)
{
	g_autoptr(GPtrArray) ports = linked_adapter_ports(lab);

	assert_int_equal(ports->len, adapter_ports);
	for (unsigned from = 0; from < ports->len; from++)
		for (unsigned to = 0; to < ports->len; to++)
			if (from != to)
				expect_path(lab, ports->pdata[from], ports->pdata[to]);
}

static struct sm_status sweep(struct lab *lab, struct sm *sm)
{
	sm_sweep(sm);
	return lab_await_sweep(lab, sm);
}

static void default_fabric_comes_up_and_falls_silent(void **state)
{
	struct lab *lab = lab_create("fat-tree:k=4");
	struct sm_status status = sm_status(lab_manage(lab, NULL));

	expect_working_subnet(lab, 16);
	expect_path(lab, lab_port(lab, "h16"), lab_port(lab, "core1"));
	assert_int_equal(status.engine, ROUTE_FTREE);
	assert_null(status.notice);
	/* An LFT block and SwitchInfo for each switch, its port 0, and 96 ports twice. */
	assert_int_equal(status.sets, 3 * 20 + 2 * 96);
	assert_string_equal(
		lab->log->str,
		"h1/ib0: subnet up: 20 switches and 16 adapter ports, routed by ftree\n");
	assert_int_equal(lab_port(lab, "h16")->settings.sm_lid, lab_port(lab, "h1")->settings.lid);
	assert_int_equal(lab_port(lab, "leaf1:3")->settings.hoq_life_ps, PS_NEVER);
	assert_int_equal(lab_drops(lab, DROP_NONE), 0);
	lab_run(lab, PS_PER_MS);
	assert_int_equal(timer_heap_deadline(&lab->fabric.world.driver.timers), PS_NEVER);
	lab_destroy(lab);
}

static void second_sweep_sets_nothing(void **state)
{
	struct lab *lab = lab_create("leaf-spine:leaves=4,hosts=20,uplinks=2");
	struct sm *sm = lab_manage(lab, &(struct sm_options){ .hoq_life_ps = PS_PER_MS });
	struct sm_status first = sm_status(sm);
	struct sm_status second = sweep(lab, sm);

	assert_true(second.is_up);
	assert_int_equal(second.gets, 2 * first.gets);
	assert_int_equal(second.sets, first.sets);
	lab_destroy(lab);
}

static void sweep_routes_around_a_pulled_cable_and_back(void **state)
{
	struct lab *lab = lab_create("fat-tree:k=4");
	struct sm *sm = lab_manage(lab, NULL);
	struct port *uplink = lab_port(lab, "leaf1:3");
	uint16_t lid = lab_port(lab, "h9")->settings.lid;
	uint64_t sets = sm_status(sm).sets;

	world_disconnect(uplink);
	/* At most each switch's one block, and PortStateChange at the cable's two ends. */
	assert_in_range(sweep(lab, sm).sets - sets, 3, 22);
	expect_working_subnet(lab, 16);
	virtual_fabric_connect(
		&lab->fabric,
		topo_port_at(lab->topo, virtual_fabric_end(&lab->fabric, uplink))->cable);
	assert_true(sweep(lab, sm).is_up);
	assert_int_equal(uplink->state, PORT_ACTIVE);
	expect_working_subnet(lab, 16);
	assert_int_equal(lab_port(lab, "h9")->settings.lid, lid);
	lab_destroy(lab);
}

static void fallback_is_logged_and_exposed(void **state)
{
	struct lab *lab = lab_create("ring:switches=5");
	struct sm_status status = sm_status(lab_manage(lab, NULL));

	assert_int_equal(status.engine, ROUTE_UPDN);
	assert_non_null(status.notice);
	assert_non_null(strstr(lab->log->str, status.notice));
	expect_working_subnet(lab, 5);
	lab_destroy(lab);
}

static void head_of_queue_life_is_rounded_up_on_switch_ports(void **state)
{
	struct lab *lab = lab_create("single");

	lab_manage(lab, &(struct sm_options){ .hoq_life_ps = PS_PER_MS });
	assert_int_equal(lab_port(lab, "sw1:2")->settings.hoq_life_ps, 1048576 * PS_PER_NS);
	assert_int_equal(lab_port(lab, "sw1:2")->settings.vl_stall_count, 7);
	assert_int_equal(lab_port(lab, "h2")->settings.hoq_life_ps, PS_NEVER);
	lab_destroy(lab);
}

static void parallel_cables_loops_and_dual_ports_are_discovered(void **state)
{
	struct lab *lab = lab_create_from_text("ibemu: 1\n"
					       "switches: {a: {ports: 254}, b: {ports: 8}}\n"
					       "hosts: {h1: {ports: 2}, h2: {ports: 2}}\n"
					       "links:\n"
					       "  - a:[1-2] -- b:[1-2]\n"
					       "  - a:253 -- a:254\n"
					       "  - h1/ib0:1 -- a:3\n"
					       "  - h1/ib0:2 -- b:3\n"
					       "  - h2/ib0:[1-2] -- b:[4-5]\n");

	assert_int_equal(sm_status(lab_manage(lab, NULL)).switches, 2);
	expect_working_subnet(lab, 4);
	lab_destroy(lab);
}

static void adapters_back_to_back_need_no_switch(void **state)
{
	struct lab *lab =
		lab_create_from_text("ibemu: 1\nhosts: {h1: , h2: }\nlinks: [h1 -- h2]\n");

	assert_int_equal(sm_status(lab_manage(lab, NULL)).end_ports, 2);
	expect_working_subnet(lab, 2);
	assert_int_equal(lab_port(lab, "h1")->settings.lid + lab_port(lab, "h2")->settings.lid, 3);
	lab_destroy(lab);
}

static void adapter_does_not_lead_to_a_second_subnet(void **state)
{
	struct lab *lab =
		lab_create_from_text("ibemu: 1\n"
				     "switches: {a: , b: }\n"
				     "hosts: {h1: , h2: {ports: 2}, h3: }\n"
				     "links: [h1 -- a, h2/ib0:1 -- a, h2/ib0:2 -- b, h3 -- b]\n");

	assert_int_equal(sm_status(lab_manage(lab, NULL)).end_ports, 2);
	assert_int_equal(lab_port(lab, "h2/ib0:2")->state, PORT_INIT);
	assert_int_equal(lab_port(lab, "h3")->settings.lid, 0);
	lab_destroy(lab);
}

static void preset(struct lab *lab, const char *name, uint16_t lid, uint8_t lmc)
{
	lab_port(lab, name)->settings.lid = lid;
	lab_port(lab, name)->settings.lmc = lmc;
}

static void ports_keep_their_lids_unless_they_clash(void **state)
{
	struct lab *lab = lab_create("single:hosts=4");

	preset(lab, "h2", 200, 2);
	preset(lab, "h3", 1, 0);
	preset(lab, "sw1", 203, 0);
	lab_manage(lab, NULL);
	assert_int_equal(lab_port(lab, "h2")->settings.lid, 200);
	assert_int_equal(lab_port(lab, "h2")->settings.lmc, 2);
	assert_int_equal(lab_port(lab, "h3")->settings.lid, 1);
	assert_int_equal(lab_port(lab, "sw1")->settings.lid, 4);
	assert_non_null(strstr(lab->log->str, "\"sw1\" cannot keep LID 203, and gets 4"));
	expect_working_subnet(lab, 4);
	lab_destroy(lab);
}

static void port_in_service_wins_a_clash_with_a_newcomer(void **state)
{
	struct lab *lab = lab_create("single:hosts=3");
	struct port *late = lab_port(lab, "h2");

	world_disconnect(late);

	struct sm *sm = lab_manage(lab, NULL);
	uint16_t lid = lab_port(lab, "h3")->settings.lid;

	late->settings.lid = lid;
	virtual_fabric_connect(
		&lab->fabric,
		topo_port_at(lab->topo, virtual_fabric_end(&lab->fabric, late))->cable);
	sweep(lab, sm);
	assert_int_equal(lab_port(lab, "h3")->settings.lid, lid);
	expect_working_subnet(lab, 3);
	lab_destroy(lab);
}

static bool loses_all_from(void *node, const struct port *port, const struct pkt *pkt)
{
	return port->node == node;
}

static void silent_switch_is_left_out(void **state)
{
	struct lab *lab = lab_create("leaf-spine:leaves=2,spines=2,hosts=1");

	lab->fabric.world.hooks.context = lab_port(lab, "spine1")->node;
	lab->fabric.world.hooks.loses = loses_all_from;

	struct sm_status status = sm_status(lab_manage(lab, NULL));

	assert_int_equal(status.switches, 3);
	assert_int_equal(status.silent_ports, 2);
	assert_non_null(strstr(lab->log->str, "nothing answers beyond port 2 of"));
	expect_path(lab, lab_port(lab, "h1"), lab_port(lab, "h2"));
	lab_destroy(lab);
}

static bool loses_sets_from(void *node, const struct port *port, const struct pkt *pkt)
{
	struct frame frame;

	frame_parse(&frame, pkt->bytes, pkt->size);
	return port->node == node &&
	       frame.payload[offsetof(struct umad_hdr, method)] == UMAD_METHOD_SET;
}

static void node_that_ignores_sets_keeps_the_subnet_down(void **state)
{
	struct lab *lab = lab_create("single");
	struct sm *sm = sm_create(lab_port(lab, "h1"), &(struct sm_options){ 0 });

	lab->fabric.world.hooks.context = lab_port(lab, "sw1")->node;
	lab->fabric.world.hooks.loses = loses_sets_from;

	struct sm_status status = lab_await_sweep(lab, sm);

	assert_false(status.is_up);
	assert_int_equal(status.sweeps, 3);
	assert_non_null(
		strstr(status.notice, "\"h2 HCA-1\" did not answer a Set of attribute 0x0015"));
	lab->fabric.world.hooks.loses = NULL;
	assert_true(sweep(lab, sm).is_up);
	expect_working_subnet(lab, 2);
	sm_destroy(sm);
	lab_destroy(lab);
}

static bool loses_some(void *rng, const struct port *port, const struct pkt *pkt)
{
	return rng_below(rng, 100) < 2;
}

static void lost_smps_are_retried(void **state)
{
	for (uint64_t seed = 0; seed < 10; seed++) {
		struct lab *lab = lab_create("fat-tree:k=4");
		struct rng rng = { seed };

		lab->fabric.world.hooks.context = &rng;
		lab->fabric.world.hooks.loses = loses_some;
		lab_manage(lab, NULL);
		expect_working_subnet(lab, 16);
		lab_destroy(lab);
	}
}

static void manager_waits_for_its_own_link(void **state)
{
	struct lab *lab = lab_create("single");
	struct port *port = lab_port(lab, "h1");

	world_disconnect(port);

	struct sm *sm = sm_create(port, &(struct sm_options){ 0 });

	assert_null(sm_create(port, &(struct sm_options){ 0 }));
	assert_string_equal(lab_await_sweep(lab, sm).notice, "the manager's own port has no link");
	virtual_fabric_connect(
		&lab->fabric,
		topo_port_at(lab->topo, virtual_fabric_end(&lab->fabric, port))->cable);
	assert_true(lab_await_sweep(lab, sm).is_up);
	sm_destroy(sm);
	lab_destroy(lab);
}

static void directed_routes_end_after_63_hops(void **state)
{
	struct lab *lab = lab_create("chain:switches=64");
	struct sm_status status = sm_status(lab_manage(lab, NULL));

	assert_int_equal(status.switches, 63);
	assert_int_equal(status.silent_ports, 1);
	assert_non_null(strstr(lab->log->str, "\"sw63\" leads beyond the 63 hops"));
	lab_destroy(lab);
}

static void next_manager_finishes_what_one_left_at_any_point(void **state)
{
	bool was_up = false;

	for (unsigned steps = 0; !was_up; steps++) {
		struct lab *lab = lab_create("chain:switches=2");
		struct sm *sm = sm_create(lab_port(lab, "h2"), &(struct sm_options){ 0 });

		for (unsigned step = 0; step < steps; step++)
			world_step(&lab->fabric.world, PS_NEVER);
		was_up = sm_status(sm).is_up;
		sm_destroy(sm);
		lab_manage(lab, NULL);
		expect_working_subnet(lab, 2);
		assert_int_equal(lab_port(lab, "h2")->settings.sm_lid,
				 lab_port(lab, "h1")->settings.lid);
		lab_destroy(lab);
	}
}

static void real_clusters_come_up_with_their_lids(void **state)
{
	static const char *const names[] = { "mixed-ufm-lab-2021.topo", "loginoff-152.topo" };

	for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
		g_autofree char *path = g_strdup_printf("%s/../shared/topologies/%s",
							getenv("IBEMU_SOURCE_DIR"), names[i]);

		if (!g_file_test(path, G_FILE_TEST_EXISTS)) {
			print_message("%s is missing\n", path);
			skip();
		}

		struct lab *lab = lab_create(path);
		struct sm *sm = lab_manage(lab, NULL);

		expect_working_subnet(lab, sm_status(sm).end_ports);
		assert_int_equal(sm_status(sm).switches, lab->topo->switch_count);
		assert_null(strstr(lab->log->str, "cannot keep LID"));
		lab_destroy(lab);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(default_fabric_comes_up_and_falls_silent),
		cmocka_unit_test(second_sweep_sets_nothing),
		cmocka_unit_test(sweep_routes_around_a_pulled_cable_and_back),
		cmocka_unit_test(fallback_is_logged_and_exposed),
		cmocka_unit_test(head_of_queue_life_is_rounded_up_on_switch_ports),
		cmocka_unit_test(parallel_cables_loops_and_dual_ports_are_discovered),
		cmocka_unit_test(adapters_back_to_back_need_no_switch),
		cmocka_unit_test(adapter_does_not_lead_to_a_second_subnet),
		cmocka_unit_test(ports_keep_their_lids_unless_they_clash),
		cmocka_unit_test(port_in_service_wins_a_clash_with_a_newcomer),
		cmocka_unit_test(silent_switch_is_left_out),
		cmocka_unit_test(node_that_ignores_sets_keeps_the_subnet_down),
		cmocka_unit_test(lost_smps_are_retried),
		cmocka_unit_test(manager_waits_for_its_own_link),
		cmocka_unit_test(directed_routes_end_after_63_hops),
		cmocka_unit_test(next_manager_finishes_what_one_left_at_any_point),
		cmocka_unit_test(real_clusters_come_up_with_their_lids),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
