#include "vm/netns/setting.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "vm/netns/privilege.h"

struct setting {
	const char *name, *value;
};

/* A new namespace copies some values from the machine, so even the usual ones are spelled out. */
static const struct setting ipv4_interface_settings[] = {
	{ "forwarding", "0" },
	{ "proxy_arp", "0" },
	/* Rails share a broadcast domain: each answers for its own address only, and asks in it. */
	{ "arp_ignore", "1" },
	{ "arp_announce", "2" },
	{ "arp_filter", "0" },
	/* A packet may arrive on another rail than the one that its reply will leave by. */
	{ "rp_filter", "0" },
};

/* Addresses are usable at once, and a host with nothing to say is silent. */
static const struct setting ipv6_interface_settings[] = {
	{ "disable_ipv6", "0" },
	{ "forwarding", "0" },
	{ "accept_dad", "0" },
	{ "accept_ra", "0" },
	{ "router_solicitations", "0" },
	{ "use_tempaddr", "0" },
	/* In milliseconds. By default, repeats would trail a new fabric by up to a second. */
	{ "mldv2_unsolicited_report_interval", "10" },
};

bool setting_write(const char *path, const char *value)
{
	int fd = open(path, O_WRONLY | O_CLOEXEC);

	if (fd < 0)
		return false;

	bool written = write(fd, value, strlen(value)) >= 0;

	close(fd);
	return written;
}

long setting_number(const char *path)
{
	g_autofree char *text = NULL;

	return g_file_get_contents(path, &text, NULL, NULL) ? strtol(text, NULL, 10) : -1;
}

static bool apply(const char *folder, const struct setting *settings, size_t count, GError **error)
{
	for (size_t i = 0; i < count; i++) {
		g_autofree char *path =
			g_strdup_printf("/proc/sys/net/%s/%s", folder, settings[i].name);

		/* A kernel without IPv6 lacks its settings. */
		if (!setting_write(path, settings[i].value) && errno != ENOENT)
			return netns_error(error, "cannot set %s", path);
	}
	return true;
}

#define APPLY(folder, settings, error) apply(folder, settings, G_N_ELEMENTS(settings), error)

static bool allow_ping_sockets(GError **error)
{
	static const char path[] = "/proc/sys/net/ipv4/ping_group_range";
	g_autofree char *own_group = g_strdup_printf("%u %u", getegid(), getegid());

	/* A user namespace can name only the group that it maps. */
	return setting_write(path, "0 2147483647") || setting_write(path, own_group) ||
	       netns_error(error, "cannot set %s", path);
}

bool setting_apply_to_host(GError **error)
{
	return APPLY("ipv4/conf/all", ipv4_interface_settings, error) &&
	       APPLY("ipv4/conf/default", ipv4_interface_settings, error) &&
	       APPLY("ipv6/conf/all", ipv6_interface_settings, error) &&
	       APPLY("ipv6/conf/default", ipv6_interface_settings, error) &&
	       allow_ping_sockets(error);
}

bool setting_forward(bool is_on, GError **error)
{
	const struct setting forwarding[] = { { "forwarding", is_on ? "1" : "0" } };

	return APPLY("ipv4/conf/all", forwarding, error) &&
	       APPLY("ipv6/conf/all", forwarding, error);
}
