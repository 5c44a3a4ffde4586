/* Waits that grow with the driver's slowdown. One that is too long to count never ends. */
#pragma once

#include "dataplane/node/node.h"

static inline ps_t ps_stretch(ps_t duration_ps, double factor)
{
	double stretched_ps = (double)duration_ps * factor;

	return stretched_ps < (double)PS_NEVER ? (ps_t)stretched_ps : PS_NEVER;
}

static inline ps_t node_slowed_ps(const struct node *node, ps_t duration_ps)
{
	return ps_stretch(duration_ps, node->driver->slowdown);
}
