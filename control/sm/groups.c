#include "control/sm/internal.h"

enum {
	BROADCAST_QKEY = 0xb1b
};

/* RFC 4391: link-local scope, IPv4's signature, the P_Key, and all ones. */
static const uint8_t broadcast_mgid[16] = { 0xff, 0x12,	       0x40, 0x1b, 0xff,
					    0xff, [12] = 0xff, 0xff, 0xff, 0xff };

static guint hash_mgid(const void *key)
{
	const uint8_t *mgid = key;
	guint hash = 0;

	for (unsigned i = 0; i < sizeof(union ib_gid); i++)
		hash = hash * 257 + mgid[i];
	return hash;
}

static gboolean mgids_equal(const void *a, const void *b)
{
	return gids_equal(a, b);
}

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
		.by_mgid = g_hash_table_new(hash_mgid, mgids_equal),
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

static struct sm_group *free_mlid(struct sm_groups *groups, unsigned mlid_count)
{
	GPtrArray *all = groups->by_mlid;

	while (groups->lowest_free < all->len &&
	       ((struct sm_group *)all->pdata[groups->lowest_free])->exists)
		groups->lowest_free++;
	if (groups->lowest_free >= mlid_count)
		return NULL;
	if (groups->lowest_free == all->len) {
		struct sm_group *group = g_new0(struct sm_group, 1);

		group->mlid = (uint16_t)(IB_LID_MULTICAST_BASE + all->len);
		group->members = g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, g_free);
		g_ptr_array_add(all, group);
	}
	return all->pdata[groups->lowest_free];
}

/* ff1s:a01b, the signature of an MGID that the administrator chose, then the subnet's prefix. */
static void invent_mgid(const struct sm_groups *groups, struct umad_sa_mcmember_record *record)
{
	const be64_t prefix = htobe64(IB_GID_PREFIX_DEFAULT);
	const uint8_t head[] = { IB_MGID_FIRST_BYTE,
				 0x10 | bits_get(record->scope_state, MCM_SCOPE), 0xa0, 0x1b };
	uint32_t serial = be16toh(record->mlid);

	memcpy(record->mgid, head, sizeof(head));
	memcpy(record->mgid + sizeof(head), &prefix, sizeof(prefix));
	do {
		be32_t tail = htobe32(serial++);

		memcpy(record->mgid + sizeof(head) + sizeof(prefix), &tail, sizeof(tail));
	} while (sm_group_find(groups, record->mgid));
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
	if (!group->exists || group->full_members || group == groups->broadcast)
		return;
	g_hash_table_remove(groups->by_mgid, group->record.mgid);
	g_hash_table_remove_all(group->members);
	group->exists = false;
	groups->lowest_free =
		MIN(groups->lowest_free, (unsigned)group->mlid - IB_LID_MULTICAST_BASE);
}

unsigned sm_group_join_state(const struct sm_group *group, uint64_t guid)
{
	const struct sm_member *member = g_hash_table_lookup(group->members, &guid);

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
	g_hash_table_remove(group->members, &guid);
	if (join_state) {
		struct sm_member *member = g_new(struct sm_member, 1);

		*member = (struct sm_member){ guid, join_state };
		g_hash_table_insert(group->members, &member->guid, member);
	}
	mark_stale(groups, group);
	end_if_deserted(groups, group);
}

/* A port that is back in Init has lost its link in between, and will join again. */
static void drop_departed(struct sm_group *group, const struct sm_subnet *subnet)
{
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
}

/* Its MTU and rate follow the subnet's only while nobody depends on them. */
static void keep_broadcast_group(struct sm_groups *groups, const struct sm_subnet *subnet)
{
	struct umad_sa_mcmember_record record = { .qkey = htobe32(BROADCAST_QKEY),
						  .pkey = htobe16(IB_PKEY_DEFAULT) };

	memcpy(record.mgid, broadcast_mgid, sizeof(record.mgid));
	if (!groups->broadcast)
		groups->broadcast = sm_group_create(groups, subnet, &record);
	if (groups->broadcast && !g_hash_table_size(groups->broadcast->members)) {
		groups->broadcast->record.mtu = sa_exactly(subnet->mtu_code);
		groups->broadcast->record.rate = sa_exactly(sa_rate_from_mbps(subnet->rate_mbps));
	}
}

void sm_groups_follow(struct sm_groups *groups, const struct sm_subnet *subnet)
{
	for (unsigned i = 0; i < groups->by_mlid->len; i++) {
		struct sm_group *group = groups->by_mlid->pdata[i];

		drop_departed(group, subnet);
		end_if_deserted(groups, group);
		mark_stale(groups, group);
	}
	keep_broadcast_group(groups, subnet);
}
