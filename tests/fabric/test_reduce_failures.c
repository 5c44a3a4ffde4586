/* In-network reduction when members, cables, switches and managers fail or disagree. */
#include "dataplane/link/fault.h"
#include "dataplane/reduce/reducer.h"
#include "dataplane/switch/switch.h"
#include "tests/fabric/reducers.h"
#include "tests/fabric/trial.h"

#define SPREAD "h2 h3 h8 h11 h16"

static int set_up(void **state)
{
	*state = lab_create("fat-tree:k=4");
	lab_manage(*state, NULL);
	return 0;
}

static int tear_down(void **state)
{
	lab_destroy(*state);
	return 0;
}

static void expect_all_freed(struct lab *lab)
{
	lab_settle(lab);
	assert_int_equal(lab_reduction_trees(lab), 0);
}

static void cut_off(struct node *node)
{
	node_foreach_port(port, node)
		if (world_is_connected(port))
			world_disconnect(port);
}

/* One of the switches above the leaves that have a tree. */
static struct node *upper_switch(struct lab *lab, struct rng *rng)
{
	for (;;) {
		uint32_t index = rng_below(rng, lab->topo->node_count);
		const struct topo_node *node = &lab->topo->nodes[index];

		if (node->type == TOPO_SWITCH && !g_str_has_prefix(node->name, "leaf") &&
		    reducer_usage(switch_of(lab->fabric.nodes[index])->reducer).trees)
			return lab->fabric.nodes[index];
	}
}

static void cut_busiest_cable(struct node *node)
{
	struct port *busiest = &node->ports[1];

	node_foreach_port(port, node)
		if (port->counters.rcv_words > busiest->counters.rcv_words)
			busiest = port;
	world_disconnect(busiest);
}

static void a_new_tree_goes_on_from_wherever_a_cable_or_a_switch_fails(void **state)
{
	for (unsigned seed = 0; seed < 24; seed++) {
		struct rng rng = { seed };
		struct lab *lab = lab_create("fat-tree:k=4");

		lab_manage(lab, NULL);

		struct team *team = team_join(lab, "job", SPREAD);

		if (seed % 3 == 0)
			fault_add(lab_port(lab, "leaf2:1"),
				  &(struct fault){ .share = 0.02, .rng = { seed } });
		team_start(team, REDUCE_INT32, REDUCE_SUM, seed % 2 ? 300000 : 20000);
		lab_run(lab, (1000 + rng_below(&rng, seed % 2 ? 22000 : 1500)) * PS_PER_NS);
		(seed % 4 < 2 ? cut_off : cut_busiest_cable)(upper_switch(lab, &rng));
		team_expect_exact(team);
		team_start(team, REDUCE_INT64, REDUCE_SUM, 20000);
		team_expect_exact(team);
		assert_non_null(strstr(lab->log->str, "\"job\" needs a new tree"));
		lab_destroy(lab);
	}
}

/* h2 has overwritten its numbers twice over by the time that h16 needs them again. */
static void a_member_that_is_ahead_sends_its_last_all_reduce_again(void **state)
{
	struct lab *lab = *state;
	struct team *team = team_join(lab, "job", "h2 h16");
	struct summer *ahead = &team->members[0], *behind = &team->members[1];
	struct port *last_hop = lab_port(lab, "leaf8:2");

	fault_add(last_hop, &(struct fault){ .id = 1, .share = 1 });
	team_start(team, REDUCE_INT32, REDUCE_SUM, 50000);
	lab_run(lab, 20 * PS_PER_US);
	assert_true(!ahead->member.is_busy && behind->member.is_busy);
	memset(ahead->buffer, 0, team->bytes);
	reduce_member_start(&ahead->member, REDUCE_INT32, REDUCE_SUM, team->bytes);
	cut_off(upper_switch(lab, &team->rng));
	fault_remove(last_hop, 1);
	lab_run(lab, PS_PER_MS);
	assert_memory_equal(behind->buffer, team->expected, team->bytes);
	assert_int_equal(behind->member.counters.repeated_packets, 0);
	reduce_member_start(&behind->member, REDUCE_INT32, REDUCE_SUM, team->bytes);
	team_expect_exact(team);
}

static void the_others_fail_when_a_member_is_cut_off_and_the_tree_is_freed(void **state)
{
	struct lab *lab = *state;
	struct team *team = team_join(lab, "job", SPREAD);

	team_start(team, REDUCE_INT32, REDUCE_SUM, 200000);
	lab_run(lab, 5 * PS_PER_US);
	world_disconnect(lab_port(lab, "h8"));
	lab_run(lab, PS_PER_MS);
	assert_int_equal(team->members[0].member.failure, REDUCE_MEMBER_LOST);
	assert_int_equal(be32toh(team->members[0].member.record.culprit), 2);
	assert_int_equal(lab_reduction_trees(lab), 0);
	team_await(team);
	assert_int_equal(team->members[2].member.failure, REDUCE_NO_MANAGER);
	team_leave(team, 2);
	team_expect_failure(team, REDUCE_MEMBER_LOST);
}

static void a_member_that_falls_silent_loses_its_lease(void **state)
{
	struct lab *lab = *state;
	struct team *team = team_join(lab, "job", SPREAD);

	fault_add(lab_port(lab, "h8"), &(struct fault){ .share = 1 });
	team_leave(team, 2);
	team_start(team, REDUCE_INT32, REDUCE_SUM, 1);
	team_expect_failure(team, REDUCE_MEMBER_LOST);
	expect_all_freed(lab);
}

static void the_others_finish_what_a_member_that_leaves_had_finished(void **state)
{
	struct lab *lab = *state;
	struct team *team = team_join(lab, "job", "h2 h3");

	fault_add(lab_port(lab, "leaf2:1"), &(struct fault){ .id = 1, .share = 1 });
	team_start(team, REDUCE_INT32, REDUCE_SUM, 5000);
	lab_run(lab, 10 * PS_PER_US);
	assert_true(!team->members[0].member.is_busy && team->members[1].member.is_busy);
	fault_remove(lab_port(lab, "leaf2:1"), 1);
	team_leave(team, 0);
	team_await(team);
	assert_memory_equal(team->members[1].buffer, team->expected, team->bytes);
	team_expect_failure(team, REDUCE_MEMBER_LEFT);
	expect_all_freed(lab);
}

static void different_calls_fail_everywhere(void **state)
{
	static const struct {
		enum reduce_type type;
		enum reduce_operation operation;
		unsigned size;
	} odd[] = { { REDUCE_INT32, REDUCE_SUM, 40008 },
		    { REDUCE_INT32, REDUCE_SUM, 0 },
		    { REDUCE_FLOAT32, REDUCE_SUM, 40000 },
		    { REDUCE_INT32, REDUCE_MAX, 40000 } };

	for (unsigned i = 0; i < G_N_ELEMENTS(odd); i++) {
		struct team *team = team_join(*state, "job", SPREAD);

		team_fill(team, REDUCE_INT32, REDUCE_SUM, 20000);
		for (unsigned rank = 0; rank < team->size; rank++)
			if (rank == i)
				reduce_member_start(&team->members[rank].member, odd[i].type,
						    odd[i].operation, odd[i].size);
			else
				reduce_member_start(&team->members[rank].member, REDUCE_INT32,
						    REDUCE_SUM, 40000);
		team_expect_failure(team, REDUCE_MISMATCHED);
		assert_int_equal(team->members[4].member.counters.received_packets, 0);
		expect_all_freed(*state);
	}
}

static void a_tree_that_loses_everything_ends_in_an_error(void **state)
{
	struct lab *lab = *state;
	struct team *team = team_join(lab, "job", "h1 h2");

	team_start(team, REDUCE_INT32, REDUCE_SUM, 5000);
	reducer_destroy(g_steal_pointer(&switch_of(lab_port(lab, "leaf1")->node)->reducer));
	team_expect_failure(team, REDUCE_STALLED);
}

static void expect_refusal(struct lab *lab, struct reduce_setup setup, enum reduce_failure failure)
{
	setup.name = "job";
	team_expect_failure(team_open_one(lab, "h5", setup), failure);
}

static void the_manager_says_why_it_refuses_a_member(void **state)
{
	struct lab *lab = *state;
	struct team *first =
		team_open_one(lab, "h1", (struct reduce_setup){ .name = "job", .size = 3 });

	lab_run(lab, PS_PER_MS);
	expect_refusal(lab, (struct reduce_setup){ .size = 3 }, REDUCE_RANK_TAKEN);
	expect_refusal(lab, (struct reduce_setup){ .rank = 1, .size = 2 }, REDUCE_DISAGREEMENT);
	expect_refusal(lab, (struct reduce_setup){ .rank = 1, .size = 3, .sl = 1 },
		       REDUCE_DISAGREEMENT);
	expect_refusal(lab, (struct reduce_setup){ .rank = 3, .size = 3 }, REDUCE_BAD_REQUEST);
	expect_refusal(lab, (struct reduce_setup){ .size = 3, .pkey = 5 }, REDUCE_NOT_IN_PARTITION);
	team_expect_failure(first, REDUCE_INCOMPLETE);

	g_autofree char *why = reduce_member_explain(&first->members[0].member);

	assert_string_equal(why, "not all members joined in time (1 of 3)");
	expect_all_freed(lab);
}

static void a_group_in_a_partition_takes_only_its_full_members(void **state)
{
	struct lab *lab =
		lab_create_from_text("ibemu: 1\nfrom: fat-tree\npartitions:\n"
				     "  job: {pkey: 0x10, members: 'h[2-4]', limited: h5}\n"
				     "  default: {limited: all}\n");

	lab_manage(lab, &(struct sm_options){ .policy = lab->topo->sm.policy });
	trial_finish(lab, "h[2-4]",
		     (struct workload_options){
			     .name = "in-network-all-reduce", .pkey = 0x10, .sl = 1 });
	assert_int_equal(lab_drops(lab, DROP_NONE), 0);
	expect_refusal(lab, (struct reduce_setup){ .size = 1, .pkey = 0x10 },
		       REDUCE_NOT_IN_PARTITION);
	expect_refusal(lab, (struct reduce_setup){ .size = 1 }, REDUCE_NOT_IN_PARTITION);
	lab_destroy(lab);
}

static void a_group_outlives_its_manager(void **state)
{
	struct lab *lab = lab_create("fat-tree:k=4");
	struct sm *first = sm_create(lab_port(lab, "h1"), &(struct sm_options){ 0 });

	lab_await_sweep(lab, first);

	struct team *team = team_join(lab, "job", SPREAD);

	sm_destroy(first);
	lab_run(lab, PS_PER_S);
	team_start(team, REDUCE_INT32, REDUCE_SUM, 50000);
	team_expect_exact(team);
	team_expect_failure(team_open(lab, "new", "h4 h5"), REDUCE_UNSUPPORTED);

	struct sm *second = sm_create(lab_port(lab, "h9"), &(struct sm_options){ 0 });

	lab_own(lab, second, (GDestroyNotify)sm_destroy);
	lab_run(lab, PS_PER_S);
	team_start(team, REDUCE_INT32, REDUCE_SUM, 50000);
	lab_run(lab, 2 * PS_PER_US);
	cut_off(upper_switch(lab, &team->rng));
	team_expect_exact(team);
	lab_destroy(lab);
}

static void a_standby_goes_on_with_a_group_and_frees_the_old_trees(void **state)
{
	struct lab *lab = lab_create("fat-tree:k=4");
	struct sm *master = sm_create(lab_port(lab, "h1"), &(struct sm_options){ .priority = 1 });
	struct sm *standby = sm_create(lab_port(lab, "h9"), &(struct sm_options){ 0 });

	lab_own(lab, standby, (GDestroyNotify)sm_destroy);
	lab_run(lab, PS_PER_S);

	struct team *team = team_join(lab, "job", SPREAD);
	struct team *ended = team_join(lab, "ended", "h4 h14");

	sm_destroy(master);
	team_leave(ended, 0);
	team_leave(ended, 1);
	for (unsigned round = 0; round < 40; round++) {
		team_start(team, REDUCE_INT32, REDUCE_SUM, 3000);
		team_expect_exact(team);
		lab_run(lab, 50 * PS_PER_MS);
	}
	assert_int_equal(sm_status(standby).state, SM_MASTER);
	for (unsigned rank = 0; rank < team->size; rank++)
		team_leave(team, rank);
	lab_run(lab, PS_PER_S);
	assert_int_equal(lab_reduction_trees(lab), 0);
	lab_destroy(lab);
}

static void a_switch_that_comes_back_frees_the_tree_that_it_had(void **state)
{
	struct lab *lab = *state;
	struct team *team = team_join(lab, "job", "h2 h16");
	struct node *node = upper_switch(lab, &team->rng);
	struct topo_end end = virtual_fabric_end(&lab->fabric, &node->ports[1]);

	cut_off(node);
	lab_run(lab, PS_PER_MS);
	assert_int_equal(reducer_usage(switch_of(node)->reducer).trees, 1);
	virtual_fabric_connect(&lab->fabric, topo_port_at(lab->topo, end)->cable);
	lab_run(lab, PS_PER_MS);
	assert_int_equal(reducer_usage(switch_of(node)->reducer).trees, 0);
	team_start(team, REDUCE_INT32, REDUCE_SUM, 3000);
	team_expect_exact(team);
}

/* Before their first tree, which starts at the first result that they lack. */
static void start_counting_at(struct team *team, uint32_t sequence)
{
	for (unsigned rank = 0; rank < team->size; rank++)
		team->members[rank].member.delivered = team->members[rank].member.cut = sequence;
}

static void sequence_numbers_wrap_amid_losses_and_a_new_tree(void **state)
{
	struct lab *lab = *state;
	struct team *team = team_open(lab, "job", "h2 h3 h16");

	start_counting_at(team, UINT32_MAX - 100);
	team_expect_failure(team, REDUCE_OK);
	fault_add(lab_port(lab, "leaf2:1"), &(struct fault){ .share = 0.05 });
	fault_add(lab_port(lab, "h16"), &(struct fault){ .share = 0.05, .rng = { 1 } });
	team_start(team, REDUCE_INT32, REDUCE_SUM, 400000);
	while (!reduce_is_before(0, team->members[0].member.delivered))
		lab_run(lab, 100 * PS_PER_NS);
	assert_true(team->members[0].member.is_busy);
	cut_off(upper_switch(lab, &team->rng));
	team_expect_exact(team);
	assert_int_equal(team->members[0].member.delivered, 393 - 101);
}

#define ON_FAT_TREE(test) cmocka_unit_test_setup_teardown(test, set_up, tear_down)

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_new_tree_goes_on_from_wherever_a_cable_or_a_switch_fails),
		ON_FAT_TREE(a_member_that_is_ahead_sends_its_last_all_reduce_again),
		ON_FAT_TREE(the_others_fail_when_a_member_is_cut_off_and_the_tree_is_freed),
		ON_FAT_TREE(a_member_that_falls_silent_loses_its_lease),
		ON_FAT_TREE(the_others_finish_what_a_member_that_leaves_had_finished),
		ON_FAT_TREE(different_calls_fail_everywhere),
		ON_FAT_TREE(a_tree_that_loses_everything_ends_in_an_error),
		ON_FAT_TREE(the_manager_says_why_it_refuses_a_member),
		cmocka_unit_test(a_group_in_a_partition_takes_only_its_full_members),
		cmocka_unit_test(a_group_outlives_its_manager),
		cmocka_unit_test(a_standby_goes_on_with_a_group_and_frees_the_old_trees),
		ON_FAT_TREE(a_switch_that_comes_back_frees_the_tree_that_it_had),
		ON_FAT_TREE(sequence_numbers_wrap_amid_losses_and_a_new_tree),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
