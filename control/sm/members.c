/* Multicast member records: looking groups up, joining, creating and leaving. */
#include "control/sm/admin.h"

#define HAS(component) UMAD_SA_MCM_COMP_MASK_##component

enum {
	/* In an MGID's second byte. */
	MGID_RESERVED_FLAGS = 0xe0,
	MGID_SCOPE = 0x0f,
	NEEDED_TO_JOIN = HAS(PORT_GID) | HAS(JOIN_STATE),
	NEEDED_TO_CREATE = HAS(QKEY) | HAS(PKEY) | HAS(SL) | HAS(FLOW_LABEL) | HAS(TCLASS),
};

typedef struct umad_sa_mcmember_record member_record;

/* The bits of `sl_flow_hop` that the request gives. */
static be32_t sl_flow_hop_given(const struct admin_call *call)
{
	return sa_sl_flow_hop(admin_has(call, HAS(SL)) ? PATH_SL : 0,
			      admin_has(call, HAS(FLOW_LABEL)) ? PATH_FLOW_LABEL : 0,
			      admin_has(call, HAS(HOP_LIMIT)) ? UINT8_MAX : 0);
}

static bool group_matches(const struct admin_call *call, const member_record *asked,
			  const struct sm_group *group)
{
	const member_record *has = &group->record;
	unsigned mtu = bits_get(has->mtu, SA_VALUE);
	unsigned rate = bits_get(has->rate, SA_VALUE);

	return (!admin_has(call, HAS(QKEY)) || asked->qkey == has->qkey) &&
	       (!admin_has(call, HAS(MLID)) || asked->mlid == has->mlid) &&
	       (!admin_has(call, HAS(TCLASS)) || asked->tclass == has->tclass) &&
	       (!admin_has(call, HAS(PKEY)) ||
		pkeys_match(be16toh(asked->pkey), be16toh(has->pkey) | IB_PKEY_FULL_MEMBER)) &&
	       !((asked->sl_flow_hop ^ has->sl_flow_hop) & sl_flow_hop_given(call)) &&
	       admin_choose_mtu(call, HAS(MTU), asked->mtu, mtu) == mtu &&
	       admin_choose_rate(call, HAS(RATE), asked->rate, rate) == rate;
}

/* `port` may be NULL. */
static bool add_member(struct admin_call *call, const struct sm_group *group,
		       const struct sm_port *port)
{
	const struct sm_member *member = port ? sm_group_member(group, port->guid) : NULL;
	member_record record = group->record;

	if (port) {
		union ib_gid gid = sm_port_gid(port);

		memcpy(record.portgid, &gid, sizeof(gid));
	}
	if (member) {
		bits_set(&record.scope_state, MCM_JOIN_STATE, member->join_state);
		record.proxy_join = member->is_proxied ? SM_PROXY_JOIN : 0;
	}
	return admin_add_record(call, &record);
}

static const struct sm_port *named_port(const struct admin_call *call, const member_record *asked)
{
	return sm_find_gid(call->subnet, (const union ib_gid *)asked->portgid);
}

static int compare_guids(const void *a, const void *b)
{
	return (*(const uint64_t *)a > *(const uint64_t *)b) -
	       (*(const uint64_t *)a < *(const uint64_t *)b);
}

static void add_every_member(struct admin_call *call, const struct sm_group *group)
{
	g_autoptr(GList) guids = g_list_sort(g_hash_table_get_keys(group->members), compare_guids);

	for (const GList *link = guids; link; link = link->next)
		add_member(call, group, sm_find_port(call->subnet, *(const uint64_t *)link->data));
}

/* A group's members are told only to a request that names one, or that is trusted. */
uint16_t admin_find_groups(struct admin_call *call)
{
	const member_record asked = sa_member_record(&call->request->mad);
	const GPtrArray *groups = call->sm->groups.by_mlid;
	const struct sm_port *port =
		admin_has(call, HAS(PORT_GID)) ? named_port(call, &asked) : NULL;

	for (unsigned i = 0; i < groups->len; i++) {
		const struct sm_group *group = groups->pdata[i];
		unsigned join_state = port ? sm_group_join_state(group, port->guid) : 0;

		if (!group->exists || (admin_has(call, HAS(PORT_GID)) && !join_state) ||
		    (admin_has(call, HAS(MGID)) &&
		     memcmp(asked.mgid, group->record.mgid, sizeof(asked.mgid)) != 0))
			continue;
		if (!group_matches(call, &asked, group))
			continue;
		if (call->is_trusted && !port && g_hash_table_size(group->members))
			add_every_member(call, group);
		else
			add_member(call, group, port);
	}
	return UMAD_STATUS_SUCCESS;
}

static const struct sm_port *requester(const struct admin_call *call)
{
	return sm_find_lid(call->subnet, call->request->peer.lid);
}

/* A port may act for another only within a partition of its own. */
static bool may_act_in(const struct admin_call *call, const member_record *asked, be16_t pkey)
{
	return requester(call) && sm_port_pkey(call->sm, requester(call), be16toh(pkey)) &&
	       sm_port_pkey(call->sm, named_port(call, asked), be16toh(pkey));
}

static uint16_t check_member(const struct admin_call *call, const member_record *asked)
{
	const struct sm_port *port = named_port(call, asked);

	if (!admin_has(call, NEEDED_TO_JOIN))
		return SA_STATUS(INSUF_COMPS);
	if (!port || port->node->is_switch)
		return SA_STATUS(INVALID_GID);
	if (!(asked->scope_state & MCM_JOIN_STATE))
		return SA_STATUS(REQ_INVALID);
	return sm_can_hold_answer(call->sm) ? UMAD_STATUS_SUCCESS : SA_STATUS(NO_RESOURCES);
}

/* A group gets what every link can carry, unless its creator asks for limits of its own. */
static member_record new_record(const struct admin_call *call, const member_record *asked)
{
	const struct sm_port *port = named_port(call, asked);
	unsigned mtu = admin_has(call, HAS(MTU)) ? sm_link_mtu_code(port) : call->subnet->mtu_code;
	unsigned mbps = admin_has(call, HAS(RATE)) ? port_info_rate_mbps(&port->info)
						   : call->subnet->rate_mbps;
	member_record record = {
		.qkey = asked->qkey,
		.mtu = sa_exactly(admin_choose_mtu(call, HAS(MTU), asked->mtu, mtu)),
		.tclass = asked->tclass,
		.pkey = asked->pkey | htobe16(IB_PKEY_FULL_MEMBER),
		.rate = sa_exactly(
			admin_choose_rate(call, HAS(RATE), asked->rate, sa_rate_from_mbps(mbps))),
		.sl_flow_hop = asked->sl_flow_hop & sl_flow_hop_given(call),
		.scope_state = admin_has(call, HAS(SCOPE))
				       ? asked->scope_state
				       : bits_of(MCM_SCOPE, UMAD_SA_MCM_ADDR_SCOPE_LINK_LOCAL),
	};

	memcpy(record.mgid, asked->mgid, sizeof(record.mgid));
	return record;
}

/* Zero asks the administrator to choose. The link-local MGIDs with its signature are its own. */
static bool is_creatable(const uint8_t *mgid)
{
	static const uint8_t any_mgid[sizeof(union ib_gid)];

	if (mgid[0] != IB_MGID_FIRST_BYTE)
		return !memcmp(mgid, any_mgid, sizeof(any_mgid));
	if (mgid[1] & MGID_RESERVED_FLAGS)
		return false;
	return (mgid[2] << 8 | mgid[3]) != SM_MGID_SIGNATURE ||
	       (mgid[1] & MGID_SCOPE) != UMAD_SA_MCM_ADDR_SCOPE_LINK_LOCAL;
}

static uint16_t create(struct admin_call *call, const member_record *asked, struct sm_group **group)
{
	member_record record = new_record(call, asked);

	if (!(asked->scope_state & SM_JOIN_FULL))
		return SA_STATUS(REQ_INVALID);
	if (!admin_has(call, NEEDED_TO_CREATE))
		return SA_STATUS(INSUF_COMPS);
	if (!is_creatable(asked->mgid) || !may_act_in(call, asked, asked->pkey) ||
	    !(record.mtu & SA_VALUE) || !(record.rate & SA_VALUE))
		return SA_STATUS(REQ_INVALID);
	*group = sm_group_create(&call->sm->groups, call->subnet, &record);
	return *group ? UMAD_STATUS_SUCCESS : SA_STATUS(NO_RESOURCES);
}

static uint16_t find_or_create(struct admin_call *call, const member_record *asked,
			       struct sm_group **group)
{
	*group = sm_group_find(&call->sm->groups, asked->mgid);
	if (!*group)
		return create(call, asked, group);
	if (!group_matches(call, asked, *group) ||
	    !may_act_in(call, asked, (*group)->record.pkey) ||
	    sm_link_mtu_code(named_port(call, asked)) < bits_get((*group)->record.mtu, SA_VALUE))
		return SA_STATUS(REQ_INVALID);
	return UMAD_STATUS_SUCCESS;
}

static member_record read_request(const struct admin_call *call)
{
	member_record asked = sa_member_record(&call->request->mad);

	if (!admin_has(call, HAS(MGID)))
		memset(asked.mgid, 0, sizeof(asked.mgid));
	return asked;
}

/* Join states add up, and the answer has their sum. */
uint16_t admin_join(struct admin_call *call)
{
	const member_record asked = read_request(call);
	const struct sm_port *port = named_port(call, &asked);
	struct sm_group *group = NULL;
	uint16_t status = check_member(call, &asked);

	if (!status)
		status = find_or_create(call, &asked, &group);
	if (status)
		return status;

	unsigned held = sm_group_join_state(group, port->guid);

	sm_group_set_join_state(&call->sm->groups, group, port->guid,
				held | (asked.scope_state & MCM_JOIN_STATE));
	if (!held)
		sm_group_member(group, port->guid)->is_proxied = port != requester(call);
	add_member(call, group, port);
	call->changed_group = true;
	return UMAD_STATUS_SUCCESS;
}

/* The answer has the join states that are left. */
uint16_t admin_leave(struct admin_call *call)
{
	const member_record asked = read_request(call);
	const struct sm_port *port = named_port(call, &asked);
	struct sm_group *group = sm_group_find(&call->sm->groups, asked.mgid);
	uint16_t status =
		admin_has(call, HAS(MGID)) ? check_member(call, &asked) : SA_STATUS(INSUF_COMPS);

	if (status)
		return status;

	const struct sm_member *member = group ? sm_group_member(group, port->guid) : NULL;
	unsigned given_up = asked.scope_state & MCM_JOIN_STATE;

	if (!member || given_up & ~member->join_state)
		return SA_STATUS(REQ_INVALID);
	if (port != requester(call) &&
	    !(member->is_proxied && may_act_in(call, &asked, group->record.pkey)))
		return SA_STATUS(REQ_DENIED);
	sm_group_set_join_state(&call->sm->groups, group, port->guid,
				member->join_state & ~given_up);
	add_member(call, group, port);
	call->changed_group = true;
	return UMAD_STATUS_SUCCESS;
}
