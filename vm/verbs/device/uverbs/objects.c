/* Handles. Each kind of object has its own, which are dense, so a queue pair's is its doorbell. */
#include <errno.h>

#include "vm/verbs/device/uverbs/commands.h"

static const struct {
	const char *name;
	unsigned limit; /* on one adapter */
	uverbs_clearer *clear;
} kinds[OBJECT_KINDS] = {
	[OBJECT_AH] = { "address handle", UVERBS_AHS_MAX, uverbs_clear_ah },
	[OBJECT_MW] = { "memory window", UVERBS_MWS_MAX, uverbs_clear_region },
	[OBJECT_QP] = { "queue pair", UVERBS_QPS_MAX, uverbs_clear_qp },
	[OBJECT_SRQ] = { "shared receive queue", UVERBS_SRQS_MAX, uverbs_clear_srq },
	[OBJECT_CQ] = { "completion queue", UVERBS_CQS_MAX, uverbs_clear_cq },
	[OBJECT_MR] = { "memory region", UVERBS_MRS_MAX, uverbs_clear_region },
	[OBJECT_PD] = { "protection domain", UVERBS_PDS_MAX, NULL },
};

static int refuse_handle(const struct uverbs_call *call, int error_number, enum object_kind kind,
			 uint32_t handle)
{
	return uverbs_refuse(call, error_number, "no %s has the handle %u", kinds[kind].name,
			     handle);
}

void *uverbs_find(const struct uverbs_call *call, enum object_kind kind, uint32_t handle)
{
	void *object = uverbs_object_at(call->context, kind, handle);

	if (!object)
		refuse_handle(call, EINVAL, kind, handle);
	return object;
}

static uint32_t take_handle(struct handle_table *table)
{
	GArray *free_handles = table->free_handles;

	if (!free_handles->len) {
		g_ptr_array_add(table->objects, NULL);
		return table->objects->len - 1;
	}

	uint32_t handle = g_array_index(free_handles, uint32_t, free_handles->len - 1);

	g_array_set_size(free_handles, free_handles->len - 1);
	return handle;
}

void *uverbs_new(const struct uverbs_call *call, enum object_kind kind, size_t size)
{
	struct uverbs_context *context = call->context;

	if (context->device->object_counts[kind] == kinds[kind].limit) {
		uverbs_refuse(call, ENOMEM, "the adapter already has its limit of %u %ss",
			      kinds[kind].limit, kinds[kind].name);
		return NULL;
	}

	struct uverbs_object *object = g_malloc0(size);

	*object = (struct uverbs_object){
		.context = context,
		.kind = kind,
		.handle = take_handle(&context->tables[kind]),
	};
	context->tables[kind].objects->pdata[object->handle] = object;
	context->device->object_counts[kind]++;
	return object;
}

int uverbs_abandon(struct uverbs_object *object, int result)
{
	struct handle_table *table = &object->context->tables[object->kind];

	table->objects->pdata[object->handle] = NULL;
	g_array_append_val(table->free_handles, object->handle);
	object->context->device->object_counts[object->kind]--;
	g_free(object);
	return result;
}

void uverbs_free(struct uverbs_object *object)
{
	if (kinds[object->kind].clear)
		kinds[object->kind].clear(object);
	uverbs_abandon(object, 0);
}

int uverbs_check_unused(const struct uverbs_call *call, enum object_kind kind, uint32_t handle)
{
	const struct uverbs_object *object = uverbs_object_at(call->context, kind, handle);

	if (!object)
		return refuse_handle(call, ENOENT, kind, handle);
	if (object->users)
		return uverbs_refuse(call, EBUSY, "the %s is still in use; destroy its users first",
				     kinds[kind].name);
	return 0;
}

int uverbs_destroy(const struct uverbs_call *call, enum object_kind kind, uint32_t handle,
		   uint32_t *events_read)
{
	struct uverbs_object *object = uverbs_object_at(call->context, kind, handle);
	int result = uverbs_check_unused(call, kind, handle);

	if (result < 0)
		return result;
	if (events_read && object->event_count)
		*events_read = object->event_count -
			       event_queue_purge(&call->context->events, object->user_handle);
	uverbs_free(object);
	return 0;
}
