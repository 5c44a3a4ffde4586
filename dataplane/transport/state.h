/*
 * What the two halves of a queue pair remember. PSNs here count on through 32 bits, and only their
 * low 24 go on the wire.
 */
#pragma once

#include "dataplane/transport/work.h"

struct requester {
	/* A ring of private copies of the requests under way. It grows as it must. */
	uint8_t *slots;
	uint32_t capacity;
	/* Places in the ring, in this order: to complete, to be answered, to send, to fill. */
	uint32_t oldest, unanswered, next, end;

	uint32_t unanswered_psn, next_psn;
	uint32_t fresh_psn;    /* the first that has never been sent */
	uint32_t awaited_psn;  /* follows the last packet that asked for an answer */
	uint32_t port_packets; /* that the port had sent when the timer started */
	struct timer timer;
	uint8_t reads; /* and atomics, from `unanswered` to `next` */
	uint8_t retries_used, rnr_retries_used;
	uint8_t resend_cause; /* an enum pkt_origin: why it last went back */
	bool has_gone_back;   /* and nothing has been answered since */
	bool has_met_rnr;     /* likewise */
	bool waits_for_rnr;
	bool must_restart_timer;
};

enum inbound {
	INBOUND_NONE,
	INBOUND_SEND,
	INBOUND_WRITE,
};

struct responder {
	uint32_t expected_psn, msn;

	/* The message that is coming in. */
	uint8_t inbound;
	uint32_t received;
	struct ib_reth write;
	struct receive *receive; /* made on first use */

	/* A ring of the latest reads and atomics, made on first use. */
	struct reply *replies;
	uint32_t next_reply, end_reply;

	/* One acknowledgement stands for all that came before it, and follows the replies. */
	bool owes_acknowledgement;
	uint8_t syndrome;
	uint32_t acknowledged_psn;
	bool awaits_resend; /* after a NAK, which is not repeated */

	bool owes_becn;
	ps_t next_becn_ps;
};
