#include "dataplane/wire/smp.h"

static unsigned active_lanes(const struct ib_port_info *info)
{
	static const uint8_t lanes[] = {
		[IB_WIDTH_1X] = 1, [IB_WIDTH_2X] = 2,	[IB_WIDTH_4X] = 4,
		[IB_WIDTH_8X] = 8, [IB_WIDTH_12X] = 12,
	};

	return info->width_active <= IB_WIDTH_2X ? lanes[info->width_active] : 0;
}

/* Each extension of the speed field overrides those before it. */
static unsigned lane_mbps(const struct ib_port_info *info)
{
	static const unsigned base_mbps[16] = { [1] = 2500, [2] = 5000, [4] = 10000 };
	static const unsigned ext_mbps[16] = {
		[1] = 14000, [2] = 25000, [4] = 50000, [8] = 100000
	};
	static const unsigned ext2_mbps[4] = { [1] = 200000 };

	if (info->speed_ext2 & PI_EXT2_ACTIVE)
		return ext2_mbps[bits_get(info->speed_ext2, PI_EXT2_ACTIVE)];
	if (info->speed_ext & PI_EXT_ACTIVE)
		return ext_mbps[bits_get(info->speed_ext, PI_EXT_ACTIVE)];
	return base_mbps[bits_get(info->speed, PI_SPEED_ACTIVE)];
}

unsigned port_info_rate_mbps(const struct ib_port_info *info)
{
	return active_lanes(info) * lane_mbps(info);
}
