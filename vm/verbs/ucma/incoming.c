/* What the connection managers report, turned into new ids and events. */
#include <infiniband/verbs.h>

#include "vm/verbs/ucma/internal.h"

/* A request, as its IP header and its path describe it. */
struct caller {
	struct cm_connection *connection;
	struct ucma_rail *rail;
	uint8_t qp_type;
	union ucma_address local, remote; /* AF_UNSPEC without a header for this host */
};

static void read_ip_header(struct caller *caller, const struct ucma *ucma, const void *data)
{
	const struct cm_ip_header header = *(const struct cm_ip_header *)data;
	const struct in6_addr source = header.source;
	const struct in6_addr destination = header.destination;
	unsigned version = bits_get(header.ip_version, CM_IP_VERSION);

	if (header.version || (version != 4 && version != 6))
		return;
	caller->local.family = caller->remote.family = version == 4 ? AF_INET : AF_INET6;
	ucma_address_set_host(&caller->local, &destination);
	ucma_address_set_service(&caller->local, caller->connection->service_id);
	ucma_address_set_host(&caller->remote, &source);
	ucma_address_set_service(&caller->remote, be16toh(header.source_port));
	if (version == 6 && IN6_IS_ADDR_LINKLOCAL(&destination))
		caller->local.ipv6.sin6_scope_id = caller->remote.ipv6.sin6_scope_id =
			caller->rail->interface.index;
	if (!ucma_address_is_any(&caller->local) && !ucma_rail_with(ucma, &caller->local))
		caller->local.family = AF_UNSPEC;
}

/* As in Linux, a listener on a loopback address hears what a wildcard would. */
static bool listens_for(const struct ucma_id *id, const struct caller *caller)
{
	if (id->state != UCMA_ID_LISTENING || (id->rail && id->rail != caller->rail))
		return false;
	if (id->source.family == AF_IB)
		return true;
	if (!ucma_address_is_any(&id->source))
		return ucma_addresses_share_host(&id->source, &caller->local);
	return id->is_af_only ? caller->local.family == id->source.family
			      : caller->local.family != AF_UNSPEC;
}

static struct ucma_id *find_listener(const struct ucma *ucma, const struct caller *caller)
{
	const GPtrArray *ids = ucma_ids_at(ucma, caller->connection->service_id);

	for (unsigned i = 0; ids && i < ids->len; i++)
		if (listens_for(ids->pdata[i], caller))
			return ids->pdata[i];
	return NULL;
}

/*
 * A server that has a client on the port may be about to listen there again, in any port space.
 * perftest's does, while its client is already calling, and wins that race only with a CPU free.
 */
static bool is_served(const struct ucma *ucma, uint64_t service_id)
{
	const struct ucma_id *id;

	TAILQ_FOREACH(id, &ucma->called, called_link)
		if (ucma_address_port(&id->source) == (uint16_t)service_id &&
		    (id->connection->state == CM_ESTABLISHED || id->qp_type == IBV_QPT_UD))
			return true;
	return false;
}

static void set_ib_addresses(struct ucma_id *id)
{
	const struct ib_path_record *path = &id->connection->path;

	id->source.ib =
		(struct ucma_ib_address){ .family = AF_IB, .pkey = path->pkey, .gid = path->sgid };
	id->destination = id->source;
	id->destination.ib.gid = path->dgid;
	ucma_address_set_service(&id->source, id->connection->service_id);
}

static void take_call(struct ucma_id *id, const struct ucma_id *listener,
		      const struct caller *caller)
{
	id->state = UCMA_ID_CONNECTING;
	id->connection = caller->connection;
	id->connection->owner = id;
	id->was_called = true;
	TAILQ_INSERT_TAIL(&id->ucma->called, id, called_link);
	id->rail = caller->rail;
	id->source = caller->local;
	id->destination = caller->remote;
	id->path = id->connection->path;
	id->peer_gid = id->path.dgid;
	id->has_path = id->qp_type != IBV_QPT_UD;
	if (listener->source.family == AF_IB)
		set_ib_addresses(id);
}

static void copy_data(const struct ucma_id *id, struct ucma_event *event, struct cm_data data)
{
	struct rdma_ucm_conn_param *conn = &event->response.param.conn;
	struct rdma_ucm_ud_param *ud = &event->response.param.ud;
	bool is_ud = id->qp_type == IBV_QPT_UD;

	if (data.size)
		memcpy(is_ud ? ud->private_data : conn->private_data, data.bytes, data.size);
	*(is_ud ? &ud->private_data_len : &conn->private_data_len) = (uint8_t)data.size;
}

/* The depths are turned round, so that a program can accept with the same values. */
static void copy_terms(struct ucma_event *event, const struct cm_terms *remote)
{
	struct rdma_ucm_conn_param *param = &event->response.param.conn;

	param->qp_num = remote->qpn;
	param->responder_resources = remote->initiator_depth;
	param->initiator_depth = remote->responder_resources;
	param->flow_control = remote->has_flow_control;
	param->retry_count = remote->retry_count;
	param->rnr_retry_count = remote->rnr_retry_count;
	param->srq = remote->has_srq;
}

static void announce(struct ucma_id *listener, struct ucma_id *id, struct cm_data data)
{
	struct ucma_event *event = ucma_event_add(listener, UCMA_CONNECT_REQUEST, 0);
	size_t skip = id->source.family == AF_IB ? 0 : sizeof(struct cm_ip_header);

	listener->backlog_room--;
	event->request = id;
	event->response.id = id->handle;
	copy_data(id, event,
		  (struct cm_data){ (const uint8_t *)data.bytes + skip, data.size - skip });
	if (id->qp_type != IBV_QPT_UD)
		copy_terms(event, &id->connection->remote);
}

static enum cm_verdict on_request(void *context, struct cm_connection *connection,
				  struct cm_data data)
{
	static const uint8_t qp_types[] = {
		[CM_RC] = IBV_QPT_RC, [CM_UC] = IBV_QPT_UC, [CM_UD] = IBV_QPT_UD
	};
	struct ucma *ucma = context;
	struct caller caller = { .connection = connection,
				 .rail = ucma_rail_at(ucma, connection->port,
						      be16toh(connection->path.pkey)),
				 .qp_type = qp_types[connection->transport],
				 .local.ib = { 0 },
				 .remote.ib = { 0 } };

	if (!caller.rail)
		return CM_NO_SERVICE;
	read_ip_header(&caller, ucma, data.bytes);

	struct ucma_id *listener = find_listener(ucma, &caller);

	if (!listener)
		return is_served(ucma, connection->service_id) ? CM_NO_SERVICE_YET : CM_NO_SERVICE;
	if (listener->qp_type && listener->qp_type != caller.qp_type)
		return CM_REFUSED;

	struct ucma_id *id = listener->backlog_room
				     ? ucma_id_create(ucma, listener->port_space, caller.qp_type)
				     : NULL;

	if (!id)
		return CM_BUSY;
	take_call(id, listener, &caller);
	announce(listener, id, data);
	return CM_TAKEN;
}

static void report_sidr_reply(struct ucma_id *id, const struct cm_event *reply)
{
	const struct cm_terms *remote = &id->connection->remote;

	if (!reply->status && remote->qkey && remote->qkey != ucma_id_qkey(id) &&
	    id->source.family != AF_IB) {
		ucma_event_add(id, UCMA_ADDR_ERROR, -EINVAL);
		return;
	}

	struct ucma_event *event = ucma_event_add(
		id, reply->status ? UCMA_UNREACHABLE : UCMA_ESTABLISHED, (int)reply->status);

	copy_data(id, event, reply->data);
	if (reply->status)
		return;
	id->qkey = remote->qkey;
	event->response.param.ud.qp_num = remote->qpn;
	event->response.param.ud.qkey = remote->qkey;
	event->response.param.ud.ah_attr = ucma_path_handle(id);
}

static void report_reply(struct ucma_id *id, const struct cm_event *reply)
{
	struct ucma_event *event = ucma_event_add(id, UCMA_CONNECT_RESPONSE, 0);

	copy_data(id, event, reply->data);
	copy_terms(event, &id->connection->remote);
}

static void report(struct ucma_id *id, const struct cm_event *event)
{
	switch (event->type) {
	case CM_EVENT_REPLY:
		report_reply(id, event);
		break;
	case CM_EVENT_SIDR_REPLY:
		report_sidr_reply(id, event);
		break;
	case CM_EVENT_ESTABLISHED:
		ucma_event_add(id, UCMA_ESTABLISHED, 0);
		break;
	case CM_EVENT_REJECTED:
		copy_data(id, ucma_event_add(id, UCMA_REJECTED, (int)event->status), event->data);
		break;
	case CM_EVENT_UNREACHABLE:
		ucma_event_add(id, UCMA_UNREACHABLE, -ETIMEDOUT);
		break;
	case CM_EVENT_DISCONNECTED:
	case CM_EVENT_DISCONNECT_UNANSWERED:
		id->state = UCMA_ID_DISCONNECTED;
		ucma_event_add(id, UCMA_DISCONNECTED,
			       event->type == CM_EVENT_DISCONNECTED ? 0 : -ETIMEDOUT);
		break;
	case CM_EVENT_TIMEWAIT_EXIT:
		break;
	}
}

/* The library cannot place an event for a request that is not yet accepted; the accept fails. */
static void on_event(void *owner, const struct cm_event *event)
{
	struct ucma_id *id = owner;

	if (!id->uid)
		return;
	if (id->state == UCMA_ID_CONNECTING)
		report(id, event);
	else if (event->type == CM_EVENT_TIMEWAIT_EXIT)
		ucma_event_add(id, UCMA_TIMEWAIT_EXIT, 0);
}

const struct cm_ops ucma_cm_ops = { .request = on_request, .event = on_event };
