/* What every connection has: ids, a state, a message that is repeated, and an end. */
#include "dataplane/cm/internal.h"
#include "dataplane/node/slowdown.h"

static struct cm_connection *find_by_id(const struct cm *cm, uint32_t id)
{
	return g_hash_table_lookup(cm->by_id, GUINT_TO_POINTER(id));
}

struct cm_connection *cm_find(const struct cm_arrival *arrival)
{
	const struct cm_ids *ids = &arrival->message->ids;
	struct cm_connection *connection = find_by_id(arrival->cm, be32toh(ids->remote));

	if (!connection || connection->transport == CM_UD)
		return NULL;
	return connection->remote_id.number == be32toh(ids->local) ? connection : NULL;
}

struct cm_connection *cm_find_asking(const struct cm *cm, be32_t id, enum cm_state state)
{
	struct cm_connection *connection = find_by_id(cm, be32toh(id));

	return connection && connection->state == state ? connection : NULL;
}

static struct mad_client *client_at(const struct cm *cm, const struct port *port)
{
	return &cm->ports[port->number].client;
}

void cm_begin_transaction(struct cm_connection *connection)
{
	union mad mad;

	mad_client_stamp(client_at(connection->cm, connection->port), &mad);
	connection->tid = mad.header.tid;
}

union cm_message *cm_compose(const struct cm_connection *connection, struct mad_message *envelope,
			     uint16_t attribute)
{
	*envelope = (struct mad_message){ .peer = cm_peer_address(connection),
					  .pkey_index = connection->pkey_index };

	union cm_message *message = cm_mad_init(&envelope->mad, attribute, connection->tid);

	message->ids = (struct cm_ids){ htobe32(connection->id),
					htobe32((uint32_t)connection->remote_id.number) };
	return message;
}

/* A message that finds the backlog full is as good as lost, and is recovered the same way. */
void cm_send(const struct cm_connection *connection, const struct mad_message *envelope)
{
	mad_send(client_at(connection->cm, connection->port), envelope);
}

union cm_message *cm_compose_answer(const struct cm_arrival *arrival, struct mad_message *envelope,
				    uint16_t attribute)
{
	const struct cm_ids *ids = &arrival->message->ids;

	*envelope = *arrival->envelope;

	union cm_message *message =
		cm_mad_init(&envelope->mad, attribute, arrival->envelope->mad.header.tid);

	message->ids = (struct cm_ids){ ids->remote, ids->local };
	return message;
}

void cm_send_answer(const struct cm_arrival *arrival, const struct mad_message *envelope)
{
	mad_send(client_at(arrival->cm, arrival->port), envelope);
}

static void start_timer(struct cm_connection *connection, ps_t delay_ps)
{
	struct node *node = connection->cm->node;

	node_timer_start(node, &connection->timer, node_slowed_ps(node, delay_ps));
}

void cm_wait(struct cm_connection *connection, ps_t timeout_ps)
{
	connection->wait_ps = timeout_ps;
	start_timer(connection, timeout_ps);
}

void cm_send_until_answered(struct cm_connection *connection, enum cm_state state)
{
	cm_enter(connection, state);
	connection->retries_left = connection->retries;
	cm_send(connection, &connection->sent);
	cm_wait(connection, connection->timeout_ps);
}

static void unlist(GHashTable *table, const struct cm_key *key,
		   const struct cm_connection *connection)
{
	if (g_hash_table_lookup(table, key) == connection)
		g_hash_table_remove(table, key);
}

/* In timewait the peer may use its queue pair again, but a late copy of its REQ is still known. */
void cm_enter(struct cm_connection *connection, enum cm_state state)
{
	struct cm *cm = connection->cm;

	connection->state = state;
	node_timer_stop(cm->node, &connection->timer);
	if (state == CM_TIMEWAIT || state == CM_IDLE)
		unlist(cm->by_remote_qp, &connection->remote_qp, connection);
	if (state == CM_TIMEWAIT)
		start_timer(connection, cm_time_ps(connection->ack_timeout));
	if (state == CM_IDLE)
		unlist(connection->transport == CM_UD ? cm->by_sidr_id : cm->by_remote_id,
		       &connection->remote_id, connection);
}

void cm_release(struct cm_connection *connection)
{
	enum cm_reason reason = connection->state == CM_REQ_SENT ? CM_REJ_TIMEOUT : CM_REJ_CONSUMER;

	connection->owner = NULL;
	if (connection->state == CM_SIDR_SENT)
		cm_enter(connection, CM_IDLE);
	else if (!cm_reject(connection, reason, CM_NO_DATA))
		cm_disconnect(connection);
	if (connection->state == CM_IDLE)
		g_hash_table_remove(connection->cm->by_id, GUINT_TO_POINTER(connection->id));
}

/* With no owner, the manager takes the next step towards the end itself. */
void cm_report(struct cm_connection *connection, struct cm_event event)
{
	if (connection->owner)
		connection->cm->ops->event(connection->owner, &event);
	else
		cm_release(connection);
}

static enum cm_event_type give_up(struct cm_connection *connection)
{
	switch (connection->state) {
	case CM_TIMEWAIT:
		cm_enter(connection, CM_IDLE);
		return CM_EVENT_TIMEWAIT_EXIT;
	case CM_DREQ_SENT:
		cm_enter(connection, CM_TIMEWAIT);
		return CM_EVENT_DISCONNECT_UNANSWERED;
	default:
		cm_reject(connection, CM_REJ_TIMEOUT, CM_NO_DATA);
		cm_enter(connection, CM_IDLE);
		return CM_EVENT_UNREACHABLE;
	}
}

static void time_out(struct timer *timer)
{
	struct cm_connection *connection = owner_of(timer, struct cm_connection, timer);

	if (connection->state == CM_REQ_RECEIVED || connection->state == CM_SIDR_RECEIVED) {
		cm_offer(connection);
	} else if (connection->state == CM_TIMEWAIT || !connection->retries_left) {
		cm_report(connection, (struct cm_event){ .type = give_up(connection) });
	} else {
		connection->retries_left--;
		cm_send(connection, &connection->sent);
		start_timer(connection, connection->wait_ps);
	}
}

struct cm_connection *cm_connection_create(struct cm *cm, struct port *port, enum cm_state state)
{
	struct cm_connection *connection = g_new(struct cm_connection, 1);

	*connection = (struct cm_connection){
		.state = state,
		.port = port,
		.local.psn = rng_below(&cm->rng, IB_24_BITS + 1),
		.cm = cm,
		.timer.fire = time_out,
	};
	/* On the wire, 0 is an id that is not yet known. */
	while (!connection->id || find_by_id(cm, connection->id))
		connection->id = (uint32_t)rng_next(&cm->rng);
	g_hash_table_insert(cm->by_id, GUINT_TO_POINTER(connection->id), connection);
	return connection;
}

void cm_set_terms(struct cm_connection *connection, const struct cm_terms *terms)
{
	uint32_t psn = connection->local.psn;

	connection->local = *terms;
	connection->local.psn = psn;
	connection->local.qpn &= IB_24_BITS;
	connection->local.retry_count = MIN(terms->retry_count, CM_RETRY_COUNT);
	connection->local.rnr_retry_count = MIN(terms->rnr_retry_count, CM_RETRY_COUNT);
	connection->responder_resources = terms->responder_resources;
	connection->initiator_depth = terms->initiator_depth;
}

/* We serve as many reads as the peer starts, and start as many as it serves. */
void cm_set_peer(struct cm_connection *connection, uint64_t ca_guid, be32_t id,
		 const struct cm_terms *terms)
{
	connection->remote = *terms;
	connection->responder_resources = terms->initiator_depth;
	connection->initiator_depth = terms->responder_resources;
	connection->remote_id = (struct cm_key){ ca_guid, be32toh(id) };
	connection->remote_qp = (struct cm_key){ ca_guid, terms->qpn };
	g_hash_table_insert(connection->cm->by_remote_id, &connection->remote_id, connection);
	g_hash_table_insert(connection->cm->by_remote_qp, &connection->remote_qp, connection);
}
