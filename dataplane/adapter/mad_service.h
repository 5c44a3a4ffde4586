/* What the MAD service's own files share with each other, and with the adapter. */
#pragma once

#include "dataplane/adapter/mad.h"
#include "dataplane/agent/agent.h"

struct mad_qp {
	struct ud_qp ud;
	struct mad_requests line;
	unsigned backlog; /* of copies */
};

struct mad_listener {
	struct mad_client *client;
	struct mad_interest interest;
};

struct mad_service {
	struct port *port;
	struct agent *agent;
	struct mad_qp qps[IB_QPN_GSI + 1];
	/* Directed routes that never leave the port. */
	struct mad_requests local_line;
	struct timer doorbell;

	TAILQ_HEAD(, mad_client) clients;
	uint32_t clients_opened;
	struct mad_client own; /* holds the copies */
	struct mad_client *sm;
	GArray *listeners;

	struct mad_requests transfers; /* RMPP messages that are on their way out */
	GQueue assemblies;	       /* and in */
};

static inline struct mad_service *mad_service_of(const struct port *port)
{
	return adapter_port_of(port)->mad;
}

void mad_service_create(struct port *port, struct agent *agent);
void mad_service_destroy(struct mad_service *service);

/* Hands a MAD that has reached the port to whom it concerns. */
void mad_deliver(struct mad_service *service, struct mad_message *message);

/* The same, once RMPP has done its part. */
void mad_deliver_whole(struct mad_service *service, struct mad_message *message);
agent_sender mad_send_trap;

/* The request's owner gets its done(). */
void mad_request_finish(struct mad_request *request, const struct mad_message *response);
/* Starts its timeout again, and sends any segments that the window now allows. */
void mad_request_proceed(struct mad_request *request);
void mad_take_turn(struct qp *qp);
void mad_answer_doorbell(struct timer *timer);

static inline bool rmpp_is_sending(const struct mad_request *request)
{
	return request->segments.count != 0;
}

static inline bool rmpp_has_segment_due(const struct mad_request *request)
{
	const struct mad_segments *segments = &request->segments;

	return segments->sent < MIN(segments->count, segments->window_last);
}

static inline bool rmpp_same_transaction(const struct mad_message *a, const struct mad_message *b)
{
	return a->mad.header.tid == b->mad.header.tid && a->peer.lid == b->peer.lid &&
	       a->mad.header.mgmt_class == b->mad.header.mgmt_class;
}

void rmpp_begin(struct mad_service *service, struct mad_request *request);
void rmpp_end(struct mad_service *service, struct mad_request *request);
/* Tells the receiver, and finishes the request. */
void rmpp_abort(struct mad_service *service, struct mad_request *request, enum rmpp_status status);
ps_t rmpp_ack_timeout_ps(const struct mad_request *request);
/* Makes `mad`, a copy of the request's, into its next segment. */
void rmpp_write_segment(const struct mad_request *request, union mad *mad);
struct mad_request *rmpp_find_transfer(const struct mad_service *service,
				       const struct mad_message *like, bool is_response);
/* An ACK, STOP or ABORT from a receiver. */
void rmpp_take_control(struct mad_service *service, const struct mad_message *message);

/* Any MAD with RMPP active. `is_awaited` says whether a client wants the message. */
void rmpp_receive(struct mad_service *service, const struct mad_message *message, bool is_awaited);
/* A reply goes against the direction of `about`, and its method says so. */
void rmpp_send_control(struct mad_service *service, const struct mad_message *about,
		       struct umad_rmpp_hdr header, bool is_reply);
void rmpp_forget_all(struct mad_service *service);
