/* The link layer's checks on packets that come off the cable. */
#include "dataplane/ethernet/pfc.h"
#include "dataplane/link/internal.h"
#include "dataplane/link/scrutiny.h"

/* Charges a run of like packets to their VL's buffer, or says why they are refused. */
static enum drop admit(struct port *port, const struct pkt *pkt, unsigned count)
{
	if (pkt->vl == IB_VL_MANAGEMENT)
		return DROP_NONE;
	if (unlikely(pkt->vl >= PORT_DATA_VLS))
		return DROP_BAD_VL;

	struct lane *lane = &port->lanes[pkt->vl];
	unsigned blocks = count * flow_blocks(pkt->size);

	if (port_is_ethernet(port))
		return pfc_admit(port, pkt->vl, blocks);
	if (unlikely(lane->held_blocks + blocks > FLOW_WINDOW_BLOCKS))
		return DROP_OVERRUN;
	lane->abr += blocks;
	if (unlikely(port->state < PORT_ARMED || pkt->vl >= port->settings.data_vls)) {
		port_announce(port, pkt->vl);
		return port->state < PORT_ARMED ? DROP_PORT_NOT_READY : DROP_BAD_VL;
	}
	lane->held_blocks += blocks;
	if (unlikely(port->state == PORT_ARMED))
		port_set_state(port, PORT_ACTIVE);
	return DROP_NONE;
}

static void count_received(struct port_counters *counters, const struct pkt *pkt, unsigned count)
{
	counters->rcv_packets += count;
	counters->rcv_words += (uint64_t)count * pkt_words(pkt);
	counters->by_sl[pkt->sl].rcv_words += (uint64_t)count * pkt_words(pkt);
	if (lid_is_multicast(pkt->dlid))
		counters->rcv_multicast_packets += count;
}

/* A damaged packet has used credit, which goes back at once. */
static G_GNUC_NO_INLINE enum drop refuse(struct port *port, const struct pkt *pkt)
{
	if (port_is_ethernet(port))
		return DROP_BAD_FCS;
	if (pkt->vl != IB_VL_MANAGEMENT) {
		port->lanes[pkt->vl].abr += flow_blocks(pkt->size);
		port_announce(port, pkt->vl);
	}
	return scrutiny_check(pkt);
}

void port_receive(struct port *port, const struct pkt *pkts, unsigned count)
{
	const struct pkt *end = pkts + count;
	const struct pkt *admitted = pkts; /* the first that the node has not yet been given */

	for (unsigned run; pkts < end; pkts += run) {
		bool is_damaged = unlikely(pkts->marks & PKT_DAMAGED);

		/* With little headroom, the first frames of a run fit and the rest do not. */
		run = is_damaged || port_is_ethernet(port)
			      ? 1
			      : pkt_run_length(pkts, (unsigned)(end - pkts));
		count_received(&port->counters, pkts, run);

		enum drop drop = is_damaged ? refuse(port, pkts) : admit(port, pkts, run);

		if (likely(!drop))
			continue;
		if (admitted < pkts)
			port->node->ops->receive(port, admitted, (unsigned)(pkts - admitted));
		port_drop(port, pkts, run, drop);
		admitted = pkts + run;
	}
	if (admitted < end)
		port->node->ops->receive(port, admitted, (unsigned)(end - admitted));
}
