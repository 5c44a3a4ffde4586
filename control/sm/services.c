/* Service records: what ports say that they offer, for as long as its lease lasts. */
#include "control/sm/admin.h"

enum {
	SERVICES_MAX = 4096
};

static const uint16_t fields[] = { 64, 128, 16, 16, 32, 128, 512, 8,  8,  8,  8,  8,  8,
				   8,  8,   8,	8,  8,	8,   8,	  8,  8,  8,  16, 16, 16,
				   16, 16,  16, 16, 16, 32,  32,  32, 32, 64, 64, 0 };

static struct sm_service *service_at(const struct sm *sm, unsigned index)
{
	return &g_array_index(sm->services, struct sm_service, index);
}

static void drop_expired(struct sm *sm)
{
	for (unsigned i = sm->services->len; i--;)
		if (service_at(sm, i)->expiry_ps <= node_now(sm->port->node))
			g_array_remove_index(sm->services, i);
}

/* -1 if there is none with that ServiceID, GID and P_Key. */
static int index_of(const struct sm *sm, const struct ib_service_record *record)
{
	for (unsigned i = 0; i < sm->services->len; i++)
		if (!memcmp(&service_at(sm, i)->record, record,
			    offsetof(struct ib_service_record, reserved)))
			return (int)i;
	return -1;
}

void admin_keep_service(struct sm *sm, const void *record)
{
	struct sm_service service = { .record = *(const struct ib_service_record *)record };
	uint64_t lease_s = be32toh(service.record.lease_s);
	int index = index_of(sm, &service.record);

	service.expiry_ps = lease_s < PS_NEVER / PS_PER_S
				    ? ps_after(node_now(sm->port->node), lease_s * PS_PER_S)
				    : PS_NEVER;
	if (index >= 0)
		*service_at(sm, (unsigned)index) = service;
	else
		g_array_append_val(sm->services, service);
	sm->election.activity++;
}

/* It shows what is left of the lease, and the key only to those who are trusted. */
static void add_service(struct admin_call *call, const struct sm_service *service)
{
	struct ib_service_record record = service->record;
	ps_t left_ps = service->expiry_ps - node_now(call->sm->port->node);

	if (service->expiry_ps != PS_NEVER)
		record.lease_s = htobe32((uint32_t)((left_ps + PS_PER_S - 1) / PS_PER_S));
	if (!call->is_trusted)
		memset(record.key, 0, sizeof(record.key));
	admin_add_record(call, &record);
}

uint16_t admin_find_services(struct admin_call *call)
{
	drop_expired(call->sm);
	call->fields = fields;
	for (unsigned i = 0; i < call->sm->services->len; i++)
		if (admin_matches(call, &service_at(call->sm, i)->record, UINT64_MAX))
			add_service(call, service_at(call->sm, i));
	return UMAD_STATUS_SUCCESS;
}

uint16_t admin_register_service(struct admin_call *call)
{
	struct ib_service_record record = *(const struct ib_service_record *)call->asked;

	drop_expired(call->sm);
	if (!admin_has(call, SERVICE_HAS_ID | SERVICE_HAS_GID))
		return SA_STATUS(INSUF_COMPS);
	if (call->sm->services->len >= SERVICES_MAX && index_of(call->sm, &record) < 0)
		return SA_STATUS(NO_RESOURCES);
	if (!admin_has(call, SERVICE_HAS_LEASE))
		record.lease_s = UINT32_MAX;
	admin_keep_service(call->sm, &record);
	add_service(call, service_at(call->sm, (unsigned)index_of(call->sm, &record)));
	return UMAD_STATUS_SUCCESS;
}

uint16_t admin_delete_service(struct admin_call *call)
{
	drop_expired(call->sm);

	int index = index_of(call->sm, (const struct ib_service_record *)call->asked);

	if (index < 0)
		return SA_STATUS(NO_RECORDS);
	add_service(call, service_at(call->sm, (unsigned)index));
	g_array_remove_index(call->sm->services, (unsigned)index);
	call->sm->election.activity++;
	return UMAD_STATUS_SUCCESS;
}
