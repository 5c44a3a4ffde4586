#include "dataplane/reduce/tree.h"
#include "dataplane/wire/crc.h"

struct reducer *reducer_create(struct node *node)
{
	struct reducer *reducer = g_new0(struct reducer, 1);

	reducer->node = node;
	return reducer;
}

struct tree_buffer *reducer_take_buffer(struct reducer *reducer)
{
	struct tree_buffer *buffer = reducer->spares ?: g_new0(struct tree_buffer, 1);

	reducer->spares = g_steal_pointer(&buffer->next);
	reducer->buffers_in_use++;
	reducer->usage.buffers = MAX(reducer->usage.buffers, reducer->buffers_in_use);
	return buffer;
}

void reducer_return_buffers(struct reducer *reducer, struct tree_buffer *buffer)
{
	for (struct tree_buffer *next; buffer; buffer = next) {
		next = buffer->next;
		buffer->next = reducer->spares;
		reducer->spares = buffer;
		reducer->buffers_in_use--;
	}
}

static void free_entry(struct reducer *reducer, unsigned entry)
{
	g_autofree struct tree *tree = g_steal_pointer(&reducer->trees[entry]);

	if (!tree)
		return;
	tree_stop(tree);
	g_free(tree->children);
	reducer->ids[entry] = 0;
	reducer->usage.trees--;
	while (!reducer->usage.trees && reducer->spares) {
		g_autofree struct tree_buffer *spare = reducer->spares;

		reducer->spares = spare->next;
	}
}

static void free_entries(struct reducer *reducer)
{
	for (unsigned entry = 0; entry < REDUCE_TREES; entry++)
		free_entry(reducer, entry);
}

void reducer_destroy(struct reducer *reducer)
{
	if (reducer)
		free_entries(reducer);
	g_free(reducer);
}

struct reducer_usage reducer_usage(const struct reducer *reducer)
{
	return reducer ? reducer->usage : (struct reducer_usage){ 0 };
}

static void fill_entry(struct reducer *reducer, unsigned entry, const struct reduce_tree_block *set)
{
	struct tree *tree = g_new0(struct tree, 1);

	free_entry(reducer, entry);
	tree->reducer = reducer;
	tree->setup = *set;
	memset(tree->setup.children, 0, sizeof(tree->setup.children));
	tree->child_count = be16toh(set->child_count);
	tree->children = g_new0(struct reduce_neighbor, tree->child_count);
	tree_start(tree);
	reducer->trees[entry] = tree;
	reducer->ids[entry] = set->tree;
	reducer->usage.trees++;
}

static bool is_valid(const struct reducer *reducer, const struct reduce_tree_block *set)
{
	unsigned last_port = reducer->node->identity.port_count;

	for (unsigned i = 0; i < REDUCE_BLOCK_CHILDREN; i++)
		if (set->children[i].port > last_port)
			return false;
	return (set->tree || !set->child_count) &&
	       be16toh(set->child_count) <= REDUCE_CHILDREN_MAX && set->sl < IB_SL_COUNT &&
	       set->parent.port <= last_port;
}

bool reducer_set(struct reducer *reducer, unsigned entry, unsigned block,
		 const struct reduce_tree_block *set)
{
	if (entry >= REDUCE_TREES || !is_valid(reducer, set))
		return false;
	if (!set->child_count) {
		if (!set->tree)
			free_entries(reducer);
		else if (reducer->ids[entry] == set->tree)
			free_entry(reducer, entry);
		return true;
	}
	if (reducer->ids[entry] != set->tree)
		fill_entry(reducer, entry, set);

	struct tree *tree = reducer->trees[entry];
	unsigned first = block * REDUCE_BLOCK_CHILDREN;

	for (unsigned i = 0; i < REDUCE_BLOCK_CHILDREN && first + i < tree->child_count; i++)
		tree->children[first + i] = set->children[i];
	return true;
}

bool reducer_get(const struct reducer *reducer, unsigned entry, unsigned block,
		 struct reduce_tree_block *answer)
{
	const struct tree *tree = entry < REDUCE_TREES ? reducer->trees[entry] : NULL;
	unsigned first = block * REDUCE_BLOCK_CHILDREN;

	if (!tree)
		return entry < REDUCE_TREES;
	*answer = tree->setup;
	for (unsigned i = 0; i < REDUCE_BLOCK_CHILDREN && first + i < tree->child_count; i++)
		answer->children[i] = tree->children[first + i];
	return true;
}

static struct tree *find_tree(const struct reducer *reducer, be32_t id)
{
	for (unsigned entry = 0; entry < REDUCE_TREES; entry++)
		if (reducer->ids[entry] == id)
			return reducer->trees[entry];
	return NULL;
}

/* Several members can share a port, so the queue pair tells them apart. */
static bool is_from(const struct reduce_neighbor *neighbor, const struct port *input,
		    const struct frame *frame)
{
	return neighbor->port == input->number &&
	       be32toh(neighbor->qpn) == deth_source_qpn(datagram_deth(frame));
}

enum drop reducer_receive(struct reducer *reducer, const struct port *input,
			  const struct frame *frame)
{
	struct reduce_message message;
	enum drop drop = reducer ? reduce_parse(&message, frame) : DROP_NO_QP;
	struct tree *tree = drop ? NULL : find_tree(reducer, message.header.tree);

	if (!tree)
		return drop ?: DROP_QP_NOT_READY;
	if (!pkeys_match(be16toh(tree->setup.pkey), be16toh(frame->bth->pkey)))
		return DROP_BAD_PKEY;
	if (message.header.kind == REDUCE_RESULT && is_from(&tree->setup.parent, input, frame))
		return tree_take_result(tree, &message);
	for (unsigned child = 0; child < tree->child_count; child++)
		if (is_from(&tree->children[child], input, frame) &&
		    message.header.kind == REDUCE_CONTRIBUTION)
			return tree_take_contribution(tree, child, &message);
	return DROP_WRONG_PEER;
}

static void write_packet(struct reducer *reducer, const struct pkt *pkt,
			 const struct ud_address *to, const struct slot *slot)
{
	struct port *own = &reducer->node->ports[0];
	const struct ud_source from = { .lid = own->settings.lid,
					.pkey = pkt->pkey,
					.vl = pkt->vl,
					.qpn = REDUCE_QPN,
					.psn = reducer->psn++ };
	uint8_t *payload = datagram_write(pkt->bytes, &from, to, sizeof(slot->header) + slot->size);

	memcpy(payload, &slot->header, sizeof(slot->header));
	memcpy(payload + sizeof(slot->header), slot->sum->numbers, slot->size);
	icrc_write(pkt->bytes, pkt->size);
	own->counters.xmit_packets++;
	own->counters.xmit_words += pkt->size / 4;
}

/* By the tree's own cable, whatever the forwarding table says. */
bool reducer_send(const struct tree *tree, const struct reduce_neighbor *to,
		  const struct slot *slot)
{
	struct node *node = tree->reducer->node;
	struct port *output = &node->ports[to->port];
	const struct ud_address address = { .lid = be16toh(to->lid),
					    .sl = tree->setup.sl,
					    .qpn = be32toh(to->qpn),
					    .qkey = REDUCE_QKEY };
	struct pkt pkt = {
		.size = (uint16_t)datagram_size(&address, sizeof(slot->header) + slot->size),
		.dlid = address.lid,
		.pkey = be16toh(tree->setup.pkey),
		.vl = (uint8_t)port_vl_of(output, 0, address.sl),
		.sl = address.sl,
	};
	enum drop drop = to->port && pkt.vl < output->settings.data_vls
				 ? port_check_output(output, pkt.vl, &pkt)
				 : DROP_NO_VL;

	if (drop) {
		output->counters.drops[drop]++;
		return true;
	}
	if (!node_take_buffer(node, &pkt))
		return false;
	write_packet(tree->reducer, &pkt, &address, slot);
	port_enqueue(output, pkt.vl, &pkt, 1, NULL);
	return true;
}
