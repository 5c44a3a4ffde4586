/*
 * In a loaded fabric, and in any whose processes are its limit, ports wait for credit all the time.
 * What marks a congestion tree is that several stalled hosts share one port, and together get
 * little more than it carries. Those are ratios, so a busy machine does not change them.
 */
#include "control/debug/inquiry.h"

/* Of the time between the snapshots, that a port was without credit. */
#define STALLED_SHARE 0.1
#define BLOCKED_SHARE 0.5
/* Of a host's queued packets, that must be bound through the root for it to be a culprit. */
#define CULPRIT_SHARE 0.4
/* How much more than the root carries its culprits may send: in all, or else each. */
#define SURPLUS_IN_ALL 1.3
#define SURPLUS_EACH (1.0 / 3)
#define NEARLY_AS_LOADED 0.8

enum {
	CULPRITS_OF_INCAST = 2,
	/* Two or three flows to different hosts on one cable are static routing's ordinary luck. */
	CULPRITS_OTHERWISE = 4,
	VICTIMS_MAX = 64,
};

/* The packets from one host to one LID that the snapshots have seen in queues. */
struct flow {
	struct topo_end source, bottleneck;
	uint16_t dlid;
	uint8_t vl;
	unsigned packets;
	bool is_culprit; /* of the tree that is being looked at */
};

struct tree {
	struct inquiry *inquiry;
	GArray *flows;		      /* all of them, by bottleneck and source */
	const unsigned *sent_packets; /* by port id: the sum over a source's flows */
	struct topo_end root;
	bool is_incast;		     /* all flows through the root are for one LID */
	GArray *culprits, *branches; /* of struct topo_end */
	uint8_t *stalled_vls;	     /* by port id */
};

static uint64_t bytes_sent(const struct inquiry *inquiry, struct topo_end end)
{
	uint64_t now = snapshot_port(inquiry->after, end)->load.xmit_bytes;

	return now - MIN(now, snapshot_port(inquiry->before, end)->load.xmit_bytes);
}

static double wait_share(const struct inquiry *inquiry, struct topo_end end)
{
	const struct port_vitals *then = snapshot_port(inquiry->before, end);
	const struct port_vitals *now = snapshot_port(inquiry->after, end);

	if (now->time_ps <= then->time_ps || now->load.wait_ps < then->load.wait_ps)
		return 0;
	return (double)(now->load.wait_ps - then->load.wait_ps) /
	       (double)(now->time_ps - then->time_ps);
}

static double load_of(const struct inquiry *inquiry, struct topo_end end)
{
	return (double)bytes_sent(inquiry, end) / snapshot_port(inquiry->after, end)->load.mbps;
}

/*
 * The last port that is about as loaded as any, and stalls the one before it. Links without a rate
 * hold nothing up, which leaves the last of all.
 */
static struct topo_end find_bottleneck(const struct inquiry *inquiry, const struct path *path)
{
	/* A switch's port 0 has no link. */
	unsigned last = path->count - 1 - !path->ports[path->count - 1].port;
	double highest = 0;

	if (!inquiry->after->is_paced)
		return path->ports[last];
	for (unsigned i = 0; i <= last; i++)
		highest = MAX(highest, load_of(inquiry, path->ports[i]));
	while (last && (load_of(inquiry, path->ports[last]) < NEARLY_AS_LOADED * highest ||
			wait_share(inquiry, path->ports[last - 1]) < STALLED_SHARE))
		last--;
	return path->ports[last];
}

static void add_flows(const struct inquiry *inquiry, const struct snapshot *snapshot, GArray *flows)
{
	vitals_foreach(struct queued_flow, queued, &snapshot->vitals, VITALS_FLOWS) {
		const struct port_vitals *source =
			snapshot_owner(snapshot, queued->end, queued->slid);
		struct path path;

		if (!source || queued->vl >= PORT_DATA_VLS ||
		    snapshot_is_switch(snapshot, source->load.end))
			continue;
		snapshot_walk(inquiry->after, source->load.end, queued->dlid, &path);
		/* Beyond its last queue, a flow has no bottleneck. */
		if (path.end != PATH_ARRIVES && !(path.end == PATH_UNSEEN && snapshot->is_paced))
			continue;

		const struct flow flow = { source->load.end, find_bottleneck(inquiry, &path),
					   queued->dlid,     queued->vl,
					   queued->packets,  false };

		g_array_append_val(flows, flow);
	}
}

static int compare_flows(const void *one, const void *other)
{
	const struct flow *a = one, *b = other;

	return ((int)a->bottleneck.node - (int)b->bottleneck.node)	  ?:
	       ((int)a->bottleneck.port - (int)b->bottleneck.port) ?:
	       ((int)a->source.node - (int)b->source.node)	  ?:
	       ((int)a->source.port - (int)b->source.port)	  ?:
	       (a->dlid - b->dlid)				  ?:
								    a->vl - b->vl;
}

static GArray *list_flows(const struct inquiry *inquiry)
{
	g_autoptr(GArray) seen = g_array_new(false, false, sizeof(struct flow));
	GArray *flows = g_array_new(false, false, sizeof(struct flow));

	add_flows(inquiry, inquiry->before, seen);
	add_flows(inquiry, inquiry->after, seen);
	g_array_sort(seen, compare_flows);
	for (unsigned i = 0; i < seen->len; i++) {
		const struct flow *flow = &g_array_index(seen, struct flow, i);

		if (i && !compare_flows(flow - 1, flow))
			g_array_index(flows, struct flow, flows->len - 1).packets += flow->packets;
		else
			g_array_append_vals(flows, flow, 1);
	}
	return flows;
}

/* Looks at the flows from one source, which start at `first`, and returns their end. */
static struct flow *judge_source(struct tree *tree, struct flow *first, const struct flow *end)
{
	const struct inquiry *inquiry = tree->inquiry;
	struct flow *flow = first;
	unsigned packets = 0;

	for (; flow < end && topo_end_equal(flow->source, first->source); flow++)
		packets += flow->packets;
	if (wait_share(inquiry, first->source) < STALLED_SHARE ||
	    packets < CULPRIT_SHARE *
			      tree->sent_packets[snapshot_port_id(inquiry->after, first->source)])
		return flow;
	g_array_append_val(tree->culprits, first->source);
	while (first < flow)
		first++->is_culprit = true;
	return flow;
}

static bool is_root(const struct tree *tree)
{
	const struct inquiry *inquiry = tree->inquiry;
	bool is_inner = snapshot_is_switch(inquiry->after, topo_peer(inquiry->topo, tree->root));
	unsigned count = tree->culprits->len;
	uint64_t carried = bytes_sent(inquiry, tree->root), sent = 0;

	if (!carried ||
	    count < (is_inner && !tree->is_incast ? CULPRITS_OTHERWISE : CULPRITS_OF_INCAST) ||
	    (is_inner && wait_share(inquiry, tree->root) >= BLOCKED_SHARE))
		return false;
	for (unsigned i = 0; i < count; i++)
		sent += bytes_sent(inquiry, g_array_index(tree->culprits, struct topo_end, i));
	return (double)sent <= MAX(SURPLUS_IN_ALL, SURPLUS_EACH * count) * (double)carried;
}

/* The stalled ports on a culprit's way to the root. */
static void add_branches(struct tree *tree, const struct flow *flow)
{
	const struct snapshot *after = tree->inquiry->after;
	struct path path;

	snapshot_walk(after, flow->source, flow->dlid, &path);
	for (const struct topo_end *port = path.ports; !topo_end_equal(*port, tree->root); port++) {
		uint8_t *vls = &tree->stalled_vls[snapshot_port_id(after, *port)];

		if (wait_share(tree->inquiry, *port) < STALLED_SHARE)
			continue;
		if (!*vls)
			g_array_append_vals(tree->branches, port, 1);
		*vls |= 1u << flow->vl;
	}
	tree->stalled_vls[snapshot_port_id(after, tree->root)] |= 1u << flow->vl;
}

static bool is_victim(const struct tree *tree, const struct flow *flow)
{
	const struct snapshot *after = tree->inquiry->after;
	struct path path;

	snapshot_walk(after, flow->source, flow->dlid, &path);
	for (unsigned i = 0; !flow->is_culprit && i < path.count; i++)
		if (tree->stalled_vls[snapshot_port_id(after, path.ports[i])] >> flow->vl & 1)
			return true;
	return false;
}

/* Fills `rows`, and returns the end of the sentence. */
static const char *describe_victims(const struct tree *tree, json_t *rows)
{
	struct inquiry *inquiry = tree->inquiry;
	g_autoptr(GPtrArray) texts = g_ptr_array_new();

	for (unsigned i = 0; i < tree->flows->len; i++) {
		const struct flow *flow = &g_array_index(tree->flows, struct flow, i);

		if (!is_victim(tree, flow))
			continue;

		const char *source = inquiry_end(inquiry, flow->source);
		const char *destination = inquiry_lid(inquiry, flow->source, flow->dlid);

		g_ptr_array_add(texts,
				(void *)inquiry_text(inquiry, "%s > %s", source, destination));
		if (texts->len <= VICTIMS_MAX)
			json_array_append_new(
				rows, json_pack("{ss ss}", "src", source, "dst", destination));
	}
	if (!texts->len)
		return "no other flow is caught in it";
	return inquiry_text(inquiry, "its victim%s, which only share%s those ports, %s %s",
			    texts->len > 1 ? "s" : "", texts->len > 1 ? "" : "s",
			    texts->len > 1 ? "are" : "is", inquiry_list(inquiry, texts));
}

static const char *list_culprits(const struct tree *tree)
{
	g_autoptr(GPtrArray) names = g_ptr_array_new();

	for (unsigned i = 0; i < tree->culprits->len; i++)
		g_ptr_array_add(names, (void *)inquiry_end(
					       tree->inquiry,
					       g_array_index(tree->culprits, struct topo_end, i)));
	return inquiry_list(tree->inquiry, names);
}

static void report_tree(const struct tree *tree)
{
	struct inquiry *inquiry = tree->inquiry;
	json_t *victims = json_array();
	json_t *finding = inquiry_find(
		inquiry, "congestion",
		"%s, the port to %s, is the root of a congestion tree: %s send through it at once, which stalls %s before it; %s.",
		inquiry_port(inquiry, tree->root),
		inquiry_end(inquiry, topo_peer(inquiry->topo, tree->root)), list_culprits(tree),
		inquiry_count(inquiry, tree->branches->len, "port"),
		describe_victims(tree, victims));

	json_object_set_new(finding, "victims", victims);
	inquiry_blame_port(inquiry, finding, tree->root);
	for (unsigned i = 0; i < tree->branches->len; i++)
		inquiry_blame_port(inquiry, finding,
				   g_array_index(tree->branches, struct topo_end, i));
	for (unsigned i = 0; i < tree->culprits->len; i++)
		inquiry_blame_node(inquiry, finding,
				   g_array_index(tree->culprits, struct topo_end, i).node);
}

/* The flows from `first` to `end` have one bottleneck. */
static void judge_bottleneck(struct tree *tree, struct flow *first, const struct flow *end)
{
	tree->root = first->bottleneck;
	tree->is_incast = true;
	for (const struct flow *flow = first; flow < end; flow++)
		tree->is_incast &= flow->dlid == first->dlid;
	g_array_set_size(tree->culprits, 0);
	g_array_set_size(tree->branches, 0);
	for (struct flow *flow = first; flow < end;)
		flow = judge_source(tree, flow, end);
	if (is_root(tree)) {
		memset(tree->stalled_vls, 0, tree->inquiry->after->port_count);
		for (const struct flow *flow = first; flow < end; flow++)
			if (flow->is_culprit)
				add_branches(tree, flow);
		report_tree(tree);
	}
	while (first < end)
		first++->is_culprit = false;
}

void why_check_congestion(struct inquiry *inquiry)
{
	g_autoptr(GArray) flows = list_flows(inquiry);
	g_autoptr(GArray) culprits = g_array_new(false, false, sizeof(struct topo_end));
	g_autoptr(GArray) branches = g_array_new(false, false, sizeof(struct topo_end));
	g_autofree unsigned *sent_packets = g_new0(unsigned, inquiry->after->port_count);
	g_autofree uint8_t *stalled_vls = g_malloc(inquiry->after->port_count);
	struct tree tree = { inquiry,
			     flows,
			     sent_packets,
			     .culprits = culprits,
			     .branches = branches,
			     .stalled_vls = stalled_vls };
	struct flow *all = (struct flow *)flows->data;

	for (unsigned i = 0; i < flows->len; i++)
		sent_packets[snapshot_port_id(inquiry->after, all[i].source)] += all[i].packets;
	for (unsigned first = 0, end = 0; first < flows->len; first = end) {
		while (end < flows->len &&
		       topo_end_equal(all[end].bottleneck, all[first].bottleneck))
			end++;
		judge_bottleneck(&tree, &all[first], &all[end]);
	}
}
