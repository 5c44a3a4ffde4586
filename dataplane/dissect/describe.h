/* A packet in one line of words. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "dataplane/base/error.h"

/* Who has which LID. Either function may be NULL, and so may a pointer to the whole. */
struct lid_names {
	/* Appends each LID (uint32_t) of a node or port, or on Ethernet its IPv4 address. */
	bool (*resolve)(void *context, const char *name, GArray *lids, GError **error);
	/* NULL for a LID that has no name. The text must last until the next call. */
	const char *(*name)(void *context, uint16_t lid);
	void *context;
};

static inline const char *lid_names_find(const struct lid_names *names, uint16_t lid)
{
	return names && names->name ? names->name(names->context, lid) : NULL;
}

/*
 * Each appends to `line`. `bytes` runs from the LRH through the VCRC, or is a flow-control packet
 * or an Ethernet frame, and may be damaged in any way. The whole is "h1 > h16 vl 0 len 122: " and
 * then the content, such as "ICMP 198.18.0.1 > 198.18.0.16 echo request id 7 seq 1".
 */
void describe_packet(GString *line, const uint8_t *bytes, size_t size,
		     const struct lid_names *names);
void describe_content(GString *line, const uint8_t *bytes, size_t size);
