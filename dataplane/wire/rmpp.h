/* The reliable multi-packet protocol (RMPP), by which a few classes send more than one MAD. */
#pragma once

#include <stddef.h>

#include "dataplane/wire/mad.h"

enum rmpp_type {
	RMPP_TYPE_DATA = 1,
	RMPP_TYPE_ACK,
	RMPP_TYPE_STOP,
	RMPP_TYPE_ABORT,
};

enum {
	RMPP_FLAG_FIRST = 1 << 1,
	RMPP_FLAG_LAST = 1 << 2,
	RMPP_NO_RESPONSE_TIME = 0x1f << 3,
};

enum rmpp_status {
	RMPP_STATUS_NORMAL = 0,
	RMPP_STATUS_RESOURCES_EXHAUSTED = 1,
	RMPP_STATUS_TIME_TOO_LONG = 118,
	RMPP_STATUS_BAD_LENGTH = 119,
	RMPP_STATUS_BAD_SEGMENT = 120,
	RMPP_STATUS_BAD_TYPE = 121,
	RMPP_STATUS_WINDOW_TOO_SMALL = 122,
	RMPP_STATUS_SEGMENT_TOO_BIG = 123,
	RMPP_STATUS_ILLEGAL_STATUS = 124,
	RMPP_STATUS_BAD_VERSION = 125,
	RMPP_STATUS_TOO_MANY_RETRIES = 126,
};

/* The size of the headers that every segment of that class repeats; 0 if it has no RMPP. */
static inline size_t rmpp_header_size(uint8_t class)
{
	if (class == UMAD_CLASS_SUBN_ADM)
		return offsetof(struct umad_sa_packet, data);
	if (class == UMAD_CLASS_DEVICE_MGMT || class == UMAD_CLASS_DEVICE_ADM ||
	    class == UMAD_CLASS_BIS)
		return offsetof(struct umad_dm_packet, data);
	if (mad_class_has_oui(class))
		return offsetof(struct umad_vendor_packet, data);
	return 0;
}

/* How much of a message's body one segment holds. */
static inline size_t rmpp_segment_size(const union mad *mad)
{
	return MAD_SIZE - rmpp_header_size(mad->header.mgmt_class);
}

/* Every class has its RMPP header in the same place. */
static inline bool rmpp_is_active(const union mad *mad)
{
	return rmpp_header_size(mad->header.mgmt_class) &&
	       mad->sa.rmpp_hdr.rmpp_rtime_flags & UMAD_RMPP_FLAG_ACTIVE;
}

static inline struct umad_rmpp_hdr rmpp_header(enum rmpp_type type, uint32_t segment,
					       uint32_t length_or_window)
{
	return (struct umad_rmpp_hdr){
		.rmpp_version = UMAD_RMPP_VERSION,
		.rmpp_type = (uint8_t)type,
		.rmpp_rtime_flags = RMPP_NO_RESPONSE_TIME | UMAD_RMPP_FLAG_ACTIVE,
		.seg_num = htobe32(segment),
		.paylen_newwin = htobe32(length_or_window),
	};
}
