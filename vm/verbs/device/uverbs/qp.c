/* The commands that make and destroy queue pairs, and attach them to multicast groups. */
#include "vm/verbs/device/uverbs/qp.h"

#include <errno.h>

static_assert(offsetof(struct ib_uverbs_ex_create_qp, comp_mask) ==
		      sizeof(struct ib_uverbs_create_qp) -
			      offsetof(struct ib_uverbs_create_qp, user_handle),
	      "the extended request starts as the plain one goes on");

static int check_request(const struct uverbs_call *call,
			 const struct ib_uverbs_ex_create_qp *request)
{
	bool sends_fit =
		uverbs_is_within(call, "max_send_wr", request->max_send_wr, UVERBS_REQUESTS_MAX) &&
		uverbs_is_within(call, "max_send_sge", request->max_send_sge, TRANSPORT_SGES_MAX) &&
		uverbs_is_within(call, "max_inline_data", request->max_inline_data,
				 TRANSPORT_INLINE_MAX);
	bool receives_fit =
		request->is_srq ||
		(uverbs_is_within(call, "max_recv_wr", request->max_recv_wr, UVERBS_REQUESTS_MAX) &&
		 uverbs_is_within(call, "max_recv_sge", request->max_recv_sge, TRANSPORT_SGES_MAX));

	if (!sends_fit || !receives_fit)
		return -EINVAL;
	if (request->qp_type != IBV_QPT_RC && request->qp_type != IBV_QPT_UC &&
	    request->qp_type != IBV_QPT_UD)
		return uverbs_refuse(call, EOPNOTSUPP, "qp_type is %u; choose RC, UC or UD",
				     request->qp_type);
	if (request->comp_mask || request->create_flags)
		return uverbs_refuse(call, EOPNOTSUPP, "no creation flag is supported");
	return 0;
}

/* The list and the inline bytes share a place in an element, so each gets what the other needs. */
static struct queue_pair_setup plan(const struct ib_uverbs_ex_create_qp *request,
				    struct uverbs_pd *domain, struct uverbs_srq *srq)
{
	size_t room = MAX(MAX(request->max_send_sge, 1) * sizeof(struct rxe_sge),
			  request->max_inline_data);

	return (struct queue_pair_setup){
		.ops = &uverbs_qp_ops,
		.pd = &domain->pd,
		.srq = srq ? &srq->srq : NULL,
		.type = request->qp_type,
		.max_inline = (uint16_t)room,
		.max_send_sges = (uint8_t)MIN(room / sizeof(struct rxe_sge), TRANSPORT_SGES_MAX),
		.max_receive_sges = srq ? 0 : (uint8_t)request->max_recv_sge,
		.signals_all = request->sq_sig_all,
	};
}

static int open_qp(const struct uverbs_call *call, struct uverbs_qp *qp,
		   const struct ib_uverbs_ex_create_qp *request,
		   const struct queue_pair_setup *setup)
{
	struct ring_file *file = &call->context->rings;
	g_autoptr(GError) error = NULL;

	if (!ring_open(&qp->sends, file, request->max_send_wr,
		       sizeof(struct rxe_send_wqe) + setup->max_inline) ||
	    (!setup->srq && !ring_open(&qp->receives, file, request->max_recv_wr,
				       uverbs_receive_size(setup->max_receive_sges))))
		error_errno(&error, "cannot map the queues");
	else if (queue_pair_open(&qp->pair, setup, &error))
		return 0;
	ring_close(&qp->sends);
	ring_close(&qp->receives);
	return uverbs_pass_on(call, error);
}

/* Adds 1, or -1, to the users of all that the queue pair needs. */
static void count_uses(const struct uverbs_qp *qp, int change)
{
	const struct queue_pair_setup *setup = &qp->pair.setup;

	uverbs_pd_of(setup->pd)->object.users += change;
	qp->send_cq->object.users += change;
	qp->receive_cq->object.users += change;
	if (setup->srq)
		owner_of(setup->srq, struct uverbs_srq, srq)->object.users += change;
}

static void describe_new(const struct uverbs_call *call, const struct uverbs_qp *qp)
{
	*(struct ib_uverbs_create_qp_resp *)call->response = (struct ib_uverbs_create_qp_resp){
		.qp_handle = qp->object.handle,
		.qpn = qp->pair.qp.number,
		.max_send_wr = qp->sends.mask,
		.max_recv_wr = qp->receives.mask,
		.max_send_sge = qp->pair.setup.max_send_sges,
		.max_recv_sge = qp->pair.setup.max_receive_sges,
		.max_inline_data = qp->pair.setup.max_inline,
	};
	*(struct rxe_create_qp_resp *)call->provider_response =
		(struct rxe_create_qp_resp){ .rq_mi = qp->receives.place,
					     .sq_mi = qp->sends.place };
}

static int create_qp(struct uverbs_call *call, const struct ib_uverbs_ex_create_qp *request)
{
	int result = check_request(call, request);

	if (result < 0)
		return result;

	struct uverbs_pd *domain = uverbs_find(call, OBJECT_PD, request->pd_handle);
	struct uverbs_cq *send_cq = uverbs_find(call, OBJECT_CQ, request->send_cq_handle);
	struct uverbs_cq *receive_cq = uverbs_find(call, OBJECT_CQ, request->recv_cq_handle);
	struct uverbs_srq *srq =
		request->is_srq ? uverbs_find(call, OBJECT_SRQ, request->srq_handle) : NULL;

	if (!domain || !send_cq || !receive_cq || (request->is_srq && !srq))
		return -EINVAL;

	const struct queue_pair_setup setup = plan(request, domain, srq);
	struct uverbs_qp *qp = uverbs_new(call, OBJECT_QP, sizeof(*qp));

	if (!qp)
		return -ENOMEM;
	result = open_qp(call, qp, request, &setup);
	if (result < 0)
		return uverbs_abandon(&qp->object, result);
	qp->object.user_handle = request->user_handle;
	qp->send_cq = send_cq;
	qp->receive_cq = receive_cq;
	count_uses(qp, 1);
	uverbs_qp_show_readiness(qp);
	describe_new(call, qp);
	return 0;
}

int uverbs_create_qp(struct uverbs_call *call)
{
	struct ib_uverbs_ex_create_qp request = { 0 };

	memcpy(&request,
	       (const char *)call->request + offsetof(struct ib_uverbs_create_qp, user_handle),
	       offsetof(struct ib_uverbs_ex_create_qp, comp_mask));
	return create_qp(call, &request);
}

int uverbs_create_qp_ex(struct uverbs_call *call)
{
	struct ib_uverbs_ex_create_qp_resp *response = call->response;

	response->response_length = call->response_size;
	return create_qp(call, call->request);
}

int uverbs_destroy_qp(struct uverbs_call *call)
{
	const struct ib_uverbs_destroy_qp *request = call->request;
	struct ib_uverbs_destroy_qp_resp *response = call->response;
	struct uverbs_qp *qp = uverbs_object_at(call->context, OBJECT_QP, request->qp_handle);

	if (qp && qp->groups && qp->groups->len)
		return uverbs_refuse(call, EBUSY, "detach it from its multicast groups first");
	if (qp)
		uverbs_qp_empty(qp);
	return uverbs_destroy(call, OBJECT_QP, request->qp_handle, &response->events_reported);
}

void uverbs_clear_qp(struct uverbs_object *object)
{
	struct uverbs_qp *qp = (struct uverbs_qp *)object;

	uverbs_qp_set_failed(qp, false);
	count_uses(qp, -1);
	queue_pair_close(&qp->pair);
	ring_close(&qp->sends);
	ring_close(&qp->receives);
	if (qp->groups)
		g_array_unref(qp->groups);
}

/* The provider's doorbell, which the shim usually rings without us. */
int uverbs_post_send(struct uverbs_call *call)
{
	const struct ib_uverbs_post_send *request = call->request;
	struct uverbs_qp *qp = uverbs_find(call, OBJECT_QP, request->qp_handle);

	if (!qp)
		return -EINVAL;
	if (request->wr_count)
		return uverbs_refuse(call, EOPNOTSUPP, "requests must be posted on the ring");
	if (!uverbs_qp_takes_sends(qp)) {
		ring_consume(&qp->sends, ring_posted(&qp->sends));
		return uverbs_refuse(call, EINVAL, "queue pair %#x is in %s; move it to RTS first",
				     qp->pair.qp.number, queue_pair_state_name(qp->pair.state));
	}
	queue_pair_ring(&qp->pair);
	return 0;
}

/* Its place among the queue pair's groups, or their number if it is not one of them. */
static unsigned find_group(struct uverbs_qp *qp, const union ib_gid *mgid)
{
	unsigned place = 0;

	if (!qp->groups)
		qp->groups = g_array_new(false, false, sizeof(union ib_gid));
	while (place < qp->groups->len &&
	       !gids_equal(&g_array_index(qp->groups, union ib_gid, place), mgid))
		place++;
	return place;
}

int uverbs_attach_mcast(struct uverbs_call *call)
{
	const struct ib_uverbs_attach_mcast *request = call->request;
	struct uverbs_qp *qp = uverbs_find(call, OBJECT_QP, request->qp_handle);
	g_autoptr(GError) error = NULL;
	union ib_gid mgid;

	if (!qp)
		return -EINVAL;
	memcpy(&mgid, request->gid, sizeof(mgid));

	unsigned place = find_group(qp, &mgid);

	if (place == UVERBS_GROUPS_MAX)
		return uverbs_refuse(call, ENOMEM, "it is already in its limit of %u groups",
				     place);
	if (!queue_pair_attach(&qp->pair, &mgid, request->mlid, &error))
		return uverbs_pass_on(call, error);
	if (place == qp->groups->len)
		g_array_append_val(qp->groups, mgid);
	return 0;
}

int uverbs_detach_mcast(struct uverbs_call *call)
{
	const struct ib_uverbs_detach_mcast *request = call->request;
	struct uverbs_qp *qp = uverbs_find(call, OBJECT_QP, request->qp_handle);
	union ib_gid mgid;

	if (!qp)
		return -EINVAL;
	memcpy(&mgid, request->gid, sizeof(mgid));

	unsigned place = find_group(qp, &mgid);

	if (place == qp->groups->len)
		return uverbs_refuse(call, EINVAL, "the queue pair is not attached to that group");
	qp_detach(&qp->pair.qp, &mgid);
	g_array_remove_index_fast(qp->groups, place);
	return 0;
}
