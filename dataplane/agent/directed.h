/*
 * Directed routes: the rules by which each node moves an SMP along the ports that it lists. A route
 * may begin or end with a part that is routed by LID.
 */
#pragma once

#include "dataplane/wire/mad.h"

struct directed_step {
	enum {
		DIRECTED_DISCARD,
		DIRECTED_HERE,
		DIRECTED_BY_PORT,
		DIRECTED_BY_LID,
	} way;
	uint8_t port;
	uint16_t lid; /* the packet's DLID */
};

/* Both move the hop pointer. This one is for an SMP that came in by `port`, which it records. */
struct directed_step directed_arrive(struct umad_smp *smp, uint8_t port);
/* For one that the node itself sends. If its route begins by LID, it goes to `dlid`. */
struct directed_step directed_depart(struct umad_smp *smp, uint16_t dlid);
