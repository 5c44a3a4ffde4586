/* A packet in the fabric: a handle on its bytes, beside what a switch needs to forward it. */
#pragma once

#include <assert.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

enum pkt_mark {
	PKT_ADAPTIVE = 1 << 0, /* its receiver can reorder, so switches may choose its way */
	PKT_FECN = 1 << 1,     /* it has passed through the root of congestion */
	PKT_BECN = 1 << 2,     /* it tells its receiver to slow down */
	PKT_BTH_MARKS = PKT_ADAPTIVE | PKT_FECN | PKT_BECN, /* these stand for bits of the BTH */
	PKT_ORIGIN = 7 << 3,  /* an enum pkt_origin, which only captures read */
	PKT_DAMAGED = 1 << 6, /* its bytes, VCRC too, are as on the wire; see link/scrutiny.h */
	PKT_HOLLOW = 1 << 7,  /* `bytes` ends after the driver's `hollow_size`; see hollow.h */
};

/* Why a packet was sent. */
enum pkt_origin {
	PKT_FRESH,
	PKT_AFTER_NAK,
	PKT_AFTER_RNR_NAK,
	PKT_AFTER_TIMEOUT,
	PKT_AFTER_LOST_RESPONSE, /* which a later answer has skipped */
	PKT_AFTER_REPEATED_REQUEST,
	PKT_INJECTED,
};

static inline uint8_t pkt_origin_marks(enum pkt_origin origin)
{
	return (uint8_t)(origin << __builtin_ctz(PKT_ORIGIN));
}

static inline enum pkt_origin pkt_origin_in(unsigned marks)
{
	return (enum pkt_origin)((marks & PKT_ORIGIN) >> __builtin_ctz(PKT_ORIGIN));
}

/*
 * Handles travel by value, so a switch forwards a packet without touching its bytes. Each has one
 * owner, who passes it on or releases it. The bytes are read-only once sent, because the copies
 * of a multicast packet share them. So what changes from hop to hop is true only here: `vl` and
 * `marks` override the headers (marks.h), and the VCRC is worked out by whoever shows the packet to
 * the outside. An Ethernet frame has the same handle, but each router reads and rewrites its bytes.
 */
struct pkt {
	uint8_t *bytes;
	uint16_t size; /* from the LRH through the VCRC */
	uint16_t dlid;
	uint16_t pkey;
	uint8_t vl : 4, sl : 4;
	uint8_t marks; /* flags that a switch reads or sets on the way */
};
static_assert(sizeof(struct pkt) == 16, "four handles share a cache line");

enum {
	/* The LRH, the BTH, a RETH, an immediate, and the seed. */
	PKT_HOLLOW_SIZE = 48,
	/* The same behind Ethernet, IPv6 and UDP. */
	PKT_HOLLOW_FRAME_SIZE = 104,
};

static inline bool pkt_is_hollow(const struct pkt *pkt)
{
	return pkt->marks & PKT_HOLLOW;
}

/* As the data counters have it: from the LRH through the ICRC. */
static inline unsigned pkt_words(const struct pkt *pkt)
{
	return pkt->size / 4;
}

/* Whether two packets differ only in their bytes, so that one decision serves both. */
static inline bool pkts_are_alike(const struct pkt *a, const struct pkt *b)
{
	enum {
		FIELDS = offsetof(struct pkt, size)
	};

	return !memcmp((const char *)a + FIELDS, (const char *)b + FIELDS, sizeof(*a) - FIELDS);
}

/* How many packets, from the first on, are alike. */
static inline unsigned pkt_run_length(const struct pkt *pkts, unsigned count)
{
	unsigned length = 1;

	while (length < count && pkts_are_alike(&pkts[length], pkts))
		length++;
	return length;
}
