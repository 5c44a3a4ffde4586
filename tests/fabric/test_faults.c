/* Faults and injected packets on the cables of a fabric in virtual time. */
#include "dataplane/link/fault.h"
#include "dataplane/link/inject.h"
#include "dataplane/node/marks.h"
#include "dataplane/wire/mend.h"
#include "tests/fabric/endpoint.h"
#include "tests/fabric/load.h"

enum {
	MTU = 1024
};

/* What leaves one port, as "PSN:note " with PSNs counted from the first. */
static struct {
	const struct port *port;
	GString *text;
	unsigned packets, first_psn;
	GByteArray *last;
} seen;

static void watch_packet(void *context, const struct port *port, const struct pkt *pkt)
{
	if (port != seen.port || pkt->size < sizeof(struct ib_lrh) + sizeof(struct ib_bth))
		return;

	const struct note note = port->faults ? *fault_note(port, 0) : note_of(pkt);
	unsigned psn = bth_psn((const struct ib_bth *)(pkt->bytes + sizeof(struct ib_lrh)));

	if (!seen.packets++)
		seen.first_psn = psn;
	g_string_append_printf(seen.text, "%u:", (psn - seen.first_psn) & IB_24_BITS);
	note_describe(seen.text, &note);
	g_string_append_c(seen.text, ' ');
	marks_show(g_byte_array_set_size(seen.last, pkt->size)->data, pkt);
}

static void forget_seen(void *unused)
{
	g_string_free(seen.text, true);
	g_byte_array_unref(seen.last);
}

static void watch(struct lab *lab, const char *port)
{
	seen = (typeof(seen)){ lab_port(lab, port), g_string_new(NULL),
			       .last = g_byte_array_new() };
	lab->fabric.world.hooks.packet = watch_packet;
	lab_own(lab, NULL, forget_seen);
}

static struct couple watched_couple(void)
{
	struct ibv_qp_attr attributes = endpoint_defaults();

	attributes.path_mtu = IBV_MTU_1024;

	struct couple c = couple_in(lab_create("single"), IBV_QPT_RC, attributes);

	watch(c.lab, "h1");
	return c;
}

static void add(struct lab *lab, const char *port, struct fault fault)
{
	fault.id = fault.id ?: 1;
	fault.share = fault.share ?: 1;
	fault_add(lab_port(lab, port), &fault);
}

static void write_packets(struct couple c, unsigned count)
{
	endpoint_post_one(c.a, request_to(c.b, IBV_WR_RDMA_WRITE, 0), 0, count * MTU);
	lab_settle(c.lab);
	expect_send(c.a, IBV_WC_SUCCESS);
	assert_memory_equal(c.a_ram, c.b_ram, (size_t)count * MTU);
}

/* Also checks that all credit is back. */
static void finish(struct lab *lab)
{
	lab_settle(lab);
	for (uint32_t node = 0; node < lab->topo->node_count; node++)
		node_foreach_port(port, lab->fabric.nodes[node])
			for (unsigned vl = 0; port->state != PORT_DOWN && vl < PORT_DATA_VLS; vl++)
				assert_int_equal(lane_credit(&port->lanes[vl]), FLOW_WINDOW_BLOCKS);
	lab_destroy(lab);
}

static void the_nth_match_is_dropped_and_resent_for_a_nak(void **state)
{
	struct couple c = watched_couple();

	add(c.lab, "h1",
	    (struct fault){ .filter = filter_compile("op == write-middle", NULL, NULL),
			    .skip = 1,
			    .limit = 1 });
	write_packets(c, 4);
	assert_string_equal(seen.text->str, "0: 1: 2:dropped by fault 1 3: "
					    "2:retransmission (NAK) 3:retransmission (NAK) ");
	finish(c.lab);
}

static void a_lost_ack_is_a_timeout_and_a_late_receive_is_rnr(void **state)
{
	struct couple c = watched_couple();

	add(c.lab, "h2", (struct fault){ .limit = 1 });
	write_packets(c, 1);
	endpoint_post_one(c.a, request_to(c.b, IBV_WR_SEND, 0), 0, 8);
	lab_run(c.lab, 2 * PS_PER_US);
	endpoint_receive(c.b, 0, 8);
	lab_settle(c.lab);
	assert_string_equal(seen.text->str,
			    "0: 0:retransmission (timeout) 1: 1:retransmission (RNR) ");
	finish(c.lab);
}

static void a_lost_response_is_asked_for_again(void **state)
{
	struct couple c = watched_couple();

	add(c.lab, "h2", (struct fault){ .skip = 1, .limit = 1 });
	endpoint_post_one(c.a, request_to(c.b, IBV_WR_RDMA_READ, 0), 0, 3 * MTU);
	lab_settle(c.lab);
	assert_string_equal(seen.text->str, "0: 1:retransmission (lost response) ");
	finish(c.lab);
}

static void others_overtake_a_delayed_packet(void **state)
{
	struct couple c = watched_couple();

	add(c.lab, "h1",
	    (struct fault){
		    .action = FAULT_DELAY, .delay_ps = 100 * PS_PER_NS, .skip = 1, .limit = 1 });
	write_packets(c, 3);
	assert_string_equal(seen.text->str, "0: 2: 1:delayed 0.1 us by fault 1 "
					    "1:retransmission (NAK) 2:retransmission (NAK) ");
	finish(c.lab);
}

static void a_delayed_link_keeps_its_order_and_moves_a_window_each_delay(void **state)
{
	struct lab *lab = lab_create_managed("single:hosts=3");

	add(lab, "sw1:2", (struct fault){ .action = FAULT_DELAY, .delay_ps = PS_PER_MS });

	struct traffic *to = load_flow(lab, "h1", "h2", 4096, 0, 200);

	lab_run(lab, PS_PER_MS);
	assert_int_equal(load_received(to), 0);
	lab_run(lab, 2 * PS_PER_MS + 100 * PS_PER_US);
	assert_int_equal(load_received(to), 3 * 31);
	fault_remove(lab_port(lab, "sw1:2"), 1);
	lab_run(lab, 100 * PS_PER_US);
	assert_int_equal(load_received(to), 200);
	assert_int_equal(traffic_tally(to)->reordered, 0);
	assert_null(lab_port(lab, "sw1:2")->faults);
	finish(lab);
}

static void the_next_port_finds_bit_errors_by_the_vcrc(void **state)
{
	struct lab *lab = lab_create_managed("single:hosts=3");

	add(lab, "h1", (struct fault){ .action = FAULT_BIT_ERRORS, .bit_error_rate = 1e-4 });

	struct traffic *to = load_flow(lab, "h1", "h2", 1024, 0, 2000);

	lab_settle(lab);

	uint64_t hits = fault_find(lab_port(lab, "h1"), 1)->hits;

	/* 1 - (1 - 1e-4) ** 8464 is 57%. */
	assert_in_range(hits, 1070, 1210);
	assert_int_equal(lab_port(lab, "sw1:1")->counters.drops[DROP_BAD_VCRC], hits);
	assert_int_equal(lab_drops(lab, DROP_NONE), hits);
	assert_int_equal(load_received(to), 2000 - hits);
	finish(lab);
}

static void a_stall_holds_one_vl_until_it_ends(void **state)
{
	struct lab *lab = lab_create_managed("single:hosts=3");

	add(lab, "h2", (struct fault){ .action = FAULT_STALL, .stalled_vls = 1 << 1 });

	struct traffic *to = load_flow(lab, "h1", "h2", 4096, 1, 100);

	lab_settle(lab);
	assert_int_equal(load_received(to), 31);
	fault_remove(lab_port(lab, "h2"), 1);
	lab_settle(lab);
	assert_int_equal(load_received(to), 100);
	finish(lab);
}

static void only_a_filter_that_names_management_asks_for_it(void **state)
{
	static const char *const texts[] = { "smp",	"mad.method == set", "vl == 15 && src == 1",
					     "len > 0", "vl != 0",	     "vl >= 0" };

	for (size_t i = 0; i < G_N_ELEMENTS(texts); i++) {
		struct filter *filter = filter_compile(texts[i], NULL, NULL);

		assert_int_equal(filter_names_management(filter), i < 3);
		filter_free(filter);
	}
}

static void injected_bytes_meet_the_checks_of_a_real_port(void **state)
{
	struct couple c = watched_couple();
	struct port *h1 = lab_port(c.lab, "h1");

	write_packets(c, 1);

	g_autoptr(GByteArray) packet = g_byte_array_new();

	g_byte_array_append(packet, seen.last->data, seen.last->len);
	assert_int_equal(inject_packet(h1, packet->data, packet->len), INJECT_QUEUED);
	mend_packet(packet);
	inject_packet(h1, packet->data, packet->len);
	inject_packet(h1, packet->data, sizeof(struct ib_lrh));
	packet->data[100]++;
	vcrc_write(packet->data, packet->len);
	inject_packet(h1, packet->data, packet->len);
	assert_int_equal(inject_count_waiting(h1), 4);
	lab_settle(c.lab);

	const uint64_t *at_switch = lab_port(c.lab, "sw1:1")->counters.drops;

	assert_int_equal(at_switch[DROP_BAD_VCRC], 1);
	assert_int_equal(at_switch[DROP_BAD_LENGTH], 1);
	assert_int_equal(lab_port(c.lab, "h2")->counters.drops[DROP_BAD_ICRC], 1);
	assert_int_equal(c.b->pair.counters[TRANSPORT_DUPLICATE_REQUESTS], 1);
	finish(c.lab);
}

static struct fault random_fault(struct rng *rng, unsigned id)
{
	enum fault_action action = rng_below(rng, FAULT_ACTIONS);

	return (struct fault){
		.id = id,
		.action = action,
		.share = rng_below(rng, 2) ? 1 : 0.2,
		.rng = { id },
		.delay_ps = action == FAULT_DELAY ? rng_below(rng, 20000) * PS_PER_NS : 0,
		.bit_error_rate = 1e-4,
		.stalled_vls = action == FAULT_STALL ? (uint8_t)rng_next(rng) : 0,
	};
}

static void no_mixture_of_faults_loses_a_buffer_or_credit(void **state)
{
	static const char *const ports[] = { "h1", "h2", "h3", "sw1:1", "sw1:2", "sw1:3" };
	struct lab *lab = lab_create_managed("single:hosts=3");
	struct rng rng = { 5 };
	enum {
		ROUNDS = 400,
		LIFE = 6
	};

	load_flow(lab, "h1", "h2", 2000, 0, 8000);
	load_flow(lab, "h3", "h2", 500, 1, 8000);
	for (unsigned id = 1; id <= ROUNDS + LIFE; id++) {
		if (id <= ROUNDS)
			add(lab, ports[rng_below(&rng, G_N_ELEMENTS(ports))],
			    random_fault(&rng, id));
		for (size_t i = 0; i < G_N_ELEMENTS(ports); i++)
			fault_remove(lab_port(lab, ports[i]), id - LIFE);
		if (id % 100 == 50)
			lab->fabric.world.driver.ops->retrain(lab_port(lab, "h2"));
		lab_run(lab, PS_PER_US);
	}
	finish(lab);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_nth_match_is_dropped_and_resent_for_a_nak),
		cmocka_unit_test(a_lost_ack_is_a_timeout_and_a_late_receive_is_rnr),
		cmocka_unit_test(a_lost_response_is_asked_for_again),
		cmocka_unit_test(others_overtake_a_delayed_packet),
		cmocka_unit_test(a_delayed_link_keeps_its_order_and_moves_a_window_each_delay),
		cmocka_unit_test(the_next_port_finds_bit_errors_by_the_vcrc),
		cmocka_unit_test(a_stall_holds_one_vl_until_it_ends),
		cmocka_unit_test(only_a_filter_that_names_management_asks_for_it),
		cmocka_unit_test(injected_bytes_meet_the_checks_of_a_real_port),
		cmocka_unit_test(no_mixture_of_faults_loses_a_buffer_or_credit),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
