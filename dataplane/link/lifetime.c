/* Packets that wait too long are discarded: the only way out of a credit loop. */
#include "dataplane/link/internal.h"

/* A stalled VL discards everything for this many head-of-queue lifetimes. */
enum {
	STALL_LIFETIMES = 8
};

static ps_t switch_deadline(const struct port *port, unsigned vl)
{
	const struct queued *head = queue_at(&port->lanes[vl].queue, 0);
	ps_t arrived_ps = head->since_ps + (head->hold ? head->hold->input->credit_loop_ps : 0);

	return ps_after(arrived_ps, port->settings.switch_life_ps);
}

static ps_t hoq_deadline(const struct port *port, unsigned vl)
{
	return ps_after(port->lifetimes->lanes[vl].head_since_ps, port->settings.hoq_life_ps);
}

static void expire_head(struct port *port, unsigned vl)
{
	const struct port_settings *settings = &port->settings;
	struct lane_life *lane = &port->lifetimes->lanes[vl];

	output_discard(port, vl, DROP_HOQ_EXPIRED);
	if (!settings->vl_stall_count || ++lane->expiries_in_a_row < settings->vl_stall_count)
		return;
	lane->expiries_in_a_row = 0;
	lane->stalled_until_ps = node_now(port->node) + STALL_LIFETIMES * settings->hoq_life_ps;
	output_discard_lane(port, vl, DROP_VL_STALLED);
}

static void expire(struct timer *timer)
{
	struct port *port = owner_of(timer, struct lifetimes, expiry)->port;
	ps_t now_ps = node_now(port->node);

	for (unsigned vls = port->queued_vls; vls;) {
		unsigned vl = vls_take_first(&vls);
		const struct lane *lane = &port->lanes[vl];

		while (lane->queue.count && switch_deadline(port, vl) <= now_ps)
			output_discard(port, vl, DROP_SWITCH_EXPIRED);
		if (lane->queue.count && hoq_deadline(port, vl) <= now_ps)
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
	if (timer_is_running(&port->lifetimes->expiry) ||
	    (port->settings.hoq_life_ps == PS_NEVER && port->settings.switch_life_ps == PS_NEVER))
		return;
	for (unsigned vls = port->queued_vls; vls;) {
		unsigned vl = vls_take_first(&vls);
		ps_t lane_ps = MIN(hoq_deadline(port, vl), switch_deadline(port, vl));

		deadline_ps = MIN(deadline_ps, lane_ps);
	}
	timer_start(&port->node->driver->timers, &port->lifetimes->expiry, deadline_ps);
}

static void start_keeping(struct port *port)
{
	port->lifetimes = g_new(struct lifetimes, 1);
	*port->lifetimes = (struct lifetimes){ .port = port, .expiry.fire = expire };
	for (unsigned index = 0; index < PORT_LANES; index++)
		port->lifetimes->lanes[index].head_since_ps = node_now(port->node);
}

void lifetime_clear(struct port *port)
{
	if (port->lifetimes)
		node_timer_stop(port->node, &port->lifetimes->expiry);
	g_clear_pointer(&port->lifetimes, g_free);
}

void port_set_lifetimes(struct port *port, ps_t hoq_life_ps, ps_t switch_life_ps)
{
	port->settings.hoq_life_ps = hoq_life_ps;
	port->settings.switch_life_ps = switch_life_ps;
	if (!port->lifetimes && hoq_life_ps == PS_NEVER && switch_life_ps == PS_NEVER)
		return;
	if (!port->lifetimes)
		start_keeping(port);
	node_timer_stop(port->node, &port->lifetimes->expiry);
	lifetime_watch(port);
}
