/*
 * A queue is stuck if it lacks credit and has not moved between the snapshots, and all the queues
 * whose packets fill the buffer that it needs are stuck too. A circle of those is a deadlock.
 */
#include "control/debug/inquiry.h"
#include "topo/link_layers.h"

struct waiter {
	struct topo_end end;
	unsigned vl;
	bool is_stuck;
	struct waiter *blocker;		 /* one of the queues that it waits for */
	const struct waiter *visited_by; /* the start of the search that came here */
};

static struct waiter *waiter_at(const struct inquiry *inquiry, struct waiter *waiters,
				struct topo_end end, unsigned vl)
{
	return &waiters[snapshot_port_id(inquiry->after, end) * PORT_DATA_VLS + vl];
}

static void mark_still(const struct inquiry *inquiry, struct waiter *waiters)
{
	vitals_foreach(struct port_vitals, port, &inquiry->after->vitals, VITALS_PORTS)
		for (unsigned vl = 0; vl < PORT_DATA_VLS; vl++) {
			struct topo_end end = port->load.end;
			const struct lane_vitals *now = &port->lanes[vl];
			const struct lane_vitals *then =
				&snapshot_port(inquiry->before, end)->lanes[vl];

			if (now->is_starved && then->is_starved && now->fctbs == then->fctbs &&
			    now->head_since_ps == then->head_since_ps)
				*waiter_at(inquiry, waiters, end, vl) =
					(struct waiter){ .end = end, .vl = vl, .is_stuck = true };
		}
}

/* Returns whether it has cleared any. */
static bool clear_hopeful(const struct inquiry *inquiry, struct waiter *waiters)
{
	bool has_cleared = false;

	vitals_foreach(struct queued_flow, flow, &inquiry->after->vitals, VITALS_FLOWS) {
		struct topo_end upstream = topo_peer(
			inquiry->topo, (struct topo_end){ flow->end.node, flow->in_port });

		if (upstream.node == TOPO_NONE || MAX(flow->vl, flow->in_vl) >= PORT_DATA_VLS)
			continue;

		struct waiter *waiter = waiter_at(inquiry, waiters, upstream, flow->in_vl);

		if (!waiter->is_stuck)
			continue;
		waiter->blocker = waiter_at(inquiry, waiters, flow->end, flow->vl);
		waiter->is_stuck = waiter->blocker->is_stuck;
		has_cleared |= !waiter->is_stuck;
	}
	return has_cleared;
}

static void report_circle(struct inquiry *inquiry, const struct waiter *first)
{
	g_autoptr(GString) circle = g_string_new(NULL);
	const struct waiter *waiter = first;
	bool is_ethernet = topo_is_ethernet(inquiry->topo, first->end);

	do
		g_string_append_printf(circle, "%s -> ", inquiry_port(inquiry, waiter->end));
	while ((waiter = waiter->blocker) != first);

	json_t *finding = inquiry_find(
		inquiry, "deadlock",
		"%s %u is in a deadlock: in the %s %s%s, each port waits for a buffer that only the next can empty; see `ibemu routes%s`.",
		is_ethernet ? "Priority" : "VL", first->vl,
		is_ethernet ? "loop of pauses" : "credit loop", circle->str,
		inquiry_port(inquiry, first->end), is_ethernet ? "" : " --verify");

	do
		inquiry_blame_port(inquiry, finding, waiter->end);
	while ((waiter = waiter->blocker) != first);
}

static void search_from(struct inquiry *inquiry, struct waiter *start)
{
	struct waiter *waiter = start;

	for (; waiter && waiter->is_stuck && !waiter->visited_by; waiter = waiter->blocker)
		waiter->visited_by = start;
	if (waiter && waiter->visited_by == start)
		report_circle(inquiry, waiter);
}

void why_check_deadlock(struct inquiry *inquiry)
{
	size_t count = (size_t)inquiry->after->port_count * PORT_DATA_VLS;
	g_autofree struct waiter *waiters = g_new0(struct waiter, count);

	mark_still(inquiry, waiters);
	while (clear_hopeful(inquiry, waiters))
		continue;
	for (size_t i = 0; i < count; i++)
		search_from(inquiry, &waiters[i]);
}
