#include "dataplane/virtual/internal.h"

/* Scouting pays only in a fabric that outgrows the cache, and when events' waits can overlap. */
enum {
	SCOUT_CABLES_MIN = 512,
	SCOUT_EVENTS_MIN = 4,
};

struct pending_job {
	struct timer timer;
	struct world *world;
	struct job *job;
};

static void run_job(struct timer *timer)
{
	g_autofree struct pending_job *pending = owner_of(timer, struct pending_job, timer);

	pending->world->jobs_pending--;
	pending->job->work(pending->job);
	pending->job->done(pending->job);
}

/* A job takes no fabric time. */
static void job_start(struct node *node, struct job *job)
{
	struct pending_job *pending = g_new(struct pending_job, 1);

	*pending =
		(struct pending_job){ .timer.fire = run_job, .world = world_of(node), .job = job };
	pending->world->jobs_pending++;
	node_timer_start(node, &pending->timer, 0);
}

static void log_event(struct node *node, const char *text)
{
	const struct world_hooks *hooks = &world_of(node)->hooks;

	if (hooks->log)
		hooks->log(hooks->context, node, text);
}

void world_init(struct world *world)
{
	static const struct driver_ops ops = {
		.buffer_take = world_buffer_take,
		.buffer_share = world_buffer_share,
		.buffer_is_shared = world_buffer_is_shared,
		.buffer_release = world_buffer_release,
		.retrain = wire_retrain,
		.job_start = job_start,
		.log = log_event,
	};

	*world = (struct world){
		.driver = { .ops = &ops,
			    .send_ahead_blocks = 1,
			    .slowdown = 1,
			    .hollow_size = PKT_HOLLOW_SIZE },
		.switch_latency_ps = WORLD_SWITCH_LATENCY_PS,
	};
	TAILQ_INIT(&world->driver.ready);
}

void world_clear(struct world *world)
{
	assert(timer_heap_deadline(&world->driver.timers) == PS_NEVER);
	timer_heap_clear(&world->driver.timers);
	agenda_clear(&world->agenda);
	g_slist_free_full(world->slabs, g_aligned_free);
}

static void serve_ready_ports(struct world *world)
{
	while (!TAILQ_EMPTY(&world->driver.ready))
		wire_serve(world, port_next_ready(&world->driver));
}

ps_t world_next_event_ps(struct world *world)
{
	/* A caller may have used a node since the last step. */
	serve_ready_ports(world);

	ps_t timer_ps = timer_heap_deadline(&world->driver.timers);

	return MIN(agenda_deadline(&world->agenda), timer_ps);
}

static void run_event(struct world *world)
{
	struct event_line *line = agenda_first_line(&world->agenda);
	const struct event event = *event_line_at(line, 0);
	enum event_kind kind = line->kind;

	if (!line->scouted && line->count >= SCOUT_EVENTS_MIN &&
	    world->cable_count >= SCOUT_CABLES_MIN)
		world_scout(world, line);
	agenda_pop(&world->agenda);
	wire_handle(world, kind, &event);
}

/* What comes off a cable goes before a timer that is due at the same time. */
bool world_step(struct world *world, ps_t limit_ps)
{
	struct driver *driver = &world->driver;
	ps_t when_ps = world_next_event_ps(world);

	if (when_ps == PS_NEVER || when_ps > limit_ps)
		return false;
	driver->now_ps = MAX(driver->now_ps, when_ps);
	if (when_ps == agenda_deadline(&world->agenda))
		run_event(world);
	else
		timer_heap_fire(&driver->timers);
	serve_ready_ports(world);
	return true;
}

void world_run(struct world *world, ps_t duration_ps)
{
	ps_t end_ps = world->driver.now_ps + duration_ps;

	while (world_step(world, end_ps))
		continue;
	world->driver.now_ps = end_ps;
}

void world_finish_jobs(struct world *world)
{
	while (world->jobs_pending)
		world_step(world, PS_NEVER);
}
