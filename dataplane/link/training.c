#include "dataplane/link/training.h"

enum {
	WIDTHS = 1 << 1 | 1 << 2 | 1 << 4 | 1 << 8 | 1 << 12
};

static unsigned bits_below(unsigned bit)
{
	return (1u << bit) - 1;
}

static unsigned highest_of(unsigned set)
{
	return 31 - (unsigned)__builtin_clz(set);
}

unsigned link_speeds_of(struct link_rate cable)
{
	return 1u << cable.speed | (bits_below(cable.speed) & ~(1u << LINK_FDR10));
}

unsigned link_widths_of(struct link_rate cable)
{
	return bits_below(cable.width + 1) & WIDTHS;
}

bool link_train(struct link_traits *link, struct link_limits near, struct link_limits far)
{
	unsigned speeds = link_speeds_of(link->rate) & ~(near.barred_speeds | far.barred_speeds);
	unsigned widths = link_widths_of(link->rate) & ~(near.barred_widths | far.barred_widths);

	if (!speeds || !widths)
		return false;
	link->rate = (struct link_rate){ (enum link_speed)highest_of(speeds), highest_of(widths) };
	return true;
}
