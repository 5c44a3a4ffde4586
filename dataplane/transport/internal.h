/* What the transport's own files share. */
#pragma once

#include "dataplane/transport/dma.h"
#include "dataplane/transport/keys.h"
#include "dataplane/transport/queue_pair.h"
#include "dataplane/wire/sequence.h"

enum {
	ATOMIC_SIZE = 8
};

struct transport {
	struct adapter *adapter;
	struct keys keys;
	uint64_t (*counters)[TRANSPORT_COUNTERS]; /* by port */

	TAILQ_HEAD(rung_list, queue_pair) rung;
	struct timer doorbell;

	/* Only one queue pair sends or receives at a time, and it leaves these empty. */
	struct dma outgoing, requests, responses;
	GArray *completions; /* of struct held_completion, which wait for `requests` */
};

static inline struct transport *transport_of(const struct queue_pair *pair)
{
	return pair->setup.pd->transport;
}

static inline bool is_reliable(const struct queue_pair *pair)
{
	return pair->setup.type == IBV_QPT_RC;
}

static inline uint8_t service_of(const struct queue_pair *pair)
{
	return is_reliable(pair) ? IB_RC : pair->setup.type == IBV_QPT_UC ? IB_UC : IB_UD;
}

static inline void count_by(struct queue_pair *pair, enum transport_counter counter,
			    unsigned amount)
{
	pair->counters[counter] += amount;
	transport_of(pair)->counters[pair->qp.port->number][counter] += amount;
}

static inline void count_one(struct queue_pair *pair, enum transport_counter counter)
{
	count_by(pair, counter, 1);
}

/* Even an empty message is a packet. */
static inline uint32_t packets_for(const struct queue_pair *pair, uint32_t length)
{
	return length ? (length - 1) / pair->mtu + 1 : 1;
}

/* The extension header, of that size, that the payload follows. */
static inline const void *last_extension(const struct frame *frame, size_t size)
{
	return frame->payload - size;
}

/* Whether it is for the requester. */
static inline bool is_answer(const struct frame *frame)
{
	return frame->bth->opcode >= IB_READ_RESPONSE_FIRST && frame->bth->opcode <= IB_ATOMIC_ACK;
}

/* The flush waits for queue_pair_advance(). */
static inline void queue_pair_fail(struct queue_pair *pair)
{
	pair->state = IBV_QPS_ERR;
}

/* A packet from the peer, in its turn. Its bytes must last until queue_pair_settle(). */
enum drop queue_pair_take(struct queue_pair *pair, const struct frame *frame);
void queue_pair_settle(struct queue_pair *pair);
/* Sends what it can, completes what is finished, and sets the timer for the rest. */
void queue_pair_advance(struct queue_pair *pair);
/* Forgets all work and attributes. */
void queue_pair_reset(struct queue_pair *pair);
/* False if the completion queue has overrun. */
bool queue_pair_complete(struct queue_pair *pair, struct ibv_wc *wc, bool is_solicited);

void queue_pair_scout(struct scout *scout, const struct qp *qp, const struct pkt *pkt);

void transport_unring(struct queue_pair *pair);
