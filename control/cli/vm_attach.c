/* The vm attach command: a host's ports, for a guest or a TAP device that the user looks after. */
#include <errno.h>
#include <fcntl.h>
#include <linux/if.h>
#include <linux/if_tun.h>
#include <string.h>
#include <sys/ioctl.h>

#include "control/cli/client.h"
#include "control/cli/display.h"
#include "vm/qemu/machine.h"

enum {
	/* The kernel drops at a full queue, and this is the longest that all of them allow. */
	QUEUE_FRAMES = INT16_MAX
};

static const struct flag flag_tap = {
	.name = "tap",
	.type = FLAG_TEXT,
	.value_name = "DEVICE",
	.help = "Attach this TAP device, made if need be, and print the commands that set it up. "
		"A host with several interfaces needs a list, with commas",
};

static bool add_tap(struct channel_fds *fds, const char *name, GError **error)
{
	struct ifreq request = { .ifr_flags = IFF_TAP | IFF_NO_PI };

	/* The kernel would take "%d" for a pattern, and choose the name itself. */
	if (!*name || strchr(name, '%') || g_strlcpy(request.ifr_name, name, IFNAMSIZ) >= IFNAMSIZ)
		return error_input(error, "'%s' cannot name an interface; use 1 to %d characters",
				   name, IFNAMSIZ - 1);

	int fd = open("/dev/net/tun", O_RDWR | O_NONBLOCK | O_CLOEXEC);

	if (fd < 0)
		return error_errno(error,
				   "cannot open /dev/net/tun (`ibemu doctor` has the way out)");
	fds->fd[fds->count++] = fd;
	if (ioctl(fd, TUNSETIFF, &request) == 0)
		return true;
	if (errno == EPERM)
		return error_failed(
			error,
			"may not open %s; make it yours with `sudo ip tuntap add %s mode "
			"tap user $USER`",
			name, name);
	return error_errno(error, "cannot open %s as a TAP device", name);
}

static bool add_taps(const struct call *call, struct channel *channel, json_t *request,
		     struct channel_fds *fds, GError **error)
{
	g_auto(GStrv) names = g_strsplit(call_text(call, &flag_tap), ",", 0);
	g_autoptr(json_t) plan = channel_call(channel,
					      json_pack("{s:s, s:O}", "call", "guest-plan", "host",
							json_object_get(request, "host")),
					      CLIENT_TIMEOUT_MS, error);
	long long count = (long long)member_length(plan, "interfaces");

	if (!plan)
		return false;
	if (g_strv_length(names) != count)
		return error_input(error, "%s has %lld interface%s, so --tap needs as many names",
				   member_text(plan, "host"), count, display_plural(count));
	json_object_set_new(request, "taps", json_array());
	for (char **name = names; *name; name++) {
		if (!add_tap(fds, *name, error))
			return false;
		json_array_append_new(json_object_get(request, "taps"), channel_text(*name));
	}
	return true;
}

static void add_qemu_words(json_t *guest)
{
	g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
	json_t *list = json_array();
	const json_t *each;
	size_t i;

	json_array_foreach(json_object_get(guest, "interfaces"), i, each)
		qemu_add_nic(builder, &(struct qemu_nic){
					      .name = member_text(each, "name"),
					      .mac = member_text(each, "mac"),
					      .mtu = (unsigned)member_integer(each, "mtu"),
					      .socket_path = member_text(each, "socket"),
				      });

	g_auto(GStrv) words = g_strv_builder_end(builder);

	for (char **word = words; *word; word++)
		json_array_append_new(list, json_string(*word));
	json_object_set_new(guest, "qemu_arguments", list);
}

/* Words go bare where they can, so that `qemu-system-x86_64 $(ibemu vm attach h1)` works. */
static char *shell_word(const char *text)
{
	static const char plain[] = G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "-_,.=:/+@%";

	return text[strspn(text, plain)] ? g_shell_quote(text) : g_strdup(text);
}

/* The commands that make `device` the host's interface number `rail`. */
static void add_commands(json_t *lines, const json_t *interface, const char *device, size_t rail)
{
	const json_t *route;
	size_t i;

	json_array_append_new(lines,
			      json_sprintf("ip link set dev %s address %s mtu %lld qlen %d up",
					   device, member_text(interface, "mac"),
					   member_integer(interface, "mtu"), QUEUE_FRAMES));
	json_array_append_new(lines, json_sprintf("tc qdisc replace dev %s root pfifo", device));
	for (const char *const *key = WORDS("ipv4", "ipv6"); *key; key++)
		json_array_append_new(lines, json_sprintf("ip address add %s dev %s",
							  member_text(interface, *key), device));
	json_array_foreach(json_object_get(interface, "routes"), i, route)
		json_array_append_new(
			lines, json_sprintf("ip route add %s via %s dev %s",
					    json_string_value(json_array_get(route, 0)),
					    json_string_value(json_array_get(route, 1)), device));
	if (rail == 0 && member_is_true(interface, "forwards"))
		json_array_append_new(
			lines,
			json_string(
				"sysctl -q net/ipv4/ip_forward=1 net/ipv6/conf/all/forwarding=1"));
	json_array_append_new(
		lines, json_sprintf("rdma link add rxe%zu type rxe netdev %s", rail, device));
}

static void add_setup(json_t *guest)
{
	json_t *lines = json_array();
	const json_t *interfaces = json_object_get(guest, "interfaces"), *each;
	size_t rail;

	json_array_foreach(interfaces, rail, each) {
		g_autofree char *usual = g_strdup_printf("eth%zu", rail);
		const char *tap = member_text(each, "tap");
		g_autofree char *device = shell_word(*tap ? tap : usual);

		/* All rails share one broadcast group, so each must speak only for itself. */
		if (json_array_size(interfaces) > 1)
			json_array_append_new(
				lines,
				json_sprintf(
					"sysctl -q net/ipv4/conf/%s/arp_ignore=1 net/ipv4/conf/%s/arp_announce=2",
					device, device));
		add_commands(lines, each, device, rail);
	}
	json_object_set_new(guest, "setup", lines);
}

static void print_words(const json_t *words)
{
	g_autoptr(GString) line = g_string_new(NULL);
	const json_t *word;
	size_t i;

	json_array_foreach(words, i, word) {
		g_autofree char *text = shell_word(json_string_value(word));

		g_string_append_printf(line, "%s%s", i ? " " : "", text);
	}
	display_line("%s", line->str);
}

static void show_guest(const json_t *guest)
{
	const json_t *words = json_object_get(guest, "qemu_arguments"), *line;
	g_autoptr(GString) setup = g_string_new(NULL);
	size_t i;

	json_array_foreach(json_object_get(guest, "setup"), i, line) {
		if (!words)
			display_line("%s", json_string_value(line));
		g_string_append_printf(setup, "\n  %s", json_string_value(line));
	}
	if (words) {
		print_words(words);
		display_notice("in the guest, run as root:%s", setup->str);
	}
}

static int attach(const struct call *call, GError **error)
{
	g_autoptr(channel_t) channel = client_connect(call, error);
	g_autoptr(json_t) request = call_request(call, "guest-attach");
	g_autoptr(json_t) guest = NULL;
	struct channel_fds taps = { 0 };

	client_add_operand(request, "host", call, 0);
	if (channel &&
	    (!call_has(call, &flag_tap) || add_taps(call, channel, request, &taps, error)))
		guest = channel_call_with_fds(channel, json_incref(request), &taps, NULL,
					      CLIENT_TIMEOUT_MS, error);
	channel_fds_close(&taps);
	if (!guest)
		return exit_status(false);
	if (!call_has(call, &flag_tap))
		add_qemu_words(guest);
	add_setup(guest);
	client_report(call, guest, show_guest);
	return 0;
}

const struct command command_vm_attach = {
	.name = "vm attach",
	.operands = "HOST",
	.summary = "Give a host's place to your own guest, or to a TAP device",
	.description =
		"Prints the QEMU arguments that connect a guest of your own to the host's "
		"ports, and to standard error, the commands that set it up inside. The guest "
		"may come and go until `ibemu vm stop`.",
	.example = "qemu-system-x86_64 -m 1G disk.img $(ibemu vm attach h1)\n"
		   "ibemu vm attach h2 --tap tap0",
	.flags = FLAGS(&flag_tap, &flag_name, &flag_json, &flag_help),
	.min_operands = 1,
	.max_operands = 1,
	.operand_type = OPERAND_HOST,
	.run = attach,
};
