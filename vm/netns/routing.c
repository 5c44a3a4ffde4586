#include "vm/netns/routing.h"

#include <errno.h>
#include <net/if.h>
#include <netlink/route/route.h>
#include <pthread.h>
#include <sched.h>
#include <sys/ioctl.h>

#include "vm/netns/privilege.h"
#include "vm/netns/setting.h"

/* With the protocol "static" it marks ours. It is above both families' defaults, so users' win. */
enum {
	METRIC = 2000
};

struct job {
	const struct netns_host *host;
	const struct netns_routing *routing;
	struct nl_sock *socket;
	GPtrArray *wanted; /* of struct rtnl_route */
	GError **error;
	bool ok;
};

/* `result` is libnl's. */
static bool check(const struct job *job, int result, const char *action)
{
	return result >= 0 ||
	       error_failed(job->error, "cannot %s: %s", action, nl_geterror(result));
}

static void want(struct job *job, int index, int family, const void *subnet, unsigned prefix_bits,
		 const void *gateway)
{
	size_t size = family == AF_INET ? sizeof(struct in_addr) : sizeof(struct in6_addr);
	struct nl_addr *destination = nl_addr_build(family, subnet, size);
	struct nl_addr *via = nl_addr_build(family, gateway, size);
	struct rtnl_nexthop *hop = rtnl_route_nh_alloc();
	struct rtnl_route *route = rtnl_route_alloc();

	nl_addr_set_prefixlen(destination, (int)prefix_bits);
	rtnl_route_set_dst(route, destination);
	rtnl_route_set_protocol(route, RTPROT_STATIC);
	rtnl_route_set_priority(route, METRIC);
	rtnl_route_nh_set_ifindex(hop, index);
	rtnl_route_nh_set_gateway(hop, via);
	rtnl_route_add_nexthop(route, hop);
	g_ptr_array_add(job->wanted, route);
	nl_addr_put(via);
	nl_addr_put(destination);
}

/* An interface with a small MTU has no IPv6. */
static void want_both(struct job *job, const struct netns_route *route)
{
	const struct netns_interface *interface = &job->host->interfaces[route->interface];
	struct ifreq request = { .ifr_ifindex = interface->index };
	int fd = nl_socket_get_fd(job->socket);

	if (ioctl(fd, SIOCGIFNAME, &request) < 0 || ioctl(fd, SIOCGIFFLAGS, &request) < 0 ||
	    !(request.ifr_flags & IFF_UP))
		return;

	g_autofree char *ipv6_switch =
		g_strdup_printf("/proc/sys/net/ipv6/conf/%s/disable_ipv6", request.ifr_name);

	want(job, interface->index, AF_INET, &route->ipv4, route->ipv4_prefix_bits,
	     &route->ipv4_gateway);
	if (setting_number(ipv6_switch) == 0)
		want(job, interface->index, AF_INET6, &route->ipv6, route->ipv6_prefix_bits,
		     &route->ipv6_gateway);
}

static bool is_stale(const struct job *job, struct rtnl_route *route)
{
	for (unsigned i = 0; i < job->wanted->len; i++)
		if (nl_addr_cmp(rtnl_route_get_dst(route),
				rtnl_route_get_dst(job->wanted->pdata[i])) == 0)
			return false;
	return rtnl_route_get_protocol(route) == RTPROT_STATIC &&
	       rtnl_route_get_priority(route) == METRIC;
}

static bool remove_stale(const struct job *job)
{
	struct nl_cache *routes = NULL;
	bool ok = check(job, rtnl_route_alloc_cache(job->socket, AF_UNSPEC, 0, &routes),
			"list its routes");

	for (struct nl_object *each = ok ? nl_cache_get_first(routes) : NULL; ok && each;
	     each = nl_cache_get_next(each))
		if (is_stale(job, (struct rtnl_route *)each))
			ok = check(job,
				   rtnl_route_delete(job->socket, (struct rtnl_route *)each, 0),
				   "remove a route");
	nl_cache_free(routes);
	return ok;
}

static bool replace_routes(struct job *job)
{
	for (unsigned i = 0; i < job->routing->route_count; i++)
		want_both(job, &job->routing->routes[i]);
	for (unsigned i = 0; i < job->wanted->len; i++)
		if (!check(job, rtnl_route_add(job->socket, job->wanted->pdata[i], NLM_F_REPLACE),
			   "add a route through a gateway"))
			return false;
	return remove_stale(job);
}

static void *work_inside(void *argument)
{
	struct job *job = argument;

	if (setns(job->host->namespace_fds[NETNS_NETWORK], CLONE_NEWNET) < 0) {
		netns_error(job->error, "cannot enter its network");
		return NULL;
	}
	job->socket = nl_socket_alloc();
	job->ok = check(job, nl_connect(job->socket, NETLINK_ROUTE), "open netlink") &&
		  setting_forward(job->routing->forwards, job->error) && replace_routes(job);
	nl_socket_free(job->socket);
	return NULL;
}

static void put_route(void *route)
{
	rtnl_route_put(route);
}

/* Without root there is no way back to the machine's network, so a thread goes in and ends. */
bool netns_route_host(const struct netns_host *host, const struct netns_routing *routing,
		      GError **error)
{
	g_autoptr(GPtrArray) wanted = g_ptr_array_new_with_free_func(put_route);
	struct job job = { .host = host, .routing = routing, .wanted = wanted, .error = error };
	pthread_t thread;

	errno = pthread_create(&thread, NULL, work_inside, &job);
	if (errno)
		return error_errno(error, "cannot start a thread");
	pthread_join(thread, NULL);
	return job.ok;
}
