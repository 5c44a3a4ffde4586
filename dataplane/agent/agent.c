#include "dataplane/agent/internal.h"

struct agent *agent_create(struct node *node, agent_sender *send)
{
	unsigned ports = node->identity.port_count + 1u;
	struct agent *agent = g_malloc0(sizeof(*agent) + ports * sizeof(*agent->ports));

	agent->node = node;
	agent->send = send;
	agent->switch_life = IB_LIFETIME_INFINITE;
	for (unsigned number = 0; number < ports; number++) {
		agent->ports[number].port = &node->ports[number];
		agent->ports[number].lease_end_ps = PS_NEVER;
		agent->ports[number].down_default_state = IB_PHYSICAL_POLLING;
		agent->ports[number].hoq_life = IB_LIFETIME_INFINITE;
	}
	return agent;
}

void agent_destroy(struct agent *agent)
{
	for (unsigned number = 0; number <= agent->node->identity.port_count; number++) {
		struct agent_port *kept = &agent->ports[number];

		if (kept->trap)
			node_timer_stop(agent->node, &kept->trap->timer);
		node_timer_stop(agent->node, &kept->retraining);
		g_free(kept->trap);
		g_free(kept->pma_base);
	}
	g_free(agent);
}

struct agent_port *call_kept(const struct agent_call *call, const struct port *port)
{
	struct agent_port *kept = &call->agent->ports[port->number];

	if (kept->resets != port->counters.resets) {
		kept->resets = port->counters.resets;
		kept->p_key_violations_base = kept->q_key_violations_base = 0;
		g_clear_pointer(&kept->pma_base, g_free);
	}
	return kept;
}

uint16_t call_attribute(const struct agent_call *call, const struct agent_attribute *table,
			uint16_t id)
{
	const struct agent_attribute *row = table;

	while (row->id && row->id != id)
		row++;

	agent_handler *handle = call_is_to_switch(call) ? row->of_switch : row->of_adapter;

	if (!handle || (row->is_read_only && call->set))
		return UMAD_STATUS_ATTR_NOT_SUPPORTED;
	return handle(call);
}

enum drop agent_unpack(union mad *mad, const struct frame *frame)
{
	if (frame->payload_size != MAD_SIZE)
		return DROP_BAD_MAD;
	memcpy(mad, frame->payload, MAD_SIZE);
	return mad_is_smp(mad) == (bth_qpn(frame->bth) == IB_QPN_SMI) ? DROP_NONE : DROP_BAD_MAD;
}

static bool is_for_cca(const union mad *mad)
{
	return mad->header.mgmt_class == UMAD_CLASS_CONG_MGMT;
}

static bool has_agent(const union mad *mad)
{
	return mad_is_smp(mad) || mad->header.mgmt_class == UMAD_CLASS_PERF_MGMT || is_for_cca(mad);
}

/* SMInfo is the one attribute that only a subnet manager can give. */
bool agent_serves(const union mad *mad)
{
	return has_agent(mad) && mad_is_get_or_set(mad) &&
	       !(mad_is_smp(mad) && mad_attribute(mad) == UMAD_SM_ATTR_SM_INFO);
}

static uint16_t call_agent(struct agent *agent, struct port *arrival, union mad *mad,
			   bool hides_m_key)
{
	const union mad request = *mad;
	bool is_smp = mad_is_smp(mad);
	struct agent_call call = {
		.agent = agent,
		.node = agent->node,
		.arrival = arrival,
		.modifier = mad_modifier(mad),
		.answer = is_smp ? mad->smp.data : mad->perf.data,
		.hides_m_key = hides_m_key,
	};

	if (mad->header.method == UMAD_METHOD_SET)
		call.set = is_smp ? request.smp.data : request.perf.data;
	memset(call.answer, 0, is_smp ? sizeof(mad->smp.data) : sizeof(mad->perf.data));
	if (is_smp)
		return sma_call(&call, mad_attribute(mad));
	return pma_call(&call, mad_attribute(mad), request.perf.data);
}

static uint16_t serve(struct agent *agent, struct port *arrival, union mad *mad, bool hides_m_key)
{
	if (mad->header.base_version != UMAD_BASE_VERSION ||
	    (has_agent(mad) &&
	     mad->header.class_version != mad_class_version(mad->header.mgmt_class)))
		return UMAD_STATUS_BAD_VERSION;
	if (!mad_is_get_or_set(mad))
		return UMAD_STATUS_METHOD_NOT_SUPPORTED;
	if (is_for_cca(mad))
		return cca_serve(agent, arrival, mad);
	return has_agent(mad) ? call_agent(agent, arrival, mad, hides_m_key)
			      : UMAD_STATUS_ATTR_NOT_SUPPORTED;
}

bool agent_answer(struct agent *agent, struct port *arrival, union mad *mad, uint16_t source_lid)
{
	enum m_key_verdict verdict = M_KEY_ADMIT;

	if (mad_is_response(mad) || mad->header.method == UMAD_METHOD_SEND ||
	    mad->header.method == UMAD_METHOD_TRAP)
		return false;
	if (mad_is_smp(mad) && mad_is_get_or_set(mad))
		verdict = m_key_check(agent, arrival, mad, source_lid);
	if (verdict == M_KEY_REFUSE || (is_for_cca(mad) && !cca_admits(agent, arrival, mad)))
		return false;
	mad_make_response(mad, serve(agent, arrival, mad, verdict == M_KEY_HIDE));
	return true;
}

void agent_answer_driver(struct agent *agent, struct port *port, union mad *mad)
{
	mad_make_response(mad, serve(agent, port, mad, true));
}

void agent_set_is_sm(struct agent *agent, struct port *port, bool is_sm)
{
	agent->ports[port->number].is_sm = is_sm;
	agent_report_capabilities(agent, port);
}

bool agent_is_sm(const struct agent *agent, const struct port *port)
{
	return agent->ports[port->number].is_sm;
}
