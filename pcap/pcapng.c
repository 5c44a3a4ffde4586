/* pcapng, in this machine's byte order, with an interface for each direction of each link. */
#include <string.h>

#include "pcap/internal.h"

enum block_type {
	BLOCK_INTERFACE = 1,
	BLOCK_STATISTICS = 5,
	BLOCK_PACKET = 6,
	BLOCK_SECTION = 0x0a0d0d0a,
};

enum option_code {
	OPTION_END = 0,
	OPTION_COMMENT = 1,
	SECTION_APPLICATION = 4,
	INTERFACE_NAME = 2,
	INTERFACE_TIME_RESOLUTION = 9,
	PACKET_FLAGS = 2,
	STATISTICS_DROPPED = 5,
	STATISTICS_DELIVERED = 8,
};

enum {
	BYTE_ORDER_MAGIC = 0x1a2b3c4d,
	FLAG_INBOUND = 1,
	FLAG_OUTBOUND = 2,
	NANOSECOND_DIGITS = 9,
};

static void put(GString *buffer, const void *data, size_t size)
{
	g_string_append_len(buffer, data, (gssize)size);
}

#define PUT(buffer, type, ...) \
	put(buffer, (const type[]){ __VA_ARGS__ }, sizeof((const type[]){ __VA_ARGS__ }))

/* Every block starts on a word of the buffer. */
static void pad_to_word(GString *buffer)
{
	put(buffer, "\0\0\0", -buffer->len % 4);
}

static void put_option(GString *buffer, enum option_code code, const void *value, size_t size)
{
	uint16_t kept = (uint16_t)MIN(size, UINT16_MAX);

	PUT(buffer, uint16_t, code, kept);
	put(buffer, value, kept);
	pad_to_word(buffer);
}

/* Returns where the block starts, for block_end(). */
static size_t block_begin(GString *buffer, enum block_type type)
{
	size_t start = buffer->len;

	PUT(buffer, uint32_t, type, 0);
	return start;
}

/* A block has its length at both ends. */
static void block_end(GString *buffer, size_t start)
{
	uint32_t length = (uint32_t)(buffer->len - start + 2 * sizeof(uint32_t));

	PUT(buffer, uint32_t, OPTION_END, length);
	memcpy(buffer->str + start + sizeof(uint32_t), &length, sizeof(length));
}

static void put_section(GString *buffer)
{
	static const char application[] = "ibemu " IBEMU_VERSION;
	size_t start = block_begin(buffer, BLOCK_SECTION);

	PUT(buffer, uint32_t, BYTE_ORDER_MAGIC);
	PUT(buffer, uint16_t, 1, 0); /* the version */
	PUT(buffer, int64_t, -1);    /* the section's length is not known */
	put_option(buffer, SECTION_APPLICATION, application, strlen(application));
	block_end(buffer, start);
}

static void put_interface(const struct capture_sink *sink, const struct capture_way *way)
{
	GString *buffer = sink->output.buffer;
	g_autofree char *name = g_strdup_printf("%s > %s", way->from, way->to);
	size_t start = block_begin(buffer, BLOCK_INTERFACE);

	PUT(buffer, uint16_t, way->wrapping->link_type, 0);
	PUT(buffer, uint32_t, capture_record_max(sink, way->wrapping));
	put_option(buffer, INTERFACE_NAME, name, strlen(name));
	put_option(buffer, INTERFACE_TIME_RESOLUTION, &(uint8_t){ NANOSECOND_DIGITS }, 1);
	block_end(buffer, start);
}

static bool pcapng_begin(struct capture_sink *sink, GError **error)
{
	put_section(sink->output.buffer);
	for (unsigned i = 0; i < sink->way_count; i++)
		put_interface(sink, &sink->ways[i]);
	return true;
}

static void put_comment(GString *buffer, const struct note *note)
{
	g_autoptr(GString) comment = g_string_new(NULL);

	note_describe(comment, note);
	put_option(buffer, OPTION_COMMENT, comment->str, comment->len);
}

static void pcapng_packet(struct capture_sink *sink, const struct capture_record *record)
{
	GString *buffer = sink->output.buffer;
	const struct capture_wrapping *wrapping = capture_way_of(sink, record)->wrapping;
	struct capture_sizes sizes = wrapping->measure(sink, record);
	uint64_t ns = capture_unix_ns(sink, record->time);
	/* As seen from the link's first end. */
	uint32_t flags = record->direction == CAPTURE_A_TO_B ? FLAG_OUTBOUND : FLAG_INBOUND;
	size_t start = block_begin(buffer, BLOCK_PACKET);

	PUT(buffer, uint32_t, capture_way_index(record->link, record->direction),
	    (uint32_t)(ns >> 32), (uint32_t)ns, sizes.kept, sizes.whole);
	wrapping->append(buffer, sink, record);
	pad_to_word(buffer);
	put_option(buffer, PACKET_FLAGS, &flags, sizeof(flags));
	if (!note_is_empty(&record->note))
		put_comment(buffer, &record->note);
	block_end(buffer, start);
}

static void pcapng_end(struct capture_sink *sink)
{
	GString *buffer = sink->output.buffer;
	uint64_t ns = capture_unix_ns(sink, sink->latest);

	for (unsigned i = 0; i < sink->way_count; i++) {
		const struct capture_way *way = &sink->ways[i];
		size_t start = block_begin(buffer, BLOCK_STATISTICS);

		PUT(buffer, uint32_t, i, (uint32_t)(ns >> 32), (uint32_t)ns);
		put_option(buffer, STATISTICS_DROPPED, &way->lost, sizeof(way->lost));
		put_option(buffer, STATISTICS_DELIVERED, &way->packets, sizeof(way->packets));
		block_end(buffer, start);
	}
}

const struct capture_writer pcapng_writer = { "pcapng", pcapng_begin, pcapng_packet, pcapng_end };
