/* The door for commands: their sizes, and the ids that they name. */
#include "vm/verbs/ucma/internal.h"

#define SIZE(name) sizeof(struct rdma_ucm_##name)
/* Programs older than a field leave it out. */
#define BEFORE(name, field) offsetof(struct rdma_ucm_##name, field)
#define ID(name) offsetof(struct rdma_ucm_##name, id)
#define NO_ID SIZE_MAX

struct command {
	ucma_handler *handle;
	size_t size, id_offset, response_size;
};

#define COMMAND(name) [RDMA_USER_CM_CMD_##name]

/* Linux has no GET_OPTION either. */
static const struct command commands[] = {
	COMMAND(CREATE_ID) = { ucma_create_id, SIZE(create_id), NO_ID, SIZE(create_id_resp) },
	COMMAND(DESTROY_ID) = { ucma_destroy_id, SIZE(destroy_id), ID(destroy_id),
				SIZE(destroy_id_resp) },
	COMMAND(MIGRATE_ID) = { ucma_migrate_id, SIZE(migrate_id), NO_ID, SIZE(migrate_resp) },
	COMMAND(GET_EVENT) = { ucma_get_event, SIZE(get_event), NO_ID,
			       BEFORE(event_resp, reserved) },
	COMMAND(SET_OPTION) = { ucma_set_option, SIZE(set_option), ID(set_option), 0 },
	COMMAND(BIND_IP) = { ucma_bind_ip, SIZE(bind_ip), ID(bind_ip), 0 },
	COMMAND(BIND) = { ucma_bind, SIZE(bind), ID(bind), 0 },
	COMMAND(LISTEN) = { ucma_listen, SIZE(listen), ID(listen), 0 },
	COMMAND(RESOLVE_IP) = { ucma_resolve_ip, SIZE(resolve_ip), ID(resolve_ip), 0 },
	COMMAND(RESOLVE_ADDR) = { ucma_resolve_addr, SIZE(resolve_addr), ID(resolve_addr), 0 },
	COMMAND(RESOLVE_ROUTE) = { ucma_resolve_route, SIZE(resolve_route), ID(resolve_route), 0 },
	COMMAND(QUERY) = { ucma_query, SIZE(query), ID(query), SIZE(query_path_resp) },
	COMMAND(QUERY_ROUTE) = { ucma_query_route, SIZE(query), ID(query),
				 BEFORE(query_route_resp, ibdev_index) },
	COMMAND(INIT_QP_ATTR) = { ucma_init_qp_attr, SIZE(init_qp_attr), ID(init_qp_attr),
				  sizeof(struct ib_uverbs_qp_attr) },
	COMMAND(CONNECT) = { ucma_connect, BEFORE(connect, ece), ID(connect), 0 },
	COMMAND(ACCEPT) = { ucma_accept, BEFORE(accept, ece), ID(accept), 0 },
	COMMAND(REJECT) = { ucma_reject, SIZE(reject), ID(reject), 0 },
	COMMAND(NOTIFY) = { ucma_notify, SIZE(notify), ID(notify), 0 },
	COMMAND(DISCONNECT) = { ucma_disconnect, SIZE(disconnect), ID(disconnect), 0 },
	COMMAND(JOIN_IP_MCAST) = { ucma_join_ip_mcast, SIZE(join_ip_mcast), ID(join_ip_mcast),
				   SIZE(create_id_resp) },
	COMMAND(JOIN_MCAST) = { ucma_join_mcast, SIZE(join_mcast), ID(join_mcast),
				SIZE(create_id_resp) },
	COMMAND(LEAVE_MCAST) = { ucma_leave_mcast, SIZE(destroy_id), NO_ID, SIZE(destroy_id_resp) },
};

int ucma_respond(struct ucma_request *request, uint64_t address, const void *bytes, size_t size)
{
	struct ucma_call *call = request->call;

	assert(size <= sizeof(call->response));
	call->response_address = address;
	call->response_size = MIN(size, request->response_room);
	memcpy(call->response, bytes, call->response_size);
	return 0;
}

static int run(const struct command *command, struct ucma_request *request)
{
	uint32_t handle;

	if (command->id_offset == NO_ID)
		return command->handle(NULL, request);
	memcpy(&handle, (const uint8_t *)&request->command + command->id_offset, sizeof(handle));

	struct ucma_id *id = ucma_handle_find(&request->file->ucma->ids, handle);

	if (!id)
		return -ENOENT;
	return id->file == request->file ? command->handle(id, request) : -EINVAL;
}

int ucma_write(struct ucma_file *file, struct ucma_call *call)
{
	struct ucma_request request = { .file = file, .call = call };
	struct rdma_ucm_cmd_hdr header;

	call->response_size = 0;
	if (call->size < sizeof(header))
		return -EINVAL;
	memcpy(&header, call->data, sizeof(header));
	if (header.cmd >= G_N_ELEMENTS(commands) || header.in > call->size - sizeof(header))
		return -EINVAL;

	const struct command *command = &commands[header.cmd];

	if (!command->handle)
		return -ENOSYS;
	if (header.in < command->size)
		return -EINVAL;
	if (header.out < command->response_size)
		return -ENOSPC;
	request.response_room = header.out;
	memset(&request.command, 0, sizeof(request.command));
	memcpy(&request.command, (const uint8_t *)call->data + sizeof(header),
	       MIN(header.in, sizeof(request.command)));
	return run(command, &request);
}
