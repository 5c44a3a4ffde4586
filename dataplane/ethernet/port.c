#include "dataplane/ethernet/port.h"

#include "dataplane/node/node.h"
#include "dataplane/wire/gid_ip.h"

static_assert((int)ETHERNET_PRIORITIES == (int)PORT_DATA_VLS, "a lane for each priority");
static_assert(ETH_HLEN + ETHERNET_MTU_ALLOWANCE <= IB_MTU_ALLOWANCE, "a link takes any frame");

static void turn_to_ethernet(struct port *port)
{
	port->ethernet = g_new0(struct ethernet_port, 1);
	port->settings.is_ethernet = true;
	port->arbiter.high.entries[0] = (struct arbiter_entry){ ETHERNET_CNP_PRIORITY, UINT8_MAX };
	port->arbiter.high_limit = ARBITER_NO_HIGH_LIMIT;
	if (port->node->driver->hollow_size)
		port->node->driver->hollow_size = PKT_HOLLOW_FRAME_SIZE;
}

void ethernet_port_set_up(struct port *port, const struct ethernet_setup *setup)
{
	if (!port->ethernet)
		turn_to_ethernet(port);
	directory_ref(setup->directory);
	directory_unref(port->ethernet->setup.directory);
	port->ethernet->setup = *setup;
	port->ethernet->holds_frames = setup->rules.has_pfc && port->node->type == NODE_SWITCH;
	port->settings.lid = setup->station;
	port->settings.lmc = 0;
}

void ethernet_port_free(struct ethernet_port *ethernet)
{
	if (!ethernet)
		return;
	directory_unref(ethernet->setup.directory);
	g_free(ethernet->next_cnp_ps);
	g_free(ethernet);
}

uint16_t port_source_lid(const struct port *port, const struct pkt *pkt)
{
	struct ip_flow flow;

	if (!port_is_ethernet(port))
		return be16toh(((const struct ib_lrh *)pkt->bytes)->slid);
	return ethernet_read_flow(&flow, pkt->bytes, pkt->size)
		       ? ethernet_port_find(port, flow.source)
		       : NO_STATION;
}

enum ethernet_gid ethernet_gid_towards(const union ib_gid *peer)
{
	const struct in6_addr address = ip_of_gid(*peer);

	if (IN6_IS_ADDR_V4MAPPED(&address))
		return ETHERNET_GID_IPV4;
	return IN6_IS_ADDR_LINKLOCAL(&address) ? ETHERNET_GID_LINK_LOCAL : ETHERNET_GID_IPV6;
}

union ib_gid port_gid_towards(const struct port *port, const union ib_gid *peer)
{
	return port_is_ethernet(port) ? port->ethernet->setup.gids[ethernet_gid_towards(peer)]
				      : port_gid(port);
}
