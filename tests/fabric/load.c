#include "tests/fabric/load.h"

struct traffic *load_open(struct lab *lab, const char *port)
{
	struct traffic *traffic = traffic_open(lab_port(lab, port));

	assert_non_null(traffic);
	lab_own(lab, traffic, (GDestroyNotify)traffic_close);
	return traffic;
}

struct traffic *load_flow(struct lab *lab, const char *from, const char *to, unsigned payload,
			  unsigned sl, uint64_t count)
{
	struct traffic *receiver = load_open(lab, to);
	const struct traffic_target target = traffic_address(receiver);
	const struct traffic_plan plan = {
		.targets = &target,
		.target_count = 1,
		.message_size = payload,
		.mtu = IB_MTU_MAX,
		.message_count = count,
		.duration_ps = PS_NEVER,
		.sl = (uint8_t)sl,
	};

	traffic_start(load_open(lab, from), &plan);
	return receiver;
}
