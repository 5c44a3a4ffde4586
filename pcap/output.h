/* Buffered writes to a descriptor that, when they fail, leave only whole records in a file. */
#pragma once

#include <stdint.h>

#include "dataplane/base/error.h"

struct output {
	GString *buffer;     /* formats append to it directly */
	GArray *packet_ends; /* size_t: where each packet's record ends in `buffer` */
	uint64_t packets_written;
	int fd;
	int failure; /* the errno of the write that failed; there is none after it */
	char *label;
};

void output_init(struct output *output, int fd, const char *label);
void output_clear(struct output *output);

/* Says that the buffer ends with a packet's record, and writes it out if it has grown large. */
void output_end_packet(struct output *output);
bool output_flush(struct output *output, GError **error);
