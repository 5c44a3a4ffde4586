/* Traps: a notice goes to the subnet manager again and again, until that represses it. */
#include "dataplane/agent/internal.h"
#include "dataplane/node/slowdown.h"
#include "dataplane/wire/datagram.h"

/* Changes that come together, such as those of a neighbour's parallel cables, share a trap. */
#define GATHER_PS (1 * PS_PER_US)
#define REPEAT_PS (250 * PS_PER_MS)
/* A stream of packets with a wrong key must not become a stream of traps. */
#define KEY_TRAP_INTERVAL_PS PS_PER_S

/* Not for ever, so that a fabric whose manager has gone falls silent. */
enum {
	TRAP_TRIES = 16
};

static void send_trap(struct timer *timer)
{
	struct agent_trap *trap = owner_of(timer, struct agent_trap, timer);
	struct node *node = trap->port->node;
	union mad mad;

	mad_init(&mad, UMAD_CLASS_SUBN_LID_ROUTED, UMAD_METHOD_TRAP, UMAD_ATTR_NOTICE);
	mad.header.tid = htobe64(trap->tid);
	mad.smp.mkey = htobe64(trap->agent->ports[trap->port->number].m_key);
	memcpy(mad.smp.data, &trap->notice, sizeof(trap->notice));
	if (--trap->tries_left)
		node_timer_start(node, timer, node_slowed_ps(node, REPEAT_PS));
	trap->agent->send(trap->port, &mad);
}

void agent_raise(struct agent *agent, struct port *port, const struct ib_notice *notice)
{
	struct agent_trap *trap = agent->ports[port->number].trap;

	if (!port->settings.lid || !port->settings.sm_lid)
		return;
	if (!trap)
		trap = agent->ports[port->number].trap = g_new0(struct agent_trap, 1);
	trap->agent = agent;
	trap->port = port;
	trap->notice = *notice;
	trap->tid++;
	trap->tries_left = TRAP_TRIES;
	trap->timer.fire = send_trap;
	node_timer_start(port->node, &trap->timer, GATHER_PS);
}

bool agent_has_trap_pending(const struct agent *agent, const struct port *port)
{
	const struct agent_trap *trap = agent->ports[port->number].trap;

	return trap && timer_is_running(&trap->timer);
}

bool agent_take_repress(struct agent *agent, const struct port *port, const union mad *mad)
{
	struct agent_trap *trap = agent->ports[port->number].trap;

	if (!mad_is_smp(mad) || mad->header.method != UMAD_METHOD_TRAP_REPRESS)
		return false;
	if (trap && be64toh(mad->header.tid) == trap->tid)
		node_timer_stop(port->node, &trap->timer);
	return true;
}

void agent_report_link_change(struct agent *agent)
{
	struct port *port = &agent->node->ports[0];
	struct ib_notice notice = notice_generic(
		NOTICE_URGENT, NODE_SWITCH, UMAD_SM_LINK_STATE_CHANGED_TRAP, port->settings.lid);

	notice.details.link.lid = notice.issuer_lid;
	agent_raise(agent, port, &notice);
}

void agent_report_capabilities(struct agent *agent, struct port *port)
{
	struct ib_notice notice = notice_generic(NOTICE_INFORMATION, agent->node->type,
						 UMAD_SM_LOCAL_CHANGES_TRAP, port->settings.lid);

	notice.details.capabilities.lid = notice.issuer_lid;
	notice.details.capabilities.capability_mask =
		htobe32(sma_capabilities(port, &agent->ports[port->number]));
	if (port->state == PORT_ACTIVE)
		agent_raise(agent, port, &notice);
}

static struct ib_notice_key describe_offender(const struct frame *frame, enum drop drop)
{
	bool is_datagram = (frame->bth->opcode & IB_SERVICE_MASK) == IB_UD;
	struct ib_notice_key offender = {
		.lids = { frame->lrh->slid, frame->lrh->dlid },
		.key = drop == DROP_BAD_QKEY ? datagram_deth(frame)->qkey
					     : htobe32(be16toh(frame->bth->pkey)),
		.sl_source_qpn = htobe32(lrh_sl(frame->lrh) << 28 |
					 (is_datagram ? deth_source_qpn(datagram_deth(frame)) : 0)),
		.destination_qpn = htobe32(bth_qpn(frame->bth)),
	};

	if (frame->grh) {
		offender.gids[0] = frame->grh->sgid;
		offender.gids[1] = frame->grh->dgid;
	}
	return offender;
}

void agent_report_drop(struct agent *agent, struct port *port, const struct pkt *pkt,
		       enum drop drop)
{
	const struct agent_port *kept = &agent->ports[port->number];
	struct frame frame;

	if ((drop != DROP_BAD_PKEY && drop != DROP_BAD_QKEY) ||
	    agent_has_trap_pending(agent, port) ||
	    (kept->trap && node_now(agent->node) < kept->trap->quiet_until_ps) ||
	    frame_parse(&frame, pkt->bytes, pkt->size) != FRAME_SOUND)
		return;

	struct ib_notice notice = notice_generic(NOTICE_SECURITY, agent->node->type,
						 drop == DROP_BAD_PKEY ? UMAD_SM_BAD_PKEY_TRAP
								       : UMAD_SM_BAD_QKEY_TRAP,
						 port->settings.lid);

	notice.details.key = describe_offender(&frame, drop);
	agent_raise(agent, port, &notice);
	if (kept->trap)
		kept->trap->quiet_until_ps = ps_after(
			node_now(agent->node), node_slowed_ps(agent->node, KEY_TRAP_INTERVAL_PS));
}
