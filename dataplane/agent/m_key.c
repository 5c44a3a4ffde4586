/* The M_Key, which a subnet manager sets on an end port to keep others from its agent. */
#include "dataplane/agent/internal.h"
#include "dataplane/node/slowdown.h"

/* Each level of protection adds to the last. At all of them a Set needs the key. */
enum {
	PROTECT_NOTHING_MORE,
	PROTECT_KEY,
	PROTECT_GETS,
};

static void report_violation(struct agent *agent, struct port *port, const union mad *mad,
			     uint16_t source_lid)
{
	struct ib_notice notice = notice_generic(NOTICE_SECURITY, agent->node->type,
						 UMAD_SM_BAD_MKEY_TRAP, port->settings.lid);

	notice.details.m_key = (struct ib_notice_m_key){
		.lid = htobe16(source_lid),
		.method = mad->header.method,
		.attribute = mad->header.attr_id,
		.modifier = mad->header.attr_mod,
		.m_key = mad->smp.mkey,
	};
	/* It must not take the place of a link's trap. */
	if (!agent_has_trap_pending(agent, port))
		agent_raise(agent, port, &notice);
}

/*
 * The first violation starts the lease. Unless the key's owner is heard from before it ends, anyone
 * may then read the key, and so take the port over.
 */
static void note_violation(struct agent_port *kept)
{
	struct node *node = kept->port->node;
	ps_t lease_ps = node_slowed_ps(node, kept->m_key_lease_period * PS_PER_S);

	kept->m_key_violations += kept->m_key_violations < UINT16_MAX;
	if (kept->m_key_lease_period && kept->lease_end_ps == PS_NEVER)
		kept->lease_end_ps = ps_after(node_now(node), lease_ps);
}

enum m_key_verdict m_key_check(struct agent *agent, struct port *arrival, const union mad *mad,
			       uint16_t source_lid)
{
	struct agent_port *kept = agent_end_port(agent, arrival);

	if (node_now(agent->node) >= kept->lease_end_ps) {
		kept->m_key_protect = PROTECT_NOTHING_MORE;
		kept->lease_end_ps = PS_NEVER;
	}
	if (!kept->m_key || kept->m_key == be64toh(mad->smp.mkey)) {
		kept->lease_end_ps = PS_NEVER;
		return M_KEY_ADMIT;
	}
	if (mad->header.method == UMAD_METHOD_GET && kept->m_key_protect < PROTECT_GETS)
		return kept->m_key_protect == PROTECT_KEY ? M_KEY_HIDE : M_KEY_ADMIT;
	note_violation(kept);
	report_violation(agent, kept->port, mad, source_lid);
	return M_KEY_REFUSE;
}
