/* Frames on a non-blocking stream socket, each after its length. It makes few system calls. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
	/* QEMU's own limit. A greater length means that the stream is out of step. */
	FRAMING_FRAME_MAX = 4096 + 65536,
	FRAMING_BUFFER_BYTES = 2 * FRAMING_FRAME_MAX,
};

/* Zeroed, it is empty. Each direction needs its own. */
struct framing {
	size_t start, end;
	uint8_t bytes[FRAMING_BUFFER_BYTES];
};

enum framing_event {
	FRAMING_FRAME,
	FRAMING_NOTHING_YET,
	FRAMING_CLOSED,
	FRAMING_OUT_OF_STEP,
};

/* A frame's bytes last until the next call. */
enum framing_event framing_read(struct framing *input, int fd, const uint8_t **frame, size_t *size);

/* Buffers the frame. False if there is no room, even after a flush. */
bool framing_write(struct framing *output, int fd, const uint8_t *frame, size_t size);
/* Writes what the socket takes. Once the peer has gone, that is everything. */
void framing_flush(struct framing *output, int fd);
