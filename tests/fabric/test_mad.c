/* The MAD service: whose response is whose, timeouts, listeners and the backlog. */
#include "dataplane/wire/smp.h"
#include "tests/fabric/asker.h"

enum {
	VENDOR_CLASS = 0x32
};

static bool loses_all(void *context, const struct port *port, const struct pkt *pkt)
{
	return true;
}

static void two_clients_with_one_tid_each_get_their_own_response(void **state)
{
	struct lab *lab = lab_create("single");
	struct asker *first = asker_open(lab, "h1");
	struct asker *second = asker_open(lab, "h1");
	union mad mad = directed_smp("\1\2", UMAD_SM_ATTR_NODE_DESC, 0, NULL);

	asker_start(first, &mad, IB_LID_PERMISSIVE);
	assert_int_equal(asker_smp(second, "\1", UMAD_SM_ATTR_NODE_DESC, 0, NULL), 0);
	lab_settle(lab);
	assert_int_equal((uint32_t)be64toh(first->response.header.tid),
			 (uint32_t)be64toh(second->response.header.tid));
	assert_string_equal((char *)first->response.smp.data, "h2 HCA-1");
	assert_string_equal((char *)second->response.smp.data, "sw1");
	lab_destroy(lab);
}

static void each_try_lasts_its_timeout_times_the_slowdown(void **state)
{
	struct lab *lab = lab_create("single");
	struct asker *asker = asker_open(lab, "h1");

	lab->fabric.world.hooks.loses = loses_all;
	lab->fabric.world.driver.slowdown = 10;
	asker->request.retries = 2;
	assert_int_equal(asker_smp(asker, "\1", UMAD_SM_ATTR_NODE_INFO, 0, NULL), ASKER_TIMED_OUT);
	assert_int_equal(lab_now(lab), 30 * PS_PER_MS);
	assert_int_equal(lab_port(lab, "h1")->counters.xmit_packets, 3);
	lab_destroy(lab);
}

static void query_without_a_manager_times_out(void **state)
{
	struct lab *lab = lab_create("single");
	struct asker *asker = asker_open(lab, "h1");
	union ib_gid gid = port_gid(lab_port(lab, "h2"));

	sa_find_path(&asker->client, &asker->query, &gid, IB_PKEY_DEFAULT);
	assert_int_equal(asker_await_query(asker), SA_TIMED_OUT);
	lab_destroy(lab);
}

static void response_to_a_cancelled_request_is_ignored(void **state)
{
	struct lab *lab = lab_create("single");
	struct asker *asker = asker_open(lab, "h1");
	const struct port_counters *counters = &lab_port(lab, "h1")->counters;
	union mad mad = directed_smp("\1", UMAD_SM_ATTR_NODE_INFO, 0, NULL);

	asker_start(asker, &mad, IB_LID_PERMISSIVE);
	while (!counters->xmit_packets)
		world_step(&lab->fabric.world, PS_NEVER);
	mad_request_cancel(&asker->request);
	lab_settle(lab);
	assert_int_equal(counters->rcv_packets, 1);
	assert_false(asker->is_answered);
	lab_destroy(lab);
}

static void echo(struct mad_client *client, const struct mad_message *request)
{
	struct mad_message response = *request;

	mad_make_response(&response.mad, 0);
	assert_true(mad_send(client, &response));
}

static void listener_gets_its_class_until_it_closes(void **state)
{
	const struct mad_interest interest = { .class = VENDOR_CLASS,
					       .class_version = 1,
					       .methods = { 1 << UMAD_METHOD_GET },
					       .receive = echo };
	struct lab *lab = lab_create("single");
	struct asker *asker = asker_open(lab, "h1");
	struct port *port = lab_port(lab, "h2");
	struct mad_client server;
	union mad mad;

	lab_manage(lab, NULL);
	mad_init(&mad, VENDOR_CLASS, UMAD_METHOD_GET, 0);
	mad_client_open(&server, port);
	assert_true(mad_client_listen(&server, &interest));
	assert_false(mad_client_listen(&asker_open(lab, "h2")->client, &interest));
	assert_int_equal(asker_ask(asker, mad, port->settings.lid), 0);
	mad_client_close(&server);
	assert_int_equal(asker_ask(asker, mad, port->settings.lid), UMAD_STATUS_ATTR_NOT_SUPPORTED);
	lab_destroy(lab);
}

static bool shows_is_sm(struct asker *asker)
{
	assert_int_equal(asker_smp(asker, "", UMAD_SM_ATTR_PORT_INFO, 0, NULL), 0);
	return be32toh(((struct ib_port_info *)asker->response.smp.data)->capability_mask) &
	       IB_CAP_IS_SM;
}

static void is_sm_lasts_as_long_as_its_client(void **state)
{
	struct lab *lab = lab_create("single");
	struct asker *asker = asker_open(lab, "h1");
	struct mad_client manager;

	mad_client_open(&manager, lab_port(lab, "h1"));
	assert_true(mad_client_claim_sm(&manager));
	assert_false(mad_client_claim_sm(&asker->client));
	assert_true(shows_is_sm(asker));
	mad_client_close(&manager);
	assert_false(shows_is_sm(asker));
	lab_destroy(lab);
}

static void backlog_is_bounded_and_leaves_when_the_port_opens(void **state)
{
	struct lab *lab = lab_create("single");
	struct asker *asker = asker_open(lab, "h2");
	struct mad_message message = { 0 };

	mad_init(&message.mad, VENDOR_CLASS, UMAD_METHOD_SEND, 0);
	message.peer = mad_address(&message.mad, 1, 0);
	for (unsigned i = 0; i < MAD_BACKLOG_MAX; i++)
		assert_true(mad_send(&asker->client, &message));
	assert_false(mad_send(&asker->client, &message));
	assert_int_equal(lab_drops(lab, DROP_NO_BUFFER), 1);
	lab_manage(lab, NULL);
	lab_settle(lab);
	assert_in_range(lab_port(lab, "h2")->counters.xmit_packets, MAD_BACKLOG_MAX,
			MAD_BACKLOG_MAX + 10);
	assert_true(mad_send(&asker->client, &message));
	lab_destroy(lab);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(two_clients_with_one_tid_each_get_their_own_response),
		cmocka_unit_test(each_try_lasts_its_timeout_times_the_slowdown),
		cmocka_unit_test(query_without_a_manager_times_out),
		cmocka_unit_test(response_to_a_cancelled_request_is_ignored),
		cmocka_unit_test(listener_gets_its_class_until_it_closes),
		cmocka_unit_test(is_sm_lasts_as_long_as_its_client),
		cmocka_unit_test(backlog_is_bounded_and_leaves_when_the_port_opens),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
