/* The Notice attribute, as the subnet management agents' traps carry it. */
#pragma once

#include "dataplane/wire/mad.h"

struct ib_notice_m_key {
	be16_t reserved, lid, directed_lid;
	uint8_t method, reserved2;
	be16_t attribute;
	be32_t modifier;
	be64_t m_key;
} WIRE;

struct ib_notice {
	be32_t type_producer; /* NOTICE_GENERIC and the type, above the producer's node type */
	be16_t trap_number, issuer_lid;
	be16_t toggle_count;
	union {
		uint8_t bytes[54];
		struct {
			be16_t lid;
		} WIRE link; /* trap 128 */
		struct {
			be16_t reserved, lid;
			be16_t other_changes;
			be32_t capability_mask;
			be16_t change_flags, capability_mask2;
		} WIRE capabilities; /* trap 144 */
		struct ib_notice_m_key m_key;
	} details;
} WIRE;
static_assert(sizeof(struct ib_notice) == UMAD_LEN_SMP_DATA, "a Notice fills an SMP");

enum {
	NOTICE_GENERIC = 0x80,
	NOTICE_URGENT = 1,
	NOTICE_SECURITY = 2,
	NOTICE_INFORMATION = 4,
};

static inline struct ib_notice notice_generic(unsigned type, unsigned producer, uint16_t number,
					      uint16_t lid)
{
	return (struct ib_notice){
		.type_producer = htobe32((NOTICE_GENERIC | type) << 24 | producer),
		.trap_number = htobe16(number),
		.issuer_lid = htobe16(lid),
	};
}

/* 0 for a vendor's own. */
static inline uint16_t notice_trap_number(const struct ib_notice *notice)
{
	return be32toh(notice->type_producer) >> 24 & NOTICE_GENERIC ? be16toh(notice->trap_number)
								     : 0;
}
