#include <glib.h>

#include "dataplane/base/compiler.h"
#include "dataplane/base/rng.h"
#include "dataplane/base/timer.h"
#include "tests/check.h"

enum {
	TIMERS = 100
};

struct probe {
	struct timer timer;
	ps_t when_ps;
	unsigned order;
};

static void fire(struct timer *timer)
{
	owner_of(timer, struct probe, timer)->when_ps = PS_NEVER;
}

static const struct probe *earliest(const struct probe *probes)
{
	const struct probe *first = probes;

	for (const struct probe *each = probes; each < probes + TIMERS; each++)
		if (each->when_ps < first->when_ps ||
		    (each->when_ps == first->when_ps && each->order < first->order))
			first = each;
	return first;
}

static void timers_fire_by_time_and_then_by_start(void **state)
{
	struct timer_heap heap = { 0 };
	struct probe probes[TIMERS];
	struct rng rng = { 1 };

	for (unsigned i = 0; i < TIMERS; i++)
		probes[i] = (struct probe){ .timer.fire = fire, .when_ps = PS_NEVER };
	for (unsigned step = 0; step < 50000; step++) {
		struct probe *probe = &probes[rng_below(&rng, TIMERS)];

		probe->when_ps = rng_below(&rng, 5) ? rng_below(&rng, 30) : PS_NEVER;
		probe->order = step;
		timer_start(&heap, &probe->timer, probe->when_ps);

		const struct probe *first = earliest(probes);

		assert_int_equal(timer_heap_deadline(&heap), first->when_ps);
		if (first->when_ps == PS_NEVER || rng_below(&rng, 4))
			continue;
		timer_heap_fire(&heap);
		assert_int_equal(first->when_ps, PS_NEVER);
		assert_false(timer_is_running(&first->timer));
	}
	timer_heap_clear(&heap);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(timers_fire_by_time_and_then_by_start),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
