/* Where captured packets go: filters them, and writes them to a descriptor in one format. */
#pragma once

#include "dataplane/dissect/filter.h"
#include "dataplane/node/note.h"

enum capture_format {
	CAPTURE_PCAPNG,
	CAPTURE_PCAP,
	CAPTURE_TEXT,
	CAPTURE_JSON,
};

/* From "pcapng", "pcap", "text" or "json". */
bool capture_format_parse(const char *name, enum capture_format *format, GError **error);

/* The two ends of a cable, as people name them: "leaf1:3". */
struct capture_link {
	const char *a, *b;
	bool is_ethernet; /* its records are frames, with no FCS */
};

enum capture_direction {
	CAPTURE_A_TO_B,
	CAPTURE_B_TO_A,
};

/* The sink copies all of this but `filter` and `names`, which must outlast it. */
struct capture_options {
	enum capture_format format;
	const char *label; /* what errors call the output */
	const struct capture_link *links;
	unsigned link_count;
	unsigned snaplen;	       /* bytes kept of each packet; 0 for all */
	const struct filter *filter;   /* NULL keeps every packet */
	uint64_t packet_limit;	       /* 0 for none */
	uint64_t origin_ns;	       /* the Unix time at which fabric time was 0 */
	const struct lid_names *names; /* for text and JSON; may be NULL */
};

struct capture_record {
	unsigned link; /* an index into `links` */
	enum capture_direction direction;
	ps_t time;
	/*
	 * The LRH through the VCRC, or a flow-control packet. The sink computes the last 2 bytes,
	 * unless the packet is PKT_DAMAGED.
	 */
	const uint8_t *bytes;
	size_t size;
	struct note note;
};

struct capture_totals {
	uint64_t packets; /* in the output */
	uint64_t lost;
};

struct capture_sink;

/*
 * Writes the format's header at once. `fd` stays the caller's, and writes to it block. A process
 * that ignores SIGPIPE and SIGXFSZ gets errors in their place.
 */
struct capture_sink *capture_sink_open(int fd, const struct capture_options *options,
				       GError **error);

/* Buffers the record if it passes the filter. A failed write is reported by flush and close. */
void capture_sink_add(struct capture_sink *sink, const struct capture_record *record);

/* Notes records that never reached the sink. */
void capture_sink_lose(struct capture_sink *sink, unsigned link, enum capture_direction direction,
		       uint64_t count);

/* The limit is reached or a write has failed, so further records are ignored. */
bool capture_sink_is_done(const struct capture_sink *sink);

/* After a failure, a file ends with its last whole record. */
bool capture_sink_flush(struct capture_sink *sink, GError **error);

/* Completes the output and frees the sink. `totals`, unless NULL, is set even on failure. */
bool capture_sink_close(struct capture_sink *sink, struct capture_totals *totals, GError **error);
