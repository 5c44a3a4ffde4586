/* The packet loop: receive, fire timers, send, wake the neighbours; and sleep when idle. */
#include <errno.h>
#include <sched.h>
#include <sys/eventfd.h>

#include "dataplane/live/clock.h"
#include "dataplane/live/internal.h"

/* A worker that never runs out of packets still looks at its descriptors this often. */
#define POLL_INTERVAL_PS (100 * PS_PER_US)

/* Whatever the ports wanted to send during the pause, they must be asked for again. */
static void follow_clock(struct worker *worker, bool is_stopped)
{
	worker->is_paused = is_stopped;
	for (unsigned i = 0; i < worker->nodes->len; i++)
		node_foreach_port(port, (struct node *)worker->nodes->pdata[i])
			port_wake(port);
}

/* A worker may have read a later time than the one at which another then stopped the clock. */
static void read_clock(struct worker *worker)
{
	struct clock_reading reading = clock_read(worker->setup.clock);

	worker->driver.now_ps = MAX(worker->driver.now_ps, reading.now_ps);
	if (unlikely(reading.is_stopped != worker->is_paused))
		follow_clock(worker, reading.is_stopped);
}

static void answer_doorbell(struct worker *worker)
{
	struct doorbell *doorbell = worker->setup.doorbell;

	for (unsigned word = 0; word < doorbell->word_count; word++) {
		for (uint64_t slots = doorbell_take(doorbell, word); slots; slots &= slots - 1) {
			struct cable_end *end =
				worker->ends[64 * word + (unsigned)__builtin_ctzll(slots)];

			if (end)
				cable_end_receive(end);
		}
	}
}

static void run_pollers(struct worker *worker)
{
	struct poller *poller;

	LIST_FOREACH(poller, &worker->pollers, link)
		poller->poll(poller);
}

static bool pollers_fall_asleep(struct worker *worker)
{
	for (struct poller *poller; (poller = LIST_FIRST(&worker->pollers));) {
		if (!poller->fall_asleep(poller))
			return false;
		worker_stop_polling(poller);
	}
	return true;
}

static void fire_timers(struct driver *driver)
{
	/* A timer that starts itself again at once must not keep the packets waiting. */
	for (unsigned left = timer_heap_count(&driver->timers);
	     left && timer_heap_deadline(&driver->timers) <= driver->now_ps; left--)
		timer_heap_fire(&driver->timers);
}

/* Ports that become ready meanwhile wait for the next turn. */
static void serve_ready_ports(struct worker *worker)
{
	void (*send)(struct cable_end * end) =
		unlikely(worker->is_paused) ? cable_end_send_credit : cable_end_send;
	struct driver *driver = &worker->driver;
	const struct port *last = TAILQ_LAST(&driver->ready, port_list);

	for (struct port *port = NULL; port != last;) {
		port = port_next_ready(driver);
		if (port->driver_state)
			send(port->driver_state);
	}
}

static void wake_neighbours(struct worker *worker)
{
	for (struct neighbour *each = g_steal_pointer(&worker->to_wake); each;
	     each = each->next_to_wake) {
		each->must_wake = false;
		eventfd_write(each->fd, 1);
	}
}

static int wait_for_events(struct worker *worker, ps_t deadline_ps)
{
	ps_t wait_ps = deadline_ps - MIN(deadline_ps, worker->driver.now_ps);
	struct timespec wait = clock_timespec(wait_ps + PS_PER_NS - 1);

	if (deadline_ps == PS_NEVER || !wait_ps)
		return epoll_wait(worker->epoll_fd, worker->events, WORKER_EVENTS,
				  wait_ps ? -1 : 0);

	int count = epoll_pwait2(worker->epoll_fd, worker->events, WORKER_EVENTS, &wait, NULL);

	/* Before Linux 5.11, and in some containers, a wait is whole milliseconds. */
	if (count < 0 && errno != EINTR)
		count = epoll_wait(worker->epoll_fd, worker->events, WORKER_EVENTS,
				   (int)MIN(wait_ps / PS_PER_MS + 1, INT_MAX));
	return count;
}

static void poll_descriptors(struct worker *worker, ps_t deadline_ps)
{
	ps_t before_ps = worker->driver.now_ps;

	scheduling_huddle(&worker->scheduling, linger_is_quiet(&worker->linger, before_ps));
	worker->event_count = wait_for_events(worker, deadline_ps);
	doorbell_wake_up(worker->setup.doorbell);
	read_clock(worker);
	if (deadline_ps)
		linger_note_sleep(&worker->linger, before_ps, worker->driver.now_ps);
	worker->next_poll_ps = worker->driver.now_ps + POLL_INTERVAL_PS;
	for (int i = 0; i < worker->event_count; i++) {
		struct watch *watch = worker->events[i].data.ptr;

		if (watch)
			watch->ready(watch);
	}
}

static void take_turn(struct worker *worker)
{
	struct driver *driver = &worker->driver;

	run_pollers(worker);
	answer_doorbell(worker);
	fire_timers(driver);
	if (!TAILQ_EMPTY(&driver->ready))
		linger_note_work(&worker->linger, driver->now_ps);
	serve_ready_ports(worker);
	wake_neighbours(worker);
	read_clock(worker);
}

static void yield(struct worker *worker)
{
	ps_t before_ps = worker->driver.now_ps;

	scheduling_use_short_slices(&worker->scheduling, false);
	sched_yield();
	read_clock(worker);
	linger_note_yield(&worker->linger, before_ps, worker->driver.now_ps);
	if (worker->has_packet_watches || worker->driver.now_ps >= worker->next_poll_ps)
		poll_descriptors(worker, 0);
}

/* False if there is work after all. */
static bool prepare_to_sleep(struct worker *worker)
{
	scheduling_use_short_slices(&worker->scheduling, true);
	return pollers_fall_asleep(worker) && doorbell_fall_asleep(worker->setup.doorbell);
}

static bool has_work(const struct worker *worker)
{
	return !TAILQ_EMPTY(&worker->driver.ready) || doorbell_is_rung(worker->setup.doorbell);
}

/* No timer comes due while the clock stands, and no time passes between looks at descriptors. */
static void wait_out_pause(struct worker *worker)
{
	bool is_due = timer_heap_deadline(&worker->driver.timers) <= worker->driver.now_ps;

	poll_descriptors(worker,
			 !is_due && !has_work(worker) && prepare_to_sleep(worker) ? PS_NEVER : 0);
}

void worker_run(struct worker *worker)
{
	struct driver *driver = &worker->driver;

	while (!worker->is_stopping) {
		take_turn(worker);

		bool is_idle = !has_work(worker);

		if (unlikely(worker->is_paused))
			wait_out_pause(worker);
		else if (is_idle && linger_is_worthwhile(&worker->linger, driver->now_ps))
			yield(worker);
		else if (is_idle && prepare_to_sleep(worker))
			poll_descriptors(worker, timer_heap_deadline(&driver->timers));
		else if (driver->now_ps >= worker->next_poll_ps)
			poll_descriptors(worker, 0);
	}
}

void worker_intercept(struct worker *worker, struct interceptor *interceptor)
{
	worker->interceptor = interceptor;
}

bool worker_is_paused(const struct worker *worker)
{
	return worker->is_paused;
}

bool worker_pause(struct worker *worker)
{
	bool has_stopped_it = clock_stop(worker->setup.clock);

	read_clock(worker);
	return has_stopped_it;
}

void worker_come_to_rest(struct worker *worker)
{
	read_clock(worker);
	while (worker->is_paused && has_work(worker))
		take_turn(worker);
	wake_neighbours(worker);
}
