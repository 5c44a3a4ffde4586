#include "control/routing/multicast.h"
#include "tests/unit/route_sketch.h"

#define MLID 0xc000

/* A packet copied through the masks, as the switches would copy it. */
struct flood {
	const struct route_graph *graph;
	const struct port_mask *masks;
	unsigned *copies; /* by end port */
	GArray *turns;
};

static void flood_from(struct flood *flood, struct route_place in, unsigned depth)
{
	const struct route_graph *graph = flood->graph;
	struct route_place before = route_peer(graph, in.index, in.port);

	assert_true(depth < graph->switch_count);
	for (unsigned port = 1; port <= graph->switches[in.index].port_count; port++) {
		struct route_place peer = route_peer(graph, in.index, port);

		if (port == in.port || !port_mask_has(&flood->masks[in.index], port))
			continue;
		if (before.kind == ROUTE_SWITCH) {
			struct turn turn = { route_port_id(graph, before.index, before.port),
					     route_port_id(graph, in.index, port) };

			g_array_append_val(flood->turns, turn);
		}
		if (peer.kind == ROUTE_SWITCH)
			flood_from(flood, peer, depth + 1);
		else
			flood->copies[peer.index]++;
	}
}

static void assert_one_copy_each(const struct routed *r, uint16_t mlid, const GArray *group,
				 GArray *turns)
{
	const struct route_member *members = (const void *)group->data;
	g_autofree struct port_mask *masks =
		route_multicast(r->graph, r->plan, mlid, members, group->len);

	for (unsigned sender = 0; sender < group->len; sender++) {
		g_autofree unsigned *copies = g_new0(unsigned, r->graph->end_port_count);
		g_autofree unsigned *expected = g_new0(unsigned, r->graph->end_port_count);
		struct flood flood = { r->graph, masks, copies, turns };

		flood_from(&flood, r->graph->end_ports[members[sender].end_port].peer, 0);
		for (unsigned i = 0; i < group->len; i++)
			expected[members[i].end_port] = members[i].receives && i != sender;
		assert_memory_equal(copies, expected, r->graph->end_port_count * sizeof(*copies));
	}
}

static GArray *random_group(const struct route_graph *graph, struct rng *rng)
{
	GArray *group = g_array_new(false, false, sizeof(struct route_member));

	for (uint32_t i = 0; i < graph->end_port_count; i++) {
		struct route_member member = { i, rng_below(rng, 3) > 0 };

		if (rng_below(rng, 2))
			g_array_append_val(group, member);
	}
	return group;
}

static void add_unicast_turns(const struct routed *r, GArray *turns)
{
	for (unsigned slid = 1; slid <= r->graph->top_lid; slid++) {
		for (unsigned dlid = 1; dlid <= r->graph->top_lid; dlid++) {
			g_autoptr(GArray) hops = routed_walk(r, slid, dlid);

			add_turns(turns, r->graph, hops);
		}
	}
}

static void receivers_get_one_copy_and_groups_add_no_credit_loop(void **state)
{
	for (uint64_t seed = 0; seed < 150; seed++) {
		struct rng rng = { seed };
		g_autoptr(sketch) s = seed % 10 ? sketch_random(&rng) : sketch_three_tiers(4, 2, 2);
		g_auto(routed) r = routed_sketch(s, seed % 3);
		g_autoptr(GArray) turns = g_array_new(false, false, sizeof(struct turn));

		for (uint16_t mlid = MLID; mlid < MLID + 4; mlid++) {
			g_autoptr(GArray) group = random_group(r.graph, &rng);

			assert_one_copy_each(&r, mlid, group, turns);
		}
		if (r.plan->engine != ROUTE_MINHOP)
			add_unicast_turns(&r, turns);
		assert_false(turns_deadlock(turns, r.graph));
	}
}

static void a_join_only_adds_ports(void **state)
{
	for (uint64_t seed = 0; seed < 50; seed++) {
		struct rng rng = { seed };
		g_autoptr(sketch) s = sketch_random(&rng);
		g_auto(routed) r = routed_sketch(s, ROUTE_FTREE);
		g_autoptr(GArray) group = random_group(r.graph, &rng);
		const struct route_member *members = (const void *)group->data;

		for (unsigned count = 0; count < group->len; count++) {
			g_autofree struct port_mask *before =
				route_multicast(r.graph, r.plan, MLID, members, count);
			g_autofree struct port_mask *after =
				route_multicast(r.graph, r.plan, MLID, members, count + 1);

			for (uint32_t sw = 0; sw < s->switch_count; sw++)
				for (unsigned i = 0; i < G_N_ELEMENTS(before->words); i++)
					assert_int_equal(before[sw].words[i] & ~after[sw].words[i],
							 0);
		}
	}
}

static void nothing_flows_towards_a_send_only_member(void **state)
{
	g_autoptr(sketch) s = sketch_two_tiers(3, 2, 2, 1);
	g_auto(routed) r = routed_sketch(s, ROUTE_FTREE);
	const struct route_member members[] = { { 2, false }, { 5, true } };
	g_autofree struct port_mask *masks = route_multicast(r.graph, r.plan, MLID, members, 2);
	static const uint16_t expected[] = { 0, 1 << 3, 1 << 2, 1 << 3, 0 };

	for (unsigned sw = 0; sw < 5; sw++)
		assert_int_equal(masks[sw].words[0], expected[sw]);
}

static void successive_groups_take_different_spines(void **state)
{
	g_autoptr(sketch) s = sketch_two_tiers(3, 1, 4, 1);
	g_auto(routed) r = routed_sketch(s, ROUTE_FTREE);
	const struct route_member members[] = { { 0, true }, { 1, true }, { 2, true } };

	for (unsigned group = 0; group < 4; group++) {
		g_autofree struct port_mask *masks =
			route_multicast(r.graph, r.plan, MLID + group, members, 3);

		for (unsigned spine = 0; spine < 4; spine++)
			assert_int_equal(masks[3 + spine].words[0], spine == group ? 0xe : 0);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(receivers_get_one_copy_and_groups_add_no_credit_loop),
		cmocka_unit_test(a_join_only_adds_ports),
		cmocka_unit_test(nothing_flows_towards_a_send_only_member),
		cmocka_unit_test(successive_groups_take_different_spines),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
