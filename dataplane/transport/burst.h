/* A queue pair's packets, from their headers to the wire. One read of memory fills a burst. */
#pragma once

#include "dataplane/transport/internal.h"
#include "dataplane/wire/packet.h"

/*
 * Writes the next packet's headers through the BTH, and returns where its extensions go. NULL if
 * the burst is full, or the queue pair has to wait for its turn.
 */
uint8_t *burst_add(struct queue_pair *pair, struct qp_burst *burst, const struct ud_address *to,
		   struct packet_kind kind, uint32_t psn, uint8_t marks);

/* The payload of the packet just added, for the transport's `outgoing`. */
static inline struct dma_span burst_payload(const struct qp_burst *burst, const uint8_t *payload,
					    uint32_t size, uint32_t psn)
{
	return (struct dma_span){ payload, size, { psn, (uint16_t)(burst->count - 1), false } };
}

/* False if a payload was out of reach: then only the packets before `*failed_psn` are sent. */
bool burst_send(struct queue_pair *pair, struct qp_burst *burst, uint32_t *failed_psn);

/* An ACK or a NAK, by itself. False if the queue pair has to wait for its turn. */
bool burst_acknowledge(struct queue_pair *pair, uint32_t psn, struct ib_aeth aeth);
