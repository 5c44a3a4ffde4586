/* The hop pointer of a directed route, and the codes for rates and lifetimes. */
#include "dataplane/agent/directed.h"
#include "dataplane/wire/sa.h"
#include "dataplane/wire/smp.h"
#include "tests/check.h"

static union mad route_of(uint8_t hop_count, uint8_t hop_pointer)
{
	union mad mad;

	mad_init(&mad, UMAD_CLASS_SUBN_DIRECTED_ROUTE, UMAD_METHOD_GET, UMAD_SM_ATTR_NODE_INFO);
	mad.smp.dr_slid = mad.smp.dr_dlid = htobe16(IB_LID_PERMISSIVE);
	mad.smp.hop_cnt = hop_count;
	mad.smp.hop_ptr = hop_pointer;
	return mad;
}

static void expect_port(struct directed_step step, unsigned port)
{
	assert_int_equal(step.way, DIRECTED_BY_PORT);
	assert_int_equal(step.port, port);
}

static void response_retraces_the_ports_that_the_request_came_in_by(void **state)
{
	union mad mad = route_of(2, 0);

	mad.smp.initial_path[1] = 1;
	mad.smp.initial_path[2] = 7;
	expect_port(directed_depart(&mad.smp, IB_LID_PERMISSIVE), 1);
	expect_port(directed_arrive(&mad.smp, 3), 7);
	assert_int_equal(directed_arrive(&mad.smp, 2).way, DIRECTED_HERE);
	assert_int_equal(mad.smp.hop_ptr, 3);

	mad_make_response(&mad, 0);
	expect_port(directed_depart(&mad.smp, IB_LID_PERMISSIVE), 2);
	expect_port(directed_arrive(&mad.smp, 7), 3);
	assert_int_equal(directed_arrive(&mad.smp, 1).way, DIRECTED_HERE);
	assert_int_equal(mad.smp.hop_ptr, 0);
}

static void pointer_or_count_out_of_range_is_discarded(void **state)
{
	for (unsigned count = 0; count <= UINT8_MAX; count++)
		for (unsigned pointer = 0; pointer <= UINT8_MAX; pointer++) {
			union mad mad = route_of((uint8_t)count, (uint8_t)pointer);

			assert_int_equal(directed_arrive(&mad.smp, 1).way == DIRECTED_DISCARD,
					 count > 63 || pointer > count + 1);
		}
}

static void rates_round_down_and_lifetimes_up(void **state)
{
	assert_int_equal(sa_rate_from_mbps(400000), 21);
	assert_int_equal(sa_rate_to_mbps(sa_rate_from_mbps(39999)), 30000);
	assert_int_equal(sa_rate_to_mbps(sa_rate_from_mbps(2400000)), 1200000);
	assert_int_equal(lifetime_to_code(4096 * PS_PER_NS), 0);
	assert_int_equal(lifetime_to_code(4097 * PS_PER_NS), 1);
	assert_int_equal(lifetime_to_code(60 * PS_PER_S), 19);
	assert_int_equal(lifetime_from_code(lifetime_to_code(PS_NEVER)), PS_NEVER);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(response_retraces_the_ports_that_the_request_came_in_by),
		cmocka_unit_test(pointer_or_count_out_of_range_is_discarded),
		cmocka_unit_test(rates_round_down_and_lifetimes_up),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
