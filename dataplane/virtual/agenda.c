#include "dataplane/virtual/agenda.h"

#include <glib.h>

#include "dataplane/base/scout.h"

enum {
	FIRST_CAPACITY = 16,
	FETCH_AHEAD_EVENTS = 32,
};

static bool is_earlier(struct agenda_entry a, struct agenda_entry b)
{
	return a.when_ps != b.when_ps ? a.when_ps < b.when_ps : a.line->rank > b.line->rank;
}

static void sift_up(struct agenda *agenda, unsigned place, struct agenda_entry entry)
{
	for (; place && is_earlier(entry, agenda->heap[(place - 1) / 2]); place = (place - 1) / 2)
		agenda->heap[place] = agenda->heap[(place - 1) / 2];
	agenda->heap[place] = entry;
}

static void replace_first(struct agenda *agenda, struct agenda_entry entry)
{
	struct agenda_entry *heap = agenda->heap;
	unsigned place = 0;

	for (unsigned child = 1; child < agenda->count; child = 2 * place + 1) {
		if (child + 1 < agenda->count && is_earlier(heap[child + 1], heap[child]))
			child++;
		if (!is_earlier(heap[child], entry))
			break;
		heap[place] = heap[child];
		place = child;
	}
	heap[place] = entry;
}

/* The link to the line of that rank, or the one that ends its bucket. */
static struct event_line **find_line(struct agenda *agenda, uint64_t rank)
{
	uint64_t hash = rank * UINT64_C(0x9e3779b97f4a7c15);
	struct event_line **link = &agenda->buckets[hash >> (64 - AGENDA_BUCKET_BITS)];

	while (*link && (*link)->rank != rank)
		link = &(*link)->next;
	return link;
}

static struct event_line *take_spare_line(struct agenda *agenda)
{
	struct event_line *line = agenda->spare;

	if (line) {
		agenda->spare = g_steal_pointer(&line->next);
		line->head = line->scouted = 0;
		return line;
	}
	agenda->heap = g_renew(struct agenda_entry, agenda->heap, ++agenda->capacity);
	line = g_new(struct event_line, 1);
	*line = (struct event_line){ .ring = g_new(struct event, FIRST_CAPACITY),
				     .mask = FIRST_CAPACITY - 1 };
	return line;
}

static void close_line(struct agenda *agenda, struct event_line *line)
{
	*find_line(agenda, line->rank) = line->next;
	line->next = agenda->spare;
	agenda->spare = line;
}

/* The part that had wrapped round moves behind the rest. */
static void grow(struct event_line *line)
{
	unsigned capacity = line->mask + 1;

	line->head &= line->mask;
	line->ring = g_renew(struct event, line->ring, 2 * (size_t)capacity);
	memcpy(line->ring + capacity, line->ring, line->head * sizeof(*line->ring));
	line->mask = 2 * capacity - 1;
}

struct event *agenda_add(struct agenda *agenda, enum event_kind kind, ps_t now_ps, ps_t delay_ps)
{
	uint64_t rank = (delay_ps + 1) * EVENT_KINDS - kind;
	struct event_line **link = find_line(agenda, rank);
	struct event_line *line = *link;

	if (!line) {
		line = *link = take_spare_line(agenda);
		line->kind = kind;
		line->rank = rank;
		sift_up(agenda, agenda->count++, (struct agenda_entry){ now_ps + delay_ps, line });
	} else if (unlikely(line->count > line->mask)) {
		grow(line);
	}

	struct event *event = event_line_at(line, line->count++);

	scout_fetch(event_line_at(line, line->count + FETCH_AHEAD_EVENTS));
	event->when_ps = now_ps + delay_ps;
	return event;
}

void agenda_pop(struct agenda *agenda)
{
	struct event_line *line = agenda->heap[0].line;

	line->head++;
	line->scouted -= line->scouted > 0;
	if (!--line->count) {
		close_line(agenda, line);
		replace_first(agenda, agenda->heap[--agenda->count]);
	} else if (event_line_at(line, 0)->when_ps != agenda->heap[0].when_ps) {
		replace_first(agenda,
			      (struct agenda_entry){ event_line_at(line, 0)->when_ps, line });
	}
}

void agenda_remove_if(struct agenda *agenda,
		      bool (*takes)(enum event_kind kind, const struct event *event, void *context),
		      void *context)
{
	unsigned line_count = agenda->count;

	agenda->count = 0;
	for (unsigned place = 0; place < line_count; place++) {
		struct event_line *line = agenda->heap[place].line;
		unsigned kept = 0;

		for (unsigned i = 0; i < line->count; i++)
			if (!takes(line->kind, event_line_at(line, i), context))
				*event_line_at(line, kept++) = *event_line_at(line, i);
		line->count = kept;
		if (kept)
			sift_up(agenda, agenda->count++,
				(struct agenda_entry){ event_line_at(line, 0)->when_ps, line });
		else
			close_line(agenda, line);
	}
}

void agenda_clear(struct agenda *agenda)
{
	assert(!agenda->count);
	while (agenda->spare) {
		struct event_line *line = take_spare_line(agenda);

		g_free(line->ring);
		g_free(line);
	}
	g_free(agenda->heap);
	*agenda = (struct agenda){ 0 };
}
