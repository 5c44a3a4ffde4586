/* Modifying and querying a queue pair: the kernel's layout of its attributes, and the verbs'. */
#include <errno.h>

#include "vm/verbs/device/uverbs/qp.h"

static struct ibv_ah_attr decode_path(const struct ib_uverbs_qp_dest *from)
{
	struct ibv_ah_attr to = {
		.grh = { .flow_label = from->flow_label,
			 .sgid_index = from->sgid_index,
			 .hop_limit = from->hop_limit,
			 .traffic_class = from->traffic_class },
		.dlid = from->dlid,
		.sl = from->sl,
		.src_path_bits = from->src_path_bits,
		.static_rate = from->static_rate,
		.is_global = from->is_global,
		.port_num = from->port_num,
	};

	memcpy(to.grh.dgid.raw, from->dgid, sizeof(to.grh.dgid));
	return to;
}

static struct ib_uverbs_qp_dest encode_path(const struct ibv_ah_attr *from)
{
	struct ib_uverbs_qp_dest to = {
		.flow_label = from->grh.flow_label,
		.dlid = from->dlid,
		.sgid_index = from->grh.sgid_index,
		.hop_limit = from->grh.hop_limit,
		.traffic_class = from->grh.traffic_class,
		.sl = from->sl,
		.src_path_bits = from->src_path_bits,
		.static_rate = from->static_rate,
		.is_global = from->is_global,
		.port_num = from->port_num,
	};

	memcpy(to.dgid, from->grh.dgid.raw, sizeof(to.dgid));
	return to;
}

static struct ibv_qp_attr decode(const struct ib_uverbs_modify_qp *from)
{
	return (struct ibv_qp_attr){
		.qp_state = from->qp_state,
		.cur_qp_state = from->cur_qp_state,
		.path_mtu = from->path_mtu,
		.path_mig_state = from->path_mig_state,
		.qkey = from->qkey,
		.rq_psn = from->rq_psn,
		.sq_psn = from->sq_psn,
		.dest_qp_num = from->dest_qp_num,
		.qp_access_flags = from->qp_access_flags,
		.ah_attr = decode_path(&from->dest),
		.alt_ah_attr = decode_path(&from->alt_dest),
		.pkey_index = from->pkey_index,
		.alt_pkey_index = from->alt_pkey_index,
		.en_sqd_async_notify = from->en_sqd_async_notify,
		.max_rd_atomic = from->max_rd_atomic,
		.max_dest_rd_atomic = from->max_dest_rd_atomic,
		.min_rnr_timer = from->min_rnr_timer,
		.port_num = from->port_num,
		.timeout = from->timeout,
		.retry_cnt = from->retry_cnt,
		.rnr_retry = from->rnr_retry,
		.alt_port_num = from->alt_port_num,
		.alt_timeout = from->alt_timeout,
	};
}

int uverbs_modify_qp(struct uverbs_call *call)
{
	const struct ib_uverbs_modify_qp *request = call->request;
	struct ibv_qp_attr attributes = decode(request);
	struct uverbs_qp *qp = uverbs_find(call, OBJECT_QP, request->qp_handle);
	g_autoptr(GError) error = NULL;

	if (!qp)
		return -EINVAL;
	if (request->attr_mask >= 2 * IBV_QP_DEST_QPN)
		return uverbs_refuse(call, EOPNOTSUPP, "attr_mask %#x is not all supported",
				     request->attr_mask);
	if (request->attr_mask & IBV_QP_AV && !uverbs_locate(call, &attributes.ah_attr))
		return UVERBS_LATER;
	if (!queue_pair_modify(&qp->pair, &attributes, request->attr_mask, &error))
		return uverbs_pass_on(call, error);
	if (request->attr_mask & IBV_QP_STATE && qp->pair.state == IBV_QPS_RESET)
		uverbs_qp_empty(qp);
	uverbs_qp_show_readiness(qp);
	uverbs_qp_set_failed(qp, qp->pair.state == IBV_QPS_ERR);
	return 0;
}

int uverbs_modify_qp_ex(struct uverbs_call *call)
{
	struct ib_uverbs_ex_modify_qp_resp *response = call->response;

	response->response_length = call->response_size;
	return uverbs_modify_qp(call);
}

static void encode(struct ib_uverbs_query_qp_resp *to, const struct uverbs_qp *qp)
{
	struct ibv_qp_attr from = { 0 };

	queue_pair_query(&qp->pair, &from);
	*to = (struct ib_uverbs_query_qp_resp){
		.dest = encode_path(&from.ah_attr),
		.max_send_wr = qp->sends.mask,
		.max_recv_wr = qp->receives.mask,
		.max_send_sge = qp->pair.setup.max_send_sges,
		.max_recv_sge = qp->pair.setup.max_receive_sges,
		.max_inline_data = qp->pair.setup.max_inline,
		.qkey = from.qkey,
		.rq_psn = from.rq_psn,
		.sq_psn = from.sq_psn,
		.dest_qp_num = from.dest_qp_num,
		.qp_access_flags = from.qp_access_flags,
		.pkey_index = from.pkey_index,
		.qp_state = from.qp_state,
		.cur_qp_state = from.cur_qp_state,
		.path_mtu = from.path_mtu,
		.path_mig_state = from.path_mig_state,
		.sq_draining = from.sq_draining,
		.max_rd_atomic = from.max_rd_atomic,
		.max_dest_rd_atomic = from.max_dest_rd_atomic,
		.min_rnr_timer = from.min_rnr_timer,
		.port_num = from.port_num,
		.timeout = from.timeout,
		.retry_cnt = from.retry_cnt,
		.rnr_retry = from.rnr_retry,
		.sq_sig_all = qp->pair.setup.signals_all,
	};
}

int uverbs_query_qp(struct uverbs_call *call)
{
	const struct ib_uverbs_query_qp *request = call->request;
	const struct uverbs_qp *qp = uverbs_find(call, OBJECT_QP, request->qp_handle);

	if (!qp)
		return -EINVAL;
	encode(call->response, qp);
	return 0;
}
