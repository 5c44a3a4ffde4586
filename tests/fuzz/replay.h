/*
 * For fuzzing live nodes. A lab's own packets are the samples, and an input is a list of edits that
 * are injected. So a few bytes make a packet that gets past the CRCs, keys and sequence numbers.
 *
 *	step:  FLAGS SAMPLE EDIT...	FLAGS is an enum replay_flag, and the number of edits
 *	edit:  OFFSET VALUE		sets one byte
 *	raw:   FLAGS SAMPLE SIZE BYTE...	whole bytes, sent where the sample was
 */
#pragma once

#include "tests/fabric/lab.h"

enum replay_flag {
	REPLAY_EDITS = 7,
	REPLAY_RESIZE = 1 << 3, /* SIZE, in two bytes, follows the edits */
	REPLAY_RAW = 1 << 4,
	REPLAY_UNMENDED = 1 << 5,
	REPLAY_WAIT = 1 << 6, /* lets timers run afterwards */
	REPLAY_FAR = 1 << 7,  /* offsets start 128 bytes further on */
};

struct replay {
	struct lab *lab;
	GArray *samples;
	bool (*wants)(const struct pkt *pkt); /* as a sample */
	bool steals;			      /* the cable loses what is sampled */
};

/* From now on, what adapters send or are about to receive is a sample. */
void replay_watch(struct replay *replay, struct lab *lab, bool (*wants)(const struct pkt *pkt));
/* Runs for that long, or until the fabric has been busy for long enough. */
void replay_run(struct replay *replay, ps_t duration_ps);
/* Plays the input, with what nodes answer as further samples. Then it frees the samples. */
void replay_play(struct replay *replay, const uint8_t *data, size_t size);
