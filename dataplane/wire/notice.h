/* The Notice attribute, as traps and the administrator's Reports carry it, and InformInfo. */
#pragma once

#include "dataplane/wire/mad.h"

struct ib_notice_m_key {
	be16_t reserved, lid, directed_lid;
	uint8_t method, reserved2;
	be16_t attribute;
	be32_t modifier;
	be64_t m_key;
} WIRE;

/* The first of each pair is the offending packet's source, and the second its destination. */
struct ib_notice_key {
	be16_t reserved, lids[2];
	be32_t key;
	be32_t sl_source_qpn; /* the SL in the top four bits */
	be32_t destination_qpn;
	union ib_gid gids[2]; /* zero without a GRH */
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
		struct {
			uint8_t reserved[6];
			union ib_gid gid;
		} WIRE subject;		      /* notices 64 to 67 */
		struct ib_notice_m_key m_key; /* trap 256 */
		struct ib_notice_key key;     /* traps 257 and 258 */
	} details;
} WIRE;
static_assert(sizeof(struct ib_notice) == UMAD_LEN_SMP_DATA, "a Notice fills an SMP");

struct ib_reported_notice {
	struct ib_notice notice;
	union ib_gid issuer;
} WIRE;

/* Which notices a subscriber wants. All ones in a field stand for any. */
struct ib_inform_info {
	union ib_gid gid; /* zero to go by the LIDs */
	be16_t first_lid, last_lid, reserved;
	uint8_t is_generic, subscribe;
	be16_t type, trap_number;
	be32_t qpn_response_time; /* the QPN above a byte with INFORM_RESPONSE_TIME */
	be32_t producer;
} WIRE;
static_assert(sizeof(struct ib_inform_info) == 36, "InformInfo is nine words");

struct ib_inform_record {
	union ib_gid subscriber;
	be16_t serial;
	uint8_t reserved[6];
	struct ib_inform_info info;
} WIRE;

enum {
	INFORM_ANY = 0xffff,
	INFORM_RESPONSE_TIME = 0x1f,
	NOTICE_CLASS_MANAGER = 4, /* a producer, beside the types of node */
	NOTICE_GENERIC = 0x80,
	NOTICE_URGENT = 1,
	NOTICE_SECURITY = 2,
	NOTICE_SUBNET_MANAGEMENT = 3,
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

static inline bool notice_is_generic(const struct ib_notice *notice)
{
	return be32toh(notice->type_producer) >> 24 & NOTICE_GENERIC;
}

static inline unsigned notice_type(const struct ib_notice *notice)
{
	return be32toh(notice->type_producer) >> 24 & (NOTICE_GENERIC - 1);
}

static inline uint32_t notice_producer(const struct ib_notice *notice)
{
	return be32toh(notice->type_producer) & IB_24_BITS;
}

/* 0 for a vendor's own. */
static inline uint16_t notice_trap_number(const struct ib_notice *notice)
{
	return notice_is_generic(notice) ? be16toh(notice->trap_number) : 0;
}
