#include "vm/netns/interface.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/if.h>
#include <linux/if_tun.h>
#include <netlink/route/addr.h>
#include <netlink/route/link.h>
#include <netlink/route/qdisc.h>
#include <netlink/route/route.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "vm/netns/privilege.h"
#include "vm/netns/setting.h"

enum {
	LOOPBACK_INDEX = 1,
	/* The kernel drops at a full queue, so it must hold what a host sends while it waits. */
	QUEUE_PACKETS = 4096,
	OFFLOADS = TUN_F_CSUM | TUN_F_TSO4 | TUN_F_TSO6 | TUN_F_TSO_ECN,
	IPV6_MTU_MIN = 1280,
	LINK_LOCAL_PREFIX_BITS = 64,
	MULTICAST_PREFIX_BITS = 4,
};

/* A conversation with the kernel about one interface. */
struct session {
	struct nl_sock *socket;
	int index;
	const char *name;
	GError **error;
};

/* `result` is libnl's. */
static bool check(const struct session *session, int result, const char *action)
{
	if (result >= 0)
		return true;
	if (result != -NLE_PERM && result != -NLE_NOACCESS)
		return error_failed(session->error, "cannot %s %s: %s", action, session->name,
				    nl_geterror(result));
	errno = EPERM;
	return netns_error(session->error, "cannot %s %s", action, session->name);
}

static bool session_open(struct session *session)
{
	session->socket = nl_socket_alloc();
	return check(session, nl_connect(session->socket, NETLINK_ROUTE), "open netlink for");
}

/* Consumes `changes`. */
static bool change_link(const struct session *session, struct rtnl_link *changes,
			const char *action)
{
	struct rtnl_link *link = rtnl_link_alloc();

	rtnl_link_set_ifindex(link, session->index);

	int result = rtnl_link_change(session->socket, link, changes, 0);

	rtnl_link_put(link);
	rtnl_link_put(changes);
	return check(session, result, action);
}

static bool bring_up(const struct session *session)
{
	struct rtnl_link *changes = rtnl_link_alloc();

	rtnl_link_set_flags(changes, IFF_UP);
	return change_link(session, changes, "bring up");
}

static bool set_link_layer(const struct session *session, const struct netns_interface_spec *spec)
{
	struct rtnl_link *changes = rtnl_link_alloc();
	struct nl_addr *mac = nl_addr_build(AF_LLC, spec->mac, sizeof(spec->mac));

	rtnl_link_set_addr(changes, mac);
	nl_addr_put(mac);
	rtnl_link_set_mtu(changes, spec->mtu);
	rtnl_link_set_txqlen(changes, QUEUE_PACKETS);
	return change_link(session, changes, "set the address and MTU of");
}

/* The machine's default discipline may drop packets on purpose, and out of sight. */
static bool remove_qdisc(const struct session *session)
{
	struct rtnl_qdisc *qdisc = rtnl_qdisc_alloc();

	rtnl_tc_set_ifindex(TC_CAST(qdisc), session->index);
	rtnl_tc_set_parent(TC_CAST(qdisc), TC_H_ROOT);
	rtnl_tc_set_kind(TC_CAST(qdisc), "noqueue");

	int result = rtnl_qdisc_add(session->socket, qdisc, NLM_F_CREATE | NLM_F_REPLACE);

	rtnl_qdisc_put(qdisc);
	/* A kernel without traffic control has only a plain queue. */
	return result == -NLE_OPNOTSUPP || check(session, result, "remove the qdisc of");
}

/* Consumes `local`. */
static bool add_address(const struct session *session, struct nl_addr *local, unsigned prefix_bits)
{
	struct rtnl_addr *address = rtnl_addr_alloc();

	rtnl_addr_set_ifindex(address, session->index);
	rtnl_addr_set_local(address, local);
	rtnl_addr_set_prefixlen(address, (int)prefix_bits);
	if (nl_addr_get_family(local) == AF_INET6)
		rtnl_addr_set_flags(address, IFA_F_NODAD);

	int result = rtnl_addr_add(session->socket, address, 0);

	rtnl_addr_put(address);
	nl_addr_put(local);
	return check(session, result, "give an IP address to");
}

/* A host has no default route, and without this one it could not join or send to a group. */
static bool add_multicast_route(const struct session *session)
{
	struct in_addr first_group = { htonl(INADDR_UNSPEC_GROUP) };
	struct nl_addr *groups = nl_addr_build(AF_INET, &first_group, sizeof(first_group));
	struct rtnl_nexthop *hop = rtnl_route_nh_alloc();
	struct rtnl_route *route = rtnl_route_alloc();

	nl_addr_set_prefixlen(groups, MULTICAST_PREFIX_BITS);
	rtnl_route_set_dst(route, groups);
	/* The first interface is preferred. */
	rtnl_route_set_priority(route, (uint32_t)session->index);
	rtnl_route_nh_set_ifindex(hop, session->index);
	rtnl_route_add_nexthop(route, hop);

	int result = rtnl_route_add(session->socket, route, 0);

	rtnl_route_put(route);
	nl_addr_put(groups);
	return check(session, result, "route multicast to");
}

static bool add_ipv4(const struct session *session, const struct netns_interface_spec *spec)
{
	if (!spec->ipv4.s_addr)
		return true;
	return add_address(session, nl_addr_build(AF_INET, &spec->ipv4, sizeof(spec->ipv4)),
			   spec->ipv4_prefix_bits) &&
	       add_multicast_route(session);
}

static bool add_ipv6(const struct session *session, const struct netns_interface_spec *spec,
		     const struct in6_addr *address, unsigned prefix_bits)
{
	if (IN6_IS_ADDR_UNSPECIFIED(address) || spec->mtu < IPV6_MTU_MIN ||
	    access("/proc/sys/net/ipv6", F_OK) < 0)
		return true;
	return add_address(session, nl_addr_build(AF_INET6, address, sizeof(*address)),
			   prefix_bits);
}

static bool suppress_link_local(const struct netns_interface_spec *spec, GError **error)
{
	g_autofree char *path =
		g_strdup_printf("/proc/sys/net/ipv6/conf/%s/addr_gen_mode", spec->name);

	return IN6_IS_ADDR_UNSPECIFIED(&spec->link_local) || setting_write(path, "1") ||
	       errno == ENOENT || netns_error(error, "cannot set %s", path);
}

static bool configure(const struct session *session, const struct netns_interface_spec *spec)
{
	return set_link_layer(session, spec) && remove_qdisc(session) &&
	       suppress_link_local(spec, session->error) && bring_up(session) &&
	       add_ipv4(session, spec) &&
	       add_ipv6(session, spec, &spec->link_local, LINK_LOCAL_PREFIX_BITS) &&
	       add_ipv6(session, spec, &spec->ipv6, spec->ipv6_prefix_bits);
}

static bool explain_tun_failure(GError **error)
{
	const char *cause = g_strerror(errno);

	if (errno == EACCES)
		return error_failed(error,
				    "cannot open /dev/net/tun: %s; open it to all users, as most "
				    "distributions do, with `sudo chmod 666 /dev/net/tun`",
				    cause);
	if (errno == ENOENT || errno == ENODEV || errno == EPERM)
		return error_failed(
			error,
			"cannot open /dev/net/tun: %s; run `sudo modprobe tun`, or start "
			"the container with --device /dev/net/tun",
			cause);
	return netns_error(error, "cannot open /dev/net/tun");
}

static bool create_tap(struct netns_interface *interface, const char *name, GError **error)
{
	struct ifreq request = { .ifr_flags = (short)(IFF_TAP | IFF_NO_PI | IFF_VNET_HDR |
						      IFF_TUN_EXCL) };

	if (g_strlcpy(request.ifr_name, name, IFNAMSIZ) >= IFNAMSIZ)
		return error_input(error, "the interface name %s is over %d characters long", name,
				   IFNAMSIZ - 1);
	interface->tap_fd = open("/dev/net/tun", O_RDWR | O_NONBLOCK | O_CLOEXEC);
	if (interface->tap_fd < 0)
		return explain_tun_failure(error);
	/*
	 * A persistent device goes with its namespace, in the background. Any other goes with its
	 * descriptor, and each close() then waits for an RCU grace period.
	 */
	if (ioctl(interface->tap_fd, TUNSETIFF, &request) < 0 ||
	    ioctl(interface->tap_fd, TUNSETOFFLOAD, (unsigned long)OFFLOADS) < 0 ||
	    ioctl(interface->tap_fd, TUNSETPERSIST, 1UL) < 0)
		return netns_error(error, "cannot make the TAP device %s", name);
	return true;
}

static bool locate(struct netns_interface *interface, struct session *session)
{
	struct ifreq request = { 0 };

	g_strlcpy(request.ifr_name, session->name, IFNAMSIZ);
	interface->route_fd = fcntl(nl_socket_get_fd(session->socket), F_DUPFD_CLOEXEC, 0);
	if (interface->route_fd < 0 || ioctl(interface->route_fd, SIOCGIFINDEX, &request) < 0)
		return netns_error(session->error, "cannot look up %s", session->name);
	interface->index = session->index = request.ifr_ifindex;
	return true;
}

bool netns_interface_create(struct netns_interface *interface,
			    const struct netns_interface_spec *spec, GError **error)
{
	struct session session = { .name = spec->name, .error = error };

	*interface = (struct netns_interface){ .tap_fd = -1, .route_fd = -1 };

	bool ok = create_tap(interface, spec->name, error) && session_open(&session) &&
		  locate(interface, &session) && configure(&session, spec);

	nl_socket_free(session.socket);
	if (!ok)
		netns_interface_close(interface);
	return ok;
}

void netns_interface_close(struct netns_interface *interface)
{
	if (interface->tap_fd >= 0)
		close(interface->tap_fd);
	if (interface->route_fd >= 0)
		close(interface->route_fd);
	interface->tap_fd = interface->route_fd = -1;
}

bool netns_loopback_up(GError **error)
{
	struct session session = { .index = LOOPBACK_INDEX, .name = "lo", .error = error };
	bool ok = session_open(&session) && bring_up(&session);

	nl_socket_free(session.socket);
	return ok;
}

bool netns_interface_set_mtu(const struct netns_interface *interface, unsigned mtu, GError **error)
{
	struct ifreq request = { .ifr_ifindex = interface->index };

	/* Unlike a netlink request, an ioctl has no reply that another process could take. */
	if (ioctl(interface->route_fd, SIOCGIFNAME, &request) < 0)
		return error_errno(error, "cannot find interface %d", interface->index);
	request.ifr_mtu = (int)mtu;
	return ioctl(interface->route_fd, SIOCSIFMTU, &request) == 0 ||
	       error_errno(error, "cannot set the MTU of %s to %u", request.ifr_name, mtu);
}

/* The kernel may overlook a short loss of carrier, but forgets its neighbours when given a MAC. */
void netns_interface_set_carrier(const struct netns_interface *interface, bool is_on)
{
	uint8_t start_of_frame[ETH_FRAME_LEN];
	struct ifreq request = { 0 };

	for (unsigned i = 0; i < QUEUE_PACKETS; i++)
		if (read(interface->tap_fd, start_of_frame, sizeof(start_of_frame)) < 0)
			break;
	/* These fail only if the user has deleted the interface. */
	if (ioctl(interface->tap_fd, SIOCGIFHWADDR, &request) == 0)
		ioctl(interface->tap_fd, SIOCSIFHWADDR, &request);
	ioctl(interface->tap_fd, TUNSETCARRIER, &(int){ is_on });
}

/* libnl closes a socket's descriptor with it, so it gets a copy. */
static bool session_resume(struct session *session, int route_fd)
{
	int copy = fcntl(route_fd, F_DUPFD_CLOEXEC, 0);

	if (copy < 0)
		return netns_error(session->error, "cannot copy a netlink socket");
	session->socket = nl_socket_alloc();

	int result = nl_socket_set_fd(session->socket, NETLINK_ROUTE, copy);

	if (result < 0)
		close(copy);
	return check(session, result, "open netlink for");
}

bool netns_interface_tx_dropped(const struct netns_interface *interface, uint64_t *packets,
				GError **error)
{
	struct session session = { .name = "an interface", .error = error };
	struct rtnl_link *link = NULL;
	bool ok =
		session_resume(&session, interface->route_fd) &&
		check(&session, rtnl_link_get_kernel(session.socket, interface->index, NULL, &link),
		      "read the counters of");

	if (ok)
		*packets = rtnl_link_get_stat(link, RTNL_LINK_TX_DROPPED);
	rtnl_link_put(link);
	nl_socket_free(session.socket);
	return ok;
}
