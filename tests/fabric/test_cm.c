/* The connection manager's states, timeouts and duplicates. */
#include "dataplane/base/rng.h"
#include "tests/fabric/cm_ends.h"

#define NO_DATA ((struct cm_data){ 0 })
#define TEXT(text) ((struct cm_data){ text, sizeof(text) })

static const struct cm_terms client_terms = { .qpn = 0x11,
					      .responder_resources = 2,
					      .initiator_depth = 8,
					      .retry_count = 5,
					      .rnr_retry_count = 6 };
static const struct cm_terms server_terms = { .qpn = 0x22,
					      .qkey = 0x1234567,
					      .responder_resources = 4,
					      .initiator_depth = 1,
					      .rnr_retry_count = 3,
					      .has_srq = true };
static struct end *client, *server;

static void run_ms(unsigned ms)
{
	lab_run(cm_lab.lab, ms * PS_PER_MS);
}

static void request(enum cm_transport transport)
{
	client = end_connect(transport, SERVICE, client_terms, TEXT("hello"));
	run_ms(1);
	if (cm_lab.requests->len)
		server = cm_lab.requests->pdata[cm_lab.requests->len - 1];
}

static void reply(void)
{
	assert_true(cm_accept(server->connection, &server_terms, TEXT("welcome")));
	run_ms(1);
}

static void confirm(void)
{
	assert_true(cm_confirm(client->connection));
	run_ms(1);
}

static void establish(void)
{
	request(CM_RC);
	reply();
	confirm();
	assert_record(cm_lab.wire, "REQ> REP< RTU> ");
	assert_record(client->events, "reply ");
	assert_record(server->events, "established ");
}

/* As if the network had held a copy back. */
static void send_again(unsigned index)
{
	struct mad_message copy = { .mad = g_array_index(cm_lab.mads, union mad, index) };
	struct mad_client sender;

	copy.peer = mad_address(&copy.mad, cm_lab.port2->settings.lid, 0);
	mad_client_open(&sender, cm_lab.port1);
	mad_send(&sender, &copy);
	mad_client_close(&sender);
	run_ms(1);
}

static void three_messages_give_each_end_the_terms_of_the_other(void **state)
{
	request(CM_RC);
	assert_string_equal((char *)server->data, "hello");
	assert_int_equal(server->connection->responder_resources, 8);
	assert_int_equal(server->connection->initiator_depth, 2);
	reply();
	assert_string_equal((char *)client->data, "welcome");
	assert_int_equal(client->data_size, CM_REP_DATA_SIZE);
	confirm();

	const struct cm_connection *active = client->connection;
	const struct cm_connection *passive = server->connection;

	assert_int_equal(active->remote.qpn, 0x22);
	assert_int_equal(passive->remote.qpn, 0x11);
	assert_int_equal(active->remote.psn, passive->local.psn);
	assert_int_equal(passive->remote.psn, active->local.psn);
	assert_int_equal(active->initiator_depth, 4);
	assert_int_equal(active->responder_resources, 1);
	assert_int_equal(passive->retry_count, 5);
	assert_int_equal(passive->remote.rnr_retry_count, 6);
	assert_int_equal(active->remote.rnr_retry_count, 3);
	assert_true(active->remote.has_srq);
	assert_int_equal(active->ack_timeout, 19);
	assert_int_equal(passive->ack_timeout, 19);
	assert_int_equal(passive->path.dlid, cm_lab.path.slid);
	assert_int_equal(passive->path.mtu, cm_lab.path.mtu);
}

static void disconnection_ends_in_timewait_at_both_ends(void **state)
{
	establish();
	assert_true(cm_disconnect(server->connection));
	run_ms(1);
	assert_record(client->events, "disconnected ");
	assert_true(cm_disconnect(client->connection));
	run_ms(2140);
	assert_record(cm_lab.wire, "DREQ< DREP> ");
	assert_record(server->events, "disconnected ");
	assert_false(cm_disconnect(client->connection));
	run_ms(10);
	assert_record(client->events, "timewait-exit ");
	assert_record(server->events, "timewait-exit ");
}

static void crossing_disconnections_are_each_reported_once(void **state)
{
	establish();
	cm_disconnect(client->connection);
	cm_disconnect(server->connection);
	run_ms(1);
	cm_disconnect(client->connection);
	run_ms(3000);
	assert_record(client->events, "disconnected timewait-exit ");
	assert_record(server->events, "disconnected timewait-exit ");
}

static void rejection_carries_its_reason_and_data(void **state)
{
	request(CM_UC);
	assert_int_equal(server->connection->transport, CM_UC);
	assert_true(cm_reject(server->connection, CM_REJ_CONSUMER, TEXT("no")));
	run_ms(1);
	assert_record(client->events, "rejected ");
	assert_int_equal(client->status, 28);
	assert_string_equal((char *)client->data, "no");
}

static unsigned reason_for_rejecting(uint64_t service_id)
{
	client = end_connect(CM_RC, service_id, client_terms, NO_DATA);
	run_ms(1);
	assert_record(cm_lab.wire, "REQ> REJ< ");
	assert_int_equal(cm_connection_count(cm_lab.cm2), 0);
	return client->status;
}

static void unknown_service_mtu_and_gid_are_each_named(void **state)
{
	assert_int_equal(reason_for_rejecting(SERVICE + 1), 8);
	cm_lab.path.dgid.raw[15] ^= 0x80;
	assert_int_equal(reason_for_rejecting(SERVICE), 12);
	cm_lab.path.mtu = sa_exactly(6);
	assert_int_equal(reason_for_rejecting(SERVICE), 26);
}

static void silent_peer_is_asked_sixteen_times(void **state)
{
	cm_lab.verdict = CM_BUSY;
	request(CM_RC);
	run_ms(103000);
	assert_record(client->events, "");
	run_ms(100);
	assert_record(client->events, "unreachable ");
	assert_int_equal(cm_lab.mads->len, 17);
	assert_true(g_str_has_suffix(cm_lab.wire->str, "REQ> REJ> "));
}

static void slow_consumers_are_excused_by_mra(void **state)
{
	request(CM_RC);
	run_ms(110000);
	assert_record(cm_lab.wire, "REQ> REQ> MRA< REQ> MRA< ");
	assert_int_equal(cm_lab.requests->len, 1);
	reply();
	run_ms(60000);
	confirm();
	assert_record(cm_lab.wire, "REP< REP< MRA> RTU> ");
	assert_record(server->events, "established ");
}

static void lost_rtu_is_repeated_for_the_repeated_rep(void **state)
{
	cm_lab.to_lose = "RTU>";
	request(CM_RC);
	reply();
	confirm();
	run_ms(10000);
	assert_record(cm_lab.wire, "REQ> REP< RTU> REP< RTU> ");
	assert_record(client->events, "reply ");
	assert_record(server->events, "established ");
}

static void lost_drep_is_repeated_after_the_connection_is_gone(void **state)
{
	establish();
	cm_lab.to_lose = "DREP<";
	cm_disconnect(client->connection);
	run_ms(1);
	end_release(server);
	run_ms(10000);
	assert_record(cm_lab.wire, "DREQ> DREP< DREQ> DREP< ");
	assert_record(client->events, "disconnected timewait-exit ");
}

static void late_req_is_ignored_while_connected_and_stale_in_timewait(void **state)
{
	establish();
	send_again(0);
	assert_record(cm_lab.wire, "REQ> ");
	end_release(client);
	run_ms(1);
	end_release(server);
	run_ms(1);
	send_again(0);
	assert_record(cm_lab.wire, "DREQ> DREP< REQ> REJ< ");
	assert_int_equal(cm_lab.requests->len, 1);
}

static void queue_pair_that_is_still_connected_makes_a_request_stale(void **state)
{
	establish();

	struct end *old = client;

	request(CM_RC);
	assert_record(cm_lab.wire, "REQ> REJ< DREQ< ");
	assert_int_equal(client->status, 10);
	cm_disconnect(old->connection);
	run_ms(1);
	assert_record(server->events, "disconnected ");
	request(CM_RC);
	assert_int_equal(cm_lab.requests->len, 2);
}

static void request_that_is_given_up_is_withdrawn_from_the_peer(void **state)
{
	request(CM_RC);
	end_release(client);
	run_ms(1);
	assert_record(server->events, "rejected ");
	assert_int_equal(server->status, 4);
	assert_false(cm_accept(server->connection, &server_terms, NO_DATA));
}

static void released_connection_repeats_its_dreq(void **state)
{
	establish();
	cm_lab.to_lose = "DREQ>";
	end_release(client);
	run_ms(7000);
	assert_record(server->events, "disconnected ");
	end_release(server);
	run_ms(3000);
	assert_int_equal(cm_connection_count(cm_lab.cm1) + cm_connection_count(cm_lab.cm2), 0);
}

static void sidr_names_the_queue_pair_or_says_why_not(void **state)
{
	request(CM_UD);
	run_ms(5000);
	assert_int_equal(cm_lab.requests->len, 1);
	reply();
	assert_record(cm_lab.wire, "SIDR_REQ> SIDR_REQ> SIDR_REP< ");
	assert_int_equal(client->connection->remote.qpn, 0x22);
	assert_int_equal(client->connection->remote.qkey, 0x1234567);
	request(CM_UD);
	end_release(server);
	run_ms(1);
	assert_int_equal(client->status, CM_SIDR_REJECTED);
	client = end_connect(CM_UD, SERVICE + 1, client_terms, NO_DATA);
	run_ms(1);
	assert_int_equal(client->status, CM_SIDR_UNSUPPORTED);
}

static struct rng rng;

static bool loses_a_fifth(void *context, const struct port *port, const struct pkt *pkt)
{
	return port->node->type == NODE_ADAPTER && !rng_below(&rng, 5);
}

static void always_agree(struct end *end, const struct cm_event *event)
{
	if (!event)
		cm_accept(end->connection,
			  &(struct cm_terms){ .qpn = end->connection->remote.qpn + 1000 }, NO_DATA);
	else if (event->type == CM_EVENT_REPLY)
		cm_confirm(end->connection);
	else if (event->type == CM_EVENT_DISCONNECTED)
		cm_disconnect(end->connection);
}

static void assert_all_ends(const char *active_events, const char *passive_events)
{
	for (unsigned i = 0; i < cm_lab.ends->len; i++) {
		struct end *end = cm_lab.ends->pdata[i];
		bool is_active = end->connection->port == cm_lab.port1;

		assert_record(end->events, is_active ? active_events : passive_events);
		assert_int_equal(end->connection->remote.qpn + (is_active ? -1000 : 1000),
				 end->connection->local.qpn);
	}
}

static void release_all_and_expect_nothing_left(void)
{
	g_ptr_array_foreach(cm_lab.ends, (GFunc)(void (*)(void))end_release, NULL);
	run_ms(200000);
	assert_int_equal(cm_connection_count(cm_lab.cm1) + cm_connection_count(cm_lab.cm2), 0);
}

static void under_loss_every_connection_is_made_and_ended_exactly_once(void **state)
{
	rng = (struct rng){ 1 };
	cm_lab.lab->fabric.world.hooks.loses = loses_a_fifth;
	cm_lab.react = always_agree;
	for (uint32_t qpn = 2; qpn < 502; qpn++)
		end_connect(CM_RC, SERVICE, (struct cm_terms){ .qpn = qpn }, NO_DATA);
	run_ms(200000);
	assert_int_equal(cm_lab.requests->len, 500);
	assert_all_ends("reply ", "established ");
	for (unsigned i = 0; i < cm_lab.ends->len; i++)
		if (i < 500 || !rng_below(&rng, 2))
			cm_disconnect(((struct end *)cm_lab.ends->pdata[i])->connection);
	run_ms(200000);
	assert_all_ends("disconnected timewait-exit ", "disconnected timewait-exit ");
	release_all_and_expect_nothing_left();
}

static void act_at_random(struct end *end)
{
	const struct cm_terms terms = { .qpn = rng_below(&rng, 50) };

	switch (end->connection ? rng_below(&rng, 12) : UINT_MAX) {
	case 0 ... 3:
		cm_accept(end->connection, &terms, NO_DATA);
		break;
	case 4 ... 7:
		cm_confirm(end->connection);
		break;
	case 8:
		cm_establish(end->connection);
		break;
	case 9:
		cm_reject(end->connection, CM_REJ_CONSUMER, NO_DATA);
		break;
	case 10:
		cm_disconnect(end->connection);
		break;
	case 11:
		end_release(end);
		break;
	default:
		break;
	}
}

static void under_loss_no_order_of_calls_leaves_anything_behind(void **state)
{
	rng = (struct rng){ 2 };
	cm_lab.lab->fabric.world.hooks.loses = loses_a_fifth;
	for (unsigned step = 0; step < 20000; step++) {
		if (step % 20 == 0)
			end_connect(step % 100 ? CM_RC : CM_UD, SERVICE,
				    (struct cm_terms){ .qpn = rng_below(&rng, 200) }, NO_DATA);

		unsigned age = rng_below(&rng, MIN(cm_lab.ends->len, 8));

		act_at_random(cm_lab.ends->pdata[cm_lab.ends->len - 1 - age]);
		lab_run(cm_lab.lab, rng_below(&rng, 4) ? 100 * PS_PER_NS : PS_PER_S);
	}
	cm_lab.verdict = CM_REFUSED;
	release_all_and_expect_nothing_left();
}

#define CM_TEST(name) cmocka_unit_test_setup_teardown(name, cm_lab_set_up, cm_lab_tear_down)

int main(void)
{
	const struct CMUnitTest tests[] = {
		CM_TEST(three_messages_give_each_end_the_terms_of_the_other),
		CM_TEST(disconnection_ends_in_timewait_at_both_ends),
		CM_TEST(crossing_disconnections_are_each_reported_once),
		CM_TEST(rejection_carries_its_reason_and_data),
		CM_TEST(unknown_service_mtu_and_gid_are_each_named),
		CM_TEST(silent_peer_is_asked_sixteen_times),
		CM_TEST(slow_consumers_are_excused_by_mra),
		CM_TEST(lost_rtu_is_repeated_for_the_repeated_rep),
		CM_TEST(lost_drep_is_repeated_after_the_connection_is_gone),
		CM_TEST(late_req_is_ignored_while_connected_and_stale_in_timewait),
		CM_TEST(queue_pair_that_is_still_connected_makes_a_request_stale),
		CM_TEST(request_that_is_given_up_is_withdrawn_from_the_peer),
		CM_TEST(released_connection_repeats_its_dreq),
		CM_TEST(sidr_names_the_queue_pair_or_says_why_not),
		CM_TEST(under_loss_every_connection_is_made_and_ended_exactly_once),
		CM_TEST(under_loss_no_order_of_calls_leaves_anything_behind),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
