/* Moving one packet one hop in a paused fabric. */
#pragma once

#include "control/debug/sighting.h"
#include "control/supervisor/fabric.h"

struct step {
	bool has_left;
	unsigned others_sent;	 /* hops of the packets that were in its way */
	struct sighting arrival; /* if it has left */
};

/* The packets ahead of it go first, and so do those that take up the room that they need. */
bool stepper_step(struct fabric *fabric, const struct sighting *held, struct step *step,
		  GError **error);

/* Where the packet now stands at `port` of its node. */
bool stepper_find(struct fabric *fabric, const struct sighting *held, unsigned port,
		  struct standing *standing, GError **error);

/* False if a shard's reply has none. */
bool stepper_read_sighting(const json_t *reply, struct sighting *sighting);
