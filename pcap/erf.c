/* The ERF record around an InfiniBand packet: the one wrapping that Wireshark decodes. */
#include "pcap/erf.h"

#include <string.h>

#include "dataplane/wire/flow_control.h"
#include "pcap/internal.h"

enum {
	/* Wireshark calls a flow-control packet malformed unless it is padded to this. */
	LINK_PACKET_PADDED_SIZE = 48,
};

static bool is_link_packet(const struct capture_record *record)
{
	return record->size == sizeof(struct ib_flow_control);
}

static struct capture_sizes erf_measure(const struct capture_sink *sink,
					const struct capture_record *record)
{
	uint32_t size = is_link_packet(record) ? LINK_PACKET_PADDED_SIZE : (uint32_t)record->size;

	return (struct capture_sizes){
		.kept = ERF_HEADER_SIZE + MIN(size, sink->snaplen),
		.whole = ERF_HEADER_SIZE + size,
	};
}

/* Rounds up, so that a reader finds the same nanosecond whether it rounds or truncates. */
static uint64_t fixed_point_seconds(uint64_t ns)
{
	return (ns / NS_PER_S << 32) + ((ns % NS_PER_S << 32) + NS_PER_S - 1) / NS_PER_S;
}

static void append_packet(GString *buffer, const struct capture_record *record, size_t kept)
{
	size_t start = buffer->len;

	g_string_set_size(buffer, start + MAX(kept, record->size));

	uint8_t *packet = (uint8_t *)buffer->str + start;

	memcpy(packet, record->bytes, MIN(kept, record->size));
	if (record->size > IB_VCRC_SIZE && kept > record->size - IB_VCRC_SIZE &&
	    !(record->note.marks & PKT_DAMAGED))
		vcrc_write(packet, record->size);
	if (kept > record->size)
		memset(packet + record->size, 0, kept - record->size);
	g_string_truncate(buffer, start + kept);
}

/* The packet gets its VCRC, and the header takes in the losses before it. */
static void erf_append(GString *buffer, struct capture_sink *sink,
		       const struct capture_record *record)
{
	struct capture_sizes sizes = erf_measure(sink, record);
	uint16_t lost = (uint16_t)MIN(sink->lost_untold, UINT16_MAX);
	struct erf_header header = {
		.time = htole64(fixed_point_seconds(capture_unix_ns(sink, record->time))),
		.type = is_link_packet(record) ? ERF_TYPE_INFINIBAND_LINK : ERF_TYPE_INFINIBAND,
		.flags = (uint8_t)(ERF_FLAG_VARYING_LENGTH | record->direction),
		.record_length = htobe16((uint16_t)sizes.kept),
		.loss_counter = htobe16(lost),
		.wire_length = htobe16((uint16_t)(sizes.whole - ERF_HEADER_SIZE)),
	};

	sink->lost_untold -= lost;
	g_string_append_len(buffer, (const char *)&header, sizeof(header));
	append_packet(buffer, record, sizes.kept - ERF_HEADER_SIZE);
}

const struct capture_wrapping erf_wrapping = { ERF_LINK_TYPE, ERF_HEADER_SIZE, IB_PACKET_MAX,
					       erf_measure, erf_append };
