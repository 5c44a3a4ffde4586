#include "dataplane/base/timer.h"

#include <glib.h>

/* The key lives in the heap, not in the timer, so that sifting stays within one array. */
struct timer_entry {
	ps_t when_ps;
	uint64_t order;
	struct timer *timer;
};

static bool is_earlier(const struct timer_entry *a, const struct timer_entry *b)
{
	return a->when_ps != b->when_ps ? a->when_ps < b->when_ps : a->order < b->order;
}

static void put(struct timer_heap *heap, unsigned place, struct timer_entry entry)
{
	heap->entries[place] = entry;
	entry.timer->place = place;
}

/* Puts `entry` where it belongs, starting from the hole at `place`. */
static void sift(struct timer_heap *heap, unsigned place, struct timer_entry entry)
{
	const struct timer_entry *entries = heap->entries;

	for (; place > 1 && is_earlier(&entry, &entries[place / 2]); place /= 2)
		put(heap, place, entries[place / 2]);
	for (unsigned child = 2 * place; child <= heap->count; child = 2 * place) {
		if (child < heap->count && is_earlier(&entries[child + 1], &entries[child]))
			child++;
		if (!is_earlier(&entries[child], &entry))
			break;
		put(heap, place, entries[child]);
		place = child;
	}
	put(heap, place, entry);
}

void timer_start(struct timer_heap *heap, struct timer *timer, ps_t when_ps)
{
	if (when_ps == PS_NEVER) {
		timer_stop(heap, timer);
		return;
	}
	if (!timer_is_running(timer)) {
		timer->place = ++heap->count;
		if (heap->count >= heap->capacity) {
			heap->capacity = MAX(64, 2 * heap->capacity);
			heap->entries = g_renew(struct timer_entry, heap->entries, heap->capacity);
		}
	}
	sift(heap, timer->place, (struct timer_entry){ when_ps, heap->starts++, timer });
}

void timer_stop(struct timer_heap *heap, struct timer *timer)
{
	unsigned place = timer->place;

	if (!place)
		return;
	timer->place = 0;
	if (place <= --heap->count)
		sift(heap, place, heap->entries[heap->count + 1]);
}

ps_t timer_heap_deadline(const struct timer_heap *heap)
{
	return heap->count ? heap->entries[1].when_ps : PS_NEVER;
}

void timer_heap_fire(struct timer_heap *heap)
{
	struct timer *timer = heap->entries[1].timer;

	timer_stop(heap, timer);
	timer->fire(timer);
}

void timer_heap_clear(struct timer_heap *heap)
{
	g_free(heap->entries);
	*heap = (struct timer_heap){ 0 };
}
