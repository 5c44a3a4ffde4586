#include "tests/unit/route_sketch.h"

/* Hosts 0 and 1 on switch 0, 2 and 3 on switch 1; port 3 of each leads to switch 2. */
static void assert_fault(uint32_t sw, uint8_t port, enum route_outcome outcome, uint32_t at)
{
	g_autoptr(sketch) s = sketch_two_tiers(2, 2, 1, 1);
	g_auto(routed) r = routed_sketch(s, ROUTE_FTREE);

	route_table(r.plan->tables, sw)[sketch_lid(s, 3)] = port;
	g_autoptr(route_report) report = route_verify(r.graph, r.plan->tables);
	const struct route_broken_pair *pair = &report->end_ports.examples[0];

	assert_int_equal(report->end_ports.broken_count, 2);
	assert_int_equal(report->end_ports.example_count, 2);
	assert_int_equal(pair->source.index, 0);
	assert_int_equal(pair->destination.index, 3);
	assert_int_equal(pair->outcome, outcome);
	assert_int_equal(pair->fault.index, at);
	assert_int_equal(pair->fault.port, port);
}

static void a_broken_pair_comes_with_its_cause_and_place(void **state)
{
	assert_fault(2, ROUTE_NO_PORT, ROUTE_NO_ENTRY, 2);
	assert_fault(2, 9, ROUTE_NO_CABLE, 2);
	assert_fault(2, 0, ROUTE_WRONG_DESTINATION, 2);
	assert_fault(0, 2, ROUTE_WRONG_DESTINATION, 0);
	assert_fault(2, 1, ROUTE_FORWARDING_LOOP, 2);
}

static void a_walk_names_both_ports_of_each_switch(void **state)
{
	g_autoptr(sketch) s = sketch_two_tiers(2, 2, 1, 1);
	g_auto(routed) r = routed_sketch(s, ROUTE_FTREE);
	g_autoptr(GArray) across = routed_walk(&r, sketch_lid(s, 0), sketch_lid(s, 3));
	g_autoptr(GArray) to_switch = routed_walk(&r, sketch_lid(s, 0), sketch_switch_lid(s, 2));
	g_autoptr(GArray) to_itself = routed_walk(&r, sketch_lid(s, 0), sketch_lid(s, 0));
	static const struct route_hop expected[] = { { 0, 1, 3 }, { 2, 1, 2 }, { 1, 3, 2 } };

	assert_int_equal(across->len, 3);
	for (unsigned i = 0; i < 3; i++) {
		struct route_hop hop = g_array_index(across, struct route_hop, i);

		assert_int_equal(hop.sw, expected[i].sw);
		assert_int_equal(hop.in_port, expected[i].in_port);
		assert_int_equal(hop.out_port, expected[i].out_port);
	}
	assert_int_equal(to_switch->len, 2);
	assert_int_equal(g_array_index(to_switch, struct route_hop, 1).out_port, 0);
	assert_int_equal(to_itself->len, 0);
	assert_int_equal(route_walk(r.graph, r.plan->tables, 1, 0xffff, to_itself), ROUTE_NO_LID);
}

static void a_credit_loop_is_given_in_cable_order(void **state)
{
	g_autoptr(sketch) s = sketch_ring(5);
	g_auto(routed) r = routed_sketch(s, ROUTE_MINHOP);
	const struct route_place *loop = (const void *)r.report->credit_loop->data;

	assert_int_equal(r.report->credit_loop->len, 5);
	for (unsigned i = 0; i < 5; i++)
		assert_int_equal(route_peer(r.graph, loop[i].index, loop[i].port).index,
				 loop[(i + 1) % 5].index);
}

static void a_loop_that_needs_paths_to_switches_is_told_apart(void **state)
{
	g_autoptr(sketch) s = sketch_ring(5);

	/* Three hosts make only some of the ring's five turns between them. */
	g_array_set_size(s->hosts, 3);
	g_auto(routed) r = routed_sketch(s, ROUTE_MINHOP);
	assert_int_equal(r.report->credit_loop->len, 0);
	assert_int_equal(r.report->management_loop->len, 5);
}

static void two_adapters_need_no_switch(void **state)
{
	struct route_builder *builder = route_builder_new();

	route_builder_add_end_port(builder, 0xa, 1, 0);
	route_builder_add_end_port(builder, 0xb, 2, 1);
	route_builder_add_cable(builder, 0xa, ROUTE_AT_END_PORT, 0xb, ROUTE_AT_END_PORT);
	g_auto(routed) r = routed_graph(route_builder_finish(builder, NULL), ROUTE_FTREE);
	g_autoptr(GArray) hops = routed_walk(&r, 1, 3);

	assert_int_equal(hops->len, 0);
	assert_int_equal(r.report->end_ports.pair_count, 2);
	assert_connected(&r);
}

static void a_port_without_a_lid_or_a_cable_is_unreachable(void **state)
{
	struct route_builder *builder = route_builder_new();

	route_builder_add_switch(builder, 0x10, 9, 4);
	for (unsigned i = 0; i < 4; i++)
		route_builder_add_end_port(builder, 0xa + i, i, 0);
	for (unsigned i = 0; i < 3; i++)
		route_builder_add_cable(builder, 0xa + i, ROUTE_AT_END_PORT, 0x10, 1 + i);
	g_auto(routed) r = routed_graph(route_builder_finish(builder, NULL), ROUTE_FTREE);

	assert_int_equal(r.report->end_ports.broken_count, 10);
	assert_int_equal(r.report->switches.broken_count, 4);
	assert_int_equal(r.report->end_ports.examples[0].outcome, ROUTE_NO_LID);
	assert_int_equal(r.report->end_ports.examples[4].outcome, ROUTE_NO_CABLE);
}

static struct route_builder *one_switch_and_one_port(void)
{
	struct route_builder *builder = route_builder_new();

	route_builder_add_switch(builder, 0x10, 5, 4);
	route_builder_add_end_port(builder, 0xa, 1, 0);
	route_builder_add_cable(builder, 0xa, ROUTE_AT_END_PORT, 0x10, 1);
	route_builder_add_cable(builder, 0x10, 1, 0xa, ROUTE_AT_END_PORT);
	return builder;
}

static void assert_refused(struct route_builder *builder, const char *message)
{
	g_autoptr(GError) error = NULL;

	assert_null(route_builder_finish(builder, &error));
	assert_string_equal(error->message, message);
}

static void a_graph_that_contradicts_itself_is_refused(void **state)
{
	struct route_builder *builder;

	route_builder_add_switch(builder = one_switch_and_one_port(), 0x10, 6, 4);
	assert_refused(builder, "two switches have GUID 0x0000000000000010");
	route_builder_add_end_port(builder = one_switch_and_one_port(), 0xb, 4, 1);
	assert_refused(builder, "0x0000000000000010 and 0x000000000000000b both have LID 5");
	route_builder_add_end_port(builder = one_switch_and_one_port(), 0xb, 0xc000, 0);
	assert_refused(builder, "0x000000000000000b has LID 0xc000; unicast LIDs end at 0xbfff");
	route_builder_add_cable(builder = one_switch_and_one_port(), 0x10, 1, 0x10, 2);
	assert_refused(builder, "port 1 of switch 0x0000000000000010 has two cables");
	route_builder_add_cable(builder = one_switch_and_one_port(), 0x10, 2, 0x10, 5);
	assert_refused(builder, "switch 0x0000000000000010 has no port 5");
	route_builder_add_cable(builder = one_switch_and_one_port(), 0x10, 2, 0x11, 1);
	assert_refused(builder, "a cable leads to the unknown switch 0x0000000000000011");
}

/* What the verifier should find, worked out one pair at a time. */
struct tally {
	uint64_t broken_count;
	unsigned longest_path;
	uint32_t *paths;
	GArray *turns;
};

static void walk_pair(const struct routed *r, uint16_t slid, uint16_t dlid, struct tally *tally)
{
	g_autoptr(GArray) hops = g_array_new(false, false, sizeof(struct route_hop));
	enum route_outcome outcome = route_walk(r->graph, r->plan->tables, slid, dlid, hops);

	if (outcome == ROUTE_FORWARDING_LOOP) {
		/* Once more round, for the turns that close the loop. */
		struct route_hop hop = g_array_index(hops, struct route_hop, hops->len - 1);

		hop.sw = route_peer(r->graph, hop.sw, hop.out_port).index;
		hop.out_port = route_lookup(r->plan->tables, hop.sw, dlid);
		g_array_append_val(hops, hop);
	}
	add_turns(tally->turns, r->graph, hops);
	if (outcome != ROUTE_DELIVERED) {
		tally->broken_count++;
		return;
	}
	tally->longest_path = MAX(tally->longest_path, hops->len);
	for (unsigned i = 0; i + 1 < hops->len; i++) {
		struct route_hop hop = g_array_index(hops, struct route_hop, i);

		tally->paths[route_port_id(r->graph, hop.sw, hop.out_port)]++;
	}
}

static void spoil_entries(const struct routed *r, struct rng *rng)
{
	for (unsigned count = rng_below(rng, 6); count > 0; count--) {
		uint32_t sw = rng_below(rng, r->graph->switch_count);
		uint16_t lid = 1 + rng_below(rng, r->graph->end_port_count);

		route_table(r->plan->tables, sw)[lid] =
			rng_below(rng, r->graph->switches[sw].port_count + 2);
	}
}

static void the_verifier_agrees_with_walking_every_pair(void **state)
{
	unsigned loop_count = 0;

	for (uint64_t seed = 0; seed < 600; seed++) {
		struct rng rng = { seed };
		g_autoptr(sketch) s = sketch_random(&rng);
		g_auto(routed) r = routed_sketch(s, seed % 3);
		g_autofree uint32_t *paths = g_new0(uint32_t, r.graph->port_id_count);
		g_autoptr(GArray) turns = g_array_new(false, false, sizeof(struct turn));
		struct tally tally = { .paths = paths, .turns = turns };

		spoil_entries(&r, &rng);
		for (unsigned a = 0; a < s->hosts->len; a++)
			for (unsigned b = 0; b < s->hosts->len; b++)
				walk_pair(&r, sketch_lid(s, a), sketch_lid(s, b), &tally);
		g_autoptr(route_report) report = route_verify(r.graph, r.plan->tables);
		assert_int_equal(report->end_ports.broken_count, tally.broken_count);
		assert_int_equal(report->end_ports.example_count,
				 MIN(tally.broken_count, ROUTE_MAX_EXAMPLES));
		assert_int_equal(report->longest_path, tally.longest_path);
		assert_memory_equal(report->paths, paths, r.graph->port_id_count * sizeof(*paths));
		assert_int_equal(report->credit_loop->len > 0, turns_deadlock(turns, r.graph));
		loop_count += report->credit_loop->len > 0;
	}
	assert_in_range(loop_count, 50, 550);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_broken_pair_comes_with_its_cause_and_place),
		cmocka_unit_test(a_walk_names_both_ports_of_each_switch),
		cmocka_unit_test(a_credit_loop_is_given_in_cable_order),
		cmocka_unit_test(a_loop_that_needs_paths_to_switches_is_told_apart),
		cmocka_unit_test(two_adapters_need_no_switch),
		cmocka_unit_test(a_port_without_a_lid_or_a_cable_is_unreachable),
		cmocka_unit_test(a_graph_that_contradicts_itself_is_refused),
		cmocka_unit_test(the_verifier_agrees_with_walking_every_pair),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
