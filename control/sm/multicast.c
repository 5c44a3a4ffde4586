/*
 * Multicast tables. Joins and leaves that come while one update is under way all go into the next,
 * and none is answered before the switches have it.
 */
#include "control/routing/multicast.h"
#include "control/sm/internal.h"

enum {
	ANSWERS_MAX = 1 << 16
};

/* What a switch holds for 32 MLIDs. */
struct mft_block {
	uint16_t unsent; /* a set of positions */
	struct ib_mft_block positions[];
};

struct unsent_block {
	struct sm_node *node;
	unsigned number;
};

struct answer {
	struct mad_request request;
	struct sm *sm;
	GList link;
};

static unsigned position_count(const struct sm_node *node)
{
	return node->port_count / SMP_MFT_POSITION_PORTS + 1u;
}

static void mark_unsent(GArray *unsent, struct sm_node *node, unsigned number, unsigned positions)
{
	struct mft_block *block = node->mft->pdata[number];
	struct unsent_block entry = { node, number };

	if (!block->unsent)
		g_array_append_val(unsent, entry);
	block->unsent |= positions;
}

/* A block is sent whole the first time, to wipe what an earlier manager may have left in it. */
static void add_block(GArray *unsent, struct sm_node *node, unsigned number)
{
	if (number >= node->mft->len)
		g_ptr_array_set_size(node->mft, (int)number + 1);
	node->mft->pdata[number] = g_malloc0(sizeof(struct mft_block) +
					     position_count(node) * sizeof(struct ib_mft_block));
	mark_unsent(unsent, node, number, (1u << position_count(node)) - 1);
}

static void write_entry(GArray *unsent, struct sm_node *node, uint16_t mlid,
			const struct port_mask *mask)
{
	unsigned number = (mlid - IB_LID_MULTICAST_BASE) / SMP_MFT_BLOCK;

	if (number >= node->mft->len || !node->mft->pdata[number]) {
		if (port_mask_is_empty(mask))
			return;
		add_block(unsent, node, number);
	}

	struct mft_block *block = node->mft->pdata[number];

	for (unsigned position = 0; position < position_count(node); position++) {
		struct ib_mft_block *held = &block->positions[position];
		be16_t ports = htobe16(port_mask_position(mask, position * SMP_MFT_POSITION_PORTS));

		if (held->masks[mlid % SMP_MFT_BLOCK] != ports)
			mark_unsent(unsent, node, number, 1u << position);
		held->masks[mlid % SMP_MFT_BLOCK] = ports;
	}
}

static struct port_mask *route_group(const struct sm_subnet *subnet, const struct sm_group *group)
{
	g_autofree struct route_member *members =
		g_new(struct route_member, g_hash_table_size(group->members));
	size_t count = 0;
	GHashTableIter iterator;
	void *value;

	g_hash_table_iter_init(&iterator, group->members);
	while (g_hash_table_iter_next(&iterator, NULL, &value)) {
		const struct sm_member *member = value;

		members[count++] = (struct route_member){
			.end_port = sm_find_port(subnet, member->guid)->route_index,
			.receives = member->join_state & SM_JOIN_RECEIVES,
		};
	}
	return route_multicast(subnet->graph, subnet->plan, group->mlid, members, count);
}

static void write_group(GArray *unsent, const struct sm_subnet *subnet, struct sm_group *group)
{
	g_autofree struct port_mask *masks = route_group(subnet, group);

	for (uint32_t index = 0; index < subnet->graph->switch_count; index++)
		write_entry(unsent, sm_routed_switch(subnet, index), group->mlid, &masks[index]);
	group->is_stale = false;
}

static void send_block(struct sm *sm, struct unsent_block entry)
{
	struct mft_block *block = entry.node->mft->pdata[entry.number];

	for (unsigned position = 0; position < position_count(entry.node); position++)
		if (block->unsent & 1u << position)
			sm_set(sm, &entry.node->ports[0], UMAD_SM_ATTR_MCAST_FT,
			       position << SMP_MFT_POSITION_SHIFT | entry.number,
			       &block->positions[position], sizeof(struct ib_mft_block), NULL);
	block->unsent = 0;
}

void sm_set_multicast(struct sm *sm)
{
	g_autoptr(GArray) unsent = g_array_new(false, false, sizeof(struct unsent_block));
	GPtrArray *stale = sm->groups.stale;

	for (GList *link; (link = g_queue_pop_head_link(&sm->answers_waiting));)
		g_queue_push_tail_link(&sm->answers_covered, link);
	for (unsigned i = 0; i < stale->len; i++)
		write_group(unsent, sm->subnet, stale->pdata[i]);
	g_ptr_array_set_size(stale, 0);
	for (unsigned i = 0; i < unsent->len; i++)
		send_block(sm, g_array_index(unsent, struct unsent_block, i));
}

/* After a failed update the answers wait for a sweep, which routes around what failed. */
void sm_answer_members(struct sm *sm)
{
	if (sm->failure && !sm->is_sweeping) {
		sm_sweep(sm);
		return;
	}
	for (GList *link; (link = g_queue_pop_head_link(&sm->answers_covered));) {
		g_queue_push_tail_link(&sm->answers_leaving, link);
		mad_request_start(&sm->client, &owner_of(link, struct answer, link)->request);
	}
}

static void on_sent(struct mad_request *request, const struct mad_message *response)
{
	struct answer *answer = owner_of(request, struct answer, request);

	g_queue_unlink(&answer->sm->answers_leaving, &answer->link);
	g_free(answer);
}

bool sm_can_hold_answer(const struct sm *sm)
{
	return sm->answers_waiting.length + sm->answers_covered.length +
		       sm->answers_leaving.length <
	       ANSWERS_MAX;
}

void sm_hold_answer(struct sm *sm, const struct mad_message *response)
{
	struct answer *answer = g_new(struct answer, 1);

	*answer = (struct answer){ .request = { .message = *response, .done = on_sent }, .sm = sm };
	sm->election.activity++;
	g_queue_push_tail_link(&sm->answers_waiting, &answer->link);
	sm_wake_soon(sm);
}

static void free_queue(GQueue *queue)
{
	for (GList *link; (link = g_queue_pop_head_link(queue));) {
		struct answer *answer = owner_of(link, struct answer, link);

		mad_request_cancel(&answer->request);
		g_free(answer);
	}
}

void sm_free_answers(struct sm *sm)
{
	free_queue(&sm->answers_waiting);
	free_queue(&sm->answers_covered);
	free_queue(&sm->answers_leaving);
}
