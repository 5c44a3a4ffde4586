/* What the specification has a queue pair do when something is wrong. */
#include "dataplane/wire/packet.h"
#include "dataplane/wire/sequence.h"
#include "tests/fabric/endpoint.h"

static const struct send_request plain_send = { .opcode = IBV_WR_SEND };

static void expect_failed(const struct endpoint *endpoint, unsigned events)
{
	assert_int_equal(endpoint->pair.state, IBV_QPS_ERR);
	assert_int_equal(endpoint->events, events);
}

/* Between two good writes, of which the first must succeed and the second be flushed. */
static void expect_refusal(struct couple c, struct send_request request, uint32_t length,
			   enum ibv_wc_status status)
{
	endpoint_post_one(c.a, request_to(c.b, IBV_WR_RDMA_WRITE, 1 << 20), 0, 2000);
	endpoint_post_one(c.a, request, 4096, length);
	endpoint_post_one(c.a, request_to(c.b, IBV_WR_RDMA_WRITE, 2 << 20), 0, 2000);
	lab_settle(c.lab);
	expect_send(c.a, IBV_WC_SUCCESS);
	assert_int_equal(expect_send(c.a, status).wr_id, 1);
	expect_send(c.a, IBV_WC_WR_FLUSH_ERR);
	expect_failed(c.a, 0);
	assert_memory_not_equal(c.b_ram + (2 << 20), c.a_ram, 1000);
	assert_int_equal(c.a->sends_freed, 3);
}

static void a_remote_key_opens_only_its_own_range_rights_and_domain(void **state)
{
	static const enum ibv_wr_opcode opcodes[] = { IBV_WR_RDMA_WRITE, IBV_WR_RDMA_READ,
						      IBV_WR_ATOMIC_FETCH_AND_ADD };
	enum {
		WRONG_KEY,
		BEFORE,
		BEYOND,
		NO_RIGHT,
		OTHER_DOMAIN,
		GONE,
		UNMAPPED,
		FLAWS
	};

	for (unsigned i = 0; i < FLAWS * G_N_ELEMENTS(opcodes); i++) {
		struct couple c = couple_create(IBV_QPT_RC);
		unsigned flaw = i % FLAWS, base = 3 << 20;
		struct pd other = c.b->host->pd;
		struct region *region =
			plain_host_register(c.b->host, base, 4092,
					    flaw == NO_RIGHT ? IBV_ACCESS_LOCAL_WRITE : ALL_ACCESS);
		struct send_request request = request_to(c.b, opcodes[i / FLAWS],
							 flaw == BEFORE	  ? base - 8
							 : flaw == BEYOND ? base + 4088
									  : base);
		g_autofree uint8_t *before = g_memdup2(c.b_ram + base - 8, 8192);

		request.remote.key = region->key + (flaw == WRONG_KEY);
		request.remote.compare_add = 1;
		if (flaw == OTHER_DOMAIN)
			assert_true(region_change(region, &other, &region->extent, NULL));
		if (flaw == GONE)
			plain_host_deregister(c.b->host, region);
		if (flaw == UNMAPPED)
			c.b->host->unmapped_from = 2 << 20;
		expect_refusal(c, request, 3000, IBV_WC_REM_ACCESS_ERR);
		expect_failed(c.b, 1 << IBV_EVENT_QP_ACCESS_ERR);
		assert_memory_equal(c.b_ram + base - 8, before, 8192);
		lab_destroy(c.lab);
	}
}

static void a_misaligned_atomic_and_a_disabled_read_are_invalid_requests(void **state)
{
	struct ibv_qp_attr attributes = endpoint_defaults();

	attributes.qp_access_flags = IBV_ACCESS_REMOTE_WRITE | IBV_ACCESS_REMOTE_ATOMIC;
	for (unsigned is_read = 0; is_read < 2; is_read++) {
		struct couple c = couple_in(lab_create("single:hosts=2"), IBV_QPT_RC, attributes);

		expect_refusal(
			c,
			request_to(c.b, is_read ? IBV_WR_RDMA_READ : IBV_WR_ATOMIC_CMP_AND_SWP, 4),
			8, IBV_WC_REM_INV_REQ_ERR);
		expect_failed(c.b, 1 << IBV_EVENT_QP_REQ_ERR);
		lab_destroy(c.lab);
	}
}

static void a_message_longer_than_its_receive_fails_both_ends(void **state)
{
	struct couple c = couple_create(IBV_QPT_RC);

	endpoint_receive(c.b, 0, 2999);
	endpoint_receive(c.b, 0, 3000);
	expect_refusal(c, plain_send, 3000, IBV_WC_REM_INV_REQ_ERR);
	expect_receive(c.b, IBV_WC_LOC_LEN_ERR);
	expect_receive(c.b, IBV_WC_WR_FLUSH_ERR);
	expect_failed(c.b, 0);
	lab_destroy(c.lab);
}

static void a_receive_that_cannot_be_written_is_a_remote_operation_error(void **state)
{
	for (uint32_t length = 10; length < 20000; length *= 300) {
		struct couple c = couple_create(IBV_QPT_RC);
		const struct ibv_sge sge = { RAM_BASE, 4096,
					     plain_host_register(c.b->host, 0, 4096, 0)->key };

		endpoint_receive_list(c.b, &sge, 1);
		expect_refusal(c, plain_send, length, IBV_WC_REM_OP_ERR);
		expect_receive(c.b, IBV_WC_LOC_PROT_ERR);
		expect_no_completion(c.b);
		lab_destroy(c.lab);
	}
}

static void memory_that_fails_within_a_burst_spares_the_messages_before_it(void **state)
{
	struct couple c = couple_create(IBV_QPT_RC);
	struct endpoint *a = endpoint_open(c.a->host, IBV_QPT_RC, 0),
			*b = endpoint_open(c.a->host, IBV_QPT_RC, 0);

	endpoint_connect(a, b, endpoint_defaults());
	c.a->host->unmapped_from = 1 << 20;
	for (unsigned i = 0; i < 3; i++) {
		endpoint_receive(b, i == 1 ? 1 << 20 : 8192, 2000);
		endpoint_post_one(a, plain_send, 0, 2000);
	}
	lab_settle(c.lab);
	expect_receive(b, IBV_WC_SUCCESS);
	expect_receive(b, IBV_WC_LOC_PROT_ERR);
	expect_receive(b, IBV_WC_WR_FLUSH_ERR);
	expect_send(a, IBV_WC_SUCCESS);
	expect_send(a, IBV_WC_REM_OP_ERR);
	expect_send(a, IBV_WC_WR_FLUSH_ERR);
	lab_destroy(c.lab);
}

static void a_bad_local_key_is_a_protection_error_in_its_turn(void **state)
{
	for (unsigned i = 0; i < 4; i++) {
		struct couple c = couple_create(IBV_QPT_RC);
		struct send_request request =
			request_to(c.b, i % 2 ? IBV_WR_RDMA_READ : IBV_WR_RDMA_WRITE, 0);
		const struct ibv_sge sge = { RAM_BASE + 4096, 3000, c.a->host->key + (i < 2) };

		c.lab->fabric.world.driver.send_ahead_blocks = FLOW_WINDOW_BLOCKS;
		c.a->host->unmapped_from = i < 2 ? RAM_SIZE : 6000;
		request.data = &sge;
		request.count = 1;
		endpoint_post_one(c.a, request_to(c.b, IBV_WR_RDMA_WRITE, 0), 0, 2000);
		endpoint_post(c.a, request);
		endpoint_post_one(c.a, request_to(c.b, IBV_WR_RDMA_WRITE, 0), 0, 2000);
		lab_settle(c.lab);
		expect_send(c.a, IBV_WC_SUCCESS);
		expect_send(c.a, IBV_WC_LOC_PROT_ERR);
		expect_send(c.a, IBV_WC_WR_FLUSH_ERR);
		assert_int_equal(c.b->pair.state, IBV_QPS_RTS);
		lab_destroy(c.lab);
	}
}

static void malformed_work_is_refused_before_it_is_sent(void **state)
{
	static const uint8_t bytes[ENDPOINT_INLINE + 1];
	static const struct ibv_sge huge[] = {
		{ .length = TRANSPORT_MESSAGE_MAX }, { .length = UINT32_MAX }, { 0 }, { 0 }, { 0 }
	};
	static const struct {
		enum ibv_qp_type type;
		enum ibv_wc_status status;
		struct send_request request;
	} cases[] = {
		{ IBV_QPT_RC, IBV_WC_LOC_QP_OP_ERR, { .opcode = 999 } },
		{ IBV_QPT_RC, IBV_WC_LOC_QP_OP_ERR, { .opcode = IBV_WR_TSO } },
		{ IBV_QPT_RC, IBV_WC_LOC_QP_OP_ERR, { .data = huge, .count = ENDPOINT_SGES + 1 } },
		{ IBV_QPT_RC, IBV_WC_LOC_LEN_ERR, { .data = huge, .count = 2 } },
		{ IBV_QPT_RC,
		  IBV_WC_LOC_LEN_ERR,
		  { .flags = IBV_SEND_INLINE, .data = bytes, .count = sizeof(bytes) } },
		{ IBV_QPT_RC, IBV_WC_LOC_LEN_ERR, { .opcode = IBV_WR_ATOMIC_FETCH_AND_ADD } },
		{ IBV_QPT_UC, IBV_WC_LOC_QP_OP_ERR, { .opcode = IBV_WR_RDMA_READ } },
		{ IBV_QPT_UD, IBV_WC_LOC_QP_OP_ERR, { .opcode = IBV_WR_RDMA_WRITE, .to.lid = 1 } },
		{ IBV_QPT_UD, IBV_WC_LOC_QP_OP_ERR, { .opcode = IBV_WR_SEND } },
		{ IBV_QPT_UD,
		  IBV_WC_LOC_LEN_ERR,
		  { .opcode = IBV_WR_SEND, .data = huge, .count = 1, .to.lid = 1 } },
	};

	for (unsigned i = 0; i < G_N_ELEMENTS(cases); i++) {
		struct couple c = couple_create(cases[i].type);

		endpoint_post(c.a, cases[i].request);
		lab_settle(c.lab);
		expect_send(c.a, cases[i].status);
		assert_int_equal(c.a->pair.counters[TRANSPORT_SENT_PACKETS], 0);
		assert_int_equal(c.a->pair.state,
				 cases[i].type == IBV_QPT_RC ? IBV_QPS_ERR : IBV_QPS_SQE);
		lab_destroy(c.lab);
	}
}

static void a_missing_receive_is_asked_for_at_the_receivers_pace(void **state)
{
	struct couple c = couple_create(IBV_QPT_RC);

	endpoint_post_one(c.a, plain_send, 0, 3000);
	endpoint_post_one(c.a, request_to(c.b, IBV_WR_RDMA_WRITE_WITH_IMM, 8192), 0, 3000);
	lab_run(c.lab, 6400 * PS_PER_US);
	assert_int_equal(c.a->pair.counters[TRANSPORT_RNR_NAKS_RECEIVED], 10);
	expect_no_completion(c.a);
	for (unsigned i = 0; i < 2; i++) {
		endpoint_receive(c.b, 0, 3000);
		lab_run(c.lab, PS_PER_MS);
		expect_send(c.a, IBV_WC_SUCCESS);
		assert_int_equal(expect_receive(c.b, IBV_WC_SUCCESS).byte_len, 3000);
	}
	assert_memory_equal(c.b_ram + 8192, c.a_ram, 3000);
	lab_destroy(c.lab);
}

static void a_receive_that_never_comes_uses_up_the_rnr_retries(void **state)
{
	struct ibv_qp_attr attributes = endpoint_defaults();

	attributes.rnr_retry = 3;

	struct couple c = couple_in(lab_create("single:hosts=2"), IBV_QPT_RC, attributes);

	expect_refusal(c, plain_send, 10, IBV_WC_RNR_RETRY_EXC_ERR);
	assert_int_equal(c.b->pair.counters[TRANSPORT_OUT_OF_RECEIVES], 4);
	assert_int_equal(c.b->pair.state, IBV_QPS_RTS);
	lab_destroy(c.lab);
}

static void send_sequence_nak(struct endpoint *from, uint32_t psn)
{
	struct queue_pair *pair = &from->pair;
	const struct ud_source source = { pair->qp.port->settings.lid, IB_PKEY_DEFAULT,
					  .psn = psn };
	const struct packet_kind kind = { .opcode = IB_ACK };
	struct pkt pkt = { .size = (uint16_t)packet_size(&pair->peer, kind),
			   .dlid = pair->peer.lid };

	assert_true(qp_send_begin(&pair->qp, &pkt));
	*(struct ib_aeth *)packet_write(pkt.bytes, &source, &pair->peer, kind) =
		(struct ib_aeth){ htobe32((uint32_t)IB_NAK_SEQUENCE << 24) };
	qp_send_commit(&pair->qp, &pkt);
}

/* Linux's Soft-RoCE sends one after each RNR NAK. */
static void a_late_sequence_nak_adds_nothing_to_an_rnr_retry(void **state)
{
	struct couple c = couple_create(IBV_QPT_RC);
	const struct requester *requester = &c.a->pair.requester;

	endpoint_post_one(c.a, plain_send, 0, 10);
	while (!c.a->pair.counters[TRANSPORT_RNR_NAKS_RECEIVED] || requester->waits_for_rnr)
		assert_true(world_step(&c.lab->fabric.world, PS_NEVER));
	send_sequence_nak(c.b, requester->unanswered_psn);
	endpoint_receive(c.b, 0, 10);
	lab_settle(c.lab);
	expect_send(c.a, IBV_WC_SUCCESS);
	assert_int_equal(c.a->pair.counters[TRANSPORT_RETRIES], 0);
	assert_int_equal(c.a->pair.qp.port->counters.drops[DROP_DUPLICATE], 1);
	lab_destroy(c.lab);
}

static void a_peer_out_of_reach_uses_up_the_retries_on_time(void **state)
{
	enum {
		RESET,
		FAR_CABLE,
		OWN_CABLE,
		NO_CREDIT,
		CAUSES
	};

	for (unsigned cause = 0; cause < CAUSES; cause++) {
		struct couple c = couple_create(IBV_QPT_RC);

		if (cause == RESET)
			endpoint_set_state(c.b, IBV_QPS_RESET);
		else if (cause == NO_CREDIT)
			port_withhold_credit(c.b->host->port, 1);
		else
			world_disconnect((cause == FAR_CABLE ? c.b : c.a)->host->port);
		endpoint_post_one(c.a, request_to(c.b, IBV_WR_RDMA_WRITE, 0), 0, 2 << 20);
		lab_run(c.lab, 8 * 67 * PS_PER_MS);
		expect_no_completion(c.a);
		lab_run(c.lab, 10 * PS_PER_MS);
		expect_send(c.a, IBV_WC_RETRY_EXC_ERR);
		assert_int_equal(c.a->pair.counters[TRANSPORT_RETRIES], 7);
		lab_destroy(c.lab);
	}
}

static void a_packet_above_the_next_links_mtu_uses_up_the_retries(void **state)
{
	struct lab *lab =
		lab_create_from_text("ibemu: 1\n"
				     "switches: {sw1: {ports: 4}}\n"
				     "hosts: {h1: {}, h2: {}}\n"
				     "links: [h1 -- sw1:1, {link: h2 -- sw1:2, mtu: 512}]\n");
	struct couple c = couple_in(lab, IBV_QPT_RC, endpoint_defaults());

	endpoint_post_one(c.a, request_to(c.b, IBV_WR_RDMA_WRITE, 0), 0, 1024);
	lab_settle(lab);
	expect_send(c.a, IBV_WC_RETRY_EXC_ERR);
	assert_int_equal(lab_port(lab, "sw1:2")->counters.drops[DROP_TOO_LONG], 8);
	lab_destroy(lab);
}

static void the_shortest_timeout_outlasts_an_incast(void **state)
{
	struct lab *lab = lab_create("fat-tree:k=4,speed=SDR");
	struct ibv_qp_attr attributes = endpoint_defaults();
	struct endpoint *senders[15 * 4];
	struct plain_host *sink, *host = NULL;

	attributes.timeout = 1;
	attributes.retry_cnt = 0;
	attributes.path_mtu = IBV_MTU_4096;
	lab_manage(lab, NULL);
	sink = plain_host_open(lab, "h16");
	for (unsigned i = 0; i < G_N_ELEMENTS(senders); i++) {
		g_autofree char *name = g_strdup_printf("h%u", i / 4 + 1);
		struct endpoint *receiver = endpoint_open(sink, IBV_QPT_RC, 0);

		if (i % 4 == 0)
			host = plain_host_open(lab, name);
		senders[i] = endpoint_open(host, IBV_QPT_RC, 0);
		endpoint_connect(senders[i], receiver, attributes);
		endpoint_post_one(senders[i], request_to(receiver, IBV_WR_RDMA_WRITE, 0), 0,
				  1 << 20);
	}
	lab_settle(lab);
	for (unsigned i = 0; i < G_N_ELEMENTS(senders); i++)
		expect_send(senders[i], IBV_WC_SUCCESS);
	lab_destroy(lab);
}

static void the_timeouts_floor_grows_with_the_slowdown(void **state)
{
	struct couple c =
		couple_in(lab_create("single:hosts=2,speed=NDR"), IBV_QPT_RC, endpoint_defaults());
	struct driver *driver = &c.lab->fabric.world.driver;

	assert_int_equal(queue_pair_timeout_ps(&c.a->pair) / PS_PER_MS, 67);
	driver->stall_ps = 400 * PS_PER_MS;
	assert_int_equal(queue_pair_timeout_ps(&c.a->pair) / PS_PER_MS, 400);
	driver->slowdown = 1000;
	assert_int_equal(queue_pair_timeout_ps(&c.a->pair) / PS_PER_MS, 1071);
	lab_destroy(c.lab);
}

static void a_stalling_driver_gets_long_tries_but_for_two_after_a_loss(void **state)
{
	struct couple c =
		couple_in(lab_create("single:hosts=2,speed=NDR"), IBV_QPT_RC, endpoint_defaults());

	c.lab->fabric.world.driver.stall_ps = 400 * PS_PER_MS;
	endpoint_set_state(c.b, IBV_QPS_RESET);
	endpoint_post_one(c.a, plain_send, 0, 1);
	lab_run(c.lab, (6 * 400 + 2 * 67) * PS_PER_MS);
	expect_no_completion(c.a);
	lab_run(c.lab, 10 * PS_PER_MS);
	expect_send(c.a, IBV_WC_RETRY_EXC_ERR);
	lab_destroy(c.lab);
}

static bool loses_second(void *count, const struct port *port, const struct pkt *pkt)
{
	return port->node->type == NODE_ADAPTER && pkt->size > 1000 && ++*(unsigned *)count == 2;
}

static void uc_drops_a_message_with_a_gap_and_keeps_its_receive(void **state)
{
	struct couple c = couple_create(IBV_QPT_UC);
	unsigned count = 0;

	c.lab->fabric.world.hooks.context = &count;
	c.lab->fabric.world.hooks.loses = loses_second;
	endpoint_receive(c.b, 0, 5000);
	endpoint_post_one(c.a, plain_send, 0, 4000);
	endpoint_post_one(c.a, plain_send, 9000, 3000);
	endpoint_post_one(c.a, plain_send, 0, 10);
	lab_settle(c.lab);
	assert_int_equal(c.a->completions[0]->len, 3);
	assert_int_equal(expect_receive(c.b, IBV_WC_SUCCESS).byte_len, 3000);
	assert_memory_equal(c.b_ram, c.a_ram + 9000, 3000);
	assert_int_equal(lab_drops(c.lab, DROP_OUT_OF_SEQUENCE), 2);
	assert_int_equal(lab_drops(c.lab, DROP_NO_RECEIVE), 1);
	assert_int_equal(c.b->pair.counters[TRANSPORT_SENT_PACKETS], 0);
	lab_destroy(c.lab);
}

static void ud_drops_what_it_cannot_take_and_goes_on(void **state)
{
	struct couple c = couple_create(IBV_QPT_UD);
	struct send_request good = { .opcode = IBV_WR_SEND, .to = endpoint_address(c.b) },
			    bad = good;

	bad.to.qkey++;
	endpoint_receive(c.b, 0, 100);
	endpoint_receive(c.b, 0, 140);
	endpoint_post_one(c.a, bad, 0, 100);
	for (unsigned i = 0; i < 3; i++)
		endpoint_post_one(c.a, good, 0, 100);
	lab_settle(c.lab);
	expect_receive(c.b, IBV_WC_LOC_LEN_ERR);
	expect_receive(c.b, IBV_WC_SUCCESS);
	assert_int_equal(lab_drops(c.lab, DROP_BAD_QKEY), 1);
	assert_int_equal(lab_drops(c.lab, DROP_NO_RECEIVE), 1);
	lab_destroy(c.lab);
}

static void a_completion_queue_that_overruns_is_fatal(void **state)
{
	struct couple c = couple_create(IBV_QPT_RC);

	c.a->completion_room = 1;
	for (unsigned i = 0; i < 3; i++)
		endpoint_post_one(c.a, request_to(c.b, IBV_WR_RDMA_WRITE, 0), 0, 10);
	lab_settle(c.lab);
	expect_failed(c.a, 1 << IBV_EVENT_QP_FATAL);
	lab_destroy(c.lab);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_remote_key_opens_only_its_own_range_rights_and_domain),
		cmocka_unit_test(a_misaligned_atomic_and_a_disabled_read_are_invalid_requests),
		cmocka_unit_test(a_message_longer_than_its_receive_fails_both_ends),
		cmocka_unit_test(a_receive_that_cannot_be_written_is_a_remote_operation_error),
		cmocka_unit_test(memory_that_fails_within_a_burst_spares_the_messages_before_it),
		cmocka_unit_test(a_bad_local_key_is_a_protection_error_in_its_turn),
		cmocka_unit_test(malformed_work_is_refused_before_it_is_sent),
		cmocka_unit_test(a_missing_receive_is_asked_for_at_the_receivers_pace),
		cmocka_unit_test(a_receive_that_never_comes_uses_up_the_rnr_retries),
		cmocka_unit_test(a_late_sequence_nak_adds_nothing_to_an_rnr_retry),
		cmocka_unit_test(a_peer_out_of_reach_uses_up_the_retries_on_time),
		cmocka_unit_test(a_packet_above_the_next_links_mtu_uses_up_the_retries),
		cmocka_unit_test(the_shortest_timeout_outlasts_an_incast),
		cmocka_unit_test(the_timeouts_floor_grows_with_the_slowdown),
		cmocka_unit_test(a_stalling_driver_gets_long_tries_but_for_two_after_a_loss),
		cmocka_unit_test(uc_drops_a_message_with_a_gap_and_keeps_its_receive),
		cmocka_unit_test(ud_drops_what_it_cannot_take_and_goes_on),
		cmocka_unit_test(a_completion_queue_that_overruns_is_fatal),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
