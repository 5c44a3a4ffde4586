/* Nodes that do not run, subnets without a manager, and links that are down, slow or faulty. */
#include "control/assembly/nodes.h"
#include "control/debug/inquiry.h"
#include "topo/link_layers.h"
#include "topo/networks.h"
#include "topo/speeds.h"

/* A host's first adapter speaks for the others, and a switch for its aggregation nodes. */
static bool is_spokesman(const struct topo *topo, uint32_t index)
{
	const struct topo_node *node = &topo->nodes[index];

	return node->host == TOPO_NONE ? !topo_is_aggregation_node(node)
				       : topo->hosts[node->host].adapters[0] == index;
}

static void check_node(struct inquiry *inquiry, uint32_t node)
{
	const char *name = topo_owner_name(inquiry->topo, node);
	json_t *finding = NULL;

	if (inquiry->after->health[node] == NODE_DEAD)
		finding = inquiry_find(
			inquiry, "dead-node",
			"%s is dead, and its links are down; `ibemu node start %s` brings it back.",
			name, name);
	else if (inquiry->after->health[node] == NODE_UNRESPONSIVE)
		finding = inquiry_find(
			inquiry, "dead-node",
			"The process of %s does not answer, so packets stall at its links; it may be stopped in a debugger.",
			name);
	inquiry_blame_node(inquiry, finding, node);
}

/* A process that does not answer may have a manager in it. */
static bool may_have_manager(const struct inquiry *inquiry, uint32_t subnet)
{
	for (uint32_t node = 0; node < inquiry->topo->node_count; node++)
		if (inquiry->after->health[node] == NODE_UNRESPONSIVE)
			return true;
	vitals_foreach(struct port_vitals, port, &inquiry->after->vitals, VITALS_PORTS)
		if (port->has_manager && port->state != PORT_DOWN &&
		    topo_port_at(inquiry->topo, port->load.end)->subnet == subnet)
			return true;
	return false;
}

/* A subnet without hosts can have no manager, and needs none. */
static void check_manager(struct inquiry *inquiry, uint32_t subnet)
{
	struct topo_end place = topo_manager_port(inquiry->topo, subnet);

	if (place.node == TOPO_NONE || may_have_manager(inquiry, subnet))
		return;
	inquiry_find(
		inquiry, "no-manager",
		"No subnet manager is on the subnet of %s, so no new link becomes active, no route is mended and no path is looked up; `ibemu sm start HOST` starts one.",
		inquiry_end(inquiry, place));
}

void why_check_nodes(struct inquiry *inquiry)
{
	for (uint32_t node = 0; node < inquiry->topo->node_count; node++)
		if (is_spokesman(inquiry->topo, node))
			check_node(inquiry, node);
	for (uint32_t subnet = 0; subnet < inquiry->topo->subnet_count; subnet++)
		check_manager(inquiry, subnet);
}

static enum port_state link_state(const struct snapshot *snapshot, const struct topo_cable *cable)
{
	return MIN(snapshot_port(snapshot, cable->ends[0])->state,
		   snapshot_port(snapshot, cable->ends[1])->state);
}

static void find_at_link(struct inquiry *inquiry, const struct topo_cable *cable, const char *kind,
			 const char *trouble)
{
	json_t *finding = inquiry_find(inquiry, kind, "The link between %s and %s %s.",
				       inquiry_port(inquiry, cable->ends[0]),
				       inquiry_port(inquiry, cable->ends[1]), trouble);

	inquiry_blame_port(inquiry, finding, cable->ends[0]);
	inquiry_blame_port(inquiry, finding, cable->ends[1]);
}

static void check_state(struct inquiry *inquiry, const struct topo_cable *cable, bool is_managed)
{
	enum port_state before = link_state(inquiry->before, cable);
	enum port_state after = link_state(inquiry->after, cable);
	unsigned mbps = snapshot_port(inquiry->after, cable->ends[0])->load.mbps;
	unsigned full_mbps = link_rate_mbps(assembly_link(cable).rate);
	g_autofree char *why =
		topo_why_no_link(inquiry->topo, topo_port_at(inquiry->topo, cable->ends[0])->cable);

	if (after == PORT_DOWN)
		find_at_link(inquiry, cable, "link-down",
			     why ? inquiry_text(inquiry, "is down, with %s", why) : "is down");
	else if (after != PORT_ACTIVE && before == after && is_managed)
		find_at_link(inquiry, cable, "link-down",
			     "is up, but no subnet manager has activated it");
	else if (after == PORT_ACTIVE && mbps < full_mbps)
		find_at_link(inquiry, cable, "slow-link",
			     inquiry_text(inquiry, "runs at %g Gb/s, where its cable can do %g",
					  mbps / 1e3, full_mbps / 1e3));
}

static void check_errors(struct inquiry *inquiry, const struct topo_cable *cable)
{
	uint64_t hits = snapshot_port(inquiry->after, cable->ends[0])->fault_hits +
			snapshot_port(inquiry->after, cable->ends[1])->fault_hits;

	if (hits)
		find_at_link(
			inquiry, cable, "link-errors",
			inquiry_text(
				inquiry,
				"has errors: it has lost or damaged %s; see `ibemu fault list`",
				inquiry_count(inquiry, hits, "packet")));
}

static void check_stall(struct inquiry *inquiry, struct topo_end end)
{
	struct topo_end sender = topo_peer(inquiry->topo, end);
	unsigned withheld_vls = snapshot_port(inquiry->after, end)->withheld_vls;
	const char *refusal = topo_is_ethernet(inquiry->topo, end)
				      ? "keeps pausing priority"
				      : "has stopped granting credit on VL";

	for (unsigned vl = 0; vl < PORT_DATA_VLS; vl++) {
		if (!(withheld_vls >> vl & 1) ||
		    !snapshot_port(inquiry->after, sender)->lanes[vl].is_starved)
			continue;
		inquiry_blame_port(
			inquiry,
			inquiry_find(
				inquiry, "stall",
				"%s %s %u, so %s and all behind it wait; see `ibemu fault list`.",
				inquiry_port(inquiry, end), refusal, vl,
				inquiry_port(inquiry, sender)),
			end);
	}
}

void why_check_links(struct inquiry *inquiry)
{
	const struct topo *topo = inquiry->topo;
	const enum node_health *health = inquiry->after->health;
	g_autofree bool *is_managed = g_new(bool, topo->subnet_count);

	for (uint32_t subnet = 0; subnet < topo->subnet_count; subnet++)
		is_managed[subnet] = may_have_manager(inquiry, subnet) &&
				     !inquiry->before->is_sweeping && !inquiry->after->is_sweeping;
	for (const struct topo_cable *cable = topo->cables;
	     cable < topo->cables + topo->cable_count; cable++) {
		if (health[cable->ends[0].node] || health[cable->ends[1].node])
			continue;
		check_state(inquiry, cable, is_managed[topo_port_at(topo, cable->ends[0])->subnet]);
		check_errors(inquiry, cable);
		check_stall(inquiry, cable->ends[0]);
		check_stall(inquiry, cable->ends[1]);
	}
}
