/* What the agents' own files share. */
#pragma once

#include "dataplane/agent/agent.h"
#include "dataplane/wire/congestion.h"
#include "dataplane/wire/notice.h"
#include "dataplane/wire/smp.h"

/* An end port's latest trap. */
struct agent_trap {
	struct agent *agent;
	struct port *port;
	struct ib_notice notice;
	uint32_t tid;
	unsigned tries_left;
	ps_t quiet_until_ps; /* about P_Keys and Q_Keys */
	struct timer timer;
};

/* What management can set on a port, and read back, that packets never look at. */
struct agent_port {
	struct port *port;
	uint64_t m_key;
	uint16_t m_key_lease_period, m_key_violations;
	uint8_t m_key_protect;
	ps_t lease_end_ps; /* PS_NEVER unless a violation has started the lease */
	struct link_limits limits;
	bool is_disabled;
	struct timer retraining;
	uint8_t down_default_state, init_type_reply;
	uint8_t hoq_life, subnet_timeout, error_thresholds;
	bool is_sm;
	/* Clearing a counter records where the link layer's count stood, since its last reset. */
	unsigned resets;
	uint64_t p_key_violations_base, q_key_violations_base;
	struct pma_counts *pma_base; /* NULL until a counter is cleared */
	struct agent_trap *trap;     /* NULL until one is raised */
	struct cc_key_info cc_key;
	be64_t alias_guids[SMP_GUID_BLOCK - 1];
};

struct agent {
	struct node *node;
	agent_sender *send;
	/* SwitchInfo. */
	uint8_t switch_life;
	uint8_t default_port, default_multicast_primary_port, default_multicast_other_port;
	struct agent_port ports[]; /* by number */
};

/* One Get or Set. Its handler writes the attribute as it now is, and returns a MAD status. */
struct agent_call {
	struct agent *agent;
	struct node *node;
	struct port *arrival;
	uint32_t modifier;
	const void *set; /* the attribute that came; NULL in a Get */
	void *answer;	 /* zeroed */
	bool hides_m_key;
};

enum {
	AGENT_OK = UMAD_STATUS_SUCCESS,
	AGENT_INVALID = UMAD_STATUS_INVALID_ATTR_VALUE,
	AGENT_RESPONSE_TIME = 16, /* as a lifetime: 268 ms */
};

static inline bool call_is_to_switch(const struct agent_call *call)
{
	return call->node->type == NODE_SWITCH;
}

/* The port that a number names, or NULL. On an adapter, 0 is the one that the call came in by. */
static inline struct port *call_port(const struct agent_call *call, unsigned number)
{
	if (number > call->node->identity.port_count)
		return NULL;
	return number || call_is_to_switch(call) ? &call->node->ports[number] : call->arrival;
}

struct agent_port *call_kept(const struct agent_call *call, const struct port *port);

typedef uint16_t agent_handler(const struct agent_call *call);

/* A row of an agent's table, which ends with an id of 0. NULL for a kind of node that lacks it. */
struct agent_attribute {
	uint16_t id;
	agent_handler *of_switch, *of_adapter;
	bool is_read_only;
};

#define OF_ALL(handler) .of_switch = (handler), .of_adapter = (handler)

uint16_t call_attribute(const struct agent_call *call, const struct agent_attribute *table,
			uint16_t id);

/* Where the keys for a MAD that came in by `arrival` are: a switch has them on port 0. */
static inline struct agent_port *agent_end_port(struct agent *agent, const struct port *arrival)
{
	return &agent->ports[agent->node->type == NODE_SWITCH ? 0 : arrival->number];
}

enum m_key_verdict {
	M_KEY_ADMIT,
	M_KEY_HIDE, /* answer, but with 0 for the key */
	M_KEY_REFUSE,
};

/* For a Get or Set of an SMP. It counts and reports what it refuses. */
enum m_key_verdict m_key_check(struct agent *agent, struct port *arrival, const union mad *mad,
			       uint16_t source_lid);

/* Whether a congestion control MAD has the CC_Key that it needs. It counts what it refuses. */
bool cca_admits(struct agent *agent, const struct port *arrival, const union mad *mad);
/* Puts the attribute in a Get or Set of that class, and returns the status. */
uint16_t cca_serve(struct agent *agent, struct port *arrival, union mad *mad);

uint16_t sma_call(const struct agent_call *call, uint16_t attribute);
/* Even a Get of counters has data, which names the port. */
uint16_t pma_call(const struct agent_call *call, uint16_t attribute, const void *request);

/* It replaces a trap that the end port has not had repressed. Nothing happens without a manager. */
void agent_raise(struct agent *agent, struct port *port, const struct ib_notice *notice);
bool agent_has_trap_pending(const struct agent *agent, const struct port *port);
void agent_report_capabilities(struct agent *agent, struct port *port);

/* PortInfo's states, speeds and widths. */
void sma_get_link(struct ib_port_info *info, const struct port *port,
		  const struct agent_port *kept);
bool sma_link_is_valid(const struct port *port, const struct ib_port_info *info);
void sma_set_link(struct port *port, struct agent_port *kept, const struct ib_port_info *info);

uint32_t sma_capabilities(const struct port *port, const struct agent_port *kept);

agent_handler sma_port_info, sma_mellanox_port_info;
agent_handler sma_pkey_table, sma_sl_to_vl_table, sma_vl_arbitration_table;
agent_handler sma_linear_table, sma_multicast_table, sma_reduction_tree;
agent_handler sma_adaptive_info, sma_adaptive_groups, sma_adaptive_lids;
