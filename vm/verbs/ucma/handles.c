/* The small numbers by which programs know ids and memberships. */
#include <assert.h>

#include "vm/verbs/ucma/internal.h"

enum {
	HANDLES_MAX = 1 << 18
};

bool ucma_handle_add(struct ucma_handles *handles, void *object, uint32_t *handle)
{
	GArray *unused = handles->unused;

	if (unused->len) {
		*handle = g_array_index(unused, uint32_t, unused->len - 1);
		g_array_set_size(unused, unused->len - 1);
		handles->objects->pdata[*handle] = object;
		return true;
	}
	if (handles->objects->len == HANDLES_MAX)
		return false;
	*handle = handles->objects->len;
	g_ptr_array_add(handles->objects, object);
	return true;
}

void *ucma_handle_find(const struct ucma_handles *handles, uint32_t handle)
{
	return handle < handles->objects->len ? handles->objects->pdata[handle] : NULL;
}

void ucma_handle_remove(struct ucma_handles *handles, uint32_t handle)
{
	handles->objects->pdata[handle] = NULL;
	g_array_append_val(handles->unused, handle);
}

struct ucma_handles ucma_handles_new(void)
{
	return (struct ucma_handles){ g_ptr_array_new(),
				      g_array_new(false, false, sizeof(uint32_t)) };
}

void ucma_handles_clear(struct ucma_handles *handles)
{
	assert(handles->unused->len == handles->objects->len);
	g_ptr_array_unref(handles->objects);
	g_array_unref(handles->unused);
}
