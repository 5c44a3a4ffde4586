/* The inject command, which offers packets to the supervisor until all have left their port. */
#include "control/api/hex.h"
#include "control/assembly/filter_names.h"
#include "control/cli/client.h"
#include "control/cli/display.h"
#include "control/cli/inject_packets.h"

enum {
	BATCH_PACKETS = 256,
	BATCH_BYTES = 64 << 10,
	RETRY_US = 500,
	DEFAULT_TIMEOUT_S = 10,
};

static const struct flag flag_hex = {
	.name = "hex",
	.letter = 'x',
	.type = FLAG_LIST,
	.value_name = "BYTES",
	.help = "A packet, from the LRH through the VCRC; may be repeated",
};

static const struct flag flag_direction = {
	.name = "direction",
	.type = FLAG_TEXT,
	.value_name = "WAY",
	.help = "in: PORT receives them (default); out: PORT sends them",
	.key = "direction",
	.words = WORDS("in", "out"),
};

static const struct flag flag_filter = {
	.name = "filter",
	.type = FLAG_TEXT,
	.value_name = "FILTER",
	.help = "Only the file's packets that match",
	.key = "filter",
};

static const struct flag flag_count = {
	.name = "count",
	.letter = 'c',
	.type = FLAG_INTEGER,
	.value_name = "N",
	.help = "Only the first N of them",
	.min = 1,
	.max = INT64_MAX,
};

static const struct flag flag_timing = {
	.name = "timing",
	.help = "Keep the file's gaps between packets (default: as fast as credit comes)",
};

static const struct flag flag_mend = {
	.name = "mend",
	.help = "Rewrite each packet's lengths, pad and CRCs",
};

static const struct flag flag_add_crcs = {
	.name = "add-crcs",
	.help = "The bytes end with the payload: add both CRCs, and mend",
};

static const struct flag flag_timeout = {
	.name = "timeout",
	.type = FLAG_DURATION,
	.value_name = "TIME",
	.help = "Give up when no packet has left for this long (default: 10s)",
};

struct injection {
	const struct call *call;
	struct channel *channel;
	const GArray *packets;
	unsigned taken, waiting; /* by the port; and of those, still in it */
	int64_t start_us;
	json_t *reply; /* the latest */
};

static const struct outgoing *packet_at(const struct injection *injection, unsigned index)
{
	return &g_array_index(injection->packets, struct outgoing, index);
}

/* How long until that packet is due. */
static int64_t wait_us(const struct injection *injection, unsigned index)
{
	if (!call_has(injection->call, &flag_timing))
		return 0;
	return injection->start_us + (int64_t)(packet_at(injection, index)->after_ns / 1000) -
	       g_get_monotonic_time();
}

static json_t *next_batch(const struct injection *injection)
{
	unsigned end = MIN(injection->packets->len, injection->taken + BATCH_PACKETS);
	json_t *batch = json_array();
	size_t size = 0;

	for (unsigned i = injection->taken;
	     i < end && size < BATCH_BYTES && wait_us(injection, i) <= 0; i++) {
		const GByteArray *bytes = packet_at(injection, i)->bytes;
		g_autofree char *text = hex_print(bytes->data, bytes->len);

		json_array_append_new(batch, json_string(text));
		size += bytes->len;
	}
	return batch;
}

/* Takes over `batch`. Only the first call has the filter's names looked up. */
static bool offer(struct injection *injection, json_t *batch, GError **error)
{
	json_t *request = call_request(injection->call, "inject");

	client_add_operand(request, "port", injection->call, 0);
	json_object_set_new(request, "packets", batch);
	if (injection->reply)
		json_object_del(request, "filter");
	json_decref(injection->reply);
	injection->reply = channel_call(injection->channel, request, CLIENT_TIMEOUT_MS, error);
	injection->taken += (unsigned)member_integer(injection->reply, "taken");
	injection->waiting = (unsigned)member_integer(injection->reply, "waiting");
	return injection->reply != NULL;
}

static int64_t count_sent(const struct injection *injection)
{
	return (int64_t)injection->taken - injection->waiting;
}

static bool give_up(const struct injection *injection, GError **error)
{
	return error_failed(
		error,
		"%s gets no credit from %s: %u of %u packets were not sent, and %u will be if it comes; see `ibemu fault list` and `ibemu counters`",
		member_text(injection->reply, "from"), member_text(injection->reply, "to"),
		injection->packets->len - (unsigned)MAX(count_sent(injection), 0),
		injection->packets->len, MIN(injection->waiting, injection->taken));
}

static bool send_all(struct injection *injection, GError **error)
{
	const struct flag_value *timeout = call_value(injection->call, &flag_timeout);
	double timeout_us = (timeout->text ? timeout->real : DEFAULT_TIMEOUT_S) * G_USEC_PER_SEC;
	int64_t progress_us = injection->start_us = g_get_monotonic_time();

	while (count_sent(injection) < injection->packets->len) {
		int64_t sent = count_sent(injection);

		if (injection->taken < injection->packets->len &&
		    wait_us(injection, injection->taken) > 0) {
			g_usleep((gulong)MAX(wait_us(injection, injection->taken), 0));
			progress_us = g_get_monotonic_time();
		}
		if (!offer(injection, next_batch(injection), error))
			return false;
		if (count_sent(injection) > sent)
			progress_us = g_get_monotonic_time();
		else if ((double)(g_get_monotonic_time() - progress_us) > timeout_us)
			return give_up(injection, error);
		else if (!member_integer(injection->reply, "taken"))
			g_usleep(RETRY_US);
	}
	return true;
}

static bool check_flags(const struct call *call, GError **error)
{
	if (call_has(call, &flag_hex) == (call->operand_count == 2))
		return call_fail(call, error, "inject needs either a capture file or --hex");
	if (!call_has(call, &flag_hex))
		return !call_has(call, &flag_add_crcs) ||
		       call_fail(call, error, "--add-crcs goes with --hex; for a file, use --mend");
	return !(call_has(call, &flag_filter) || call_has(call, &flag_count) ||
		 call_has(call, &flag_timing)) ||
	       call_fail(call, error, "--filter, --count and --timing go with a capture file");
}

static GArray *read_packets(const struct call *call, const json_t *lids, GError **error)
{
	struct filter *filter =
		lids ? filter_names_compile(call_text(call, &flag_filter), lids) : NULL;
	const struct inject_choice choice = {
		.filter = filter,
		.limit = call_value(call, &flag_count)->integer,
		.mends = call_has(call, &flag_mend),
		.adds_crcs = call_has(call, &flag_add_crcs),
	};
	GArray *packets = call_has(call, &flag_hex)
				  ? inject_read_hex(call_list(call, &flag_hex), &choice, error)
				  : inject_read_capture(call->operands[1], &choice, error);

	filter_free(filter);
	return packets;
}

static void show_injection(const json_t *report)
{
	long long count = member_integer(report, "packets");

	display_line("sent %lld packet%s from %s to %s", count, display_plural(count),
		     member_text(report, "from"), member_text(report, "to"));
}

static void report(const struct injection *injection)
{
	json_int_t bytes = 0;

	for (unsigned i = 0; i < injection->packets->len; i++)
		bytes += packet_at(injection, i)->bytes->len;

	g_autoptr(json_t) result =
		json_pack("{ss ss sI sI}", "from", member_text(injection->reply, "from"), "to",
			  member_text(injection->reply, "to"), "packets",
			  (json_int_t)injection->packets->len, "bytes", bytes);

	client_report(injection->call, result, show_injection);
}

static int inject(const struct call *call, GError **error)
{
	g_autoptr(channel_t) channel =
		check_flags(call, error) ? client_connect(call, error) : NULL;
	struct injection injection = { .call = call, .channel = channel };

	if (!channel || !offer(&injection, json_array(), error))
		return exit_status(false);

	g_autoptr(GArray) packets =
		read_packets(call, json_object_get(injection.reply, "lids"), error);

	injection.packets = packets;

	bool is_sent = packets && send_all(&injection, error);

	if (is_sent)
		report(&injection);
	json_decref(injection.reply);
	return exit_status(is_sent);
}

const struct command command_inject = {
	.name = "inject",
	.operands = "PORT (FILE | --hex BYTES...)",
	.summary = "Send a capture's packets, or hand-made bytes, into a port",
	.description =
		"PORT receives them from the other end of its cable, where they wait their turn and take "
		"credit like any packet. FILE is pcap or pcapng, or - for standard input. Bytes go as they "
		"are, wrong lengths and CRCs too, unless --mend is given.\n"
		"The command returns when the last packet is on the cable. If any is unfit, none is sent.",
	.example =
		"ibemu inject leaf1:1 ping.pcapng --filter 'src == h1' --timing\n"
		"ibemu inject h2 --add-crcs --hex '0002 0003 0000 0002 0400 ffff 00000011 80000000 beef'",
	.flags = FLAGS(&flag_hex, &flag_direction, &flag_filter, &flag_count, &flag_timing,
		       &flag_mend, &flag_add_crcs, &flag_timeout, &flag_name, &flag_json,
		       &flag_help),
	.min_operands = 1,
	.max_operands = 2,
	.operand_type = OPERAND_NODE,
	.run = inject,
};
