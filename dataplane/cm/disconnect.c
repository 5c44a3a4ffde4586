/* The end of a connection: DREQ from either side, DREP, and timewait at both. */
#include "dataplane/cm/internal.h"

static void send_dreq(struct cm_connection *connection)
{
	cm_begin_transaction(connection);

	struct cm_dreq *dreq = &cm_compose(connection, &connection->sent, UMAD_CM_ATTR_DREQ)->dreq;

	be24_set(dreq->remote_qpn, connection->remote.qpn);
	cm_send_until_answered(connection, CM_DREQ_SENT);
}

static void send_drep(struct cm_connection *connection)
{
	struct mad_message envelope;

	cm_compose(connection, &envelope, UMAD_CM_ATTR_DREP);
	cm_send(connection, &envelope);
	cm_enter(connection, CM_TIMEWAIT);
}

bool cm_disconnect(struct cm_connection *connection)
{
	if (connection->state == CM_ESTABLISHED)
		send_dreq(connection);
	else if (connection->state == CM_DREQ_RECEIVED)
		send_drep(connection);
	else
		return false;
	return true;
}

static void answer_with_drep(const struct cm_arrival *arrival)
{
	struct mad_message envelope;

	cm_compose_answer(arrival, &envelope, UMAD_CM_ATTR_DREP);
	cm_send_answer(arrival, &envelope);
}

/* A connection that is over, or unknown, is as disconnected as the peer could wish. */
void cm_receive_dreq(const struct cm_arrival *arrival)
{
	struct cm_connection *connection = cm_find(arrival);
	enum cm_state state = connection ? connection->state : CM_IDLE;

	if (state == CM_IDLE || state == CM_TIMEWAIT) {
		answer_with_drep(arrival);
		return;
	}
	if (be24_get(arrival->message->dreq.remote_qpn) != connection->local.qpn ||
	    (state != CM_REP_SENT && state != CM_ESTABLISHED && state != CM_DREQ_SENT))
		return;
	connection->tid = arrival->envelope->mad.header.tid;
	cm_enter(connection, CM_DREQ_RECEIVED);
	cm_report(connection, (struct cm_event){ .type = CM_EVENT_DISCONNECTED });
}

/* If the two DREQs crossed, the owner has already heard of the peer's. */
void cm_receive_drep(const struct cm_arrival *arrival)
{
	struct cm_connection *connection = cm_find(arrival);
	enum cm_state state = connection ? connection->state : CM_IDLE;

	if (state == CM_DREQ_SENT || state == CM_DREQ_RECEIVED)
		cm_enter(connection, CM_TIMEWAIT);
	if (state == CM_DREQ_SENT)
		cm_report(connection, (struct cm_event){ .type = CM_EVENT_DISCONNECTED });
}
