#include "control/supervisor/guest.h"

#include <arpa/inet.h>
#include <unistd.h>

#include "control/api/member.h"
#include "control/supervisor/gateways.h"
#include "control/supervisor/ports.h"
#include "control/supervisor/process.h"
#include "control/supervisor/waking.h"

static json_t *plan_interface(const struct topo *topo, const struct topo_interface *interface)
{
	uint64_t guid = topo_port_at(topo, interface->end)->guid;
	const struct address_texts addresses = interface_addresses(interface);
	const struct in6_addr link_local = ipoib_link_local_for_guid(guid);
	const struct mac mac = ipoib_mac_for_guid(guid);
	char link_local_text[INET6_ADDRSTRLEN];

	inet_ntop(AF_INET6, &link_local, link_local_text, sizeof(link_local_text));
	return json_pack("{ss so sb so so so so}", "name", interface->name, "routes",
			 gateways_describe_routes(topo, interface), "forwards",
			 topo->hosts[topo->nodes[interface->end.node].host].is_gateway, "mac",
			 json_sprintf("%02x:%02x:%02x:%02x:%02x:%02x", mac.bytes[0], mac.bytes[1],
				      mac.bytes[2], mac.bytes[3], mac.bytes[4], mac.bytes[5]),
			 "ipv4", json_sprintf("%s/%u", addresses.ipv4, interface->ipv4_prefix),
			 "ipv6", json_sprintf("%s/%u", addresses.ipv6, interface->ipv6_prefix),
			 "link_local", json_sprintf("%s/64", link_local_text));
}

json_t *guest_plan_interfaces(const struct topo *topo, uint32_t host)
{
	json_t *interfaces = json_array();

	for (unsigned rail = 0; rail < topo->hosts[host].interface_count; rail++)
		json_array_append_new(interfaces,
				      plan_interface(topo, &topo->hosts[host].interfaces[rail]));
	return interfaces;
}

static void give_back(const struct fabric *fabric, uint32_t host)
{
	json_decref(process_call(fabric_host_process(fabric, host),
				 json_pack("{ss si}", "call", "guest-leave", "host", host), NULL));
}

struct guest *guest_create(struct fabric *fabric, uint32_t host, enum ethernet_kind kind,
			   const struct channel_fds *fds, GError **error)
{
	g_autoptr(json_t) request =
		json_pack("{ss si si}", "call", "guest-enter", "host", host, "kind", kind);
	json_t *mtu;
	size_t rail;

	if (!waking_use_host(fabric, host, error))
		return NULL;
	process_ask(fabric_host_process(fabric, host), request, fds);

	g_autoptr(json_t) mtus = process_answer(fabric_host_process(fabric, host), error);

	if (!mtus) {
		/* A process that is only late will still do as it was asked. */
		give_back(fabric, host);
		return NULL;
	}

	struct guest guest = { fabric, host, kind, guest_plan_interfaces(fabric->topo, host),
			       NULL };

	json_array_foreach(mtus, rail, mtu)
		json_object_set(json_array_get(guest.interfaces, rail), "mtu", mtu);
	state_dir_log(fabric->log_fd, guest_host(&guest)->name, "a guest takes the host's place");
	fabric->guests[host] = g_memdup2(&guest, sizeof(guest));
	return fabric->guests[host];
}

char *guest_socket_path(const struct fabric *fabric, uint32_t host, unsigned rail)
{
	const struct topo_host *plan = &fabric->topo->hosts[host];

	return g_strdup_printf("%s/%s-%s.sock", fabric->dir->path, plan->name,
			       plan->interfaces[rail].name);
}

static void guest_free(struct guest *guest)
{
	if (guest->machine)
		guest_machine_free(guest->machine);
	for (unsigned rail = 0; rail < guest_host(guest)->interface_count; rail++) {
		g_autofree char *path = guest_socket_path(guest->fabric, guest->host, rail);

		unlink(path);
	}
	guest->fabric->guests[guest->host] = NULL;
	json_decref(guest->interfaces);
	g_free(guest);
}

void guest_destroy(struct guest *guest)
{
	give_back(guest->fabric, guest->host);
	state_dir_log(guest->fabric->log_fd, guest_host(guest)->name,
		      "the guest is gone, and the host has its place back");
	guest_free(guest);
}

void guests_end(struct fabric *fabric)
{
	for (uint32_t host = 0; host < fabric->topo->host_count; host++)
		if (fabric->guests[host])
			guest_free(fabric->guests[host]);
}

/* Whether anything is on the Ethernet side of any of its ports. */
static bool is_connected(const struct guest *guest)
{
	const struct topo_host *host = guest_host(guest);

	for (unsigned rail = 0; rail < host->interface_count; rail++) {
		struct topo_end end = host->interfaces[rail].end;
		g_autoptr(json_t) rows =
			process_call_port(guest->fabric, end, "guest-ports", NULL, NULL);

		if (member_is_true(json_array_get(rows, 0), "connected"))
			return true;
	}
	return false;
}

json_t *guest_describe(const struct guest *guest)
{
	static const char *const kinds[] = {
		[ETHERNET_SOCKET] = "qemu",
		[ETHERNET_LISTENER] = "socket",
		[ETHERNET_TAP] = "tap",
	};
	json_t *row = json_pack("{ss ss sO sn sn}", "host", guest_host(guest)->name, "kind",
				kinds[guest->kind], "interfaces", guest->interfaces, "pid",
				"accelerator");

	if (guest->machine)
		guest_machine_describe(guest->machine, row);
	else
		json_object_set_new(row, "state",
				    json_string(is_connected(guest) ? "connected" : "waiting"));
	return row;
}

json_t *guests_describe(const struct fabric *fabric)
{
	json_t *rows = json_array();

	for (uint32_t host = 0; host < fabric->topo->host_count; host++)
		if (fabric->guests[host])
			json_array_append_new(rows, guest_describe(fabric->guests[host]));
	return rows;
}
