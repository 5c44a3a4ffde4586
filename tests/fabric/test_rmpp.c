/* RMPP between two adapters: sizes, losses, both directions at once, and bad segments. */
#include "dataplane/base/rng.h"
#include "dataplane/wire/frame.h"
#include "tests/fabric/asker.h"

enum {
	VENDOR_CLASS = 0x32,
	ROOM = UMAD_LEN_VENDOR_DATA,
};

struct bench {
	struct lab *lab;
	struct mad_client client, server;
	struct mad_request request;
	GBytes *answer;
	unsigned served, losses_in_100;
	struct rng rng;
	struct umad_rmpp_hdr last_from_server;
};

static void echo(struct mad_client *client, const struct mad_message *request)
{
	struct mad_message response = *request;

	owner_of(client, struct bench, server)->served++;
	mad_make_response(&response.mad, 0);
	assert_true(mad_send(client, &response));
	assert_false(mad_send(client, &response));
}

static void on_response(struct mad_request *request, const struct mad_message *response)
{
	owner_of(request, struct bench, request)->answer =
		response ? g_bytes_ref(response->body) : NULL;
}

static bool loses(void *context, const struct port *port, const struct pkt *pkt)
{
	struct bench *bench = context;
	const uint8_t *mad = pkt->bytes + pkt->size - IB_VCRC_SIZE - IB_ICRC_SIZE - MAD_SIZE;

	if (port == bench->server.port)
		memcpy(&bench->last_from_server, mad + sizeof(struct umad_hdr),
		       sizeof(bench->last_from_server));
	return port->node->type == NODE_ADAPTER &&
	       rng_below(&bench->rng, 100) < bench->losses_in_100;
}

static int set_up(void **state)
{
	const struct mad_interest interest = { .class = VENDOR_CLASS,
					       .class_version = 1,
					       .methods = { 1 << UMAD_METHOD_SET },
					       .receive = echo };
	struct bench *bench = *state = g_new0(struct bench, 1);

	bench->lab = lab_create("single");
	lab_manage(bench->lab, NULL);
	mad_client_open(&bench->client, lab_port(bench->lab, "h1"));
	mad_client_open(&bench->server, lab_port(bench->lab, "h2"));
	bench->client.uses_rmpp = bench->server.uses_rmpp = true;
	assert_true(mad_client_listen(&bench->server, &interest));
	bench->request =
		(struct mad_request){ .timeout_ps = PS_PER_S, .retries = 20, .done = on_response };
	mad_init(&bench->request.message.mad, VENDOR_CLASS, UMAD_METHOD_SET, 0);
	bench->request.message.peer =
		mad_address(&bench->request.message.mad, bench->server.port->settings.lid, 0);
	bench->lab->fabric.world.hooks.context = bench;
	bench->lab->fabric.world.hooks.loses = loses;
	return 0;
}

static int tear_down(void **state)
{
	struct bench *bench = *state;

	mad_client_close(&bench->client);
	mad_client_close(&bench->server);
	lab_destroy(bench->lab);
	g_free(bench);
	return 0;
}

static bool comes_back(struct bench *bench, size_t size)
{
	uint8_t *bytes = g_malloc(size);
	g_autoptr(GBytes) body = g_bytes_new_take(bytes, size);

	for (size_t i = 0; i < size; i++)
		bytes[i] = (uint8_t)(i * 7 + i / 251);
	bench->request.message.body = body;
	mad_client_stamp(&bench->client, &bench->request.message.mad);
	mad_request_start(&bench->client, &bench->request);
	while (mad_request_is_pending(&bench->request))
		assert_true(world_step(&bench->lab->fabric.world, PS_NEVER));

	g_autoptr(GBytes) answer = g_steal_pointer(&bench->answer);

	return answer && g_bytes_equal(answer, body);
}

static void message_of_any_size_arrives_whole_and_unpadded(void **state)
{
	static const size_t sizes[] = { 0, 1, ROOM, ROOM + 1, 65 * ROOM, 65 * ROOM + 1, 1 << 20 };
	struct bench *bench = *state;

	for (unsigned i = 0; i < G_N_ELEMENTS(sizes); i++)
		assert_true(comes_back(bench, sizes[i]));
	assert_int_equal(bench->served, G_N_ELEMENTS(sizes));
	assert_true(lab_now(bench->lab) < 10 * PS_PER_MS);
}

static void lost_segments_and_acknowledgements_are_made_up_for(void **state)
{
	struct bench *bench = *state;

	bench->losses_in_100 = 2;
	for (unsigned i = 0; i < 50; i++)
		assert_true(comes_back(bench, 20000));
	assert_int_equal(bench->served, 50);
	assert_true(lab_now(bench->lab) > PS_PER_S);
}

static void sender_aborts_after_its_retries(void **state)
{
	struct bench *bench = *state;
	const uint64_t before = bench->client.port->counters.xmit_packets;

	bench->losses_in_100 = 100;
	bench->request.retries = 2;
	assert_false(comes_back(bench, 1000));
	lab_settle(bench->lab);
	assert_int_equal(bench->client.port->counters.xmit_packets - before, 3 + 1);
}

static void message_that_nobody_wants_is_stopped_at_once(void **state)
{
	struct bench *bench = *state;

	bench->request.message.mad.header.method = UMAD_METHOD_GET;
	assert_false(comes_back(bench, 1000));
	assert_int_equal(bench->last_from_server.rmpp_type, RMPP_TYPE_STOP);
	assert_true(lab_now(bench->lab) < PS_PER_MS);
}

static uint8_t abort_status_for(struct bench *bench, struct umad_rmpp_hdr header)
{
	struct mad_message message = bench->request.message;

	message.mad.sa.rmpp_hdr = header;
	mad_send(&bench->client, &message);
	lab_settle(bench->lab);
	assert_int_equal(bench->last_from_server.rmpp_type, RMPP_TYPE_ABORT);
	return bench->last_from_server.rmpp_status;
}

static void bad_or_abandoned_segments_are_aborted_with_the_reason(void **state)
{
	struct umad_rmpp_hdr header = rmpp_header(RMPP_TYPE_DATA, 1, 440);

	assert_int_equal(abort_status_for(*state, header), RMPP_STATUS_BAD_SEGMENT);
	header.rmpp_rtime_flags |= RMPP_FLAG_FIRST;
	assert_int_equal(abort_status_for(*state, header), RMPP_STATUS_TIME_TOO_LONG);
	header.rmpp_type = 9;
	assert_int_equal(abort_status_for(*state, header), RMPP_STATUS_BAD_TYPE);
	header.rmpp_version = 2;
	assert_int_equal(abort_status_for(*state, header), RMPP_STATUS_BAD_VERSION);
}

#define BENCH_TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
	const struct CMUnitTest tests[] = {
		BENCH_TEST(message_of_any_size_arrives_whole_and_unpadded),
		BENCH_TEST(lost_segments_and_acknowledgements_are_made_up_for),
		BENCH_TEST(sender_aborts_after_its_retries),
		BENCH_TEST(message_that_nobody_wants_is_stopped_at_once),
		BENCH_TEST(bad_or_abandoned_segments_are_aborted_with_the_reason),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
