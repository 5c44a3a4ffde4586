/*
 * A fabric that has sent nothing for longer than any credit can be on its way has only packets that
 * wait for each other. If they wait in a circle, and no lifetime will discard them, it is for ever.
 */
#include "control/sim/deadlock.h"

#include "control/assembly/nodes.h"

/* Longer than the largest packet takes on the slowest link. */
#define WINDOW_BASE_PS (100 * PS_PER_US)
/* A fabric that waits for a timeout is looked at less and less often. */
#define PERIOD_MAX_PS (100 * PS_PER_MS)

/* The packets that wait to leave a switch by one port and VL. */
struct waiter {
	struct port *port;
	unsigned vl;
};

static bool is_stuck(const struct port *port, unsigned vl)
{
	const struct lane *lane = &port->lanes[vl];

	return lane->queue.count && flow_blocks(lane_head(lane)->size) > lane_credit(lane) &&
	       port->settings.hoq_life_ps == PS_NEVER && port->settings.switch_life_ps == PS_NEVER;
}

static bool holds_buffer(const struct lane *lane, const struct port *input, unsigned vl)
{
	for (unsigned i = 0; i < lane->queue.count; i++) {
		const struct queued *queued = queue_at(&lane->queue, i);

		if (queued->hold && queued->hold->input == input && queued->pkt.vl == vl)
			return true;
	}
	return false;
}

/* Who fills the buffer that `waiter` needs room in. Its port is NULL if nobody stuck does. */
static struct waiter find_blocker(const struct sim_fabric *fabric, struct waiter waiter)
{
	struct topo_end end = virtual_fabric_end(&fabric->virtual, waiter.port);
	const struct port *input = sim_fabric_port(fabric, topo_peer(fabric->topo, end));

	node_foreach_port(port, input->node)
		for (unsigned vl = 0; vl < PORT_DATA_VLS; vl++)
			if (is_stuck(port, vl) && holds_buffer(&port->lanes[vl], input, waiter.vl))
				return (struct waiter){ port, vl };
	return (struct waiter){ 0 };
}

static bool is_same(struct waiter a, struct waiter b)
{
	return a.port == b.port && a.vl == b.vl;
}

/* Follows who waits for whom until it is in a circle, by Floyd's method, or at a dead end. */
static struct waiter find_circle(const struct sim_fabric *fabric, struct waiter slow)
{
	struct waiter fast = slow;

	do {
		for (unsigned step = 0; fast.port && step < 2; step++)
			fast = find_blocker(fabric, fast);
		slow = find_blocker(fabric, slow);
	} while (fast.port && !is_same(fast, slow));
	return fast;
}

static void name_loop(struct sim_watchdog *watchdog, struct waiter first)
{
	struct waiter waiter = first;

	watchdog->loop = g_array_new(false, false, sizeof(struct topo_end));
	do {
		struct topo_end end = virtual_fabric_end(&watchdog->fabric->virtual, waiter.port);

		g_array_append_val(watchdog->loop, end);
		waiter = find_blocker(watchdog->fabric, waiter);
	} while (!is_same(waiter, first));
}

static void look_from(struct sim_watchdog *watchdog, struct port *port)
{
	for (unsigned vl = 0; port->queued_vls && vl < PORT_DATA_VLS && !watchdog->loop; vl++) {
		if (!is_stuck(port, vl))
			continue;

		struct waiter member = find_circle(watchdog->fabric, (struct waiter){ port, vl });

		if (member.port)
			name_loop(watchdog, member);
	}
}

static void look_for_loop(struct sim_watchdog *watchdog)
{
	const struct sim_fabric *fabric = watchdog->fabric;

	for (uint32_t node = 0; node < fabric->topo->node_count && !watchdog->loop; node++)
		if (fabric->topo->nodes[node].type == TOPO_SWITCH)
			node_foreach_port(port, fabric->virtual.nodes[node])
				look_from(watchdog, port);
}

/* Only a packet that moves can close a loop, so one search serves a whole quiet spell. */
static void look(struct timer *timer)
{
	struct sim_watchdog *watchdog = owner_of(timer, struct sim_watchdog, timer);
	uint64_t packet_hops = watchdog->fabric->virtual.world.packet_hops;
	bool is_quiet = packet_hops == watchdog->packet_hops;

	if (is_quiet && watchdog->period_ps == watchdog->window_ps)
		look_for_loop(watchdog);
	watchdog->period_ps =
		is_quiet ? MIN(2 * watchdog->period_ps, PERIOD_MAX_PS) : watchdog->window_ps;
	watchdog->packet_hops = packet_hops;
	if (!watchdog->loop)
		timer_start(sim_fabric_timers(watchdog->fabric), timer,
			    sim_fabric_now(watchdog->fabric) + watchdog->period_ps);
}

void sim_watchdog_start(struct sim_watchdog *watchdog, struct sim_fabric *fabric)
{
	ps_t longest_ps = 0;

	for (uint32_t cable = 0; cable < fabric->topo->cable_count; cable++)
		longest_ps = MAX(longest_ps, assembly_cable_delay_ps(&fabric->topo->cables[cable]));
	*watchdog = (struct sim_watchdog){
		.fabric = fabric,
		.timer.fire = look,
		.window_ps = WINDOW_BASE_PS + 2 * (longest_ps + fabric->settings.switch_latency_ps),
		.packet_hops = UINT64_MAX,
	};
	look(&watchdog->timer);
}

void sim_watchdog_await_verdict(struct sim_watchdog *watchdog)
{
	ps_t limit_ps = sim_fabric_now(watchdog->fabric) + PERIOD_MAX_PS + 2 * watchdog->window_ps;

	while (!watchdog->loop && sim_fabric_step(watchdog->fabric, limit_ps))
		continue;
}

void sim_watchdog_stop(struct sim_watchdog *watchdog)
{
	g_clear_pointer(&watchdog->loop, g_array_unref);
	timer_stop(sim_fabric_timers(watchdog->fabric), &watchdog->timer);
}
