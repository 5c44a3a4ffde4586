#include "dataplane/ipoib/coalesce.h"
#include "dataplane/ipoib/segment.h"
#include "tests/check.h"
#include "tests/frames.h"

struct collector {
	struct coalescer coalescer;
	GPtrArray *frames;
};

static GPtrArray *byte_arrays(void)
{
	return g_ptr_array_new_with_free_func((GDestroyNotify)g_byte_array_unref);
}

static GByteArray *at(const GPtrArray *array, unsigned index)
{
	assert_true(index < array->len);
	return array->pdata[index];
}

/* Adds a frame's packets, each in a block of its own size so that the sanitizers see its end. */
static bool cut(GPtrArray *packets, const GByteArray *frame)
{
	g_autofree uint8_t *bytes = g_memdup2(frame->data + FRAME_IP, frame->len - FRAME_IP);
	bool is_ipv6 = frame_header(frame)->type == htobe16(ETHERTYPE_IPV6);
	struct inet_packet packet;
	struct segmenter segmenter;

	if (!inet_parse(&packet, is_ipv6, bytes, frame->len - FRAME_IP) ||
	    segmenter_init(&segmenter, &packet, frame_header(frame)->offload))
		return false;
	for (bool more = true; more;) {
		unsigned size = segmenter_next_size(&segmenter);
		uint8_t *segment = g_malloc(size);

		more = segmenter_write(&segmenter, segment);
		g_ptr_array_add(packets, g_byte_array_new_take(segment, size));
	}
	return true;
}

static void collect(struct coalescer *coalescer, const struct iovec *pieces, unsigned count)
{
	g_ptr_array_add(((struct collector *)coalescer)->frames, frame_gather(pieces, count));
}

static GPtrArray *join(const GPtrArray *packets)
{
	struct collector collector = { .coalescer.deliver = collect, .frames = byte_arrays() };

	for (unsigned i = 0; i < packets->len; i++) {
		const GByteArray *bytes = at(packets, i);
		bool is_ipv6 = bytes->data[0] >> 4 == 6;
		struct outside_header link = { .type = htobe16(is_ipv6 ? ETHERTYPE_IPV6
								       : ETHERTYPE_IP) };
		struct inet_packet packet;

		if (inet_parse(&packet, is_ipv6, bytes->data, bytes->len))
			coalescer_add(&collector.coalescer, &link, &packet);
	}
	coalescer_flush(&collector.coalescer);
	return collector.frames;
}

static void assert_same(const GByteArray *a, const GByteArray *b)
{
	assert_int_equal(a->len, b->len);
	assert_memory_equal(a->data, b->data, a->len);
}

static struct tcp_spec flow(bool is_ipv6, unsigned size, unsigned segment_size)
{
	return (struct tcp_spec){ .from = is_ipv6 ? "fd00::1" : "198.18.0.1",
				  .to = is_ipv6 ? "fd00::2" : "198.18.0.2",
				  .sequence = 0xfffff000,
				  .size = size,
				  .segment_size = segment_size };
}

static GPtrArray *segments_of(struct tcp_spec spec)
{
	g_autoptr(GByteArray) frame = frame_tcp(&(struct rng){ spec.port }, spec);
	GPtrArray *packets = byte_arrays();

	assert_true(cut(packets, frame));
	return packets;
}

static void checksums_agree_with_a_naive_sum_at_any_size_and_alignment(void **state)
{
	static uint8_t from[66000], to[66000];
	struct rng rng = { 1 };

	for (unsigned round = 0; round < 600; round++) {
		size_t size = round < 300 ? round : rng_below(&rng, round % 10 ? 5000 : 65536);
		uint8_t *source = from + rng_below(&rng, 64), *copy = to + rng_below(&rng, 64);

		fill_randomly(&rng, source, size);
		if (round % 3 == 0)
			memset(source, 0xff, size);
		copy[size] = 0x5a;
		assert_int_equal(be16toh(checksum_fold(checksum_sum(source, size))),
				 naive_sum(0, source, size));
		assert_int_equal(be16toh(checksum_fold(checksum_copy(copy, source, size))),
				 naive_sum(0, source, size));
		assert_memory_equal(copy, source, size);
		assert_int_equal(copy[size], 0x5a);
	}
}

static void segments_count_up_and_share_out_the_flags(void **state)
{
	struct tcp_spec spec = flow(false, 10000, 4040);

	spec.flags = TCP_CWR | TCP_PSH | TCP_FIN;

	g_autoptr(GPtrArray) packets = segments_of(spec);
	const unsigned sizes[] = { 4092, 4092, 1972 }, ids[] = { 0xfffe, 0xffff, 0 };
	const uint32_t sequences[] = { 0xfffff000, 0xffffffc8, 0xf90 };
	const uint8_t flags[] = { TCP_ACK | TCP_CWR, TCP_ACK, TCP_ACK | TCP_PSH | TCP_FIN };

	assert_int_equal(packets->len, 3);
	for (unsigned i = 0; i < 3; i++) {
		const uint8_t *ip = at(packets, i)->data;

		assert_int_equal(at(packets, i)->len, sizes[i]);
		assert_int_equal(get16(ip + 2), sizes[i]);
		assert_int_equal(get16(ip + 4), ids[i]);
		assert_int_equal(naive_sum(0, ip, 20), 0xffff);
		assert_int_equal(get16(ip + 24) << 16 | get16(ip + 26), sequences[i]);
		assert_int_equal(ip[33], flags[i]);
	}
}

static void segments_have_true_checksums_and_join_into_the_same_frame(void **state)
{
	struct rng rng = { 2 };

	for (unsigned round = 0; round < 300; round++) {
		unsigned segment_size = 1 + rng_below(&rng, 4020);
		unsigned most = MIN(COALESCE_SEGMENTS_MAX * segment_size, 65535u - 72);
		struct tcp_spec spec =
			flow(round % 2, most - rng_below(&rng, most - segment_size), segment_size);

		spec.flags = (uint8_t)(rng_next(&rng) & (TCP_PSH | TCP_FIN | TCP_ECE));

		g_autoptr(GByteArray) frame = frame_tcp(&rng, spec);
		g_autoptr(GPtrArray) packets = byte_arrays();

		assert_true(cut(packets, frame));
		for (unsigned i = 0; i < packets->len; i++)
			assert_int_equal(
				naive_transport_sum(at(packets, i)->data, at(packets, i)->len),
				0xffff);

		g_autoptr(GPtrArray) frames = join(packets);

		assert_int_equal(frames->len, 1);
		assert_same(at(frames, 0), frame);
	}
}

static void a_udp_checksum_is_finished_and_never_zero(void **state)
{
	g_autoptr(GByteArray) frame = frame_udp("fd00::1", "fd00::2", 101, 0);
	g_autoptr(GPtrArray) packets = byte_arrays();

	assert_true(cut(packets, frame));
	assert_int_equal(naive_transport_sum(at(packets, 0)->data, 149), 0xffff);
	/* With the checksum among the data, the sum comes to nothing. */
	memcpy(frame_transport(frame) + 8, at(packets, 0)->data + 46, 2);
	assert_true(cut(packets, frame));
	assert_int_equal(get16(at(packets, 1)->data + 46), 0xffff);
}

static void a_segment_with_a_wrong_checksum_goes_up_alone_and_unmarked(void **state)
{
	g_autoptr(GPtrArray) packets = segments_of(flow(false, 4000, 1000));

	at(packets, 2)->data[500] ^= 1;

	g_autoptr(GPtrArray) frames = join(packets);

	assert_int_equal(frames->len, 3);
	assert_int_equal(frame_header(at(frames, 0))->offload.flags, VIRTIO_NET_HDR_F_NEEDS_CSUM);
	assert_int_equal(frame_header(at(frames, 1))->offload.flags, 0);
	assert_memory_equal(at(frames, 1)->data + FRAME_IP, at(packets, 2)->data, 1052);
	assert_int_equal(frame_header(at(frames, 2))->offload.flags, VIRTIO_NET_HDR_F_DATA_VALID);
}

/* Each packet must come out of the frames again, after the one before it in its flow. */
static void assert_nothing_changed(const GPtrArray *packets, const GPtrArray *frames)
{
	g_autoptr(GPtrArray) again = byte_arrays();

	for (unsigned i = 0; i < frames->len; i++)
		assert_true(cut(again, at(frames, i)));
	assert_int_equal(again->len, packets->len);
	for (unsigned i = 0; i < packets->len; i++) {
		const uint8_t *ip = at(packets, i)->data;
		unsigned index = 0;

		while (at(again, index)->data[0] != ip[0] ||
		       get16(at(again, index)->data + ip_header_size(ip)) !=
			       get16(ip + ip_header_size(ip)))
			index++;
		assert_same(at(again, index), at(packets, i));
		g_ptr_array_remove_index(again, index);
	}
}

static void interleaved_flows_are_joined_apart(void **state)
{
	g_autoptr(GPtrArray) packets = byte_arrays();

	for (unsigned port = 0; port < COALESCE_FLOWS; port++) {
		struct tcp_spec spec = flow(port % 2, 5000, 1000);

		spec.port = (uint16_t)port;

		g_autoptr(GPtrArray) segments = segments_of(spec);

		for (unsigned i = 0; i < 5; i++)
			g_ptr_array_insert(packets, (int)(i * (port + 1)),
					   g_byte_array_ref(at(segments, i)));
	}

	g_autoptr(GPtrArray) frames = join(packets);

	assert_int_equal(frames->len, COALESCE_FLOWS);
	assert_nothing_changed(packets, frames);
}

static void joining_survives_loss_reordering_and_too_many_flows(void **state)
{
	struct rng rng = { 3 };

	for (unsigned round = 0; round < 100; round++) {
		g_autoptr(GPtrArray) packets = byte_arrays();

		for (unsigned burst = 0; burst < 20; burst++) {
			struct tcp_spec spec = flow(rng_below(&rng, 2), rng_below(&rng, 900),
						    10 + rng_below(&rng, 200));

			spec.port = (uint16_t)rng_below(&rng, 12);
			spec.flags = (uint8_t)(rng_next(&rng) & (burst % 4 ? 0 : 0xff));
			g_ptr_array_extend_and_steal(packets, segments_of(spec));
		}
		for (unsigned moves = packets->len / 8; moves; moves--) {
			void *moved =
				g_ptr_array_steal_index(packets, rng_below(&rng, packets->len));

			g_ptr_array_insert(packets, (int)rng_below(&rng, packets->len), moved);
		}

		g_autoptr(GPtrArray) frames = join(packets);

		assert_true(frames->len < packets->len);
		assert_nothing_changed(packets, frames);
	}
}

static void damaged_frames_are_refused_or_stay_within_their_bytes(void **state)
{
	struct rng rng = { 4 };
	unsigned refused = 0;

	for (unsigned round = 0; round < 20000; round++) {
		g_autoptr(GByteArray) frame =
			frame_tcp(&rng, flow(round % 2, rng_below(&rng, 200), 64));
		g_autoptr(GPtrArray) packets = byte_arrays();

		frame_damage(&rng, frame);
		if (frame->len <= FRAME_IP || !cut(packets, frame))
			refused++;
		g_ptr_array_unref(join(packets));
	}
	assert_in_range(refused, 5000, 15000);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(checksums_agree_with_a_naive_sum_at_any_size_and_alignment),
		cmocka_unit_test(segments_count_up_and_share_out_the_flags),
		cmocka_unit_test(segments_have_true_checksums_and_join_into_the_same_frame),
		cmocka_unit_test(a_udp_checksum_is_finished_and_never_zero),
		cmocka_unit_test(a_segment_with_a_wrong_checksum_goes_up_alone_and_unmarked),
		cmocka_unit_test(interleaved_flows_are_joined_apart),
		cmocka_unit_test(joining_survives_loss_reordering_and_too_many_flows),
		cmocka_unit_test(damaged_frames_are_refused_or_stay_within_their_bytes),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
