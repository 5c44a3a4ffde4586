#include "control/supervisor/naming.h"

#include "control/supervisor/ports.h"

static bool resolve_name(void *context, const char *name, GArray *lids, GError **error)
{
	return ports_resolve(((struct naming *)context)->fabric, name, lids, error);
}

static const char *name_lid(void *context, uint16_t lid)
{
	struct naming *self = context;

	if (lid > IB_LID_UNICAST_MAX || self->owners[lid].node == TOPO_NONE)
		return NULL;
	g_free(self->label);
	self->label = ports_label(self->fabric, self->owners[lid]);
	return self->label;
}

struct naming *naming_new(struct fabric *fabric, uint32_t subnet)
{
	struct naming *self = g_new(struct naming, 1);

	*self = (struct naming){
		{ resolve_name, name_lid, self }, fabric, ports_by_lid(fabric, subnet), NULL
	};
	return self;
}

void naming_free(struct naming *self)
{
	g_free(self->owners);
	g_free(self->label);
	g_free(self);
}
