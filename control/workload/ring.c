/*
 * Rings. At each step a member passes on the share that it got in the step before, chunk by chunk.
 * All-reduce goes round twice: adding until each share is whole somewhere, and then copying.
 */
#include "control/workload/kind.h"

static unsigned next_member(struct member sender, unsigned part)
{
	return (sender.index + 1) % sender.count;
}

static unsigned one_round(struct member sender, unsigned part)
{
	return sender.count - 1;
}

static unsigned two_rounds(struct member sender, unsigned part)
{
	return 2 * (sender.count - 1);
}

static struct transfer copy_share(struct member sender, unsigned part, unsigned step)
{
	unsigned share = (sender.index + 2 * sender.count - step) % sender.count;

	return kind_shares(sender.size, sender.count, share, share + 1);
}

static struct transfer add_or_copy_share(struct member sender, unsigned part, unsigned step)
{
	struct transfer transfer = copy_share(sender, part, step);

	transfer.adds = step < one_round(sender, part);
	return transfer;
}

static uint64_t ready(struct member sender, unsigned part, const uint64_t *received)
{
	return copy_share(sender, part, 0).length + received[part];
}

const struct algorithm algorithm_ring_reduce = { 1, next_member, two_rounds, add_or_copy_share,
						 ready };
const struct algorithm algorithm_ring_gather = { 1, next_member, one_round, copy_share, ready };
