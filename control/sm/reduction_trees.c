/* The trees of reduction groups: built, set, checked after each sweep, and freed. */
#include "control/routing/reduction.h"
#include "control/sm/internal.h"

static_assert(REDUCE_TREES == 64, "a word holds a set of entries");

/* What building needs to know of the subnet, for the length of one step. */
struct site {
	struct sm *sm;
	const struct route_graph *graph;
	struct route_net *net;
	struct route_reduction_load load;
	uint64_t *entries; /* in use, by switch */
};

/* NOLINTBEGIN(bugprone-macro-parentheses): `each` is being declared. */
#define foreach_branch(each, group) \
	for (struct sm_branch *each = (struct sm_branch *)(group)->branches->data; \
	     (each) < (struct sm_branch *)(group)->branches->data + (group)->branches->len; \
	     (each)++)
/* NOLINTEND(bugprone-macro-parentheses) */

static struct reduce_neighbor *child_at(const struct sm_branch *branch, unsigned index)
{
	return &g_array_index(branch->children, struct reduce_neighbor, index);
}

static void clear_branch(void *branch)
{
	g_array_unref(((struct sm_branch *)branch)->children);
}

void sm_reduction_drop_tree(struct sm *sm, struct sm_reduction *group)
{
	if (!group->branches)
		return;
	foreach_branch(branch, group) {
		struct sm_release release = { branch->guid, group->record.tree, branch->entry };

		g_array_append_val(sm->reductions.releases, release);
	}
	g_clear_pointer(&group->branches, g_array_unref);
	sm->reductions.is_due = true;
	sm_wake_soon(sm);
}

static bool leads_to(const struct sm_node *node, const struct reduce_neighbor *neighbor)
{
	const struct sm_port *peer = node->ports[neighbor->port].peer;

	return peer && !peer->node->has_failed && sm_end_port(peer)->lid == be16toh(neighbor->lid);
}

/* A switch that is new to the manager has lost its table, or is about to. */
static bool is_sound(const struct sm *sm, const struct sm_reduction *group)
{
	foreach_branch(branch, group) {
		const struct sm_node *node = sm_find_node(sm->subnet, branch->guid);

		if (!node || node->has_failed || node->ports[0].is_new)
			return false;
		for (unsigned i = 0; i < branch->children->len; i++)
			if (!leads_to(node, child_at(branch, i)))
				return false;
	}
	return true;
}

static bool has_lost_member(const struct sm *sm, struct sm_reduction *group)
{
	for (unsigned rank = 0; rank < group->size; rank++) {
		const struct sm_reducer *member = group->members[rank];
		const struct sm_port *port = member ? sm_find_port(sm->subnet, member->guid) : NULL;

		if (member && (!port || port->lid != member->lid)) {
			group->record.culprit =
				group->record.failure ? group->record.culprit : htobe32(rank);
			return true;
		}
	}
	return false;
}

static void replace_tree(struct sm *sm, struct sm_reduction *group)
{
	g_autofree char *name = g_strescape(group->record.name, NULL);

	if (group->record.state == REDUCE_DRAINING) {
		sm_reduction_fail(sm, group, REDUCE_MEMBER_LEFT);
		return;
	}
	node_log(sm->port->node, "subnet manager: the reduction group \"%s\" needs a new tree",
		 name);
	sm_reduction_gather(sm, group);
}

/* Those of an earlier manager, and those that were freed while the switch was out of reach. */
static void free_stray_trees(struct sm *sm)
{
	static const struct reduce_tree_block every_entry = { 0 };
	const GPtrArray *ends = sm->subnet->end_ports;

	for (unsigned i = 0; i < ends->len; i++) {
		struct sm_port *port = ends->pdata[i];

		if (port->node->is_switch && port->is_new && port->was_managed)
			sm_set(sm, port, SMP_ATTR_REDUCTION_TREE, 0, &every_entry,
			       sizeof(every_entry), NULL);
	}
}

void sm_check_reductions(struct sm *sm)
{
	free_stray_trees(sm);
	for (GList *link = sm->reductions.groups.head; link; link = link->next) {
		struct sm_reduction *group = link->data;

		if (group->was_complete && has_lost_member(sm, group))
			sm_reduction_fail(sm, group, REDUCE_MEMBER_LOST);
		else if (group->branches && !is_sound(sm, group))
			replace_tree(sm, group);
	}
}

static void count_tree(struct site *site, const struct sm_reduction *group)
{
	foreach_branch(branch, group) {
		uint32_t sw = route_graph_find_switch(site->graph, branch->guid);

		if (sw == ROUTE_NO_INDEX)
			continue;
		site->entries[sw] |= UINT64_C(1) << branch->entry;
		if (site->load.switches[sw] != ROUTE_FAR &&
		    ++site->load.switches[sw] == REDUCE_TREES)
			site->load.switches[sw] = ROUTE_FAR;
		site->load.ports[route_port_id(site->graph, sw, branch->parent.port)]++;
		for (unsigned i = 0; i < branch->children->len; i++)
			site->load
				.ports[route_port_id(site->graph, sw, child_at(branch, i)->port)]++;
	}
}

/* As if no group had a tree. */
static void site_open(struct site *site, struct sm *sm)
{
	const struct route_graph *graph = sm->subnet->graph;

	*site = (struct site){
		.sm = sm,
		.graph = graph,
		.net = route_net_new(graph),
		.load = { g_new0(uint32_t, graph->switch_count),
			  g_new0(uint32_t, graph->port_id_count) },
		.entries = g_new0(uint64_t, graph->switch_count),
	};
	for (uint32_t sw = 0; sw < graph->switch_count; sw++)
		if (sm_routed_switch(sm->subnet, sw)->has_failed)
			site->load.switches[sw] = ROUTE_FAR;
}

static void site_close(struct site *site)
{
	route_net_free(site->net);
	g_free(site->load.switches);
	g_free(site->load.ports);
	g_free(site->entries);
}

static struct route_place place_of(const struct site *site, const struct sm_reducer *member)
{
	uint32_t index = route_graph_find_end_port(site->graph, member->guid);

	return index == ROUTE_NO_INDEX ? (struct route_place){ 0 }
				       : site->graph->end_ports[index].peer;
}

static GArray *route_group(const struct site *site, const struct sm_reduction *group)
{
	g_autoptr(GArray) leaves = g_array_new(false, false, sizeof(uint32_t));
	g_autofree bool *is_leaf = g_new0(bool, site->graph->switch_count);

	for (unsigned rank = 0; rank < group->size; rank++) {
		struct route_place place = place_of(site, group->members[rank]);

		if (place.kind != ROUTE_SWITCH)
			return NULL;
		if (!is_leaf[place.index])
			g_array_append_val(leaves, place.index);
		is_leaf[place.index] = true;
	}
	return route_reduction(site->net, &site->load, (uint32_t *)leaves->data, leaves->len);
}

/* Tells a fabric that is full from one that is cut. */
static enum reduce_failure why_no_tree(struct sm *sm, const struct sm_reduction *group)
{
	struct site empty;

	site_open(&empty, sm);

	g_autoptr(GArray) route = route_group(&empty, group);

	site_close(&empty);
	return route ? REDUCE_NO_RESOURCES : REDUCE_NO_TREE;
}

static struct reduce_neighbor neighbor(unsigned port, uint16_t lid, uint32_t qpn)
{
	return (struct reduce_neighbor){ (uint8_t)port, .lid = htobe16(lid), .qpn = htobe32(qpn) };
}

/* Members come first, by rank, and then switches: that is the order in which floats are added. */
static void link_branches(const struct site *site, struct sm_reduction *group, const GArray *route,
			  struct sm_branch **by_switch)
{
	const struct route_switch *switches = site->graph->switches;

	for (unsigned rank = 0; rank < group->size; rank++) {
		struct sm_reducer *member = group->members[rank];
		struct route_place place = place_of(site, member);
		struct reduce_neighbor child = neighbor(place.port, member->lid, member->qpn);

		member->switch_lid = switches[place.index].lid;
		g_array_append_val(by_switch[place.index]->children, child);
	}
	for (unsigned i = 1; i < route->len; i++) {
		struct route_branch at = g_array_index(route, struct route_branch, i);
		struct route_place up = route_peer(site->graph, at.sw, at.parent_port);
		struct reduce_neighbor child = neighbor(up.port, switches[at.sw].lid, REDUCE_QPN);

		by_switch[at.sw]->parent =
			neighbor(at.parent_port, switches[up.index].lid, REDUCE_QPN);
		g_array_append_val(by_switch[up.index]->children, child);
	}
}

/* NULL if a switch would have too many children. */
static GArray *make_branches(const struct site *site, struct sm_reduction *group,
			     const GArray *route)
{
	g_autofree struct sm_branch **by_switch =
		g_new(struct sm_branch *, site->graph->switch_count);
	g_autoptr(GArray) branches = g_array_new(false, true, sizeof(struct sm_branch));

	g_array_set_size(branches, route->len);
	g_array_set_clear_func(branches, clear_branch);
	for (unsigned i = 0; i < route->len; i++) {
		uint32_t sw = g_array_index(route, struct route_branch, i).sw;

		by_switch[sw] = &g_array_index(branches, struct sm_branch, i);
		*by_switch[sw] = (struct sm_branch){
			.guid = site->graph->switches[sw].guid,
			.entry = (uint8_t)__builtin_ctzll(~site->entries[sw]),
			.children = g_array_new(false, false, sizeof(struct reduce_neighbor)),
		};
	}
	link_branches(site, group, route, by_switch);
	for (unsigned i = 0; i < branches->len; i++)
		if (g_array_index(branches, struct sm_branch, i).children->len >
		    REDUCE_CHILDREN_MAX)
			return NULL;
	return g_steal_pointer(&branches);
}

static void set_block(struct sm *sm, uint64_t guid, unsigned entry, unsigned number,
		      const struct reduce_tree_block *block)
{
	struct sm_node *node = sm_find_node(sm->subnet, guid);

	if (node)
		sm_set(sm, &node->ports[0], SMP_ATTR_REDUCTION_TREE,
		       entry << REDUCE_ENTRY_SHIFT | number, block, sizeof(*block), NULL);
}

static void set_branch(struct sm *sm, const struct reduce_record *record,
		       const struct sm_branch *branch)
{
	unsigned count = branch->children->len;

	for (unsigned first = 0; first < count; first += REDUCE_BLOCK_CHILDREN) {
		struct reduce_tree_block block = { .tree = record->tree,
						   .first = record->sequence,
						   .child_count = htobe16((uint16_t)count),
						   .pkey = record->pkey,
						   .sl = record->sl,
						   .parent = branch->parent };

		memcpy(block.children, child_at(branch, first),
		       MIN(count - first, REDUCE_BLOCK_CHILDREN) * sizeof(*block.children));
		set_block(sm, branch->guid, branch->entry, first / REDUCE_BLOCK_CHILDREN, &block);
	}
}

static uint32_t first_chunk_lacked(const struct sm_reduction *group)
{
	uint32_t first = group->members[0]->sequence;

	for (unsigned rank = 1; rank < group->size; rank++)
		if (reduce_is_before(group->members[rank]->sequence, first))
			first = group->members[rank]->sequence;
	return first;
}

static void build(struct site *site, struct sm_reduction *group)
{
	struct sm *sm = site->sm;
	g_autoptr(GArray) route = route_group(site, group);

	group->branches = route ? make_branches(site, group, route) : NULL;
	if (!group->branches) {
		sm_reduction_fail(sm, group, why_no_tree(sm, group));
		return;
	}
	group->is_being_set = true;
	group->record.sequence = htobe32(first_chunk_lacked(group));
	group->record.mtu = htobe16((uint16_t)mtu_from_code(sm->subnet->mtu_code));
	count_tree(site, group);
	foreach_branch(branch, group)
		set_branch(sm, &group->record, branch);
}

static bool wants_tree(const struct sm_reduction *group)
{
	return group->record.state == REDUCE_GATHERING && group->report_count == group->size &&
	       !group->branches;
}

static void build_all(struct sm *sm)
{
	struct site site;

	site_open(&site, sm);
	for (GList *link = sm->reductions.groups.head; link; link = link->next)
		if (((struct sm_reduction *)link->data)->branches)
			count_tree(&site, link->data);
	for (GList *link = sm->reductions.groups.head; link; link = link->next)
		if (wants_tree(link->data))
			build(&site, link->data);
	site_close(&site);
}

void sm_set_reductions(struct sm *sm)
{
	GArray *releases = sm->reductions.releases;

	if (!sm->reductions.is_due)
		return;
	sm->reductions.is_due = false;
	for (unsigned i = 0; i < releases->len; i++) {
		struct sm_release release = g_array_index(releases, struct sm_release, i);

		set_block(sm, release.guid, release.entry, 0,
			  &(struct reduce_tree_block){ .tree = release.tree });
	}
	g_array_set_size(releases, 0);
	build_all(sm);
}

static bool has_failed_switch(const struct sm *sm, const struct sm_reduction *group)
{
	foreach_branch(branch, group)
		if (sm_find_node(sm->subnet, branch->guid)->has_failed)
			return true;
	return false;
}

void sm_answer_reductions(struct sm *sm)
{
	for (GList *link = sm->reductions.groups.head; link; link = link->next) {
		struct sm_reduction *group = link->data;

		if (group->is_being_set && has_failed_switch(sm, group))
			replace_tree(sm, group);
		else if (group->is_being_set)
			sm_reduction_announce(sm, group, REDUCE_READY);
	}
}
