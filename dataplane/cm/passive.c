/* The side that is asked: it gets the REQ, sends the REP, and gets the RTU. */
#include "dataplane/cm/internal.h"
#include "dataplane/ethernet/port.h"

#define OFFER_INTERVAL_PS (5 * PS_PER_MS)

enum {
	OFFERS_MAX = 400
};

static enum cm_verdict ask_consumer(struct cm_connection *connection)
{
	const struct cm *cm = connection->cm;
	/* A copy, because the consumer may answer at once. */
	const union cm_message message = *cm_message_of(&connection->sent.mad);
	struct cm_data data = { message.req.data, sizeof(message.req.data) };

	if (connection->transport == CM_UD)
		data = (struct cm_data){ message.sidr_req.data, sizeof(message.sidr_req.data) };
	return cm->ops->request(cm->context, connection, data);
}

void cm_offer(struct cm_connection *connection)
{
	enum cm_verdict verdict = ask_consumer(connection);

	if (verdict == CM_TAKEN)
		return;
	if (verdict == CM_NO_SERVICE_YET && connection->offers++ < OFFERS_MAX) {
		cm_wait(connection, OFFER_INTERVAL_PS);
		return;
	}
	if (verdict == CM_BUSY)
		cm_enter(connection, CM_IDLE);
	else if (verdict != CM_REFUSED)
		cm_reject(connection, CM_REJ_INVALID_SERVICE_ID, CM_NO_DATA);
	cm_release(connection);
}

static struct cm_terms terms_of(const struct cm_req *req)
{
	return (struct cm_terms){
		.qpn = be24_get(req->qpn),
		.qkey = be32toh(req->qkey),
		.psn = be24_get(req->psn),
		.responder_resources = req->responder_resources,
		.initiator_depth = req->initiator_depth,
		.retry_count = req->local_timeout & CM_RETRY_COUNT,
		.rnr_retry_count = req->mtu_rnr & CM_RETRY_COUNT,
		.has_flow_control = req->remote_timeout & CM_FLOW_CONTROL,
		.has_srq = req->retries_srq & CM_REQ_SRQ,
	};
}

/* The path may be to another port of the adapter than the one that the REQ came in by. */
static struct port *port_named(const struct cm *cm, const struct cm_req *req)
{
	node_foreach_port(port, cm->node)
		if (port_has_gid(port, &req->primary.remote_gid) &&
		    port_has_pkey(port, be16toh(req->pkey)))
			return port;
	return NULL;
}

/* 0 if there is none. */
static enum cm_reason fault_of(const struct cm *cm, const struct cm_req *req)
{
	unsigned mtu_code = bits_get(req->mtu_rnr, CM_MTU);

	if (bits_get(req->remote_timeout, CM_TRANSPORT) > CM_UC)
		return CM_REJ_INVALID_TRANSPORT;
	if (!mtu_code || mtu_code > mtu_to_code(IB_MTU_MAX))
		return CM_REJ_INVALID_MTU;
	return port_named(cm, req) ? 0 : CM_REJ_INVALID_GID;
}

static void take_req(const struct cm_arrival *arrival)
{
	const struct cm_req *req = &arrival->message->req;
	const struct cm_terms terms = terms_of(req);
	const struct ib_path_record path = cm_path_from_req(arrival);
	struct cm_connection *connection =
		cm_connection_create(arrival->cm, port_named(arrival->cm, req), CM_REQ_RECEIVED);

	cm_set_path(connection, &path);
	cm_set_peer(connection, be64toh(req->ca_guid), req->local_id, &terms);
	connection->transport = bits_get(req->remote_timeout, CM_TRANSPORT);
	connection->service_id = be64toh(req->service_id);
	connection->retry_count = terms.retry_count;
	connection->tid = arrival->envelope->mad.header.tid;
	connection->wants_failover = req->alternate.local_lid != 0;
	connection->timeout_ps = cm_time_ps(bits_get(req->local_timeout, CM_TIME));
	connection->retries = bits_get(req->retries_srq, CM_MAX_RETRIES);
	connection->sent = *arrival->envelope;
	cm_offer(connection);
}

/* Once there is a REP, its own timer repeats it. */
static void receive_duplicate_req(const struct cm_arrival *arrival,
				  const struct cm_connection *connection)
{
	if (connection->state == CM_REQ_RECEIVED)
		cm_answer_with_mra(arrival, connection, CM_ABOUT_REQ);
	else if (connection->state == CM_TIMEWAIT)
		cm_answer_with_rej(arrival, CM_ABOUT_REQ, CM_REJ_STALE_CONNECTION);
}

void cm_receive_req(const struct cm_arrival *arrival)
{
	const struct cm_req *req = &arrival->message->req;
	const struct cm_key id = { be64toh(req->ca_guid), be32toh(req->local_id) };
	const struct cm_key qp = { be64toh(req->ca_guid), be24_get(req->qpn) };
	const struct cm_connection *known = g_hash_table_lookup(arrival->cm->by_remote_id, &id);
	enum cm_reason fault = fault_of(arrival->cm, req);

	if (known)
		receive_duplicate_req(arrival, known);
	else if (fault)
		cm_answer_with_rej(arrival, CM_ABOUT_REQ, fault);
	else if (!cm_refuse_if_stale(arrival, CM_ABOUT_REQ, &qp))
		take_req(arrival);
}

static void send_rep(struct cm_connection *connection, struct cm_data data)
{
	const struct cm_terms *terms = &connection->local;
	struct cm_rep *rep = &cm_compose(connection, &connection->sent, UMAD_CM_ATTR_REP)->rep;
	unsigned failover = connection->wants_failover ? CM_FAILOVER_UNSUPPORTED : 0;

	be24_set(rep->qpn, terms->qpn);
	be24_set(rep->psn, terms->psn);
	rep->responder_resources = terms->responder_resources;
	rep->initiator_depth = terms->initiator_depth;
	rep->ack_delay = bits_of(CM_TIME, CM_ACK_DELAY) | bits_of(CM_FAILOVER, failover) |
			 bits_of(CM_FLOW_CONTROL, terms->has_flow_control);
	rep->rnr_srq = bits_of(CM_REP_RNR_RETRY_COUNT, terms->rnr_retry_count) |
		       bits_of(CM_REP_SRQ, terms->has_srq);
	rep->ca_guid = htobe64(connection->cm->node->identity.guid);
	cm_copy_data(rep->data, sizeof(rep->data), data);
	cm_send_until_answered(connection, CM_REP_SENT);
}

bool cm_accept(struct cm_connection *connection, const struct cm_terms *terms, struct cm_data data)
{
	if (connection->state != CM_REQ_RECEIVED && connection->state != CM_SIDR_RECEIVED)
		return false;
	cm_set_terms(connection, terms);
	if (connection->transport == CM_UD)
		cm_send_sidr_rep(connection, CM_SIDR_SUCCESS, data);
	else
		send_rep(connection, data);
	return true;
}

bool cm_establish(struct cm_connection *connection)
{
	if (connection->state != CM_REP_SENT)
		return false;
	cm_enter(connection, CM_ESTABLISHED);
	return true;
}

void cm_receive_rtu(const struct cm_arrival *arrival)
{
	struct cm_connection *connection = cm_find(arrival);

	if (connection && cm_establish(connection))
		cm_report(connection, (struct cm_event){ .type = CM_EVENT_ESTABLISHED });
}
