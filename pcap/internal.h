/* What the sink shares with its formats. */
#pragma once

#include "pcap/output.h"
#include "pcap/sink.h"

#define NS_PER_S UINT64_C(1000000000)

/* One direction of one link. */
struct capture_way {
	char *from, *to;
	const struct capture_wrapping *wrapping;
	uint64_t packets, lost;
};

struct capture_sink {
	const struct capture_writer *writer;
	void *writer_state;
	struct output output;
	struct capture_way *ways; /* by capture_way_index() */
	unsigned way_count;
	unsigned snaplen;
	const struct filter *filter;
	const struct lid_names *names;
	uint64_t packets_left;
	uint64_t origin_ns;
	ps_t latest;
	uint64_t lost;
	uint64_t lost_untold; /* since the last record, or beyond what it could count */
};

/* Both include the wrapping's header. */
struct capture_sizes {
	uint32_t kept, whole;
};

/* What surrounds a packet in both file formats. */
struct capture_wrapping {
	uint16_t link_type;
	unsigned header_size, packet_max;
	struct capture_sizes (*measure)(const struct capture_sink *sink,
					const struct capture_record *record);
	void (*append)(GString *buffer, struct capture_sink *sink,
		       const struct capture_record *record);
};

extern const struct capture_wrapping erf_wrapping, ethernet_wrapping;

/* A format. Each function appends to the sink's output; `begin` and `end` may be NULL. */
struct capture_writer {
	const char *name;
	bool (*begin)(struct capture_sink *sink, GError **error);
	void (*packet)(struct capture_sink *sink, const struct capture_record *record);
	void (*end)(struct capture_sink *sink);
};

extern const struct capture_writer pcapng_writer, classic_writer, text_writer, json_writer;

static inline unsigned capture_way_index(unsigned link, enum capture_direction direction)
{
	return 2 * link + direction;
}

static inline const struct capture_way *capture_way_of(const struct capture_sink *sink,
						       const struct capture_record *record)
{
	return &sink->ways[capture_way_index(record->link, record->direction)];
}

/* The most that is kept of a packet, with its wrapping. */
static inline unsigned capture_record_max(const struct capture_sink *sink,
					  const struct capture_wrapping *wrapping)
{
	return wrapping->header_size + MIN(sink->snaplen, wrapping->packet_max);
}

static inline uint64_t capture_unix_ns(const struct capture_sink *sink, ps_t time)
{
	return sink->origin_ns + time / PS_PER_NS;
}
