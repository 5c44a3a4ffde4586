#include "dataplane/base/rng.h"
#include "dataplane/wire/frame.h"
#include "tests/check.h"
#include "tests/vectors.h"

static void real_acknowledge_parses(void **state)
{
	uint8_t packet[IB_PACKET_MAX];
	struct frame frame;

	assert_int_equal(frame_parse(&frame, packet, vector_decode(packet, VECTOR_RC_ACK)),
			 FRAME_SOUND);
	assert_null(frame.grh);
	assert_int_equal(frame.bth->opcode, IB_RC | IB_ACK);
	assert_int_equal(bth_qpn(frame.bth), 0x870408);
	assert_int_equal(bth_psn(frame.bth), 0xd40a55);
	assert_int_equal(aeth_syndrome((const struct ib_aeth *)frame.extensions), 0x1f);
	assert_int_equal(frame.payload_size, 0);
}

static void real_multicast_datagram_parses(void **state)
{
	uint8_t packet[IB_PACKET_MAX];
	struct frame frame;

	assert_int_equal(frame_parse(&frame, packet, vector_decode(packet, VECTOR_ARP_REQUEST)),
			 FRAME_SOUND);
	assert_non_null(frame.grh);
	assert_true(lid_is_multicast(be16toh(frame.lrh->dlid)));
	assert_int_equal(bth_qpn(frame.bth), IB_QPN_MULTICAST);
	assert_int_equal(deth_source_qpn((const struct ib_deth *)frame.extensions), 0x405);
	assert_int_equal(frame.payload_size, 60);
}

static void damaged_packets_never_yield_a_payload_outside_them(void **state)
{
	struct rng rng = { 1 };
	unsigned sound = 0;

	for (int round = 0; round < 100000; round++) {
		uint8_t whole[IB_PACKET_MAX];
		size_t size = vector_decode(whole, round % 2 ? VECTOR_ARP_REQUEST : VECTOR_RC_ACK);
		struct frame frame;

		if (rng_below(&rng, 2)) {
			size = 4 * rng_below(&rng, (uint32_t)size / 4) + IB_VCRC_SIZE;
			whole[5] = (uint8_t)(size / 4);
		}
		whole[rng_below(&rng, (uint32_t)size)] = (uint8_t)rng_next(&rng);

		/* An exact copy, so that the sanitizers see any read past the end. */
		g_autofree uint8_t *packet = g_memdup2(whole, size);

		if (frame_parse(&frame, packet, size) != FRAME_SOUND)
			continue;
		sound++;
		assert_true(frame.payload + frame.payload_size + IB_ICRC_SIZE + IB_VCRC_SIZE <=
			    packet + size);
	}
	assert_in_range(sound, 10000, 90000);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(real_acknowledge_parses),
		cmocka_unit_test(real_multicast_datagram_parses),
		cmocka_unit_test(damaged_packets_never_yield_a_payload_outside_them),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
