#include <glib.h>

#include "dataplane/base/rng.h"
#include "dataplane/link/port.h"
#include "dataplane/live/pool.h"
#include "tests/check.h"

static const struct pool_quota quota = { .reserve = { 8, 4 }, .shared = { 200, 100 } };

/* Of exactly the stated size, so that the sanitizers see a buffer too many. */
static int set_up(void **state)
{
	*state = pool_init(g_aligned_alloc(1, pool_size(&quota), CACHE_LINE), &quota);
	return 0;
}

static int tear_down(void **state)
{
	g_aligned_free(*state);
	return 0;
}

static unsigned take_all(struct pool *pool, unsigned vl, struct pkt *pkts)
{
	unsigned count = 0;

	while ((pkts[count].bytes = pool_take(pool, vl, IB_PACKET_MAX)))
		memset(pkts[count++].bytes, 0xaa, IB_PACKET_MAX);
	return count;
}

static void a_blocked_vl_leaves_every_other_its_reserve(void **state)
{
	struct pkt blocked[200], others[200];

	assert_int_equal(take_all(*state, 0, blocked), 104);
	for (unsigned vl = 1; vl < PORT_DATA_VLS; vl++)
		assert_int_equal(take_all(*state, vl, others), 4);
	assert_int_equal(take_all(*state, IB_VL_MANAGEMENT, others), 4);
	assert_non_null(pool_take(*state, 0, 300));
	pool_release(blocked, 104);
	assert_int_equal(take_all(*state, 1, others), 100);
}

static void a_shared_buffer_goes_home_with_its_last_handle(void **state)
{
	struct pkt pkts[200];

	take_all(*state, 0, pkts);
	pool_share(pkts, 2);
	for (unsigned handle = 0; handle < 3; handle++) {
		assert_null(pool_take(*state, 0, IB_PACKET_MAX));
		pool_release(pkts, 1);
	}
	assert_ptr_equal(pool_take(*state, 0, IB_PACKET_MAX), pkts->bytes);
}

static void check_and_release(void *data, void *damaged)
{
	g_autoptr(GArray) batch = data;

	for (unsigned i = 0; i < batch->len; i++) {
		const struct pkt *pkt = &g_array_index(batch, struct pkt, i);

		if (pkt->bytes[0] != pkt->sl ||
		    memcmp(pkt->bytes, pkt->bytes + 1, pkt->size - 1u) != 0)
			g_atomic_int_inc((int *)damaged);
	}
	pool_release((const struct pkt *)batch->data, batch->len);
}

static void no_buffer_has_two_owners_while_other_threads_release(void **state)
{
	int damaged = 0;
	GThreadPool *releasers = g_thread_pool_new(check_and_release, &damaged, 3, true, NULL);
	struct rng rng = { 1 };
	struct pkt pkts[200];

	for (unsigned taken = 0; taken < 100000; g_thread_yield()) {
		GArray *batch = g_array_new(false, false, sizeof(struct pkt));
		struct pkt pkt = { .size = rng_below(&rng, 2) ? 98 : 1000,
				   .vl = (uint8_t)rng_below(&rng, 2) };

		for (unsigned left = rng_below(&rng, 100);
		     left-- && (pkt.bytes = pool_take(*state, pkt.vl, pkt.size));) {
			pkt.sl = (uint8_t)taken++;
			memset(pkt.bytes, pkt.sl, pkt.size);
			g_array_append_val(batch, pkt);
		}
		g_thread_pool_push(releasers, batch, NULL);
	}
	g_thread_pool_free(releasers, false, true);
	assert_int_equal(damaged, 0);
	assert_int_equal(take_all(*state, 0, pkts) + take_all(*state, 1, pkts), 108);
}

static void a_rebuilt_pool_has_back_all_but_the_buffers_that_are_held(void **state)
{
	g_autoptr(GHashTable) handles = g_hash_table_new(NULL, NULL);
	struct pkt pkts[200] = { 0 }, again[200];

	assert_int_equal(take_all(*state, 0, pkts), 104);
	pool_release(pkts + 100, 4);
	/* Of the three handles on the first, one is lost with all but the first ten buffers. */
	pool_share(pkts, 2);
	for (unsigned i = 0; i < 10; i++)
		g_hash_table_insert(handles, buffer_of(&pkts[i]), GUINT_TO_POINTER(i ? 1 : 2));
	assert_int_equal(pool_count_lost(*state, handles), 90);

	pool_rebuild(*state, handles);
	assert_int_equal(pool_count_lost(*state, handles), 0);
	assert_int_equal(take_all(*state, 0, again), 94);
	for (unsigned i = 0; i < 94; i++)
		assert_false(g_hash_table_contains(handles, buffer_of(&again[i])));
	pool_release(pkts, 10);
	assert_int_equal(take_all(*state, 0, again), 9);
	pool_release(pkts, 1);
	assert_int_equal(take_all(*state, 0, again), 1);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test_setup_teardown(a_blocked_vl_leaves_every_other_its_reserve, set_up,
						tear_down),
		cmocka_unit_test_setup_teardown(a_shared_buffer_goes_home_with_its_last_handle,
						set_up, tear_down),
		cmocka_unit_test_setup_teardown(
			no_buffer_has_two_owners_while_other_threads_release, set_up, tear_down),
		cmocka_unit_test_setup_teardown(
			a_rebuilt_pool_has_back_all_but_the_buffers_that_are_held, set_up,
			tear_down),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
