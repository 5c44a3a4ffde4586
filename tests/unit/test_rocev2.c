/* RoCEv2's door and its ICRC. */
#include "dataplane/wire/rocev2.h"
#include "tests/check.h"
#include "tests/roce_frames.h"
#include "tests/vectors.h"

static GByteArray *sample(bool is_ipv6, uint8_t opcode, unsigned size)
{
	return frame_roce((struct roce_spec){ is_ipv6 ? "fd00::1" : "198.18.0.1",
					      is_ipv6 ? "fd00::2" : "198.18.0.2", opcode, .qpn = 17,
					      .psn = 5, .size = size });
}

/* From a copy of the exact size, so that the sanitizers see any read beyond it. */
static enum rocev2_fault fault_of(const GByteArray *frame)
{
	size_t size = frame->len > FRAME_IP ? frame->len - FRAME_IP : 0;
	g_autofree uint8_t *ip = size ? g_memdup2(frame->data + FRAME_IP, size) : g_malloc(1);
	struct rocev2_packet packet;
	enum rocev2_fault fault = rocev2_parse(&packet, ip, size);

	if (!fault)
		assert_true((const uint8_t *)packet.frame.bth +
				    rocev2_transport_size(&packet.frame) + IB_ICRC_SIZE <=
			    ip + size);
	return fault;
}

static void icrc_agrees_with_real_hardware(void **state)
{
	uint8_t ip[64];
	size_t size = vector_decode(ip, VECTOR_ROCEV2_CNP);

	assert_int_equal(size, 60);
	assert_true(rocev2_icrc_is_valid(ip, size));
	assert_int_equal(naive_icrc(ip, size), 0x82fd002a);
	memset(ip + size - IB_ICRC_SIZE, 0, IB_ICRC_SIZE);
	rocev2_icrc_write(ip, size);
	assert_int_equal(get32(ip + size - IB_ICRC_SIZE), 0x82fd002a);
}

static void icrc_covers_all_but_the_variant_bytes(void **state)
{
	for (int is_ipv6 = 0; is_ipv6 <= 1; is_ipv6++) {
		g_autoptr(GByteArray) frame = sample(is_ipv6, IB_WRITE_ONLY, 9);
		uint8_t *ip = frame->data + FRAME_IP;
		size_t size = frame->len - FRAME_IP;

		for (size_t at = 1; at < size; at++) {
			ip[at] ^= 0x10;
			assert_int_equal(rocev2_icrc_is_valid(ip, size), is_variant_byte(ip, at));
			ip[at] ^= 0x10;
		}
	}
}

static void a_written_packet_reads_back(void **state)
{
	for (int is_ipv6 = 0; is_ipv6 <= 1; is_ipv6++) {
		g_autoptr(GByteArray) frame = sample(is_ipv6, IB_WRITE_ONLY_IMM, 1021);
		struct rocev2_packet first, second;
		uint8_t ip[1200];

		assert_int_equal(
			rocev2_parse(&first, frame->data + FRAME_IP, frame->len - FRAME_IP), 0);
		assert_int_equal(first.frame.payload_size, 1021);
		assert_int_equal(first.route.flow_label, 0x1234);
		first.route.traffic_class = 0x6a;

		unsigned size = rocev2_transport_size(&first.frame);
		uint8_t *bth = memcpy(rocev2_write(ip, &first.route, size), first.frame.bth, size);

		rocev2_icrc_write(ip, frame->len - FRAME_IP);
		assert_int_equal(get16(bth - 8), 0xd234);
		assert_int_equal(rocev2_parse(&second, ip, sizeof(ip)), ROCEV2_SOUND);
		assert_memory_equal(&second.route.addresses, &first.route.addresses, 32);
		assert_int_equal(second.route.traffic_class, 0x6a);
		assert_int_equal(second.route.hop_limit, is_ipv6 ? 255 : 64);
	}
}

static void each_fault_has_its_name(void **state)
{
	static const struct {
		unsigned at; /* in the IPv4 packet */
		uint8_t value;
		bool is_sealed;
		enum rocev2_fault fault;
	} cases[] = {
		{ 6, 0x20, true, ROCEV2_OTHER },    { 9, 6, true, ROCEV2_OTHER },
		{ 23, 0, true, ROCEV2_OTHER },	    { 2, 1, true, ROCEV2_BAD_LENGTH },
		{ 25, 4, true, ROCEV2_BAD_LENGTH }, { 28, IB_FETCH_ADD, true, ROCEV2_BAD_LENGTH },
		{ 8, 1, true, ROCEV2_BAD_HEADER },  { 29, 1, true, ROCEV2_BAD_HEADER },
		{ 41, 0, false, ROCEV2_BAD_ICRC },  { 28, 0x81, true, ROCEV2_BAD_OPCODE },
		{ 26, 0x55, false, ROCEV2_SOUND },
	};

	for (unsigned i = 0; i < G_N_ELEMENTS(cases); i++) {
		g_autoptr(GByteArray) frame = sample(false, IB_SEND_ONLY, 8);

		frame->data[FRAME_IP + cases[i].at] = cases[i].value;
		assert_int_equal(fault_of(cases[i].is_sealed ? frame_seal(frame) : frame),
				 cases[i].fault);
	}
}

static void damaged_packets_are_read_within_bounds(void **state)
{
	struct rng rng = { 4791 };
	unsigned seen[ROCEV2_BAD_OPCODE + 1] = { 0 };

	for (unsigned round = 0; round < 50000; round++) {
		g_autoptr(GByteArray) frame =
			sample(round % 2, (uint8_t)rng_below(&rng, 0x18), rng_below(&rng, 24));

		frame_damage(&rng, frame);
		if (frame->len > FRAME_IP + 4 && rng_below(&rng, 2))
			frame_seal(frame);
		seen[fault_of(frame)]++;
	}
	for (unsigned fault = 0; fault < G_N_ELEMENTS(seen); fault++)
		assert_in_range(seen[fault], 100, 50000);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(icrc_agrees_with_real_hardware),
		cmocka_unit_test(icrc_covers_all_but_the_variant_bytes),
		cmocka_unit_test(a_written_packet_reads_back),
		cmocka_unit_test(each_fault_has_its_name),
		cmocka_unit_test(damaged_packets_are_read_within_bounds),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
