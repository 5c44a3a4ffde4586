/* The half of a queue pair that serves its peer's requests. */
#pragma once

#include "dataplane/transport/internal.h"

/* The private copy of the receive request that a message is using. */
struct receive {
	uint64_t id;
	uint32_t room;
	bool is_held;
	struct ibv_sge sges[];
};

/* A receive's completion, until the bytes that it tells of have landed. */
struct held_completion {
	struct ibv_wc wc;
	bool is_solicited;
};

/* What becomes of a request. */
enum verdict {
	VERDICT_ACCEPTED,
	VERDICT_NO_RECEIVE,
	VERDICT_INVALID,   /* its opcode or length, or the queue pair's access flags */
	VERDICT_FORBIDDEN, /* by its R_Key */
	VERDICT_TOO_LONG,  /* for its receive */
};

/* receive_queue.c */

/* Makes sure that a receive is held; false if none is posted. */
bool receive_queue_hold(struct queue_pair *pair);
/* Has bytes copied into the held receive, which has room for them. */
void receive_queue_place(struct queue_pair *pair, const void *bytes, uint32_t size,
			 uint32_t offset);
/* Ends the held receive. `wc` gains what `frame`, the last packet or NULL, has to add. */
void receive_queue_finish(struct queue_pair *pair, struct ibv_wc wc, const struct frame *frame);
/* Lands what has come in, and then completes it. False if that has failed the queue pair. */
bool receive_queue_settle(struct queue_pair *pair);
void receive_queue_flush(struct queue_pair *pair);

static inline struct dma_mark receive_queue_mark(const struct queue_pair *pair, bool is_receive)
{
	return (struct dma_mark){ pair->responder.expected_psn,
				  (uint16_t)transport_of(pair)->completions->len, is_receive };
}

/* responder.c */

enum drop responder_receive(struct queue_pair *pair, const struct frame *frame);
enum drop responder_receive_datagram(struct queue_pair *pair, const struct frame *frame);

/* replies.c */

/* Serves a read or an atomic that has the expected PSN, and moves that on. */
enum verdict replies_accept(struct queue_pair *pair, const struct frame *frame);
/* Answers a request that has been served before. */
void replies_repeat(struct queue_pair *pair, const struct frame *frame, uint32_t psn);
/* It takes the place of any acknowledgement that has not yet been sent. */
void replies_owe(struct queue_pair *pair, uint8_t syndrome, uint32_t psn);
/* Fails the queue pair, and on RC tells the peer why. */
void replies_fail(struct queue_pair *pair, uint8_t syndrome, uint32_t psn);
void replies_send(struct queue_pair *pair);
/* Only the acknowledgement, if no reply must go before it. */
void replies_acknowledge(struct queue_pair *pair);
