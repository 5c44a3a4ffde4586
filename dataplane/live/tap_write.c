/* The nodes' side of a capture. It never waits: what does not fit is counted as lost. */
#include <sys/eventfd.h>

#include "dataplane/live/clock.h"
#include "dataplane/live/pool.h"
#include "dataplane/live/tap_memory.h"
#include "dataplane/node/marks.h"

/* Records that become visible together, under one time. */
struct batch {
	struct tap *tap;
	struct tap_ring *ring;
	unsigned point;
	uint64_t position, limit;
};

unsigned tap_room(const struct tap *tap, unsigned ring)
{
	const struct tap_ring *own = &tap->memory->rings[ring];

	if (!tap->memory->options.lossless)
		return UINT_MAX;

	uint64_t used = atomic_load_explicit(&own->written, memory_order_relaxed) -
			atomic_load_explicit(&own->read, memory_order_acquire);
	unsigned records = (unsigned)((TAP_RING_BYTES - used) / TAP_RECORD_MAX);

	/* One is kept back, and has room for the flow-control packets of every VL. */
	return records ? records - 1 : 0;
}

/* The reader must see that we are writing before we read the clock, or it might pass that time. */
static struct batch batch_begin(struct tap *tap, unsigned ring, unsigned point)
{
	struct tap_ring *own = &tap->memory->rings[ring];

	atomic_store(&own->writing_since_ps, tap->last_ps);
	tap->last_ps = clock_elapsed_ps(tap->memory->options.origin_ns);
	return (struct batch){
		.tap = tap,
		.ring = own,
		.point = point,
		.position = atomic_load_explicit(&own->written, memory_order_relaxed),
		.limit = atomic_load_explicit(&own->read, memory_order_acquire) + TAP_RING_BYTES,
	};
}

/* NULL if the record was lost. */
static struct tap_record *batch_add(struct batch *batch, const void *bytes, unsigned size)
{
	struct tap_memory *memory = batch->tap->memory;
	struct tap_record *record = tap_record_at(batch->ring, batch->position);

	if (batch->position + tap_record_size(size) > batch->limit) {
		atomic_fetch_add(&tap_losses(memory)[batch->point], 1);
		atomic_store(&memory->has_losses, true);
		return NULL;
	}
	batch->position += tap_record_size(size);
	*record = (struct tap_record){ .time_ps = batch->tap->last_ps,
				       .point = batch->point,
				       .size = size };
	memcpy(record->bytes, bytes, size);
	return record;
}

static void batch_end(const struct batch *batch)
{
	struct tap_memory *memory = batch->tap->memory;

	atomic_store(&batch->ring->written, batch->position);
	atomic_store_explicit(&batch->ring->writing_since_ps, PS_NEVER, memory_order_release);
	if (atomic_load(&memory->reader_asleep) && atomic_exchange(&memory->reader_asleep, false))
		eventfd_write(batch->tap->wake_fd, 1);
}

static bool is_repeat(const struct tap_options *options, const struct pkt *pkt)
{
	uint16_t mark = (uint16_t)(1u << options->number);

	return options->once && atomic_fetch_or(&buffer_of(pkt)->captured_by, mark) & mark;
}

void tap_packets(struct tap *tap, unsigned ring, unsigned point, const struct pkt *pkts,
		 unsigned count, const struct note *note)
{
	struct batch batch = batch_begin(tap, ring, point);

	for (unsigned i = 0; i < count; i++) {
		/* What a fault has struck is news, wherever else it has been seen. */
		if (is_repeat(&tap->memory->options, &pkts[i]) && !(note && note->effects))
			continue;

		struct tap_record *record = batch_add(&batch, pkts[i].bytes, pkts[i].size);

		if (!record)
			continue;
		marks_write(record->bytes, &pkts[i]);
		record->note = note ? *note : note_of(&pkts[i]);
	}
	batch_end(&batch);
}

void tap_frame(struct tap *tap, unsigned ring, unsigned point, const uint8_t *frame, unsigned size)
{
	struct batch batch = batch_begin(tap, ring, point);

	batch_add(&batch, frame, size);
	batch_end(&batch);
}

void tap_flow_control(struct tap *tap, unsigned ring, unsigned point, struct flow_control update)
{
	if (!tap->memory->options.link_packets)
		return;

	struct ib_flow_control packet = flow_control_encode(update);
	struct batch batch = batch_begin(tap, ring, point);

	batch_add(&batch, &packet, sizeof(packet));
	batch_end(&batch);
}

void tap_abandon(struct tap *tap, unsigned ring)
{
	atomic_store(&tap->memory->rings[ring].writing_since_ps, PS_NEVER);
}
