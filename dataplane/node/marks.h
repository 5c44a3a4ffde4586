/* Showing a packet to the outside: what only its handle knows goes into a copy of its bytes. */
#pragma once

#include "dataplane/node/hollow.h"
#include "dataplane/wire/ethernet.h"

/*
 * Writes the VL and the marks. The ICRC covers neither, so it stays valid. An
 * Ethernet frame has all in its bytes.
 */
static inline void marks_write(uint8_t *copy, const struct pkt *pkt)
{
	struct ib_lrh *lrh = (struct ib_lrh *)copy;

	if (pkt->marks & PKT_DAMAGED || ethernet_is_frame(copy))
		return;
	lrh_set_vl(lrh, pkt->vl);
	if (!(pkt->marks & PKT_BTH_MARKS))
		return;

	size_t at = lrh_bth_offset(lrh) + offsetof(struct ib_bth, fecn_becn_qpn);

	if (at < pkt->size)
		copy[at] |= (pkt->marks & PKT_FECN ? IB_BTH_FECN : 0) |
			    (pkt->marks & PKT_BECN ? IB_BTH_BECN : 0) |
			    (pkt->marks & PKT_ADAPTIVE ? IB_BTH_ADAPTIVE : 0);
}

/* Writes out any packet, as its link has it. */
static inline void marks_show(uint8_t *copy, const struct pkt *pkt)
{
	if (pkt_is_hollow(pkt))
		hollow_fill(copy, pkt);
	else
		memcpy(copy, pkt->bytes, pkt->size);
	marks_write(copy, pkt);
}
