/* The attributes of subnet management packets. Comments name the masks of a byte's fields. */
#pragma once

#include "dataplane/base/time.h"
#include "dataplane/wire/mad.h"

enum {
	/* How many entries one SMP carries of each table. */
	SMP_LFT_BLOCK = 64,
	SMP_MFT_BLOCK = 32,
	SMP_PKEY_BLOCK = 32,
	SMP_GUID_BLOCK = 8,
	SMP_VL_ARBITRATION_BLOCK = 32,
	/* An MFT entry is sent 16 ports at a time; the modifier's top bits say which. */
	SMP_MFT_POSITION_PORTS = 16,
	SMP_MFT_POSITION_SHIFT = 28,
	SMP_MFT_BLOCK_MASK = 0x1ff,
	/* Blocks 2 and 4 would hold the entries after the 32nd. */
	SMP_ARBITRATION_LOW_BLOCK = 1,
	SMP_ARBITRATION_HIGH_BLOCK = 3,
	/* In the modifier of a Set, for a switch with SI_OPTIMIZED_SL_TO_VL. */
	SMP_SL_TO_VL_ALL_OUTPUTS = 1 << 16,
	SMP_SL_TO_VL_ALL_INPUTS = 1 << 17,
};

struct ib_pkey_block {
	be16_t pkeys[SMP_PKEY_BLOCK];
} WIRE;

struct ib_mft_block {
	be16_t masks[SMP_MFT_BLOCK];
} WIRE;

struct ib_node_info {
	uint8_t base_version, class_version, node_type, port_count;
	be64_t system_guid, node_guid, port_guid;
	be16_t partition_cap, device_id;
	be32_t revision;
	be32_t local_port_vendor_id;
} WIRE;
static_assert(sizeof(struct ib_node_info) == 40, "NodeInfo is ten words");

static inline uint8_t node_info_local_port(const struct ib_node_info *info)
{
	return (uint8_t)(be32toh(info->local_port_vendor_id) >> 24);
}

struct ib_switch_info {
	be16_t linear_fdb_cap, random_fdb_cap, multicast_fdb_cap, linear_fdb_top;
	uint8_t default_port, default_multicast_primary_port, default_multicast_other_port;
	uint8_t life_state; /* SI_LIFE_TIME, SI_PORT_STATE_CHANGE */
	be16_t lids_per_port, partition_enforcement_cap;
	uint8_t capabilities; /* SI_CAN_ENFORCE_IN, SI_CAN_ENFORCE_OUT */
	uint8_t reserved;
	be16_t multicast_fdb_top;
} WIRE;
static_assert(sizeof(struct ib_switch_info) == 20, "SwitchInfo is five words");

enum {
	SI_LIFE_TIME = 0xf8,
	SI_PORT_STATE_CHANGE = 0x04,
	SI_OPTIMIZED_SL_TO_VL = 0x01,
	SI_CAN_ENFORCE_IN = 0x80,
	SI_CAN_ENFORCE_OUT = 0x40,
};

struct ib_sm_info {
	be64_t guid, sm_key;
	be32_t activity_count;
	uint8_t priority_state; /* SM_INFO_PRIORITY, SM_INFO_STATE */
} WIRE;

enum {
	SM_INFO_PRIORITY = 0xf0,
	SM_INFO_STATE = 0x0f,
};

/* The modifier of a Set of SMInfo. */
enum {
	SM_INFO_HANDOVER = 1,
	SM_INFO_ACKNOWLEDGE,
	SM_INFO_DISABLE,
	SM_INFO_STANDBY,
	SM_INFO_DISCOVER,
};

static inline unsigned sm_info_state(const struct ib_sm_info *info)
{
	return bits_get(info->priority_state, SM_INFO_STATE);
}

struct ib_port_info {
	be64_t m_key, gid_prefix;
	be16_t lid, sm_lid;
	be32_t capability_mask;
	be16_t diag_code, m_key_lease_period;
	uint8_t local_port;
	uint8_t width_enabled, width_supported, width_active;
	uint8_t speed_state;	/* PI_SPEED_SUPPORTED, PI_STATE */
	uint8_t physical_state; /* PI_PHYSICAL_STATE, PI_DOWN_DEFAULT_STATE */
	uint8_t protect_lmc;	/* PI_M_KEY_PROTECT, PI_LMC */
	uint8_t speed;		/* PI_SPEED_ACTIVE, PI_SPEED_ENABLED */
	uint8_t mtu_sm_sl;	/* PI_NEIGHBOR_MTU, PI_SM_SL */
	uint8_t vl_cap;		/* PI_VL_CAP */
	uint8_t vl_high_limit, vl_arbitration_high_cap, vl_arbitration_low_cap;
	uint8_t reply_mtu_cap; /* PI_INIT_TYPE_REPLY, PI_MTU_CAP */
	uint8_t stall_life;    /* PI_VL_STALL_COUNT, PI_HOQ_LIFE */
	uint8_t vls_enforce;   /* PI_OPERATIONAL_VLS, PI_ENFORCE_IN, PI_ENFORCE_OUT */
	be16_t m_key_violations, p_key_violations, q_key_violations;
	uint8_t guid_cap;
	uint8_t subnet_timeout; /* PI_CLIENT_REREGISTER, PI_SUBNET_TIMEOUT */
	uint8_t response_time;
	uint8_t error_thresholds;
	be16_t max_credit_hint;
	uint8_t speed_ext2; /* PI_EXT2_ACTIVE, PI_EXT2_SUPPORTED, PI_EXT2_ENABLED */
	uint8_t round_trip_latency[3];
	be16_t capability_mask2;
	uint8_t speed_ext;	   /* PI_EXT_ACTIVE, PI_EXT_SUPPORTED */
	uint8_t speed_ext_enabled; /* PI_EXT_ENABLED */
} WIRE;
static_assert(sizeof(struct ib_port_info) == UMAD_LEN_SMP_DATA, "PortInfo fills an SMP");

enum {
	PI_SPEED_SUPPORTED = 0xf0,
	PI_STATE = 0x0f,
	PI_PHYSICAL_STATE = 0xf0,
	PI_DOWN_DEFAULT_STATE = 0x0f,
	PI_M_KEY_PROTECT = 0xc0,
	PI_LMC = 0x07,
	PI_SPEED_ACTIVE = 0xf0,
	PI_SPEED_ENABLED = 0x0f,
	PI_NEIGHBOR_MTU = 0xf0,
	PI_SM_SL = 0x0f,
	PI_VL_CAP = 0xf0,
	PI_INIT_TYPE_REPLY = 0xf0,
	PI_MTU_CAP = 0x0f,
	PI_VL_STALL_COUNT = 0xe0,
	PI_HOQ_LIFE = 0x1f,
	PI_OPERATIONAL_VLS = 0xf0,
	PI_ENFORCE_IN = 0x08,
	PI_ENFORCE_OUT = 0x04,
	PI_CLIENT_REREGISTER = 0x80,
	PI_SUBNET_TIMEOUT = 0x1f,
	PI_EXT2_ACTIVE = 0x60,
	PI_EXT2_SUPPORTED = 0x18,
	PI_EXT2_ENABLED = 0x07,
	PI_EXT_ACTIVE = 0xf0,
	PI_EXT_SUPPORTED = 0x0f,
	PI_EXT_ENABLED = 0x1f,
};

/* In a Set, 0 in any of PortInfo's states or enabled sets leaves it as it is. */
enum {
	PI_NO_CHANGE
};

/* Mellanox's ExtendedPortInfo. The lowest bit of each speed is FDR10. */
struct ib_mellanox_port_info {
	be32_t state_change_enable, speed_supported, speed_enabled, speed_active;
} WIRE;

enum ib_width {
	IB_WIDTH_1X = 1 << 0,
	IB_WIDTH_4X = 1 << 1,
	IB_WIDTH_8X = 1 << 2,
	IB_WIDTH_12X = 1 << 3,
	IB_WIDTH_2X = 1 << 4,
};

/* The nominal rate, such as 40 Gb/s for 4X QDR; 0 if the codes are unknown. */
unsigned port_info_rate_mbps(const struct ib_port_info *info);

enum ib_physical_state {
	IB_PHYSICAL_SLEEP = 1,
	IB_PHYSICAL_POLLING = 2,
	IB_PHYSICAL_DISABLED = 3,
	IB_PHYSICAL_LINK_UP = 5,
};

enum ib_capability {
	IB_CAP_IS_SM = 1 << 1,
	IB_CAP_TRAP = 1 << 3,
	IB_CAP_SL_MAPPING = 1 << 6,
	IB_CAP_SYSTEM_GUID = 1 << 11,
	IB_CAP_EXTENDED_SPEEDS = 1 << 14,
	IB_CAP_MASK2 = 1 << 15,
	IB_CAP_MASK_NOTICE = 1 << 22,
	IB_CAP_CLIENT_REREGISTER = 1 << 25,
};

enum ib_capability2 {
	IB_CAP2_WIDTH_2X = 1 << 4,
	IB_CAP2_HDR = 1 << 5,
	IB_CAP2_NDR = 1 << 10,
	IB_CAP2_EXTENDED_SPEEDS2 = 1 << 11,
	IB_CAP2_XDR = 1 << 12,
};

/* VLCap and OperationalVLs count 1, 2, 4, 8 and 15 data VLs as 1 to 5. */
static inline unsigned vls_to_code(unsigned data_vls)
{
	return (unsigned)__builtin_ctz(data_vls) + 1;
}

/* Lifetimes are 4.096 us times a power of two, and endless above the 19th. */
enum {
	IB_LIFETIME_LONGEST = 19,
	IB_LIFETIME_INFINITE = 31,
};

static inline ps_t lifetime_from_code(unsigned code)
{
	return code <= IB_LIFETIME_LONGEST ? 4096 * PS_PER_NS << code : PS_NEVER;
}

/* Rounds up, but never from a finite time to an endless one. */
static inline unsigned lifetime_to_code(ps_t life_ps)
{
	unsigned code = 0;

	if (life_ps == PS_NEVER)
		return IB_LIFETIME_INFINITE;
	while (code < IB_LIFETIME_LONGEST && lifetime_from_code(code) < life_ps)
		code++;
	return code;
}
