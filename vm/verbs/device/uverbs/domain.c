#include "vm/verbs/device/uverbs/domain.h"

#include <errno.h>
#include <inttypes.h>

enum {
	ACCESS_TO_WRITE = IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_REMOTE_WRITE |
			  IBV_ACCESS_REMOTE_ATOMIC | IBV_ACCESS_MW_BIND,
	/* These say how pages are found, which is the same for all memory here. */
	ACCESS_HINTS = IBV_ACCESS_ON_DEMAND | IBV_ACCESS_HUGETLB | IBV_ACCESS_OPTIONAL_RANGE,
	REREG_FLAGS = IBV_REREG_MR_CHANGE_TRANSLATION | IBV_REREG_MR_CHANGE_PD |
		      IBV_REREG_MR_CHANGE_ACCESS,
};

/* A memory region or a memory window. */
struct uverbs_region {
	struct uverbs_object object;
	struct region region;
	unsigned access; /* with the hints */
};

int uverbs_alloc_pd(struct uverbs_call *call)
{
	struct ib_uverbs_alloc_pd_resp *response = call->response;
	struct uverbs_context *context = call->context;
	struct uverbs_pd *domain = uverbs_new(call, OBJECT_PD, sizeof(*domain));

	if (!domain)
		return -ENOMEM;
	domain->pd = (struct pd){ context->device->transport, &context->memory };
	response->pd_handle = domain->object.handle;
	return 0;
}

int uverbs_dealloc_pd(struct uverbs_call *call)
{
	const struct ib_uverbs_dealloc_pd *request = call->request;

	return uverbs_destroy(call, OBJECT_PD, request->pd_handle, NULL);
}

static struct ibv_ah_attr decode_address(const struct ib_uverbs_ah_attr *from)
{
	struct ibv_ah_attr to = {
		.grh = { .flow_label = from->grh.flow_label,
			 .sgid_index = from->grh.sgid_index,
			 .hop_limit = from->grh.hop_limit,
			 .traffic_class = from->grh.traffic_class },
		.dlid = from->dlid,
		.sl = from->sl,
		.src_path_bits = from->src_path_bits,
		.static_rate = from->static_rate,
		.is_global = from->is_global,
		.port_num = from->port_num,
	};

	memcpy(to.grh.dgid.raw, from->grh.dgid, sizeof(to.grh.dgid));
	return to;
}

int uverbs_create_ah(struct uverbs_call *call)
{
	const struct ib_uverbs_create_ah *request = call->request;
	struct ib_uverbs_create_ah_resp *response = call->response;
	struct rxe_create_ah_resp *provider = call->provider_response;
	struct ibv_ah_attr attributes = decode_address(&request->attr);

	if (!uverbs_locate(call, &attributes))
		return UVERBS_LATER;

	struct uverbs_pd *domain = uverbs_find(call, OBJECT_PD, request->pd_handle);
	struct uverbs_ah *ah = domain ? uverbs_new(call, OBJECT_AH, sizeof(*ah)) : NULL;
	g_autoptr(GError) error = NULL;

	if (!ah)
		return domain ? -ENOMEM : -EINVAL;
	if (!address_from_verbs(&ah->address, domain->pd.transport, &attributes, &error))
		return uverbs_abandon(&ah->object, uverbs_pass_on(call, error));
	ah->domain = domain;
	domain->object.users++;
	response->ah_handle = ah->object.handle;
	provider->ah_num = UVERBS_FIRST_AH_NUMBER + ah->object.handle;
	return 0;
}

int uverbs_destroy_ah(struct uverbs_call *call)
{
	const struct ib_uverbs_destroy_ah *request = call->request;

	return uverbs_destroy(call, OBJECT_AH, request->ah_handle, NULL);
}

void uverbs_clear_ah(struct uverbs_object *object)
{
	((struct uverbs_ah *)object)->domain->object.users--;
}

/* What the kernel would find out by pinning the pages. `extent` has the hints in its access. */
static int check_memory(const struct uverbs_call *call, const struct extent *extent)
{
	bool must_be_writable = extent->access & ACCESS_TO_WRITE;

	if ((extent->address ^ extent->iova) % (uint64_t)sysconf(_SC_PAGESIZE))
		return uverbs_refuse(call, EINVAL, "addr and iova must be at one offset in a page");
	if (!extent->length || extent->length > UINT64_MAX - extent->address)
		return uverbs_refuse(call, EINVAL,
				     "a region at %#" PRIx64 " cannot have %" PRIu64 " bytes",
				     extent->address, extent->length);
	if (extent->access & IBV_ACCESS_ON_DEMAND ||
	    program_has_memory(call->context->file.program, extent->address, extent->length,
			       must_be_writable))
		return 0;
	return uverbs_refuse(
		call, EFAULT, "not all of the %" PRIu64 " bytes at %#" PRIx64 " are %s",
		extent->length, extent->address, must_be_writable ? "writable" : "readable");
}

static struct extent without_hints(struct extent extent)
{
	extent.access &= ~(unsigned)ACCESS_HINTS;
	return extent;
}

int uverbs_reg_mr(struct uverbs_call *call)
{
	const struct ib_uverbs_reg_mr *request = call->request;
	struct ib_uverbs_reg_mr_resp *response = call->response;
	const struct extent asked = { request->start, request->hca_va, request->length,
				      request->access_flags };
	const struct extent extent = without_hints(asked);
	struct uverbs_pd *domain = uverbs_find(call, OBJECT_PD, request->pd_handle);
	int result = domain ? check_memory(call, &asked) : -EINVAL;
	g_autoptr(GError) error = NULL;

	if (result < 0)
		return result;

	struct uverbs_region *mr = uverbs_new(call, OBJECT_MR, sizeof(*mr));

	if (!mr)
		return -ENOMEM;
	if (!region_open(&mr->region, &domain->pd, &extent, &error))
		return uverbs_abandon(&mr->object, uverbs_pass_on(call, error));
	mr->access = asked.access;
	domain->object.users++;
	response->mr_handle = mr->object.handle;
	response->lkey = response->rkey = mr->region.key;
	return 0;
}

static struct extent changed_extent(const struct uverbs_region *mr,
				    const struct ib_uverbs_rereg_mr *request)
{
	struct extent extent = mr->region.extent;

	if (request->flags & IBV_REREG_MR_CHANGE_TRANSLATION)
		extent = (struct extent){ request->start, request->hca_va, request->length, 0 };
	extent.access =
		request->flags & IBV_REREG_MR_CHANGE_ACCESS ? request->access_flags : mr->access;
	return extent;
}

static int change_region(const struct uverbs_call *call, struct uverbs_region *mr,
			 struct uverbs_pd *domain, struct extent asked)
{
	const struct extent extent = without_hints(asked);
	struct uverbs_pd *old_domain = uverbs_pd_of(mr->region.pd);
	g_autoptr(GError) error = NULL;
	int result = check_memory(call, &asked);

	if (result < 0)
		return result;
	if (!region_change(&mr->region, &domain->pd, &extent, &error))
		return uverbs_pass_on(call, error);
	mr->access = asked.access;
	old_domain->object.users--;
	domain->object.users++;
	return 0;
}

int uverbs_rereg_mr(struct uverbs_call *call)
{
	const struct ib_uverbs_rereg_mr *request = call->request;
	struct ib_uverbs_rereg_mr_resp *response = call->response;
	struct uverbs_region *mr = uverbs_find(call, OBJECT_MR, request->mr_handle);

	if (!mr)
		return -EINVAL;
	if (!request->flags || request->flags & ~REREG_FLAGS)
		return uverbs_refuse(call, request->flags ? EOPNOTSUPP : EINVAL,
				     "the flags %#x are not a known change", request->flags);

	struct uverbs_pd *domain = request->flags & IBV_REREG_MR_CHANGE_PD
					   ? uverbs_find(call, OBJECT_PD, request->pd_handle)
					   : uverbs_pd_of(mr->region.pd);

	response->lkey = response->rkey = mr->region.key;
	return domain ? change_region(call, mr, domain, changed_extent(mr, request)) : -EINVAL;
}

int uverbs_dereg_mr(struct uverbs_call *call)
{
	const struct ib_uverbs_dereg_mr *request = call->request;
	const struct uverbs_region *mr =
		uverbs_object_at(call->context, OBJECT_MR, request->mr_handle);

	if (mr && mr->region.windows)
		return uverbs_refuse(call, EBUSY, "memory windows are still bound to the region");
	return uverbs_destroy(call, OBJECT_MR, request->mr_handle, NULL);
}

int uverbs_alloc_mw(struct uverbs_call *call)
{
	const struct ib_uverbs_alloc_mw *request = call->request;
	struct ib_uverbs_alloc_mw_resp *response = call->response;
	struct uverbs_pd *domain = uverbs_find(call, OBJECT_PD, request->pd_handle);
	struct uverbs_region *mw = domain ? uverbs_new(call, OBJECT_MW, sizeof(*mw)) : NULL;
	g_autoptr(GError) error = NULL;

	if (!mw)
		return domain ? -ENOMEM : -EINVAL;
	if (!region_open_window(&mw->region, &domain->pd, request->mw_type, &error))
		return uverbs_abandon(&mw->object, uverbs_pass_on(call, error));
	domain->object.users++;
	response->mw_handle = mw->object.handle;
	response->rkey = mw->region.key;
	return 0;
}

int uverbs_dealloc_mw(struct uverbs_call *call)
{
	const struct ib_uverbs_dealloc_mw *request = call->request;

	return uverbs_destroy(call, OBJECT_MW, request->mw_handle, NULL);
}

void uverbs_clear_region(struct uverbs_object *object)
{
	struct region *region = &((struct uverbs_region *)object)->region;

	uverbs_pd_of(region->pd)->object.users--;
	region_close(region);
}
