/* The states of queue pairs and of memory windows. */
#include "tests/fabric/endpoint.h"

static void expect_modify_refused(struct endpoint *endpoint, struct ibv_qp_attr attributes,
				  unsigned mask, const char *message)
{
	enum ibv_qp_state before = endpoint->pair.state;
	g_autoptr(GError) error = NULL;

	assert_false(queue_pair_modify(&endpoint->pair, &attributes, IBV_QP_STATE | mask, &error));
	assert_string_equal(error->message, message);
	assert_int_equal(endpoint->pair.state, before);
}

static void a_refused_move_names_its_reason(void **state)
{
	const unsigned mask = IBV_QP_PKEY_INDEX | IBV_QP_PORT | IBV_QP_ACCESS_FLAGS;
	const struct ibv_qp_attr init = { .qp_state = IBV_QPS_INIT, .port_num = 2 };
	struct couple c = couple_create(IBV_QPT_RC);
	struct endpoint *fresh = endpoint_open(c.a->host, IBV_QPT_RC, 0);

	expect_modify_refused(fresh, (struct ibv_qp_attr){ .qp_state = IBV_QPS_RTS }, 0,
			      "a queue pair cannot go from RESET to RTS");
	expect_modify_refused(fresh, (struct ibv_qp_attr){ .qp_state = 99 }, 0,
			      "a queue pair cannot go from RESET to unknown");
	expect_modify_refused(fresh, init, mask & ~IBV_QP_PORT,
			      "on RC, the move from RESET to INIT needs IBV_QP_PORT");
	expect_modify_refused(fresh, init, mask | IBV_QP_QKEY,
			      "on RC, the move from RESET to INIT does not take IBV_QP_QKEY");
	expect_modify_refused(fresh, init, mask, "IBV_QP_PORT is 2; choose 1 to 1");
	expect_modify_refused(c.a, (struct ibv_qp_attr){ .qp_state = IBV_QPS_RTS }, IBV_QP_ALT_PATH,
			      "alternate paths are not supported; leave out IBV_QP_ALT_PATH");
	lab_destroy(c.lab);
}

static void a_query_is_enough_to_connect_again_after_a_reset(void **state)
{
	struct couple c = couple_create(IBV_QPT_RC);
	struct ibv_qp_attr attributes;

	for (unsigned round = 0; round < 2; round++) {
		endpoint_post_one(c.a, request_to(c.b, IBV_WR_RDMA_READ, 0), 0, 5000);
		lab_settle(c.lab);
		expect_send(c.a, IBV_WC_SUCCESS);
		queue_pair_query(&c.a->pair, &attributes);
		assert_int_equal(attributes.sq_psn, 3 + 5 * round);
		endpoint_set_state(c.a, IBV_QPS_RESET);
		endpoint_raise(c.a, NULL, attributes, IBV_QPS_RTS);
	}
	lab_destroy(c.lab);
}

static void a_request_finds_init_closed_and_establishes_rtr(void **state)
{
	struct couple c = couple_create(IBV_QPT_RC);

	endpoint_set_state(c.b, IBV_QPS_RESET);
	endpoint_raise(c.b, c.a, endpoint_defaults(), IBV_QPS_INIT);
	endpoint_post_one(c.a, request_to(c.b, IBV_WR_RDMA_WRITE, 0), 0, 10);
	lab_run(c.lab, PS_PER_MS);
	assert_int_equal(lab_drops(c.lab, DROP_QP_NOT_READY), 1);
	endpoint_raise(c.b, c.a, endpoint_defaults(), IBV_QPS_RTR);
	lab_settle(c.lab);
	expect_send(c.a, IBV_WC_SUCCESS);
	assert_int_equal(c.b->events, 1 << IBV_EVENT_COMM_EST);
	lab_destroy(c.lab);
}

static void the_error_state_flushes_what_was_posted_before_and_after(void **state)
{
	struct couple c = couple_create(IBV_QPT_RC);

	endpoint_receive(c.a, 0, 10);
	endpoint_post_one(c.a, request_to(c.b, IBV_WR_RDMA_WRITE, 0), 0, 1 << 20);
	lab_run(c.lab, PS_PER_US);
	endpoint_set_state(c.a, IBV_QPS_ERR);
	expect_send(c.a, IBV_WC_WR_FLUSH_ERR);
	expect_receive(c.a, IBV_WC_WR_FLUSH_ERR);
	endpoint_receive(c.a, 0, 10);
	lab_settle(c.lab);
	expect_receive(c.a, IBV_WC_WR_FLUSH_ERR);
	endpoint_post_one(c.a, request_to(c.b, IBV_WR_RDMA_WRITE, 0), 0, 10);
	lab_settle(c.lab);
	assert_int_equal(expect_send(c.a, IBV_WC_WR_FLUSH_ERR).wr_id, 1);
	lab_destroy(c.lab);
}

static void draining_finishes_the_message_under_way_and_holds_the_next(void **state)
{
	const struct ibv_qp_attr drain = { .qp_state = IBV_QPS_SQD, .en_sqd_async_notify = 1 };
	struct couple c = couple_create(IBV_QPT_RC);

	for (unsigned i = 0; i < 2; i++)
		endpoint_post_one(c.a, request_to(c.b, IBV_WR_RDMA_WRITE, 0), 0, 1 << 20);
	lab_run(c.lab, PS_PER_US);
	assert_true(queue_pair_modify(&c.a->pair, &drain, IBV_QP_STATE | IBV_QP_EN_SQD_ASYNC_NOTIFY,
				      NULL));
	assert_int_equal(c.a->events, 0);
	lab_settle(c.lab);
	expect_send(c.a, IBV_WC_SUCCESS);
	expect_no_completion(c.a);
	assert_int_equal(c.a->events, 1 << IBV_EVENT_SQ_DRAINED);
	endpoint_set_state(c.a, IBV_QPS_RTS);
	lab_settle(c.lab);
	expect_send(c.a, IBV_WC_SUCCESS);
	lab_destroy(c.lab);
}

static void a_send_error_on_ud_leaves_it_receiving_and_able_to_resume(void **state)
{
	struct couple c = couple_create(IBV_QPT_UD);
	const struct send_request to_b = { .opcode = IBV_WR_SEND, .to = endpoint_address(c.b) };

	endpoint_receive(c.a, 0, 100);
	endpoint_receive(c.b, 0, 100);
	endpoint_post_one(c.a, to_b, RAM_SIZE, 10);
	endpoint_post_one(c.a, to_b, 0, 10);
	endpoint_post_one(
		c.b, (struct send_request){ .opcode = IBV_WR_SEND, .to = endpoint_address(c.a) }, 0,
		10);
	lab_settle(c.lab);
	expect_send(c.a, IBV_WC_LOC_PROT_ERR);
	expect_send(c.a, IBV_WC_WR_FLUSH_ERR);
	expect_receive(c.a, IBV_WC_SUCCESS);
	endpoint_set_state(c.a, IBV_QPS_RTS);
	endpoint_post_one(c.a, to_b, 0, 20);
	lab_settle(c.lab);
	assert_int_equal(expect_receive(c.b, IBV_WC_SUCCESS).byte_len, 60);
	lab_destroy(c.lab);
}

/* Over 100 bytes at offset 1000 of b, or over none. Returns the new key. */
static uint32_t bind_window(struct couple c, const struct region *window, uint64_t length,
			    unsigned access, enum ibv_wc_status status)
{
	uint32_t key = window->key ^ 1;

	endpoint_post(c.b, (struct send_request){ .opcode = IBV_WR_BIND_MW,
						  .bind = { window->key, key, c.b->host->key,
							    access, RAM_BASE + 1000, length } });
	lab_settle(c.lab);
	assert_int_equal(expect_send(c.b, status).opcode, IBV_WC_BIND_MW);
	return key;
}

static void write_through(struct couple c, uint32_t key, uint64_t address,
			  enum ibv_wc_status status)
{
	endpoint_post_one(
		c.a,
		(struct send_request){ .opcode = IBV_WR_RDMA_WRITE, .remote = { address, key } }, 0,
		100);
	lab_settle(c.lab);
	expect_send(c.a, status);
}

static void a_window_of_type_1_moves_with_each_bind(void **state)
{
	for (uint64_t length = 0; length <= 100; length += 100) {
		struct couple c = couple_create(IBV_QPT_RC);
		const struct region *window = plain_host_window(c.b->host, IBV_MW_TYPE_1);
		uint32_t old_key =
			bind_window(c, window, 100, IBV_ACCESS_REMOTE_WRITE, IBV_WC_SUCCESS);

		write_through(c, old_key, RAM_BASE + 1000, IBV_WC_SUCCESS);
		assert_memory_equal(c.b_ram + 1000, c.a_ram, 100);

		uint32_t new_key =
			bind_window(c, window, length, IBV_ACCESS_REMOTE_WRITE, IBV_WC_SUCCESS);

		write_through(c, length ? old_key : new_key, RAM_BASE + 1000,
			      IBV_WC_REM_ACCESS_ERR);
		lab_destroy(c.lab);
	}
}

static void a_window_of_type_2_is_closed_by_either_end(void **state)
{
	for (unsigned by_peer = 0; by_peer < 2; by_peer++) {
		struct couple c = couple_create(IBV_QPT_RC);
		const struct region *window = plain_host_window(c.b->host, IBV_MW_TYPE_2);
		uint32_t key =
			bind_window(c, window, 100, IBV_ACCESS_REMOTE_WRITE | IBV_ACCESS_ZERO_BASED,
				    IBV_WC_SUCCESS);
		struct endpoint *closer = by_peer ? c.a : c.b;

		write_through(c, key, 0, IBV_WC_SUCCESS);
		assert_memory_equal(c.b_ram + 1000, c.a_ram, 100);
		endpoint_receive(c.b, 0, 0);
		endpoint_post(closer,
			      (struct send_request){ .opcode = by_peer ? IBV_WR_SEND_WITH_INV
								       : IBV_WR_LOCAL_INV,
						     .invalidate_key = key });
		lab_settle(c.lab);
		expect_send(closer, IBV_WC_SUCCESS);
		if (by_peer)
			assert_int_equal(expect_receive(c.b, IBV_WC_SUCCESS).invalidated_rkey, key);
		write_through(c, key, 0, IBV_WC_REM_ACCESS_ERR);
		lab_destroy(c.lab);
	}
}

static void a_window_of_type_2_serves_one_queue_pair_and_one_bind(void **state)
{
	struct couple c = couple_create(IBV_QPT_RC), other = c;
	const struct region *window = plain_host_window(c.b->host, IBV_MW_TYPE_2);
	uint32_t key = bind_window(c, window, 100, IBV_ACCESS_REMOTE_WRITE, IBV_WC_SUCCESS);

	other.a = endpoint_open(c.a->host, IBV_QPT_RC, 0);
	other.b = endpoint_open(c.b->host, IBV_QPT_RC, 0);
	endpoint_connect(other.a, other.b, endpoint_defaults());
	write_through(other, key, RAM_BASE + 1000, IBV_WC_REM_ACCESS_ERR);
	bind_window(c, window, 100, IBV_ACCESS_REMOTE_WRITE, IBV_WC_MW_BIND_ERR);
	lab_destroy(c.lab);
}

static void a_window_grants_no_more_than_its_region_allows(void **state)
{
	static const struct extent regions[] = {
		{ .length = 1099, .access = ALL_ACCESS },
		{ .length = 1100, .access = IBV_ACCESS_LOCAL_WRITE },
		{ .length = 1100, .access = IBV_ACCESS_MW_BIND },
	};

	for (unsigned i = 0; i < G_N_ELEMENTS(regions); i++) {
		struct couple c = couple_create(IBV_QPT_RC);

		c.b->host->key =
			plain_host_register(c.b->host, 0, regions[i].length, regions[i].access)
				->key;
		bind_window(c, plain_host_window(c.b->host, IBV_MW_TYPE_1), 100,
			    IBV_ACCESS_REMOTE_WRITE, IBV_WC_MW_BIND_ERR);
		lab_destroy(c.lab);
	}
}

static void a_flush_ends_although_the_owner_keeps_posting(void **state)
{
	struct couple c = couple_create(IBV_QPT_RC);

	for (unsigned i = 0; i <= TRANSPORT_REQUESTS_MAX; i++) {
		endpoint_receive(c.a, 0, 10);
		endpoint_post_one(c.a, request_to(c.b, IBV_WR_RDMA_WRITE, 0), 0, 10);
	}
	endpoint_set_state(c.a, IBV_QPS_ERR);
	for (unsigned queue = 0; queue < 2; queue++)
		assert_int_equal(c.a->completions[queue]->len, TRANSPORT_REQUESTS_MAX);
	lab_settle(c.lab);
	for (unsigned queue = 0; queue < 2; queue++)
		assert_int_equal(c.a->completions[queue]->len, TRANSPORT_REQUESTS_MAX + 1);
	lab_destroy(c.lab);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_refused_move_names_its_reason),
		cmocka_unit_test(a_query_is_enough_to_connect_again_after_a_reset),
		cmocka_unit_test(a_request_finds_init_closed_and_establishes_rtr),
		cmocka_unit_test(the_error_state_flushes_what_was_posted_before_and_after),
		cmocka_unit_test(draining_finishes_the_message_under_way_and_holds_the_next),
		cmocka_unit_test(a_send_error_on_ud_leaves_it_receiving_and_able_to_resume),
		cmocka_unit_test(a_window_of_type_1_moves_with_each_bind),
		cmocka_unit_test(a_window_of_type_2_is_closed_by_either_end),
		cmocka_unit_test(a_window_of_type_2_serves_one_queue_pair_and_one_bind),
		cmocka_unit_test(a_window_grants_no_more_than_its_region_allows),
		cmocka_unit_test(a_flush_ends_although_the_owner_keeps_posting),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
