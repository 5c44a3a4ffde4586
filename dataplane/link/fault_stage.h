/*
 * Where faults act: at the heads of a port's lanes. Each packet is judged once, as it comes to the
 * head. One that is delayed steps aside before it has used any credit, and comes back to the head
 * when it is due. So the wire, and with it flow control, stays in order.
 */
#pragma once

#include "dataplane/link/fault.h"

/* What is to be done to a packet. */
struct fault_verdict {
	struct note note;
	struct rng rng; /* chooses the bits */
};

struct fault_lane {
	bool is_judged; /* its head */
	struct fault_verdict verdict;
	GQueue delayed; /* in the order in which they are due */
	unsigned delayed_blocks;
};

/* It outlasts the port's last fault, until every verdict is carried out. */
struct fault_stage {
	struct port *port;
	GArray *faults; /* struct fault */
	GArray *notes;	/* struct note, for fault_note() */
	struct timer timer;
	struct fault_lane lanes[PORT_LANES];
};

/* fault.c */

struct fault_verdict fault_judge(struct fault_stage *stage, const struct pkt *pkt, unsigned vl);

/* fault_damage.c */

/* How many of so many bits go wrong. */
unsigned fault_draw_wrong_bits(struct rng *rng, double rate, unsigned bits);
/* Flips the verdict's bits. False if that needs a buffer, and the node has none. */
bool fault_damage(struct node *node, struct pkt *pkt, struct fault_verdict *verdict);

/* fault_stage.c */

struct fault_stage *fault_stage_create(struct port *port);
/* Its port's lanes must have been discarded. */
void fault_stage_destroy(struct fault_stage *stage);
/* Makes every delayed packet due. */
void fault_stage_hurry(struct fault_stage *stage);

/* Before a port hands packets to its driver. It may end the stage. */
void fault_stage_begin(struct fault_stage *stage);
/* Whether the head of that lane stays there, to leave a second time. */
static inline bool fault_stage_repeats(const struct fault_stage *stage, unsigned index)
{
	return stage->lanes[index].verdict.note.effects & NOTE_DUPLICATED;
}
/* Carries out the verdict on a packet that has just left the head of its lane. */
void fault_stage_strike(struct fault_stage *stage, struct pkt *pkt);
/* The head of that lane has been discarded. */
void fault_stage_forget_head(struct fault_stage *stage, unsigned index);
/* Discards the packets of a lane that are delayed. */
void fault_stage_discard(struct fault_stage *stage, unsigned index, enum drop drop);
