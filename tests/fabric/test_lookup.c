/* Address resolution by interfaces that have no outside, and towards one that has. */
#include <arpa/inet.h>

#include "dataplane/ipoib/lookup.h"
#include "tests/fabric/ipoib_host.h"

struct question {
	struct ipoib_lookup lookup;
	unsigned answers;
	uint64_t guid; /* 0 for silence */
	ps_t answered_ps;
};

static struct lab *lab;
static struct ipoib *h1, *h2;
static struct host *h3;
static unsigned losses_left;

static struct in6_addr address(const char *text)
{
	struct in6_addr ip;

	assert_int_equal(inet_pton(AF_INET6, text, &ip), 1);
	return ip;
}

static struct ipoib *add_bare(const char *host, const char *ipv4, const char *ipv6)
{
	static const struct ipoib_ops no_outside;
	struct port *port = lab_port(lab, host);
	const struct ipoib_config config = { .port = port,
					     .ipv4 = { inet_addr(ipv4) },
					     .ipv6 = address(ipv6),
					     .link_local = ipoib_link_local_for_guid(port->guid) };
	struct ipoib *ipoib = ipoib_create(&config, &no_outside, NULL);

	lab_own(lab, ipoib, (GDestroyNotify)ipoib_destroy);
	return ipoib;
}

static int set_up(void **state)
{
	lab = lab_create("single:hosts=3");
	lab_manage(lab, NULL);
	h1 = add_bare("h1", "198.18.0.1", "fd00::1");
	h2 = add_bare("h2", "198.18.0.2", "fd00::2");
	h3 = host_create(lab, 3);
	lab_settle(lab);
	return 0;
}

static int tear_down(void **state)
{
	lab_destroy(lab);
	return 0;
}

static void note_answer(struct ipoib_lookup *lookup, const union ib_gid *gid)
{
	struct question *question = owner_of(lookup, struct question, lookup);

	question->answers++;
	question->guid = gid ? be64toh(gid->guid) : 0;
	question->answered_ps = lab_now(lab);
}

static void ask(struct question *question, struct in6_addr ip)
{
	*question = (struct question){ .lookup.done = note_answer };
	ipoib_lookup_start(h1, &question->lookup, &ip);
	assert_int_equal(question->answers, 0);
}

static uint64_t guid_of(struct in6_addr ip)
{
	struct question question;

	ask(&question, ip);
	lab_settle(lab);
	assert_int_equal(question.answers, 1);
	return question.guid;
}

static uint64_t packets_sent(struct ipoib *ipoib)
{
	return ipoib_counters(ipoib)[IPOIB_XMIT_PACKETS];
}

static void each_kind_of_address_takes_one_question_and_one_answer(void **state)
{
	uint64_t guid = lab_port(lab, "h2")->guid;

	assert_int_equal(guid_of(address("::ffff:198.18.0.2")), guid);
	assert_int_equal(guid_of(address("fd00::2")), guid);
	assert_int_equal(guid_of(ipoib_link_local_for_guid(guid)), guid);
	assert_int_equal(packets_sent(h1), 3);
	assert_int_equal(packets_sent(h2), 3);
}

static void own_address_needs_no_packet(void **state)
{
	assert_int_equal(guid_of(address("fd00::1")), lab_port(lab, "h1")->guid);
	assert_int_equal(packets_sent(h1), 0);
}

static void answer_is_kept_for_thirty_seconds(void **state)
{
	guid_of(address("::ffff:198.18.0.2"));
	lab_run(lab, 29 * PS_PER_S);
	guid_of(address("::ffff:198.18.0.2"));
	assert_int_equal(packets_sent(h1), 1);
	lab_run(lab, 2 * PS_PER_S);
	assert_int_equal(guid_of(address("::ffff:198.18.0.2")), lab_port(lab, "h2")->guid);
	assert_int_equal(packets_sent(h1), 2);
}

static void lookups_of_an_absent_address_share_six_questions_and_fail(void **state)
{
	struct question questions[3];
	ps_t start_ps = lab_now(lab);

	for (unsigned i = 0; i < G_N_ELEMENTS(questions); i++)
		ask(&questions[i], address("::ffff:198.18.0.99"));
	ipoib_lookup_cancel(&questions[1].lookup);
	lab_settle(lab);
	assert_int_equal(questions[0].answers + questions[2].answers, 2);
	assert_int_equal(questions[1].answers, 0);
	assert_int_equal(questions[2].guid, 0);
	assert_int_equal(questions[2].answered_ps - start_ps, 3 * PS_PER_S);
	assert_int_equal(packets_sent(h1), 6);
}

static bool loses_first_packets(void *context, const struct port *port, const struct pkt *pkt)
{
	return port == lab_port(lab, "h1") && losses_left && losses_left--;
}

static void lost_questions_are_asked_again(void **state)
{
	losses_left = 2;
	lab->fabric.world.hooks.loses = loses_first_packets;
	assert_int_equal(guid_of(address("::ffff:198.18.0.2")), lab_port(lab, "h2")->guid);
	assert_int_equal(packets_sent(h1), 3);
}

static void interface_with_an_outside_leaves_the_answer_to_it(void **state)
{
	struct question question;

	ask(&question, address("::ffff:198.18.0.3"));
	lab_run(lab, PS_PER_MS);
	assert_int_equal(frames_drain(&h3->received), 1);
	assert_int_equal(question.answers, 0);
	host_send_arp(h3, "198.18.0.1",
		      &(struct host){ .mac = ipoib_mac_for_guid(lab_port(lab, "h1")->guid) });
	lab_run(lab, PS_PER_MS);
	assert_int_equal(question.guid, h3->port->guid);
}

#define LOOKUP_TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
	const struct CMUnitTest tests[] = {
		LOOKUP_TEST(each_kind_of_address_takes_one_question_and_one_answer),
		LOOKUP_TEST(own_address_needs_no_packet),
		LOOKUP_TEST(answer_is_kept_for_thirty_seconds),
		LOOKUP_TEST(lookups_of_an_absent_address_share_six_questions_and_fail),
		LOOKUP_TEST(lost_questions_are_asked_again),
		LOOKUP_TEST(interface_with_an_outside_leaves_the_answer_to_it),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
