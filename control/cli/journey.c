#include "control/cli/journey.h"

#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#include "control/cli/client.h"
#include "control/cli/display.h"
#include "dataplane/wire/headers.h"

enum {
	/* A packet that is not seen for this long is looked for in the queues. */
	QUIET_MS = 500,
	READ_BYTES = 1 << 16,
};

struct follower {
	const struct call *call;
	struct channel *channel;
	uint64_t left;	 /* journeys */
	json_t *hops;	 /* the capture's records of this one */
	int64_t look_us; /* when to look for its packet, if it is not seen again */
	unsigned vain_looks;
};

static bool is_adapter_port(const char *port)
{
	return strchr(port, '/') != NULL;
}

static bool is_same_node(const char *port, const char *other)
{
	size_t length = strcspn(port, ":");

	return length == strcspn(other, ":") && !strncmp(port, other, length);
}

static bool is_multicast(const json_t *record)
{
	return lid_is_multicast((uint16_t)member_integer(record, "dlid"));
}

/* Whatever no switch changes, and no fault's flipped bit is likely to. */
static bool is_same_packet(const json_t *a, const json_t *b)
{
	for (const char *const *key =
		     WORDS("src", "dst", "slid", "dlid", "sl", "len", "op", "qp", "psn");
	     *key; key++)
		if (json_object_get(a, *key) &&
		    !json_equal(json_object_get(a, *key), json_object_get(b, *key)))
			return false;
	return true;
}

static const json_t *last_hop(const struct follower *follower)
{
	return json_array_get(follower->hops, json_array_size(follower->hops) - 1);
}

/* The hop that brought the packet to where `record` leaves from; NULL if it is no next hop. */
static const json_t *hop_before(const struct follower *follower, const json_t *record)
{
	const json_t *found = NULL, *hop;
	size_t i;

	if (!is_same_packet(json_array_get(follower->hops, 0), record))
		return NULL;
	json_array_foreach(follower->hops, i, hop) {
		if (g_str_equal(member_text(hop, "from"), member_text(record, "from")))
			return NULL;
		if (is_same_node(member_text(hop, "to"), member_text(record, "from")))
			found = hop;
	}
	return found;
}

static json_t *describe_hop(const struct follower *follower, const json_t *record,
			    const json_t *before)
{
	long long now_ns = member_integer(record, "time_ns");
	const json_t *first = json_array_get(follower->hops, 0) ?: record;
	json_t *hop = json_copy((json_t *)record);

	json_object_update_new(
		hop,
		json_pack("{sI sf so}", "hop", member_integer(before, "hop") + 1, "time_us",
			  (double)(now_ns - member_integer(first, "time_ns")) / 1e3, "stay_us",
			  before ? json_real((double)(now_ns - member_integer(before, "time_ns")) /
					     1e3)
				 : json_null()));
	json_object_del(hop, "lost_before");
	return hop;
}

static void print_end_point(const json_t *record, const char *key, const char *lid_key)
{
	g_autoptr(GString) name = g_string_new(NULL);

	display_append_safe(name, member_text(record, key));
	if (name->len)
		fputs(name->str, stdout);
	else
		printf("0x%04llx", member_integer(record, lid_key));
}

static void print_journey(const json_t *hops, bool has_arrived)
{
	const json_t *first = json_array_get(hops, 0);

	print_end_point(first, "src", "slid");
	fputs(" > ", stdout);
	print_end_point(first, "dst", "dlid");
	display_line(" len %lld: %s", member_integer(first, "len"), member_text(first, "info"));
	display_table(stdout, WORDS("hop", "from", "to", "vl", "time_us", "stay_us", "comment"),
		      hops);
	if (!has_arrived)
		display_line("it went no further than %s; `ibemu why` looks for the cause",
			     member_text(json_array_get(hops, json_array_size(hops) - 1), "to"));
}

static void end_journey(struct follower *follower, bool has_arrived)
{
	g_autoptr(json_t) journey =
		json_pack("{sb sO}", "arrived", has_arrived, "hops", follower->hops);

	if (call_has(follower->call, &flag_json)) {
		json_dumpf(journey, stdout, JSON_REAL_PRECISION(12));
		putchar('\n');
	} else {
		print_journey(follower->hops, has_arrived);
	}
	fflush(stdout);
	json_array_clear(follower->hops);
	follower->left--;
}

static bool was_dropped(const json_t *record)
{
	const json_t *effect;
	size_t i;

	json_array_foreach(json_object_get(record, "effects"), i, effect)
		if (g_str_equal(json_string_value(effect), "dropped"))
			return true;
	return false;
}

/* A switch takes a packet for its own LID, and any that has a directed route. */
static bool is_at_goal(const json_t *record)
{
	return is_adapter_port(member_text(record, "to")) ||
	       member_integer(record, "dlid") == IB_LID_PERMISSIVE ||
	       is_same_node(member_text(record, "to"), member_text(record, "dst"));
}

static bool is_setting_out(const json_t *record)
{
	return is_adapter_port(member_text(record, "from")) ||
	       is_same_node(member_text(record, "from"), member_text(record, "src"));
}

static void take_record(struct follower *follower, const json_t *record)
{
	bool is_under_way = json_array_size(follower->hops);
	const json_t *before = is_under_way ? hop_before(follower, record) : NULL;

	if (is_under_way ? !before : !is_setting_out(record))
		return;
	json_array_append_new(follower->hops, describe_hop(follower, record, before));
	follower->look_us = g_get_monotonic_time() + QUIET_MS * G_TIME_SPAN_MILLISECOND;
	follower->vain_looks = 0;
	if (!is_multicast(record) && (was_dropped(record) || is_at_goal(record)))
		end_journey(follower, !was_dropped(record));
}

/* Whether the packet may still be in the switch that it last entered. */
static bool may_be_waiting(const struct follower *follower)
{
	const char *port = member_text(last_hop(follower), "to");
	g_autoptr(json_t) reply = channel_call(follower->channel,
					       json_pack("{ss ss}", "call", "queues", "node", port),
					       CLIENT_TIMEOUT_MS, NULL);
	const json_t *queue;
	size_t i;

	json_array_foreach(json_object_get(reply, "queues"), i, queue)
		if (member_integer(queue, "held_blocks") &&
		    member_integer(queue, "vl") == member_integer(last_hop(follower), "vl"))
			return true;
	return member_is_true(reply, "paused");
}

/* It takes two looks, since the packet may have left just before the first. */
static void look_for_packet(struct follower *follower)
{
	if (!json_array_size(follower->hops) || g_get_monotonic_time() < follower->look_us)
		return;
	follower->look_us = g_get_monotonic_time() + QUIET_MS * G_TIME_SPAN_MILLISECOND;
	follower->vain_looks = may_be_waiting(follower) ? 0 : follower->vain_looks + 1;
	if (follower->vain_looks == 2)
		end_journey(follower,
			    is_multicast(last_hop(follower)) && is_at_goal(last_hop(follower)));
}

/* Takes the whole lines out of `text`. */
static void take_lines(struct follower *follower, GString *text)
{
	const char *line = text->str;

	for (const char *end; follower->left && (end = strchr(line, '\n')); line = end + 1) {
		g_autoptr(json_t) record = json_loadb(line, (size_t)(end - line), 0, NULL);

		take_record(follower, record);
	}
	g_string_erase(text, 0, line - text->str);
}

static void read_capture(struct follower *follower, int fd)
{
	g_autoptr(GString) text = g_string_new(NULL);
	char bytes[READ_BYTES];

	for (ssize_t size = 1; follower->left && size > 0 && !display_reader_has_left();) {
		if (poll(&(struct pollfd){ .fd = fd, .events = POLLIN }, 1, QUIET_MS) > 0) {
			size = read(fd, bytes, sizeof(bytes));
			g_string_append_len(text, bytes, MAX(size, 0));
			take_lines(follower, text);
		}
		look_for_packet(follower);
	}
	if (json_array_size(follower->hops))
		end_journey(follower, false);
}

/* Records must not be lost, and the limit counts journeys. */
static bool arm(struct channel *channel, json_t *request, int fd, GError **error)
{
	json_object_del(request, "count");
	json_object_update_new(request, json_pack("{ss ss sb}", "format", "json", "label",
						  "`capture --follow`", "lossless", true));

	g_autoptr(json_t) armed = channel_call_with_fds(channel, json_incref(request),
							&(struct channel_fds){ 1, { fd } }, NULL,
							CLIENT_TIMEOUT_MS, error);

	close(fd);
	return armed != NULL;
}

bool journey_follow(const struct call *call, json_t *request, uint64_t count, GError **error)
{
	g_autoptr(channel_t) channel = client_connect(call, error);
	g_autoptr(json_t) hops = json_array();
	struct follower follower = {
		.call = call, .channel = channel, .left = count, .hops = hops
	};
	int ends[2];

	if (!channel)
		return false;
	if (pipe2(ends, O_CLOEXEC) < 0)
		return error_errno(error, "cannot make a pipe");

	bool is_armed = arm(channel, request, ends[1], error);

	if (is_armed) {
		display_notice("capturing; Ctrl-C ends it");
		read_capture(&follower, ends[0]);
	}
	close(ends[0]);
	return is_armed && (follower.left < count || display_reader_has_left() ||
			    error_failed(error, "no packet that matches has set out"));
}
