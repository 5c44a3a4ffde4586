#include "dataplane/link/inject.h"

#include "dataplane/link/scrutiny.h"
#include "dataplane/node/node.h"

bool inject_check(const uint8_t *bytes, size_t size, GError **error)
{
	if (size < sizeof(struct ib_lrh) || size > IB_PACKET_MAX)
		return error_input(error, "it has %zu bytes, and a link carries from %zu to %d",
				   size, sizeof(struct ib_lrh), IB_PACKET_MAX);

	unsigned vl = lrh_vl((const struct ib_lrh *)bytes);

	return vl < PORT_DATA_VLS || vl == IB_VL_MANAGEMENT ||
	       error_input(error, "it is on VL %u, which has no credit; use 0 to %d, or %d", vl,
			   PORT_DATA_VLS - 1, IB_VL_MANAGEMENT);
}

/* NULL if it has none. */
static const struct ib_bth *find_bth(const uint8_t *bytes, size_t size)
{
	const struct ib_lrh *lrh = (const struct ib_lrh *)bytes;
	size_t offset = lrh_bth_offset(lrh);

	return lrh_next(lrh) >= IB_LNH_LOCAL && offset + sizeof(struct ib_bth) <= size
		       ? (const struct ib_bth *)(bytes + offset)
		       : NULL;
}

static struct pkt describe(const uint8_t *bytes, size_t size)
{
	const struct ib_lrh *lrh = (const struct ib_lrh *)bytes;
	const struct ib_bth *bth = find_bth(bytes, size);
	unsigned marks = bth ? bth_marks(bth) : 0;

	return (struct pkt){
		.size = (uint16_t)size,
		.dlid = be16toh(lrh->dlid),
		.pkey = bth ? be16toh(bth->pkey) : 0,
		.vl = (uint8_t)lrh_vl(lrh),
		.sl = (uint8_t)lrh_sl(lrh),
		.marks = pkt_origin_marks(PKT_INJECTED) | (marks & IB_BTH_FECN ? PKT_FECN : 0) |
			 (marks & IB_BTH_BECN ? PKT_BECN : 0) |
			 (marks & IB_BTH_ADAPTIVE ? PKT_ADAPTIVE : 0),
	};
}

struct backlog {
	unsigned packets, blocks;
};

/* Those that were injected elsewhere hold an input buffer. */
static struct backlog measure_backlog(const struct lane *lane)
{
	struct backlog backlog = { 0 };

	for (unsigned i = 0; i < lane->queue.count; i++) {
		const struct queued *queued = queue_at(&lane->queue, i);

		if (queued->hold || pkt_origin_in(queued->pkt.marks) != PKT_INJECTED)
			continue;
		backlog.packets++;
		backlog.blocks += flow_blocks(queued->pkt.size);
	}
	return backlog;
}

enum inject_outcome inject_packet(struct port *port, const uint8_t *bytes, size_t size)
{
	struct pkt pkt = describe(bytes, size);
	const struct lane *lane = &port->lanes[lane_index(pkt.vl)];

	if (pkt.vl == IB_VL_MANAGEMENT ? port->state == PORT_DOWN : port->state != PORT_ACTIVE)
		return INJECT_INACTIVE;
	/* Half of VL15's queue stays free for the manager. */
	if (measure_backlog(lane).blocks >= FLOW_WINDOW_BLOCKS / 2 ||
	    !node_take_buffer(port->node, &pkt))
		return INJECT_NO_ROOM;
	memcpy(pkt.bytes, bytes, size);
	scrutiny_mark(&pkt);
	port_enqueue(port, pkt.vl, &pkt, 1, NULL);
	return INJECT_QUEUED;
}

unsigned inject_count_waiting(const struct port *port)
{
	unsigned count = 0;

	for (unsigned index = 0; index < PORT_LANES; index++)
		count += measure_backlog(&port->lanes[index]).packets;
	return count;
}
