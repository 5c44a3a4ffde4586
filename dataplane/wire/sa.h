/* The subnet administrator's records. MCMemberRecord is rdma-core's. */
#pragma once

#include <string.h>

#include "dataplane/wire/rmpp.h"
#include "dataplane/wire/smp.h"

struct ib_path_record {
	be64_t service_id;
	union ib_gid dgid, sgid;
	be16_t dlid, slid;
	be32_t flow_hop; /* FlowLabel above an 8-bit HopLimit */
	uint8_t traffic_class;
	uint8_t reversible_count; /* PATH_REVERSIBLE, PATH_COUNT */
	be16_t pkey;
	be16_t qos_sl;			/* QoSClass above a 4-bit SL */
	uint8_t mtu, rate, packet_life; /* each SA_SELECTOR and SA_VALUE */
	uint8_t preference;
	uint8_t reserved[6];
} WIRE;
static_assert(sizeof(struct ib_path_record) == 64, "a PathRecord is sixteen words");

enum {
	PATH_REVERSIBLE = 0x80,
	PATH_COUNT = 0x7f,
	PATH_SL = 0x0f,
	PATH_FLOW_LABEL = 0xfffff,
	SA_SELECTOR = 0xc0,
	SA_VALUE = 0x3f,
	MCM_SCOPE = 0xf0,
	MCM_JOIN_STATE = 0x0f,
	IB_MGID_FIRST_BYTE = 0xff,
};

/* The component mask of a PathRecord. */
enum {
	PATH_HAS_SERVICE_ID = 3 << 0,
	PATH_HAS_DGID = 1 << 2,
	PATH_HAS_SGID = 1 << 3,
	PATH_HAS_DLID = 1 << 4,
	PATH_HAS_SLID = 1 << 5,
	PATH_HAS_TRAFFIC_CLASS = 1 << 10,
	PATH_HAS_REVERSIBLE = 1 << 11,
	PATH_HAS_COUNT = 1 << 12,
	PATH_HAS_PKEY = 1 << 13,
	PATH_HAS_QOS_CLASS = 1 << 14,
	PATH_HAS_SL = 1 << 15,
	PATH_HAS_MTU_SELECTOR = 1 << 16,
	PATH_HAS_MTU = 1 << 17,
	PATH_HAS_RATE_SELECTOR = 1 << 18,
	PATH_HAS_RATE = 1 << 19,
	PATH_HAS_LIFE_SELECTOR = 1 << 20,
	PATH_HAS_LIFE = 1 << 21,
};

struct ib_node_record {
	be16_t lid, reserved;
	struct ib_node_info info;
	char description[64];
} WIRE;

struct ib_port_record {
	be16_t lid;
	uint8_t port, options;
	struct ib_port_info info;
} WIRE;

struct ib_link_record {
	be16_t from_lid;
	uint8_t from_port, to_port;
	be16_t to_lid;
} WIRE;

struct ib_switch_record {
	be16_t lid, reserved;
	struct ib_switch_info info;
} WIRE;

struct ib_sm_record {
	be16_t lid, reserved;
	struct ib_sm_info info;
} WIRE;

/* One block of any table. What says which block differs from table to table. */
struct ib_table_record {
	be16_t lid;
	union {
		uint8_t key[6];
		be16_t block;
	};
	uint8_t data[UMAD_LEN_SMP_DATA];
} WIRE;
static_assert(sizeof(struct ib_table_record) == 72, "a block follows two words");

struct ib_service_record {
	be64_t id;
	union ib_gid gid;
	be16_t pkey, reserved;
	be32_t lease_s; /* all ones for ever */
	uint8_t key[16];
	char name[64];
	uint8_t data[64];
} WIRE;
static_assert(sizeof(struct ib_service_record) == 176, "a ServiceRecord is 44 words");

enum {
	SA_RECORD_ALIGNMENT = 8, /* in a table, and the unit of AttributeOffset */
	/* Components. */
	RECORD_HAS_LID = 1 << 0,
	PORT_RECORD_HAS_CAPABILITIES = 1 << 7,
	SERVICE_HAS_ID = 1 << 0,
	SERVICE_HAS_GID = 1 << 1,
	SERVICE_HAS_LEASE = 1 << 4,
};

#define SA_STATUS(name) (UMAD_SA_STATUS_##name << MAD_CLASS_STATUS_SHIFT)

static inline uint8_t sa_exactly(unsigned value)
{
	return bits_of(SA_SELECTOR, UMAD_SA_SELECTOR_EXACTLY) | bits_of(SA_VALUE, value);
}

static inline uint8_t path_sl(const struct ib_path_record *path)
{
	return be16toh(path->qos_sl) & PATH_SL;
}

static inline uint8_t path_hop_limit(const struct ib_path_record *path)
{
	return (uint8_t)be32toh(path->flow_hop);
}

static inline uint32_t path_flow_label(const struct ib_path_record *path)
{
	return be32toh(path->flow_hop) >> 8 & PATH_FLOW_LABEL;
}

static inline struct umad_sa_mcmember_record sa_member_record(const union mad *mad)
{
	struct umad_sa_mcmember_record record;

	memcpy(&record, mad->sa.data, sizeof(record));
	return record;
}

/* rdma-core's own function for this overflows an int from SL 8 on. */
static inline be32_t sa_sl_flow_hop(uint32_t sl, uint32_t flow_label, uint8_t hop_limit)
{
	return htobe32(sl << 28 | (flow_label & PATH_FLOW_LABEL) << 8 | hop_limit);
}

/* Records give nominal rates, such as 40 Gb/s for 4X QDR. 0 for a code that has none. */
unsigned sa_rate_to_mbps(unsigned code);
/* The code of the highest rate that is not above `mbps`, or else of the lowest. */
unsigned sa_rate_from_mbps(unsigned mbps);
