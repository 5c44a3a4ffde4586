/* The one door through which a packet's bytes become headers and a payload. */
#pragma once

#include <stddef.h>

#include "dataplane/wire/headers.h"
#include "dataplane/wire/opcode.h"

/* Pointers into a packet whose lengths have been checked. */
struct frame {
	const struct ib_lrh *lrh;
	const struct ib_grh *grh; /* NULL in a local packet */
	const struct ib_bth *bth;
	const uint8_t *extensions; /* those of opcode_info[bth->opcode] */
	const uint8_t *payload;
	unsigned payload_size; /* without the pad */
};

enum frame_fault {
	FRAME_SOUND,
	FRAME_BAD_LENGTH,
	FRAME_BAD_HEADER, /* a version, or a next header, that is not InfiniBand transport */
	FRAME_BAD_OPCODE, /* `lrh`, `grh` and `bth` are still valid */
};

/* `bytes` runs from the LRH through the VCRC. Neither CRC is checked. */
enum frame_fault frame_parse(struct frame *frame, const uint8_t *bytes, size_t size);
