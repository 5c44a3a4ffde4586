/* Managers left to themselves: traps, partial sweeps, standbys and handover. */
#include "dataplane/base/rng.h"
#include "dataplane/switch/switch.h"
#include "tests/fabric/asker.h"

static const union ib_gid group = { { 0xff, 0x12, 0x40, 0x1b, 0xff, 0xff, [15] = 1 } };
static const struct sa_destination traits = { .pkey = IB_PKEY_DEFAULT,
					      .mtu = 2048,
					      .rate_mbps = 10000 };

static struct sm *start(struct lab *lab, const char *host, unsigned priority)
{
	return sm_create(lab_port(lab, host), &(struct sm_options){ .priority = priority });
}

static void plug(struct lab *lab, const struct port *port)
{
	virtual_fabric_connect(
		&lab->fabric,
		topo_port_at(lab->topo, virtual_fabric_end(&lab->fabric, port))->cable);
}

/* A full sweep is the judge: it must find the same subnet, and nothing to set. */
static void expect_nothing_left_to_do(struct lab *lab, struct sm *sm)
{
	struct sm_status before = sm_status(sm);

	assert_true(before.is_up);
	sm_sweep(sm);

	struct sm_status after = lab_await_sweep(lab, sm);

	assert_int_equal(after.sets, before.sets);
	assert_int_equal(after.switches, before.switches);
	assert_int_equal(after.end_ports, before.end_ports);
}

static void pulled_cable_is_routed_around_after_a_few_gets(void **state)
{
	struct lab *lab = lab_create("fat-tree:k=8");
	struct sm *sm = lab_manage(lab, NULL);
	struct sm_status before = sm_status(sm);
	uint16_t lid = lab_port(lab, "h100")->settings.lid;

	world_disconnect(lab_port(lab, "leaf20:5"));
	lab_run(lab, PS_PER_MS);
	assert_in_range(sm_status(sm).gets - before.gets, 1, before.gets / 10);
	assert_int_equal(lab_port(lab, "h100")->settings.lid, lid);
	expect_nothing_left_to_do(lab, sm);
	lab_destroy(lab);
}

static void toggle(struct lab *lab, const struct topo_cable *cable)
{
	struct port *port = virtual_fabric_port(&lab->fabric, cable->ends[0]);

	if (world_is_connected(port))
		world_disconnect(port);
	else
		plug(lab, port);
}

static void traps_alone_keep_up_with_any_cabling(void **state)
{
	struct lab *lab = lab_create("fat-tree:k=4");
	struct sm *sm = lab_manage(lab, NULL);
	uint32_t own = topo_port_at(lab->topo, lab->topo->hosts[0].interfaces[0].end)->cable;
	struct rng rng = { 5 };

	for (unsigned round = 0; round < 300; round++) {
		uint32_t cable = rng_below(&rng, lab->topo->cable_count);
		uint32_t other = (cable + round) % lab->topo->cable_count;

		if (cable == own || other == own)
			continue;
		for (unsigned pass = 0; pass < 2; pass++) {
			toggle(lab, &lab->topo->cables[cable]);
			lab_run(lab, round % 40 * PS_PER_US);
			toggle(lab, &lab->topo->cables[other]);
			lab_settle(lab);
			expect_nothing_left_to_do(lab, sm);
		}
	}
	assert_int_equal(sm_status(sm).end_ports, 16);
	lab_destroy(lab);
}

static void dead_switch_is_routed_around_without_a_timeout(void **state)
{
	static const char *const names[] = {
		"core1", "core4", "spine1", "spine2", "spine7", "leaf5"
	};

	for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
		struct lab *lab = lab_create("fat-tree:k=4");
		struct sm *sm = lab_manage(lab, NULL);

		node_foreach_port(port, lab_port(lab, names[i])->node)
			world_disconnect(port);
		lab_run(lab, PS_PER_MS);
		assert_int_equal(sm_status(sm).switches, 19);
		expect_nothing_left_to_do(lab, sm);
		lab_destroy(lab);
	}
}

static void trap_is_repeated_until_it_is_repressed_or_given_up(void **state)
{
	struct lab *lab = lab_create("single:hosts=3");
	struct sm *sm = start(lab, "h1", 0);
	const struct port_counters *counters = &lab_port(lab, "sw1")->counters;

	lab_await_sweep(lab, sm);
	world_disconnect(lab_port(lab, "h3"));
	lab_settle(lab);
	assert_true(lab_now(lab) < PS_PER_MS);
	sm_destroy(sm);

	uint64_t sent = counters->xmit_packets;

	plug(lab, lab_port(lab, "h3"));
	lab_settle(lab);
	assert_int_equal(counters->xmit_packets - sent, 16);
	lab_destroy(lab);
}

static void expect_master(struct lab *lab, struct sm *master, const char *host)
{
	assert_int_equal(sm_status(master).state, SM_MASTER);
	assert_true(sm_status(master).is_up);
	assert_int_equal(lab_port(lab, "h9")->settings.sm_lid, lab_port(lab, host)->settings.lid);
}

static void best_manager_wins_whenever_the_others_start(void **state)
{
	for (unsigned delay_us = 0; delay_us < 60; delay_us++) {
		struct lab *lab = lab_create("fat-tree:k=4");
		struct sm *low = start(lab, "h1", 1);

		lab_run(lab, delay_us * PS_PER_US);

		struct sm *tied = start(lab, "h16", 5), *best = start(lab, "h5", 5);

		lab_run(lab, 3 * PS_PER_S);
		expect_master(lab, best, "h5");
		assert_int_equal(sm_status(low).state, SM_STANDBY);
		assert_int_equal(sm_status(tied).master_guid, lab_port(lab, "h5")->guid);
		sm_destroy(low);
		sm_destroy(tied);
		sm_destroy(best);
		lab_destroy(lab);
	}
}

static uint16_t join(struct asker *asker, const struct sa_destination *like)
{
	sa_join(&asker->client, &asker->query, &group, UMAD_SA_MCM_JOIN_STATE_FULL_MEMBER, like);
	assert_int_equal(asker_await_query(asker), SA_ANSWERED);
	return asker->answer.lid;
}

static void standby_takes_over_within_a_second_with_lids_and_groups(void **state)
{
	struct lab *lab = lab_create("fat-tree:k=4");
	struct sm *master = start(lab, "h1", 1), *standby = start(lab, "h2", 0);

	lab_run(lab, PS_PER_S);

	uint16_t lid = lab_port(lab, "h9")->settings.lid;
	uint16_t mlid = join(asker_open(lab, "h9"), &traits);

	lab_run(lab, PS_PER_S);
	world_disconnect(lab_port(lab, "h1"));
	sm_destroy(master);
	lab_run(lab, PS_PER_S);
	expect_master(lab, standby, "h2");
	assert_int_equal(lab_port(lab, "h9")->settings.lid, lid);
	/*
	 * Without traits a join creates nothing, so the group has
	 * survived, and its first member.
	 */
	assert_int_equal(join(asker_open(lab, "h10"), NULL), mlid);
	assert_int_equal(
		switch_mft_ports(switch_of(lab_port(lab, "leaf5")->node), mlid)->words[0] & 6, 6);
	sm_destroy(standby);
	lab_destroy(lab);
}

static void master_that_was_cut_off_is_handed_the_subnet_back(void **state)
{
	struct lab *lab = lab_create("fat-tree:k=4");
	struct sm *first = start(lab, "h1", 1), *second = start(lab, "h16", 0);

	lab_run(lab, PS_PER_S);
	world_disconnect(lab_port(lab, "h1"));
	lab_run(lab, 2 * PS_PER_S);
	expect_master(lab, second, "h16");
	plug(lab, lab_port(lab, "h1"));
	lab_run(lab, PS_PER_S);
	expect_master(lab, first, "h1");
	assert_int_equal(sm_status(second).state, SM_STANDBY);
	sm_destroy(first);
	sm_destroy(second);
	lab_destroy(lab);
}

static void halves_that_meet_again_keep_the_better_master(void **state)
{
	struct lab *lab = lab_create("leaf-spine:leaves=2,spines=1,hosts=5");
	struct sm *first = start(lab, "h1", 1), *second = start(lab, "h8", 0);
	const struct topo_cable *middle = lab->topo->cables;

	while (lab->topo->nodes[middle->ends[0].node].host != TOPO_NONE ||
	       lab->topo->nodes[middle->ends[1].node].host != TOPO_NONE)
		middle++;
	lab_run(lab, PS_PER_S);
	toggle(lab, middle);
	lab_run(lab, 2 * PS_PER_S);
	expect_master(lab, second, "h8");
	toggle(lab, middle);
	lab_run(lab, 3 * PS_PER_S);
	expect_master(lab, first, "h1");
	assert_int_equal(sm_status(second).state, SM_STANDBY);
	sm_destroy(first);
	sm_destroy(second);
	lab_destroy(lab);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(pulled_cable_is_routed_around_after_a_few_gets),
		cmocka_unit_test(traps_alone_keep_up_with_any_cabling),
		cmocka_unit_test(dead_switch_is_routed_around_without_a_timeout),
		cmocka_unit_test(trap_is_repeated_until_it_is_repressed_or_given_up),
		cmocka_unit_test(best_manager_wins_whenever_the_others_start),
		cmocka_unit_test(standby_takes_over_within_a_second_with_lids_and_groups),
		cmocka_unit_test(master_that_was_cut_off_is_handed_the_subnet_back),
		cmocka_unit_test(halves_that_meet_again_keep_the_better_master),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
