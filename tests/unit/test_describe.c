#include "dataplane/base/rng.h"
#include "tests/check.h"
#include "tests/samples.h"

static void assert_described(struct sample sample, const char *wanted)
{
	g_autoptr(GString) line = g_string_new(NULL);

	describe_packet(line, sample.bytes, sample.size, &sample_names);
	assert_string_equal(line->str, wanted);
}

static void each_kind_of_packet_has_its_line(void **state)
{
	static const char *const lines[SAMPLE_COUNT] = {
		"h1 > h16 vl 0 len 30: RC ack qp 0x870408 psn 13896277 msn 1",
		"h16 > 0xc000 vl 0 len 134: ARP who has 10.0.0.58? tell 10.0.1.34",
		"h1 > h16 vl 0 len 94: ARP reply from 10.0.0.58 to 10.0.1.34",
		"h1 > h16 vl 15 len 290: SubnDirected GetResp(NodeInfo) path 0,1,4 tid 0x2a",
		"h1 > h16 vl 0 len 290: SubnAdm GetTable(NodeRecord) tid 0x2a",
		"h1 > h16 vl 2 len 66: ICMP 198.18.0.1 > 198.18.0.16 echo request id 7 seq 1",
		("h1 > h16 vl 2 len 82: TCP 198.18.0.1 > 198.18.0.16 port 40000 > 5201 PSH ACK "
		 "seq 100 ack 1 data 3"),
		"h1 > h16 vl 2 len 90: UDP fd00::1 > fd00::10 port 40000 > 40001 data 2",
		"h1 > h16 vl 2 len 94: ICMPv6 fe80::1 > ff02::16 multicast listener report",
		"flow control vl 3 fctbs 100 fccl 2148",
	};

	for (int kind = 0; kind < SAMPLE_COUNT; kind++)
		assert_described(sample_of(kind), lines[kind]);
}

static void odd_packets_say_what_is_odd(void **state)
{
	struct sample ack = sample_of(SAMPLE_ACK);

	ack.bytes[20] = 0x60;
	assert_described(ack, "h1 > h16 vl 0 len 30: RC ack qp 0x870408 psn 13896277 "
			      "NAK (PSN sequence error) msn 1");
	ack.bytes[8] = 0xff;
	assert_described(ack, "h1 > h16 vl 0 len 30: unknown opcode 0xff");
	ack.size--;
	assert_described(ack, "h1 > h16 vl 0 len 29: malformed: bad length");
	assert_described(sample_datagram(0x48, "hello", 5),
			 "h1 > h16 vl 2 len 42: UD send-only qp 0x48 psn 7 from qp 0x48 data 5");
	assert_described(
		sample_mad(0x0a, 0x33),
		"h1 > h16 vl 0 len 290: MAD class 0xa method 0x33(attribute 0x11) tid 0x2a");
}

static void any_damage_still_gives_one_line(void **state)
{
	g_autoptr(GString) line = g_string_new(NULL);
	struct rng rng = { 1 };

	for (int round = 0; round < 50000; round++) {
		struct sample sample = sample_of(rng_below(&rng, SAMPLE_COUNT));

		if (rng_below(&rng, 2)) {
			sample.size = rng_below(&rng, (uint32_t)sample.size / 4) * 4 + IB_VCRC_SIZE;
			sample.bytes[5] = (uint8_t)(sample.size / 4);
		}
		for (unsigned hits = rng_below(&rng, 4); hits; hits--)
			sample.bytes[rng_below(&rng, 80)] = (uint8_t)rng_next(&rng);

		/* An exact copy, so that the sanitizers see any read past the end. */
		g_autofree uint8_t *packet = g_memdup2(sample.bytes, sample.size);

		describe_packet(g_string_truncate(line, 0), packet, sample.size, NULL);
		assert_in_range(line->len, 10, 400);
		assert_null(strchr(line->str, '\n'));
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(each_kind_of_packet_has_its_line),
		cmocka_unit_test(odd_packets_say_what_is_odd),
		cmocka_unit_test(any_damage_still_gives_one_line),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
