/* An Ethernet frame needs nothing around it. */
#include "pcap/internal.h"

enum {
	ETHERNET_LINK_TYPE = 1
};

static struct capture_sizes measure(const struct capture_sink *sink,
				    const struct capture_record *record)
{
	return (struct capture_sizes){ MIN((uint32_t)record->size, sink->snaplen),
				       (uint32_t)record->size };
}

static void append(GString *buffer, struct capture_sink *sink, const struct capture_record *record)
{
	g_string_append_len(buffer, (const char *)record->bytes, measure(sink, record).kept);
}

const struct capture_wrapping ethernet_wrapping = { ETHERNET_LINK_TYPE, 0, UINT16_MAX, measure,
						    append };
