/* Sends a scout ahead of the events that are about to run; see base/scout.h. */
#include "dataplane/link/scouting.h"

#include "dataplane/virtual/internal.h"

enum {
	/* Enough that the first event's memory has come when the last one's has been asked for. */
	BATCH_EVENTS = 48
};

/* Credit matters only to a port that waits for it, with its cable idle. */
static void if_idle(struct scout *scout, const void *object, const struct pkt *pkt)
{
	const struct port *port = object;

	if (((const struct wire *)port->driver_state)->is_busy)
		return;
	port_fetch(port, pkt);
	scout_then(scout, port_scout_sending, port, pkt);
}

static void if_waiting(struct scout *scout, const void *object, const struct pkt *pkt)
{
	const struct port *port = object;

	if (!port->queued_vls)
		return;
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

void world_scout(struct world *world, struct event_line *line)
{
	unsigned count = MIN(line->count, BATCH_EVENTS);
	struct scout scout;

	scout.count = 0;
	for (unsigned i = 0; i < count; i++) {
		const struct event *event = event_line_at(line, i);

		/* The next batch, and the places that new events will take. */
		scout_fetch(event_line_at(line, BATCH_EVENTS + i));
		scout_fetch(event_line_at(line, line->count + BATCH_EVENTS + i));
		if (line->kind == EVENT_FLOW_CONTROL) {
			scout_credit(&scout, event);
			continue;
		}
		port_fetch(event->port, &event->pkt);
		if (world->has_mixed_rates && line->kind == EVENT_PACKET)
			scout_fetch(world_buffer_of(&event->pkt));
		scout_then(&scout,
			   line->kind == EVENT_PACKET ? port_scout_receiving : port_scout_sending,
			   event->port, &event->pkt);
	}
	scout_run(&scout);
	line->scouted = count;
}
