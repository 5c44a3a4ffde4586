/* The congestion control class (Annex A10): its datagram and attributes. */
#pragma once

#include "dataplane/base/time.h"
#include "dataplane/wire/mad.h"

/* The unit of timestamps and of the CCTI timer. */
#define CC_TICK_PS (1024 * PS_PER_NS)

enum {
	CC_ATTR_INFO = 0x0011,
	CC_ATTR_KEY_INFO,
	CC_ATTR_LOG,
	CC_ATTR_SWITCH_SETTING,
	CC_ATTR_SWITCH_PORT_SETTING,
	CC_ATTR_CA_SETTING,
	CC_ATTR_TABLE,
	CC_ATTR_TIMESTAMP,
};

struct cc_info {
	be16_t capabilities;
	uint8_t table_blocks;
} WIRE;

struct cc_key_info {
	be64_t key;
	uint8_t protect, reserved;
	be16_t lease_period, violations;
} WIRE;

enum {
	CC_KEY_PROTECT = 0x80,

	/* A switch's `control_map`: which fields a Set changes. */
	CC_HAS_VICTIM_MASK = 1 << 0,
	CC_HAS_THRESHOLD = 1 << 2, /* and the packet size */
	CC_HAS_MARKING_RATE = 1 << 4,

	CC_THRESHOLD = 0xf0,
	CC_THRESHOLD_STEPS = 16,
};

struct cc_switch_setting {
	be32_t control_map;
	struct ib_port_mask victims, starved;
	uint8_t threshold, packet_blocks;
	be16_t starvation_threshold, starvation_delay, marking_rate;
} WIRE;
static_assert(sizeof(struct cc_switch_setting) == 76, "SwitchCongestionSetting is 19 words");

enum {
	CC_PORT_VALID = 0x80,
	CC_PORT_STARVATION = 0x40,
	CC_PORT_THRESHOLD = 0x0f,
	CC_PORT_BLOCK = 48,
};

struct cc_port_setting {
	uint8_t control, packet_blocks;
	be16_t marking_rate;
} WIRE;

struct cc_sl_setting {
	be16_t ccti_timer;
	uint8_t ccti_increase, trigger_threshold, ccti_min, reserved[3];
} WIRE;

enum {
	CC_CONTROL_BY_SL = 1 << 0
};

struct cc_ca_setting {
	be16_t port_control;
	be16_t control_map; /* the SLs that a Set changes */
	struct cc_sl_setting sls[IB_SL_COUNT];
} WIRE;
static_assert(sizeof(struct cc_ca_setting) == 132, "CACongestionSetting is 33 words");

/* An entry is a delay after each packet: its own time, shifted right and then multiplied. */
enum {
	CC_TABLE_BLOCK = 64,
	CC_ENTRY_MULTIPLIER_BITS = 14,
	CC_ENTRY_MULTIPLIER = (1 << CC_ENTRY_MULTIPLIER_BITS) - 1,
};

struct cc_table_block {
	be16_t ccti_limit, reserved;
	be16_t entries[CC_TABLE_BLOCK];
} WIRE;

enum {
	CC_LOG_OF_SWITCH = 1,
	CC_LOG_OF_CA,
	CC_SWITCH_EVENTS = 15,
	CC_CA_EVENTS = 13,
};

struct cc_switch_event {
	be16_t slid, dlid;
	be32_t sl; /* in the top four bits */
	be32_t timestamp;
} WIRE;

struct cc_switch_log {
	uint8_t type, flags;
	be16_t event_count;
	be32_t timestamp;
	struct ib_port_mask ports;
	struct cc_switch_event events[CC_SWITCH_EVENTS];
} WIRE;

struct cc_ca_event {
	be32_t local_qpn_sl_service, remote_qpn; /* each number in the top 24 bits */
	be16_t local_lid, remote_lid;
	be32_t timestamp;
} WIRE;

struct cc_ca_log {
	uint8_t type, flags;
	be16_t event_count, sls, reserved;
	be32_t timestamp;
	struct cc_ca_event events[CC_CA_EVENTS];
} WIRE;

static inline be32_t cc_timestamp(ps_t now_ps)
{
	return htobe32((uint32_t)(now_ps / CC_TICK_PS));
}

/* A log's count stops at its top. */
static inline be16_t cc_count_one(be16_t count)
{
	return be16toh(count) == UINT16_MAX ? count : htobe16(be16toh(count) + 1);
}
