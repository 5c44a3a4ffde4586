/* The MAD service's clients, and which of them gets a MAD that comes in. */
#include "dataplane/adapter/mad_service.h"
#include "dataplane/agent/directed.h"

void mad_client_open(struct mad_client *client, struct port *port)
{
	struct mad_service *service = mad_service_of(port);

	*client = (struct mad_client){ .port = port, .id = ++service->clients_opened };
	TAILQ_INIT(&client->requests);
	TAILQ_INSERT_TAIL(&service->clients, client, link);
}

void mad_client_close(struct mad_client *client)
{
	struct mad_service *service = mad_service_of(client->port);

	while (!TAILQ_EMPTY(&client->requests))
		mad_request_cancel(TAILQ_FIRST(&client->requests));
	for (unsigned i = service->listeners->len; i--;)
		if (g_array_index(service->listeners, struct mad_listener, i).client == client)
			g_array_remove_index(service->listeners, i);
	if (service->sm == client) {
		service->sm = NULL;
		agent_set_is_sm(service->agent, client->port, false);
	}
	TAILQ_REMOVE(&service->clients, client, link);
}

/* The listener that has any of those methods. */
static const struct mad_listener *find_listener(const struct mad_service *service,
						const struct mad_interest *wanted)
{
	for (unsigned i = 0; i < service->listeners->len; i++) {
		const struct mad_listener *listener =
			&g_array_index(service->listeners, struct mad_listener, i);
		const struct mad_interest *has = &listener->interest;

		if (has->class == wanted->class && has->class_version == wanted->class_version &&
		    has->oui == wanted->oui &&
		    (has->methods[0] & wanted->methods[0] || has->methods[1] & wanted->methods[1]))
			return listener;
	}
	return NULL;
}

bool mad_client_listen(struct mad_client *client, const struct mad_interest *interest)
{
	struct mad_service *service = mad_service_of(client->port);
	struct mad_listener listener = { client, *interest };

	if (find_listener(service, interest))
		return false;
	g_array_append_val(service->listeners, listener);
	return true;
}

bool mad_client_claim_sm(struct mad_client *client)
{
	struct mad_service *service = mad_service_of(client->port);

	if (!service->sm) {
		service->sm = client;
		agent_set_is_sm(service->agent, client->port, true);
	}
	return service->sm == client;
}

void mad_client_announce_sm(struct mad_client *client)
{
	agent_set_is_sm(mad_service_of(client->port)->agent, client->port, true);
}

void mad_client_stamp(struct mad_client *client, union mad *mad)
{
	mad->header.tid = htobe64((uint64_t)client->id << 32 | ++client->last_tid);
}

static bool is_answered_by(const struct mad_request *request, const union mad *response)
{
	const union mad *asked = &request->message.mad;

	return asked->header.tid == response->header.tid && request->timeout_ps &&
	       asked->header.mgmt_class == response->header.mgmt_class;
}

/* Responses come mostly in order, so the search ends near the front. */
static struct mad_request *find_request(const struct mad_service *service,
					const union mad *response)
{
	uint32_t id = (uint32_t)(be64toh(response->header.tid) >> 32);
	struct mad_request *request;
	struct mad_client *client;

	TAILQ_FOREACH(client, &service->clients, link)
		if (client->id == id)
			TAILQ_FOREACH(request, &client->requests, client_link)
				if (is_answered_by(request, response))
					return request;
	return NULL;
}

static const struct mad_listener *listener_for(const struct mad_service *service,
					       const union mad *request)
{
	const struct umad_hdr *header = &request->header;
	struct mad_interest wanted = { .class = header->mgmt_class,
				       .class_version = header->class_version };

	if (mad_class_has_oui(header->mgmt_class))
		wanted.oui = be24_get(request->bytes + offsetof(struct umad_vendor_packet, oui));
	wanted.methods[header->method / 64] = UINT64_C(1) << header->method % 64;
	if (header->base_version != UMAD_BASE_VERSION || agent_serves(request))
		return NULL;
	return find_listener(service, &wanted);
}

static void deliver_request(struct mad_service *service, struct mad_message *message)
{
	const struct mad_listener *listener = listener_for(service, &message->mad);

	if (listener)
		listener->interest.receive(listener->client, message);
	else if (!message->body &&
		 agent_answer(service->agent, service->port, &message->mad, message->peer.lid))
		mad_send(&service->own, message);
}

/* A response that nobody waits for is no fault: its request was retried, or cancelled. */
void mad_deliver_whole(struct mad_service *service, struct mad_message *message)
{
	if (!mad_is_response(&message->mad)) {
		deliver_request(service, message);
		return;
	}

	struct mad_request *request = find_request(service, &message->mad);

	if (request)
		mad_request_finish(request, message);
}

/* A request does not time out while the segments of its response keep coming. */
static void deliver_segment(struct mad_service *service, struct mad_message *message)
{
	bool is_response = mad_is_response(&message->mad);
	struct mad_request *request = is_response ? find_request(service, &message->mad) : NULL;
	const struct mad_listener *listener =
		is_response ? NULL : listener_for(service, &message->mad);
	const struct mad_client *client = listener ? listener->client : NULL;

	if (request) {
		client = request->client;
		if (message->mad.sa.rmpp_hdr.rmpp_type == RMPP_TYPE_DATA)
			mad_request_proceed(request);
	}
	if (client && !client->uses_rmpp && !rmpp_find_transfer(service, message, !is_response))
		mad_deliver_whole(service, message);
	else
		rmpp_receive(service, message, client != NULL);
}

/* A manager may send traps of its own, and then awaits their TrapRepress. */
void mad_deliver(struct mad_service *service, struct mad_message *message)
{
	if (rmpp_is_active(&message->mad))
		deliver_segment(service, message);
	else if (!agent_take_repress(service->agent, service->port, &message->mad) ||
		 find_request(service, &message->mad))
		mad_deliver_whole(service, message);
}

static enum drop receive(struct qp *qp, const struct frame *frame)
{
	struct mad_message message = { 0 };
	enum drop drop = ud_check(owner_of(qp, struct ud_qp, qp), frame);

	if (!drop)
		drop = agent_unpack(&message.mad, frame);
	if (drop)
		return drop;
	/* An adapter passes nothing on. */
	if (mad_is_directed(&message.mad) &&
	    directed_arrive(&message.mad.smp, qp->port->number).way != DIRECTED_HERE)
		return DROP_BAD_MAD;
	message.peer = datagram_reply_address(frame, qp->port->settings.lmc);
	message.pkey_index = port_pkey_index(qp->port, be16toh(frame->bth->pkey));
	mad_deliver(mad_service_of(qp->port), &message);
	return DROP_NONE;
}

void mad_service_create(struct port *port, struct agent *agent)
{
	static const struct qp_ops ops = { .receive = receive, .send = mad_take_turn };
	struct mad_service *service = g_new0(struct mad_service, 1);

	adapter_port_of(port)->mad = service;
	service->port = port;
	service->agent = agent;
	service->doorbell.fire = mad_answer_doorbell;
	service->listeners = g_array_new(false, false, sizeof(struct mad_listener));
	TAILQ_INIT(&service->local_line);
	TAILQ_INIT(&service->transfers);
	TAILQ_INIT(&service->clients);
	for (uint32_t number = IB_QPN_SMI; number <= IB_QPN_GSI; number++) {
		qp_open(&service->qps[number].ud.qp, &ops, port, number);
		TAILQ_INIT(&service->qps[number].line);
	}
	service->qps[IB_QPN_GSI].ud.qkey = IB_QKEY_GSI;
	mad_client_open(&service->own, port);
}

void mad_service_destroy(struct mad_service *service)
{
	while (!TAILQ_EMPTY(&service->own.requests))
		mad_request_finish(TAILQ_FIRST(&service->own.requests), NULL);
	mad_client_close(&service->own);
	rmpp_forget_all(service);
	assert(TAILQ_EMPTY(&service->clients));
	node_timer_stop(service->port->node, &service->doorbell);
	for (uint32_t number = IB_QPN_SMI; number <= IB_QPN_GSI; number++)
		qp_close(&service->qps[number].ud.qp);
	g_array_unref(service->listeners);
	g_free(service);
}
