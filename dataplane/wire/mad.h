/*
 * The management datagram: its header, classes, methods and attribute ids, most of them by
 * rdma-core's names. The attributes themselves are in smp.h, sa.h and perf.h.
 */
#pragma once

/* umad.h has deprecated types by the same names as ours, so it is included only from here. */
#define be16_t umad_be16_t
#define be32_t umad_be32_t
#define be64_t umad_be64_t
#include <infiniband/umad_sa.h>
#include <infiniband/umad_sa_mcm.h>
#include <infiniband/umad_sm.h>
#undef be16_t
#undef be32_t
#undef be64_t

#include "dataplane/wire/headers.h"

enum {
	MAD_SIZE = 256,
	MAD_CLASS_VERSION = 1, /* of most classes; see mad_class_version() */
	MAD_CC_CLASS_VERSION = 2,
	/* A directed-route SMP keeps its direction in the status's top bit. */
	MAD_STATUS_MASK = 0x7fff,
	MAD_CLASS_STATUS_SHIFT = 8,
};

enum {
	PERF_ATTR_PORT_COUNTERS = 0x0012,
	PERF_ATTR_RCV_ERROR_DETAILS = 0x0015,
	PERF_ATTR_XMIT_DISCARD_DETAILS = 0x0016,
	PERF_ATTR_VL_FLOW_CONTROL_ERRORS = 0x001b,
	PERF_ATTR_VL_XMIT_WAIT = 0x001c,
	PERF_ATTR_PORT_COUNTERS_EXTENDED = 0x001d,
	PERF_ATTR_EXTENDED_SPEEDS_COUNTERS = 0x001f,
	PERF_ATTR_XMIT_DATA_SL = 0x0036,
	PERF_ATTR_RCV_DATA_SL = 0x0037,
};

/* Of the congestion control class; see congestion.h. */
struct mad_cc {
	struct umad_hdr header;
	be64_t key;
	uint8_t log[32], data[192];
};

/* In a packet a MAD is not aligned as this is, so copy it out. */
union mad {
	uint8_t bytes[MAD_SIZE];
	struct umad_hdr header;
	struct umad_smp smp;
	struct umad_sa_packet sa;
	struct umad_dm_packet perf; /* the two classes share a layout */
	struct mad_cc cc;
};
static_assert(sizeof(union mad) == MAD_SIZE, "every MAD has one size");

/* Attributes pack small fields into bytes. Each is named by its mask. */
static inline unsigned bits_get(uint8_t byte, unsigned mask)
{
	return (byte & mask) >> __builtin_ctz(mask);
}

static inline uint8_t bits_of(unsigned mask, unsigned value)
{
	return (uint8_t)(value << __builtin_ctz(mask) & mask);
}

static inline void bits_set(uint8_t *byte, unsigned mask, unsigned value)
{
	*byte = (uint8_t)((*byte & ~mask) | bits_of(mask, value));
}

/* Three bytes, such as a QPN, a PSN or an OUI. */
static inline uint32_t be24_get(const uint8_t field[3])
{
	return (uint32_t)field[0] << 16 | (uint32_t)field[1] << 8 | field[2];
}

static inline void be24_set(uint8_t field[3], uint32_t value)
{
	field[0] = (uint8_t)(value >> 16);
	field[1] = (uint8_t)(value >> 8);
	field[2] = (uint8_t)value;
}

static inline uint8_t mad_class_version(uint8_t class)
{
	if (class == UMAD_CLASS_CONG_MGMT)
		return MAD_CC_CLASS_VERSION;
	return class == UMAD_CLASS_SUBN_ADM ? UMAD_SA_CLASS_VERSION : MAD_CLASS_VERSION;
}

static inline void mad_init(union mad *mad, uint8_t class, uint8_t method, uint16_t attribute)
{
	*mad = (union mad){ 0 };
	mad->header = (struct umad_hdr){
		.base_version = UMAD_BASE_VERSION,
		.mgmt_class = class,
		.class_version = mad_class_version(class),
		.method = method,
		.attr_id = htobe16(attribute),
	};
}

static inline uint16_t mad_attribute(const union mad *mad)
{
	return be16toh(mad->header.attr_id);
}

static inline uint32_t mad_modifier(const union mad *mad)
{
	return be32toh(mad->header.attr_mod);
}

static inline bool mad_is_directed(const union mad *mad)
{
	return mad->header.mgmt_class == UMAD_CLASS_SUBN_DIRECTED_ROUTE;
}

/* Subnet management packets use QP0, and all other classes QP1. */
static inline bool mad_is_smp(const union mad *mad)
{
	return mad_is_directed(mad) || mad->header.mgmt_class == UMAD_CLASS_SUBN_LID_ROUTED;
}

/* Vendors share these classes, and each MAD names its own. */
static inline bool mad_class_has_oui(uint8_t class)
{
	return class >= UMAD_CLASS_VENDOR_RANGE2_START && class <= UMAD_CLASS_VENDOR_RANGE2_END;
}

static inline bool mad_is_response(const union mad *mad)
{
	return mad->header.method & UMAD_METHOD_RESP_MASK ||
	       mad->header.method == UMAD_METHOD_TRAP_REPRESS;
}

static inline bool mad_is_get_or_set(const union mad *mad)
{
	return mad->header.method == UMAD_METHOD_GET || mad->header.method == UMAD_METHOD_SET;
}

static inline uint16_t mad_status(const union mad *mad)
{
	return be16toh(mad->header.status) & (mad_is_directed(mad) ? MAD_STATUS_MASK : UINT16_MAX);
}

/* Turns a request into its response. A Set is answered by a GetResp. */
static inline void mad_make_response(union mad *mad, uint16_t status)
{
	struct umad_hdr *header = &mad->header;

	header->method = header->method == UMAD_METHOD_SET ? UMAD_METHOD_GET_RESP
							   : header->method | UMAD_METHOD_RESP_MASK;
	header->status = htobe16(mad_is_directed(mad) ? status | UMAD_SMP_DIRECTION : status);
}
