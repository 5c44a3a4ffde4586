#include <unistd.h>

#include "dataplane/base/compiler.h"
#include "dataplane/live/pool.h"
#include "dataplane/live/tap_memory.h"
#include "tests/check.h"

struct bench {
	struct tap_reader reader;
	struct tap *tap;
	GString *seen; /* "point/vl" of each record */
	uint64_t records, lost;
	struct pkt pkt;
};

static void note_record(struct tap_reader *reader, const struct tap_record *record)
{
	struct bench *bench = owner_of(reader, struct bench, reader);

	assert_int_equal(record->size, bench->pkt.size);
	assert_memory_equal(record->bytes + 1, bench->pkt.bytes + 1, record->size - 1);
	g_string_append_printf(bench->seen, "%u/%u ", record->point,
			       lrh_vl((const struct ib_lrh *)record->bytes));
	bench->records++;
}

static void note_lost(struct tap_reader *reader, unsigned point, uint64_t count)
{
	owner_of(reader, struct bench, reader)->lost += count;
}

static struct bench bench_open(struct tap_options options)
{
	struct buffer *buffer = g_malloc0(sizeof(*buffer) + IB_PACKET_MAX);
	struct bench bench = {
		.reader = { note_record, note_lost },
		.seen = g_string_new(NULL),
		.pkt = { .bytes = buffer->bytes, .size = 4130 },
	};
	int fds[TAP_FDS];

	for (unsigned i = 0; i < bench.pkt.size; i++)
		bench.pkt.bytes[i] = (uint8_t)(i * 7);
	options.ring_count = options.point_count = 3;
	assert_true(tap_create(&options, fds, NULL));
	bench.tap = tap_attach(fds, NULL);
	close(fds[TAP_FD_MEMORY]);
	close(fds[TAP_FD_WAKE]);
	return bench;
}

static void bench_close(struct bench *bench)
{
	tap_detach(bench->tap);
	g_string_free(bench->seen, true);
	g_free(buffer_of(&bench->pkt));
}

/* The packet crosses three links, each in another process and on another VL. */
static void cross(struct bench *bench)
{
	for (unsigned hop = 0; hop < 3; hop++) {
		int64_t then_us = g_get_monotonic_time();

		bench->pkt.vl = (uint8_t)(4 + hop);
		tap_packets(bench->tap, 2 - hop, hop, &bench->pkt, 1, NULL);
		while (g_get_monotonic_time() - then_us < 2)
			continue;
	}
}

static void rings_merge_in_time_order_with_the_vl_of_each_link(void **state)
{
	struct bench bench = bench_open((struct tap_options){ 0 });

	assert_true(tap_fall_asleep(bench.tap));
	cross(&bench);
	cross(&bench);
	assert_false(tap_fall_asleep(bench.tap));
	tap_read(bench.tap, &bench.reader, true);
	assert_string_equal(bench.seen->str, "0/4 1/5 2/6 0/4 1/5 2/6 ");
	bench_close(&bench);
}

static void once_keeps_the_first_sighting(void **state)
{
	struct bench bench = bench_open((struct tap_options){ .once = true, .number = 5 });

	cross(&bench);
	tap_read(bench.tap, &bench.reader, true);
	assert_string_equal(bench.seen->str, "0/4 ");
	bench_close(&bench);
}

static void every_record_is_read_whole_or_counted_as_lost(void **state)
{
	struct bench bench = bench_open((struct tap_options){ 0 });

	for (unsigned round = 0; round < 3; round++) {
		for (unsigned i = 0; i < 1500; i++)
			tap_packets(bench.tap, 0, 0, &bench.pkt, 1, NULL);
		tap_read(bench.tap, &bench.reader, true);
	}
	assert_true(bench.lost > 0 && bench.records > 0);
	assert_int_equal(bench.records + bench.lost, 4500);
	bench_close(&bench);
}

static void a_lossless_tap_refuses_before_it_would_lose(void **state)
{
	struct bench bench = bench_open((struct tap_options){ .lossless = true });
	uint64_t sent = 0;

	for (; tap_room(bench.tap, 0); sent++)
		tap_packets(bench.tap, 0, 0, &bench.pkt, 1, NULL);
	tap_read(bench.tap, &bench.reader, true);
	assert_int_equal(bench.records, sent);
	assert_int_equal(bench.lost, 0);
	assert_true(tap_room(bench.tap, 0) > 0);
	bench_close(&bench);
}

static void a_writer_that_died_in_a_batch_holds_the_others_back_until_abandoned(void **state)
{
	struct bench bench = bench_open((struct tap_options){ 0 });

	atomic_store(&bench.tap->memory->rings[1].writing_since_ps, 0);
	tap_packets(bench.tap, 0, 0, &bench.pkt, 1, NULL);
	tap_read(bench.tap, &bench.reader, false);
	assert_int_equal(bench.records, 0);
	tap_abandon(bench.tap, 1);
	tap_read(bench.tap, &bench.reader, false);
	assert_int_equal(bench.records, 1);
	bench_close(&bench);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(rings_merge_in_time_order_with_the_vl_of_each_link),
		cmocka_unit_test(once_keeps_the_first_sighting),
		cmocka_unit_test(every_record_is_read_whole_or_counted_as_lost),
		cmocka_unit_test(a_lossless_tap_refuses_before_it_would_lose),
		cmocka_unit_test(
			a_writer_that_died_in_a_batch_holds_the_others_back_until_abandoned),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
