/* The reader's side of a capture: merges the writers' rings in time order. */
#include <sys/eventfd.h>

#include "dataplane/live/clock.h"
#include "dataplane/live/tap_memory.h"

struct cursor {
	struct tap_ring *ring;
	uint64_t position, end;
};

/* Every record from before this time is already in its ring. */
static ps_t horizon_ps(struct tap_memory *memory)
{
	ps_t horizon = clock_elapsed_ps(memory->options.origin_ns);

	for (unsigned ring = 0; ring < memory->options.ring_count; ring++) {
		ps_t since_ps = atomic_load(&memory->rings[ring].writing_since_ps);

		horizon = MIN(horizon, since_ps);
	}
	return horizon;
}

static ps_t next_time_ps(const struct cursor *cursor)
{
	if (cursor->position == cursor->end)
		return PS_NEVER;
	return tap_record_at(cursor->ring, cursor->position)->time_ps;
}

/* Passes on the records of one batch, which have one time. */
static size_t read_batch(struct cursor *cursor, struct tap_reader *reader)
{
	uint64_t start = cursor->position;

	for (ps_t time_ps = next_time_ps(cursor); next_time_ps(cursor) == time_ps;) {
		const struct tap_record *record = tap_record_at(cursor->ring, cursor->position);

		reader->record(reader, record);
		cursor->position += tap_record_size(record->size);
	}
	atomic_store_explicit(&cursor->ring->read, cursor->position, memory_order_release);
	return cursor->position - start;
}

static struct cursor *earliest(struct cursor *cursors, unsigned count, ps_t before_ps)
{
	struct cursor *found = NULL;

	for (unsigned i = 0; i < count; i++) {
		if (next_time_ps(&cursors[i]) < before_ps) {
			before_ps = next_time_ps(&cursors[i]);
			found = &cursors[i];
		}
	}
	return found;
}

static void report_losses(struct tap_memory *memory, struct tap_reader *reader)
{
	if (!atomic_exchange(&memory->has_losses, false))
		return;
	for (unsigned point = 0; point < memory->options.point_count; point++) {
		uint64_t count = atomic_exchange(&tap_losses(memory)[point], 0);

		if (count)
			reader->lost(reader, point, count);
	}
}

size_t tap_read(struct tap *tap, struct tap_reader *reader, bool is_last)
{
	struct tap_memory *memory = tap->memory;
	ps_t before_ps = is_last ? PS_NEVER : horizon_ps(memory);
	g_autofree struct cursor *cursors = g_new(struct cursor, memory->options.ring_count);
	unsigned count = 0;
	size_t bytes = 0;

	for (unsigned i = 0; i < memory->options.ring_count; i++) {
		struct tap_ring *ring = &memory->rings[i];

		cursors[count] = (struct cursor){ ring, atomic_load(&ring->read),
						  atomic_load(&ring->written) };
		count += cursors[count].position != cursors[count].end;
	}
	for (struct cursor *cursor; (cursor = earliest(cursors, count, before_ps));)
		bytes += read_batch(cursor, reader);
	report_losses(memory, reader);
	return bytes;
}

bool tap_fall_asleep(struct tap *tap)
{
	struct tap_memory *memory = tap->memory;
	eventfd_t wakes;

	eventfd_read(tap->wake_fd, &wakes);
	atomic_store(&memory->reader_asleep, true);
	for (unsigned i = 0; i < memory->options.ring_count; i++) {
		if (atomic_load(&memory->rings[i].written) != atomic_load(&memory->rings[i].read)) {
			atomic_store(&memory->reader_asleep, false);
			return false;
		}
	}
	return true;
}

int tap_wake_fd(const struct tap *tap)
{
	return tap->wake_fd;
}
