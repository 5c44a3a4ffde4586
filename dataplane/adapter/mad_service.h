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
};

static inline struct mad_service *mad_service_of(const struct port *port)
{
	return adapter_port_of(port)->mad;
}

void mad_service_create(struct port *port, struct agent *agent);
void mad_service_destroy(struct mad_service *service);

/* Hands a MAD that has reached the port to whom it concerns. */
void mad_deliver(struct mad_service *service, struct mad_message *message);

/* The request's owner gets its done(). */
void mad_request_finish(struct mad_request *request, const struct mad_message *response);
void mad_take_turn(struct qp *qp);
void mad_answer_doorbell(struct timer *timer);
