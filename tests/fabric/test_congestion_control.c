/* Congestion control: who is marked, who slows down and by how much, and the agent's key. */
#include "dataplane/adapter/throttle.h"
#include "dataplane/switch/marking.h"
#include "tests/fabric/asker.h"
#include "tests/fabric/endpoint.h"
#include "tests/fabric/load.h"
#include "tests/fabric/trial.h"

#define TWO_LEAVES "leaf-spine:leaves=2,spines=1,hosts=8"

/* Seven hosts overload h16. The victim, from h2 to h9, only shares h1's way there. */
#define HOT_SPOT \
	"h2 h9 12M\nh1 h16 4M\nh10 h16 4M\nh11 h16 4M\nh12 h16 4M\nh13 h16 4M\nh14 h16 4M\n" \
	"h15 h16 4M\n"

static struct lab *lab_with(const char *spec, bool congestion_control)
{
	struct lab *lab = lab_create(spec);

	lab_manage(lab, &(struct sm_options){ .policy.congestion_control = congestion_control });
	return lab;
}

static struct trial run_flows(struct lab *lab, const char *text)
{
	return trial_finish(lab, NULL,
			    (struct workload_options){
				    .name = "flows", .flows_text = text, .flows_name = "flows" });
}

static const struct port_counters *counters_at(struct lab *lab, const char *port)
{
	return &lab_port(lab, port)->counters;
}

struct rates {
	unsigned victim_gbps, hot_gbps;
};

static struct rates run_hot_spot(bool congestion_control)
{
	struct lab *lab = lab_with(TWO_LEAVES, congestion_control);
	struct trial trial = run_flows(lab, HOT_SPOT);
	struct rates rates = { 0 };
	ps_t hot_ps = 0;

	for (unsigned i = 0; i < trial.workload->flow_count; i++) {
		const struct flow_result *flow = &trial.results->flows[i];

		if (flow->received_bytes == 12 << 20)
			rates.victim_gbps = (unsigned)results_flow_gbps(flow);
		else
			hot_ps = MAX(hot_ps, flow->ended_ps);
	}
	rates.hot_gbps = (unsigned)workload_gbps(7 * (4 << 20), hot_ps);
	assert_int_equal(trial.results->retries, 0);
	lab_destroy(lab);
	return rates;
}

/* At best the victim has all of its link but h1's seventh, which is 340 Gb/s. */
static void congestion_control_frees_a_victim_flow(void **state)
{
	struct rates without = run_hot_spot(false), with = run_hot_spot(true);

	assert_in_range(without.victim_gbps, 100, 140);
	assert_in_range(with.victim_gbps, 295, 340);
	assert_in_range(with.hot_gbps, 375, 400);
}

static void datagram_flows_that_are_slowed_keep_their_link_busy(void **state)
{
	struct lab *lab = lab_with("single:hosts=5", true);
	const struct port_counters *counters = counters_at(lab, "h5");

	for (const char *const *host = (const char *[]){ "h1", "h2", "h3", "h4", NULL }; *host;
	     host++) {
		uint64_t before = counters->rcv_words;

		load_flow(lab, *host, "h5", 4096, 0, 0);
		lab_run(lab, 200 * PS_PER_US);
		assert_in_range(workload_gbps(4.0 * (double)(counters->rcv_words - before),
					      200 * PS_PER_US),
				380, 400);
	}
	assert_true(counters_at(lab, "h1")->rcv_becn && counters_at(lab, "h4")->rcv_becn);
	lab_destroy(lab);
}

static void only_the_root_marks(void **state)
{
	struct lab *lab = lab_with(TWO_LEAVES, true);

	/* With no increase nobody slows down, so the queues stand. */
	throttle_of(lab_port(lab, "h1"))->setting.sls[0].ccti_increase = 0;
	throttle_of(lab_port(lab, "h10"))->setting.sls[0].ccti_increase = 0;
	marking_of(switch_of(lab_port(lab, "spine1")->node))->rules[2].threshold = 15;
	run_flows(lab, "h1 h16 2M\nh10 h16 4M\n");
	assert_in_range(counters_at(lab, "leaf2:8")->xmit_fecn, 500, 1536);
	assert_int_equal(counters_at(lab, "h16")->rcv_fecn, counters_at(lab, "leaf2:8")->xmit_fecn);
	assert_true(counters_at(lab, "spine1:2")->xmit_wait_ps > 0);
	assert_int_equal(counters_at(lab, "spine1:2")->xmit_fecn, 0);
	assert_true(counters_at(lab, "h1")->rcv_becn > 0);
	lab_destroy(lab);
}

/* The marks on 1,000 datagrams of each of two hosts, which never slow down, for a third. */
static uint64_t marks_under(struct marking_rule rule, unsigned payload)
{
	struct lab *lab = lab_with("single:hosts=3", false);
	struct port *output = lab_port(lab, "sw1:3");

	marking_of(switch_of(output->node))->rules[3] = rule;
	load_flow(lab, "h1", "h3", payload, 0, 1000);
	load_flow(lab, "h2", "h3", payload, 0, 1000);
	lab_settle(lab);

	uint64_t marks = output->counters.xmit_fecn;

	assert_int_equal(counters_at(lab, "h1")->rcv_becn + counters_at(lab, "h2")->rcv_becn,
			 marks);
	assert_int_equal(lab_drops(lab, DROP_NONE), 0);
	lab_destroy(lab);
	return marks;
}

static void the_threshold_rate_and_size_choose_what_is_marked(void **state)
{
	assert_in_range(marks_under((struct marking_rule){ .threshold = 15 }, 4096), 1900, 2000);
	assert_in_range(marks_under((struct marking_rule){ .threshold = 15, .rate = 9 }, 4096), 160,
			240);
	assert_int_equal(marks_under((struct marking_rule){ .threshold = 0 }, 4096), 0);
	assert_int_equal(
		marks_under((struct marking_rule){ .threshold = 15, .packet_blocks = 34 }, 2048),
		0);
}

static void a_port_in_the_victim_mask_marks_without_credit(void **state)
{
	for (unsigned is_masked = 0; is_masked < 2; is_masked++) {
		struct lab *lab = lab_with("single:hosts=2", true);
		struct port *output = lab_port(lab, "sw1:2");

		if (!is_masked)
			marking_of(switch_of(output->node))->victims = (struct ib_port_mask){ 0 };
		port_withhold_credit(lab_port(lab, "h2"), 1);
		load_flow(lab, "h1", "h2", 4096, 0, 100);
		lab_run(lab, PS_PER_MS);
		assert_int_equal(output->counters.xmit_fecn > 0, is_masked);
		lab_destroy(lab);
	}
}

static int ask(struct asker *asker, const char *port, uint16_t attribute, uint64_t key,
	       const void *set, size_t size)
{
	union mad mad;

	mad_init(&mad, UMAD_CLASS_CONG_MGMT, set ? UMAD_METHOD_SET : UMAD_METHOD_GET, attribute);
	mad.cc.key = htobe64(key);
	if (set)
		memcpy(mad.cc.data, set, size);
	return asker_ask(asker, mad, lab_port(asker->lab, port)->settings.lid);
}

/* A packet's time, shifted right by 1 and times 6, is three more of them. */
static void the_table_entry_sets_the_rate(void **state)
{
	struct lab *lab = lab_with("single:hosts=2", false);
	struct asker *asker = asker_open(lab, "h2");
	const struct cc_ca_setting setting = { .control_map = htobe16(1), .sls[0].ccti_min = 1 };
	const struct cc_table_block table = { .ccti_limit = htobe16(1),
					      .entries[1] = htobe16(1 << 14 | 6) };

	assert_int_equal(ask(asker, "h1", CC_ATTR_CA_SETTING, 0, &setting, sizeof(setting)), 0);
	assert_int_equal(ask(asker, "h1", CC_ATTR_TABLE, 0, &table, sizeof(table)), 0);
	assert_in_range(results_flow_gbps(run_flows(lab, "h1 h2 4M\n").results->flows), 98, 100);
	assert_in_range(results_flow_gbps(run_flows(lab, "h1 h2 4M 0 1\n").results->flows), 390,
			400);
	lab_destroy(lab);
}

static void a_lone_flow_is_never_slowed_and_a_slowed_one_recovers(void **state)
{
	struct lab *lab = lab_with(TWO_LEAVES, true);
	struct traffic *slowed = load_flow(lab, "h1", "h3", 4096, 0, 0);

	lab_run(lab, 50 * PS_PER_US);
	assert_int_equal(counters_at(lab, "h3")->rcv_fecn, 0);
	load_flow(lab, "h2", "h3", 4096, 0, 200);
	lab_run(lab, 600 * PS_PER_US);
	assert_true(counters_at(lab, "h1")->rcv_becn > 2);

	uint64_t before = load_received(slowed);

	lab_run(lab, 10 * PS_PER_US);
	assert_in_range(load_received(slowed) - before, 120, 122);
	lab_destroy(lab);
}

static void the_responder_to_a_read_is_slowed_down(void **state)
{
	struct lab *lab = lab_with("single:hosts=3", true);
	struct plain_host *reader = plain_host_open(lab, "h3");
	struct endpoint *ends[2];

	for (unsigned i = 0; i < 2; i++) {
		struct endpoint *far =
			endpoint_open(plain_host_open(lab, i ? "h2" : "h1"), IBV_QPT_RC, 0);

		ends[i] = endpoint_open(reader, IBV_QPT_RC, 0);
		endpoint_connect(ends[i], far, endpoint_defaults());
		endpoint_post_one(ends[i], request_to(far, IBV_WR_RDMA_READ, 0), i << 20, 1 << 20);
	}
	lab_settle(lab);
	expect_send(ends[0], IBV_WC_SUCCESS);
	expect_send(ends[1], IBV_WC_SUCCESS);
	assert_true(counters_at(lab, "h1")->rcv_becn && counters_at(lab, "h2")->rcv_becn);
	assert_int_equal(lab_drops(lab, DROP_NONE), 0);
	lab_destroy(lab);
}

static void the_key_guards_sets_and_bad_values_are_refused(void **state)
{
	struct lab *lab = lab_with("single:hosts=2", true);
	struct asker *asker = asker_open(lab, "h2");
	const struct cc_key_info key = { .key = htobe64(7), .protect = CC_KEY_PROTECT };
	const struct cc_table_block too_long = { .ccti_limit = htobe16(THROTTLE_TABLE_SIZE) };
	const struct cc_switch_setting off = { .control_map = htobe32(CC_HAS_THRESHOLD) };

	assert_int_equal(ask(asker, "h1", CC_ATTR_TABLE, 0, &too_long, sizeof(too_long)),
			 UMAD_STATUS_INVALID_ATTR_VALUE);
	assert_int_equal(ask(asker, "h1", CC_ATTR_SWITCH_SETTING, 0, NULL, 0),
			 UMAD_STATUS_ATTR_NOT_SUPPORTED);
	assert_int_equal(ask(asker, "sw1", CC_ATTR_KEY_INFO, 0, &key, sizeof(key)), 0);
	assert_int_equal(ask(asker, "sw1", CC_ATTR_SWITCH_SETTING, 0, &off, sizeof(off)),
			 ASKER_TIMED_OUT);
	assert_int_equal(ask(asker, "sw1", CC_ATTR_KEY_INFO, 0, NULL, 0), ASKER_TIMED_OUT);
	assert_int_equal(ask(asker, "sw1", CC_ATTR_SWITCH_SETTING, 0, NULL, 0), 0);
	assert_int_equal(((struct cc_switch_setting *)asker->response.cc.data)->threshold, 0x10);
	assert_int_equal(ask(asker, "sw1", CC_ATTR_KEY_INFO, 7, NULL, 0), 0);
	assert_int_equal(be16toh(((struct cc_key_info *)asker->response.cc.data)->violations), 2);
	lab_destroy(lab);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(congestion_control_frees_a_victim_flow),
		cmocka_unit_test(datagram_flows_that_are_slowed_keep_their_link_busy),
		cmocka_unit_test(only_the_root_marks),
		cmocka_unit_test(the_threshold_rate_and_size_choose_what_is_marked),
		cmocka_unit_test(a_port_in_the_victim_mask_marks_without_credit),
		cmocka_unit_test(the_table_entry_sets_the_rate),
		cmocka_unit_test(a_lone_flow_is_never_slowed_and_a_slowed_one_recovers),
		cmocka_unit_test(the_responder_to_a_read_is_slowed_down),
		cmocka_unit_test(the_key_guards_sets_and_bad_values_are_refused),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
