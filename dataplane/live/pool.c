#include "dataplane/live/pool.h"

#include <stdalign.h>

#include "dataplane/link/port.h"

enum {
	SMALL_STRIDE = 6 * CACHE_LINE,
	/* An odd number of lines spreads the buffers' headers over the cache's sets. */
	LARGE_STRIDE = 67 * CACHE_LINE,
	SMALL_BYTES = SMALL_STRIDE - sizeof(struct buffer),
	CRATE_CAPACITY = SMALL_BYTES / sizeof(void *) - 2,
	PREFETCH_AHEAD = 8,
	/* A VL draws on the shared part a fraction at a time, so an idle one ties up little. */
	SHARED_FRACTIONS = 32,
};
static_assert(LARGE_STRIDE >= sizeof(struct buffer) + IB_PACKET_MAX, "any packet fits");

/* Buffers go home in batches. The first of a batch carries this list of the others. */
struct crate {
	struct crate *next;
	size_t count;
	struct buffer *buffers[CRATE_CAPACITY];
};
static_assert(sizeof(struct crate) <= SMALL_BYTES, "any buffer can be a crate");

/* The buffers of one size in one pool. */
struct slab {
	/* Others push crates, and the owner takes them all at once, so there is no ABA problem. */
	alignas(CACHE_LINE) _Atomic(struct crate *) crates;
	_Atomic uint32_t returned[PORT_LANES];

	/* The owner's. Counters wrap; only their differences matter. */
	alignas(CACHE_LINE) struct buffer **spares;
	unsigned spare_count;
	uint32_t allowance[PORT_LANES]; /* granted and not yet taken */
	uint32_t granted[PORT_LANES];
	unsigned reserve, shared, stride;
	uint8_t *first, *unused;
};

struct pool {
	struct slab slabs[POOL_CLASSES];
};

static const unsigned strides[POOL_CLASSES] = { SMALL_STRIDE, LARGE_STRIDE };

static size_t capacity(const struct pool_quota *quota, enum pool_class class)
{
	return (size_t)PORT_LANES * quota->reserve[class] + quota->shared[class];
}

static size_t spares_size(const struct pool_quota *quota, enum pool_class class)
{
	return (capacity(quota, class) * sizeof(struct buffer *) + CACHE_LINE - 1) / CACHE_LINE *
	       CACHE_LINE;
}

static size_t slab_size(const struct pool_quota *quota, enum pool_class class)
{
	return spares_size(quota, class) + capacity(quota, class) * strides[class];
}

size_t pool_size(const struct pool_quota *quota)
{
	return sizeof(struct pool) + slab_size(quota, POOL_SMALL) + slab_size(quota, POOL_LARGE);
}

struct pool *pool_init(void *memory, const struct pool_quota *quota)
{
	struct pool *pool = memory;
	uint8_t *at = (uint8_t *)(pool + 1);

	for (enum pool_class class = 0; class < POOL_CLASSES; class ++) {
		pool->slabs[class] = (struct slab){
			.spares = (struct buffer **)at,
			.reserve = quota->reserve[class],
			.shared = quota->shared[class],
			.stride = strides[class],
			.first = at + spares_size(quota, class),
			.unused = at + spares_size(quota, class),
		};
		at += slab_size(quota, class);
	}
	return pool;
}

/* Lets a lane take what is left of its reserve, and some of the shared part. */
static bool grant(struct slab *slab, unsigned lane)
{
	unsigned shared_left = slab->shared;
	unsigned reserve_left = 0;

	for (unsigned each = 0; each < PORT_LANES; each++) {
		uint32_t held = slab->granted[each] -
				atomic_load_explicit(&slab->returned[each], memory_order_acquire);

		if (held > slab->reserve)
			shared_left -= held - slab->reserve;
		else if (each == lane)
			reserve_left = slab->reserve - held;
	}
	slab->allowance[lane] =
		reserve_left + MIN(shared_left, slab->shared / SHARED_FRACTIONS + 1);
	slab->granted[lane] += slab->allowance[lane];
	return slab->allowance[lane] != 0;
}

/* Prefers buffers that have come home to new ones, so that only the working set is ever touched. */
static void restock(struct slab *slab)
{
	struct crate *crate = atomic_exchange_explicit(&slab->crates, NULL, memory_order_acquire);

	for (; crate; crate = crate->next) {
		memcpy(&slab->spares[slab->spare_count], crate->buffers,
		       crate->count * sizeof(void *));
		slab->spare_count += crate->count;
		slab->spares[slab->spare_count++] = owner_of(crate, struct buffer, bytes);
	}
	if (!slab->spare_count) {
		slab->spares[slab->spare_count++] = (struct buffer *)slab->unused;
		slab->unused += slab->stride;
	}
}

uint8_t *pool_take(struct pool *pool, unsigned vl, unsigned size)
{
	struct slab *slab = &pool->slabs[size <= SMALL_BYTES ? POOL_SMALL : POOL_LARGE];
	unsigned lane = lane_index(vl);

	if (unlikely(!slab->allowance[lane]) && !grant(slab, lane))
		return NULL;
	slab->allowance[lane]--;
	if (unlikely(!slab->spare_count))
		restock(slab);

	struct buffer *buffer = slab->spares[--slab->spare_count];

	if (slab->spare_count >= PREFETCH_AHEAD) {
		const uint8_t *later = (uint8_t *)slab->spares[slab->spare_count - PREFETCH_AHEAD];

		__builtin_prefetch(later, 1);
		__builtin_prefetch(later + CACHE_LINE, 1);
	}
	*buffer = (struct buffer){ .home = slab, .lane = (uint8_t)lane };
	return buffer->bytes;
}

void pool_share(const struct pkt *pkt, unsigned copies)
{
	atomic_fetch_add_explicit(&buffer_of(pkt)->other_handles, copies, memory_order_relaxed);
}

bool pool_is_shared(const struct pkt *pkt)
{
	return atomic_load_explicit(&buffer_of(pkt)->other_handles, memory_order_acquire) != 0;
}

static bool is_last_handle(struct buffer *buffer)
{
	return likely(!atomic_load_explicit(&buffer->other_handles, memory_order_acquire)) ||
	       !atomic_fetch_sub_explicit(&buffer->other_handles, 1, memory_order_acq_rel);
}

static struct crate *crate_in(struct buffer *carrier)
{
	return (struct crate *)carrier->bytes;
}

/* The count follows the crate, so the owner never counts on a buffer that is not yet home. */
static void send_home(struct buffer *carrier, size_t others)
{
	struct slab *slab = carrier->home;
	struct crate *crate = crate_in(carrier);
	_Atomic uint32_t *returned = &slab->returned[carrier->lane];

	crate->count = others;
	crate->next = atomic_load_explicit(&slab->crates, memory_order_relaxed);
	while (!atomic_compare_exchange_weak_explicit(&slab->crates, &crate->next, crate,
						      memory_order_release, memory_order_relaxed))
		continue;
	atomic_fetch_add_explicit(returned, (uint32_t)others + 1, memory_order_release);
}

void pool_release(const struct pkt *pkts, unsigned count)
{
	struct buffer *carrier = NULL;
	size_t others = 0;

	for (unsigned i = 0; i < count; i++) {
		struct buffer *buffer = buffer_of(&pkts[i]);

		if (!is_last_handle(buffer))
			continue;
		if (carrier && buffer->home == carrier->home && buffer->lane == carrier->lane &&
		    others < CRATE_CAPACITY) {
			crate_in(carrier)->buffers[others++] = buffer;
			continue;
		}
		if (carrier)
			send_home(carrier, others);
		carrier = buffer;
		others = 0;
	}
	if (carrier)
		send_home(carrier, others);
}

static unsigned count_at_home(const struct slab *slab)
{
	unsigned count = slab->spare_count;

	for (const struct crate *crate = atomic_load(&slab->crates); crate; crate = crate->next)
		count += crate->count + 1;
	return count;
}

unsigned pool_count_lost(const struct pool *pool, GHashTable *handles)
{
	int lost = 0;

	for (const struct slab *slab = pool->slabs; slab < pool->slabs + POOL_CLASSES; slab++) {
		for (const uint8_t *at = slab->first; at < slab->unused; at += slab->stride)
			lost += !g_hash_table_contains(handles, at);
		lost -= (int)count_at_home(slab);
	}
	return (unsigned)MAX(lost, 0);
}

static void rebuild_slab(struct slab *slab, GHashTable *handles)
{
	atomic_store(&slab->crates, NULL);
	slab->spare_count = 0;
	for (unsigned lane = 0; lane < PORT_LANES; lane++)
		slab->returned[lane] = slab->granted[lane] = slab->allowance[lane] = 0;
	for (uint8_t *at = slab->first; at < slab->unused; at += slab->stride) {
		struct buffer *buffer = (struct buffer *)at;
		unsigned count = GPOINTER_TO_UINT(g_hash_table_lookup(handles, buffer));

		if (count) {
			atomic_store(&buffer->other_handles, count - 1);
			slab->granted[buffer->lane]++;
		} else {
			slab->spares[slab->spare_count++] = buffer;
		}
	}
}

void pool_rebuild(struct pool *pool, GHashTable *handles)
{
	for (enum pool_class class = 0; class < POOL_CLASSES; class ++)
		rebuild_slab(&pool->slabs[class], handles);
}
