#include "dataplane/switch/management.h"

#include "dataplane/agent/directed.h"
#include "dataplane/node/arrival.h"
#include "dataplane/reduce/reducer.h"
#include "dataplane/wire/datagram.h"

/* A MAD on its way through port 0, and the headers that it will leave with. */
struct passage {
	struct ib_switch *sw;
	struct port *input;
	union mad mad;
	struct ud_source from;
	struct ud_address to;
};

static struct port *port_0(const struct passage *passage)
{
	return &passage->sw->node.ports[0];
}

/* False if there is no buffer. */
static bool build(struct passage *passage, struct pkt *pkt)
{
	struct port *port = port_0(passage);

	*pkt = (struct pkt){
		.size = (uint16_t)datagram_size(&passage->to, MAD_SIZE),
		.dlid = passage->to.lid,
		.pkey = passage->from.pkey,
		.vl = passage->from.vl,
		.sl = passage->to.sl,
	};
	if (!node_take_buffer(port->node, pkt))
		return false;
	passage->from.lid = datagram_source_lid(&passage->to, port->settings.lid);
	memcpy(datagram_write(pkt->bytes, &passage->from, &passage->to, MAD_SIZE), &passage->mad,
	       MAD_SIZE);
	icrc_write(pkt->bytes, pkt->size);
	port->counters.xmit_packets++;
	port->counters.xmit_words += pkt_words(pkt);
	return true;
}

static enum drop send_on(struct passage *passage, struct directed_step step)
{
	struct pkt pkt;

	if (step.way != DIRECTED_BY_PORT && step.way != DIRECTED_BY_LID)
		return DROP_BAD_MAD;
	passage->to.lid = step.lid;
	if (!build(passage, &pkt))
		return DROP_NO_BUFFER;
	if (step.way == DIRECTED_BY_PORT)
		switch_send_directed(passage->sw, step.port, &pkt);
	else
		switch_send(passage->sw, &pkt);
	return DROP_NONE;
}

static enum drop answer(struct passage *passage)
{
	struct directed_step step = { .way = DIRECTED_BY_LID, .lid = passage->to.lid };

	if (agent_take_repress(passage->sw->agent, port_0(passage), &passage->mad))
		return DROP_NONE;
	if (!agent_answer(passage->sw->agent, passage->input, &passage->mad, passage->to.lid))
		return DROP_BAD_MAD;
	if (mad_is_directed(&passage->mad))
		step = directed_depart(&passage->mad.smp, passage->to.lid);
	return send_on(passage, step);
}

static enum drop follow_route(struct passage *passage)
{
	struct directed_step step = directed_arrive(&passage->mad.smp, passage->input->number);

	if (step.way == DIRECTED_BY_LID && port_has_lid(port_0(passage), step.lid)) {
		/* The last part of the route is empty, and the answer has none to retrace. */
		passage->to.lid = IB_LID_PERMISSIVE;
		step.way = DIRECTED_HERE;
	}
	return step.way == DIRECTED_HERE ? answer(passage) : send_on(passage, step);
}

static enum drop check_transport(const struct port *port, const struct pkt *pkt,
				 const struct frame *frame)
{
	uint32_t qpn = bth_qpn(frame->bth);

	if (!port_has_lid(port, pkt->dlid) && (pkt->dlid != IB_LID_PERMISSIVE || qpn != IB_QPN_SMI))
		return DROP_WRONG_LID;
	if (qpn > IB_QPN_GSI)
		return DROP_NO_QP;
	if (frame->bth->opcode != (IB_UD | IB_SEND_ONLY))
		return DROP_BAD_OPCODE;
	if (qpn == IB_QPN_SMI)
		return DROP_NONE;
	if (!port_has_pkey(port, pkt->pkey))
		return DROP_BAD_PKEY;
	return be32toh(datagram_deth(frame)->qkey) == IB_QKEY_GSI ? DROP_NONE : DROP_BAD_QKEY;
}

static void turn_around(struct passage *passage, const struct pkt *pkt, const struct frame *frame)
{
	const struct port *port = port_0(passage);

	passage->to = datagram_reply_address(frame, port->settings.lmc);
	passage->from = (struct ud_source){
		.pkey = pkt->vl == IB_VL_MANAGEMENT
				? IB_PKEY_DEFAULT
				: port->settings.pkeys[port_pkey_index(port, pkt->pkey)],
		.vl = pkt->vl,
		.qpn = bth_qpn(frame->bth),
		.psn = (uint32_t)port->counters.xmit_packets,
		.gid = port_gid(port),
	};
}

enum drop switch_manage(struct ib_switch *sw, struct port *input, const struct pkt *pkt)
{
	struct passage passage = { .sw = sw, .input = input };
	struct port *port = port_0(&passage);
	struct frame frame;
	enum drop drop = arrival_check(&frame, pkt);

	port->counters.rcv_packets++;
	port->counters.rcv_words += pkt_words(pkt);
	if (!drop && bth_qpn(frame.bth) == REDUCE_QPN && !pkt_is_hollow(pkt))
		return reducer_receive(sw->reducer, input, &frame);
	if (!drop)
		drop = check_transport(port, pkt, &frame);
	if (!drop)
		drop = agent_unpack(&passage.mad, &frame);
	if (drop) {
		agent_report_drop(sw->agent, port, pkt, drop);
		return drop;
	}
	turn_around(&passage, pkt, &frame);
	return mad_is_directed(&passage.mad) ? follow_route(&passage) : answer(&passage);
}

void switch_send_trap(struct port *port, const union mad *trap)
{
	struct passage passage = {
		.sw = switch_of(port->node),
		.mad = *trap,
		.from = { .pkey = IB_PKEY_DEFAULT, .vl = IB_VL_MANAGEMENT, .qpn = IB_QPN_SMI },
	};
	struct directed_step step = { .way = DIRECTED_BY_LID, .lid = port->settings.sm_lid };
	enum drop drop = port_has_lid(port, step.lid) ? DROP_NONE : send_on(&passage, step);

	if (drop)
		port->counters.drops[drop]++;
}
