/*
 * All-reduce by recursive halving and doubling. In round k a member gives half of what it still
 * holds to the member whose index differs in bit k, and adds the other half of that member's. The
 * rounds then run backwards, copying the sums. Part k is the flow to the partner of round k.
 *
 * That takes a power of two. Each member beyond one folds its buffer into one of these first, and
 * gets the result from it at the end.
 */
#include "control/workload/kind.h"

enum {
	FOLD = KIND_PARTS_MAX - 1,
	HALVING = 0, /* the steps of a round's flow */
	DOUBLING = 1,
};

static_assert(TOPO_MAX_NODES >> FOLD == 0, "every round has a part");

static unsigned rounds(struct member member)
{
	return g_bit_storage(member.count) - 1;
}

static bool is_extra(struct member member)
{
	return member.index >> rounds(member);
}

static unsigned peer(struct member sender, unsigned part)
{
	unsigned twin = sender.index ^ 1u << rounds(sender);

	if (part == FOLD)
		return twin < sender.count ? twin : sender.index;
	return part < rounds(sender) && !is_extra(sender) ? sender.index ^ 1u << part
							  : sender.index;
}

static unsigned steps(struct member sender, unsigned part)
{
	return part == FOLD ? 1 : 2;
}

/* What the member `index` holds after `round`. */
static struct transfer kept(struct member member, unsigned index, unsigned round)
{
	unsigned shares = 1u << rounds(member), first = 0;

	for (unsigned bit = 0; bit <= round; bit++)
		if (index >> bit & 1)
			first += shares >> (bit + 1);
	return kind_shares(member.size, shares, first, first + (shares >> (round + 1)));
}

static struct transfer transfer(struct member sender, unsigned part, unsigned step)
{
	if (part == FOLD)
		return (struct transfer){ .length = sender.size, .adds = is_extra(sender) };

	struct transfer half =
		kept(sender, step == HALVING ? peer(sender, part) : sender.index, part);

	half.adds = step == HALVING;
	return half;
}

/* Whether the fold, and the halving in the rounds before `end`, have come in. */
static bool has_halved(struct member member, unsigned end, const uint64_t *received)
{
	for (unsigned round = 0; round < end; round++)
		if (received[round] < kept(member, member.index, round).length)
			return false;
	return peer(member, FOLD) == member.index || received[FOLD] == member.size;
}

/* Whether all of the halving, and the doubling in the rounds from `first` on, have come in. */
static bool has_doubled(struct member member, unsigned first, const uint64_t *received)
{
	for (unsigned round = first; round < rounds(member); round++)
		if (received[round] < transfer(member, round, HALVING).length +
					      transfer(member, round, DOUBLING).length)
			return false;
	return has_halved(member, rounds(member), received);
}

static uint64_t ready(struct member sender, unsigned part, const uint64_t *received)
{
	if (part == FOLD)
		return is_extra(sender) || has_doubled(sender, 0, received) ? sender.size : 0;
	if (!has_halved(sender, part, received))
		return 0;
	return has_doubled(sender, part + 1, received) ? UINT64_MAX
						       : transfer(sender, part, HALVING).length;
}

const struct algorithm algorithm_halving_doubling = { KIND_PARTS_MAX, peer, steps, transfer,
						      ready };
