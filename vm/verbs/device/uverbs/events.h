/*
 * A descriptor from which a program reads events: a completion channel, or its asynchronous events.
 * It is a pipe, so that read(), poll() and O_NONBLOCK need no help from the shim.
 */
#pragma once

#include "dataplane/live/worker.h"

struct event_queue {
	struct worker *worker;
	int fd; /* the end to write to; -1 once it is closed */
	ino_t inode;
	unsigned event_size;
	GByteArray *backlog; /* what the pipe has had no room for */
	struct timer retry;
};

/*
 * Each event starts with a uint64_t, the program's own name for what it is about. Returns the
 * program's end, or -1 and sets errno.
 */
int event_queue_open(struct event_queue *queue, struct worker *worker, unsigned event_size);
void event_queue_close(struct event_queue *queue);

/* False if it was dropped: the queue is closed, or a great many events are unread. */
bool event_queue_add(struct event_queue *queue, const void *event);
/* Takes back the unread events about `subject`, and returns how many there were. */
unsigned event_queue_purge(struct event_queue *queue, uint64_t subject);
