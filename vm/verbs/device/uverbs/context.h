/* One open uverbs file: a program's objects on one adapter, and its doorbell. */
#pragma once

#include "dataplane/transport/memory.h"
#include "vm/verbs/device/uverbs/device.h"
#include "vm/verbs/device/uverbs/events.h"
#include "vm/verbs/device/uverbs/ring.h"
#include "vm/verbs/protocol.h"

/* The first member of whatever has a handle. */
struct uverbs_object {
	struct uverbs_context *context;
	enum object_kind kind;
	uint32_t handle;
	unsigned users; /* objects that must be destroyed before it */
	/* Of a queue pair, SRQ or CQ: the program's name for it, and the events sent about it. */
	uint64_t user_handle;
	unsigned event_count;
};

struct handle_table {
	GPtrArray *objects; /* by handle; NULL where there is none */
	GArray *free_handles;
};

struct uverbs_doorbell {
	struct verbs_doorbell *shared;
	int wake_fd;
	struct watch watch;
	struct poller poller;
	ps_t rung_ps;
	bool has_completed; /* since the program's nap was last ended */
};

struct uverbs_context {
	struct device_file file;
	struct uverbs_device *device;
	TAILQ_ENTRY(uverbs_context) link;

	struct memory memory; /* the program's, with each write noted in the doorbell */
	struct ring_file rings;
	struct uverbs_doorbell doorbell;
	bool is_started; /* by GET_CONTEXT */
	struct event_queue events;
	struct watch events_watch;
	struct handle_table tables[OBJECT_KINDS];
	LIST_HEAD(, uverbs_channel) channels;
	unsigned failed_qps;
	struct uverbs_search *search; /* for a LID, while a command waits for one */
};

static inline struct uverbs_context *uverbs_context_of(struct device_file *file)
{
	return owner_of(file, struct uverbs_context, file);
}

static inline struct worker *uverbs_worker(const struct uverbs_context *context)
{
	return verbs_host_worker(context->device->host);
}

/* Above every handle in use. */
static inline uint32_t uverbs_handle_end(const struct uverbs_context *context,
					 enum object_kind kind)
{
	return context->tables[kind].objects->len;
}

/* NULL if there is none. */
static inline void *uverbs_object_at(const struct uverbs_context *context, enum object_kind kind,
				     uint32_t handle)
{
	return handle < uverbs_handle_end(context, kind)
		       ? context->tables[kind].objects->pdata[handle]
		       : NULL;
}

int uverbs_context_open(struct uverbs_device *device, struct device_call *call,
			struct device_file **file);
void uverbs_context_close(struct device_file *file);

/* An asynchronous event about a port's number or an object's user handle. False if dropped. */
bool uverbs_report(struct uverbs_context *context, uint64_t subject, enum ibv_event_type event);
void uverbs_report_on(struct uverbs_object *object, enum ibv_event_type event);

/* doorbell.c. Opening gives the call its two descriptors; it sets errno when it fails. */
bool uverbs_doorbell_open(struct uverbs_context *context, struct device_call *call);
void uverbs_doorbell_close(struct uverbs_context *context);
/* Answers it. True if requests are waiting that were posted before the next command. */
bool uverbs_doorbell_catch_up(struct device_file *file);
void uverbs_doorbell_note_completion(struct uverbs_context *context);
void uverbs_doorbell_note_write(struct uverbs_context *context);
