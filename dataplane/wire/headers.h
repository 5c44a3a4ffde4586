/* InfiniBand's packet headers, each declared once, in network byte order. */
#pragma once

#include <assert.h>
#include <endian.h>
#include <stdbool.h>
#include <stdint.h>

typedef uint16_t be16_t;
typedef uint32_t be32_t;
typedef uint64_t be64_t;

#define WIRE __attribute__((packed, may_alias))

enum {
	IB_ICRC_SIZE = 4,
	IB_VCRC_SIZE = 2,
	IB_TRAILER_SIZE = IB_ICRC_SIZE + IB_VCRC_SIZE,
	IB_MTU_MAX = 4096,
	/* An MTU bounds the payload; a link allows this much around it. */
	IB_MTU_ALLOWANCE = 126,
	/* The most that a link carries, of InfiniBand or of Ethernet. */
	IB_PACKET_MAX = IB_MTU_MAX + IB_MTU_ALLOWANCE,

	IB_LID_UNICAST_MAX = 0xbfff,
	IB_LID_MULTICAST_BASE = 0xc000,
	IB_LID_PERMISSIVE = 0xffff,

	IB_SL_COUNT = 16,
	IB_VL_MANAGEMENT = 15,

	IB_PKEY_DEFAULT = 0xffff,
	IB_PKEY_FULL_MEMBER = 0x8000,

	IB_QPN_SMI = 0,
	IB_QPN_GSI = 1,
	IB_QPN_MULTICAST = 0xffffff,
	IB_24_BITS = 0xffffff,
};

#define IB_QKEY_GSI UINT32_C(0x80010000)
#define IB_GID_PREFIX_DEFAULT UINT64_C(0xfe80000000000000)

static inline bool lid_is_multicast(uint16_t lid)
{
	return lid >= IB_LID_MULTICAST_BASE && lid != IB_LID_PERMISSIVE;
}

/* A port with that LMC has a LID for each value of these bits. */
static inline uint8_t lid_path_bits(unsigned lid, unsigned lmc)
{
	return (uint8_t)(lid & ((1u << lmc) - 1));
}

/* The same partition, and at least one of the two a full member. */
static inline bool pkeys_match(uint16_t a, uint16_t b)
{
	uint16_t partition = a & ~IB_PKEY_FULL_MEMBER;

	return partition && partition == (b & ~IB_PKEY_FULL_MEMBER) &&
	       ((a | b) & IB_PKEY_FULL_MEMBER);
}

/* Management packets give an MTU as 1 for 256 bytes to 5 for 4,096. */
static inline unsigned mtu_from_code(unsigned code)
{
	return 128u << code;
}

static inline unsigned mtu_to_code(unsigned bytes)
{
	return (unsigned)__builtin_ctz(bytes) - 7;
}

union ib_gid {
	uint8_t raw[16];
	struct WIRE {
		be64_t prefix, guid;
	};
} WIRE;
static_assert(sizeof(union ib_gid) == 16, "a GID is an IPv6 address");

static inline bool gids_equal(const union ib_gid *a, const union ib_gid *b)
{
	return a->prefix == b->prefix && a->guid == b->guid;
}

/* A bit for each port of a switch, as one big-endian number. */
struct ib_port_mask {
	uint8_t bytes[32];
} WIRE;

static inline bool ib_port_mask_has(const struct ib_port_mask *mask, unsigned port)
{
	return mask->bytes[sizeof(*mask) - 1 - port / 8] >> port % 8 & 1;
}

static inline void ib_port_mask_add(struct ib_port_mask *mask, unsigned port)
{
	mask->bytes[sizeof(*mask) - 1 - port / 8] |= (uint8_t)(1u << port % 8);
}

/* Local route header. */
struct ib_lrh {
	uint8_t vl_lver, sl_lnh;
	be16_t dlid, pktlen, slid;
} WIRE;
static_assert(sizeof(struct ib_lrh) == 8, "the LRH is two words");

enum ib_lnh {
	IB_LNH_RAW,
	IB_LNH_RAW_IPV6,
	IB_LNH_LOCAL,
	IB_LNH_GLOBAL,
};

static inline unsigned lrh_vl(const struct ib_lrh *lrh)
{
	return lrh->vl_lver >> 4;
}

static inline void lrh_set_vl(struct ib_lrh *lrh, unsigned vl)
{
	lrh->vl_lver = (uint8_t)(vl << 4 | (lrh->vl_lver & 0xf));
}

static inline unsigned lrh_version(const struct ib_lrh *lrh)
{
	return lrh->vl_lver & 0xf;
}

static inline unsigned lrh_sl(const struct ib_lrh *lrh)
{
	return lrh->sl_lnh >> 4;
}

static inline enum ib_lnh lrh_next(const struct ib_lrh *lrh)
{
	return (enum ib_lnh)(lrh->sl_lnh & 3);
}

/* PktLen counts words up to and including the ICRC, so the VCRC is extra. */
static inline unsigned lrh_packet_size(const struct ib_lrh *lrh)
{
	return 4u * (be16toh(lrh->pktlen) & 0x7ff) + IB_VCRC_SIZE;
}

/* Global route header. */
struct ib_grh {
	be32_t ver_tclass_flow;
	be16_t paylen;
	uint8_t next_header, hop_limit;
	union ib_gid sgid, dgid;
} WIRE;
static_assert(sizeof(struct ib_grh) == 40, "the GRH is an IPv6 header");

enum {
	IB_GRH_VERSION = 6,
	IB_GRH_NEXT_BTH = 0x1b,
};

/* Where the BTH starts, from the start of the LRH. */
static inline unsigned lrh_bth_offset(const struct ib_lrh *lrh)
{
	return sizeof(*lrh) + (lrh_next(lrh) == IB_LNH_GLOBAL ? sizeof(struct ib_grh) : 0);
}

static inline unsigned grh_version(const struct ib_grh *grh)
{
	return be32toh(grh->ver_tclass_flow) >> 28;
}

static inline uint8_t grh_traffic_class(const struct ib_grh *grh)
{
	return (uint8_t)(be32toh(grh->ver_tclass_flow) >> 20);
}

static inline uint32_t grh_flow_label(const struct ib_grh *grh)
{
	return be32toh(grh->ver_tclass_flow) & 0xfffff;
}

/* Base transport header. */
struct ib_bth {
	uint8_t opcode, se_m_pad_tver;
	be16_t pkey;
	be32_t fecn_becn_qpn, ack_psn;
} WIRE;
static_assert(sizeof(struct ib_bth) == 12, "the BTH is three words");

enum {
	IB_BTH_SOLICITED = 0x80,
	IB_BTH_MIGRATED = 0x40,
	IB_BTH_PAD_SHIFT = 4,
};

/* In the byte before the destination QP, which the ICRC leaves out. */
enum {
	IB_BTH_FECN = 0x80,
	IB_BTH_BECN = 0x40,
	IB_BTH_ADAPTIVE = 0x20, /* ibemu's own use of a reserved bit */
};

static inline unsigned bth_marks(const struct ib_bth *bth)
{
	return be32toh(bth->fecn_becn_qpn) >> 24;
}

static inline unsigned bth_pad(const struct ib_bth *bth)
{
	return (bth->se_m_pad_tver >> IB_BTH_PAD_SHIFT) & 3;
}

static inline unsigned bth_version(const struct ib_bth *bth)
{
	return bth->se_m_pad_tver & 0xf;
}

static inline uint32_t bth_qpn(const struct ib_bth *bth)
{
	return be32toh(bth->fecn_becn_qpn) & IB_24_BITS;
}

static inline uint32_t bth_psn(const struct ib_bth *bth)
{
	return be32toh(bth->ack_psn) & IB_24_BITS;
}

static inline bool bth_asks_for_ack(const struct ib_bth *bth)
{
	return be32toh(bth->ack_psn) >> 31;
}

/* Datagram extended transport header. */
struct ib_deth {
	be32_t qkey, source_qpn;
} WIRE;
static_assert(sizeof(struct ib_deth) == 8, "the DETH is two words");

static inline uint32_t deth_source_qpn(const struct ib_deth *deth)
{
	return be32toh(deth->source_qpn) & IB_24_BITS;
}

/* RDMA extended transport header. */
struct ib_reth {
	be64_t address;
	be32_t rkey, length;
} WIRE;
static_assert(sizeof(struct ib_reth) == 16, "the RETH is four words");

/* Atomic extended transport header. */
struct ib_atomic_eth {
	be64_t address;
	be32_t rkey;
	be64_t swap_add, compare;
} WIRE;
static_assert(sizeof(struct ib_atomic_eth) == 28, "the AtomicETH is seven words");

/* Acknowledge extended transport header. */
struct ib_aeth {
	be32_t syndrome_msn;
} WIRE;
static_assert(sizeof(struct ib_aeth) == 4, "the AETH is one word");

static inline uint8_t aeth_syndrome(const struct ib_aeth *aeth)
{
	return (uint8_t)(be32toh(aeth->syndrome_msn) >> 24);
}
