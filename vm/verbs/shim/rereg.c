/* ibv_rereg_mr(), for the versions of the rxe provider that do not pass it to the kernel. */
#include <infiniband/verbs.h>
#include <rdma/ib_user_verbs.h>

#include "vm/verbs/shim/files.h"
#include "vm/verbs/shim/hook.h"
#include "vm/verbs/shim/provider.h"

static bool write_command(const struct ibv_mr *mr, const struct ib_uverbs_rereg_mr *request)
{
	char command[sizeof(struct ib_uverbs_cmd_hdr) + sizeof(*request)];
	const struct ib_uverbs_cmd_hdr header = {
		.command = IB_USER_VERBS_CMD_REREG_MR,
		.in_words = sizeof(command) / 4,
		.out_words = sizeof(struct ib_uverbs_rereg_mr_resp) / 4,
	};

	memcpy(command, &header, sizeof(header));
	memcpy(command + sizeof(header), request, sizeof(*request));
	return write(mr->context->cmd_fd, command, sizeof(command)) == sizeof(command);
}

/* The library checks the arguments before it finds the provider wanting. The keys stay the same. */
HOOK(int, ibv_rereg_mr, struct ibv_mr *mr, int flags, struct ibv_pd *pd, void *address,
     size_t length, int access)
{
	typeof(ibv_rereg_mr) *rereg = provider_find("ibv_rereg_mr");
	int result = rereg ? rereg(mr, flags, pd, address, length, access) : IBV_REREG_MR_ERR_CMD;

	if (result != IBV_REREG_MR_ERR_CMD || errno != EOPNOTSUPP ||
	    !files_peek(mr->context->cmd_fd))
		return result;

	struct ib_uverbs_rereg_mr_resp response;
	struct ib_uverbs_rereg_mr request = {
		.response = (uintptr_t)&response,
		.mr_handle = mr->handle,
		.flags = (unsigned)flags,
		.start = (uintptr_t)address,
		.length = length,
		.hca_va = (uintptr_t)address,
		.pd_handle = flags & IBV_REREG_MR_CHANGE_PD ? pd->handle : 0,
		.access_flags = (unsigned)access,
	};

	if (!write_command(mr, &request))
		return IBV_REREG_MR_ERR_CMD;
	if (flags & IBV_REREG_MR_CHANGE_PD)
		mr->pd = pd;
	if (flags & IBV_REREG_MR_CHANGE_TRANSLATION) {
		mr->addr = address;
		mr->length = length;
	}
	return 0;
}
