/* What a capture tells beside a packet's bytes: why it was sent, and what a fault did to it. */
#pragma once

#include <glib.h>

#include "dataplane/base/time.h"
#include "dataplane/node/pkt.h"

enum note_effect {
	NOTE_DROPPED = 1 << 0,
	NOTE_CORRUPTED = 1 << 1,
	NOTE_DUPLICATED = 1 << 2, /* its copy follows */
	NOTE_DELAYED = 1 << 3,
	NOTE_BIT_ERRORS = 1 << 4,
	NOTE_COPY = 1 << 5,
};

/* Zeroed, it has nothing to tell. It is of one packet on one link. */
struct note {
	ps_t delay_ps;
	uint32_t fault; /* the id; 0 if several have struck */
	uint16_t wrong_bits;
	uint8_t effects;
	uint8_t marks; /* the packet's */
};

/* Of a packet that no fault has struck. */
static inline struct note note_of(const struct pkt *pkt)
{
	return (struct note){ .marks = pkt->marks };
}

static inline bool note_is_empty(const struct note *note)
{
	return !note->effects && !(note->marks & PKT_ORIGIN);
}

/* "nak", "rnr", "timeout", "lost-response" or "repeated-request"; NULL for no retransmission. */
const char *note_retransmission(const struct note *note);
/* One word for each effect, such as "dropped". */
const char *note_effect_name(enum note_effect effect);

/* Appends words such as "retransmission (NAK); dropped by fault 1". */
void note_describe(GString *line, const struct note *note);
