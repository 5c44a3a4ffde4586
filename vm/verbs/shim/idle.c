#include "vm/verbs/shim/idle.h"

#include <errno.h>
#include <sched.h>
#include <sys/param.h>
#include <time.h>

#include "vm/verbs/shim/files.h"

enum {
	/* Empty polls between pauses: enough to visit each queue that a progress loop has. */
	ROUND_POLLS = 16,
	/* A slower round has other work between its polls, which a nap would hold up. */
	TIGHT_ROUND_NS = 30000,
	/* How long to yield before the first nap: longer than a round trip on a quiet machine. */
	YIELDING_NS = 300000,
	/* A yield this long has gone to a process that uses up its slices. */
	LOST_SLICE_NS = 1000000,
	/* Then naps come at once for a while, since a thread that is woken need not queue. */
	CROWDED_NS = 50000000,
	/* A nap is a share of the wait so far. It bounds the delay of what ends no nap. */
	NAP_SHARE = 8,
	NAP_MIN_NS = 100000,
	NAP_MAX_NS = 1000000,
};

static __thread struct {
	unsigned empty_polls;
	int64_t since_ns;	/* the end of the first round; 0 before that */
	int64_t round_start_ns; /* the end of the last pause */
	int64_t crowded_until_ns;
	int announced_fd; /* the context that has been told of the next nap, or -1 */
} idle __attribute__((tls_model("initial-exec")));

int64_t idle_now_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * INT64_C(1000000000) + now.tv_nsec;
}

static struct verbs_doorbell *doorbell_of(int fd)
{
	const struct file *file = files_peek(fd);

	return file ? file->doorbell : NULL;
}

static void yield(int64_t start_ns)
{
	sched_yield();
	idle.round_start_ns = idle_now_ns();
	if (idle.round_start_ns - start_ns > LOST_SLICE_NS)
		idle.crowded_until_ns = idle.round_start_ns + CROWDED_NS;
}

static void nap(struct verbs_doorbell *bell, int64_t start_ns)
{
	int64_t share_ns = (start_ns - idle.since_ns) / NAP_SHARE;
	struct timespec limit = { .tv_nsec = MIN(MAX(share_ns, NAP_MIN_NS), NAP_MAX_NS) };

	syscall(SYS_futex, &bell->napping, FUTEX_WAIT, 1, &limit, NULL, 0);
	idle.round_start_ns = idle_now_ns();
}

static bool wants_nap(int64_t time_ns)
{
	return time_ns - idle.since_ns > YIELDING_NS || time_ns < idle.crowded_until_ns;
}

/*
 * A nap is announced a whole round ahead. A completion that came before that is found by the
 * round's polls, and one that comes after it cancels the nap.
 */
static void pause_between_rounds(int fd, struct verbs_doorbell *bell)
{
	int64_t start_ns = idle_now_ns();

	if (!idle.since_ns) {
		idle.since_ns = start_ns;
		idle.announced_fd = -1;
	}
	if (idle.announced_fd == fd && start_ns - idle.round_start_ns < TIGHT_ROUND_NS)
		nap(bell, start_ns);
	else if (idle.announced_fd >= 0 || !wants_nap(start_ns))
		yield(start_ns);
	else
		idle.round_start_ns = start_ns;
	idle.announced_fd = wants_nap(idle.round_start_ns) ? fd : -1;
	if (idle.announced_fd >= 0)
		atomic_store(&bell->napping, 1);
}

void idle_after_empty_poll(int fd)
{
	if (++idle.empty_polls % ROUND_POLLS)
		return;

	struct verbs_doorbell *bell = doorbell_of(fd);
	int saved_errno = errno;

	if (bell)
		pause_between_rounds(fd, bell);
	errno = saved_errno;
}

void idle_end(void)
{
	idle.empty_polls = 0;
	idle.since_ns = 0;
}
