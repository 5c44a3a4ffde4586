#include "vm/verbs/device/uverbs/events.h"

#include <fcntl.h>
#include <limits.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
	BACKLOG_BYTES_MAX = 1 << 22
};

#define RETRY_PS (20 * PS_PER_MS)

/* A write of up to PIPE_BUF bytes is whole or nothing, so no event is ever split. */
static void flush(struct event_queue *queue)
{
	struct driver *driver = worker_driver(queue->worker);
	GByteArray *backlog = queue->backlog;
	unsigned sent = 0;

	while (sent < backlog->len) {
		ssize_t size =
			write(queue->fd, backlog->data + sent, MIN(backlog->len - sent, PIPE_BUF));

		if (size <= 0)
			break;
		sent += (unsigned)size;
	}
	if (sent)
		g_byte_array_remove_range(backlog, 0, sent);
	timer_start(&driver->timers, &queue->retry,
		    backlog->len ? driver->now_ps + RETRY_PS : PS_NEVER);
}

static void retry(struct timer *timer)
{
	flush(owner_of(timer, struct event_queue, retry));
}

int event_queue_open(struct event_queue *queue, struct worker *worker, unsigned event_size)
{
	struct stat status;
	int ends[2];

	assert(PIPE_BUF % event_size == 0);
	if (pipe2(ends, O_CLOEXEC) < 0)
		return -1;
	fcntl(ends[1], F_SETFL, O_NONBLOCK);
	fstat(ends[1], &status);
	*queue = (struct event_queue){
		.worker = worker,
		.fd = ends[1],
		.inode = status.st_ino,
		.event_size = event_size,
		.backlog = g_byte_array_new(),
		.retry.fire = retry,
	};
	return ends[0];
}

void event_queue_close(struct event_queue *queue)
{
	if (queue->fd < 0)
		return;
	timer_stop(&worker_driver(queue->worker)->timers, &queue->retry);
	g_byte_array_unref(queue->backlog);
	close(g_steal_fd(&queue->fd));
}

bool event_queue_add(struct event_queue *queue, const void *event)
{
	if (queue->fd < 0 || queue->backlog->len >= BACKLOG_BYTES_MAX)
		return false;
	g_byte_array_append(queue->backlog, event, queue->event_size);
	flush(queue);
	return true;
}

/*
 * Moves what is in the pipe to the front of the backlog. We hold no reading end for longer than
 * this, so that the pipe tells us when the program closes its own.
 */
static void take_back(struct event_queue *queue)
{
	int waiting = 0;

	if (ioctl(queue->fd, FIONREAD, &waiting) < 0 || waiting <= 0)
		return;

	g_autofree char *path = g_strdup_printf("/proc/self/fd/%d", queue->fd);
	g_autofree uint8_t *events = g_malloc((size_t)waiting);
	int fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);

	if (fd < 0)
		return;

	ssize_t size = read(fd, events, (size_t)waiting);

	close(fd);
	if (size > 0)
		g_byte_array_prepend(queue->backlog, events,
				     (unsigned)size - (unsigned)size % queue->event_size);
}

unsigned event_queue_purge(struct event_queue *queue, uint64_t subject)
{
	if (queue->fd < 0)
		return 0;
	take_back(queue);

	GByteArray *backlog = queue->backlog;
	unsigned kept = 0, size = backlog->len;

	for (unsigned next = 0; next < size; next += queue->event_size) {
		if (memcmp(backlog->data + next, &subject, sizeof(subject)) != 0) {
			memmove(backlog->data + kept, backlog->data + next, queue->event_size);
			kept += queue->event_size;
		}
	}
	g_byte_array_set_size(backlog, kept);
	flush(queue);
	return (size - kept) / queue->event_size;
}
