/* Reads the InfiniBand packets of a pcap or pcapng file. */
#pragma once

#include <stdint.h>
#include <stdio.h>

#include "dataplane/base/error.h"

struct source_packet {
	uint64_t number; /* of its record, from 1, as Wireshark counts */
	uint64_t unix_ns;
	const uint8_t *bytes; /* from the LRH on; they last until the next call */
	size_t size;
	size_t wire_size; /* more than `size` if the capture has cut it short */
};

struct capture_source;

/* Takes over `file`, even on failure. `label` is what errors call it. */
struct capture_source *capture_source_open(FILE *file, const char *label, GError **error);
void capture_source_close(struct capture_source *source);

typedef struct capture_source capture_source_t;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(capture_source_t, capture_source_close)

/* Skips flow-control packets. False at the end, or with an error. */
bool capture_source_next(struct capture_source *source, struct source_packet *packet,
			 GError **error);
