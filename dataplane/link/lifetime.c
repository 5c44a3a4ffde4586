/* Packets that wait too long are discarded: the only way out of a credit loop. */
#include "dataplane/link/internal.h"

/* A stalled VL discards everything for this many head-of-queue lifetimes. */
enum {
	STALL_LIFETIMES = 8
};

static ps_t switch_deadline(const struct port *port, const struct lane *lane)
{
	return ps_after(queue_at(&lane->queue, 0)->arrived_ps, port->settings.switch_life_ps);
}

static ps_t hoq_deadline(const struct port *port, const struct lane *lane)
{
	return ps_after(lane->head_since_ps, port->settings.hoq_life_ps);
}

static void expire_head(struct port *port, unsigned vl)
{
	const struct port_settings *settings = &port->settings;
	struct lane *lane = &port->lanes[vl];

	output_discard(port, vl, DROP_HOQ_EXPIRED);
	if (!settings->vl_stall_count || ++lane->expiries_in_a_row < settings->vl_stall_count)
		return;
	lane->expiries_in_a_row = 0;
	lane->stalled_until_ps = node_now(port->node) + STALL_LIFETIMES * settings->hoq_life_ps;
	output_discard_lane(port, vl, DROP_VL_STALLED);
}

void lifetime_expire(struct timer *timer)
{
	struct port *port = owner_of(timer, struct port, expiry);
	ps_t now_ps = node_now(port->node);

	for (unsigned vls = port->queued_vls; vls;) {
		unsigned vl = vls_take_first(&vls);
		const struct lane *lane = &port->lanes[vl];

		while (lane->queue.count && switch_deadline(port, lane) <= now_ps)
			output_discard(port, vl, DROP_SWITCH_EXPIRED);
		if (lane->queue.count && hoq_deadline(port, lane) <= now_ps)
			expire_head(port, vl);
	}
	/* A smaller packet may now be at the head, with credit enough. */
	port_wake(port);
	lifetime_watch(port);
}

void lifetime_watch(struct port *port)
{
	ps_t deadline_ps = PS_NEVER;

	/* Deadlines only move later, so a running timer is never too late. */
	if (timer_is_running(&port->expiry) ||
	    (port->settings.hoq_life_ps == PS_NEVER && port->settings.switch_life_ps == PS_NEVER))
		return;
	for (unsigned vls = port->queued_vls; vls;) {
		const struct lane *lane = &port->lanes[vls_take_first(&vls)];
		ps_t lane_ps = MIN(hoq_deadline(port, lane), switch_deadline(port, lane));

		deadline_ps = MIN(deadline_ps, lane_ps);
	}
	timer_start(&port->node->driver->timers, &port->expiry, deadline_ps);
}

void port_set_lifetimes(struct port *port, ps_t hoq_life_ps, ps_t switch_life_ps)
{
	port->settings.hoq_life_ps = hoq_life_ps;
	port->settings.switch_life_ps = switch_life_ps;
	node_timer_stop(port->node, &port->expiry);
	lifetime_watch(port);
}
