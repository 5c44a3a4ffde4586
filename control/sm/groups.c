#include "control/sm/internal.h"
#include "dataplane/wire/gid_table.h"

static void free_group(void *data)
{
	struct sm_group *group = data;

	g_hash_table_unref(group->members);
	g_free(group);
}

void sm_groups_init(struct sm_groups *groups)
{
	*groups = (struct sm_groups){
		.by_mlid = g_ptr_array_new_with_free_func(free_group),
		.by_mgid = g_hash_table_new(gid_key_hash, gid_keys_equal),
		.stale = g_ptr_array_new(),
	};
}

void sm_groups_clear(struct sm_groups *groups)
{
	g_ptr_array_unref(groups->stale);
	g_hash_table_unref(groups->by_mgid);
	g_ptr_array_unref(groups->by_mlid);
}

struct sm_group *sm_group_find(const struct sm_groups *groups, const uint8_t *mgid)
{
	return g_hash_table_lookup(groups->by_mgid, mgid);
}

static struct sm_group *group_at(struct sm_groups *groups, unsigned index)
{
	while (groups->by_mlid->len <= index) {
		struct sm_group *group = g_new0(struct sm_group, 1);

		group->mlid = (uint16_t)(IB_LID_MULTICAST_BASE + groups->by_mlid->len);
		group->members = g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, g_free);
		g_ptr_array_add(groups->by_mlid, group);
	}
	return groups->by_mlid->pdata[index];
}

static struct sm_group *free_mlid(struct sm_groups *groups, unsigned mlid_count)
{
	while (groups->lowest_free < mlid_count && group_at(groups, groups->lowest_free)->exists)
		groups->lowest_free++;
	return groups->lowest_free < mlid_count ? group_at(groups, groups->lowest_free) : NULL;
}

/* The scope and the signature, then the subnet's prefix and a serial number. */
static void invent_mgid(const struct sm_groups *groups, struct umad_sa_mcmember_record *record)
{
	const be64_t prefix = htobe64(IB_GID_PREFIX_DEFAULT);
	const uint8_t head[] = { IB_MGID_FIRST_BYTE,
				 0x10 | bits_get(record->scope_state, MCM_SCOPE),
				 SM_MGID_SIGNATURE >> 8, SM_MGID_SIGNATURE & UINT8_MAX };
	uint32_t serial = be16toh(record->mlid);

	memcpy(record->mgid, head, sizeof(head));
	memcpy(record->mgid + sizeof(head), &prefix, sizeof(prefix));
	do {
		be32_t tail = htobe32(serial++);

		memcpy(record->mgid + sizeof(head) + sizeof(prefix), &tail, sizeof(tail));
	} while (sm_group_find(groups, record->mgid));
}

static void notify(struct sm_groups *groups, const struct sm_group *group, uint16_t trap_number)
{
	sm_notify_of_gid(owner_of(groups, struct sm, groups), trap_number, group->record.mgid);
}

struct sm_group *sm_group_create(struct sm_groups *groups, const struct sm_subnet *subnet,
				 const struct umad_sa_mcmember_record *record)
{
	struct sm_group *group = free_mlid(groups, subnet->mlid_count);

	if (!group)
		return NULL;
	group->exists = true;
	group->record = *record;
	group->record.mlid = htobe16(group->mlid);
	group->record.pkt_life = sa_exactly(SM_PACKET_LIFE);
	if (!record->mgid[0])
		invent_mgid(groups, &group->record);
	group->record.scope_state = bits_of(MCM_SCOPE, group->record.mgid[1]);
	g_hash_table_insert(groups->by_mgid, group->record.mgid, group);
	notify(groups, group, UMAD_SM_MGID_CREATED_TRAP);
	return group;
}

static void mark_stale(struct sm_groups *groups, struct sm_group *group)
{
	if (!group->is_stale)
		g_ptr_array_add(groups->stale, group);
	group->is_stale = true;
}

static void end_if_deserted(struct sm_groups *groups, struct sm_group *group)
{
	if (!group->exists || group->full_members || group->is_permanent)
		return;
	g_hash_table_remove(groups->by_mgid, group->record.mgid);
	g_hash_table_remove_all(group->members);
	group->exists = false;
	notify(groups, group, UMAD_SM_MGID_DESTROYED_TRAP);
	groups->lowest_free =
		MIN(groups->lowest_free, (unsigned)group->mlid - IB_LID_MULTICAST_BASE);
}

struct sm_member *sm_group_member(const struct sm_group *group, uint64_t guid)
{
	return g_hash_table_lookup(group->members, &guid);
}

unsigned sm_group_join_state(const struct sm_group *group, uint64_t guid)
{
	const struct sm_member *member = sm_group_member(group, guid);

	return member ? member->join_state : 0;
}

void sm_group_set_join_state(struct sm_groups *groups, struct sm_group *group, uint64_t guid,
			     unsigned join_state)
{
	unsigned before = sm_group_join_state(group, guid);

	if (join_state == before)
		return;
	group->full_members -= !!(before & SM_JOIN_FULL);
	group->full_members += !!(join_state & SM_JOIN_FULL);
	if (!join_state) {
		g_hash_table_remove(group->members, &guid);
	} else if (before) {
		sm_group_member(group, guid)->join_state = join_state;
	} else {
		struct sm_member *member = g_new(struct sm_member, 1);

		*member = (struct sm_member){ .guid = guid, .join_state = join_state };
		g_hash_table_insert(group->members, &member->guid, member);
	}
	mark_stale(groups, group);
	end_if_deserted(groups, group);
}

/* It counts as permanent until the sweep has shown whether it has a member left. */
void sm_group_restore(struct sm_groups *groups, const struct umad_sa_mcmember_record *record)
{
	if (!lid_is_multicast(be16toh(record->mlid)))
		return;

	struct sm_group *group = group_at(groups, be16toh(record->mlid) - IB_LID_MULTICAST_BASE);
	uint64_t guid = be64toh(((const union ib_gid *)record->portgid)->guid);

	if (!group->exists && !sm_group_find(groups, record->mgid)) {
		group->exists = group->is_permanent = true;
		group->record = *record;
		group->record.scope_state &= MCM_SCOPE;
		group->record.proxy_join = 0;
		memset(group->record.portgid, 0, sizeof(group->record.portgid));
		g_hash_table_insert(groups->by_mgid, group->record.mgid, group);
	}
	if (!guid || !(record->scope_state & MCM_JOIN_STATE) ||
	    group != sm_group_find(groups, record->mgid))
		return;
	sm_group_set_join_state(groups, group, guid, record->scope_state & MCM_JOIN_STATE);
	sm_group_member(group, guid)->is_proxied = record->proxy_join & SM_PROXY_JOIN;
}

/* A port that is back in Init has lost its link in between, and will join again. */
static bool drop_departed(struct sm_group *group, const struct sm_subnet *subnet)
{
	unsigned before = g_hash_table_size(group->members);
	GHashTableIter iterator;
	void *value;

	g_hash_table_iter_init(&iterator, group->members);
	while (g_hash_table_iter_next(&iterator, NULL, &value)) {
		const struct sm_member *member = value;
		const struct sm_port *port = sm_find_port(subnet, member->guid);

		if (port && !port->node->is_switch && sm_port_state(port) > PORT_INIT)
			continue;
		group->full_members -= !!(member->join_state & SM_JOIN_FULL);
		g_hash_table_iter_remove(&iterator);
	}
	return g_hash_table_size(group->members) != before;
}

void sm_groups_follow(struct sm_groups *groups, const struct sm_subnet *subnet, bool has_same_trees)
{
	for (unsigned i = 0; i < groups->by_mlid->len; i++) {
		struct sm_group *group = groups->by_mlid->pdata[i];

		if (drop_departed(group, subnet) || !has_same_trees)
			mark_stale(groups, group);
	}
}

static unsigned at_most(unsigned asked, unsigned available)
{
	return asked ? MIN(asked, available) : available;
}

/* Its MTU and rate follow the subnet's only while nobody depends on them. */
static void provide(struct sm_groups *groups, const struct sm_subnet *subnet, uint16_t pkey,
		    const struct topo_group *plan)
{
	struct sm_group *group = sm_group_find(groups, plan->mgid);
	unsigned mbps = sa_rate_to_mbps(plan->rate_code ? plan->rate_code : TOPO_GROUP_RATE_CODE);
	struct umad_sa_mcmember_record record = {
		.qkey = htobe32(plan->qkey),
		.tclass = plan->traffic_class,
		.pkey = htobe16(pkey | IB_PKEY_FULL_MEMBER),
		.sl_flow_hop = sa_sl_flow_hop(plan->sl, plan->flow_label, 0),
	};

	memcpy(record.mgid, plan->mgid, sizeof(record.mgid));
	if (!group)
		group = sm_group_create(groups, subnet, &record);
	if (!group)
		return;
	group->is_permanent = true;
	if (g_hash_table_size(group->members))
		return;
	group->record.mtu = sa_exactly(at_most(plan->mtu_code, subnet->mtu_code));
	group->record.rate = sa_exactly(sa_rate_from_mbps(MIN(mbps, subnet->rate_mbps)));
}

void sm_groups_provide(struct sm_groups *groups, const struct sm_subnet *subnet,
		       const struct topo_policy *policy)
{
	for (unsigned i = 0; i < groups->by_mlid->len; i++)
		group_at(groups, i)->is_permanent = false;
	for (unsigned i = 0; i < policy->partitions->len; i++) {
		const struct topo_partition *partition = policy->partitions->pdata[i];

		if (partition->has_ipoib)
			provide(groups, subnet, partition->pkey, &partition->broadcast);
		for (unsigned j = 0; j < partition->groups->len; j++)
			provide(groups, subnet, partition->pkey,
				&g_array_index(partition->groups, struct topo_group, j));
	}
	for (unsigned i = 0; i < groups->by_mlid->len; i++)
		end_if_deserted(groups, group_at(groups, i));
}
