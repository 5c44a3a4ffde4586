#include "topo/write/losses.h"

#include <string.h>

#include "topo/draft.h"
#include "topo/link_layers.h"

/* By bit of enum topo_detail. */
static const char *const detail_names[] = {
	"adapters and port numbers",
	"speeds and widths",
	"routers and aggregation nodes",
	"descriptions",
	"GUIDs",
	"LIDs",
	"vendor and device ids",
	"MTUs",
	"cable lengths",
	"the subnet manager's settings",
	"partitions",
	"QoS settings",
	"given routes",
	"Ethernet and its settings",
	"named subnets and gateways",
	"the speeds that nodes support",
};

static unsigned details_of_node(const struct topo *topo, uint32_t index)
{
	const struct topo_node *node = &topo->nodes[index];
	unsigned details = 0;

	if (node->type != TOPO_SWITCH && node->host == TOPO_NONE)
		details |= TOPO_HAS_END_NODES;
	if (!topo_has_usual_description(topo, index))
		details |= TOPO_HAS_DESCRIPTIONS;
	if (node->guid != topo_guid_from_name(topo, index) || node->system_guid != node->guid)
		details |= TOPO_HAS_GUIDS;
	if (node->speeds)
		details |= TOPO_HAS_SPEEDS;
	if (node->vendor_id || node->device_id)
		details |= TOPO_HAS_DEVICE_IDS;
	for (unsigned number = node->type != TOPO_SWITCH; number <= node->port_count; number++) {
		if (node->ports[number].lid)
			details |= TOPO_HAS_LIDS;
		if (node->ports[number].guid !=
		    node->guid + (node->type == TOPO_SWITCH ? 0 : number))
			details |= TOPO_HAS_GUIDS;
	}
	return details;
}

static unsigned details_of_link(const struct topo_link *link)
{
	const struct topo_link usual = TOPO_DEFAULT_LINK;

	return TOPO_HAS_PORTS |
	       (link->speed != usual.speed || link->width != usual.width ? TOPO_HAS_RATES : 0) |
	       (link->mtu != usual.mtu ? TOPO_HAS_MTUS : 0) |
	       (link->length_mm ? TOPO_HAS_LENGTHS : 0);
}

static unsigned details_of_management(const struct topo *topo)
{
	bool has_manager = topo->sm.host != TOPO_NONE || topo->sm.priority != TOPO_NONE ||
			   topo->sm.routing || topo->sm.standbys->len || topo->sm.policy.adaptive ||
			   topo->sm.policy.congestion_control;

	return (has_manager ? TOPO_HAS_MANAGER : 0) |
	       (topo->sm.policy.partitions ? TOPO_HAS_PARTITIONS : 0) |
	       (topo->sm.policy.qos ? TOPO_HAS_QOS : 0) |
	       (topo->sm.policy.routes ? TOPO_HAS_ROUTES : 0);
}

void topo_note_losses(const struct topo *topo, const char *format_name, unsigned held,
		      GPtrArray *losses)
{
	unsigned lost = details_of_management(topo);
	g_autoptr(GString) list = g_string_new(NULL);

	for (uint32_t i = 0; i < topo->node_count; i++)
		lost |= details_of_node(topo, i);
	for (uint32_t i = 0; i < topo->cable_count; i++)
		lost |= details_of_link(&topo->cables[i].link);
	if (topo->ethernet.given || topo_has_link_layer(topo, TOPO_ETHERNET))
		lost |= TOPO_HAS_ETHERNET;
	if (topo->networks->len)
		lost |= TOPO_HAS_NETWORKS;
	lost &= ~held;
	for (unsigned bit = 0; bit < G_N_ELEMENTS(detail_names); bit++)
		if (lost & 1u << bit)
			g_string_append_printf(list, "%s%s", list->len ? "; " : "",
					       detail_names[bit]);
	if (lost)
		g_ptr_array_add(losses,
				g_strdup_printf("%s has no place for: %s", format_name, list->str));
}

void topo_loss_note(const struct topo_loss *loss, const char *sentence, GPtrArray *losses)
{
	if (loss->count == 1)
		g_ptr_array_add(losses, g_strdup_printf("%s (%s)", sentence, loss->first));
	else if (loss->count)
		g_ptr_array_add(losses, g_strdup_printf("%s (%s and %u more)", sentence,
							loss->first, loss->count - 1));
}
