/* Resolution on Ethernet, where a GID is an IP address and there is no administrator to ask. */
#include "dataplane/ethernet/port.h"
#include "dataplane/wire/gid_ip.h"
#include "dataplane/wire/rocev2.h"
#include "vm/verbs/ucma/internal.h"

enum {
	PACKET_LIFE = 16 /* as Linux assumes for RoCE */
};

bool ucma_roce_find_peer(const struct ucma_rail *rail, const union ucma_address *destination,
			 union ib_gid *gid)
{
	*gid = gid_of_ip(ucma_address_is_any(destination) ? ucma_rail_source(rail, destination)
							  : ucma_address_host(destination));
	return ethernet_port_find(rail->port, ip_of_gid(*gid)) != NO_STATION;
}

struct ib_path_record ucma_roce_path(const struct ucma_id *id)
{
	const struct port *port = id->rail->port;

	return (struct ib_path_record){
		.service_id = htobe64(ucma_id_service(id, &id->destination)),
		.dgid = id->peer_gid,
		.sgid = port_gid_towards(port, &id->peer_gid),
		.flow_hop = sa_sl_flow_hop(0, 0, ROCEV2_HOP_LIMIT),
		.traffic_class = id->type_of_service,
		.reversible_count = PATH_REVERSIBLE,
		.pkey = htobe16(IB_PKEY_DEFAULT),
		.mtu = sa_exactly(mtu_to_code(port->link.mtu)),
		.rate = sa_exactly(sa_rate_from_mbps(link_rate_mbps(port->link.rate))),
		.packet_life = sa_exactly(PACKET_LIFE),
	};
}
