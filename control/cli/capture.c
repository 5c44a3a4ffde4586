/* The capture command. */
#include "control/cli/capture.h"

#include <poll.h>
#include <signal.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include "control/cli/capture_output.h"
#include "control/cli/client.h"
#include "control/cli/display.h"
#include "control/cli/journey.h"

static const struct flag flag_path = { .name = "path",
				       .help = "Record the links between two nodes, SRC and DST" };
static const struct flag flag_all = { .name = "all", .help = "Record every link", .key = "all" };

const struct flag flag_write = {
	.name = "write",
	.letter = 'w',
	.type = FLAG_PATH,
	.value_name = "FILE|-",
	.help = "Write pcapng, or classic pcap if the name ends in .pcap",
};

static const struct flag flag_detach = {
	.name = "detach",
	.letter = 'd',
	.help = "Return once armed, and record until a limit, --stop or down",
	.key = "detach",
};

static const struct flag flag_stop = { .name = "stop",
				       .help = "Complete and end all of the fabric's captures" };

static const struct flag flag_count = {
	.name = "count",
	.letter = 'c',
	.type = FLAG_INTEGER,
	.value_name = "N",
	.help = "End after N packets",
	.key = "count",
	.min = 1,
	.max = INT64_MAX,
};

static const struct flag flag_duration = {
	.name = "duration",
	.type = FLAG_DURATION,
	.value_name = "TIME",
	.help = "End after this long",
	.key = "duration_s",
};

const struct flag flag_filter = {
	.name = "filter",
	.type = FLAG_TEXT,
	.value_name = "FILTER",
	.help = "Keep only packets that match, as in 'src == h1 && vl == 0'",
	.key = "filter",
};

const struct flag flag_snaplen = {
	.name = "snaplen",
	.type = FLAG_SIZE,
	.value_name = "BYTES",
	.help = "Keep only the start of each packet; 0 keeps all",
	.key = "snaplen",
	.max = 256 << 10,
};

const struct flag flag_once = {
	.name = "once",
	.help = "Keep one copy of each packet, since its hops otherwise look like retransmissions",
	.key = "once",
};

static const struct flag flag_lossless = {
	.name = "lossless",
	.help = "Stall the fabric rather than lose records to a slow reader",
	.key = "lossless",
};

const struct flag flag_link_packets = {
	.name = "link-packets",
	.help = "Include flow-control packets",
	.key = "link_packets",
};

static const struct flag flag_ethernet = {
	.name = "ethernet",
	.help = "With -w, record the Ethernet frames between the hosts' guests and their ports",
	.key = "ethernet",
};

static const struct flag flag_journey = {
	.name = "follow",
	.help = "Show one packet's journey, with the time at each hop; -c then counts journeys",
};

static bool check_stop(const struct call *call, GError **error)
{
	for (const struct flag *const *flag = call->command->flags; *flag; flag++)
		if (call_has(call, *flag) && *flag != &flag_stop && *flag != &flag_name &&
		    *flag != &flag_json)
			return call_fail(call, error, "--stop does not go with --%s",
					 (*flag)->name);
	return !call->operand_count ||
	       call_fail(call, error, "--stop ends every capture, and takes no ports");
}

static bool check_start(const struct call *call, GError **error)
{
	bool has_places = call->operand_count || call_has(call, &flag_path);

	if (has_places == call_has(call, &flag_all))
		return call_fail(call, error,
				 "capture needs either nodes and ports, --path SRC DST, or --all");
	if (call_has(call, &flag_path) && call->operand_count != 2)
		return call_fail(call, error, "--path needs SRC and DST");
	if (call_has(call, &flag_detach) && !call_has(call, &flag_write))
		return call_fail(call, error, "-d needs -w FILE");
	return true;
}

static json_t *arm(const struct call *call, struct channel *channel, GError **error)
{
	g_autoptr(json_t) request = call_request(call, "capture");
	g_autoptr(json_t) places = json_array();

	for (char **operand = call->operands; *operand; operand++)
		json_array_append_new(places, channel_text(*operand));
	if (call->operand_count)
		json_object_set(request, call_has(call, &flag_path) ? "path" : "ports", places);
	if (call_has(call, &flag_write))
		return capture_output_to_file(channel, request, call_text(call, &flag_write),
					      error);
	return capture_output_as_lines(channel, request,
				       call_has(call, &flag_json) ? "json" : "text", error);
}

/* Returns false if a signal came before the reply. A second signal ends the program as usual. */
static bool await_reply(struct channel *channel)
{
	struct pollfd watched[] = { { .fd = channel_fd(channel), .events = POLLIN },
				    { .events = POLLIN } };
	struct signalfd_siginfo info;
	sigset_t signals;
	bool interrupted;

	sigemptyset(&signals);
	sigaddset(&signals, SIGINT);
	sigaddset(&signals, SIGTERM);
	sigprocmask(SIG_BLOCK, &signals, NULL);
	watched[1].fd = signalfd(-1, &signals, SFD_NONBLOCK | SFD_CLOEXEC);
	display_notice("capturing; Ctrl-C ends it");
	poll(watched, G_N_ELEMENTS(watched), -1);
	interrupted = read(watched[1].fd, &info, sizeof(info)) > 0;
	close(watched[1].fd);
	sigprocmask(SIG_UNBLOCK, &signals, NULL);
	return !interrupted;
}

static json_t *wait_for_end(const struct call *call, struct channel *channel, json_t *id,
			    GError **error)
{
	g_autoptr(json_t) request = json_pack("{s:s, s:O}", "call", "capture-wait", "id", id);

	if (!channel_send(channel, request, NULL, CLIENT_TIMEOUT_MS, error))
		return NULL;
	if (!await_reply(channel))
		json_decref(client_call(call,
					json_pack("{s:s, s:O}", "call", "capture-stop", "id", id),
					CHANNEL_FOREVER, NULL));
	return channel_receive_result(channel, CHANNEL_FOREVER, error);
}

static bool packets_go_to_stdout(const struct call *call)
{
	const char *path = call_text(call, &flag_write);

	return path ? g_str_equal(path, "-") : !call_has(call, &flag_stop);
}

static void show_totals(const struct call *call, const json_t *totals)
{
	long long packets = member_integer(totals, "packets");
	long long lost = member_integer(totals, "lost");

	if (call_has(call, &flag_json) && !packets_go_to_stdout(call))
		display_json(stdout, totals);
	else
		display_notice("%lld packet%s captured, %lld lost%s", packets,
			       display_plural(packets), lost,
			       lost ? "; --lossless would slow the fabric instead" : "");
}

static bool stop(const struct call *call, GError **error)
{
	g_autoptr(json_t) totals =
		client_call(call, call_request(call, "capture-stop"), CHANNEL_FOREVER, error);

	if (totals)
		show_totals(call, totals);
	return totals != NULL;
}

static bool start(const struct call *call, GError **error)
{
	g_autoptr(channel_t) channel = client_connect(call, error);
	g_autoptr(json_t) armed = channel ? arm(call, channel, error) : NULL;
	g_autoptr(json_t) totals = NULL;

	if (!armed)
		return false;
	if (call_has(call, &flag_detach)) {
		if (call_has(call, &flag_json) && !packets_go_to_stdout(call))
			display_json(stdout, armed);
		return true;
	}
	totals = wait_for_end(call, channel, json_object_get(armed, "id"), error);
	if (totals)
		show_totals(call, totals);
	else if (packets_go_to_stdout(call) && display_reader_has_left())
		g_clear_error(error); /* the capture has done its job */
	return !*error;
}

static bool check_follow(const struct call *call, GError **error)
{
	for (const struct flag *const *flag = FLAGS(&flag_write, &flag_detach, &flag_stop,
						    &flag_once, &flag_link_packets, &flag_ethernet);
	     *flag; flag++)
		if (call_has(call, *flag))
			return call_fail(call, error, "--follow does not go with --%s",
					 (*flag)->name);
	if (call_has(call, &flag_path))
		return check_start(call, error);
	return !call->operand_count ||
	       call_fail(
		       call, error,
		       "--follow needs every hop, so it takes no ports; choose the packet with --filter or --path");
}

/* A path only chooses the packet, which adaptive routing may send over any link. */
static bool follow(const struct call *call, GError **error)
{
	g_autoptr(json_t) request = call_request(call, "capture");
	const char *filter = call_text(call, &flag_filter);

	json_object_set_new(request, "all", json_true());
	if (call_has(call, &flag_path)) {
		g_autofree char *both = g_strdup_printf(
			"src == \"%s\" && dst == \"%s\"%s%s%s", call->operands[0],
			call->operands[1], filter ? " && (" : "", filter ?: "", filter ? ")" : "");

		json_object_set_new(request, "filter", channel_text(both));
	}
	return journey_follow(call, request, call_value(call, &flag_count)->integer ?: 1, error);
}

static int capture(const struct call *call, GError **error)
{
	if (call_has(call, &flag_journey))
		return exit_status(check_follow(call, error) && follow(call, error));
	if (call_has(call, &flag_stop))
		return exit_status(check_stop(call, error) && stop(call, error));
	return exit_status(check_start(call, error) && start(call, error));
}

const struct command command_capture = {
	.name = "capture",
	.operands = "(NODE[:PORT]... | --path SRC DST | --all | --follow | --stop)",
	.summary = "Record packets for Wireshark, or print them",
	.description = "Records both directions of the chosen links, in time order. Without -w, it "
		       "prints a line for each packet.\n"
		       "A slow reader does not slow the fabric, unless --lossless is given: "
		       "records are lost instead, and counted.",
	.example = "ibemu capture leaf1:3 -c 10\n"
		   "ibemu capture --path h1 h16 --once -w path.pcapng\n"
		   "ibemu capture --follow --filter icmp\n"
		   "ibemu capture h1 -w - | wireshark -k -i -",
	.flags = FLAGS(&flag_path, &flag_all, &flag_write, &flag_detach, &flag_stop, &flag_count,
		       &flag_duration, &flag_filter, &flag_snaplen, &flag_once, &flag_lossless,
		       &flag_link_packets, &flag_ethernet, &flag_journey, &flag_name, &flag_json,
		       &flag_help),
	.max_operands = UINT_MAX,
	.operand_type = OPERAND_NODE,
	.run = capture,
};
