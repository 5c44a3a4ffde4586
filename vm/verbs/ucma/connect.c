/* The commands that make and end connections. */
#include <infiniband/verbs.h>

#include "vm/verbs/ucma/internal.h"

static struct cm_terms terms_of(const struct rdma_ucm_conn_param *param)
{
	return (struct cm_terms){
		.qpn = param->qp_num,
		.responder_resources = param->responder_resources,
		.initiator_depth = param->initiator_depth,
		.retry_count = param->retry_count,
		.rnr_retry_count = param->rnr_retry_count,
		.has_flow_control = param->flow_control,
		.has_srq = param->srq,
	};
}

static struct in6_addr header_address(const union ucma_address *address)
{
	if (address->family == AF_INET)
		return (struct in6_addr){ .s6_addr32[3] = address->ipv4.sin_addr.s_addr };
	return address->ipv6.sin6_addr;
}

/* Returns the size of the header, which an AF_IB request does without. */
static size_t write_ip_header(const struct ucma_id *id, uint8_t *bytes)
{
	if (id->source.family == AF_IB)
		return 0;
	*(struct cm_ip_header *)bytes = (struct cm_ip_header){
		.ip_version = bits_of(CM_IP_VERSION, id->source.family == AF_INET ? 4 : 6),
		.source_port = htobe16(ucma_address_port(&id->source)),
		.source = header_address(&id->source),
		.destination = header_address(&id->destination),
	};
	return sizeof(struct cm_ip_header);
}

static enum cm_transport transport_of(const struct ucma_id *id)
{
	if (id->qp_type == IBV_QPT_UD)
		return CM_UD;
	return id->qp_type == IBV_QPT_UC ? CM_UC : CM_RC;
}

int ucma_connect(struct ucma_id *id, struct ucma_request *request)
{
	const struct rdma_ucm_conn_param *param = &request->command.connect.conn_param;
	size_t room = id->qp_type == IBV_QPT_UD ? CM_SIDR_REQ_DATA_SIZE : CM_REQ_DATA_SIZE;
	uint8_t data[CM_SIDR_REQ_DATA_SIZE];

	if (!param->valid || id->state != UCMA_ID_HAS_ROUTE || id->qp_type < IBV_QPT_RC)
		return -EINVAL;

	size_t header_size = write_ip_header(id, data);
	const struct cm_request wanted = {
		.port = id->rail->port,
		.path = &id->path,
		.service_id = ucma_id_service(id, &id->destination),
		.transport = transport_of(id),
		.terms = terms_of(param),
		.data = { data, header_size + param->private_data_len },
	};

	if (wanted.data.size > room)
		return -EINVAL;
	memcpy(data + header_size, param->private_data, param->private_data_len);
	id->connection = cm_connect(id->rail->cm, &wanted, id);
	id->state = UCMA_ID_CONNECTING;
	return 0;
}

static bool accept_request(struct ucma_id *id, const struct rdma_ucm_conn_param *param)
{
	const struct cm_data data = { param->private_data, param->private_data_len };
	struct cm_terms terms = terms_of(param);

	if (data.size > (id->qp_type == IBV_QPT_UD ? CM_SIDR_REP_DATA_SIZE : CM_REP_DATA_SIZE))
		return false;
	if (id->qp_type == IBV_QPT_UD) {
		if (id->source.family == AF_IB)
			id->qkey = param->qkey;
		terms.qkey = ucma_id_qkey(id);
	}
	return cm_accept(id->connection, &terms, data);
}

/* Without parameters it is the active side's: the queue pair is ready, so send the RTU. */
int ucma_accept(struct ucma_id *id, struct ucma_request *request)
{
	const struct rdma_ucm_accept *command = &request->command.accept;
	const struct rdma_ucm_conn_param *param = &command->conn_param;

	if (id->state != UCMA_ID_CONNECTING)
		return -EINVAL;
	if (param->valid ? !accept_request(id, param) : !cm_confirm(id->connection)) {
		cm_reject(id->connection, CM_REJ_CONSUMER, (struct cm_data){ 0 });
		return -EINVAL;
	}
	if (param->valid)
		id->uid = command->uid;
	return 0;
}

int ucma_reject(struct ucma_id *id, struct ucma_request *request)
{
	const struct rdma_ucm_reject *command = &request->command.reject;
	const struct cm_data data = { command->private_data, command->private_data_len };
	enum cm_reason reason = command->reason ? command->reason : CM_REJ_CONSUMER;

	if (!id->connection || (reason != CM_REJ_CONSUMER && reason != CM_REJ_VENDOR_OPTION) ||
	    data.size > (id->qp_type == IBV_QPT_UD ? CM_SIDR_REP_DATA_SIZE : CM_REJ_DATA_SIZE))
		return -EINVAL;
	return cm_reject(id->connection, reason, data) ? 0 : -EINVAL;
}

/* Both sides call it, at any time, so having nothing left to do is no error. */
int ucma_disconnect(struct ucma_id *id, struct ucma_request *request)
{
	if (id->connection)
		cm_disconnect(id->connection);
	return id->connection || id->state == UCMA_ID_LISTENING ? 0 : -EINVAL;
}

/* The other event that Linux takes is path migration, and there are no alternate paths. */
int ucma_notify(struct ucma_id *id, struct ucma_request *request)
{
	if (!id->connection || request->command.notify.event != IBV_EVENT_COMM_EST)
		return -EINVAL;
	if (!cm_establish(id->connection))
		return id->connection->state == CM_ESTABLISHED ? -EISCONN : -EINVAL;
	ucma_event_add(id, UCMA_ESTABLISHED, 0);
	return 0;
}
