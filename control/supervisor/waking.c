#include "control/supervisor/waking.h"

#include <fcntl.h>
#include <glib-unix.h>
#include <unistd.h>

#include "control/supervisor/process.h"
#include "dataplane/ipoib/address.h"

enum {
	JOIN_POLL_US = 1000,
	JOIN_PATIENCE_US = G_USEC_PER_SEC,
};

static bool make_namespaces(struct fabric *fabric, uint32_t host, json_t *indices,
			    struct channel_fds *fds, GError **error)
{
	const struct topo_host *plan = &fabric->topo->hosts[host];
	unsigned count = plan->interface_count + plan->child_count;

	if (count > CHANNEL_MAX_FDS / 2)
		return error_failed(error, "%s has %u interfaces; in a lazy fabric the limit is %d",
				    plan->name, count, CHANNEL_MAX_FDS / 2);

	const struct netns_host *made = hosts_make(fabric, host, error);

	if (!made)
		return false;
	for (unsigned i = 0; i < made->interface_count; i++) {
		json_array_append_new(indices, json_integer(made->interfaces[i].index));
		fds->fd[fds->count++] = made->interfaces[i].tap_fd;
		fds->fd[fds->count++] = made->interfaces[i].route_fd;
	}
	return true;
}

/* A shard is asked only once: it may still act on a call that it was too slow to answer. */
static bool wake(struct fabric *fabric, uint32_t host, GError **error)
{
	struct process *process = fabric_host_process(fabric, host);
	json_t *indices = json_array();
	g_autoptr(json_t) request =
		json_pack("{ss si so}", "call", "wake", "host", host, "indices", indices);
	struct channel_fds fds = { 0 };

	if (!process_check(process, error) ||
	    (!fabric->options.no_netns && !make_namespaces(fabric, host, indices, &fds, error)))
		return false;
	fabric->is_awake[host] = true;
	fabric_log(fabric, "%s is in use", fabric->topo->hosts[host].name);
	process_ask(process, request, &fds);

	g_autoptr(json_t) reply = process_answer(process, error);

	return reply != NULL;
}

bool waking_restore(struct process *process, GError **error)
{
	struct fabric *fabric = process->fabric;

	for (uint32_t host = 0; fabric->options.lazy && host < fabric->topo->host_count; host++)
		if (fabric->is_awake[host] && fabric_host_process(fabric, host) == process &&
		    !wake(fabric, host, error))
			return false;
	return true;
}

static bool is_joining(const struct fabric *fabric, uint32_t host)
{
	g_autoptr(json_t) reply =
		process_call(fabric_host_process(fabric, host),
			     json_pack("{ss si}", "call", "is-joining", "host", host), NULL);

	return json_is_true(reply);
}

bool waking_use_host(struct fabric *fabric, uint32_t host, GError **error)
{
	if (!fabric->options.lazy || fabric->is_awake[host])
		return true;
	if (!wake(fabric, host, error)) {
		fabric_log(fabric, "%s", (*error)->message);
		return false;
	}

	int64_t deadline_us = g_get_monotonic_time() + JOIN_PATIENCE_US;

	while (!fabric_is_paused(fabric) && is_joining(fabric, host) &&
	       g_get_monotonic_time() < deadline_us)
		g_usleep(JOIN_POLL_US);
	return true;
}

static bool has_address(const struct topo *topo, const struct topo_interface *interface,
			const struct in6_addr *ip)
{
	if (IN6_IS_ADDR_V4MAPPED(ip))
		return ip->s6_addr32[3] == htobe32(interface->ipv4);

	const struct in6_addr link_local =
		ipoib_link_local_for_guid(topo_port_at(topo, interface->end)->guid);

	return !memcmp(ip, interface->ipv6, sizeof(*ip)) || IN6_ARE_ADDR_EQUAL(ip, &link_local);
}

static uint32_t host_with_address(const struct topo *topo, const struct in6_addr *ip)
{
	for (uint32_t index = 0; index < topo->host_count; index++) {
		const struct topo_host *host = &topo->hosts[index];

		for (unsigned i = 0; i < host->interface_count + host->child_count; i++)
			if (has_address(topo, &host->interfaces[i], ip))
				return index;
	}
	return TOPO_NONE;
}

static gboolean wake_sought(int fd, GIOCondition condition, void *data)
{
	struct fabric *fabric = data;
	g_autoptr(GError) error = NULL;
	struct in6_addr ip;

	if (read(fd, &ip, sizeof(ip)) != sizeof(ip))
		return G_SOURCE_CONTINUE;

	uint32_t host = host_with_address(fabric->topo, &ip);

	if (host != TOPO_NONE && !fabric->is_awake[host] && !wake(fabric, host, &error))
		fabric_log(fabric, "%s", error->message);
	return G_SOURCE_CONTINUE;
}

bool waking_prepare(struct fabric *fabric, GError **error)
{
	int ends[2];

	fabric->sought_fd = -1;
	if (!fabric->options.lazy)
		return true;
	if (pipe2(ends, O_CLOEXEC | O_NONBLOCK) < 0)
		return error_errno(error, "cannot make a pipe");
	fabric->is_awake = g_new0(bool, fabric->topo->host_count);
	fabric->sought_fd = ends[1];
	g_unix_fd_add(ends[0], G_IO_IN, wake_sought, fabric);
	return true;
}
