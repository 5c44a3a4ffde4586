/* A MAD's way out: its place in line, its tries and their timeouts. */
#include "dataplane/adapter/mad_service.h"
#include "dataplane/agent/directed.h"
#include "dataplane/node/slowdown.h"

/* Sending starts from a timer, which keeps callbacks out of the calls that clients make. */
#define DOORBELL_PS (100 * PS_PER_NS)

enum {
	COPY_RMPP_RETRIES = 3
};

struct mad_copy {
	struct mad_request request;
	struct mad_qp *qp;
};

static struct mad_qp *qp_for(struct mad_service *service, const union mad *mad)
{
	return &service->qps[mad_is_smp(mad) ? IB_QPN_SMI : IB_QPN_GSI];
}

/* Readies a message for its first hop. A request keeps the original, for its next try. */
static struct directed_step depart(const struct port *port, struct mad_message *message)
{
	struct directed_step step = { .way = DIRECTED_BY_LID, .lid = message->peer.lid };

	if (mad_is_directed(&message->mad))
		step = directed_depart(&message->mad.smp, message->peer.lid);
	if ((step.way == DIRECTED_BY_PORT && step.port != port->number) ||
	    message->pkey_index >= PORT_PKEYS || message->peer.sl >= IB_SL_COUNT)
		step.way = DIRECTED_DISCARD;
	message->peer.lid = step.way == DIRECTED_HERE ? IB_LID_PERMISSIVE : step.lid;
	return step;
}

static void ring_doorbell(struct mad_service *service)
{
	if (!timer_is_running(&service->doorbell))
		node_timer_start(service->port->node, &service->doorbell, DOORBELL_PS);
}

static void join_line(struct mad_service *service, struct mad_request *request)
{
	struct mad_message trial = request->message;
	struct directed_step step = depart(service->port, &trial);
	bool leaves = step.way == DIRECTED_BY_PORT || step.way == DIRECTED_BY_LID;

	request->line = leaves ? &qp_for(service, &trial.mad)->line : &service->local_line;
	TAILQ_INSERT_TAIL(request->line, request, line_link);
	ring_doorbell(service);
}

static void leave_line(struct mad_request *request)
{
	if (request->line)
		TAILQ_REMOVE(request->line, request, line_link);
	request->line = NULL;
}

static double stretch_of(const struct mad_request *request)
{
	double slowdown = request->client->port->node->driver->slowdown;
	unsigned tries_made = request->retries - request->retries_left;

	if (!request->retries_early || !request->retries_left)
		return slowdown;
	return MIN(slowdown, (double)(UINT64_C(1) << 2 * MIN(tries_made, 31)));
}

/* The time in line counts, so that a request on a dead port ends too. */
void mad_request_proceed(struct mad_request *request)
{
	struct port *port = request->client->port;
	ps_t wait_ps =
		rmpp_is_sending(request) ? rmpp_ack_timeout_ps(request) : request->timeout_ps;

	if (request->message.body && !rmpp_has_segment_due(request))
		leave_line(request);
	else if (request->message.body && !request->line)
		join_line(mad_service_of(port), request);
	if (wait_ps)
		node_timer_start(port->node, &request->timer,
				 ps_stretch(wait_ps, stretch_of(request)));
}

static void start_try(struct mad_request *request)
{
	request->segments.sent = request->segments.acknowledged;
	if (!request->message.body && !request->line)
		join_line(mad_service_of(request->client->port), request);
	mad_request_proceed(request);
}

static void time_out(struct timer *timer)
{
	struct mad_request *request = owner_of(timer, struct mad_request, timer);

	if (request->retries_left) {
		request->retries_left--;
		start_try(request);
	} else if (rmpp_is_sending(request)) {
		rmpp_abort(mad_service_of(request->client->port), request,
			   RMPP_STATUS_TOO_MANY_RETRIES);
	} else {
		mad_request_finish(request, NULL);
	}
}

static void begin(struct mad_client *client, struct mad_request *request)
{
	assert(!mad_request_is_pending(request));
	request->client = client;
	request->retries_left = request->retries;
	request->timer.fire = time_out;
	TAILQ_INSERT_TAIL(&client->requests, request, client_link);
	if (request->message.body)
		rmpp_begin(mad_service_of(client->port), request);
	start_try(request);
}

void mad_client_own(const struct mad_client *client, union mad *mad)
{
	mad->header.tid = htobe64((uint64_t)client->id << 32 | (uint32_t)be64toh(mad->header.tid));
}

void mad_request_start(struct mad_client *client, struct mad_request *request)
{
	if (!mad_is_response(&request->message.mad))
		mad_client_own(client, &request->message.mad);
	begin(client, request);
}

void mad_request_cancel(struct mad_request *request)
{
	struct mad_client *client = request->client;

	if (!client)
		return;
	leave_line(request);
	rmpp_end(mad_service_of(client->port), request);
	node_timer_stop(client->port->node, &request->timer);
	TAILQ_REMOVE(&client->requests, request, client_link);
	request->client = NULL;
}

void mad_request_finish(struct mad_request *request, const struct mad_message *response)
{
	mad_request_cancel(request);
	request->done(request, response);
}

static void free_copy(struct mad_request *request, const struct mad_message *response)
{
	struct mad_copy *copy = owner_of(request, struct mad_copy, request);

	copy->qp->backlog--;
	g_bytes_unref(request->message.body);
	g_free(copy);
}

bool mad_send(struct mad_client *client, const struct mad_message *message)
{
	struct mad_service *service = mad_service_of(client->port);
	struct mad_qp *qp = qp_for(service, &message->mad);

	if (message->body && rmpp_find_transfer(service, message, mad_is_response(&message->mad)))
		return false;
	if (qp->backlog >= MAD_BACKLOG_MAX) {
		client->port->counters
			.drops[mad_is_smp(&message->mad) ? DROP_VL15_FULL : DROP_NO_BUFFER]++;
		return false;
	}

	struct mad_copy *copy = g_new(struct mad_copy, 1);

	*copy = (struct mad_copy){ { .message = *message, .done = free_copy }, qp };
	if (message->body) {
		g_bytes_ref(message->body);
		copy->request.retries = COPY_RMPP_RETRIES;
	}
	qp->backlog++;
	begin(&service->own, &copy->request);
	return true;
}

void mad_send_trap(struct port *port, const union mad *trap)
{
	const struct mad_message message = { .peer = mad_address(trap, port->settings.sm_lid, 0),
					     .mad = *trap };

	mad_send(&mad_service_of(port)->own, &message);
}

/* Each segment queues anew, so that a long message holds up no other. */
static void mark_sent(struct mad_request *request)
{
	leave_line(request);
	if (request->message.body) {
		request->segments.sent++;
		if (rmpp_has_segment_due(request))
			join_line(mad_service_of(request->client->port), request);
	} else if (!request->timeout_ps) {
		mad_request_finish(request, NULL);
	}
}

/* False if the queue pair has to wait for its turn. */
static bool transmit(struct ud_qp *ud, const struct mad_request *request)
{
	struct mad_message message = request->message;

	depart(ud->qp.port, &message);
	ud->qp.pkey_index = message.pkey_index;

	uint8_t *payload = ud_send_begin(ud, &message.peer, MAD_SIZE);

	if (!payload)
		return false;
	if (message.body)
		rmpp_write_segment(request, &message.mad);
	memcpy(payload, &message.mad, MAD_SIZE);
	ud_send_commit(ud);
	return true;
}

void mad_take_turn(struct qp *qp)
{
	struct mad_qp *own = owner_of(qp, struct mad_qp, ud.qp);

	while (!TAILQ_EMPTY(&own->line) && transmit(&own->ud, TAILQ_FIRST(&own->line)))
		mark_sent(TAILQ_FIRST(&own->line));
}

static void loop_back(struct mad_service *service, struct mad_request *request)
{
	struct mad_message message = request->message;
	bool is_for_here = depart(service->port, &message).way == DIRECTED_HERE;

	mark_sent(request);
	if (is_for_here)
		mad_deliver(service, &message);
	else
		service->port->counters.drops[DROP_BAD_MAD]++;
}

void mad_answer_doorbell(struct timer *timer)
{
	struct mad_service *service = owner_of(timer, struct mad_service, doorbell);

	for (uint32_t number = IB_QPN_SMI; number <= IB_QPN_GSI; number++)
		mad_take_turn(&service->qps[number].ud.qp);
	if (!TAILQ_EMPTY(&service->local_line))
		loop_back(service, TAILQ_FIRST(&service->local_line));
	if (!TAILQ_EMPTY(&service->local_line))
		ring_doorbell(service);
}
