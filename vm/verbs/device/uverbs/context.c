#include <errno.h>
#include <fcntl.h>

#include "vm/verbs/device/uverbs/cq.h"

static void close_events(struct uverbs_context *context)
{
	if (context->events.fd >= 0)
		worker_unwatch(uverbs_worker(context), context->events.fd, &context->events_watch);
	event_queue_close(&context->events);
}

static void notice_events_closed(struct watch *watch)
{
	close_events(owner_of(watch, struct uverbs_context, events_watch));
}

static size_t read_memory(struct memory *memory, const struct iovec *buffers, unsigned buffer_count,
			  const struct iovec *ranges, unsigned range_count)
{
	const struct uverbs_context *context = owner_of(memory, struct uverbs_context, memory);

	return program_gather(context->file.program, buffers, buffer_count, ranges, range_count);
}

static size_t write_memory(struct memory *memory, const struct iovec *buffers,
			   unsigned buffer_count, const struct iovec *ranges, unsigned range_count)
{
	struct uverbs_context *context = owner_of(memory, struct uverbs_context, memory);

	/* First, since a program that spins may see the bytes and post before the copy returns. */
	uverbs_doorbell_note_write(context);
	return program_scatter(context->file.program, buffers, buffer_count, ranges, range_count);
}

static struct uverbs_context *context_new(struct uverbs_device *device)
{
	static const struct memory_ops memory_ops = { read_memory, write_memory };
	struct uverbs_context *context = g_new(struct uverbs_context, 1);

	*context = (struct uverbs_context){
		.device = device,
		.memory.ops = &memory_ops,
		.rings.fd = -1,
		.doorbell.wake_fd = -1,
		.events.fd = -1,
		.events_watch.ready = notice_events_closed,
	};
	for (enum object_kind kind = 0; kind < OBJECT_KINDS; kind++)
		context->tables[kind] = (struct handle_table){
			.objects = g_ptr_array_new(),
			.free_handles = g_array_new(false, false, sizeof(uint32_t)),
		};
	TAILQ_INSERT_TAIL(&device->contexts, context, link);
	return context;
}

static bool give_rings(struct uverbs_context *context, struct device_call *call)
{
	int copy =
		ring_file_open(&context->rings) ? fcntl(context->rings.fd, F_DUPFD_CLOEXEC, 0) : -1;

	if (copy >= 0)
		device_call_give(call, copy, 0);
	return copy >= 0;
}

int uverbs_context_open(struct uverbs_device *device, struct device_call *call,
			struct device_file **file)
{
	struct uverbs_context *context = context_new(device);

	if (!give_rings(context, call) || !uverbs_doorbell_open(context, call)) {
		int result = device_call_refuse(call, errno, "cannot open %s", device->name);

		uverbs_context_close(&context->file);
		return result;
	}
	*file = &context->file;
	return 0;
}

void uverbs_context_close(struct device_file *file)
{
	struct uverbs_context *context = uverbs_context_of(file);

	uverbs_end_search(context);
	close_events(context);
	uverbs_close_channels(context);
	for (enum object_kind kind = 0; kind < OBJECT_KINDS; kind++)
		for (uint32_t handle = 0; handle < uverbs_handle_end(context, kind); handle++)
			if (uverbs_object_at(context, kind, handle))
				uverbs_free(uverbs_object_at(context, kind, handle));
	for (enum object_kind kind = 0; kind < OBJECT_KINDS; kind++) {
		g_ptr_array_unref(context->tables[kind].objects);
		g_array_unref(context->tables[kind].free_handles);
	}
	uverbs_doorbell_close(context);
	if (context->rings.fd >= 0)
		close(context->rings.fd);
	TAILQ_REMOVE(&context->device->contexts, context, link);
	g_free(context);
}

int uverbs_get_context(struct uverbs_call *call)
{
	struct uverbs_context *context = call->context;
	struct ib_uverbs_get_context_resp *response = call->response;

	if (context->is_started)
		return uverbs_refuse(call, EINVAL, "the file already has a context");

	int fd = event_queue_open(&context->events, uverbs_worker(context),
				  sizeof(struct ib_uverbs_async_event_desc));

	if (fd < 0)
		return uverbs_refuse(call, errno, "cannot make a descriptor for events");
	worker_watch(uverbs_worker(context), context->events.fd, WATCH_LEVEL,
		     &context->events_watch, NULL);
	device_call_give(call->system_call, fd,
			 call->response_address +
				 offsetof(struct ib_uverbs_get_context_resp, async_fd));
	response->num_comp_vectors = UVERBS_COMPLETION_VECTORS;
	context->is_started = true;
	return 0;
}

bool uverbs_report(struct uverbs_context *context, uint64_t subject, enum ibv_event_type event)
{
	return event_queue_add(&context->events, &(struct ib_uverbs_async_event_desc){
							 .element = subject, .event_type = event });
}

void uverbs_report_on(struct uverbs_object *object, enum ibv_event_type event)
{
	object->event_count += uverbs_report(object->context, object->user_handle, event);
}
