/* The commands on shared receive queues. */
#include <errno.h>

#include "vm/verbs/device/uverbs/qp.h"

static int open_ring(const struct uverbs_call *call, struct ring *ring, uint32_t max_requests,
		     unsigned max_sges)
{
	if (!max_requests)
		return uverbs_refuse(call, EINVAL, "max_wr must be at least 1");
	if (!uverbs_is_within(call, "max_wr", max_requests, UVERBS_REQUESTS_MAX) ||
	    !uverbs_is_within(call, "max_sge", max_sges, TRANSPORT_SGES_MAX))
		return -EINVAL;
	if (!ring_open(ring, &call->context->rings, max_requests, uverbs_receive_size(max_sges)))
		return uverbs_refuse(call, ENOMEM, "cannot map the queue: %s", g_strerror(errno));
	return 0;
}

/* A new queue is not armed, whatever limit is given. */
int uverbs_create_srq(struct uverbs_call *call)
{
	const struct ib_uverbs_create_srq *request = call->request;
	struct ib_uverbs_create_srq_resp *response = call->response;
	struct rxe_create_srq_resp *provider = call->provider_response;
	struct uverbs_pd *domain = uverbs_find(call, OBJECT_PD, request->pd_handle);
	struct uverbs_srq *srq = domain ? uverbs_new(call, OBJECT_SRQ, sizeof(*srq)) : NULL;
	unsigned max_sges = MAX(request->max_sge, 1);

	if (!srq)
		return domain ? -ENOMEM : -EINVAL;

	int result = open_ring(call, &srq->ring, request->max_wr, max_sges);

	if (result < 0)
		return uverbs_abandon(&srq->object, result);
	srq->object.user_handle = request->user_handle;
	srq->srq = (struct srq){ .ops = &uverbs_srq_ops, .pd = &domain->pd, .max_sges = max_sges };
	domain->object.users++;
	response->srq_handle = srq->object.handle;
	response->max_wr = srq->ring.mask;
	response->max_sge = max_sges;
	provider->mi = srq->ring.place;
	return 0;
}

/* The provider keeps the program's other threads from posting meanwhile. */
static int resize(const struct uverbs_call *call, struct uverbs_srq *srq,
		  const struct ib_uverbs_modify_srq *request)
{
	const struct rxe_modify_srq_cmd *provider = (const void *)request->driver_data;
	uint32_t posted = ring_posted(&srq->ring);
	struct ring ring;

	if (request->max_wr < posted)
		return uverbs_refuse(call, EINVAL, "max_wr is %u, but the queue holds %u requests",
				     request->max_wr, posted);

	int result = open_ring(call, &ring, request->max_wr, srq->srq.max_sges);

	if (result < 0)
		return result;
	ring_copy(&ring, &srq->ring, srq->ring.index, posted);
	ring.shared->producer_index = posted;
	ring_close(&srq->ring);
	srq->ring = ring;
	device_call_store(call->system_call, provider->mmap_info_addr, &ring.place,
			  sizeof(ring.place));
	return 0;
}

int uverbs_modify_srq(struct uverbs_call *call)
{
	const struct ib_uverbs_modify_srq *request = call->request;
	struct uverbs_srq *srq = uverbs_find(call, OBJECT_SRQ, request->srq_handle);
	bool resizes = request->attr_mask & IBV_SRQ_MAX_WR;

	if (!srq)
		return -EINVAL;

	uint32_t limit = request->attr_mask & IBV_SRQ_LIMIT ? request->srq_limit : srq->srq.limit;

	if (!uverbs_is_within(call, "srq_limit", limit, resizes ? request->max_wr : srq->ring.mask))
		return -EINVAL;

	int result = resizes ? resize(call, srq, request) : 0;

	if (result == 0)
		srq->srq.limit = limit;
	return result;
}

int uverbs_query_srq(struct uverbs_call *call)
{
	const struct ib_uverbs_query_srq *request = call->request;
	struct ib_uverbs_query_srq_resp *response = call->response;
	const struct uverbs_srq *srq = uverbs_find(call, OBJECT_SRQ, request->srq_handle);

	if (!srq)
		return -EINVAL;
	response->max_wr = srq->ring.mask;
	response->max_sge = srq->srq.max_sges;
	response->srq_limit = srq->srq.limit;
	return 0;
}

int uverbs_destroy_srq(struct uverbs_call *call)
{
	const struct ib_uverbs_destroy_srq *request = call->request;
	struct ib_uverbs_destroy_srq_resp *response = call->response;

	return uverbs_destroy(call, OBJECT_SRQ, request->srq_handle, &response->events_reported);
}

void uverbs_clear_srq(struct uverbs_object *object)
{
	struct uverbs_srq *srq = (struct uverbs_srq *)object;

	ring_close(&srq->ring);
	uverbs_pd_of(srq->srq.pd)->object.users--;
}
