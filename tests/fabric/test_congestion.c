/* What credit flow control does to a fabric: congestion trees, deadlocks, and conservation. */
#include "dataplane/base/rng.h"
#include "tests/fabric/load.h"
#include "topo/builder.h"

enum {
	HOSTS_MAX = 16
};

static ps_t waited_ps(struct lab *lab, const char *port)
{
	return port_counters(lab_port(lab, port))->xmit_wait_ps;
}

static void note_user(void *context, const struct port *port, const struct pkt *pkt)
{
	g_hash_table_add(context, (void *)port);
}

static void an_incast_loses_nothing_and_waits_along_its_tree(void **state)
{
	struct lab *lab = lab_create("fat-tree:k=4");
	g_autoptr(GHashTable) tree = g_hash_table_new(NULL, NULL);
	const struct traffic *flows[15];

	lab_manage(lab, NULL);
	lab_settle(lab);
	lab->fabric.world.hooks.context = tree;
	lab->fabric.world.hooks.packet = note_user;
	for (unsigned i = 0; i < 15; i++)
		flows[i] = load_flow(lab, lab->topo->hosts[i].name, "h16", 4096, 0, 300);
	lab_settle(lab);
	for (unsigned i = 0; i < 15; i++) {
		assert_int_equal(load_received(flows[i]), 300);
		assert_int_equal(
			traffic_tally(flows[i])->reordered + traffic_tally(flows[i])->corrupt, 0);
	}
	assert_int_equal(lab_drops(lab, DROP_NONE), 0);

	/* The root is busy all the time and never waits; every other port of the tree does. */
	assert_int_equal(waited_ps(lab, "leaf8:2"), 0);
	assert_true(g_hash_table_remove(tree, lab_port(lab, "leaf8:2")));
	for (uint32_t index = 0; index < lab->topo->node_count; index++)
		node_foreach_port(port, lab->fabric.nodes[index])
			assert_int_equal(port_counters(port)->xmit_wait_ps > 0,
					 g_hash_table_contains(tree, port));
	lab_destroy(lab);
}

static void inputs_share_a_congested_output_equally(void **state)
{
	struct lab *lab = lab_create("single:hosts=5");
	const struct traffic *flows[4];

	lab_manage(lab, NULL);
	for (unsigned i = 0; i < 4; i++)
		flows[i] = load_flow(lab, lab->topo->hosts[i].name, "h5", 4096, 0, 0);
	lab_run(lab, 4000 * 4130 * UINT64_C(20));
	for (unsigned i = 0; i < 4; i++)
		assert_in_range(load_received(flows[i]), 995, 1005);
	lab_destroy(lab);
}

/* Each host of a ring of five sends two switches onwards. Returns how many packets arrive. */
static uint64_t run_ring(enum route_engine engine, ps_t hoq_life_ps, uint64_t *drops)
{
	struct lab *lab = lab_create("ring:switches=5");
	const struct traffic *flows[5];
	uint64_t received = 0;

	lab_manage(lab, &(struct sm_options){ .engine = engine, .hoq_life_ps = hoq_life_ps });
	for (unsigned i = 0; i < 5; i++)
		flows[i] = load_flow(lab, lab->topo->hosts[i].name,
				     lab->topo->hosts[(i + 2) % 5].name, 4096, 0, 2000);
	lab_settle(lab);
	for (unsigned i = 0; i < 5; i++)
		received += load_received(flows[i]);
	*drops = lab_drops(lab, DROP_NONE);
	lab_destroy(lab);
	return received;
}

static void a_ring_deadlocks_under_minhop(void **state)
{
	uint64_t drops;

	assert_in_range(run_ring(ROUTE_MINHOP, 0, &drops), 0, 5000);
	assert_int_equal(drops, 0);
}

static void a_lifetime_moves_the_ring_by_discards(void **state)
{
	uint64_t drops, received = run_ring(ROUTE_MINHOP, 100 * PS_PER_US, &drops);

	assert_true(drops > 0 && received > 0);
	assert_int_equal(received + drops, 10000);
}

static void updn_cures_the_ring(void **state)
{
	uint64_t drops;

	assert_int_equal(run_ring(ROUTE_UPDN, 0, &drops), 10000);
	assert_int_equal(drops, 0);
}

static void add_random_cable(struct topo_builder *builder, struct rng *rng, uint32_t a, uint32_t b)
{
	const struct topo_link link = {
		.speed = TOPO_EDR + rng_below(rng, 4),
		.width = rng_below(rng, 2) ? 4 : 1,
		.mtu = 4096,
		.length_mm = 1000u << rng_below(rng, 10),
	};

	assert_true(topo_add_cable(builder, (struct topo_end){ a, TOPO_ANY_PORT },
				   (struct topo_end){ b, TOPO_ANY_PORT }, link, NULL));
}

/* A tree of switches with cables added anywhere, at mixed speeds and lengths. */
static struct topo *random_topo(struct rng *rng)
{
	struct topo_builder *builder = topo_builder_new();
	uint32_t switches = 1 + rng_below(rng, 8);
	char name[16];

	for (uint32_t i = 0; i < switches; i++) {
		g_snprintf(name, sizeof(name), "sw%u", i);
		topo_add_switch(builder, name, 48, NULL);
		if (i)
			add_random_cable(builder, rng, i, rng_below(rng, i));
	}
	for (uint32_t extra = rng_below(rng, 2 * switches); extra--;) {
		uint32_t a = rng_below(rng, switches), b = rng_below(rng, switches);

		if (a != b)
			add_random_cable(builder, rng, a, b);
	}
	for (uint32_t host = 2 + rng_below(rng, HOSTS_MAX - 1); host--;) {
		g_snprintf(name, sizeof(name), "h%u", host);

		uint32_t adapter = topo_add_adapter(builder, name, 1, NULL);

		add_random_cable(builder, rng, adapter, rng_below(rng, switches));
	}
	return topo_builder_finish(builder, NULL);
}

struct trial {
	struct lab *lab;
	struct rng rng;
	unsigned loss_per_1000;
	uint64_t lost, digest;
};

static bool lose_some(void *context, const struct port *port, const struct pkt *pkt)
{
	struct trial *trial = context;
	bool is_lost = rng_below(&trial->rng, 1000) < trial->loss_per_1000;

	trial->lost += is_lost;
	trial->digest = trial->digest * 1000003 + lab_now(trial->lab) + port->guid +
			pkt->bytes[pkt->size - 3];
	return is_lost;
}

/* Adds up, for each input buffer, what the output queues say that they hold of it. */
static void count_queued(const struct port *output, unsigned (*held)[PORT_DATA_VLS])
{
	const struct leaving *leaving = &output->leaving;

	if (leaving->hold)
		held[leaving->hold->input->number][leaving->vl] += leaving->blocks;
	for (unsigned vl = 0; vl < PORT_DATA_VLS; vl++) {
		const struct queue *queue = &output->lanes[vl].queue;

		for (unsigned i = 0; i < queue->count; i++) {
			const struct queued *each = queue_at(queue, i);

			if (each->hold)
				held[each->hold->input->number][each->pkt.vl] +=
					flow_blocks(each->pkt.size);
		}
	}
}

/* At any moment, a buffer and the credit for it together never exceed the buffer's size. */
static void check_buffers(struct lab *lab, bool is_drained)
{
	for (uint32_t index = 0; index < lab->topo->node_count; index++) {
		unsigned held[NODE_PORTS_MAX + 1][PORT_DATA_VLS] = { 0 };

		node_foreach_port(port, lab->fabric.nodes[index])
			count_queued(port, held);
		node_foreach_port(port, lab->fabric.nodes[index]) {
			struct topo_end peer =
				topo_peer(lab->topo, (struct topo_end){ index, port->number });

			for (unsigned vl = 0; peer.node != TOPO_NONE && vl < PORT_DATA_VLS; vl++) {
				unsigned credit = lane_credit(
					&virtual_fabric_port(&lab->fabric, peer)->lanes[vl]);

				assert_int_equal(port->lanes[vl].held_blocks,
						 held[port->number][vl]);
				assert_in_range(held[port->number][vl] + credit,
						is_drained ? FLOW_WINDOW_BLOCKS : 0,
						FLOW_WINDOW_BLOCKS);
			}
		}
	}
}

static uint64_t start_random_flows(struct trial *trial, GPtrArray *flows)
{
	const struct topo *topo = trial->lab->topo;
	struct rng *rng = &trial->rng;
	uint64_t packets = 0;

	for (unsigned left = 1 + rng_below(rng, 24); left--;) {
		const char *from = topo->hosts[rng_below(rng, topo->host_count)].name;
		const char *to =
			topo->hosts[rng_below(rng, 2) ? 0 : rng_below(rng, topo->host_count)].name;
		unsigned payload =
			TRAFFIC_SIZE_MIN + rng_below(rng, rng_below(rng, 3) ? 4089 : 100);
		unsigned sl = rng_below(rng, 2) ? 0 : rng_below(rng, IB_SL_COUNT);
		unsigned count = 1 + rng_below(rng, 400);

		g_ptr_array_add(flows, load_flow(trial->lab, from, to, payload, sl, count));
		packets += count;
	}
	return packets;
}

/* Returns a digest of every packet on every link, with its time. */
static uint64_t run_trial(uint64_t seed)
{
	struct trial trial = { .rng = { seed }, .loss_per_1000 = seed % 2 ? 20 : 0 };
	struct lab *lab = trial.lab = lab_adopt(random_topo(&trial.rng));
	g_autoptr(GPtrArray) flows = g_ptr_array_new();
	struct traffic_tally sum = TRAFFIC_TALLY_EMPTY;

	lab_manage(lab, NULL);
	lab_settle(lab);
	lab->fabric.world.hooks.context = &trial;
	lab->fabric.world.hooks.loses = lose_some;

	uint64_t packets = start_random_flows(&trial, flows);

	for (unsigned step = 0; world_step(&lab->fabric.world, PS_NEVER); step++)
		if (step % 512 == 0)
			check_buffers(lab, false);
	check_buffers(lab, true);
	for (unsigned i = 0; i < flows->len; i++)
		traffic_tally_add(&sum, traffic_tally(flows->pdata[i]));
	assert_int_equal(sum.received + trial.lost, packets);
	assert_int_equal(sum.corrupt + sum.reordered, 0);
	assert_int_equal(lab_drops(lab, DROP_NONE), 0);
	assert_int_equal(lab->fabric.world.buffers_in_use, 0);
	lab_destroy(lab);
	return trial.digest;
}

/* Half of the trials have cables that lose packets, whose credit FCTBS must bring back. */
static void random_fabrics_conserve_credits_and_packets(void **state)
{
	for (uint64_t seed = 1; seed <= 120; seed++)
		run_trial(seed);
}

static void the_same_seed_gives_the_same_packets_at_the_same_times(void **state)
{
	assert_int_equal(run_trial(7), run_trial(7));
	assert_int_not_equal(run_trial(7), run_trial(9));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(an_incast_loses_nothing_and_waits_along_its_tree),
		cmocka_unit_test(inputs_share_a_congested_output_equally),
		cmocka_unit_test(a_ring_deadlocks_under_minhop),
		cmocka_unit_test(a_lifetime_moves_the_ring_by_discards),
		cmocka_unit_test(updn_cures_the_ring),
		cmocka_unit_test(random_fabrics_conserve_credits_and_packets),
		cmocka_unit_test(the_same_seed_gives_the_same_packets_at_the_same_times),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
