/* A host's rdma_cm as a whole: its rails, connection managers and tables. */
#include "vm/verbs/ucma/internal.h"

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
	TAILQ_INIT(&rail->departures);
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
		.ids = ucma_handles_new(),
		.memberships = ucma_handles_new(),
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
		ucma_rail_leave_now(rail);
		adapter_unwatch(rail->port, &rail->watcher);
		mad_client_close(&rail->mad);
	}
	assert(!g_hash_table_size(ucma->ports));
	g_hash_table_unref(ucma->ports);
	ucma_handles_clear(&ucma->memberships);
	ucma_handles_clear(&ucma->ids);
	g_ptr_array_unref(ucma->managers);
	g_free(ucma->rails);
	g_free(ucma);
}
