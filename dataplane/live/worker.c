/* Setting up a worker, and the services that it gives its nodes. */
#include <unistd.h>

#include "dataplane/live/clock.h"
#include "dataplane/live/internal.h"

/* A round trip may pass a dozen processes that each wait their turn on a busy core. */
#define STALL_PS (400 * PS_PER_MS)

static uint8_t *buffer_take(struct node *node, unsigned vl, unsigned size)
{
	uint8_t *bytes = pool_take(((const struct adopted *)node->driver_state)->pool, vl, size);

	worker_of(node)->handles += bytes != NULL;
	return bytes;
}

static void buffer_share(struct node *node, const struct pkt *pkt, unsigned copies)
{
	worker_of(node)->handles += copies;
	pool_share(pkt, copies);
}

static void buffer_release(struct node *node, const struct pkt *pkts, unsigned count)
{
	worker_of(node)->handles -= count;
	pool_release(pkts, count);
}

static void log_event(struct node *node, const char *text)
{
	const struct worker_setup *setup = &worker_of(node)->setup;

	setup->log(setup->context, ((const struct adopted *)node->driver_state)->label, text);
}

static bool open_descriptors(struct worker *worker, GError **error)
{
	worker->epoll_fd = epoll_create1(EPOLL_CLOEXEC);
	if (worker->epoll_fd < 0)
		return error_errno(error, "cannot make an epoll descriptor");
	/* Watched by its edges, an eventfd never needs to be read. */
	return worker_watch(worker, worker->setup.doorbell_fd, WATCH_EDGE, NULL, error) &&
	       job_init(worker, error);
}

/*
 * Long bursts save CPU time, but hold up the flows behind them. So the slower the links, the
 * shorter a queue pair's turn, down to the one packet of virtual time.
 */
static unsigned send_ahead_blocks(double slowdown)
{
	static const double slowdown_of_whole_window = 100;

	return (unsigned)CLAMP(FLOW_WINDOW_BLOCKS * slowdown_of_whole_window / MAX(slowdown, 1), 1,
			       FLOW_WINDOW_BLOCKS);
}

struct worker *worker_create(const struct worker_setup *setup, GError **error)
{
	static const struct driver_ops ops = {
		.buffer_take = buffer_take,
		.buffer_share = buffer_share,
		.buffer_is_shared = pool_is_shared,
		.buffer_release = buffer_release,
		.retrain = cable_end_retrain,
		.job_start = job_start,
		.log = log_event,
	};
	g_autofree struct worker *worker = g_new0(struct worker, 1);

	worker->setup = *setup;
	worker->linger.poll_ps = setup->poll_ps;
	if (!open_descriptors(worker, error))
		return NULL;
	worker->driver = (struct driver){
		.ops = &ops,
		.now_ps = clock_read(setup->clock).now_ps,
		.send_ahead_blocks = send_ahead_blocks(setup->slowdown),
		.slowdown = MAX(setup->slowdown, 1),
		.stall_ps = STALL_PS,
	};
	TAILQ_INIT(&worker->driver.ready);
	worker->ends = g_new0(struct cable_end *, worker_slot_count(worker));
	worker->taps = g_new0(GSList *, worker_slot_count(worker));
	worker->nodes = g_ptr_array_new();
	worker->neighbours = g_hash_table_new(NULL, NULL);
	worker_meet(worker, setup->doorbell, setup->doorbell_fd);
	return g_steal_pointer(&worker);
}

struct driver *worker_driver(struct worker *worker)
{
	return &worker->driver;
}

void worker_adopt(struct worker *worker, struct node *node, struct pool *pool, const char *label,
		  unsigned first_slot)
{
	struct adopted adopted = { pool, first_slot, g_strdup(label) };

	assert(node->driver == &worker->driver);
	node->driver_state = g_memdup2(&adopted, sizeof(adopted));
	g_ptr_array_add(worker->nodes, node);
}

void worker_destroy_node(struct node *node)
{
	g_autofree struct adopted *adopted = node->driver_state;

	g_ptr_array_remove(worker_of(node)->nodes, node);
	node_destroy(node);
	g_free(adopted->label);
}

struct worker_census worker_take_census(const struct worker *worker)
{
	struct worker_census census = { .pkts = g_array_new(false, false, sizeof(struct pkt)) };

	for (unsigned i = 0; i < worker->nodes->len; i++)
		node_list_packets(worker->nodes->pdata[i], census.pkts);
	census.is_complete = census.pkts->len == worker->handles;
	for (unsigned slot = 0; slot < worker_slot_count(worker); slot++)
		if (worker->ends[slot])
			cable_end_count(worker->ends[slot], &census);
	return census;
}

void worker_tap(struct worker *worker, unsigned slot, struct tap *tap, unsigned ring,
		unsigned point)
{
	struct tap_point at = { tap, ring, point };

	worker->taps[slot] = g_slist_prepend(worker->taps[slot], g_memdup2(&at, sizeof(at)));
}

void worker_untap(struct worker *worker, const struct tap *tap)
{
	for (GSList **list = worker->taps; list < worker->taps + worker_slot_count(worker); list++)
		for (GSList *item = *list; item; item = item->next)
			if (((const struct tap_point *)item->data)->tap == tap) {
				g_free(item->data);
				*list = g_slist_delete_link(*list, item);
				break;
			}
}

void worker_meet(struct worker *worker, struct doorbell *doorbell, int doorbell_fd)
{
	struct neighbour neighbour = { .doorbell = doorbell, .fd = doorbell_fd };

	if (g_hash_table_contains(worker->neighbours, doorbell))
		close(doorbell_fd);
	else
		g_hash_table_insert(worker->neighbours, doorbell,
				    g_memdup2(&neighbour, sizeof(neighbour)));
}

bool worker_watch(struct worker *worker, int fd, enum watch_mode mode, struct watch *watch,
		  GError **error)
{
	struct epoll_event event = {
		.events = EPOLLIN | (mode != WATCH_LEVEL ? EPOLLET : 0) |
			  (mode == WATCH_BOTH_EDGES ? EPOLLOUT : 0),
		.data.ptr = watch,
	};

	worker->has_packet_watches |= watch && mode != WATCH_LEVEL;
	return epoll_ctl(worker->epoll_fd, EPOLL_CTL_ADD, fd, &event) == 0 ||
	       error_errno(error, "cannot watch a descriptor");
}

void worker_unwatch(struct worker *worker, int fd, const struct watch *watch)
{
	epoll_ctl(worker->epoll_fd, EPOLL_CTL_DEL, fd, NULL);
	/* Its event may be among those that are being handled. */
	for (int i = 0; i < worker->event_count; i++)
		if (worker->events[i].data.ptr == watch)
			worker->events[i].data.ptr = NULL;
}

void worker_poll(struct worker *worker, struct poller *poller)
{
	if (!poller->is_polled)
		LIST_INSERT_HEAD(&worker->pollers, poller, link);
	poller->is_polled = true;
}

void worker_stop_polling(struct poller *poller)
{
	if (poller->is_polled)
		LIST_REMOVE(poller, link);
	poller->is_polled = false;
}

void worker_stop(struct worker *worker)
{
	worker->is_stopping = true;
}
