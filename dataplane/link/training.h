/* Link training: the two ends of a cable settle on the best rate that both have enabled. */
#pragma once

#include <stdbool.h>

#include "dataplane/link/rate.h"

/* What the two ends of a cable agree on when the link trains. */
struct link_traits {
	struct link_rate rate;
	unsigned mtu;
};

/* What one end will not train to. Zeroed, it takes all that the cable can do. */
struct link_limits {
	uint16_t barred_speeds; /* bit n for the enum link_speed n */
	uint16_t barred_widths; /* bit n for n lanes */
};

/* Those of a disabled port. */
#define LINK_LIMITS_ALL ((struct link_limits){ UINT16_MAX, UINT16_MAX })

/* A cable can run at its own speed and width, and at every lower one except FDR10. */
unsigned link_speeds_of(struct link_rate cable);
unsigned link_widths_of(struct link_rate cable);

/* Lowers a cable's traits to what both ends allow. False if they have nothing in common. */
bool link_train(struct link_traits *link, struct link_limits near, struct link_limits far);
