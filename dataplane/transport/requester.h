/* The half of a queue pair that works through its send queue. */
#pragma once

#include "dataplane/transport/internal.h"

enum work_kind {
	WORK_UNSUPPORTED,
	WORK_LOCAL,   /* it sends nothing */
	WORK_MESSAGE, /* a send or a write, which an ACK answers */
	WORK_READ,    /* from here on, only their own responses answer them */
	WORK_ATOMIC,
	WORK_ATOMIC_WRITE,
};

/* What an enum ibv_wr_opcode means. */
struct operation {
	uint8_t kind;
	uint8_t services;	   /* a bit for each enum ibv_qp_type that has it */
	uint8_t completion;	   /* enum ibv_wc_opcode */
	uint8_t only, first, last; /* enum ib_operation; the middle follows the first */
	bool may_solicit;
};

/* The private copy of a send request. Its owner's queue may be scribbled on at any time. */
struct work {
	struct send_request request;
	const struct operation *operation;
	uint32_t length;
	uint32_t first_psn, end_psn;
	uint8_t status;	       /* enum ibv_wc_status; after an error, nothing more is sent */
	bool is_done;	       /* local work */
	struct ibv_sge sges[]; /* or inline data */
};

static inline size_t work_size(const struct queue_pair *pair)
{
	size_t inline_sges =
		(pair->setup.max_inline + sizeof(struct ibv_sge) - 1) / sizeof(struct ibv_sge);

	return sizeof(struct work) +
	       MAX(pair->setup.max_send_sges, inline_sges) * sizeof(struct ibv_sge);
}

static inline struct work *work_at(const struct queue_pair *pair, uint32_t place)
{
	const struct requester *requester = &pair->requester;

	return (struct work *)(requester->slots +
			       (place & (requester->capacity - 1)) * work_size(pair));
}

static inline bool work_needs_response(const struct work *work)
{
	return work->operation->kind >= WORK_READ;
}

/* In the SQD state only such work goes on. */
static inline bool work_has_started(const struct queue_pair *pair, const struct work *work)
{
	return work->is_done || psn_before(work->first_psn, pair->requester.fresh_psn);
}

static inline bool requester_is_running(const struct queue_pair *pair)
{
	return pair->state == IBV_QPS_RTS || pair->state == IBV_QPS_SQD;
}

/* send_queue.c */

/* Adds the owner's next request to the ring; false if it has none. */
bool send_queue_fetch(struct queue_pair *pair);
/* Counts every packet before `psn` as answered, and local work that is done. */
void send_queue_pass(struct queue_pair *pair, uint32_t psn);
/* The work that `psn` belongs to ends with that status, once all before it has ended. */
void send_queue_fail_at(struct queue_pair *pair, uint32_t psn, enum ibv_wc_status status);
void send_queue_retire(struct queue_pair *pair);
void send_queue_flush(struct queue_pair *pair);
/* Whether work has yet to be answered, and is free to go on. */
bool send_queue_is_busy(const struct queue_pair *pair);

/* requests.c */

void requests_send(struct queue_pair *pair);

/* answers.c */

enum drop answers_receive(struct queue_pair *pair, const struct frame *frame);
/* Lands the responses of a burst, and completes what it has answered. */
void answers_settle(struct queue_pair *pair);
void answers_set_timer(struct queue_pair *pair);
void answers_time_out(struct queue_pair *pair);
