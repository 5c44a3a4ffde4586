/* The members of reduction groups: what they ask and are told, and when they count as dead. */
#include "control/sm/internal.h"
#include "dataplane/node/slowdown.h"

#define LEASE_PS (5 * PS_PER_S)

enum {
	LOOKS_PER_LEASE = 5,
	/* Of all groups together, whether or not they have joined yet. */
	RANKS_MAX = 1 << 20,
};

static ps_t lease_ps(const struct sm *sm)
{
	return node_slowed_ps(sm->port->node, LEASE_PS);
}

static void forget_answer(struct mad_request *request, const struct mad_message *response)
{
}

static void answer(struct sm *sm, struct sm_reducer *member)
{
	struct reduce_record record = member->group->record;

	record.rank = htobe32(member->rank);
	record.qpn = htobe32(member->qpn);
	record.joined = htobe32(member->group->report_count);
	record.switch_lid = htobe16(member->switch_lid);
	reduce_record_put(&member->answer.message.mad, &record);
	member->awaits_answer = false;
	mad_request_start(&sm->client, &member->answer);
}

static void close_to_newcomers(struct sm *sm, struct sm_reduction *group)
{
	if (group->key)
		g_hash_table_remove(sm->reductions.open_groups, group->key);
	g_clear_pointer(&group->key, g_free);
}

void sm_reduction_announce(struct sm *sm, struct sm_reduction *group, enum reduce_state state)
{
	group->record.state = (uint8_t)state;
	group->is_being_set = false;
	if (state >= REDUCE_DRAINING)
		close_to_newcomers(sm, group);
	for (unsigned rank = 0; rank < group->size; rank++)
		if (group->members[rank] && group->members[rank]->awaits_answer)
			answer(sm, group->members[rank]);
}

void sm_reduction_gather(struct sm *sm, struct sm_reduction *group)
{
	sm_reduction_drop_tree(sm, group);
	group->record.tree = htobe32((uint32_t)rng_next(&sm->reductions.ids) ?: 1);
	group->report_count = 0;
	for (unsigned rank = 0; rank < group->size; rank++)
		if (group->members[rank])
			group->members[rank]->has_reported = false;
	sm_reduction_announce(sm, group, REDUCE_GATHERING);
}

void sm_reduction_fail(struct sm *sm, struct sm_reduction *group, enum reduce_failure failure)
{
	sm_reduction_drop_tree(sm, group);
	group->record.failure = group->record.failure ?: (uint8_t)failure;
	sm_reduction_announce(sm, group, REDUCE_FAILED);
}

static void free_group(struct sm *sm, struct sm_reduction *group)
{
	sm_reduction_drop_tree(sm, group);
	close_to_newcomers(sm, group);
	g_queue_unlink(&sm->reductions.groups, &group->link);
	sm->reductions.rank_count -= group->size;
	if (!sm->reductions.groups.length)
		node_timer_stop(sm->port->node, &sm->reductions.leases);
	g_free(group->members);
	g_free(group);
}

/* The last member takes the group with it, and then this returns false. */
static bool remove_member(struct sm *sm, struct sm_reducer *member)
{
	struct sm_reduction *group = member->group;

	mad_request_cancel(&member->answer);
	g_hash_table_remove(sm->reductions.members, &member->key);
	group->members[member->rank] = NULL;
	group->report_count -= member->has_reported;
	g_free(member);
	if (--group->member_count)
		return true;
	free_group(sm, group);
	return false;
}

/* Until a group has first been complete, another may take the place of a member that has gone. */
static void take_departure(struct sm *sm, struct sm_reducer *member, enum reduce_failure failure,
			   const struct reduce_record *farewell)
{
	struct sm_reduction *group = member->group;
	struct reduce_record *record = &group->record;
	bool can_drain = record->state == REDUCE_READY && farewell &&
			 farewell->state == REDUCE_READY && farewell->tree == record->tree;
	be32_t culprit = htobe32(member->rank);

	if (!remove_member(sm, member) || !group->was_complete || record->failure)
		return;
	record->culprit = culprit;
	if (!can_drain) {
		sm_reduction_fail(sm, group, failure);
		return;
	}
	record->failure = (uint8_t)failure;
	record->limit = farewell->sequence;
	sm_reduction_announce(sm, group, REDUCE_DRAINING);
}

static void expire_members(struct sm *sm, struct sm_reduction *group)
{
	for (unsigned rank = 0, left = group->member_count; left; rank++) {
		struct sm_reducer *member = group->members[rank];

		left -= member != NULL;
		if (member && node_now(sm->port->node) - member->heard_ps > lease_ps(sm))
			take_departure(sm, member, REDUCE_MEMBER_LOST, NULL);
	}
}

static void watch_leases(struct sm *sm)
{
	if (sm->reductions.groups.length && !timer_is_running(&sm->reductions.leases))
		node_timer_start(sm->port->node, &sm->reductions.leases,
				 lease_ps(sm) / LOOKS_PER_LEASE);
}

static void look_at_leases(struct timer *timer)
{
	struct sm *sm = owner_of(timer, struct sm, reductions.leases);

	for (GList *link = sm->reductions.groups.head, *next; link; link = next) {
		next = link->next;
		expire_members(sm, link->data);
	}
	watch_leases(sm);
}

/* Takes over `key`. */
static struct sm_reduction *add_group(struct sm *sm, const struct reduce_record *asked, char *key)
{
	struct sm_reduction *group = g_new(struct sm_reduction, 1);

	*group = (struct sm_reduction){
		.link.data = group,
		.key = key,
		.record = { .size = asked->size, .pkey = asked->pkey, .sl = asked->sl },
		.members = g_new0(struct sm_reducer *, be32toh(asked->size)),
		.size = be32toh(asked->size),
		.was_complete = asked->origin != 0,
	};
	memcpy(group->record.name, asked->name, sizeof(asked->name));
	g_queue_push_tail_link(&sm->reductions.groups, &group->link);
	g_hash_table_insert(sm->reductions.open_groups, key, group);
	sm->reductions.rank_count += group->size;
	sm_reduction_gather(sm, group);
	watch_leases(sm);
	return group;
}

static uint64_t member_key(uint16_t lid, const struct reduce_record *asked)
{
	return (uint64_t)be32toh(asked->qpn) << 16 | lid;
}

static void add_member(struct sm *sm, struct sm_reduction *group, const struct sm_port *port,
		       const struct reduce_record *asked)
{
	struct sm_reducer *member = g_new(struct sm_reducer, 1);

	*member = (struct sm_reducer){
		.group = group,
		.key = member_key(port->lid, asked),
		.guid = port->guid,
		.rank = be32toh(asked->rank),
		.qpn = be32toh(asked->qpn),
		.lid = port->lid,
		.answer.done = forget_answer,
	};
	group->members[member->rank] = member;
	group->member_count++;
	g_hash_table_insert(sm->reductions.members, &member->key, member);
}

static enum reduce_failure check_request(const struct sm *sm, const struct sm_port *port,
					 const struct reduce_record *asked)
{
	if (port->node->is_switch || be32toh(asked->size) > REDUCE_MEMBERS_MAX ||
	    be32toh(asked->rank) >= be32toh(asked->size) || asked->sl >= IB_SL_COUNT ||
	    !memchr(asked->name, 0, sizeof(asked->name)))
		return REDUCE_BAD_REQUEST;
	if (!(sm_port_pkey(sm, port, be16toh(asked->pkey)) & IB_PKEY_FULL_MEMBER))
		return REDUCE_NOT_IN_PARTITION;
	return REDUCE_OK;
}

static enum reduce_failure admit(struct sm *sm, const struct sm_port *port,
				 const struct reduce_record *asked)
{
	enum reduce_failure failure = check_request(sm, port, asked);

	if (failure)
		return failure;

	g_autofree char *key = g_strdup_printf("%x/%x/%s", asked->pkey, asked->origin, asked->name);
	struct sm_reduction *group = g_hash_table_lookup(sm->reductions.open_groups, key);

	if (!group && sm->reductions.rank_count + be32toh(asked->size) > RANKS_MAX)
		return REDUCE_NO_RESOURCES;
	if (!group)
		group = add_group(sm, asked, g_steal_pointer(&key));
	if (group->record.size != asked->size || group->record.sl != asked->sl)
		return REDUCE_DISAGREEMENT;
	if (group->members[be32toh(asked->rank)])
		return REDUCE_RANK_TAKEN;
	add_member(sm, group, port, asked);
	return REDUCE_OK;
}

static struct mad_message response_to(const struct mad_message *request)
{
	struct mad_message response = *request;

	mad_make_response(&response.mad, UMAD_STATUS_SUCCESS);
	return response;
}

static void refuse(struct sm *sm, const struct mad_message *request, enum reduce_failure failure)
{
	struct mad_message response = response_to(request);
	struct reduce_record record = reduce_record_of(&request->mad);

	record.state = REDUCE_FAILED;
	record.failure = (uint8_t)failure;
	reduce_record_put(&response.mad, &record);
	mad_send(&sm->client, &response);
}

static void take_report(struct sm *sm, struct sm_reducer *member, uint32_t sequence)
{
	struct sm_reduction *group = member->group;

	member->has_reported = true;
	member->sequence = sequence;
	if (++group->report_count < group->size)
		return;
	group->was_complete = sm->reductions.is_due = true;
	sm_wake_soon(sm);
}

static void take_request(struct sm *sm, struct sm_reducer *member,
			 const struct mad_message *request, const struct reduce_record *asked)
{
	const struct reduce_record *record = &member->group->record;
	bool is_current = asked->state == record->state && asked->tree == record->tree;
	bool is_retry = member->answer.message.mad.header.tid == request->mad.header.tid;

	mad_request_cancel(&member->answer);
	member->answer.message = response_to(request);
	member->awaits_answer = true;
	member->heard_ps = node_now(sm->port->node);
	if (is_current && record->state == REDUCE_GATHERING && !member->has_reported)
		take_report(sm, member, be32toh(asked->sequence));
	if (!is_current || is_retry)
		answer(sm, member);
}

/* Of its own failures, only a mismatch is also the others'. */
static void take_leave(struct sm *sm, struct sm_reducer *member, const struct reduce_record *asked)
{
	bool is_shared = asked->failure == REDUCE_MISMATCHED;

	take_departure(sm, member, is_shared ? REDUCE_MISMATCHED : REDUCE_MEMBER_LEFT, asked);
}

/* A standby, and a master that has yet to find the port, leave it to the member to ask again. */
static void receive(struct mad_client *client, const struct mad_message *request)
{
	struct sm *sm = owner_of(client, struct sm, client);
	const struct sm_port *port = sm->subnet ? sm_find_lid(sm->subnet, request->peer.lid) : NULL;
	const struct reduce_record asked = reduce_record_of(&request->mad);
	uint64_t key = member_key(port ? port->lid : 0, &asked);
	struct sm_reducer *member = g_hash_table_lookup(sm->reductions.members, &key);
	uint16_t attribute = mad_attribute(&request->mad);

	if (member && attribute == REDUCE_ATTR_LEAVE)
		take_leave(sm, member, &asked);
	if (!port || attribute != REDUCE_ATTR_MEMBER)
		return;

	enum reduce_failure failure = member ? REDUCE_OK : admit(sm, port, &asked);

	if (failure)
		refuse(sm, request, failure);
	else
		take_request(sm, g_hash_table_lookup(sm->reductions.members, &key), request,
			     &asked);
}

bool sm_reductions_listen(struct sm *sm)
{
	static const struct mad_interest interest = {
		.class = MAD_CLASS_REDUCTION,
		.class_version = MAD_CLASS_VERSION,
		.methods = { 1 << UMAD_METHOD_SET },
		.receive = receive,
	};

	return mad_client_listen(&sm->client, &interest);
}

/* Switches may still hold the trees of earlier managers, whose ids must not come up again. */
void sm_reductions_init(struct sm *sm)
{
	struct rng mixer = { sm->port->guid };

	sm->reductions = (struct sm_reductions){
		.open_groups = g_hash_table_new(g_str_hash, g_str_equal),
		.members = g_hash_table_new(g_int64_hash, g_int64_equal),
		.releases = g_array_new(false, false, sizeof(struct sm_release)),
		.ids = { rng_next(&mixer) ^ node_now(sm->port->node) },
		.leases.fire = look_at_leases,
	};
}

void sm_reductions_forget(struct sm *sm)
{
	for (struct sm_reduction *group; (group = g_queue_peek_head(&sm->reductions.groups));) {
		unsigned rank = 0;

		/* The switches are the next master's to set. */
		g_clear_pointer(&group->branches, g_array_unref);
		while (!group->members[rank] || remove_member(sm, group->members[rank]))
			rank++;
	}
	g_array_set_size(sm->reductions.releases, 0);
	sm->reductions.is_due = false;
}

void sm_reductions_clear(struct sm *sm)
{
	g_hash_table_unref(sm->reductions.open_groups);
	g_hash_table_unref(sm->reductions.members);
	g_array_unref(sm->reductions.releases);
}
