/* The checks on a packet at the end of its way: at an adapter, or at a switch's port 0. */
#pragma once

#include "dataplane/link/counters.h"
#include "dataplane/node/pkt.h"
#include "dataplane/wire/crc.h"
#include "dataplane/wire/frame.h"

/* Parses the packet and checks its ICRC, and that VL15 and QP0 are used only with each other. */
static inline enum drop arrival_check(struct frame *frame, const struct pkt *pkt)
{
	enum frame_fault fault = frame_parse(frame, pkt->bytes, pkt->size);

	if (fault == FRAME_BAD_LENGTH)
		return DROP_BAD_LENGTH;
	if (fault == FRAME_BAD_HEADER)
		return DROP_BAD_HEADER;
	/* A fault fills a packet in before it strikes, so a hollow one is sound. */
	if (!pkt_is_hollow(pkt) && !icrc_is_valid(pkt->bytes, pkt->size))
		return DROP_BAD_ICRC;
	if (fault == FRAME_BAD_OPCODE)
		return DROP_BAD_OPCODE;
	if ((pkt->vl == IB_VL_MANAGEMENT) != (bth_qpn(frame->bth) == IB_QPN_SMI))
		return DROP_BAD_VL;
	return DROP_NONE;
}
