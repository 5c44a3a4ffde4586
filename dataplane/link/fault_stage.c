#include "dataplane/link/fault_stage.h"

#include "dataplane/link/internal.h"

struct delayed {
	struct pkt pkt;
	ps_t due_ps;
	struct fault_verdict verdict;
};

static void delay_head(struct fault_stage *stage, unsigned index)
{
	struct fault_lane *lane = &stage->lanes[index];
	struct delayed *delayed = g_new(struct delayed, 1);
	GList *before = lane->delayed.tail;

	*delayed = (struct delayed){
		.pkt = output_take_head(stage->port, index),
		.due_ps = ps_after(node_now(stage->port->node), lane->verdict.note.delay_ps),
		.verdict = lane->verdict,
	};
	while (before && ((struct delayed *)before->data)->due_ps > delayed->due_ps)
		before = before->prev;
	g_queue_insert_after(&lane->delayed, before, delayed);
	lane->delayed_blocks += flow_blocks(delayed->pkt.size);
	/* An adapter now has room to build the next. */
	port_wake(stage->port);
}

static struct pkt take_delayed(struct fault_lane *lane, struct fault_verdict *verdict)
{
	g_autofree struct delayed *delayed = g_queue_pop_head(&lane->delayed);

	lane->delayed_blocks -= flow_blocks(delayed->pkt.size);
	*verdict = delayed->verdict;
	return delayed->pkt;
}

static ps_t first_due_ps(const struct fault_lane *lane)
{
	return lane->delayed.head ? ((struct delayed *)lane->delayed.head->data)->due_ps : PS_NEVER;
}

/* Like a long cable, a delay has no more than a window under way. False if that stops the lane. */
static bool advance_lane(struct fault_stage *stage, unsigned index)
{
	struct port *port = stage->port;
	struct fault_lane *lane = &stage->lanes[index];
	unsigned vl = lane_vl(index);

	if (!lane->is_judged && first_due_ps(lane) <= node_now(port->node)) {
		output_put_head(port, index, take_delayed(lane, &lane->verdict));
		lane->is_judged = true;
	}
	while (!lane->is_judged && port->lanes[index].queue.count) {
		const struct pkt *head = lane_head(&port->lanes[index]);

		if (lane->delayed_blocks + flow_blocks(head->size) > FLOW_WINDOW_BLOCKS) {
			if (vl != IB_VL_MANAGEMENT)
				return false;
			output_discard(port, index, DROP_VL15_FULL);
			continue;
		}
		lane->verdict = fault_judge(stage, head, vl);
		lane->is_judged = !(lane->verdict.note.effects & NOTE_DELAYED);
		if (!lane->is_judged)
			delay_head(stage, index);
	}
	return true;
}

/*
 * Gives each lane a head that is judged, if it can have one. Such a lane
 * needs no timer: it advances when that head has gone.
 */
static void advance(struct fault_stage *stage)
{
	struct port *port = stage->port;
	ps_t next_ps = PS_NEVER;

	port->jammed_vls = 0;
	for (unsigned index = 0; index < PORT_LANES; index++) {
		if (!advance_lane(stage, index))
			port->jammed_vls |= 1u << index;
		if (!stage->lanes[index].is_judged)
			next_ps = MIN(next_ps, first_due_ps(&stage->lanes[index]));
	}
	timer_start(&port->node->driver->timers, &stage->timer, next_ps);
}

static void on_due(struct timer *timer)
{
	struct fault_stage *stage = owner_of(timer, struct fault_stage, timer);

	advance(stage);
	port_wake(stage->port);
}

static void clear_fault(void *fault)
{
	filter_free(((struct fault *)fault)->filter);
}

struct fault_stage *fault_stage_create(struct port *port)
{
	struct fault_stage *stage = g_new(struct fault_stage, 1);

	*stage = (struct fault_stage){
		.port = port,
		.faults = g_array_new(false, false, sizeof(struct fault)),
		.notes = g_array_new(false, false, sizeof(struct note)),
		.timer.fire = on_due,
	};
	g_array_set_clear_func(stage->faults, clear_fault);
	return stage;
}

void fault_stage_destroy(struct fault_stage *stage)
{
	stage->port->faults = NULL;
	stage->port->jammed_vls = 0;
	node_timer_stop(stage->port->node, &stage->timer);
	g_array_unref(stage->faults);
	g_array_unref(stage->notes);
	g_free(stage);
}

void fault_stage_hurry(struct fault_stage *stage)
{
	for (unsigned index = 0; index < PORT_LANES; index++)
		for (GList *item = stage->lanes[index].delayed.head; item; item = item->next)
			((struct delayed *)item->data)->due_ps = 0;
	node_timer_start(stage->port->node, &stage->timer, 0);
}

static bool has_work_left(const struct fault_stage *stage)
{
	for (const struct fault_lane *lane = stage->lanes; lane < stage->lanes + PORT_LANES; lane++)
		if (lane->delayed.length || (lane->is_judged && lane->verdict.note.effects))
			return true;
	return false;
}

void fault_stage_begin(struct fault_stage *stage)
{
	g_array_set_size(stage->notes, 0);
	if (stage->faults->len || has_work_left(stage))
		advance(stage);
	else
		fault_stage_destroy(stage);
}

void fault_stage_strike(struct fault_stage *stage, struct pkt *pkt)
{
	struct fault_lane *lane = &stage->lanes[lane_index(pkt->vl)];
	struct fault_verdict verdict = lane->verdict;
	struct note *note = &verdict.note;

	lane->is_judged = note->effects & NOTE_DUPLICATED;
	if (lane->is_judged) {
		node_share(stage->port->node, pkt, 1);
		lane->verdict.note = (struct note){ .effects = NOTE_COPY, .fault = note->fault };
	}
	if (note->effects & (NOTE_CORRUPTED | NOTE_BIT_ERRORS) &&
	    !fault_damage(stage->port->node, pkt, &verdict))
		note->effects =
			NOTE_DROPPED | (note->effects & ~(NOTE_CORRUPTED | NOTE_BIT_ERRORS));
	note->marks = pkt->marks;
	g_array_append_vals(stage->notes, note, 1);
	advance(stage);
}

void fault_stage_forget_head(struct fault_stage *stage, unsigned index)
{
	stage->lanes[index].is_judged = false;
	if (stage->lanes[index].delayed.length)
		node_timer_start(stage->port->node, &stage->timer, 0);
}

void fault_stage_discard(struct fault_stage *stage, unsigned index, enum drop drop)
{
	struct fault_verdict verdict;

	while (stage->lanes[index].delayed.length) {
		struct pkt pkt = take_delayed(&stage->lanes[index], &verdict);

		port_drop(stage->port, &pkt, 1, drop);
	}
}

const struct note *fault_note(const struct port *port, unsigned index)
{
	assert(index < port->faults->notes->len);
	return &g_array_index(port->faults->notes, struct note, index);
}

void fault_list_packets(const struct port *port, GArray *pkts)
{
	for (unsigned index = 0; port->faults && index < PORT_LANES; index++)
		for (GList *item = port->faults->lanes[index].delayed.head; item; item = item->next)
			g_array_append_val(pkts, ((struct delayed *)item->data)->pkt);
}
