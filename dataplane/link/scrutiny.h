/*
 * The checks that a port makes on a packet's bytes. Nodes make only packets that pass, so a port
 * spares itself the work unless whoever has put other bytes on its cable has left a mark.
 */
#pragma once

#include "dataplane/link/counters.h"
#include "dataplane/node/pkt.h"
#include "dataplane/wire/crc.h"

static inline enum drop scrutiny_check(const struct pkt *pkt)
{
	const struct ib_lrh *lrh = (const struct ib_lrh *)pkt->bytes;

	if (pkt->size < sizeof(*lrh) + sizeof(struct ib_bth) + IB_TRAILER_SIZE)
		return DROP_BAD_LENGTH;
	if (!vcrc_is_valid(pkt->bytes, pkt->size))
		return DROP_BAD_VCRC;
	if (pkt->size != lrh_packet_size(lrh))
		return DROP_BAD_LENGTH;
	return lrh_version(lrh) ? DROP_BAD_HEADER : DROP_NONE;
}

/* For a packet whose VCRC is in its bytes. */
static inline void scrutiny_mark(struct pkt *pkt)
{
	pkt->marks &= (uint8_t)~PKT_DAMAGED;
	if (scrutiny_check(pkt))
		pkt->marks |= PKT_DAMAGED;
}
