/* A port's faults, and which packets they choose. */
#include "dataplane/link/fault_stage.h"
#include "dataplane/node/marks.h"

const char *const fault_action_names[] = {
	[FAULT_DROP] = "drop",	 [FAULT_CORRUPT] = "corrupt",	    [FAULT_DUPLICATE] = "duplicate",
	[FAULT_DELAY] = "delay", [FAULT_BIT_ERRORS] = "bit-errors", [FAULT_STALL] = "stall",
};

enum fault_action fault_action_named(const char *name)
{
	enum fault_action action = 0;

	while (action < FAULT_ACTIONS && !g_str_equal(name, fault_action_names[action]))
		action++;
	return action;
}

static unsigned count_faults(const struct port *port)
{
	return port->faults ? port->faults->faults->len : 0;
}

static struct fault *fault_at(const struct port *port, unsigned index)
{
	return &g_array_index(port->faults->faults, struct fault, index);
}

static void update_stalls(struct port *port)
{
	port->stalled_vls = 0;
	for (unsigned i = 0; i < count_faults(port); i++)
		port->stalled_vls |= fault_at(port, i)->stalled_vls;
	if (port_is_ethernet(port))
		port_announce(port, 0);
	port_wake(port);
}

void fault_add(struct port *port, const struct fault *fault)
{
	if (!port->faults)
		port->faults = fault_stage_create(port);
	g_array_append_vals(port->faults->faults, fault, 1);
	update_stalls(port);
}

const struct fault *fault_find(const struct port *port, unsigned id)
{
	for (unsigned i = 0; i < count_faults(port); i++)
		if (fault_at(port, i)->id == id)
			return fault_at(port, i);
	return NULL;
}

void fault_remove(struct port *port, unsigned id)
{
	const struct fault *fault = fault_find(port, id);

	if (!fault)
		return;
	if (fault->action == FAULT_DELAY)
		fault_stage_hurry(port->faults);
	g_array_remove_index(port->faults->faults, (unsigned)(fault - fault_at(port, 0)));
	update_stalls(port);
}

uint64_t fault_count_hits(const struct port *port, enum fault_action action)
{
	uint64_t sum = 0;

	for (unsigned i = 0; i < count_faults(port); i++)
		if (fault_at(port, i)->action == action)
			sum += fault_at(port, i)->hits;
	return sum;
}

/* A filter sees what a capture of this link would show. */
static bool matches(const struct fault *fault, const struct pkt *pkt)
{
	uint8_t bytes[IB_PACKET_MAX];

	if (fault->action == FAULT_STALL || (pkt->vl == IB_VL_MANAGEMENT && !fault->strikes_vl15))
		return false;
	if (!fault->filter)
		return true;
	marks_show(bytes, pkt);
	return filter_matches(fault->filter, bytes, pkt->size);
}

static bool chooses(struct fault *fault)
{
	return ++fault->packets > fault->skip && (!fault->limit || fault->hits < fault->limit) &&
	       (double)(rng_next(&fault->rng) >> 11) < fault->share * 0x1p53;
}

static void add_strike(struct fault_verdict *verdict, struct fault *fault, const struct pkt *pkt)
{
	static const uint8_t effects[FAULT_ACTIONS] = {
		[FAULT_DROP] = NOTE_DROPPED,	      [FAULT_CORRUPT] = NOTE_CORRUPTED,
		[FAULT_DUPLICATE] = NOTE_DUPLICATED,  [FAULT_DELAY] = NOTE_DELAYED,
		[FAULT_BIT_ERRORS] = NOTE_BIT_ERRORS,
	};
	struct note *note = &verdict->note;

	if (fault->action == FAULT_BIT_ERRORS) {
		unsigned bits =
			fault_draw_wrong_bits(&fault->rng, fault->bit_error_rate, 8u * pkt->size);

		if (!bits)
			return;
		note->wrong_bits += bits;
	}
	fault->hits++;
	verdict->rng.state ^= ~fault->rng.state * (fault->hits | 1);
	note->fault = note->effects ? 0 : fault->id;
	note->effects |= effects[fault->action];
	note->delay_ps = ps_after(note->delay_ps, fault->delay_ps);
}

struct fault_verdict fault_judge(struct fault_stage *stage, const struct pkt *pkt, unsigned vl)
{
	struct fault_verdict verdict = { 0 };
	struct pkt leaving = *pkt;

	leaving.vl = (uint8_t)vl;
	for (unsigned i = 0; i < stage->faults->len; i++) {
		struct fault *fault = fault_at(stage->port, i);

		if (matches(fault, &leaving) && chooses(fault))
			add_strike(&verdict, fault, &leaving);
	}
	return verdict;
}
