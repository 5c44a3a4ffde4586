#include "dataplane/base/timer.h"

#include <glib.h>

/* The `place` of a timer that is in the front. */
#define IN_FRONT UINT_MAX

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

static void add_to_heap(struct timer_heap *heap, struct timer_entry entry)
{
	if (++heap->count >= heap->capacity) {
		heap->capacity = MAX(64, 2 * heap->capacity);
		heap->entries = g_renew(struct timer_entry, heap->entries, heap->capacity);
	}
	sift(heap, heap->count, entry);
}

static void leave_front(struct timer_heap *heap, const struct timer *timer)
{
	unsigned place = 0;

	while (heap->front[place].timer != timer)
		place++;
	for (heap->front_count--; place < heap->front_count; place++)
		heap->front[place] = heap->front[place + 1];
}

/* A front that is then too full gives its latest timer to the heap. */
static void add_to_front(struct timer_heap *heap, struct timer_entry entry)
{
	unsigned place = heap->front_count++;

	for (; place && is_earlier(&entry, &heap->front[place - 1]); place--)
		heap->front[place] = heap->front[place - 1];
	heap->front[place] = entry;
	entry.timer->place = IN_FRONT;
	if (heap->front_count > TIMER_FRONT_MAX)
		add_to_heap(heap, heap->front[--heap->front_count]);
}

void timer_start(struct timer_heap *heap, struct timer *timer, ps_t when_ps)
{
	const struct timer_entry entry = { when_ps, heap->starts++, timer };

	timer_stop(heap, timer);
	if (when_ps == PS_NEVER)
		return;
	if (heap->count && !is_earlier(&entry, &heap->entries[1]))
		add_to_heap(heap, entry);
	else
		add_to_front(heap, entry);
}

void timer_stop(struct timer_heap *heap, struct timer *timer)
{
	unsigned place = timer->place;

	if (!place)
		return;
	timer->place = 0;
	if (place == IN_FRONT)
		leave_front(heap, timer);
	else if (place <= --heap->count)
		sift(heap, place, heap->entries[heap->count + 1]);
}

static const struct timer_entry *earliest(const struct timer_heap *heap)
{
	return heap->front_count ? &heap->front[0] : &heap->entries[1];
}

ps_t timer_heap_deadline(const struct timer_heap *heap)
{
	return timer_heap_count(heap) ? earliest(heap)->when_ps : PS_NEVER;
}

void timer_heap_fire(struct timer_heap *heap)
{
	struct timer *timer = earliest(heap)->timer;

	timer_stop(heap, timer);
	timer->fire(timer);
}

void timer_heap_clear(struct timer_heap *heap)
{
	g_free(heap->entries);
	*heap = (struct timer_heap){ 0 };
}
