#include "pcap/sink.h"

#include <assert.h>
#include <string.h>

#include "pcap/internal.h"

static const struct capture_writer *const writers[] = {
	[CAPTURE_PCAPNG] = &pcapng_writer,
	[CAPTURE_PCAP] = &classic_writer,
	[CAPTURE_TEXT] = &text_writer,
	[CAPTURE_JSON] = &json_writer,
};

bool capture_format_parse(const char *name, enum capture_format *format, GError **error)
{
	for (size_t i = 0; i < G_N_ELEMENTS(writers); i++) {
		if (strcmp(name, writers[i]->name) == 0) {
			*format = (enum capture_format)i;
			return true;
		}
	}
	return error_input(error, "no capture format '%s'; choose pcapng, pcap, text or json",
			   name);
}

/* pcapng and JSON both require UTF-8. */
static struct capture_way way_new(const char *from, const char *to, bool is_ethernet)
{
	return (struct capture_way){
		.from = g_utf8_make_valid(from, -1),
		.to = g_utf8_make_valid(to, -1),
		.wrapping = is_ethernet ? &ethernet_wrapping : &erf_wrapping,
	};
}

static struct capture_sink *sink_new(int fd, const struct capture_options *options)
{
	struct capture_sink *sink = g_new(struct capture_sink, 1);

	*sink = (struct capture_sink){
		.writer = writers[options->format],
		.ways = g_new(struct capture_way, 2 * (size_t)options->link_count),
		.way_count = 2 * options->link_count,
		.snaplen = options->snaplen ?: UINT_MAX,
		.filter = options->filter,
		.names = options->names,
		.packets_left = options->packet_limit ?: UINT64_MAX,
		.origin_ns = options->origin_ns,
	};
	output_init(&sink->output, fd, options->label ?: "the capture");
	for (unsigned i = 0; i < options->link_count; i++) {
		const struct capture_link *link = &options->links[i];

		sink->ways[capture_way_index(i, CAPTURE_A_TO_B)] =
			way_new(link->a, link->b, link->is_ethernet);
		sink->ways[capture_way_index(i, CAPTURE_B_TO_A)] =
			way_new(link->b, link->a, link->is_ethernet);
	}
	return sink;
}

static void sink_free(struct capture_sink *sink)
{
	for (unsigned i = 0; i < sink->way_count; i++) {
		g_free(sink->ways[i].from);
		g_free(sink->ways[i].to);
	}
	g_free(sink->ways);
	output_clear(&sink->output);
	g_free(sink);
}

struct capture_sink *capture_sink_open(int fd, const struct capture_options *options,
				       GError **error)
{
	struct capture_sink *sink = sink_new(fd, options);

	if (sink->writer->begin && !sink->writer->begin(sink, error)) {
		sink_free(sink);
		return NULL;
	}
	if (!capture_sink_flush(sink, error)) {
		capture_sink_close(sink, NULL, NULL);
		return NULL;
	}
	return sink;
}

static struct capture_way *way_of(struct capture_sink *sink, unsigned link,
				  enum capture_direction direction)
{
	assert(capture_way_index(link, direction) < sink->way_count);
	return &sink->ways[capture_way_index(link, direction)];
}

void capture_sink_add(struct capture_sink *sink, const struct capture_record *record)
{
	if (capture_sink_is_done(sink) ||
	    (sink->filter && !filter_matches(sink->filter, record->bytes, record->size)))
		return;
	way_of(sink, record->link, record->direction)->packets++;
	sink->packets_left--;
	sink->latest = record->time;
	sink->writer->packet(sink, record);
	output_end_packet(&sink->output);
}

void capture_sink_lose(struct capture_sink *sink, unsigned link, enum capture_direction direction,
		       uint64_t count)
{
	if (capture_sink_is_done(sink))
		return;
	way_of(sink, link, direction)->lost += count;
	sink->lost += count;
	sink->lost_untold += count;
}

bool capture_sink_is_done(const struct capture_sink *sink)
{
	return sink->packets_left == 0 || sink->output.failure;
}

bool capture_sink_flush(struct capture_sink *sink, GError **error)
{
	return output_flush(&sink->output, error);
}

bool capture_sink_close(struct capture_sink *sink, struct capture_totals *totals, GError **error)
{
	if (sink->writer->end)
		sink->writer->end(sink);

	bool written = capture_sink_flush(sink, error);

	if (totals)
		*totals = (struct capture_totals){ sink->output.packets_written, sink->lost };
	sink_free(sink);
	return written;
}
