/* Hosts that no cable leads to. A cable that is gone leaves no link to be down. */
#include "control/debug/inquiry.h"
#include "topo/networks.h"
#include "topo/speeds.h"

static void report_loose_port(struct inquiry *inquiry, struct topo_end end)
{
	const char *name = inquiry_port(inquiry, end);

	inquiry_blame_port(
		inquiry,
		inquiry_find(inquiry, "cabling",
			     "%s has no cable; `ibemu patch connect %s SWITCH` gives it one.", name,
			     name),
		end);
}

static bool share_a_subnet(const struct topo *topo, struct topo_end a, struct topo_end b)
{
	const struct topo_host *host = &topo->hosts[topo->nodes[a.node].host];

	for (unsigned rail = 0; rail < host->interface_count; rail++) {
		struct topo_end own = host->interfaces[rail].end;

		if (topo_port_links(topo, own) &&
		    topo_host_port(topo, topo->nodes[b.node].host, topo_port_at(topo, own)->subnet)
				    .node != TOPO_NONE)
			return true;
	}
	return false;
}

static void report_split(struct inquiry *inquiry, struct topo_end first, struct topo_end end)
{
	json_t *finding = inquiry_find(
		inquiry, "cabling",
		"No cables lead from %s to %s, although they are in one IP subnet; `ibemu patch connect` joins their switches.",
		inquiry_end(inquiry, first), inquiry_end(inquiry, end));

	inquiry_blame_node(inquiry, finding, end.node);
}

/* Each IP subnet's first interface stands for it, and so does the first that is cut off from it. */
void why_check_cabling(struct inquiry *inquiry)
{
	const struct topo *topo = inquiry->topo;
	g_autofree const struct topo_end **firsts =
		g_new0(const struct topo_end *, topo->ip_subnet_count);
	g_autofree bool *is_reported = g_new0(bool, topo->subnet_count);

	for (const struct topo_host *host = topo->hosts; host < topo->hosts + topo->host_count;
	     host++)
		for (unsigned rail = 0; rail < host->interface_count; rail++) {
			const struct topo_end *end = &host->interfaces[rail].end;
			const struct topo_end **first = &firsts[host->interfaces[rail].ip_subnet];
			const struct topo_port *port = topo_port_at(topo, *end);

			if (port->cable == TOPO_NONE)
				report_loose_port(inquiry, *end);
			if (!topo_port_links(topo, *end) || is_reported[port->subnet])
				continue;
			*first = *first ?: end;
			is_reported[port->subnet] = !share_a_subnet(topo, **first, *end);
			if (is_reported[port->subnet])
				report_split(inquiry, **first, *end);
		}
}
