/* The answers other than yes: "wait" (MRA) and "no" (REJ). */
#include "dataplane/cm/internal.h"

/* It is sent only for a duplicate, which shows that the peer is losing patience. */
void cm_answer_with_mra(const struct cm_arrival *arrival, const struct cm_connection *connection,
			enum cm_subject subject)
{
	struct mad_message envelope;
	struct cm_mra *mra = &cm_compose_answer(arrival, &envelope, UMAD_CM_ATTR_MRA)->mra;

	mra->ids.local = htobe32(connection->id);
	mra->subject = bits_of(CM_SUBJECT, subject);
	mra->service_timeout = bits_of(CM_TIME, CM_SERVICE_TIMEOUT);
	cm_send_answer(arrival, &envelope);
}

static struct cm_connection *find_acknowledged(const struct cm_arrival *arrival)
{
	const struct cm_mra *mra = &arrival->message->mra;

	switch (bits_get(mra->subject, CM_SUBJECT)) {
	case CM_ABOUT_REQ:
		return cm_find_asking(arrival->cm, mra->ids.remote, CM_REQ_SENT);
	case CM_ABOUT_REP:
		return cm_find(arrival) ? cm_find_asking(arrival->cm, mra->ids.remote, CM_REP_SENT)
					: NULL;
	default:
		return NULL;
	}
}

void cm_receive_mra(const struct cm_arrival *arrival)
{
	struct cm_connection *connection = find_acknowledged(arrival);
	unsigned service_timeout = bits_get(arrival->message->mra.service_timeout, CM_TIME);

	if (!connection || connection->is_acknowledged)
		return;
	connection->is_acknowledged = true;
	cm_wait(connection, cm_time_ps(service_timeout) + cm_time_ps(connection->ack_timeout));
}

void cm_answer_with_rej(const struct cm_arrival *arrival, enum cm_subject subject,
			enum cm_reason reason)
{
	struct mad_message envelope;
	struct cm_rej *rej = &cm_compose_answer(arrival, &envelope, UMAD_CM_ATTR_REJ)->rej;

	if (subject == CM_ABOUT_REQ)
		rej->ids.local = 0;
	rej->subject = bits_of(CM_SUBJECT, subject);
	rej->reason = htobe16(reason);
	cm_send_answer(arrival, &envelope);
}

/* The peer has forgotten the old connection, as after a restart. */
bool cm_refuse_if_stale(const struct cm_arrival *arrival, enum cm_subject subject,
			const struct cm_key *remote_qp)
{
	struct cm_connection *old = g_hash_table_lookup(arrival->cm->by_remote_qp, remote_qp);

	if (!old)
		return false;
	cm_answer_with_rej(arrival, subject, CM_REJ_STALE_CONNECTION);
	if (old->state == CM_ESTABLISHED)
		cm_disconnect(old);
	return true;
}

/* A timeout names our adapter, because we may never have learnt the peer's id. */
static void send_rej(const struct cm_connection *connection, enum cm_subject subject,
		     enum cm_reason reason, struct cm_data data)
{
	struct mad_message envelope;
	struct cm_rej *rej = &cm_compose(connection, &envelope, UMAD_CM_ATTR_REJ)->rej;
	be64_t guid = htobe64(connection->cm->node->identity.guid);

	rej->subject = bits_of(CM_SUBJECT, subject);
	rej->reason = htobe16(reason);
	if (reason == CM_REJ_INVALID_SERVICE_ID)
		rej->ids.local = 0;
	if (reason == CM_REJ_TIMEOUT) {
		rej->info_length = bits_of(CM_INFO_LENGTH, sizeof(guid));
		memcpy(rej->info, &guid, sizeof(guid));
	}
	cm_copy_data(rej->data, sizeof(rej->data), data);
	cm_send(connection, &envelope);
}

bool cm_reject(struct cm_connection *connection, enum cm_reason reason, struct cm_data data)
{
	bool is_unknown = reason == CM_REJ_INVALID_SERVICE_ID;

	switch (connection->state) {
	case CM_SIDR_RECEIVED:
		cm_send_sidr_rep(connection, is_unknown ? CM_SIDR_UNSUPPORTED : CM_SIDR_REJECTED,
				 data);
		return true;
	case CM_REQ_RECEIVED:
		send_rej(connection, CM_ABOUT_REQ, reason, data);
		break;
	case CM_REP_RECEIVED:
		send_rej(connection, CM_ABOUT_REP, reason, data);
		break;
	case CM_REQ_SENT:
	case CM_REP_SENT:
		send_rej(connection, CM_ABOUT_OTHER, reason, data);
		break;
	default:
		return false;
	}
	/* After our REP the peer may already be sending. */
	cm_enter(connection, connection->state == CM_REP_SENT ? CM_TIMEWAIT : CM_IDLE);
	return true;
}

static struct cm_connection *find_rejected(const struct cm_arrival *arrival)
{
	const struct cm_rej *rej = &arrival->message->rej;
	struct cm_connection *asking = cm_find_asking(arrival->cm, rej->ids.remote, CM_REQ_SENT);
	be64_t guid;

	if (asking)
		return asking;
	if (rej->ids.remote || be16toh(rej->reason) != CM_REJ_TIMEOUT)
		return cm_find(arrival);
	memcpy(&guid, rej->info, sizeof(guid));
	return g_hash_table_lookup(arrival->cm->by_remote_id,
				   &(struct cm_key){ be64toh(guid), be32toh(rej->ids.local) });
}

void cm_receive_rej(const struct cm_arrival *arrival)
{
	const struct cm_rej *rej = &arrival->message->rej;
	struct cm_connection *connection = find_rejected(arrival);
	unsigned reason = be16toh(rej->reason);

	switch (connection ? connection->state : CM_IDLE) {
	case CM_REQ_SENT:
	case CM_REQ_RECEIVED:
	case CM_REP_SENT:
		cm_enter(connection, reason == CM_REJ_STALE_CONNECTION ? CM_TIMEWAIT : CM_IDLE);
		break;
	case CM_REP_RECEIVED:
	case CM_ESTABLISHED:
	case CM_DREQ_SENT:
		cm_enter(connection, CM_TIMEWAIT);
		break;
	default:
		return;
	}
	cm_report(connection, (struct cm_event){ .type = CM_EVENT_REJECTED,
						 .status = reason,
						 .data = { rej->data, sizeof(rej->data) } });
}
