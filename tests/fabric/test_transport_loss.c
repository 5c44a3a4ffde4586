/* RC over cables that lose, corrupt and duplicate packets. */
#include "dataplane/link/fault.h"
#include "dataplane/wire/crc.h"
#include "tests/fabric/endpoint.h"

enum {
	MESSAGES = 250,
	SIZE_MAX_BYTES = 8000,
	AREA_SIZE = MESSAGES * SIZE_MAX_BYTES,
	/* Each message has a slot of its own in each area, so any byte that strays shows. */
	SOURCE = 0,
	INBOX = AREA_SIZE,
	RESULTS = 2 * AREA_SIZE,
	COUNTER = 3 * AREA_SIZE,
};

/* One direction of the connection. */
struct flow {
	struct endpoint *from, *to;
	struct {
		enum ibv_wr_opcode opcode;
		uint32_t size;
	} plan[MESSAGES];
	uint64_t bytes_at_peer, bytes_at_home;
};

static bool takes_receive(enum ibv_wr_opcode opcode)
{
	return opcode == IBV_WR_SEND || opcode == IBV_WR_RDMA_WRITE_WITH_IMM;
}

static void post(struct flow *flow, unsigned i, struct rng *rng)
{
	static const enum ibv_wr_opcode opcodes[] = { IBV_WR_SEND, IBV_WR_RDMA_WRITE,
						      IBV_WR_RDMA_WRITE_WITH_IMM, IBV_WR_RDMA_READ,
						      IBV_WR_ATOMIC_FETCH_AND_ADD };
	enum ibv_wr_opcode opcode = opcodes[rng_below(rng, G_N_ELEMENTS(opcodes))];
	bool adds = opcode == IBV_WR_ATOMIC_FETCH_AND_ADD, reads = opcode == IBV_WR_RDMA_READ;
	uint32_t slot = i * SIZE_MAX_BYTES,
		 size = adds ? 8 : rng_below(rng, rng_below(rng, 2) ? SIZE_MAX_BYTES : 3);
	struct send_request request =
		request_to(flow->to, opcode, adds ? COUNTER : slot + (reads ? SOURCE : INBOX));

	flow->plan[i].opcode = opcode;
	flow->plan[i].size = size;
	flow->bytes_at_peer += reads ? 0 : size;
	flow->bytes_at_home += reads || adds ? size : 0;
	request.remote.compare_add = 1;
	request.flags = rng_below(rng, 20) ? 0 : IBV_SEND_FENCE;
	endpoint_post_one(flow->from, request, slot + (reads || adds ? RESULTS : SOURCE), size);
}

static void check(const struct flow *flow)
{
	const uint8_t *home = flow->from->host->ram, *peer = flow->to->host->ram;
	uint64_t sum = 0;

	for (unsigned i = 0; i < MESSAGES; i++) {
		uint32_t slot = i * SIZE_MAX_BYTES, size = flow->plan[i].size;
		enum ibv_wr_opcode opcode = flow->plan[i].opcode;

		assert_int_equal(expect_send(flow->from, IBV_WC_SUCCESS).wr_id, i);
		if (takes_receive(opcode))
			assert_int_equal(expect_receive(flow->to, IBV_WC_SUCCESS).byte_len, size);
		if (opcode == IBV_WR_RDMA_READ) {
			assert_memory_equal(home + RESULTS + slot, peer + SOURCE + slot, size);
		} else if (opcode == IBV_WR_ATOMIC_FETCH_AND_ADD) {
			assert_memory_equal(home + RESULTS + slot, &sum, size);
			sum++;
		} else {
			assert_memory_equal(peer + INBOX + slot, home + SOURCE + slot, size);
		}
	}
	assert_memory_equal(peer + COUNTER, &sum, sizeof(sum));
}

/* Receives trail their sends, so that some are late. */
static void exchange(struct lab *lab, struct flow flows[2], struct rng *rng)
{
	enum {
		LAG = 5
	};

	for (unsigned i = 0; i < MESSAGES + LAG; i++) {
		for (struct flow *flow = flows; flow < flows + 2; flow++) {
			if (i < MESSAGES)
				post(flow, i, rng);
			if (i >= LAG && takes_receive(flow->plan[i - LAG].opcode))
				endpoint_receive(flow->to, INBOX + (i - LAG) * SIZE_MAX_BYTES,
						 SIZE_MAX_BYTES);
		}
		if (!rng_below(rng, 30))
			lab_run(lab, rng_below(rng, 100) * PS_PER_US);
	}
	lab_settle(lab);
}

static void impair(struct lab *lab, const char *port, unsigned actions, struct rng *rng)
{
	for (enum fault_action action = 0; action <= FAULT_DUPLICATE; action++)
		if (actions & 1u << action)
			fault_add(lab_port(lab, port), &(struct fault){ .action = action,
									.share = 0.01,
									.rng = { rng_next(rng) } });
}

static struct ibv_qp_attr random_attributes(struct rng *rng)
{
	struct ibv_qp_attr attributes = endpoint_defaults();

	attributes.path_mtu = IBV_MTU_256 + rng_below(rng, 5);
	attributes.rq_psn = attributes.sq_psn = IB_24_BITS - rng_below(rng, 300);
	attributes.max_rd_atomic = attributes.max_dest_rd_atomic =
		(uint8_t)(1 + rng_below(rng, 20));
	attributes.ah_attr.is_global = (uint8_t)rng_below(rng, 2);
	attributes.timeout = 8;
	attributes.min_rnr_timer = 1;
	return attributes;
}

/* Three ways, which differ by the time of many packets. */
static struct lab *uneven_ways(void)
{
	return lab_create_from_text("ibemu: 1\n"
				    "switches: {'sw[1-2]': {ports: 4}}\n"
				    "hosts: {'h[1-2]': {}}\n"
				    "links:\n"
				    "  - h1 -- sw1:1\n"
				    "  - h2 -- sw2:2\n"
				    "  - sw1:2 -- sw2:1\n"
				    "  - {link: 'sw1:3 -- sw2:3', length: 20m}\n"
				    "  - {link: 'sw1:4 -- sw2:4', length: 60m, speed: 100G}\n"
				    "sm: {adaptive: true, congestion-control: true}\n");
}

/* Returns one of the transport's counters, over both ends. */
static uint64_t run_in(struct lab *lab, uint64_t seed, unsigned actions,
		       enum transport_counter counter)
{
	struct rng rng = { seed };
	struct couple c = couple_in(lab, IBV_QPT_RC, random_attributes(&rng));
	struct flow flows[] = { { .from = c.a, .to = c.b }, { .from = c.b, .to = c.a } };

	if (seed % 2)
		c.lab->fabric.world.driver.send_ahead_blocks = FLOW_WINDOW_BLOCKS;
	memset(c.a_ram + COUNTER, 0, 8);
	memset(c.b_ram + COUNTER, 0, 8);
	impair(c.lab, "sw1:2", actions, &rng);
	impair(c.lab, "sw2:1", actions, &rng);
	exchange(c.lab, flows, &rng);
	for (unsigned i = 0; i < 2; i++) {
		check(&flows[i]);
		assert_int_equal(flows[i].to->host->bytes_written,
				 flows[i].bytes_at_peer + flows[!i].bytes_at_home);
		assert_int_equal(lane_credit(&lab_port(c.lab, i ? "sw1:2" : "sw2:1")->lanes[0]),
				 FLOW_WINDOW_BLOCKS);
	}
	expect_no_completion(c.a);
	expect_no_completion(c.b);

	uint64_t count = c.a->pair.counters[counter] + c.b->pair.counters[counter];

	lab_destroy(c.lab);
	return count;
}

/* Returns how often the requesters had to go back. */
static uint64_t run_seed(uint64_t seed, unsigned actions)
{
	return run_in(lab_create("chain:switches=2"), seed, actions, TRANSPORT_RETRIES);
}

static uint64_t seed_count(void)
{
	const char *wanted = g_getenv("IBEMU_SEEDS");

	return wanted ? g_ascii_strtoull(wanted, NULL, 10) : 28;
}

static void every_byte_arrives_once_and_in_order(void **state)
{
	uint64_t seeds = seed_count(), retries = 0;

	for (uint64_t seed = 0; seed < seeds; seed++)
		retries += run_seed(seed, 1 + seed % 7);
	assert_true(retries > 5 * seeds);
}

static void a_sound_cable_needs_no_retry_and_a_seed_repeats(void **state)
{
	assert_int_equal(run_seed(1, 0) + run_seed(2, 0), 0);
	assert_int_equal(run_seed(3, 7), run_seed(3, 7));
}

static void so_it_does_under_adaptive_routing(void **state)
{
	for (uint64_t seed = 0; seed < seed_count(); seed++)
		assert_true(run_in(uneven_ways(), seed, seed / 2 % 8, TRANSPORT_REORDERED) > 50);
}

static void reordering_alone_needs_no_retry(void **state)
{
	for (uint64_t seed = 0; seed < seed_count() / 4; seed++)
		assert_int_equal(run_in(uneven_ways(), seed, 0, TRANSPORT_RETRIES), 0);
}

/* As a faulty peer might: one byte from the BTH on is wrong, under a good ICRC. */
static void garble(void *rng, const struct port *port, const struct pkt *pkt)
{
	const struct ib_lrh *lrh = (const struct ib_lrh *)pkt->bytes;
	unsigned bth = sizeof(*lrh) + (lrh_next(lrh) == IB_LNH_GLOBAL ? sizeof(struct ib_grh) : 0);
	unsigned headers = sizeof(struct ib_bth) + opcode_info[pkt->bytes[bth]].extensions_size;

	if (port->node->type != NODE_ADAPTER || rng_below(rng, 50))
		return;
	pkt->bytes[bth + (rng_below(rng, 3) ? rng_below(rng, headers) : 0)] ^=
		(uint8_t)(1 << rng_below(rng, 8));
	icrc_write(pkt->bytes, pkt->size);
}

static void garbled_headers_end_all_work_and_stay_within_their_keys(void **state)
{
	for (uint64_t seed = 0; seed < seed_count(); seed++) {
		struct rng rng = { seed };
		struct ibv_qp_attr attributes = random_attributes(&rng);

		attributes.rnr_retry = 6;
		attributes.min_rnr_timer = 12;

		struct couple c = couple_in(lab_create("single:hosts=2"), IBV_QPT_RC, attributes);
		struct flow flows[] = { { .from = c.a, .to = c.b }, { .from = c.b, .to = c.a } };

		lab_settle(c.lab);
		c.lab->fabric.world.hooks.context = &rng;
		c.lab->fabric.world.hooks.packet = garble;
		exchange(c.lab, flows, &rng);
		assert_int_equal(c.a->completions[0]->len, MESSAGES);
		assert_int_equal(c.b->completions[0]->len, MESSAGES);
		lab_destroy(c.lab);
	}
}

static void clear_migration_request(void *count, const struct port *port, const struct pkt *pkt)
{
	struct ib_bth *bth = (struct ib_bth *)(pkt->bytes + sizeof(struct ib_lrh));

	if (port->node->type != NODE_ADAPTER)
		return;
	bth->se_m_pad_tver &= (uint8_t)~IB_BTH_MIGRATED;
	icrc_write(pkt->bytes, pkt->size);
	++*(unsigned *)count;
}

static void a_peer_may_send_mig_req_0(void **state)
{
	struct couple c = couple_create(IBV_QPT_RC);
	unsigned count = 0;

	c.lab->fabric.world.hooks.context = &count;
	c.lab->fabric.world.hooks.packet = clear_migration_request;
	endpoint_post_one(c.a, request_to(c.b, IBV_WR_RDMA_WRITE, 0), 0, 8);
	lab_settle(c.lab);
	expect_send(c.a, IBV_WC_SUCCESS);
	assert_memory_equal(c.a_ram, c.b_ram, 8);
	assert_int_equal(count, 2);
	lab_destroy(c.lab);
}

static void each_fault_strikes_its_share(void **state)
{
	static const enum drop signs[] = {
		[FAULT_CORRUPT] = DROP_BAD_ICRC, [FAULT_DUPLICATE] = DROP_NO_RECEIVE
	};

	for (enum fault_action action = 0; action <= FAULT_DUPLICATE; action++) {
		struct couple c = couple_create(IBV_QPT_UD);
		struct port *port = lab_port(c.lab, "sw1:2");

		fault_add(port, &(struct fault){ .action = action, .share = 0.1 });
		for (unsigned i = 0; i < 5000; i++) {
			endpoint_receive(c.b, 0, 200);
			endpoint_post_one(c.a,
					  (struct send_request){ .opcode = IBV_WR_SEND,
								 .to = endpoint_address(c.b) },
					  0, 100);
		}
		lab_settle(c.lab);
		assert_int_equal(fault_find(port, 0)->packets, 5000);
		assert_in_range(fault_find(port, 0)->hits, 430, 570);
		assert_int_equal(c.b->completions[1]->len,
				 action == FAULT_DUPLICATE ? 5000
							   : 5000 - fault_find(port, 0)->hits);
		assert_int_equal(lab_drops(c.lab, signs[action]),
				 action == FAULT_DROP ? 0 : fault_find(port, 0)->hits);
		lab_destroy(c.lab);
	}
}

static bool loses_fifth(void *count, const struct port *port, const struct pkt *pkt)
{
	return port->node->type == NODE_ADAPTER && pkt->size > 1000 && ++*(unsigned *)count == 5;
}

static void one_lost_packet_costs_one_retry_and_no_timeout(void **state)
{
	for (unsigned is_read = 0; is_read < 2; is_read++) {
		struct couple c = couple_create(IBV_QPT_RC);
		unsigned count = 0;

		c.lab->fabric.world.hooks.context = &count;
		c.lab->fabric.world.hooks.loses = loses_fifth;
		for (unsigned i = 0; i < 4; i++)
			endpoint_post_one(c.a,
					  request_to(c.b,
						     is_read ? IBV_WR_RDMA_READ : IBV_WR_RDMA_WRITE,
						     i << 14),
					  i << 14, 1 << 14);
		lab_settle(c.lab);
		assert_memory_equal(c.a_ram, c.b_ram, 4 << 14);
		assert_int_equal(c.a->pair.counters[TRANSPORT_RETRIES], 1);
		assert_int_equal(c.a->pair.counters[TRANSPORT_SEQUENCE_NAKS_RECEIVED], !is_read);
		assert_int_equal(c.a->pair.counters[TRANSPORT_TIMEOUTS], 0);
		lab_destroy(c.lab);
	}
}

static bool loses_first_ack(void *count, const struct port *port, const struct pkt *pkt)
{
	return pkt->bytes[sizeof(struct ib_lrh)] == IB_ACK && ++*(unsigned *)count == 1;
}

static void a_lost_ack_is_repeated_two_billion_packets_after_a_read(void **state)
{
	struct couple c = couple_create(IBV_QPT_RC);
	struct requester *requester = &c.a->pair.requester;
	unsigned count = 0;

	endpoint_post_one(c.a, request_to(c.b, IBV_WR_RDMA_READ, 0), 0, 8);
	lab_settle(c.lab);
	expect_send(c.a, IBV_WC_SUCCESS);

	uint32_t psn = c.b->pair.responder.expected_psn += (1u << 31) + 1000;

	requester->unanswered_psn = requester->next_psn = psn;
	requester->fresh_psn = requester->awaited_psn = psn;
	c.lab->fabric.world.hooks.context = &count;
	c.lab->fabric.world.hooks.loses = loses_first_ack;
	endpoint_post_one(c.a, request_to(c.b, IBV_WR_RDMA_WRITE, 0), 0, 8);
	lab_settle(c.lab);
	expect_send(c.a, IBV_WC_SUCCESS);
	assert_int_equal(c.a->pair.counters[TRANSPORT_TIMEOUTS], 1);
	lab_destroy(c.lab);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(every_byte_arrives_once_and_in_order),
		cmocka_unit_test(a_sound_cable_needs_no_retry_and_a_seed_repeats),
		cmocka_unit_test(so_it_does_under_adaptive_routing),
		cmocka_unit_test(reordering_alone_needs_no_retry),
		cmocka_unit_test(garbled_headers_end_all_work_and_stay_within_their_keys),
		cmocka_unit_test(a_peer_may_send_mig_req_0),
		cmocka_unit_test(each_fault_strikes_its_share),
		cmocka_unit_test(one_lost_packet_costs_one_retry_and_no_timeout),
		cmocka_unit_test(a_lost_ack_is_repeated_two_billion_packets_after_a_read),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
