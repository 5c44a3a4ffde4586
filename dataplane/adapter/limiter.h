/* Keeps a queue pair's packets apart. How far is for its port's policy to say. */
#pragma once

#include "dataplane/adapter/qp.h"

/* Embed one in a congestion control scheme, and make it a port's `rate_policy`. */
struct rate_policy {
	/*
	 * The idle time that must follow a packet which takes `packet_ps` on the wire. What the
	 * policy knows of the queue pair goes in its `rate_state`.
	 */
	ps_t (*delay_ps)(struct rate_policy *policy, struct qp *qp, const struct pkt *pkt,
			 ps_t packet_ps);
};

/* Whether it is too soon for the packet. If so, the queue pair's send() is called in time. */
bool limiter_holds_back(struct qp *qp, const struct pkt *pkt);
/* The packet is being sent. */
void limiter_charge(struct qp *qp, const struct pkt *pkt);
/* Also frees the policy's state. */
void limiter_clear(struct qp *qp);
