/* Service ID resolution: one question and one answer, which names a datagram queue pair. */
#include "dataplane/cm/internal.h"

void cm_send_sidr_req(struct cm_connection *connection, struct cm_data data)
{
	struct cm_sidr_req *req =
		&cm_compose(connection, &connection->sent, UMAD_CM_ATTR_SIDR_REQ)->sidr_req;

	*req = (struct cm_sidr_req){ .request_id = htobe32(connection->id),
				     .pkey = connection->path.pkey,
				     .service_id = htobe64(connection->service_id) };
	cm_copy_data(req->data, sizeof(req->data), data);
	cm_send_until_answered(connection, CM_SIDR_SENT);
}

/* A duplicate is dropped while the consumer thinks. After its answer, it is asked again. */
void cm_receive_sidr_req(const struct cm_arrival *arrival)
{
	const struct cm_sidr_req *req = &arrival->message->sidr_req;
	const struct cm_key key = { arrival->envelope->peer.lid, be32toh(req->request_id) };
	const struct ib_path_record path = cm_path_from_sidr_req(arrival);

	if (g_hash_table_contains(arrival->cm->by_sidr_id, &key))
		return;

	struct cm_connection *connection =
		cm_connection_create(arrival->cm, arrival->port, CM_SIDR_RECEIVED);

	cm_set_path(connection, &path);
	connection->transport = CM_UD;
	connection->service_id = be64toh(req->service_id);
	connection->remote_id = key;
	connection->tid = arrival->envelope->mad.header.tid;
	g_hash_table_insert(arrival->cm->by_sidr_id, &connection->remote_id, connection);
	connection->sent = *arrival->envelope;
	cm_offer(connection);
}

void cm_send_sidr_rep(struct cm_connection *connection, enum cm_sidr_status status,
		      struct cm_data data)
{
	struct mad_message envelope;
	struct cm_sidr_rep *rep =
		&cm_compose(connection, &envelope, UMAD_CM_ATTR_SIDR_REP)->sidr_rep;

	*rep = (struct cm_sidr_rep){ .request_id = htobe32((uint32_t)connection->remote_id.number),
				     .status = status,
				     .service_id = htobe64(connection->service_id),
				     .qkey = htobe32(connection->local.qkey) };
	be24_set(rep->qpn, connection->local.qpn);
	cm_copy_data(rep->data, sizeof(rep->data), data);
	cm_send(connection, &envelope);
	cm_enter(connection, CM_IDLE);
}

void cm_receive_sidr_rep(const struct cm_arrival *arrival)
{
	const struct cm_sidr_rep *rep = &arrival->message->sidr_rep;
	struct cm_connection *connection =
		cm_find_asking(arrival->cm, rep->request_id, CM_SIDR_SENT);

	if (!connection)
		return;
	connection->remote =
		(struct cm_terms){ .qpn = be24_get(rep->qpn), .qkey = be32toh(rep->qkey) };
	cm_enter(connection, CM_IDLE);
	cm_report(connection, (struct cm_event){ .type = CM_EVENT_SIDR_REPLY,
						 .status = rep->status,
						 .data = { rep->data, sizeof(rep->data) } });
}
