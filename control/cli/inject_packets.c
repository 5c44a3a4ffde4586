#include "control/cli/inject_packets.h"

#include <errno.h>
#include <inttypes.h>
#include <unistd.h>

#include "control/api/hex.h"
#include "dataplane/link/inject.h"
#include "dataplane/wire/mend.h"
#include "pcap/source.h"

enum {
	TOTAL_BYTES_MAX = 1 << 30
};

struct list {
	const struct inject_choice *choice;
	GArray *packets;
	uint64_t first_ns, total_bytes;
};

static void clear_outgoing(void *packet)
{
	g_byte_array_unref(((struct outgoing *)packet)->bytes);
}

static GArray *packets_new(void)
{
	GArray *packets = g_array_new(false, false, sizeof(struct outgoing));

	g_array_set_clear_func(packets, clear_outgoing);
	return packets;
}

static void add_zeros(GByteArray *bytes, size_t count)
{
	while (count--)
		g_byte_array_append(bytes, &(uint8_t){ 0 }, 1);
}

static bool is_full(const struct list *list)
{
	return list->choice->limit && list->packets->len >= list->choice->limit;
}

static bool is_chosen(const struct list *list, const GByteArray *bytes)
{
	return !list->choice->filter ||
	       filter_matches(list->choice->filter, bytes->data, bytes->len);
}

static bool keep(struct list *list, GByteArray *bytes, uint64_t time_ns, GError **error)
{
	if (list->choice->adds_crcs)
		add_zeros(bytes, IB_ICRC_SIZE + IB_VCRC_SIZE);
	if (list->choice->mends || list->choice->adds_crcs)
		mend_packet(bytes);
	if (!inject_check(bytes->data, bytes->len, error))
		return false;
	list->total_bytes += bytes->len;
	if (list->total_bytes > TOTAL_BYTES_MAX)
		return error_input(error,
				   "that makes more than 1G; take fewer with --filter or -c");
	if (!list->packets->len)
		list->first_ns = time_ns;

	const struct outgoing packet = { g_byte_array_ref(bytes),
					 time_ns - MIN(time_ns, list->first_ns) };

	g_array_append_val(list->packets, packet);
	return true;
}

/* A filter sees a packet that was cut short at its true length. */
static bool add_captured(struct list *list, const struct source_packet *packet, GError **error)
{
	g_autoptr(GByteArray) bytes = g_byte_array_new();

	g_byte_array_append(bytes, packet->bytes, (unsigned)packet->size);
	add_zeros(bytes, MIN(packet->wire_size - packet->size, UINT16_MAX));
	if (!is_chosen(list, bytes))
		return true;
	if (packet->size < packet->wire_size && !list->choice->mends)
		return error_input(error,
				   "only %zu of its %zu bytes were captured; --mend fills in zeros",
				   packet->size, packet->wire_size);
	return keep(list, bytes, packet->unix_ns, error);
}

static FILE *open_file(const char *path, GError **error)
{
	FILE *file = g_str_equal(path, "-") ? fdopen(dup(STDIN_FILENO), "r") : fopen(path, "re");

	if (!file)
		error_input(error, "cannot read %s: %s", path, g_strerror(errno));
	return file;
}

static bool read_source(struct list *list, struct capture_source *source, const char *label,
			GError **error)
{
	struct source_packet packet;
	GError *failure = NULL;

	while (!is_full(list) && capture_source_next(source, &packet, &failure))
		if (!add_captured(list, &packet, error)) {
			g_prefix_error(error, "%s, packet %" PRIu64 ": ", label, packet.number);
			return false;
		}
	if (failure) {
		g_propagate_error(error, failure);
		return false;
	}
	return list->packets->len ||
	       error_input(error, "%s has no InfiniBand packet%s", label,
			   list->choice->filter ? " that passes the filter" : "");
}

GArray *inject_read_capture(const char *path, const struct inject_choice *choice, GError **error)
{
	const char *label = g_str_equal(path, "-") ? "standard input" : path;
	g_autoptr(GArray) packets = packets_new();
	struct list list = { .choice = choice, .packets = packets };
	FILE *file = open_file(path, error);
	g_autoptr(capture_source_t) source = file ? capture_source_open(file, label, error) : NULL;

	return source && read_source(&list, source, label, error) ? g_steal_pointer(&packets)
								  : NULL;
}

GArray *inject_read_hex(const char *const *texts, const struct inject_choice *choice,
			GError **error)
{
	g_autoptr(GArray) packets = packets_new();
	struct list list = { .choice = choice, .packets = packets };

	for (unsigned i = 0; texts[i]; i++) {
		g_autoptr(GByteArray) bytes = hex_parse(texts[i], error);

		if (!bytes || !keep(&list, bytes, 0, error)) {
			g_prefix_error(error, "--hex, packet %u: ", i + 1);
			return NULL;
		}
	}
	return g_steal_pointer(&packets);
}
