/* A host's rails and tables. */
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

static struct ucma_handles make_handles(void)
{
	return (struct ucma_handles){ g_ptr_array_new(),
				      g_array_new(false, false, sizeof(uint32_t)) };
}

static void clear_handles(struct ucma_handles *handles)
{
	assert(handles->unused->len == handles->objects->len);
	g_ptr_array_unref(handles->objects);
	g_array_unref(handles->unused);
}

static struct cm *manager_for(struct ucma *ucma, struct node *node)
{
	ucma_foreach_rail(rail, ucma)
		if (rail->port->node == node)
			return rail->cm;

	struct cm *cm = cm_create(adapter_of(node), &ucma_cm_ops, ucma);

	g_ptr_array_add(ucma->managers, cm);
	return cm;
}

static void add_rail(struct ucma *ucma, const struct ucma_interface *interface)
{
	struct port *port = ipoib_config(interface->ipoib)->port;
	struct ucma_rail *rail = &ucma->rails[ucma->rail_count];

	*rail = (struct ucma_rail){ .interface = *interface,
				    .port = port,
				    .cm = manager_for(ucma, port->node),
				    .watcher.changed = ucma_rail_changed };
	TAILQ_INIT(&rail->memberships);
	mad_client_open(&rail->mad, port);
	adapter_watch(port, &rail->watcher);
	ucma->rail_count++;
}

struct ucma *ucma_create(const struct ucma_interface *interfaces, unsigned count)
{
	struct ucma *ucma = g_new(struct ucma, 1);

	*ucma = (struct ucma){
		.rails = g_new(struct ucma_rail, count),
		.managers = g_ptr_array_new_with_free_func((GDestroyNotify)cm_destroy),
		.ids = make_handles(),
		.memberships = make_handles(),
		.ports = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_ptr_array_unref),
	};
	TAILQ_INIT(&ucma->listeners);
	TAILQ_INIT(&ucma->called);
	for (unsigned i = 0; i < count; i++)
		add_rail(ucma, &interfaces[i]);
	return ucma;
}

void ucma_destroy(struct ucma *ucma)
{
	ucma_foreach_rail(rail, ucma) {
		adapter_unwatch(rail->port, &rail->watcher);
		mad_client_close(&rail->mad);
	}
	assert(!g_hash_table_size(ucma->ports));
	g_hash_table_unref(ucma->ports);
	clear_handles(&ucma->memberships);
	clear_handles(&ucma->ids);
	g_ptr_array_unref(ucma->managers);
	g_free(ucma->rails);
	g_free(ucma);
}
