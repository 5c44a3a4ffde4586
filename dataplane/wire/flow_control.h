/* The flow-control packet, which carries one VL's credit across one link. */
#pragma once

#include "dataplane/wire/crc.h"
#include "dataplane/wire/headers.h"

enum {
	FLOW_BLOCK_SIZE = 64,
	FLOW_COUNTER_MASK = 0xfff,
	/* Half the range of the 12-bit counters: the most that can be granted ahead. */
	FLOW_WINDOW_BLOCKS = 2048,
};

struct flow_control {
	uint8_t vl;
	uint16_t fctbs; /* blocks that the sender has sent on this VL */
	uint16_t fccl;	/* blocks that it allows its peer to have sent */
};

struct ib_flow_control {
	be16_t op_fctbs, vl_fccl;
	uint8_t crc[IB_VCRC_SIZE];
} WIRE;
static_assert(sizeof(struct ib_flow_control) == 6, "a link packet is six bytes");

static inline unsigned flow_blocks(unsigned packet_size)
{
	return (packet_size + FLOW_BLOCK_SIZE - 1) / FLOW_BLOCK_SIZE;
}

static inline struct ib_flow_control flow_control_encode(struct flow_control update)
{
	struct ib_flow_control packet = {
		.op_fctbs = htobe16(update.fctbs),
		.vl_fccl = htobe16((uint16_t)(update.vl << 12 | update.fccl)),
	};

	vcrc_write((uint8_t *)&packet, sizeof(packet));
	return packet;
}

static inline struct flow_control flow_control_decode(const struct ib_flow_control *packet)
{
	return (struct flow_control){
		.vl = (uint8_t)(be16toh(packet->vl_fccl) >> 12),
		.fctbs = be16toh(packet->op_fctbs) & FLOW_COUNTER_MASK,
		.fccl = be16toh(packet->vl_fccl) & FLOW_COUNTER_MASK,
	};
}
