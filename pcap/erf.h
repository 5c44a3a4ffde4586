/* The ERF record around a packet in both file formats: the one wrapping that Wireshark decodes. */
#pragma once

#include "pcap/internal.h"

enum {
	ERF_LINK_TYPE = 197,
	ERF_HEADER_SIZE = 16,
};

/* Both include the header. */
struct erf_sizes {
	uint32_t kept, whole;
};

struct erf_sizes erf_measure(const struct capture_sink *sink, const struct capture_record *record);

/* Appends the header and the packet, with its VCRC, and takes in the losses before it. */
void erf_append(GString *buffer, struct capture_sink *sink, const struct capture_record *record);
