#include <isa-l/crc.h>
#include <string.h>

#include "dataplane/base/rng.h"
#include "dataplane/wire/crc.h"
#include "dataplane/wire/fold.h"
#include "dataplane/wire/headers.h"
#include "tests/check.h"
#include "tests/vectors.h"

static const char *const vectors[] = { VECTOR_RC_ACK, VECTOR_ARP_REPLY, VECTOR_ARP_REQUEST };

static void both_crcs_agree_with_real_hardware(void **state)
{
	for (size_t i = 0; i < G_N_ELEMENTS(vectors); i++) {
		uint8_t real[IB_PACKET_MAX], ours[IB_PACKET_MAX] = { 0 };
		size_t size = vector_decode(real, vectors[i]);

		assert_true(icrc_is_valid(real, size));
		assert_true(vcrc_is_valid(real, size));
		memcpy(ours, real, size - IB_ICRC_SIZE - IB_VCRC_SIZE);
		icrc_write(ours, size);
		vcrc_write(ours, size);
		assert_memory_equal(ours, real, size);
	}
}

/* Flips each bit in turn. `variant` has a bit set wherever the ICRC must not notice. */
static void check_every_bit(const char *vector, const char *variant_hex)
{
	uint8_t packet[IB_PACKET_MAX], variant[IB_PACKET_MAX] = { 0 };
	size_t size = vector_decode(packet, vector);

	vector_decode(variant, variant_hex);
	for (size_t bit = 0; bit < 8 * (size - IB_VCRC_SIZE); bit++) {
		uint8_t mask = (uint8_t)(1 << bit % 8);

		/* These two say whether there is a GRH, and so which rule applies. */
		if (bit == 8 || bit == 9)
			continue;
		packet[bit / 8] ^= mask;
		assert_int_equal(icrc_is_valid(packet, size), !!(variant[bit / 8] & mask));
		assert_false(vcrc_is_valid(packet, size));
		packet[bit / 8] ^= mask;
	}
}

static void local_icrc_ignores_only_the_vl_and_congestion_marks(void **state)
{
	check_every_bit(VECTOR_ARP_REPLY, "f000000000000000"
					  "00000000ff");
}

static void global_icrc_also_ignores_what_routers_change(void **state)
{
	check_every_bit(VECTOR_ARP_REQUEST, "ffffffffffffffff"
					    "0fffffff000000ff"
					    "00000000000000000000000000000000"
					    "00000000000000000000000000000000"
					    "00000000ff");
}

static uint16_t vcrc_bit_by_bit(const uint8_t *bytes, size_t size)
{
	unsigned remainder = 0xffff;

	for (size_t bit = 0; bit < 8 * size; bit++)
		remainder =
			remainder >> 1 ^ ((remainder ^ bytes[bit / 8] >> bit % 8) & 1 ? 0xd008 : 0);
	return (uint16_t)~remainder;
}

static void make_noise(struct rng *rng, uint8_t *bytes, size_t size)
{
	for (size_t i = 0; i < size; i++)
		bytes[i] = (uint8_t)rng_below(rng, 256);
}

static void the_icrc_agrees_with_isa_l_at_every_size_and_alignment(void **state)
{
	uint8_t noise[IB_PACKET_MAX + 16];
	struct rng rng = { 1 };

	make_noise(&rng, noise, sizeof(noise));
	for (size_t size = 0; size <= IB_PACKET_MAX; size++) {
		const uint8_t *bytes = noise + rng_below(&rng, 16);
		uint32_t seed = rng_below(&rng, UINT32_MAX);

		assert_int_equal(icrc_extend(seed, bytes, size),
				 crc32_gzip_refl(seed, bytes, size));
	}
}

static void every_width_that_this_cpu_has_folds_alike(void **state)
{
	struct folding folding = folding_for(0xd008, 16);
	uint8_t noise[IB_PACKET_MAX], wide[FOLD_BLOCK], narrow[FOLD_BLOCK];

	if (folding.vector_bits < 256)
		skip();
	make_noise(&(struct rng){ 1 }, noise, sizeof(noise));
	fold(&folding, 0xffff, noise, sizeof(noise), wide);
	folding.vector_bits = 128;
	fold(&folding, 0xffff, noise, sizeof(noise), narrow);
	assert_memory_equal(wide, narrow, FOLD_BLOCK);
}

static void the_vcrc_is_right_at_every_size_and_alignment(void **state)
{
	uint8_t noise[IB_PACKET_MAX + 16];
	struct rng rng = { 1 };

	make_noise(&rng, noise, sizeof(noise));
	for (size_t covered = 0; covered + IB_VCRC_SIZE <= IB_PACKET_MAX; covered++) {
		uint8_t *packet = noise + rng_below(&rng, 16);

		vcrc_write(packet, covered + IB_VCRC_SIZE);
		assert_int_equal(packet[covered] | packet[covered + 1] << 8,
				 vcrc_bit_by_bit(packet, covered));
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(both_crcs_agree_with_real_hardware),
		cmocka_unit_test(local_icrc_ignores_only_the_vl_and_congestion_marks),
		cmocka_unit_test(global_icrc_also_ignores_what_routers_change),
		cmocka_unit_test(the_icrc_agrees_with_isa_l_at_every_size_and_alignment),
		cmocka_unit_test(every_width_that_this_cpu_has_folds_alike),
		cmocka_unit_test(the_vcrc_is_right_at_every_size_and_alignment),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
