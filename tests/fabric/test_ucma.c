/* The rdma_cm device's addresses, connections and events. h1 is the client, and h2 the server. */
#include <errno.h>
#include <infiniband/verbs.h>

#include "dataplane/wire/sa.h"
#include "tests/fabric/ucma_app.h"

enum {
	PORT = 7174
};

#define ANY address_of("0.0.0.0", PORT)
#define ANY6 address_of("::", PORT)
#define H2 address_of("198.18.0.2", PORT)
#define H2_RAIL1 address_of("198.18.64.2", PORT)

static int accept_request(struct app *app, uint32_t id)
{
	const struct rdma_ucm_conn_param param = { .qp_num = 0x200 + id,
						   .private_data = "welcome",
						   .private_data_len = 8,
						   .responder_resources = 3,
						   .rnr_retry_count = 2,
						   .valid = 1 };

	return COMMAND(app, ACCEPT, accept, .id = id, .uid = 2, .conn_param = param);
}

/* Returns the server's new id. */
static uint32_t answer(struct app *callee, uint32_t caller_id)
{
	uint32_t id = app_expect(callee, UCMA_CONNECT_REQUEST)->id;

	assert_int_equal(accept_request(callee, id), 0);
	app_expect(client, UCMA_CONNECT_RESPONSE);
	assert_int_equal(COMMAND(client, ACCEPT, accept, .id = caller_id), 0);
	assert_int_equal(app_expect(callee, UCMA_ESTABLISHED)->uid, 2);
	return id;
}

static uint32_t connect_to(struct app *callee, union ucma_address address)
{
	return answer(callee, app_call(client, RDMA_PS_TCP, address));
}

static void assert_refused(union ucma_address address)
{
	app_call(client, RDMA_PS_TCP, address);
	assert_int_equal(app_expect(client, UCMA_REJECTED)->status, 8);
}

static const struct rdma_ucm_query_addr_resp *query(struct app *app, uint32_t id)
{
	assert_int_equal(COMMAND(app, QUERY, query, .id = id), 0);
	return &app->response.addresses;
}

static void assert_address(const void *actual, union ucma_address wanted)
{
	assert_memory_equal(actual, &wanted, ucma_address_size(wanted.family));
}

static struct ib_uverbs_qp_attr attributes(struct app *app, uint32_t id, enum ibv_qp_state state)
{
	assert_int_equal(COMMAND(app, INIT_QP_ATTR, init_qp_attr, .id = id, .qp_state = state), 0);
	return app->response.qp;
}

static uint32_t destroy(struct app *app, uint32_t id)
{
	assert_int_equal(COMMAND(app, DESTROY_ID, destroy_id, .id = id), 0);
	return app->response.number;
}

static void request_and_reply_carry_private_data_and_addresses(void **state)
{
	app_listen(server, RDMA_PS_TCP, ANY);
	app_call(client, RDMA_PS_TCP, H2);

	struct rdma_ucm_event_resp request = *app_expect(server, UCMA_CONNECT_REQUEST);

	assert_string_equal((char *)request.param.conn.private_data, "hello");
	assert_int_equal(request.param.conn.private_data_len, 56);
	assert_int_equal(request.param.conn.responder_resources, 4);
	assert_address(&query(server, request.id)->src_addr, H2);
	assert_address(&query(server, request.id)->dst_addr, address_of("198.18.0.1", 32768));
	accept_request(server, request.id);

	const struct rdma_ucm_event_resp *reply = app_expect(client, UCMA_CONNECT_RESPONSE);

	assert_string_equal((char *)reply->param.conn.private_data, "welcome");
	assert_int_equal(reply->param.conn.private_data_len, 196);
}

static void queue_pair_attributes_of_the_two_ends_agree(void **state)
{
	app_listen(server, RDMA_PS_TCP, ANY);

	uint32_t active = app_call(client, RDMA_PS_TCP, H2);
	uint32_t passive = answer(server, active);
	struct ib_uverbs_qp_attr receiving = attributes(server, passive, IBV_QPS_RTR);
	struct ib_uverbs_qp_attr sending = attributes(client, active, IBV_QPS_RTS);

	assert_int_equal(receiving.dest_qp_num, 0x100 + active);
	assert_int_equal(receiving.ah_attr.dlid, lab_port(lab, "h1/ib0:1")->settings.lid);
	assert_int_equal(receiving.path_mtu, IBV_MTU_4096);
	assert_int_equal(receiving.max_dest_rd_atomic, 3);
	assert_int_equal(sending.max_rd_atomic, 3);
	assert_int_equal(sending.sq_psn, receiving.rq_psn);
	assert_int_equal(sending.retry_cnt, 5);
	assert_int_equal(sending.rnr_retry, 2);
	assert_int_equal(sending.timeout, 19);
	assert_true(attributes(server, passive, IBV_QPS_INIT).qp_access_flags &
		    IBV_ACCESS_REMOTE_READ);
	assert_int_equal(attributes(client, active, IBV_QPS_INIT).qp_access_flags,
			 IBV_ACCESS_REMOTE_WRITE);
	assert_int_equal(app_set(client, active, RDMA_OPTION_ID_ACK_TIMEOUT, &(uint8_t){ 9 }, 1),
			 0);
	assert_int_equal(attributes(client, active, IBV_QPS_RTS).timeout, 9);
}

static void each_rail_can_have_a_listener_of_its_own(void **state)
{
	app_listen(other_server, RDMA_PS_TCP, H2_RAIL1);
	assert_refused(H2);
	app_listen(server, RDMA_PS_TCP, H2);

	uint32_t id = connect_to(other_server, H2_RAIL1);

	assert_int_equal(be64toh(query(other_server, id)->node_guid),
			 lab_port(lab, "h2/ib1:1")->node->identity.guid);
	assert_address(&query(other_server, id)->dst_addr, address_of("198.18.64.1", 32769));
	connect_to(server, H2);
}

static void ipv6_wildcard_takes_ipv4_too_but_not_the_reverse(void **state)
{
	union ucma_address link_local = ANY6;
	uint32_t id = app_listen(server, RDMA_PS_TCP, ANY);

	assert_refused(address_of("2001:2::2", PORT));
	destroy(server, id);
	app_listen(server, RDMA_PS_TCP, ANY6);
	connect_to(server, H2);
	connect_to(server, address_of("2001:2:0:1::2", PORT));
	link_local.ipv6.sin6_addr = ipoib_link_local_for_guid(lab_port(lab, "h2/ib1:1")->guid);
	link_local.ipv6.sin6_scope_id = 3;
	assert_address(&query(server, connect_to(server, link_local))->src_addr, link_local);
}

static void loopback_and_own_address_put_nothing_on_a_cable(void **state)
{
	uint64_t *sent = &lab_port(lab, "h1/ib0:1")->counters.xmit_packets;
	uint64_t before = *sent;

	app_listen(other_client, RDMA_PS_TCP, ANY);
	connect_to(other_client, address_of("127.0.0.1", PORT));
	connect_to(other_client, address_of("198.18.0.1", PORT));
	assert_int_equal(*sent, before);
}

static void gids_serve_as_addresses(void **state)
{
	union ucma_address address = { .ib = { .family = AF_IB,
					       .gid = port_gid(lab_port(lab, "h2/ib1:1")) } };

	ucma_address_set_service(&address, RDMA_PS_IB << 16 | PORT);
	app_listen(server, RDMA_PS_IB, address);
	app_call(client, RDMA_PS_IB, address);

	const struct rdma_ucm_event_resp *request = app_expect(server, UCMA_CONNECT_REQUEST);

	assert_int_equal(request->param.conn.private_data_len, 92);
	assert_string_equal((char *)request->param.conn.private_data, "hello");
}

static int bind_new(uint16_t port_space, union ucma_address address, uint32_t option)
{
	uint32_t id = app_create_id(other_server, port_space);

	if (option)
		assert_int_equal(app_set(other_server, id, option, &(int){ 1 }, sizeof(int)), 0);
	return app_bind(other_server, id, address);
}

static void binds_conflict_as_in_linux(void **state)
{
	app_listen(server, RDMA_PS_TCP, H2);
	assert_int_equal(bind_new(RDMA_PS_TCP, H2, 0), -EADDRINUSE);
	assert_int_equal(bind_new(RDMA_PS_TCP, H2, RDMA_OPTION_ID_REUSEADDR), -EADDRINUSE);
	assert_int_equal(bind_new(RDMA_PS_TCP, ANY, 0), -EADDRNOTAVAIL);
	assert_int_equal(bind_new(RDMA_PS_TCP, ANY6, 0), -EADDRNOTAVAIL);
	assert_int_equal(bind_new(RDMA_PS_TCP, ANY6, RDMA_OPTION_ID_AFONLY), 0);
	assert_int_equal(bind_new(RDMA_PS_TCP, address_of("198.18.0.1", 1), 0), -EADDRNOTAVAIL);
	assert_int_equal(bind_new(RDMA_PS_UDP, H2, RDMA_OPTION_ID_REUSEADDR), 0);
	assert_int_equal(bind_new(RDMA_PS_UDP, H2, RDMA_OPTION_ID_REUSEADDR), 0);
}

static void foreign_address_fails_at_once_and_an_absent_one_at_the_timeout(void **state)
{
	uint32_t id = app_create_id(client, RDMA_PS_TCP);
	ps_t start_ps = lab_now(lab);

	assert_int_equal(app_resolve(client, id, address_of("192.0.2.1", PORT)), -ENETUNREACH);
	assert_int_equal(app_resolve(client, id, address_of("198.18.0.99", PORT)), 0);
	assert_int_equal((int)app_expect(client, UCMA_ADDR_ERROR)->status, -ETIMEDOUT);
	assert_int_equal(lab_now(lab) - start_ps, 2 * PS_PER_S);
	assert_int_equal(app_resolve(client, id, H2), 0);
	app_expect(client, UCMA_ADDR_RESOLVED);
}

static void program_may_bring_its_own_path(void **state)
{
	uint32_t id = app_route(client, RDMA_PS_TCP, H2);
	struct ib_path_rec_data path;
	struct ib_path_record *record = (struct ib_path_record *)path.path_rec;

	COMMAND(client, QUERY, query, .id = id, .option = RDMA_USER_CM_QUERY_PATH);
	memcpy(&path, client->response.bytes + sizeof(struct rdma_ucm_query_path_resp),
	       sizeof(path));
	record->mtu = sa_exactly(IBV_MTU_512);
	id = app_create_id(client, RDMA_PS_TCP);
	app_resolve(client, id, H2);
	app_expect(client, UCMA_ADDR_RESOLVED);
	COMMAND(client, SET_OPTION, set_option, .id = id, .level = RDMA_OPTION_IB,
		.optname = RDMA_OPTION_IB_PATH, .optval = (uintptr_t)&path, .optlen = sizeof(path));
	app_expect(client, UCMA_ROUTE_RESOLVED);
	COMMAND(client, QUERY_ROUTE, query, .id = id);
	assert_int_equal(client->response.route.ib_route[0].mtu, IBV_MTU_512);
	assert_int_equal(be16toh(client->response.route.ib_route[0].dlid),
			 lab_port(lab, "h2/ib0:1")->settings.lid);
}

static void full_backlog_makes_a_caller_ask_again(void **state)
{
	app_listen(server, RDMA_PS_TCP, ANY);
	for (unsigned i = 0; i < 3; i++)
		app_call(client, RDMA_PS_TCP, H2);
	lab_run(lab, PS_PER_S);
	app_expect(server, UCMA_CONNECT_REQUEST);
	app_expect(server, UCMA_CONNECT_REQUEST);
	assert_int_equal(COMMAND(server, GET_EVENT, get_event, 0), -EAGAIN);
	app_expect(server, UCMA_CONNECT_REQUEST);
}

static void caller_waits_two_seconds_for_a_busy_server_to_listen_again(void **state)
{
	uint32_t listener = app_listen(server, RDMA_PS_TCP, ANY);

	connect_to(server, H2);
	destroy(server, listener);

	uint32_t early = app_call(client, RDMA_PS_TCP, H2);

	lab_run(lab, PS_PER_S);
	listener = app_listen(server, RDMA_PS_TCP, ANY);
	answer(server, early);
	destroy(server, listener);

	ps_t start_ps = lab_now(lab);

	assert_refused(H2);
	assert_int_equal((lab_now(lab) - start_ps) / PS_PER_MS, 2000);
}

static void only_events_that_were_read_count_and_unread_requests_are_rejected(void **state)
{
	uint32_t listener = app_listen(server, RDMA_PS_TCP, ANY);
	uint32_t passive = connect_to(server, H2);
	uint32_t active = app_call(client, RDMA_PS_TCP, H2);

	lab_run(lab, PS_PER_MS);
	assert_true(server->is_readable);
	assert_int_equal(destroy(server, listener), 1);
	assert_false(server->is_readable);
	assert_int_equal(app_expect(client, UCMA_REJECTED)->status, 28);
	assert_int_equal(destroy(client, active), 3);
	assert_int_equal(destroy(server, passive), 1);
}

static void death_of_a_program_disconnects_its_peers_and_frees_its_port(void **state)
{
	app_listen(server, RDMA_PS_TCP, ANY);

	uint32_t id = app_call(client, RDMA_PS_TCP, H2);

	answer(server, id);
	app_die(server);
	assert_int_equal(app_expect(client, UCMA_DISCONNECTED)->status, 0);
	assert_int_equal(COMMAND(client, DISCONNECT, disconnect, .id = id), 0);
	app_expect(client, UCMA_TIMEWAIT_EXIT);
	app_listen(other_server, RDMA_PS_TCP, ANY);
}

static void notify_stands_in_for_the_rtu(void **state)
{
	app_listen(server, RDMA_PS_TCP, ANY);
	app_call(client, RDMA_PS_TCP, H2);

	uint32_t id = app_expect(server, UCMA_CONNECT_REQUEST)->id;

	accept_request(server, id);
	assert_int_equal(COMMAND(server, NOTIFY, notify, id, IBV_EVENT_COMM_EST), 0);
	app_expect(server, UCMA_ESTABLISHED);
	assert_int_equal(COMMAND(server, NOTIFY, notify, id, IBV_EVENT_COMM_EST), -EISCONN);
}

static void id_migrates_with_its_events_but_only_from_its_own_file(void **state)
{
	uint32_t id = app_listen(server, RDMA_PS_TCP, ANY);
	uint32_t caller = app_call(client, RDMA_PS_TCP, H2);

	lab_run(lab, PS_PER_MS);
	assert_int_equal(COMMAND(other_server, DESTROY_ID, destroy_id, .id = id), -EINVAL);
	other_server->named_file = &other_server->file;
	assert_int_equal(COMMAND(other_server, MIGRATE_ID, migrate_id, .id = id), -EINVAL);
	other_server->named_file = &server->file;
	assert_int_equal(COMMAND(other_server, MIGRATE_ID, migrate_id, .id = id), 0);
	assert_false(server->is_readable);
	app_die(server);
	answer(other_server, caller);
}

static void datagram_services_have_the_qkey_of_their_port_space(void **state)
{
	const uint32_t qkeys[][2] = { { RDMA_PS_UDP, 0x01234567 }, { RDMA_PS_IPOIB, 0xb1b } };

	for (unsigned i = 0; i < G_N_ELEMENTS(qkeys); i++) {
		app_listen(server, (uint16_t)qkeys[i][0], ANY);
		app_call(client, (uint16_t)qkeys[i][0], H2);

		uint32_t id = app_expect(server, UCMA_CONNECT_REQUEST)->id;

		assert_int_equal(server->response.event.param.ud.private_data_len, 180);
		accept_request(server, id);

		const struct rdma_ucm_ud_param *ud =
			&app_expect(client, UCMA_ESTABLISHED)->param.ud;

		assert_int_equal(ud->qp_num, 0x200 + id);
		assert_int_equal(ud->qkey, qkeys[i][1]);
		assert_int_equal(ud->ah_attr.dlid, lab_port(lab, "h2/ib0:1")->settings.lid);
	}
}

/* Returns the membership's handle; the event stays in the program's response. */
static uint32_t join(struct app *app, uint16_t port_space, const char *group)
{
	uint32_t id = app_create_id(app, port_space);

	app_bind(app, id, address_of("198.18.0.2", 0));
	assert_int_equal(COMMAND(app, JOIN_IP_MCAST, join_ip_mcast, .id = id, .uid = 3,
				 .addr = address_of(group, 0).ipv6),
			 0);
	assert_int_equal(app_expect(app, UCMA_MULTICAST_JOIN)->uid, 3);
	return app->response.event.id;
}

static unsigned groups(const struct sm *sm)
{
	lab_settle(lab);
	return sm_status(sm).groups;
}

static void port_leaves_a_group_with_its_last_member(void **state)
{
	const uint8_t mgid[16] = { 0xff, 0x12, 0x40, 0x01, 0xff, 0xff, [12] = 0x0f, 1, 2, 3 };
	unsigned before = groups(*state);
	uint32_t first = join(server, RDMA_PS_UDP, "239.1.2.3");

	assert_memory_equal(server->response.event.param.ud.ah_attr.grh.dgid, mgid, sizeof(mgid));
	join(other_server, RDMA_PS_UDP, "239.1.2.3");
	assert_int_equal(COMMAND(other_server, LEAVE_MCAST, destroy_id, .id = first), -EINVAL);
	assert_int_equal(COMMAND(server, LEAVE_MCAST, destroy_id, .id = first), 0);
	assert_int_equal(server->response.number, 1);
	assert_int_equal(groups(*state), before + 1);
	join(other_server, RDMA_PS_UDP, "0.0.0.0");
	assert_int_equal(groups(*state), before + 2);
	app_die(other_server);
	assert_int_equal(groups(*state), before);
}

static void port_stays_in_a_group_while_its_last_packets_may_be_on_their_way(void **state)
{
	unsigned before = groups(*state);

	for (unsigned round = 0; round < 3; round++) {
		uint32_t membership = join(server, RDMA_PS_UDP, "239.1.2.3");

		assert_int_equal(COMMAND(server, LEAVE_MCAST, destroy_id, .id = membership), 0);
		lab_run(lab, 900 * PS_PER_MS);
		assert_int_equal(sm_status(*state).groups, before + 1);
	}
	join(server, RDMA_PS_UDP, "239.1.2.3");
	assert_int_equal(groups(*state), before + 1);
	app_die(server);
	assert_int_equal(groups(*state), before);
}

static void leaving_one_of_ipoib_s_groups_does_not_take_ipoib_out_of_it(void **state)
{
	unsigned before = groups(*state);

	join(server, RDMA_PS_IPOIB, "255.255.255.255");
	join(server, RDMA_PS_IPOIB, "239.1.2.3");
	assert_int_equal(groups(*state), before + 1);
	app_die(server);
	assert_int_equal(groups(*state), before);
	app_route(client, RDMA_PS_TCP, H2);
}

static void group_is_reported_lost_with_the_link(void **state)
{
	join(server, RDMA_PS_UDP, "ff0e::1");
	world_disconnect(lab_port(lab, "h2/ib0:1"));
	assert_int_equal((int)app_expect(server, UCMA_MULTICAST_ERROR)->status, -ENETRESET);
}

/* As when a guest takes the host's ports while a request is on offer. */
static void host_without_interfaces_rejects_a_request(void **state)
{
	app_die(server);
	app_die(other_server);
	ucma_set_ipoib(server->file.ucma, 0, NULL);
	ucma_set_ipoib(server->file.ucma, 1, NULL);
	assert_refused(H2);
}

#define UCMA_TEST(name) cmocka_unit_test_setup_teardown(name, ucma_lab_set_up, ucma_lab_tear_down)

int main(void)
{
	const struct CMUnitTest tests[] = {
		UCMA_TEST(request_and_reply_carry_private_data_and_addresses),
		UCMA_TEST(queue_pair_attributes_of_the_two_ends_agree),
		UCMA_TEST(each_rail_can_have_a_listener_of_its_own),
		UCMA_TEST(ipv6_wildcard_takes_ipv4_too_but_not_the_reverse),
		UCMA_TEST(loopback_and_own_address_put_nothing_on_a_cable),
		UCMA_TEST(gids_serve_as_addresses),
		UCMA_TEST(binds_conflict_as_in_linux),
		UCMA_TEST(foreign_address_fails_at_once_and_an_absent_one_at_the_timeout),
		UCMA_TEST(program_may_bring_its_own_path),
		UCMA_TEST(full_backlog_makes_a_caller_ask_again),
		UCMA_TEST(caller_waits_two_seconds_for_a_busy_server_to_listen_again),
		UCMA_TEST(only_events_that_were_read_count_and_unread_requests_are_rejected),
		UCMA_TEST(death_of_a_program_disconnects_its_peers_and_frees_its_port),
		UCMA_TEST(notify_stands_in_for_the_rtu),
		UCMA_TEST(id_migrates_with_its_events_but_only_from_its_own_file),
		UCMA_TEST(datagram_services_have_the_qkey_of_their_port_space),
		UCMA_TEST(port_leaves_a_group_with_its_last_member),
		UCMA_TEST(port_stays_in_a_group_while_its_last_packets_may_be_on_their_way),
		UCMA_TEST(leaving_one_of_ipoib_s_groups_does_not_take_ipoib_out_of_it),
		UCMA_TEST(group_is_reported_lost_with_the_link),
		UCMA_TEST(host_without_interfaces_rejects_a_request),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
