/* Each operation of each service, when all goes well. */
#include "dataplane/adapter/sa_client.h"
#include "dataplane/transport/internal.h"
#include "tests/fabric/asker.h"
#include "tests/fabric/endpoint.h"

static const struct send_request plain_send = { .opcode = IBV_WR_SEND };

static uint64_t word_at(const uint8_t *ram, size_t offset)
{
	uint64_t word;

	memcpy(&word, ram + offset, sizeof(word));
	return word;
}

static uint64_t counter(const struct endpoint *endpoint, enum transport_counter which)
{
	return endpoint->pair.counters[which];
}

static void messages_of_every_size_are_cut_at_the_mtu(void **state)
{
	static const uint32_t sizes[] = { 0, 1, 3, 1023, 1024, 1025, 2048, 5001, 200000 };
	static const enum ibv_qp_type types[] = { IBV_QPT_RC, IBV_QPT_UC };

	for (unsigned t = 0; t < G_N_ELEMENTS(types); t++) {
		struct couple c = couple_create(types[t]);

		for (unsigned i = 0; i < G_N_ELEMENTS(sizes); i++) {
			uint64_t packets = counter(c.a, TRANSPORT_SENT_PACKETS);
			uint8_t after = c.b_ram[7 + sizes[i]];

			endpoint_receive(c.b, 7, 300000);
			endpoint_post_one(c.a, plain_send, 100 * i, sizes[i]);
			lab_settle(c.lab);
			assert_int_equal(expect_send(c.a, IBV_WC_SUCCESS).wr_id, i);
			assert_int_equal(expect_receive(c.b, IBV_WC_SUCCESS).byte_len, sizes[i]);
			assert_memory_equal(c.b_ram + 7, c.a_ram + 100 * i, sizes[i]);
			assert_int_equal(c.b_ram[7 + sizes[i]], after);
			assert_int_equal(counter(c.a, TRANSPORT_SENT_PACKETS) - packets,
					 MAX((sizes[i] + 1023) / 1024, 1));
		}
		assert_int_equal(lab_drops(c.lab, DROP_NONE), 0);
		lab_destroy(c.lab);
	}
}

static void lists_are_gathered_and_scattered(void **state)
{
	struct couple c = couple_create(IBV_QPT_RC);
	const struct ibv_sge from[] = { plain_host_sge(c.a->host, 9000, 700),
					{ 0 },
					plain_host_sge(c.a->host, 0, 1500) };
	const struct ibv_sge to[] = { plain_host_sge(c.b->host, 5000, 100),
				      plain_host_sge(c.b->host, 0, 4000) };

	endpoint_receive_list(c.b, to, 2);
	endpoint_post(c.a,
		      (struct send_request){ .opcode = IBV_WR_SEND, .data = from, .count = 3 });
	lab_settle(c.lab);
	assert_int_equal(expect_receive(c.b, IBV_WC_SUCCESS).byte_len, 2200);
	assert_memory_equal(c.b_ram + 5000, c.a_ram + 9000, 100);
	assert_memory_equal(c.b_ram, c.a_ram + 9100, 600);
	assert_memory_equal(c.b_ram + 600, c.a_ram, 1500);
	lab_destroy(c.lab);
}

static void inline_data_needs_no_memory_and_may_span_packets(void **state)
{
	struct ibv_qp_attr attributes = endpoint_defaults();

	attributes.path_mtu = IBV_MTU_256;

	struct couple c = couple_in(lab_create("single:hosts=2"), IBV_QPT_RC, attributes);
	struct send_request write = request_to(c.b, IBV_WR_RDMA_WRITE, 64);

	write.flags = IBV_SEND_INLINE;
	write.data = c.a_ram;
	write.count = ENDPOINT_INLINE;
	endpoint_post(c.a, write);
	lab_settle(c.lab);
	assert_int_equal(expect_send(c.a, IBV_WC_SUCCESS).opcode, IBV_WC_RDMA_WRITE);
	assert_memory_equal(c.b_ram + 64, c.a_ram, ENDPOINT_INLINE);
	assert_int_equal(c.a->host->calls, 0);
	expect_no_completion(c.b);
	lab_destroy(c.lab);
}

static void immediate_data_and_the_solicited_bit_reach_the_receiver(void **state)
{
	struct couple c = couple_create(IBV_QPT_RC);
	struct send_request write = request_to(c.b, IBV_WR_RDMA_WRITE_WITH_IMM, 4096);

	write.immediate = htobe32(0x01020304);
	write.flags = IBV_SEND_SOLICITED;
	endpoint_receive(c.b, 0, 0);
	endpoint_receive(c.b, 0, 8);
	endpoint_post_one(c.a, write, 0, 3000);
	endpoint_post_one(
		c.a, (struct send_request){ .opcode = IBV_WR_SEND_WITH_IMM, .immediate = 7 }, 0, 8);
	lab_settle(c.lab);

	struct ibv_wc first = expect_receive(c.b, IBV_WC_SUCCESS),
		      second = expect_receive(c.b, IBV_WC_SUCCESS);

	assert_int_equal(first.opcode, IBV_WC_RECV_RDMA_WITH_IMM);
	assert_int_equal(first.byte_len, 3000);
	assert_int_equal(be32toh(first.imm_data), 0x01020304);
	assert_memory_equal(c.b_ram + 4096, c.a_ram, 3000);
	assert_int_equal(second.opcode, IBV_WC_RECV);
	assert_int_equal(second.wc_flags, IBV_WC_WITH_IMM);
	assert_int_equal(second.imm_data, 7);
	assert_true(g_array_index(c.b->completions[1], struct completion, 0).is_solicited);
	assert_false(g_array_index(c.b->completions[1], struct completion, 1).is_solicited);
	lab_destroy(c.lab);
}

static void reads_beyond_the_limit_wait_their_turn(void **state)
{
	struct couple c = couple_create(IBV_QPT_RC);

	for (unsigned i = 0; i < 100; i++)
		endpoint_post_one(c.a, request_to(c.b, IBV_WR_RDMA_READ, 10000 * i), 10000 * i,
				  100 * i);
	lab_settle(c.lab);
	for (unsigned i = 0; i < 100; i++) {
		assert_int_equal(expect_send(c.a, IBV_WC_SUCCESS).byte_len, 100 * i);
		assert_memory_equal(c.a_ram + 10000 * i, c.b_ram + 10000 * i, 100 * i);
	}
	assert_int_equal(lab_drops(c.lab, DROP_NONE), 0);
	lab_destroy(c.lab);
}

static void atomics_return_what_was_there(void **state)
{
	struct couple c = couple_create(IBV_QPT_RC);
	uint64_t start = word_at(c.b_ram, 64);
	struct send_request add = request_to(c.b, IBV_WR_ATOMIC_FETCH_AND_ADD, 64);
	struct send_request swap = request_to(c.b, IBV_WR_ATOMIC_CMP_AND_SWP, 64);
	struct send_request write = request_to(c.b, IBV_WR_ATOMIC_WRITE, 72);

	add.remote.compare_add = 5;
	swap.remote.compare_add = start + 5;
	swap.remote.swap = 42;
	write.remote.swap = 43;
	endpoint_post_one(c.a, swap, 0, 8);
	endpoint_post_one(c.a, add, 8, 8);
	endpoint_post_one(c.a, swap, 16, 8);
	endpoint_post(c.a, write);
	lab_settle(c.lab);
	assert_int_equal(expect_send(c.a, IBV_WC_SUCCESS).opcode, IBV_WC_COMP_SWAP);
	assert_int_equal(expect_send(c.a, IBV_WC_SUCCESS).opcode, IBV_WC_FETCH_ADD);
	assert_int_equal(expect_send(c.a, IBV_WC_SUCCESS).byte_len, 8);
	assert_int_equal(expect_send(c.a, IBV_WC_SUCCESS).opcode, IBV_WC_ATOMIC_WRITE);
	assert_int_equal(word_at(c.a_ram, 0), start);
	assert_int_equal(word_at(c.a_ram, 8), start);
	assert_int_equal(word_at(c.a_ram, 16), start + 5);
	assert_int_equal(word_at(c.b_ram, 64), 42);
	assert_int_equal(word_at(c.b_ram, 72), 43);
	lab_destroy(c.lab);
}

static void a_fenced_write_sends_what_the_read_before_it_brought(void **state)
{
	struct couple c = couple_create(IBV_QPT_RC);
	struct send_request write = request_to(c.b, IBV_WR_RDMA_WRITE, 50000);

	write.flags = IBV_SEND_FENCE;
	endpoint_post_one(c.a, request_to(c.b, IBV_WR_RDMA_READ, 0), 0, 9000);
	endpoint_post_one(c.a, write, 0, 9000);
	lab_settle(c.lab);
	assert_memory_equal(c.b_ram + 50000, c.b_ram, 9000);
	lab_destroy(c.lab);
}

static void only_signalled_work_completes_but_all_is_freed(void **state)
{
	struct couple c = couple_create(IBV_QPT_RC);
	struct endpoint *a = endpoint_open(c.a->host, IBV_QPT_RC, ENDPOINT_SIGNALS_SOME);
	struct endpoint *b = endpoint_open(c.b->host, IBV_QPT_RC, 0);
	struct send_request write = request_to(b, IBV_WR_RDMA_WRITE, 0);

	endpoint_connect(a, b, endpoint_defaults());
	for (unsigned i = 0; i < 5; i++) {
		write.flags = i == 2 ? IBV_SEND_SIGNALED : 0;
		endpoint_post_one(a, write, 0, 10);
	}
	lab_settle(c.lab);
	assert_int_equal(expect_send(a, IBV_WC_SUCCESS).wr_id, 2);
	expect_no_completion(a);
	assert_int_equal(a->sends_freed, 5);
	lab_destroy(c.lab);
}

static void a_datagram_tells_where_it_came_from(void **state)
{
	struct couple c = couple_create(IBV_QPT_UD);
	struct send_request send = { .opcode = IBV_WR_SEND, .to = endpoint_address(c.b) };
	const union ib_gid source = port_gid(c.a->host->port);

	send.to.sl = 3;
	endpoint_receive(c.b, 0, 4136);
	endpoint_receive(c.b, 8192, 4136);
	endpoint_post_one(c.a, send, 0, 4096);
	send.to.global = true;
	send.to.qkey = 0x80000000;
	endpoint_post_one(c.a, send, 0, 5);
	lab_settle(c.lab);

	struct ibv_wc local = expect_receive(c.b, IBV_WC_SUCCESS),
		      global = expect_receive(c.b, IBV_WC_SUCCESS);

	assert_int_equal(local.byte_len, 4136);
	assert_int_equal(local.src_qp, c.a->pair.qp.number);
	assert_int_equal(local.slid, c.a->host->port->settings.lid);
	assert_int_equal(local.sl, 3);
	assert_int_equal(local.wc_flags, 0);
	assert_memory_equal(c.b_ram + 40, c.a_ram, 4096);
	assert_int_equal(global.wc_flags, IBV_WC_GRH);
	assert_memory_equal(c.b_ram + 8192 + offsetof(struct ib_grh, sgid), &source,
			    sizeof(source));
	assert_memory_equal(c.b_ram + 8232, c.a_ram, 5);
	lab_destroy(c.lab);
}

static struct ud_address join(struct endpoint *endpoint, const char *port)
{
	static const union ib_gid mgid = { { 0xff, 0x12, 0x40, 0x1b, 0xff, 0xff, [12] = 0xff, 0xff,
					     0xff, 0xff } };
	struct asker *asker = asker_open(endpoint->host->lab, port);

	sa_join(&asker->client, &asker->query, &mgid, UMAD_SA_MCM_JOIN_STATE_FULL_MEMBER, NULL);
	asker_await_query(asker);
	assert_true(queue_pair_attach(&endpoint->pair, &mgid, asker->answer.lid, NULL));
	endpoint_receive(endpoint, 4096 * (endpoint->pair.qp.number % 16 + 1), 200);
	return (struct ud_address){ .lid = asker->answer.lid,
				    .qpn = IB_QPN_MULTICAST,
				    .qkey = ENDPOINT_QKEY,
				    .global = true,
				    .gid = mgid };
}

static void a_multicast_reaches_every_member_and_its_sender(void **state)
{
	struct couple c = couple_create(IBV_QPT_UD);
	struct endpoint *third = endpoint_open(c.b->host, IBV_QPT_UD, 0);

	endpoint_raise(third, NULL, endpoint_defaults(), IBV_QPS_RTR);
	join(c.b, "h2");
	join(third, "h2");

	const struct send_request send = { .opcode = IBV_WR_SEND, .to = join(c.a, "h1") };

	lab_settle(c.lab);
	endpoint_post_one(c.a, send, 0, 100);
	lab_settle(c.lab);
	assert_int_equal(expect_receive(c.a, IBV_WC_SUCCESS).byte_len, 140);
	assert_int_equal(expect_receive(c.b, IBV_WC_SUCCESS).byte_len, 140);
	assert_int_equal(expect_receive(third, IBV_WC_SUCCESS).byte_len, 140);
	lab_destroy(c.lab);
}

static void a_shared_queue_serves_many_and_reports_its_limit_once(void **state)
{
	struct couple c = couple_create(IBV_QPT_RC);
	struct endpoint *senders[2], *receivers[2];

	for (unsigned i = 0; i < 2; i++) {
		senders[i] = endpoint_open(c.a->host, IBV_QPT_RC, 0);
		receivers[i] = endpoint_open(c.b->host, IBV_QPT_RC, ENDPOINT_SHARES_RECEIVES);
		endpoint_connect(senders[i], receivers[i], endpoint_defaults());
	}
	for (unsigned i = 0; i < 4; i++)
		endpoint_receive(receivers[0], 10000 * i, 10000);
	c.b->host->srq.limit = 4;
	for (unsigned i = 0; i < 2; i++)
		endpoint_post_one(senders[i], plain_send, 10000 * i, 9000);
	lab_settle(c.lab);
	for (unsigned i = 0; i < 2; i++)
		assert_memory_equal(
			c.b_ram + 10000 * expect_receive(receivers[i], IBV_WC_SUCCESS).wr_id,
			c.a_ram + 10000 * i, 9000);
	assert_int_equal(c.b->host->limit_events, 1);
	assert_int_equal(c.b->host->srq.limit, 0);

	endpoint_set_state(receivers[0], IBV_QPS_ERR);
	assert_int_equal(receivers[0]->events, 1 << IBV_EVENT_QP_LAST_WQE_REACHED);
	assert_int_equal(c.b->host->shared.taken, 2);
	lab_destroy(c.lab);
}

static void two_ends_on_one_port_use_no_cable(void **state)
{
	struct couple c = couple_create(IBV_QPT_RC);
	struct endpoint *a = endpoint_open(c.a->host, IBV_QPT_RC, 0),
			*b = endpoint_open(c.a->host, IBV_QPT_RC, 0);
	uint64_t packets = c.a->host->port->counters.xmit_packets;

	endpoint_connect(a, b, endpoint_defaults());
	endpoint_post_one(a, request_to(b, IBV_WR_RDMA_WRITE, 2 << 20), 0, 2 << 20);
	endpoint_post_one(a, request_to(b, IBV_WR_RDMA_READ, 2 << 20), 4 << 20, 2 << 20);
	lab_settle(c.lab);
	expect_send(a, IBV_WC_SUCCESS);
	expect_send(a, IBV_WC_SUCCESS);
	assert_memory_equal(c.a_ram + (4 << 20), c.a_ram, 2 << 20);
	assert_int_equal(c.a->host->port->counters.xmit_packets, packets);
	lab_destroy(c.lab);
}

static void a_connection_may_use_any_port_and_a_grh(void **state)
{
	struct lab *lab = lab_create_from_text("ibemu: 1\n"
					       "switches: {sw1: {ports: 4}}\n"
					       "hosts: {h1: {}, h2: {ports: 2}}\n"
					       "links: [h1 -- sw1:1, h2/ib0:2 -- sw1:2]\n");
	struct ibv_qp_attr attributes = endpoint_defaults();

	attributes.ah_attr.is_global = true;

	struct couple c = couple_in(lab, IBV_QPT_RC, attributes);

	endpoint_post_one(c.a, request_to(c.b, IBV_WR_RDMA_READ, 0), 0, 3000);
	lab_settle(lab);
	expect_send(c.a, IBV_WC_SUCCESS);
	assert_int_equal(transport_port_counters(c.b->host->pd.transport, 2)[TRANSPORT_SENT_BYTES],
			 3000);
	lab_destroy(lab);
}

/* A loopback delivers in bursts, as a live cable does. */
static void a_burst_takes_one_call_each_way_and_one_ack_and_ends_with_its_last_word(void **state)
{
	struct couple c = couple_create(IBV_QPT_RC);
	struct plain_host *host = c.a->host;
	struct endpoint *a = endpoint_open(host, IBV_QPT_RC, 0),
			*b = endpoint_open(host, IBV_QPT_RC, 0);

	endpoint_connect(a, b, endpoint_defaults());
	for (unsigned i = 0; i < 3; i++)
		endpoint_post_one(a, request_to(b, IBV_WR_RDMA_WRITE, 100000 + 16384 * i),
				  16384 * i, 16384);
	lab_settle(c.lab);
	assert_int_equal(a->completions[0]->len, 3);
	assert_int_equal(host->calls, 2);
	assert_int_equal(host->ranges, 2);
	assert_int_equal(host->last_buffer_size, 8);
	assert_int_equal(counter(b, TRANSPORT_SENT_PACKETS), 1);
	lab_destroy(c.lab);
}

/* lab_settle() stops at the last event, so a timer left running would show in the time. */
static void a_long_write_fills_the_link_and_leaves_no_timer(void **state)
{
	struct ibv_qp_attr attributes = endpoint_defaults();

	attributes.path_mtu = IBV_MTU_4096;

	struct couple c =
		couple_in(lab_create("chain:switches=5,speed=NDR"), IBV_QPT_RC, attributes);

	lab_settle(c.lab);

	ps_t start_ps = lab_now(c.lab);

	endpoint_post_one(c.a, request_to(c.b, IBV_WR_RDMA_WRITE, 0), 0, RAM_SIZE);
	lab_settle(c.lab);
	expect_send(c.a, IBV_WC_SUCCESS);
	assert_in_range(8 * PS_PER_NS * RAM_SIZE / (lab_now(c.lab) - start_ps), 390, 400);
	assert_int_equal(counter(c.b, TRANSPORT_SENT_PACKETS), RAM_SIZE / 4096 / 64);
	lab_destroy(c.lab);
}

static void a_queue_pair_is_small(void **state)
{
	assert_in_range(sizeof(struct queue_pair), 0, 440);
}

static void a_send_completes_before_the_reply_that_shares_a_burst_with_its_ack(void **state)
{
	struct couple c = couple_create(IBV_QPT_RC);
	struct endpoint *asker = endpoint_open(c.a->host, IBV_QPT_RC, 0);
	struct endpoint *replier = endpoint_open(c.a->host, IBV_QPT_RC, 0);
	const struct send_request send = { .opcode = IBV_WR_SEND };

	endpoint_connect(asker, replier, endpoint_defaults());
	endpoint_receive(asker, 0, 8);
	endpoint_receive(replier, 8, 8);
	/* With no doorbell, the reply waits for the turn in which the ACK leaves. */
	endpoint_post_one(replier, send, 16, 8);
	transport_unring(&replier->pair);
	endpoint_post_one(asker, send, 24, 8);
	lab_settle(c.lab);
	expect_send(asker, IBV_WC_SUCCESS);
	expect_receive(asker, IBV_WC_SUCCESS);
	assert_int_equal(g_array_index(asker->completions[0], struct completion, 0).place, 0);
	lab_destroy(c.lab);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(messages_of_every_size_are_cut_at_the_mtu),
		cmocka_unit_test(lists_are_gathered_and_scattered),
		cmocka_unit_test(inline_data_needs_no_memory_and_may_span_packets),
		cmocka_unit_test(immediate_data_and_the_solicited_bit_reach_the_receiver),
		cmocka_unit_test(reads_beyond_the_limit_wait_their_turn),
		cmocka_unit_test(atomics_return_what_was_there),
		cmocka_unit_test(a_fenced_write_sends_what_the_read_before_it_brought),
		cmocka_unit_test(only_signalled_work_completes_but_all_is_freed),
		cmocka_unit_test(a_datagram_tells_where_it_came_from),
		cmocka_unit_test(a_multicast_reaches_every_member_and_its_sender),
		cmocka_unit_test(a_shared_queue_serves_many_and_reports_its_limit_once),
		cmocka_unit_test(two_ends_on_one_port_use_no_cable),
		cmocka_unit_test(a_connection_may_use_any_port_and_a_grh),
		cmocka_unit_test(
			a_burst_takes_one_call_each_way_and_one_ack_and_ends_with_its_last_word),
		cmocka_unit_test(a_long_write_fills_the_link_and_leaves_no_timer),
		cmocka_unit_test(a_queue_pair_is_small),
		cmocka_unit_test(
			a_send_completes_before_the_reply_that_shares_a_burst_with_its_ack),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
