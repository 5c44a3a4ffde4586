/*
 * What is under way on the cables, in order of time. A fabric has few different delays, and events
 * that wait equally long come due in the order in which they were added. So each delay has a plain
 * first-in, first-out line, and only the heads of the lines are sorted.
 */
#pragma once

#include "dataplane/link/port.h"

/* Of events that are due together, the one added first comes first, and then this order holds. */
enum event_kind {
	EVENT_FLOW_CONTROL, /* reaches the port */
	EVENT_PACKET,	    /* likewise */
	EVENT_SENT,	    /* the last byte of a packet has left the port */
	EVENT_KINDS,
};

struct event {
	ps_t when_ps;
	struct port *port;
	union {
		struct pkt pkt; /* of EVENT_SENT, its bytes may be gone */
		struct flow_control update;
	};
};

/* Events of one kind and one delay. */
struct event_line {
	struct event *ring;
	unsigned mask, head, count;
	unsigned scouted; /* how many of the first events a scout has been ahead of */
	enum event_kind kind;
	/* Stands for both. Of two heads that are due together, the higher goes first. */
	uint64_t rank;
	struct event_line *next; /* in its bucket, or among the spare ones */
};

enum {
	AGENDA_BUCKET_BITS = 8
};

/* Zeroed, it is empty. */
struct agenda {
	/* A binary heap of the lines that have events. */
	struct agenda_entry {
		ps_t when_ps;
		struct event_line *line;
	} * heap;
	unsigned count, capacity;
	struct event_line *spare, *buckets[1 << AGENDA_BUCKET_BITS];
};

/* It must be empty. */
void agenda_clear(struct agenda *agenda);

/* Returns the event with its time set, to be filled in. `now_ps` must never go back. */
struct event *agenda_add(struct agenda *agenda, enum event_kind kind, ps_t now_ps, ps_t delay_ps);

/* PS_NEVER if it is empty. */
static inline ps_t agenda_deadline(const struct agenda *agenda)
{
	return agenda->count ? agenda->heap[0].when_ps : PS_NEVER;
}

/* The line whose head is the earliest event. */
static inline struct event_line *agenda_first_line(const struct agenda *agenda)
{
	return agenda->heap[0].line;
}

static inline struct event *event_line_at(const struct event_line *line, unsigned index)
{
	return &line->ring[(line->head + index) & line->mask];
}

/* Removes the earliest event. */
void agenda_pop(struct agenda *agenda);

/* Shows every event to `takes`, which must not add any, and removes those for which it is true. */
void agenda_remove_if(struct agenda *agenda,
		      bool (*takes)(enum event_kind kind, const struct event *event, void *context),
		      void *context);
