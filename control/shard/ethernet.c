/* Calls about the routes of a shard's Ethernet switches. */
#include "control/assembly/ethernet.h"
#include "control/shard/internal.h"
#include "dataplane/ethernet/port.h"
#include "dataplane/ethernet/router.h"
#include "dataplane/wire/rocev2.h"

/* "dark" lists the cables that have no link. */
json_t *shard_route(struct shard_call *call, GError **error)
{
	const struct shard *shard = call->shard;
	g_autofree bool *is_dark = g_new0(bool, shard->topo->cable_count);
	json_t *cable;
	size_t i;

	json_array_foreach(json_object_get(call->request, "dark"), i, cable)
		is_dark[json_integer_value(cable)] = true;
	assembly_ethernet_route(shard->topo, shard->nodes, is_dark);
	return NULL;
}

/* The ports of each station's group, or null, by station. */
json_t *shard_ecmp_groups(struct shard_call *call, GError **error)
{
	const struct ib_switch *sw =
		switch_of(call->shard->nodes[member_integer(call->request, "node")]);
	uint16_t last = (uint16_t)member_integer(call->request, "last");
	json_t *groups = json_array();

	for (uint16_t station = 0; station <= last; station++)
		json_array_append_new(groups, shard_describe_group(router_group(sw, station))
						      ?: json_null());
	return groups;
}

struct hop shard_decide_by_ip(const struct port *input, uint16_t source, const struct pkt *pkt)
{
	const struct directory *directory = input->ethernet->setup.directory;
	const struct ip_flow flow = {
		.source = directory_address(directory, source),
		.destination = directory_address(directory, pkt->dlid),
		.ports = htobe32((uint32_t)ROCEV2_SOURCE_PORT_MIN << 16 | ROCEV2_PORT),
		.protocol = IPPROTO_UDP,
		.traffic_class = (uint8_t)(pkt->sl << IP_PRIORITY_SHIFT),
		.hop_limit = ROCEV2_HOP_LIMIT,
	};

	return router_decide(switch_of(input->node), input, &flow, pkt->size);
}
