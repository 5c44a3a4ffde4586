/* SET_OPTION, whose value is in the program's memory. */
#include <infiniband/verbs.h>

#include "vm/verbs/ucma/internal.h"

enum {
	ACK_TIMEOUT_MAX = 31,
	PATHS_MAX = 6, /* one for each use and direction */
};

union option_value {
	uint8_t byte;
	int flag;
	struct ib_path_rec_data paths[PATHS_MAX];
};

static int set_id_option(struct ucma_id *id, uint32_t name, const union option_value *value,
			 size_t size)
{
	switch (name) {
	case RDMA_OPTION_ID_TOS:
		if (size != sizeof(value->byte))
			return -EINVAL;
		id->type_of_service = value->byte;
		return 0;
	case RDMA_OPTION_ID_REUSEADDR:
		if (size != sizeof(value->flag) || id->state == UCMA_ID_LISTENING ||
		    (!value->flag && id->state != UCMA_ID_NEW))
			return -EINVAL;
		id->reuses_address = value->flag;
		return 0;
	case RDMA_OPTION_ID_AFONLY:
		if (size != sizeof(value->flag) || id->state > UCMA_ID_BOUND)
			return -EINVAL;
		id->has_af_only_option = true;
		id->is_af_only = value->flag;
		return 0;
	case RDMA_OPTION_ID_ACK_TIMEOUT:
		if (size != sizeof(value->byte) || id->qp_type != IBV_QPT_RC ||
		    value->byte > ACK_TIMEOUT_MAX)
			return -EINVAL;
		id->has_ack_timeout = true;
		id->ack_timeout = value->byte;
		return 0;
	default:
		return -ENOSYS;
	}
}

static bool can_follow(const struct port *port, const struct ib_path_record *path)
{
	union ib_gid gid = port_gid(port);
	unsigned mtu_code = bits_get(path->mtu, SA_VALUE);
	uint16_t lid = be16toh(path->dlid);

	return gids_equal(&gid, &path->sgid) && lid && lid <= IB_LID_UNICAST_MAX && mtu_code &&
	       mtu_code <= mtu_to_code(IB_MTU_MAX) && port_own_pkey(port, be16toh(path->pkey));
}

/* The program brings its own route, in place of RESOLVE_ROUTE. */
static int set_path(struct ucma_id *id, const struct ib_path_rec_data *paths, size_t size)
{
	struct ib_path_record path;

	if (id->state != UCMA_ID_HAS_ADDRESS || size % sizeof(*paths))
		return -EINVAL;
	for (size_t i = 0; i < size / sizeof(*paths); i++) {
		memcpy(&path, paths[i].path_rec, sizeof(path));
		if (paths[i].flags == UCMA_PATH_FLAGS && can_follow(id->rail->port, &path)) {
			ucma_id_set_route(id, &path);
			return 0;
		}
	}
	return -EINVAL;
}

int ucma_set_option(struct ucma_id *id, struct ucma_request *request)
{
	const struct rdma_ucm_set_option *command = &request->command.set_option;
	union option_value value;

	if (!command->optlen || command->optlen > sizeof(value))
		return -EINVAL;
	if (!request->call->read(request->call, command->optval, &value, command->optlen))
		return -EFAULT;
	if (command->level == RDMA_OPTION_ID)
		return set_id_option(id, command->optname, &value, command->optlen);
	if (command->level == RDMA_OPTION_IB && command->optname == RDMA_OPTION_IB_PATH)
		return set_path(id, value.paths, command->optlen);
	return -ENOSYS;
}
