/* A file's queue of events. An event counts as reported only once the program has read it. */
#include "vm/verbs/ucma/internal.h"

static void enqueue(struct ucma_file *file, struct ucma_event *event)
{
	bool was_empty = TAILQ_EMPTY(&file->events);

	TAILQ_INSERT_TAIL(&file->events, event, link);
	event->id->events_unread++;
	if (was_empty)
		file->set_readable(file, true);
}

static void dequeue(struct ucma_file *file, struct ucma_event *event)
{
	TAILQ_REMOVE(&file->events, event, link);
	event->id->events_unread--;
	if (TAILQ_EMPTY(&file->events))
		file->set_readable(file, false);
}

struct ucma_event *ucma_event_add(struct ucma_id *id, enum ucma_event_type type, int status)
{
	struct ucma_event *event = g_new0(struct ucma_event, 1);

	event->id = id;
	event->response.uid = id->uid;
	event->response.id = id->handle;
	event->response.event = type;
	event->response.status = (uint32_t)status;
	enqueue(id->file, event);
	return event;
}

static struct ucma_event *first_unread(const struct ucma_id *id)
{
	return id->events_unread ? TAILQ_FIRST(&id->file->events) : NULL;
}

/* A request that the program never saw is rejected. */
void ucma_events_discard(struct ucma_id *id, const struct ucma_membership *membership)
{
	for (struct ucma_event *event = first_unread(id), *next; event; event = next) {
		next = TAILQ_NEXT(event, link);
		if (event->id != id || (membership && event->membership != membership))
			continue;
		dequeue(id->file, event);
		if (event->request)
			ucma_id_destroy(event->request);
		g_free(event);
	}
}

void ucma_events_move(struct ucma_id *id, struct ucma_file *to)
{
	for (struct ucma_event *event = first_unread(id), *next; event; event = next) {
		next = TAILQ_NEXT(event, link);
		if (event->id != id)
			continue;
		dequeue(id->file, event);
		enqueue(to, event);
	}
}

int ucma_get_event(struct ucma_id *none, struct ucma_request *request)
{
	g_autofree struct ucma_event *event = TAILQ_FIRST(&request->file->events);

	if (!event)
		return -EAGAIN;
	dequeue(request->file, event);
	event->id->events_reported++;
	if (event->membership)
		event->membership->events_reported++;
	if (event->request) {
		event->id->backlog_room++;
		ucma_id_give(event->request, request->file);
	}
	return ucma_respond(request, request->command.get_event.response, &event->response,
			    sizeof(event->response));
}
