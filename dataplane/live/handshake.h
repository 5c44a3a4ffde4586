/*
 * Retraining a live link, whose ends never wait for each other. Either end opens a new round. Each
 * first stops sending; once the other has too, it empties its ring and forgets its credit; and once
 * both have done that, the link comes up.
 */
#pragma once

#include <stdalign.h>

#include "dataplane/link/training.h"

/* What an end tells the other, in one atomic word. Zeroed, the link is up as it was plugged. */
struct handshake {
	/* Twice the round, and one less until this end has emptied its ring. */
	alignas(uint64_t) uint32_t step;
	struct link_limits limits;
};

static inline uint32_t handshake_round(struct handshake handshake)
{
	return (handshake.step + 1) / 2;
}

static inline bool handshake_is_clean(struct handshake handshake)
{
	return handshake.step % 2 == 0;
}
