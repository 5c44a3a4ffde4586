#include "dataplane/live/linger.h"
#include "tests/check.h"

/* Goes idle at `*now_ps`, finds work after `pause_ps`, and says whether it then lingers. */
static bool lingers_after(struct lingering *linger, ps_t *now_ps, ps_t pause_ps)
{
	linger_is_worthwhile(linger, *now_ps);
	*now_ps += pause_ps;
	linger_note_work(linger, *now_ps);
	return linger_is_worthwhile(linger, *now_ps);
}

static void it_lingers_only_after_a_short_pause_and_not_for_long(void **state)
{
	struct lingering linger = { 0 };
	ps_t now_ps = 0;

	assert_false(lingers_after(&linger, &now_ps, 10 * PS_PER_MS));
	assert_true(lingers_after(&linger, &now_ps, 50 * PS_PER_US));
	assert_true(linger_is_worthwhile(&linger, now_ps + LINGER_PS - 1));
	assert_false(linger_is_worthwhile(&linger, now_ps + LINGER_PS));
	assert_false(lingers_after(&linger, &now_ps, 10 * PS_PER_MS));
}

static void a_lone_packet_and_its_reply_start_no_lingering(void **state)
{
	struct lingering linger = { 0 };
	ps_t now_ps = LINGER_LONG_SLEEP_PS;

	linger_note_sleep(&linger, 1, now_ps);
	assert_false(linger_is_quiet(&linger, now_ps));
	linger_note_sleep(&linger, 0, now_ps);
	assert_false(lingers_after(&linger, &now_ps, 50 * PS_PER_US));
	now_ps += LINGER_BRIEF_WORK_PS;
	linger_note_work(&linger, now_ps);
	assert_true(lingers_after(&linger, &now_ps, 50 * PS_PER_US));
}

static void asked_to_poll_it_lingers_that_long_unless_it_meets_a_hog(void **state)
{
	struct lingering linger = { .poll_ps = PS_PER_S };
	ps_t now_ps = 0;

	assert_true(lingers_after(&linger, &now_ps, 10 * PS_PER_S));
	assert_true(linger_is_worthwhile(&linger, now_ps + PS_PER_S - 1));
	assert_false(linger_is_worthwhile(&linger, now_ps + PS_PER_S));
	linger_note_yield(&linger, now_ps, now_ps + LINGER_HOG_PS);
	assert_false(linger_is_worthwhile(&linger, now_ps + LINGER_HOG_PS));
}

static void one_stall_in_a_flow_does_not_make_it_quiet(void **state)
{
	struct lingering linger = { 0 };

	linger_note_sleep(&linger, PS_PER_S, 2 * PS_PER_S);
	assert_false(linger_is_quiet(&linger, 2 * PS_PER_S));
}

static void a_hog_that_stays_costs_ever_fewer_yields(void **state)
{
	struct lingering linger = { 0 };
	ps_t now_ps = 0;
	unsigned yields = 0;

	while (now_ps < 10 * PS_PER_S) {
		if (!lingers_after(&linger, &now_ps, 50 * PS_PER_US))
			continue;
		linger_note_yield(&linger, now_ps, now_ps + 3 * PS_PER_MS);
		now_ps += 3 * PS_PER_MS;
		linger_note_work(&linger, now_ps);
		yields++;
	}
	assert_in_range(yields, 10, 20);

	now_ps += LINGER_BAN_MAX_PS;
	lingers_after(&linger, &now_ps, 0);
	assert_true(lingers_after(&linger, &now_ps, 50 * PS_PER_US));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(it_lingers_only_after_a_short_pause_and_not_for_long),
		cmocka_unit_test(a_lone_packet_and_its_reply_start_no_lingering),
		cmocka_unit_test(asked_to_poll_it_lingers_that_long_unless_it_meets_a_hog),
		cmocka_unit_test(one_stall_in_a_flow_does_not_make_it_quiet),
		cmocka_unit_test(a_hog_that_stays_costs_ever_fewer_yields),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
