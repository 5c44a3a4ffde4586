/*
 * Multicast groups. Each has a membership that it should have and one that the administrator has
 * granted, and closes the gap one request at a time, so that joins and leaves never cross.
 */
#include "dataplane/ipoib/internal.h"
#include "dataplane/wire/gid_table.h"

enum {
	FULL = UMAD_SA_MCM_JOIN_STATE_FULL_MEMBER,
	/* It creates a missing group and keeps it alive, so later listeners are reached at once. */
	SEND_ONLY = UMAD_SA_MCM_JOIN_STATE_SEND_ONLY_FULL_MEMBER,
	/* No timer ages these memberships; the least recently used one makes way for a new one. */
	SENT_TO_MAX = 128,
};

#define RETRY_MIN_PS (10 * PS_PER_MS)
#define RETRY_MAX_PS (16 * PS_PER_S)

struct group {
	struct destination destination;
	struct in6_addr ip;
	union ib_gid key;   /* its MGID outside any partition, as our P_Key may change */
	unsigned listeners; /* several IP groups can share an MGID */
	bool is_sent_to, is_attached;
	/* Sets of join states. */
	unsigned granted, joining;
	struct timer retry;
	ps_t retry_ps;
	TAILQ_ENTRY(group) link, sent_to_link;
};

static void reconcile(struct group *group);

static struct group *broadcast_of(const struct ipoib *ipoib)
{
	return ipoib->groups.pinned[0];
}

static union ib_gid mgid_of(const struct group *group)
{
	return ipoib_mgid_for_group(&group->ip, group->destination.ipoib->pkey);
}

static void detach(struct group *group)
{
	if (group->is_attached)
		qp_detach(&group->destination.ipoib->ud.qp, &group->destination.address.gid);
	group->is_attached = false;
}

static void attach(struct group *group)
{
	if (!group->is_attached)
		qp_attach(&group->destination.ipoib->ud.qp, &group->destination.address.gid);
	group->is_attached = true;
}

static void forget_sending(struct group *group)
{
	struct groups *groups = &group->destination.ipoib->groups;

	if (!group->is_sent_to)
		return;
	TAILQ_REMOVE(&groups->sent_to, group, sent_to_link);
	groups->sent_to_count--;
	group->is_sent_to = false;
}

static void destroy(struct group *group)
{
	struct ipoib *ipoib = group->destination.ipoib;

	detach(group);
	forget_sending(group);
	destination_close(&group->destination);
	node_timer_stop(ipoib_node(ipoib), &group->retry);
	TAILQ_REMOVE(&ipoib->groups.all, group, link);
	g_hash_table_remove(ipoib->groups.by_key, &group->key);
	g_free(group);
}

static void reconcile_all(struct ipoib *ipoib)
{
	for (struct group *group = TAILQ_FIRST(&ipoib->groups.all), *next; group; group = next) {
		next = TAILQ_NEXT(group, link);
		reconcile(group);
	}
}

/* The broadcast group is the manager's to create, and the pattern for all others. */
static void join(struct group *group, unsigned state)
{
	struct ipoib *ipoib = group->destination.ipoib;
	bool is_broadcast = group == broadcast_of(ipoib);
	union ib_gid mgid = mgid_of(group);

	if (ipoib->ud.qp.port->state != PORT_ACTIVE ||
	    (!is_broadcast && !broadcast_of(ipoib)->granted))
		return;
	group->joining = state;
	destination_note_query(&group->destination, IPOIB_JOINS);
	sa_join(&ipoib->mad, &group->destination.query, &mgid, state,
		is_broadcast ? NULL : &ipoib->groups.broadcast);
}

static void leave(struct group *group, unsigned states)
{
	struct destination *destination = &group->destination;

	group->granted &= ~states;
	group->joining = 0;
	/* Without members, the group gives up its LID. */
	destination->is_usable = group->granted != 0;
	destination_note_query(destination, IPOIB_LEAVES);
	sa_leave(&destination->ipoib->mad, &destination->query, &destination->address.gid, states);
}

static unsigned wanted_state(const struct group *group)
{
	if (group->listeners)
		return FULL;
	return group->is_sent_to || group->destination.backlog_bytes ? SEND_ONLY : 0;
}

/* This may free the group. */
static void reconcile(struct group *group)
{
	unsigned wanted = wanted_state(group);

	if (wanted != FULL)
		detach(group);
	else if (group->granted & FULL)
		attach(group);
	if (sa_is_pending(&group->destination.query) || timer_is_running(&group->retry))
		return;
	/* A port that is outside the partition waits to be admitted. */
	if (wanted && !group->destination.ipoib->pkey)
		return;
	if (wanted & ~group->granted)
		join(group, wanted);
	else if (group->granted & ~wanted)
		leave(group, group->granted & ~wanted);
	else if (!wanted)
		destroy(group);
}

static void retry(struct timer *timer)
{
	reconcile(owner_of(timer, struct group, retry));
}

/* A listener tries for ever, and a sender again with its next packet. */
static void join_failed(struct group *group, enum sa_outcome outcome)
{
	struct ipoib *ipoib = group->destination.ipoib;

	ipoib->counters[IPOIB_JOIN_FAILURES]++;
	if (outcome == SA_REFUSED || !group->destination.is_usable)
		destination_fail(&group->destination, IPOIB_DROP_NO_GROUP);
	forget_sending(group);
	if (group->listeners) {
		group->retry_ps = CLAMP(2 * group->retry_ps, RETRY_MIN_PS, RETRY_MAX_PS);
		node_timer_start(ipoib_node(ipoib), &group->retry, group->retry_ps);
	}
}

static void joined(struct group *group, const struct sa_destination *answer)
{
	struct ipoib *ipoib = group->destination.ipoib;

	group->granted |= group->joining;
	group->retry_ps = 0;
	if (group == broadcast_of(ipoib))
		ipoib->groups.broadcast = *answer;
	destination_open(&group->destination, answer, IB_QPN_MULTICAST);
}

static void answered(struct sa_query *query, enum sa_outcome outcome,
		     const struct sa_destination *answer)
{
	struct group *group = owner_of(query, struct group, destination.query);
	struct ipoib *ipoib = group->destination.ipoib;

	if (group->joining && answer)
		joined(group, answer);
	else if (group->joining)
		join_failed(group, outcome);
	if (group == broadcast_of(ipoib))
		reconcile_all(ipoib);
	else
		reconcile(group);
	ipoib_update_link(ipoib);
}

static struct group *find_or_add(struct ipoib *ipoib, const struct in6_addr *ip)
{
	union ib_gid key = ipoib_mgid_for_group(ip, 0);
	struct group *group = g_hash_table_lookup(ipoib->groups.by_key, &key);

	if (group)
		return group;
	group = g_new0(struct group, 1);
	destination_init(&group->destination, ipoib, answered);
	group->ip = *ip;
	group->key = key;
	group->retry.fire = retry;
	g_hash_table_insert(ipoib->groups.by_key, &group->key, group);
	TAILQ_INSERT_TAIL(&ipoib->groups.all, group, link);
	return group;
}

void groups_listen(struct ipoib *ipoib, const struct in6_addr *ip, bool listens)
{
	struct group *group = find_or_add(ipoib, ip);

	if (listens) {
		group->listeners++;
	} else if (!--group->listeners) {
		node_timer_stop(ipoib_node(ipoib), &group->retry);
		/* An IGMPv2 or MLDv1 report is sent to the group itself, and must not keep it. */
		forget_sending(group);
	}
	reconcile(group);
}

struct destination *groups_destination(struct ipoib *ipoib, const struct in6_addr *ip)
{
	struct groups *groups = &ipoib->groups;
	struct group *group = find_or_add(ipoib, ip);

	forget_sending(group);
	if (groups->sent_to_count == SENT_TO_MAX) {
		struct group *oldest = TAILQ_FIRST(&groups->sent_to);

		forget_sending(oldest);
		reconcile(oldest);
	}
	TAILQ_INSERT_TAIL(&groups->sent_to, group, sent_to_link);
	groups->sent_to_count++;
	group->is_sent_to = true;
	return &group->destination;
}

void groups_ask(struct destination *destination)
{
	reconcile(owner_of(destination, struct group, destination));
}

void groups_reset(struct ipoib *ipoib, bool keep_using)
{
	struct group *group;

	TAILQ_FOREACH(group, &ipoib->groups.all, link) {
		sa_cancel(&group->destination.query);
		node_timer_stop(ipoib_node(ipoib), &group->retry);
		group->granted = 0;
		group->retry_ps = 0;
		if (keep_using)
			continue;
		detach(group);
		forget_sending(group);
		destination_close(&group->destination);
	}
	reconcile_all(ipoib);
}

bool groups_can_broadcast(const struct ipoib *ipoib)
{
	return broadcast_of(ipoib)->destination.is_usable;
}

bool groups_are_ready(const struct ipoib *ipoib)
{
	for (unsigned i = 0; i < ipoib->groups.pinned_count; i++)
		if (!(ipoib->groups.pinned[i]->granted & FULL))
			return false;
	return true;
}

static void pin(struct ipoib *ipoib, struct in6_addr ip)
{
	struct group *group = find_or_add(ipoib, &ip);

	group->listeners++;
	ipoib->groups.pinned[ipoib->groups.pinned_count++] = group;
}

static void pin_solicited_node(struct ipoib *ipoib, const struct in6_addr *address)
{
	if (!IN6_IS_ADDR_UNSPECIFIED(address))
		pin(ipoib, ipoib_solicited_node(address));
}

void groups_init(struct ipoib *ipoib, const struct ipoib_config *config)
{
	ipoib->groups.by_key = g_hash_table_new(gid_key_hash, gid_keys_equal);
	TAILQ_INIT(&ipoib->groups.all);
	TAILQ_INIT(&ipoib->groups.sent_to);
	pin(ipoib, ip_map_ipv4(htobe32(INADDR_BROADCAST)));
	/* Every host is in these two, so none reports them. */
	pin(ipoib, ip_map_ipv4(htobe32(INADDR_ALLHOSTS_GROUP)));
	pin(ipoib, IPOIB_ALL_NODES);
	pin_solicited_node(ipoib, &config->ipv6);
	pin_solicited_node(ipoib, &config->link_local);
}

void groups_clear(struct ipoib *ipoib)
{
	for (struct group *group = TAILQ_FIRST(&ipoib->groups.all), *next; group; group = next) {
		bool is_asking = sa_is_pending(&group->destination.query);
		unsigned granted = group->granted;
		unsigned asked = is_asking ? group->joining & ~granted : 0;
		union ib_gid mgid = mgid_of(group);

		next = TAILQ_NEXT(group, link);
		destroy(group);
		/* Apart, because a leave is refused whole if it names a state that is not held. */
		if (asked)
			sa_leave(&ipoib->mad, NULL, &mgid, asked);
		if (granted)
			sa_leave(&ipoib->mad, NULL, &mgid, granted);
	}
	g_hash_table_unref(ipoib->groups.by_key);
}
