/*
 * The bare ring chain: the limit that ibemu is measured against. Processes pass pointers over DPDK
 * rings and sleep when they can do nothing. There are no headers, tables, credits or allocator;
 * the ends only fill each packet and take its CRC.
 *
 *	ring_chain stream PAYLOAD IN_FLIGHT SECONDS	a source, 5 relays and a sink
 *	ring_chain echo ROUND_TRIPS			two polling programs, 7 relays apart
 */
#include <rte_ring.h>
#include <sched.h>
#include <signal.h>
#include <stdalign.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/eventfd.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "dataplane/live/clock.h"
#include "dataplane/live/heap.h"
#include "dataplane/wire/crc.h"

enum {
	SWITCHES = 5,
	STAGES_MAX = SWITCHES + 4,
	BURST = 256,
	HEADERS_SIZE = 28, /* those of a datagram, so that the CRC covers as much as ibemu's */
	PAYLOAD_MAX = 4096,
	HEAP_SIZE = 64 << 20,
};

struct stage {
	alignas(RTE_CACHE_LINE_SIZE) atomic_bool asleep;
	/* Whether it waits for room, which is the only time that its consumer must wake it. */
	atomic_bool is_full;
	int wake_fd;
	struct rte_ring *forth, *back; /* to the next stage, and to the one before */
};

static struct stage *stages;

static void wake(struct stage *stage)
{
	atomic_thread_fence(memory_order_seq_cst);
	if (atomic_load(&stage->asleep) && atomic_exchange(&stage->asleep, false))
		eventfd_write(stage->wake_fd, 1);
}

static void wake_if_full(struct stage *stage)
{
	atomic_thread_fence(memory_order_seq_cst);
	if (atomic_load(&stage->is_full))
		wake(stage);
}

/* Calls `step` for ever. Before it sleeps it says so, and tries once more. */
static G_NORETURN void run_stage(struct stage *stage, bool (*step)(struct stage *stage))
{
	for (eventfd_t count;;) {
		if (step(stage))
			continue;
		atomic_store(&stage->asleep, true);
		if (!step(stage))
			eventfd_read(stage->wake_fd, &count);
		atomic_store(&stage->asleep, false);
	}
}

static unsigned room_ahead(struct stage *stage)
{
	unsigned room = rte_ring_free_count(stage->forth);

	if (atomic_load_explicit(&stage->is_full, memory_order_relaxed) != !room)
		atomic_store(&stage->is_full, !room);
	return MIN(room, BURST);
}

static bool move(struct rte_ring *from, struct rte_ring *to, unsigned limit, struct stage *receiver)
{
	void *packets[BURST];
	unsigned count = rte_ring_sc_dequeue_burst(from, packets, limit, NULL);

	if (count) {
		rte_ring_sp_enqueue_bulk(to, packets, count, NULL);
		wake(receiver);
	}
	return count;
}

static bool relay_stream(struct stage *stage)
{
	if (!move(stage[-1].forth, stage->forth, room_ahead(stage), stage + 1))
		return false;
	wake_if_full(stage - 1);
	return true;
}

static bool relay_echo(struct stage *stage)
{
	return move(stage[-1].forth, stage->forth, 1, stage + 1) ||
	       move(stage[1].back, stage->back, 1, stage - 1);
}

static void start_stage(struct stage *stage, bool (*step)(struct stage *stage))
{
	pid_t pid = fork();

	if (pid < 0)
		g_error("cannot fork");
	if (pid > 0)
		return;
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	run_stage(stage, step);
}

static struct rte_ring *make_ring(unsigned capacity)
{
	struct rte_ring *ring =
		heap_alloc((size_t)rte_ring_get_memsize(rte_align32pow2(capacity + 1)));

	rte_ring_init(ring, "chain", capacity, RING_F_SP_ENQ | RING_F_SC_DEQ | RING_F_EXACT_SZ);
	return ring;
}

static void make_stages(unsigned in_flight)
{
	stages = heap_alloc(STAGES_MAX * sizeof(*stages));
	for (unsigned i = 0; i < STAGES_MAX; i++)
		stages[i] = (struct stage){
			.wake_fd = eventfd(0, 0),
			.forth = make_ring(in_flight),
			.back = make_ring(in_flight),
		};
}

/* Packets stay in order, so a circle of buffers, more than can be in flight, needs no freeing. */
static struct {
	uint8_t *buffers;
	size_t size, stride, count, next;
} circle;

static bool produce(struct stage *stage)
{
	static const uint8_t contents[HEADERS_SIZE + PAYLOAD_MAX] = { 1 };
	unsigned count = room_ahead(stage);
	void *packets[BURST];

	for (unsigned i = 0; i < count; i++) {
		uint8_t *packet = circle.buffers + circle.next * circle.stride;
		uint32_t crc = icrc_extend(0, memcpy(packet, contents, circle.size), circle.size);

		memcpy(packet + circle.size, &crc, sizeof(crc));
		packets[i] = packet;
		circle.next = circle.next + 1 == circle.count ? 0 : circle.next + 1;
	}
	if (count) {
		rte_ring_sp_enqueue_bulk(stage->forth, packets, count, NULL);
		wake(stage + 1);
	}
	return count;
}

static struct {
	uint64_t packets, start_ns, duration_ns;
} sink;

static bool consume(struct stage *stage)
{
	void *packets[BURST];
	unsigned count = rte_ring_sc_dequeue_burst(stage[-1].forth, packets, BURST, NULL);

	if (!count)
		return false;
	wake_if_full(stage - 1);
	for (unsigned i = 0; i < count; i++) {
		uint32_t crc = icrc_extend(0, packets[i], circle.size);

		if (memcmp((uint8_t *)packets[i] + circle.size, &crc, sizeof(crc)) != 0)
			g_error("a packet was damaged");
	}
	sink.packets += count;

	uint64_t elapsed_ns = clock_ns(CLOCK_MONOTONIC) - sink.start_ns;
	double mpps = 1e3 * (double)sink.packets / (double)elapsed_ns;

	if (elapsed_ns < sink.duration_ns)
		return true;
	printf("{\"mpps\": %.3f, \"gbps\": %.3f}\n", mpps,
	       mpps * 8e-3 * (double)(circle.size - HEADERS_SIZE));
	exit(EXIT_SUCCESS);
}

static G_NORETURN void stream(unsigned payload, unsigned in_flight, double seconds)
{
	make_stages(in_flight);
	circle.size = HEADERS_SIZE + MIN(payload, PAYLOAD_MAX);
	circle.stride = RTE_CACHE_LINE_ROUNDUP(circle.size + sizeof(uint32_t));
	circle.count = (size_t)(SWITCHES + 2) * in_flight;
	circle.buffers = heap_alloc(circle.count * circle.stride);
	for (unsigned i = 1; i <= SWITCHES; i++)
		start_stage(&stages[i], relay_stream);
	start_stage(&stages[0], produce);
	sink.start_ns = clock_ns(CLOCK_MONOTONIC);
	sink.duration_ns = (uint64_t)(1e9 * seconds);
	run_stage(&stages[SWITCHES + 1], consume);
}

/* A program that did not yield would keep the relays off its core for a whole time slice. */
static bool reflect(struct stage *stage)
{
	if (!move(stage[-1].forth, stage->back, 1, stage - 1))
		sched_yield();
	return true;
}

static int compare_times(const void *a, const void *b)
{
	return (*(const uint64_t *)a > *(const uint64_t *)b) -
	       (*(const uint64_t *)a < *(const uint64_t *)b);
}

static void echo(unsigned round_trips)
{
	g_autofree uint64_t *times_ns = g_new(uint64_t, round_trips);
	void *packet = NULL;

	make_stages(1);
	for (unsigned i = 1; i < STAGES_MAX; i++)
		start_stage(&stages[i], i == STAGES_MAX - 1 ? reflect : relay_echo);
	for (unsigned trip = 0; trip < round_trips; trip++) {
		uint64_t start_ns = clock_ns(CLOCK_MONOTONIC);

		rte_ring_sp_enqueue(stages[0].forth, packet);
		wake(&stages[1]);
		while (rte_ring_sc_dequeue(stages[1].back, &packet) != 0)
			sched_yield();
		times_ns[trip] = clock_ns(CLOCK_MONOTONIC) - start_ns;
	}
	qsort(times_ns, round_trips, sizeof(*times_ns), compare_times);

	uint64_t median_ns = times_ns[round_trips / 2];

	printf("{\"one_way_us\": %.3f}\n", (double)median_ns / 2e3);
}

static unsigned count_from(const char *text)
{
	return MAX((unsigned)strtoul(text, NULL, 10), 1);
}

int main(int argc, char **argv)
{
	g_autoptr(GError) error = NULL;

	if (!heap_start(HEAP_SIZE, g_get_tmp_dir(), &error))
		g_error("%s", error->message);
	if (argc == 5 && g_str_equal(argv[1], "stream"))
		stream(count_from(argv[2]), count_from(argv[3]), strtod(argv[4], NULL));
	if (argc != 3 || !g_str_equal(argv[1], "echo")) {
		fputs("usage: ring_chain stream PAYLOAD IN_FLIGHT SECONDS | echo ROUND_TRIPS\n",
		      stderr);
		return 2;
	}
	echo(count_from(argv[2]));
	return EXIT_SUCCESS;
}
