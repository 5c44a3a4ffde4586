/* An RC, UC or UD queue pair, as verbs know it. Its owner keeps the queues; this does the work. */
#pragma once

#include "dataplane/adapter/qp.h"
#include "dataplane/transport/state.h"

struct queue_pair;

/* Of the transport's functions, these may call only queue_pair_ring(). */
struct queue_pair_ops {
	/* The request after the one last given; false if there is none. It keeps its slot. */
	bool (*next_send)(struct queue_pair *pair, struct send_request *request);
	/* The oldest `count` slots are free. This comes before their completions. */
	void (*free_sends)(struct queue_pair *pair, unsigned count);
	/* Takes the oldest request off the queue; false if there is none. Unused with an SRQ. */
	bool (*next_receive)(struct queue_pair *pair, struct receive_request *request);
	/*
	 * For the receive queue's CQ if `wc->opcode & IBV_WC_RECV`, in an error too; else for the
	 * send queue's. False if that CQ has overrun, which is fatal to the queue pair.
	 */
	bool (*complete)(struct queue_pair *pair, const struct ibv_wc *wc, bool is_solicited);
	void (*event)(struct queue_pair *pair, enum ibv_event_type event);
};

struct queue_pair_setup {
	const struct queue_pair_ops *ops;
	struct pd *pd;
	struct srq *srq; /* or NULL */
	enum ibv_qp_type type;
	uint16_t max_inline;
	uint8_t max_send_sges, max_receive_sges;
	bool signals_all;
};

/* Embed one in its owner, who only reads it. Its number is `qp.number`, its port `qp.port`. */
struct queue_pair {
	struct qp qp;
	struct queue_pair_setup setup;
	enum ibv_qp_state state;

	struct ud_address peer; /* a UD queue pair has only `qkey`, its own */
	uint16_t mtu;
	uint8_t access; /* enum ibv_access_flags */
	uint8_t timeout, retry_count, rnr_retry_count, min_rnr_timer;
	uint8_t max_reads, max_peer_reads;
	uint8_t route_mark; /* PKT_ADAPTIVE if its port may adapt and its peer can reorder */

	bool is_established, is_draining, reports_drained;
	bool replies_first; /* in this turn; requests and replies alternate */
	uint8_t flushes;    /* since it entered the error state */
	bool is_rung;
	TAILQ_ENTRY(queue_pair) rung_link;
	struct requester requester;
	struct responder responder;
	struct reorder *reorder; /* NULL until a packet comes early */
	uint64_t counters[TRANSPORT_COUNTERS];
};

/* It starts in the reset state, on port 1. */
bool queue_pair_open(struct queue_pair *pair, const struct queue_pair_setup *setup, GError **error);
/* Completes nothing, and leaves any multicast groups. */
void queue_pair_close(struct queue_pair *pair);

/*
 * `mask` is a set of enum ibv_qp_attr_mask. A refusal changes nothing. Flushes are complete when it
 * returns. After a move to the reset state, the owner must empty its queues.
 */
bool queue_pair_modify(struct queue_pair *pair, const struct ibv_qp_attr *attributes, unsigned mask,
		       GError **error);
/* All but `cap`. The PSNs are the next to be sent and expected. */
void queue_pair_query(const struct queue_pair *pair, struct ibv_qp_attr *attributes);
/* How long it really waits for an acknowledgement; PS_NEVER for ever. */
ps_t queue_pair_timeout_ps(const struct queue_pair *pair);

/*
 * The doorbell: send requests have been posted. In the error state it flushes both queues. The work
 * is done before fabric time moves on, but never from within this call.
 */
void queue_pair_ring(struct queue_pair *pair);

/* UD only. qp_detach() undoes it. */
bool queue_pair_attach(struct queue_pair *pair, const union ib_gid *mgid, uint16_t mlid,
		       GError **error);

/* "RC" and "RTS", as the specification abbreviates them. */
const char *queue_pair_type_name(enum ibv_qp_type type);
const char *queue_pair_state_name(enum ibv_qp_state state);
