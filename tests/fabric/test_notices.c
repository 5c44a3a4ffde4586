/* Traps, and the Reports that the administrator sends to those who subscribe. */
#include "control/sm/election.h"
#include "dataplane/wire/notice.h"
#include "tests/fabric/asker.h"

struct subscriber {
	struct lab *lab;
	struct asker *asker;
	struct mad_client client;
	bool is_deaf;
	unsigned count;
	struct ib_reported_notice heard[16];
};

static void on_report(struct mad_client *client, const struct mad_message *report)
{
	struct subscriber *subscriber = owner_of(client, struct subscriber, client);
	struct mad_message response = *report;

	assert_true(subscriber->count < G_N_ELEMENTS(subscriber->heard));
	memcpy(&subscriber->heard[subscriber->count++], report->mad.sa.data,
	       sizeof(*subscriber->heard));
	mad_make_response(&response.mad, 0);
	if (!subscriber->is_deaf)
		mad_send(client, &response);
}

static int open_subscriber(void **state)
{
	static const struct mad_interest reports = { .class = UMAD_CLASS_SUBN_ADM,
						     .class_version = UMAD_SA_CLASS_VERSION,
						     .methods = { 1 << UMAD_METHOD_REPORT },
						     .receive = on_report };
	struct subscriber *subscriber = *state = g_new0(struct subscriber, 1);

	subscriber->lab = lab_create("single:hosts=4");
	subscriber->asker = asker_open(subscriber->lab, "h2");
	mad_client_open(&subscriber->client, lab_port(subscriber->lab, "h2"));
	assert_true(mad_client_listen(&subscriber->client, &reports));
	lab_manage(subscriber->lab, NULL);
	lab_settle(subscriber->lab);
	return 0;
}

static int close_subscriber(void **state)
{
	g_autofree struct subscriber *subscriber = *state;

	mad_client_close(&subscriber->client);
	lab_destroy(subscriber->lab);
	return 0;
}

static struct ib_inform_info interest_in(uint16_t trap_number)
{
	return (struct ib_inform_info){ .first_lid = INFORM_ANY,
					.is_generic = 1,
					.subscribe = 1,
					.type = INFORM_ANY,
					.trap_number = htobe16(trap_number),
					.producer = htobe32(IB_24_BITS) };
}

static int inform(struct subscriber *subscriber, struct ib_inform_info info, uint64_t sm_key)
{
	subscriber->asker->sm_key = htobe64(sm_key);
	return asker_sa(subscriber->asker, UMAD_METHOD_SET, UMAD_ATTR_INFORM_INFO, 0, &info,
			sizeof(info));
}

/* Exactly these have come since the last call, in this order. */
static void expect(struct subscriber *subscriber, const uint16_t *numbers, unsigned count)
{
	lab_settle(subscriber->lab);
	assert_int_equal(subscriber->count, count);
	for (unsigned i = 0; i < count; i++)
		assert_int_equal(notice_trap_number(&subscriber->heard[i].notice), numbers[i]);
	subscriber->count = 0;
}

static size_t subscriptions(struct asker *asker)
{
	return asker_count(asker, UMAD_SA_ATTR_INFORM_INFO_REC, 0, "", 0);
}

static void reset_link(struct subscriber *subscriber, unsigned number, unsigned physical)
{
	assert_int_equal(asker_smp(subscriber->asker, "\1", UMAD_SM_ATTR_PORT_INFO, number, NULL),
			 0);

	struct ib_port_info info = *(struct ib_port_info *)subscriber->asker->response.smp.data;

	bits_set(&info.speed_state, PI_STATE, PI_NO_CHANGE);
	bits_set(&info.physical_state, PI_PHYSICAL_STATE, physical);
	assert_int_equal(asker_smp(subscriber->asker, "\1", UMAD_SM_ATTR_PORT_INFO, number, &info),
			 0);
}

static void port_that_leaves_and_returns_is_reported(void **state)
{
	struct subscriber *subscriber = *state;
	const union ib_gid host = port_gid(lab_port(subscriber->lab, "h3"));
	const union ib_gid sw = port_gid(lab_port(subscriber->lab, "sw1"));

	assert_int_equal(inform(subscriber, interest_in(INFORM_ANY), 0), 0);
	reset_link(subscriber, 3, IB_PHYSICAL_DISABLED);
	expect(subscriber, (uint16_t[]){ 128, 65 }, 2);
	assert_memory_equal(&subscriber->heard[0].issuer, &sw, sizeof(sw));
	assert_memory_equal(&subscriber->heard[1].notice.details.subject.gid, &host, sizeof(host));
	reset_link(subscriber, 3, IB_PHYSICAL_POLLING);
	expect(subscriber, (uint16_t[]){ 128, 64 }, 2);
}

static void subscription_can_name_one_port(void **state)
{
	struct subscriber *subscriber = *state;
	struct ib_inform_info info = interest_in(UMAD_SM_GID_OUT_OF_SERVICE_TRAP);

	info.gid = port_gid(lab_port(subscriber->lab, "h4"));
	assert_int_equal(inform(subscriber, info, 0), 0);
	reset_link(subscriber, 3, IB_PHYSICAL_DISABLED);
	expect(subscriber, NULL, 0);
	reset_link(subscriber, 4, IB_PHYSICAL_DISABLED);
	expect(subscriber, (uint16_t[]){ 65 }, 1);
}

static void groups_are_reported_and_a_report_is_repeated_until_it_is_answered(void **state)
{
	struct subscriber *subscriber = *state;
	struct asker *asker = subscriber->asker;
	const union ib_gid mgid = { { 0xff, 0x12, [15] = 7 } };
	const struct sa_destination like = { .pkey = IB_PKEY_DEFAULT,
					     .mtu = 1024,
					     .rate_mbps = 10000 };

	assert_int_equal(inform(subscriber, interest_in(INFORM_ANY), 0), 0);
	sa_join(&asker->client, &asker->query, &mgid, UMAD_SA_MCM_JOIN_STATE_FULL_MEMBER, &like);
	expect(subscriber, (uint16_t[]){ 66 }, 1);
	assert_memory_equal(&subscriber->heard[0].notice.details.subject.gid, &mgid, sizeof(mgid));
	subscriber->is_deaf = true;
	sa_leave(&asker->client, NULL, &mgid, UMAD_SA_MCM_JOIN_STATE_FULL_MEMBER);
	expect(subscriber, (uint16_t[]){ 67, 67, 67, 67 }, 4);
}

static void subscription_lasts_until_it_is_ended_or_its_port_leaves(void **state)
{
	struct subscriber *subscriber = *state;
	struct asker *onlooker = asker_open(subscriber->lab, "h3");
	struct ib_inform_info info = interest_in(UMAD_SM_MGID_CREATED_TRAP);

	assert_int_equal(inform(subscriber, info, 0), 0);
	assert_int_equal(inform(subscriber, info, 0), 0);
	assert_int_equal(inform(subscriber, interest_in(INFORM_ANY), 0), 0);
	assert_int_equal(subscriptions(onlooker), 2);
	info.subscribe = 0;
	assert_int_equal(inform(subscriber, info, 0), 0);
	assert_int_equal(inform(subscriber, info, 0), SA_STATUS(REQ_INVALID));
	assert_int_equal(subscriptions(onlooker), 1);
	reset_link(subscriber, 2, IB_PHYSICAL_DISABLED);
	expect(subscriber, NULL, 0);
	assert_int_equal(subscriptions(onlooker), 0);
}

/* Ten of them, from h3. */
static void send_with_keys(struct lab *lab, const char *to, uint16_t pkey, uint32_t qkey)
{
	struct asker *sender = asker_open(lab, "h3");
	struct mad_message message = { .pkey_index = 1 };

	sender->client.port->settings.pkeys[1] = pkey;
	mad_init(&message.mad, UMAD_CLASS_PERF_MGMT, UMAD_METHOD_GET, PERF_ATTR_PORT_COUNTERS);
	message.peer = mad_address(&message.mad, lab_port(lab, to)->settings.lid, 2);
	message.peer.qkey = qkey;
	for (unsigned i = 0; i < 10; i++) {
		mad_send(&sender->client, &message);
		lab_run(lab, PS_PER_MS);
	}
}

static void wrong_keys_raise_one_trap_a_second_for_those_who_are_trusted(void **state)
{
	struct subscriber *subscriber = *state;
	struct lab *lab = subscriber->lab;
	const struct ib_notice_key *offender = &subscriber->heard[0].notice.details.key;

	assert_int_equal(inform(subscriber, interest_in(INFORM_ANY), 0), 0);
	assert_int_equal(inform(subscriber, interest_in(257), 0), SA_STATUS(REQ_DENIED));
	assert_int_equal(inform(subscriber, interest_in(257), SM_KEY), 0);
	assert_int_equal(inform(subscriber, interest_in(258), SM_KEY), 0);
	for (const char *const *to = (const char *[]){ "h4", "sw1", NULL }; *to; to++) {
		send_with_keys(lab, *to, 0x8123, IB_QKEY_GSI);
		expect(subscriber, (uint16_t[]){ 257 }, 1);
		assert_int_equal(be32toh(offender->key), 0x8123);
		assert_int_equal(be16toh(offender->lids[0]), lab_port(lab, "h3")->settings.lid);
		assert_int_equal(be16toh(offender->lids[1]), lab_port(lab, *to)->settings.lid);
		assert_int_equal(be32toh(offender->sl_source_qpn), 2 << 28 | IB_QPN_GSI);
		lab_run(lab, PS_PER_S);
		send_with_keys(lab, *to, IB_PKEY_DEFAULT, 0x77);
		expect(subscriber, (uint16_t[]){ 258 }, 1);
		assert_int_equal(be32toh(offender->key), 0x77);
	}
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, open_subscriber, close_subscriber)

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(port_that_leaves_and_returns_is_reported),
		TEST(subscription_can_name_one_port),
		TEST(groups_are_reported_and_a_report_is_repeated_until_it_is_answered),
		TEST(subscription_lasts_until_it_is_ended_or_its_port_leaves),
		TEST(wrong_keys_raise_one_trap_a_second_for_those_who_are_trusted),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
