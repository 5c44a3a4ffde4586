/* Adaptive routing: what it gains, what stays static, and what the manager sends. */
#include "dataplane/switch/adaptive.h"
#include "dataplane/transport/reorder.h"
#include "tests/fabric/asker.h"
#include "tests/fabric/endpoint.h"
#include "tests/fabric/load.h"
#include "tests/fabric/trial.h"

#define TWO_WAYS "leaf-spine:leaves=2,spines=2,hosts=1"

static const struct sm_options adaptive = { .policy.adaptive = true };

static struct lab *lab_with(const char *spec, const struct sm_options *options)
{
	struct lab *lab = lab_create(spec);

	lab_manage(lab, options);
	return lab;
}

/* The mean rate of the flows of random bisections, as a percentage of the links' 400 Gb/s. */
static unsigned bisection_percent(const char *spec, const struct sm_options *options,
				  unsigned seeds)
{
	struct lab *lab = lab_with(spec, options);
	double sum = 0;

	for (unsigned seed = 0; seed < seeds; seed++) {
		struct trial trial =
			trial_finish(lab, NULL,
				     (struct workload_options){
					     .name = "bisection", .size = 1 << 20, .seed = seed });

		for (unsigned i = 0; i < trial.workload->flow_count; i++)
			sum += results_flow_gbps(&trial.results->flows[i]) /
			       trial.workload->flow_count;
		assert_int_equal(trial.results->retries, 0);
	}
	assert_int_equal(lab_drops(lab, DROP_NONE), 0);
	lab_destroy(lab);
	return (unsigned)(sum / seeds / 4);
}

/* Hoefler, Schneider and Lumsdaine (2008) found 55 to 60% on real clusters. */
static void static_routes_lose_much_of_the_bisection(void **state)
{
	assert_in_range(bisection_percent("fat-tree:k=8", NULL, 3), 55, 65);
}

static void adaptive_routing_recovers_nine_tenths_of_line_rate(void **state)
{
	assert_in_range(bisection_percent("fat-tree:k=8", &adaptive, 2), 90, 100);
	assert_in_range(bisection_percent("leaf-spine:leaves=8,spines=4,hosts=4", &adaptive, 2), 90,
			100);
}

static uint64_t sent_by(struct lab *lab, const char *port)
{
	return lab_port(lab, port)->counters.xmit_packets;
}

static struct couple adaptive_couple(const char *spec, enum ibv_qp_type type)
{
	struct lab *lab = lab_create(spec);
	struct ibv_qp_attr attributes = endpoint_defaults();

	lab->topo->sm.policy.adaptive = true;
	attributes.path_mtu = IBV_MTU_4096;
	return couple_in(lab, type, attributes);
}

static void write_packets(const struct couple *c, uint32_t count)
{
	endpoint_post_one(c->a, request_to(c->b, IBV_WR_RDMA_WRITE, 0), 0, count * IB_MTU_MAX);
}

static void expect_written(const struct couple *c, uint32_t count)
{
	lab_settle(c->lab);
	expect_send(c->a, IBV_WC_SUCCESS);
	assert_memory_equal(c->a_ram, c->b_ram, (size_t)count * IB_MTU_MAX);
}

/* How many of 1,000 packets leave leaf1 by the less used of its two uplinks, in hundreds. */
static uint64_t hundreds_on_lesser_way(struct lab *lab)
{
	lab_settle(lab);

	uint64_t lesser = MIN(sent_by(lab, "leaf1:2"), sent_by(lab, "leaf1:3"));

	assert_true(sent_by(lab, "leaf1:2") + sent_by(lab, "leaf1:3") >= 1000);
	lab_destroy(lab);
	return lesser / 100;
}

static void only_rc_is_spread(void **state)
{
	struct couple rc = adaptive_couple(TWO_WAYS, IBV_QPT_RC);
	struct couple uc = adaptive_couple(TWO_WAYS, IBV_QPT_UC);
	struct lab *ud = lab_with(TWO_WAYS, &adaptive);

	write_packets(&rc, 1000);
	write_packets(&uc, 1000);
	load_flow(ud, "h1", "h2", IB_MTU_MAX, 0, 1000);
	assert_int_equal(hundreds_on_lesser_way(rc.lab), 5);
	assert_int_equal(hundreds_on_lesser_way(uc.lab), 0);
	assert_int_equal(hundreds_on_lesser_way(ud), 0);
}

/* Such as a guest's, which is below QP_OUTSIDE_LIMIT. */
static void a_peer_that_cannot_reorder_gets_the_static_route(void **state)
{
	struct lab *lab = lab_with(TWO_WAYS, &adaptive);

	adapter_port_of(lab_port(lab, "h2"))->is_adaptive = false;

	struct endpoint *a = endpoint_open(plain_host_open(lab, "h1"), IBV_QPT_RC, 0);
	struct endpoint *b = endpoint_open(plain_host_open(lab, "h2"), IBV_QPT_RC, 0);

	endpoint_connect(a, b, endpoint_defaults());
	write_packets(&(struct couple){ .a = a, .b = b }, 1000);
	assert_int_equal(hundreds_on_lesser_way(lab), 0);
}

static void a_port_without_credit_is_avoided(void **state)
{
	struct couple c = adaptive_couple(TWO_WAYS, IBV_QPT_RC);
	uint64_t before = sent_by(c.lab, "leaf1:2");

	port_withhold_credit(lab_port(c.lab, "spine1:1"), 1);
	write_packets(&c, 400);
	expect_written(&c, 400);
	assert_in_range(sent_by(c.lab, "leaf1:2") - before, 1, 10);
	assert_int_equal(c.a->pair.counters[TRANSPORT_RETRIES], 0);
	lab_destroy(c.lab);
}

static void a_group_stands_in_for_a_dead_link_before_the_manager_knows(void **state)
{
	for (unsigned port = 2; port <= 3; port++) {
		struct couple c = adaptive_couple(TWO_WAYS, IBV_QPT_RC);

		lab_settle(c.lab);
		lab_port(c.lab, "leaf1")->settings.sm_lid = 0;
		world_disconnect(&lab_port(c.lab, "leaf1")->node->ports[port]);
		write_packets(&c, 20);
		lab_run(c.lab, 4 * PS_PER_US);
		assert_memory_equal(c.a_ram, c.b_ram, 20 * IB_MTU_MAX);
		lab_destroy(c.lab);
	}
}

static bool loses_tenth(void *count, const struct port *port, const struct pkt *pkt)
{
	return port->node->type == NODE_ADAPTER && pkt->size > 1000 && ++*(unsigned *)count == 10;
}

/* When the transfer ends, if one packet of it is lost. The ACK timeout is 67 ms. */
static ps_t time_with_loss_ps(enum ibv_wr_opcode opcode, uint32_t packets)
{
	struct couple c = adaptive_couple(TWO_WAYS, IBV_QPT_RC);
	ps_t start_ps = lab_now(c.lab);
	unsigned count = 0;

	c.lab->fabric.world.hooks = (struct world_hooks){ .context = &count, .loses = loses_tenth };
	endpoint_post_one(c.a, request_to(c.b, opcode, 0), 0, packets * IB_MTU_MAX);
	while (!c.a->completions[0]->len)
		assert_true(world_step(&c.lab->fabric.world, PS_NEVER));

	ps_t time_ps = lab_now(c.lab) - start_ps;

	expect_written(&c, packets);
	assert_int_equal(c.a->pair.counters[TRANSPORT_RETRIES], 1);
	assert_int_equal(c.a->pair.counters[TRANSPORT_TIMEOUTS], 0);
	lab_destroy(c.lab);
	return time_ps;
}

/* A packet takes 82.5 ns, and 8 MiB take 168 us. */
static void a_loss_shows_when_the_window_fills_or_the_wait_ends(void **state)
{
	for (unsigned reads = 0; reads < 2; reads++) {
		enum ibv_wr_opcode opcode = reads ? IBV_WR_RDMA_READ : IBV_WR_RDMA_WRITE;
		ps_t resent_ps = (1000 + REORDER_WINDOW_PACKETS) * UINT64_C(82500);

		assert_in_range(time_with_loss_ps(opcode, 1000), resent_ps,
				resent_ps + 5 * PS_PER_US);
		assert_in_range(time_with_loss_ps(opcode, 20), 168 * PS_PER_US, 175 * PS_PER_US);
	}
}

struct sets {
	const struct port *manager;
	unsigned linear, groups, lids, infos;
};

static void count_set(void *context, const struct port *port, const struct pkt *pkt)
{
	struct sets *sets = context;
	struct frame frame;
	union mad mad;

	if (port != sets->manager || pkt->vl != IB_VL_MANAGEMENT ||
	    frame_parse(&frame, pkt->bytes, pkt->size))
		return;
	memcpy(&mad, frame.payload, sizeof(mad));
	if (mad.header.method != UMAD_METHOD_SET)
		return;
	sets->linear += mad_attribute(&mad) == UMAD_SM_ATTR_LINEAR_FT;
	sets->groups += mad_attribute(&mad) == ADAPTIVE_ATTR_GROUPS;
	sets->lids += mad_attribute(&mad) == ADAPTIVE_ATTR_LIDS;
	sets->infos += mad_attribute(&mad) == ADAPTIVE_ATTR_INFO;
}

static const struct port_group *group_at(struct lab *lab, const char *sw, const char *host)
{
	return adaptive_group_of(switch_of(lab_port(lab, sw)->node),
				 lab_port(lab, host)->settings.lid);
}

static void the_manager_sends_only_what_has_changed(void **state)
{
	struct lab *lab = lab_create("leaf-spine:leaves=8,spines=4,hosts=32");
	struct sm *sm = lab_manage(lab, &adaptive);
	struct sets sets = { .manager = lab_port(lab, "h1") };

	lab_settle(lab);
	lab->fabric.world.hooks = (struct world_hooks){ .context = &sets, .packet = count_set };
	sm_sweep(sm);
	lab_settle(lab);
	assert_int_equal(sets.linear + sets.groups + sets.lids + sets.infos, 0);

	world_disconnect(lab_port(lab, "leaf2:33"));
	lab_settle(lab);
	assert_int_equal(group_at(lab, "leaf2", "h1")->count, 3);
	assert_int_equal(group_at(lab, "leaf1", "h33")->count, 3);
	assert_int_equal(group_at(lab, "leaf1", "h65")->count, 4);
	assert_null(group_at(lab, "leaf1", "h2"));
	/* A group for each leaf; the LIDs that use it, and those whose linear block was set. */
	assert_int_equal(sets.groups, 8);
	assert_in_range(sets.lids, 8, sets.linear + 8);
	assert_int_equal(sets.infos, 0);
	trial_finish(
		lab, "h[1-4],h[33-36]",
		(struct workload_options){ .name = "all-to-all", .size = 1 << 18, .checks = true });
	lab_destroy(lab);
}

static void another_managers_routes_leave_no_group_behind(void **state)
{
	struct lab *lab = lab_with(TWO_WAYS, &adaptive);
	struct sm *rival = sm_create(lab_port(lab, "h2"), &(struct sm_options){ .priority = 9 });

	assert_non_null(group_at(lab, "leaf1", "h2"));
	lab_run(lab, PS_PER_S);
	assert_int_equal(sm_status(rival).state, SM_MASTER);
	assert_null(group_at(lab, "leaf1", "h2"));
	sm_destroy(rival);
	lab_destroy(lab);
}

static void the_agent_keeps_only_ports_and_blocks_that_exist(void **state)
{
	struct lab *lab = lab_with(TWO_WAYS, NULL);
	struct asker *asker = asker_open(lab, "h1");
	uint8_t ones[UMAD_LEN_SMP_DATA], kept[UMAD_LEN_SMP_DATA] = { [63] = 0x0e };

	memset(ones, 0xff, sizeof(ones));
	assert_int_equal(lab_port(lab, "leaf1")->node->identity.port_count, 3);
	assert_int_equal(asker_smp(asker, "\1", ADAPTIVE_ATTR_GROUPS, 0, ones), 0);
	assert_memory_equal(asker->response.smp.data, kept, sizeof(kept));
	assert_int_equal(asker_smp(asker, "\1", ADAPTIVE_ATTR_GROUPS, 128, ones),
			 UMAD_STATUS_INVALID_ATTR_VALUE);
	assert_int_equal(asker_smp(asker, "\1", ADAPTIVE_ATTR_LIDS, 768, ones),
			 UMAD_STATUS_INVALID_ATTR_VALUE);
	assert_int_equal(asker_smp(asker, "\1", ADAPTIVE_ATTR_LIDS, 767, ones), 0);
	assert_memory_equal(asker->response.smp.data, ones, sizeof(ones));
	assert_int_equal(asker_smp(asker, "\1", ADAPTIVE_ATTR_INFO, 0, NULL),
			 UMAD_STATUS_ATTR_NOT_SUPPORTED);
	assert_int_equal(asker_smp(asker, "", ADAPTIVE_ATTR_GROUPS, 0, NULL),
			 UMAD_STATUS_ATTR_NOT_SUPPORTED);
	lab_destroy(lab);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(static_routes_lose_much_of_the_bisection),
		cmocka_unit_test(adaptive_routing_recovers_nine_tenths_of_line_rate),
		cmocka_unit_test(only_rc_is_spread),
		cmocka_unit_test(a_peer_that_cannot_reorder_gets_the_static_route),
		cmocka_unit_test(a_port_without_credit_is_avoided),
		cmocka_unit_test(a_group_stands_in_for_a_dead_link_before_the_manager_knows),
		cmocka_unit_test(a_loss_shows_when_the_window_fills_or_the_wait_ends),
		cmocka_unit_test(the_manager_sends_only_what_has_changed),
		cmocka_unit_test(another_managers_routes_leave_no_group_behind),
		cmocka_unit_test(the_agent_keeps_only_ports_and_blocks_that_exist),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
