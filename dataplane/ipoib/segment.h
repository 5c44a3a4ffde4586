/* Does what the outside left to its adapter: finishes checksums, and cuts TCP into segments. */
#pragma once

#include "dataplane/ipoib/counters.h"
#include "dataplane/ipoib/inet.h"

/* A packet on its way into one datagram or several. For no offload, set the first three fields. */
struct segmenter {
	const uint8_t *bytes;
	unsigned size;
	be16_t type;
	/* The sum from `checksum_start` on belongs at `checksum_place`, unless that is 0. */
	unsigned checksum_start, checksum_place;
	/* Each segment repeats `header_size` bytes and carries `segment_size`, unless that is 0. */
	unsigned header_size, segment_size;
	unsigned segments_done;
};

/* The door for offload requests. Returns why the packet must be dropped, or IPOIB_NO_DROP. */
enum ipoib_counter segmenter_init(struct segmenter *segmenter, const struct inet_packet *packet,
				  struct virtio_net_hdr offload);

/* The size of the next packet. None is longer than the first. */
static inline unsigned segmenter_next_size(const struct segmenter *segmenter)
{
	unsigned left = segmenter->size - segmenter->segments_done * segmenter->segment_size;
	unsigned full = segmenter->header_size + segmenter->segment_size;

	return segmenter->segment_size && full < left ? full : left;
}

/* Writes the next packet, and returns whether another follows. */
bool segmenter_write(struct segmenter *segmenter, uint8_t *to);
