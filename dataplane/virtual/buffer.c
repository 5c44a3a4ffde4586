/* The buffers that the virtual-time driver lends to its nodes. */
#include "dataplane/virtual/internal.h"

/* Hollow packets' buffers are kept for the next ones, except where a sanitizer watches the heap. */
#ifdef __SANITIZE_ADDRESS__
#define KEEPS_SPARES false
#else
#define KEEPS_SPARES true
#endif

static_assert(sizeof(struct world_buffer) + PKT_HOLLOW_SIZE == CACHE_LINE,
	      "a hollow packet fills one cache line");

enum {
	SLAB_BUFFERS = 256
};

static void add_spare(struct world *world, struct world_buffer *buffer)
{
	buffer->next_spare = world->spare_buffers;
	world->spare_buffers = buffer;
}

static void add_slab(struct world *world)
{
	uint8_t *slab = g_aligned_alloc(SLAB_BUFFERS, CACHE_LINE, CACHE_LINE);

	world->slabs = g_slist_prepend(world->slabs, slab);
	for (size_t index = SLAB_BUFFERS; index--;)
		add_spare(world, (struct world_buffer *)(slab + index * CACHE_LINE));
}

static struct world_buffer *take_spare(struct world *world)
{
	if (unlikely(!world->spare_buffers))
		add_slab(world);

	struct world_buffer *buffer = world->spare_buffers;

	world->spare_buffers = buffer->next_spare;
	scout_fetch(world->spare_buffers);
	return buffer;
}

uint8_t *world_buffer_take(struct node *node, unsigned vl, unsigned size)
{
	struct world *world = world_of(node);
	bool is_kept = KEEPS_SPARES && size <= PKT_HOLLOW_SIZE;
	struct world_buffer *buffer =
		is_kept ? take_spare(world) : g_malloc(sizeof(*buffer) + size);

	*buffer = (struct world_buffer){ .handles = 1, .is_kept = is_kept };
	world->buffers_in_use++;
	return buffer->bytes;
}

void world_buffer_share(struct node *node, const struct pkt *pkt, unsigned copies)
{
	world_buffer_of(pkt)->handles += copies;
}

bool world_buffer_is_shared(const struct pkt *pkt)
{
	return world_buffer_of(pkt)->handles > 1;
}

void world_buffer_release(struct node *node, const struct pkt *pkts, unsigned count)
{
	struct world *world = world_of(node);

	for (unsigned i = 0; i < count; i++) {
		struct world_buffer *buffer = world_buffer_of(&pkts[i]);

		if (--buffer->handles)
			continue;
		world->buffers_in_use--;
		if (buffer->is_kept)
			add_spare(world, buffer);
		else
			g_free(buffer);
	}
}
