/* The SMP attributes of adaptive routing. They are ibemu's own, in the range left to vendors. */
#pragma once

#include "dataplane/wire/headers.h"

enum {
	ADAPTIVE_ATTR_INFO = 0xffe8,   /* of an adapter's port */
	ADAPTIVE_ATTR_GROUPS = 0xffe9, /* of a switch; the modifier is a block */
	/* Of a switch: a group's number for each LID, in the blocks of the linear table. */
	ADAPTIVE_ATTR_LIDS = 0xffea,

	ADAPTIVE_NO_GROUP = 0, /* it is always empty */
	ADAPTIVE_GROUP_COUNT = 256,
	ADAPTIVE_GROUP_BLOCK = 2,
};

struct adaptive_info {
	uint8_t is_enabled;
} WIRE;

struct adaptive_group_block {
	struct ib_port_mask groups[ADAPTIVE_GROUP_BLOCK];
} WIRE;
