/* Classic pcap, which libpcap writes into the sink's buffer. */
#include <pcap/pcap.h>
#include <stdio.h>

#include "pcap/internal.h"

struct classic {
	pcap_dumper_t *dumper;
	GString *record;
};

static ssize_t append_to_buffer(void *buffer, const char *data, size_t size)
{
	g_string_append_len(buffer, data, (gssize)size);
	return (ssize_t)size;
}

static pcap_dumper_t *open_dumper(pcap_t *format, GString *buffer)
{
	FILE *stream =
		fopencookie(buffer, "w", (cookie_io_functions_t){ .write = append_to_buffer });

	if (!stream)
		return NULL;
	/* The output must have each record whole, as soon as it is made. */
	setvbuf(stream, NULL, _IONBF, 0);
	return pcap_dump_fopen(format, stream);
}

static bool classic_begin(struct capture_sink *sink, GError **error)
{
	const struct capture_wrapping *wrapping =
		sink->way_count ? sink->ways->wrapping : &erf_wrapping;

	for (unsigned i = 0; i < sink->way_count; i++)
		if (sink->ways[i].wrapping != wrapping)
			return error_input(
				error,
				"a pcap file cannot hold both InfiniBand and Ethernet; use pcapng");

	pcap_t *format = pcap_open_dead_with_tstamp_precision(
		wrapping->link_type, (int)capture_record_max(sink, wrapping),
		PCAP_TSTAMP_PRECISION_NANO);

	if (!format)
		return error_errno(error, "cannot start libpcap");

	struct classic classic = { .dumper = open_dumper(format, sink->output.buffer) };

	if (classic.dumper) {
		classic.record = g_string_new(NULL);
		sink->writer_state = g_memdup2(&classic, sizeof(classic));
	} else {
		error_failed(error, "cannot start a pcap file: %s", pcap_geterr(format));
	}
	pcap_close(format);
	return classic.dumper != NULL;
}

static void classic_packet(struct capture_sink *sink, const struct capture_record *record)
{
	struct classic *classic = sink->writer_state;
	const struct capture_wrapping *wrapping = capture_way_of(sink, record)->wrapping;
	struct capture_sizes sizes = wrapping->measure(sink, record);
	uint64_t ns = capture_unix_ns(sink, record->time);
	struct pcap_pkthdr header = {
		.ts = { (time_t)(ns / NS_PER_S), (suseconds_t)(ns % NS_PER_S) },
		.caplen = sizes.kept,
		.len = sizes.whole,
	};

	wrapping->append(g_string_truncate(classic->record, 0), sink, record);
	pcap_dump((u_char *)classic->dumper, &header, (const u_char *)classic->record->str);
}

static void classic_end(struct capture_sink *sink)
{
	struct classic *classic = sink->writer_state;

	pcap_dump_close(classic->dumper);
	g_string_free(classic->record, true);
	g_free(classic);
}

const struct capture_writer classic_writer = { "pcap", classic_begin, classic_packet, classic_end };
