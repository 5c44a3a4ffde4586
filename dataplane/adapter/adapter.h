/* A channel adapter: ports at the edge of the fabric, shared by queue pairs. */
#pragma once

#include "dataplane/node/node.h"

struct qp;

/* Embed one in a client that must follow a port's state, LID or P_Keys. */
struct port_watcher {
	void (*changed)(struct port_watcher *watcher, unsigned events); /* enum port_event */
	TAILQ_ENTRY(port_watcher) link;
};

/* Queue pairs that wait to send, in the order in which they will. */
TAILQ_HEAD(qp_line, qp);

/* What an adapter keeps for each port, beside the link layer's part. */
struct adapter_port {
	struct port *port;
	struct qp *special[2];	 /* QP0 and QP1 */
	struct mad_service *mad; /* which owns them */
	struct qp *outside;	 /* see QP_OUTSIDE */
	GArray *attachments;	 /* of queue pairs to multicast groups */
	TAILQ_HEAD(, port_watcher) watchers;

	bool is_adaptive;		 /* its RC packets may be routed adaptively */
	struct rate_policy *rate_policy; /* NULL, or see limiter.h */
	struct throttle *throttle;

	struct qp_line lines[PORT_LANES];
	unsigned waiting_lanes;
	struct qp *served; /* whose turn it is */
	struct timer buffer_retry;
	ps_t buffer_retry_ps;

	/* Packets that never reach the cable, because they are for this port or have no way out. */
	struct queue local;
	struct qp_line local_line;
	struct timer local_timer;
};

struct adapter {
	struct node node;
	struct agent *agent;
	struct adapter_port *ports; /* by number */
	GPtrArray *qps;		    /* by the low bits of their numbers */
	uint32_t qps_made;
};

static inline struct adapter *adapter_of(struct node *node)
{
	assert(node->type == NODE_ADAPTER);
	return owner_of(node, struct adapter, node);
}

static inline struct adapter_port *adapter_port_of(const struct port *port)
{
	return &owner_of(port->node, struct adapter, node)->ports[port->number];
}

/* node_destroy() frees it. */
struct adapter *adapter_create(struct driver *driver, const struct node_identity *identity);

void adapter_watch(struct port *port, struct port_watcher *watcher);
void adapter_unwatch(struct port *port, struct port_watcher *watcher);
