/* From the topology's hosts to namespaces, and the way into them. */
#include "control/supervisor/addresses.h"
#include "control/supervisor/calls.h"
#include "control/supervisor/gateways.h"
#include "control/supervisor/host_names.h"
#include "control/supervisor/ports.h"
#include "control/supervisor/waking.h"
#include "dataplane/ipoib/ipoib.h"
#include "topo/lookup.h"
#include "vm/netns/mark.h"
#include "vm/netns/resolver.h"
#include "vm/netns/tree.h"
#include "vm/verbs/protocol.h"

static struct netns_interface_spec interface_spec(const struct topo *topo,
						  const struct topo_interface *interface)
{
	uint64_t guid = topo_port_at(topo, interface->end)->guid;
	struct netns_interface_spec spec = {
		.name = interface->name,
		.mtu = IPOIB_MTU_MAX,
		.ipv4.s_addr = htobe32(interface->ipv4),
		.ipv4_prefix_bits = interface->ipv4_prefix,
		.ipv6_prefix_bits = interface->ipv6_prefix,
		.link_local = ipoib_link_local_for_guid(guid),
	};

	memcpy(spec.mac, ipoib_mac_for_guid(guid).bytes, sizeof(spec.mac));
	memcpy(&spec.ipv6, interface->ipv6, sizeof(spec.ipv6));
	return spec;
}

/* The resolver's files with namespaces, and the shim's table without. */
static char *names_path(const struct fabric *fabric)
{
	return g_build_filename(fabric->dir->path, fabric->options.no_netns ? "addresses" : "names",
				NULL);
}

static bool start_keeper(struct fabric *fabric, struct netns_keeper_spec spec, GError **error)
{
	g_autofree char *names = names_path(fabric);
	g_autofree char *socket_path = g_build_filename(fabric->dir->path, "api.sock", NULL);
	g_autofree char *devices = g_build_filename(fabric->dir->path, VERBS_HOSTS_FOLDER, NULL);
	const char *const others[] = { socket_path, devices, NULL };

	/* A crash of the machine would have left the last run's. */
	netns_remove_tree(devices);
	spec.names_path = names;
	spec.remove = others;
	spec.user_fd = fabric->user_fd;
	spec.lock_fd = fabric->lock_fd;
	fabric->keeper = netns_keeper_start(&spec, error);
	return fabric->keeper != NULL;
}

/* Its interfaces are for g_free(). */
static struct netns_host_spec host_spec(const struct topo *topo, const struct topo_host *host)
{
	unsigned count = host->interface_count + host->child_count;
	struct netns_interface_spec *specs = g_new(struct netns_interface_spec, count);

	for (unsigned i = 0; i < count; i++)
		specs[i] = interface_spec(topo, &host->interfaces[i]);
	return (struct netns_host_spec){ host->name, specs, count };
}

/* The keeper knows a host by the number in its addresses, which outlasts any other. */
static unsigned keeper_number(const struct fabric *fabric, uint32_t host)
{
	return fabric->topo->hosts[host].number - 1;
}

const struct netns_host *hosts_namespaces(const struct fabric *fabric, uint32_t host)
{
	return netns_keeper_host(fabric->keeper, keeper_number(fabric, host));
}

const struct netns_host *hosts_make(struct fabric *fabric, uint32_t host, GError **error)
{
	const struct netns_host_spec spec = host_spec(fabric->topo, &fabric->topo->hosts[host]);
	bool ok = netns_keeper_make(fabric->keeper, keeper_number(fabric, host), &spec, error);

	g_free((void *)spec.interfaces);
	if (!ok || (fabric->topo->networks->len && !gateways_route_host(fabric, host, error)))
		return NULL;
	return hosts_namespaces(fabric, host);
}

void hosts_remove(struct fabric *fabric, uint32_t host)
{
	g_autofree char *devices = g_build_filename(fabric->dir->path, VERBS_HOSTS_FOLDER,
						    fabric->topo->hosts[host].name, NULL);

	netns_keeper_remove(fabric->keeper, keeper_number(fabric, host));
	netns_remove_tree(devices);
}

bool hosts_publish_names(struct fabric *fabric, GError **error)
{
	g_autofree char *path = names_path(fabric);

	if (fabric->options.no_netns)
		return addresses_publish(fabric->topo, fabric->address_block, path, error);

	g_autofree char *names = host_names_list(fabric->topo, true);

	return netns_resolver_write(path, names, error);
}

static bool start_with_namespaces(struct fabric *fabric, GError **error)
{
	const struct topo *topo = fabric->topo;
	g_autofree struct netns_host_spec *hosts = g_new(struct netns_host_spec, topo->host_count);
	g_autoptr(GPtrArray) interfaces = g_ptr_array_new_with_free_func(g_free);
	g_autofree char *names = host_names_list(topo, true);

	for (uint32_t i = 0; i < topo->host_count; i++) {
		hosts[i] = host_spec(topo, &topo->hosts[i]);
		g_ptr_array_add(interfaces, (void *)hosts[i].interfaces);
	}

	const struct netns_keeper_spec spec = {
		.hosts = hosts,
		.host_count = topo->host_count,
		.hosts_text = names,
		.is_lazy = fabric->options.lazy,
	};

	return start_keeper(fabric, spec, error);
}

static bool start_without_namespaces(struct fabric *fabric, GError **error)
{
	fabric->mark = netns_mark_new();
	fabric_log(fabric, "the hosts have no namespaces");
	return start_keeper(fabric, (struct netns_keeper_spec){ .mark = fabric->mark }, error) &&
	       addresses_claim(&fabric->address_block, error) && hosts_publish_names(fabric, error);
}

bool hosts_start(struct fabric *fabric, GError **error)
{
	return fabric->options.no_netns ? start_without_namespaces(fabric, error)
					: start_with_namespaces(fabric, error);
}

static void describe_marked_entry(struct api_call *call, json_t *entry)
{
	g_autofree char *path = names_path(call->fabric);

	json_object_set_new(entry, "addresses", channel_text(path));
	json_object_set_new(entry, "mark", json_integer((json_int_t)call->fabric->mark));
	call->reply_fds.fd[call->reply_fds.count++] = netns_keeper_lifeline(call->fabric->keeper);
}

/* With --sm none, the user may have started a manager. */
static bool is_managed(struct fabric *fabric, const struct topo_host *host)
{
	if (fabric->options.manager)
		return true;
	ports_refresh(fabric);
	for (unsigned rail = 0; rail < host->interface_count; rail++)
		if (ports_view(fabric, host->interfaces[rail].end)->state == PORT_ACTIVE)
			return true;
	return false;
}

json_t *api_enter(struct api_call *call, GError **error)
{
	struct fabric *fabric = call->fabric;
	uint32_t host;

	if (!api_host(call, "host", &host, error) || !waking_use_host(fabric, host, error))
		return NULL;

	json_t *entry = json_pack("{ss sb sb}", "host", fabric->topo->hosts[host].name, "managed",
				  is_managed(fabric, &fabric->topo->hosts[host]), "has_guest",
				  fabric->guests[host] != NULL);

	if (fabric->options.no_netns)
		describe_marked_entry(call, entry);
	else
		call->reply_fds.count = netns_keeper_entry(
			fabric->keeper, keeper_number(fabric, host), call->reply_fds.fd);
	return entry;
}
