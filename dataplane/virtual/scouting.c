/* Sends a scout ahead of the events that are about to run; see base/scout.h. */
#include "dataplane/link/scouting.h"

#include "dataplane/virtual/internal.h"

enum {
	/* Enough that the first event's memory has come when the last one's has been asked for. */
	BATCH_EVENTS = 32
};

static void if_idle(struct scout *scout, const void *object, const struct pkt *pkt)
{
	const struct port *port = object;

	if (!((const struct wire *)port->driver_state)->is_busy)
		port_scout_sending(scout, port, pkt);
}

/* Credit matters only to a port that waits for it. */
static void if_waiting(struct scout *scout, const void *object, const struct pkt *pkt)
{
	const struct port *port = object;

	if (!port->queued_vls)
		return;
	port_fetch_state(port);
	scout_fetch(port->driver_state);
	scout_then(scout, if_idle, port, pkt);
}

static void scout_credit(struct scout *scout, const struct event *event)
{
	static const struct pkt on_vl[PORT_DATA_VLS] = {
		{ .vl = 0 }, { .vl = 1 }, { .vl = 2 }, { .vl = 3 },
		{ .vl = 4 }, { .vl = 5 }, { .vl = 6 }, { .vl = 7 },
	};

	scout_fetch(event->port);
	scout_fetch(&event->port->lanes[event->update.vl]);
	scout_then(scout, if_waiting, event->port, &on_vl[event->update.vl]);
}

static void scout_packet(struct scout *scout, const struct event *event, bool needs_tail)
{
	port_fetch(event->port, &event->pkt);
	if (needs_tail)
		scout_fetch(world_buffer_of(&event->pkt));
	scout_then(scout, port_scout_receiving, event->port, &event->pkt);
}

static void scout_sent(struct scout *scout, const struct event *event)
{
	port_fetch_state(event->port);
	scout_then(scout, port_scout_sending, event->port, &event->pkt);
}

void world_scout(struct world *world, struct event_line *line)
{
	struct scout scout;

	scout.count = 0;
	line->scouted = MIN(line->count, BATCH_EVENTS);
	for (unsigned i = 0; i < line->scouted; i++) {
		const struct event *event = event_line_at(line, i);

		scout_fetch(event_line_at(line, BATCH_EVENTS + i));
		if (line->kind == EVENT_FLOW_CONTROL)
			scout_credit(&scout, event);
		else if (line->kind == EVENT_PACKET)
			scout_packet(&scout, event, world->has_mixed_rates);
		else
			scout_sent(&scout, event);
	}
	scout_run(&scout);
}
