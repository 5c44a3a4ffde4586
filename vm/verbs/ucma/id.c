/* Ids, and the files that own them. */
#include <infiniband/verbs.h>

#include "vm/verbs/ucma/internal.h"

struct ucma_id *ucma_id_create(struct ucma *ucma, uint16_t port_space, uint8_t qp_type)
{
	struct ucma_id *id = g_new0(struct ucma_id, 1);

	if (!ucma_handle_add(&ucma->ids, id, &id->handle)) {
		g_free(id);
		return NULL;
	}
	id->ucma = ucma;
	id->port_space = port_space;
	id->qp_type = qp_type;
	TAILQ_INIT(&id->memberships);
	return id;
}

void ucma_id_destroy(struct ucma_id *id)
{
	ucma_id_stop_resolving(id);
	ucma_id_leave_groups(id);
	ucma_id_unbind(id);
	if (id->connection)
		cm_release(id->connection);
	if (id->was_called)
		TAILQ_REMOVE(&id->ucma->called, id, called_link);
	if (id->file) {
		ucma_events_discard(id, NULL);
		TAILQ_REMOVE(&id->file->ids, id, file_link);
	}
	ucma_handle_remove(&id->ucma->ids, id->handle);
	g_free(id);
}

void ucma_id_give(struct ucma_id *id, struct ucma_file *file)
{
	if (id->file) {
		ucma_events_move(id, file);
		TAILQ_REMOVE(&id->file->ids, id, file_link);
	}
	id->file = file;
	TAILQ_INSERT_TAIL(&file->ids, id, file_link);
}

uint64_t ucma_id_service(const struct ucma_id *id, const union ucma_address *address)
{
	if (address->family == AF_IB)
		return be64toh(address->ib.service_id);
	return (uint64_t)id->port_space << 16 | ucma_address_port(address);
}

uint16_t ucma_id_pkey(const struct ucma_id *id)
{
	if (id->has_path)
		return be16toh(id->path.pkey);
	if (id->source.family == AF_IB && id->source.ib.pkey)
		return be16toh(id->source.ib.pkey);
	return ucma_rail_pkey(id->rail);
}

uint32_t ucma_id_qkey(const struct ucma_id *id)
{
	const struct sa_destination *broadcast = ipoib_broadcast(id->rail->interface.ipoib);

	if (id->qkey)
		return id->qkey;
	if (id->port_space != RDMA_PS_IPOIB)
		return UCMA_QKEY;
	return broadcast ? broadcast->qkey : 0;
}

/* Returns an enum ibv_qp_type, or a negative errno. */
static int qp_type_of(const struct rdma_ucm_create_id *command)
{
	switch (command->ps) {
	case RDMA_PS_TCP:
		return IBV_QPT_RC;
	case RDMA_PS_UDP:
	case RDMA_PS_IPOIB:
		return IBV_QPT_UD;
	case RDMA_PS_IB:
		return command->qp_type <= IBV_QPT_UD ? command->qp_type : -EOPNOTSUPP;
	default:
		return -EINVAL;
	}
}

int ucma_create_id(struct ucma_id *none, struct ucma_request *request)
{
	const struct rdma_ucm_create_id *command = &request->command.create_id;
	int qp_type = qp_type_of(command);

	if (qp_type < 0)
		return qp_type;

	struct ucma_id *id = ucma_id_create(request->file->ucma, command->ps, (uint8_t)qp_type);

	if (!id)
		return -ENOMEM;
	id->uid = command->uid;
	ucma_id_give(id, request->file);
	return ucma_respond(request, command->response, &id->handle, sizeof(id->handle));
}

/* The library waits until the program has acknowledged exactly this many events. */
int ucma_destroy_id(struct ucma_id *id, struct ucma_request *request)
{
	struct rdma_ucm_destroy_id_resp response = { id->events_reported };

	ucma_id_destroy(id);
	return ucma_respond(request, request->command.destroy_id.response, &response,
			    sizeof(response));
}

/* It is written to the new file. Having the old one's descriptor proves the right to the id. */
int ucma_migrate_id(struct ucma_id *none, struct ucma_request *request)
{
	const struct rdma_ucm_migrate_id *command = &request->command.migrate_id;
	struct ucma_id *id = ucma_handle_find(&request->file->ucma->ids, command->id);

	if (!id)
		return -ENOENT;
	if (!id->file || id->file != request->call->named_file)
		return -EINVAL;
	if (id->file != request->file)
		ucma_id_give(id, request->file);
	return ucma_respond(request, command->response, &id->events_reported,
			    sizeof(id->events_reported));
}

void ucma_open(struct ucma_file *file, struct ucma *ucma,
	       void (*set_readable)(struct ucma_file *file, bool has_events))
{
	*file = (struct ucma_file){ .ucma = ucma, .set_readable = set_readable };
	TAILQ_INIT(&file->ids);
	TAILQ_INIT(&file->events);
}

void ucma_close(struct ucma_file *file)
{
	for (struct ucma_id *id = TAILQ_FIRST(&file->ids), *next; id; id = next) {
		next = TAILQ_NEXT(id, file_link);
		ucma_id_destroy(id);
	}
}
