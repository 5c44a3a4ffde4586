/* Packet sequence numbers, and the syndromes with which they are acknowledged. */
#pragma once

#include "dataplane/base/time.h"
#include "dataplane/wire/headers.h"

/* The 32-bit number nearest to `near` that ends in the 24 bits of `wire_psn`. */
static inline uint32_t psn_extend(uint32_t wire_psn, uint32_t near)
{
	return near + (uint32_t)((int32_t)((wire_psn - near) << 8) >> 8);
}

static inline bool psn_before(uint32_t a, uint32_t b)
{
	return (int32_t)(a - b) < 0;
}

enum ib_syndrome {
	IB_SYNDROME_KIND = 0x60,
	IB_SYNDROME_VALUE = 0x1f,

	IB_SYNDROME_ACK = 0x00, /* its value is a count of end-to-end credits */
	IB_ACK_NO_CREDITS = IB_SYNDROME_ACK | IB_SYNDROME_VALUE,

	IB_SYNDROME_RNR_NAK = 0x20, /* its value is a timer's code */

	IB_SYNDROME_NAK = 0x60,
	IB_NAK_SEQUENCE = IB_SYNDROME_NAK,
	IB_NAK_INVALID_REQUEST,
	IB_NAK_REMOTE_ACCESS,
	IB_NAK_REMOTE_OPERATION,
};

static inline struct ib_aeth aeth_make(uint8_t syndrome, uint32_t msn)
{
	return (struct ib_aeth){ htobe32((uint32_t)syndrome << 24 | (msn & IB_24_BITS)) };
}

/* Codes 1 to 31 stand for 10, 20, 30, 40, 60, 80, 120 microseconds and so on; 0 comes after 31. */
static inline ps_t rnr_timer_ps(unsigned code)
{
	unsigned step = code ? code : 32;

	if (step == 1)
		return 10 * PS_PER_US;
	return (step % 2 ? 30 : 20) * PS_PER_US << (step / 2 - 1);
}

/* 4.096 microseconds times two to the power of `code`, where 0 stands for no limit. */
static inline ps_t ack_timeout_ps(unsigned code)
{
	return code ? 4096 * PS_PER_NS << code : PS_NEVER;
}
