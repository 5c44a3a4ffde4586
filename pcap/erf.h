/* The header of an ERF record. */
#pragma once

#include "dataplane/wire/headers.h"

enum {
	ERF_LINK_TYPE = 197,
	ERF_HEADER_SIZE = 16,
	ERF_TYPE_INFINIBAND = 21,
	ERF_TYPE_INFINIBAND_LINK = 25,
	/* In the type, and in the first byte of each extension header: another one follows. */
	ERF_MORE_HEADERS = 0x80,
	ERF_EXTENSION_SIZE = 8,
	ERF_FLAG_VARYING_LENGTH = 0x04,
};

struct erf_header {
	uint64_t time; /* little-endian seconds, in 32.32 fixed point */
	uint8_t type;
	uint8_t flags; /* the low two bits name the capturing port: here, the direction */
	be16_t record_length, loss_counter, wire_length;
} WIRE;
static_assert(sizeof(struct erf_header) == ERF_HEADER_SIZE, "the ERF header is four words");
