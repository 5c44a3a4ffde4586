/* The side that asks: it sends the REQ, gets the REP, and sends the RTU. */
#include "dataplane/cm/internal.h"

static void send_req(struct cm_connection *connection, struct cm_data data)
{
	const struct cm_terms *terms = &connection->local;
	struct cm_req *req = &cm_compose(connection, &connection->sent, UMAD_CM_ATTR_REQ)->req;

	*req = (struct cm_req){
		.local_id = htobe32(connection->id),
		.service_id = htobe64(connection->service_id),
		.ca_guid = htobe64(connection->cm->node->identity.guid),
		.responder_resources = terms->responder_resources,
		.initiator_depth = terms->initiator_depth,
		.remote_timeout = bits_of(CM_TIME, CM_RESPONSE_TIMEOUT) |
				  bits_of(CM_TRANSPORT, connection->transport) |
				  bits_of(CM_FLOW_CONTROL, terms->has_flow_control),
		.local_timeout = bits_of(CM_TIME, CM_RESPONSE_TIMEOUT) |
				 bits_of(CM_RETRY_COUNT, terms->retry_count),
		.pkey = connection->path.pkey,
		.mtu_rnr = bits_of(CM_MTU, bits_get(connection->path.mtu, SA_VALUE)) |
			   bits_of(CM_RETRY_COUNT, terms->rnr_retry_count),
		.retries_srq =
			bits_of(CM_MAX_RETRIES, CM_RETRIES) | bits_of(CM_REQ_SRQ, terms->has_srq),
		.primary = cm_path_for_req(&connection->path),
	};
	be24_set(req->qpn, terms->qpn);
	be24_set(req->psn, terms->psn);
	cm_copy_data(req->data, sizeof(req->data), data);
	connection->timeout_ps += 2 * cm_time_ps(cm_packet_life(&connection->path));
	cm_send_until_answered(connection, CM_REQ_SENT);
}

struct cm_connection *cm_connect(struct cm *cm, const struct cm_request *request, void *owner)
{
	struct cm_connection *connection = cm_connection_create(cm, request->port, CM_IDLE);

	cm_set_path(connection, request->path);
	cm_set_terms(connection, &request->terms);
	cm_begin_transaction(connection);
	connection->owner = owner;
	connection->transport = request->transport;
	connection->service_id = request->service_id;
	connection->retry_count = connection->local.retry_count;
	connection->timeout_ps = cm_time_ps(CM_RESPONSE_TIMEOUT);
	connection->retries = CM_RETRIES;
	if (request->transport == CM_UD)
		cm_send_sidr_req(connection, request->data);
	else
		send_req(connection, request->data);
	return connection;
}

static void send_rtu(const struct cm_connection *connection)
{
	struct mad_message envelope;

	cm_compose(connection, &envelope, UMAD_CM_ATTR_RTU);
	cm_send(connection, &envelope);
}

bool cm_confirm(struct cm_connection *connection)
{
	if (connection->state != CM_REP_RECEIVED)
		return false;
	send_rtu(connection);
	cm_enter(connection, CM_ESTABLISHED);
	return true;
}

/* The peer has had no RTU: it was lost, or our consumer is slow. */
static void receive_duplicate_rep(const struct cm_arrival *arrival)
{
	const struct cm_connection *connection = cm_find(arrival);

	if (connection && connection->state == CM_ESTABLISHED)
		send_rtu(connection);
	else if (connection && connection->state == CM_REP_RECEIVED)
		cm_answer_with_mra(arrival, connection, CM_ABOUT_REP);
}

static struct cm_terms terms_of(const struct cm_rep *rep)
{
	return (struct cm_terms){
		.qpn = be24_get(rep->qpn),
		.qkey = be32toh(rep->qkey),
		.psn = be24_get(rep->psn),
		.responder_resources = rep->responder_resources,
		.initiator_depth = rep->initiator_depth,
		.rnr_retry_count = (uint8_t)bits_get(rep->rnr_srq, CM_REP_RNR_RETRY_COUNT),
		.has_flow_control = rep->ack_delay & CM_FLOW_CONTROL,
		.has_srq = rep->rnr_srq & CM_REP_SRQ,
	};
}

void cm_receive_rep(const struct cm_arrival *arrival)
{
	const struct cm_rep *rep = &arrival->message->rep;
	const struct cm_terms terms = terms_of(rep);
	uint64_t guid = be64toh(rep->ca_guid);
	struct cm_connection *connection =
		cm_find_asking(arrival->cm, rep->ids.remote, CM_REQ_SENT);

	if (!connection) {
		receive_duplicate_rep(arrival);
		return;
	}
	if (g_hash_table_contains(arrival->cm->by_remote_id,
				  &(struct cm_key){ guid, be32toh(rep->ids.local) }) ||
	    cm_refuse_if_stale(arrival, CM_ABOUT_REP, &(struct cm_key){ guid, terms.qpn }))
		return;
	cm_set_peer(connection, guid, rep->ids.local, &terms);
	connection->ack_timeout = cm_ack_timeout(bits_get(rep->ack_delay, CM_TIME),
						 cm_packet_life(&connection->path));
	cm_enter(connection, CM_REP_RECEIVED);
	cm_report(connection, (struct cm_event){ .type = CM_EVENT_REPLY,
						 .data = { rep->data, sizeof(rep->data) } });
}
