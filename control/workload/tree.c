/*
 * All-reduce on a double binary tree. Each tree adds one half of the buffer up to its root and
 * copies the sum back down, chunk by chunk. No member has children in both, so none sends more than
 * twice its buffer.
 *
 * A tree's places are numbered from 1, in order, so that the odd ones are leaves. The second tree
 * moves every member on by one place.
 */
#include "control/workload/kind.h"

/* A part is one of these, plus EDGES for the second tree. Left and right are the child's side. */
enum edge {
	UP_FROM_LEFT,
	UP_FROM_RIGHT,
	DOWN_TO_LEFT,
	DOWN_TO_RIGHT,
	EDGES,
};

enum {
	TREES = 2,
	NOWHERE = 0,
};

static unsigned place_of(struct member member, unsigned tree)
{
	return (member.index + tree) % member.count + 1;
}

static unsigned span_of(unsigned place)
{
	return place & -place;
}

/* Places beyond `count` are empty, and are passed over. */
static unsigned parent_of(unsigned place, unsigned count)
{
	do {
		unsigned span = span_of(place);

		if (place == span && 2 * span > count)
			return NOWHERE;
		place = (place - span) | 2 * span;
	} while (place > count);
	return place;
}

static unsigned left_child_of(unsigned place)
{
	return place % 2 ? NOWHERE : place - span_of(place) / 2;
}

static unsigned right_child_of(unsigned place, unsigned count)
{
	for (unsigned span = span_of(place) / 2; span; span /= 2)
		if (place + span <= count)
			return place + span;
	return NOWHERE;
}

static unsigned follow(unsigned place, unsigned count, enum edge edge)
{
	unsigned parent = parent_of(place, count);

	if (edge == DOWN_TO_LEFT)
		return left_child_of(place);
	if (edge == DOWN_TO_RIGHT)
		return right_child_of(place, count);
	return (place < parent) == (edge == UP_FROM_LEFT) ? parent : NOWHERE;
}

static unsigned peer(struct member sender, unsigned part)
{
	unsigned tree = part / EDGES;
	unsigned place = follow(place_of(sender, tree), sender.count, part % EDGES);

	return place == NOWHERE ? sender.index : (place - 1 + sender.count - tree) % sender.count;
}

static unsigned steps(struct member sender, unsigned part)
{
	return 1;
}

static struct transfer transfer(struct member sender, unsigned part, unsigned step)
{
	struct transfer half = kind_shares(sender.size, TREES, part / EDGES, part / EDGES + 1);

	half.adds = part % EDGES < DOWN_TO_LEFT;
	return half;
}

static uint64_t ready(struct member sender, unsigned part, const uint64_t *received)
{
	const uint64_t *by_edge = received + (part - part % EDGES);
	unsigned place = place_of(sender, part / EDGES);
	uint64_t summed = transfer(sender, part, 0).length;

	if (part % EDGES >= DOWN_TO_LEFT && parent_of(place, sender.count) != NOWHERE)
		return by_edge[DOWN_TO_LEFT] + by_edge[DOWN_TO_RIGHT];
	if (left_child_of(place) != NOWHERE)
		summed = MIN(summed, by_edge[UP_FROM_LEFT]);
	if (right_child_of(place, sender.count) != NOWHERE)
		summed = MIN(summed, by_edge[UP_FROM_RIGHT]);
	return summed;
}

const struct algorithm algorithm_tree = { TREES * EDGES, peer, steps, transfer, ready };
