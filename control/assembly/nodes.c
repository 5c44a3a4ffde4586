#include "control/assembly/nodes.h"

#include "dataplane/adapter/adapter.h"
#include "dataplane/switch/switch.h"

enum {
	DEFAULT_LENGTH_MM = 2000,
	CABLE_PS_PER_MM = 5,
};

struct node *assembly_node(const struct topo *topo, uint32_t index, struct driver *driver)
{
	const struct topo_node *plan = &topo->nodes[index];
	struct node_identity identity = {
		.guid = plan->guid,
		.system_guid = plan->system_guid,
		.vendor_id = plan->vendor_id,
		.device_id = plan->device_id,
		.port_count = (uint8_t)plan->port_count,
	};

	g_strlcpy(identity.description, plan->description, sizeof(identity.description));

	struct node *node = plan->type == TOPO_SWITCH ? &switch_create(driver, &identity)->node
						      : &adapter_create(driver, &identity)->node;

	for (unsigned number = 0; number <= plan->port_count; number++) {
		node->ports[number].guid = plan->ports[number].guid;
		node->ports[number].settings.lid = plan->ports[number].lid;
		node->ports[number].settings.lmc = plan->ports[number].lmc;
	}
	return node;
}

struct link_traits assembly_link(const struct topo_cable *cable)
{
	static const enum link_speed speeds[TOPO_SPEED_COUNT] = {
		[TOPO_SDR] = LINK_SDR,	   [TOPO_DDR] = LINK_DDR, [TOPO_QDR] = LINK_QDR,
		[TOPO_FDR10] = LINK_FDR10, [TOPO_FDR] = LINK_FDR, [TOPO_EDR] = LINK_EDR,
		[TOPO_HDR] = LINK_HDR,	   [TOPO_NDR] = LINK_NDR, [TOPO_XDR] = LINK_XDR,
	};

	return (struct link_traits){
		.rate = { speeds[cable->link.speed], cable->link.width },
		.mtu = cable->link.mtu,
	};
}

ps_t assembly_cable_delay_ps(const struct topo_cable *cable)
{
	return (ps_t)CABLE_PS_PER_MM *
	       (cable->link.length_mm ? cable->link.length_mm : DEFAULT_LENGTH_MM);
}
