/* A line of words for each packet. */
#include <inttypes.h>

#include "pcap/internal.h"

static void text_losses(struct capture_sink *sink)
{
	if (sink->lost_untold)
		g_string_append_printf(sink->output.buffer, "(%" PRIu64 " not captured)\n",
				       sink->lost_untold);
	sink->lost_untold = 0;
}

static void text_packet(struct capture_sink *sink, const struct capture_record *record)
{
	const struct capture_way *way = capture_way_of(sink, record);
	GString *buffer = sink->output.buffer;

	text_losses(sink);
	g_string_append_printf(buffer, "%" PRIu64 ".%09" PRIu64 " [%s > %s] ",
			       record->time / PS_PER_S, record->time % PS_PER_S / PS_PER_NS,
			       way->from, way->to);
	describe_packet(buffer, record->bytes, record->size, sink->names);
	if (!note_is_empty(&record->note)) {
		g_string_append(buffer, " # ");
		note_describe(buffer, &record->note);
	}
	g_string_append_c(buffer, '\n');
}

const struct capture_writer text_writer = { "text", NULL, text_packet, text_losses };
