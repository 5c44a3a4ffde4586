/* The attributes with which a program takes its queue pair to each state. */
#include <infiniband/verbs.h>

#include "dataplane/ethernet/port.h"
#include "vm/verbs/ucma/internal.h"

struct ib_uverbs_ah_attr ucma_path_handle(const struct ucma_id *id)
{
	const struct ib_path_record *path = &id->path;
	const struct port *port = id->rail->port;
	struct ib_uverbs_ah_attr handle = {
		.dlid = be16toh(path->dlid),
		.sl = path_sl(path),
		.src_path_bits = lid_path_bits(be16toh(path->slid), port->settings.lmc),
		.static_rate = path->rate & SA_VALUE,
		.is_global = path_hop_limit(path) > 1,
		.port_num = port->number,
	};

	if (!handle.is_global)
		return handle;
	handle.grh = (struct ib_uverbs_global_route){ .flow_label = path_flow_label(path),
						      .hop_limit = path_hop_limit(path),
						      .traffic_class = path->traffic_class };
	if (port_is_ethernet(port))
		handle.grh.sgid_index = ethernet_gid_towards(&path->dgid);
	memcpy(handle.grh.dgid, &path->dgid, sizeof(handle.grh.dgid));
	return handle;
}

static void describe_init(const struct ucma_id *id, struct ib_uverbs_qp_attr *attr)
{
	const struct port *port = id->rail->port;

	attr->qp_attr_mask |= IBV_QP_PKEY_INDEX | IBV_QP_PORT;
	attr->pkey_index = port_pkey_index(port, ucma_id_pkey(id));
	attr->port_num = port->number;
	if (id->qp_type == IBV_QPT_UD) {
		attr->qp_attr_mask |= IBV_QP_QKEY;
		attr->qkey = ucma_id_qkey(id);
		return;
	}
	attr->qp_attr_mask |= IBV_QP_ACCESS_FLAGS;
	if (id->connection)
		attr->qp_access_flags = IBV_ACCESS_REMOTE_WRITE;
	if (id->connection && id->connection->responder_resources)
		attr->qp_access_flags |= IBV_ACCESS_REMOTE_READ | IBV_ACCESS_REMOTE_ATOMIC;
}

/* The RNR timer is left at 0, which stands for 655 ms, as in Linux. */
static void describe_rtr(const struct ucma_id *id, struct ib_uverbs_qp_attr *attr)
{
	const struct cm_connection *connection = id->connection;

	attr->qp_attr_mask |= IBV_QP_AV | IBV_QP_PATH_MTU | IBV_QP_DEST_QPN | IBV_QP_RQ_PSN;
	attr->ah_attr = ucma_path_handle(id);
	attr->path_mtu = bits_get(id->path.mtu, SA_VALUE);
	attr->dest_qp_num = connection->remote.qpn;
	attr->rq_psn = connection->local.psn;
	if (connection->transport != CM_RC)
		return;
	attr->qp_attr_mask |= IBV_QP_MAX_DEST_RD_ATOMIC | IBV_QP_MIN_RNR_TIMER;
	attr->max_dest_rd_atomic = connection->responder_resources;
}

static void describe_rts(const struct ucma_id *id, struct ib_uverbs_qp_attr *attr)
{
	const struct cm_connection *connection = id->connection;

	attr->qp_attr_mask |= IBV_QP_SQ_PSN;
	attr->sq_psn = connection->remote.psn;
	if (connection->transport != CM_RC)
		return;
	attr->qp_attr_mask |=
		IBV_QP_TIMEOUT | IBV_QP_RETRY_CNT | IBV_QP_RNR_RETRY | IBV_QP_MAX_QP_RD_ATOMIC;
	attr->timeout = id->has_ack_timeout ? id->ack_timeout : connection->ack_timeout;
	attr->retry_cnt = connection->retry_count;
	attr->rnr_retry = connection->remote.rnr_retry_count;
	attr->max_rd_atomic = connection->initiator_depth;
}

static bool knows_peer(const struct cm_connection *connection)
{
	return connection->state == CM_REQ_RECEIVED || connection->state == CM_REP_SENT ||
	       connection->state == CM_REP_RECEIVED || connection->state == CM_ESTABLISHED;
}

/* Without a connection to describe, the answer is always that for Init. */
int ucma_init_qp_attr(struct ucma_id *id, struct ucma_request *request)
{
	const struct rdma_ucm_init_qp_attr *command = &request->command.init_qp_attr;
	struct ib_uverbs_qp_attr attr = { .qp_attr_mask = IBV_QP_STATE,
					  .qp_state = command->qp_state };

	if (!id->rail || command->qp_state > IBV_QPS_ERR)
		return -EINVAL;
	if (!id->connection || id->qp_type == IBV_QPT_UD || command->qp_state == IBV_QPS_INIT)
		describe_init(id, &attr);
	else if (command->qp_state == IBV_QPS_RTR && knows_peer(id->connection))
		describe_rtr(id, &attr);
	else if (command->qp_state == IBV_QPS_RTS && knows_peer(id->connection))
		describe_rts(id, &attr);
	else
		return -EINVAL;
	return ucma_respond(request, command->response, &attr, sizeof(attr));
}
