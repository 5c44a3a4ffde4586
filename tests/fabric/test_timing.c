/* Virtual time against theory. Each test works its figure out from the link's physics alone. */
#include "tests/fabric/load.h"
#include "tests/fabric/trial.h"

#define PS_PER_BYTE 20.0 /* 400 Gb/s */
#define PS_PER_METRE 5000.0
#define SWITCH_PS 100000.0

enum {
	MTU = 4096,
	/* The LRH, BTH, ICRC and VCRC. A datagram also has a DETH, and an ACK an AETH. */
	RC_OVERHEAD = 8 + 12 + 4 + 2,
	UD_OVERHEAD = RC_OVERHEAD + 8,
	ACK_SIZE = RC_OVERHEAD + 4,
	/* 2,048 blocks of credit, and 65 to a full packet. */
	WINDOW_PACKETS = 31,
};

#define FULL_PACKET_PS ((MTU + RC_OVERHEAD) * PS_PER_BYTE)

static void expect_near(double measured, double theory, double tolerance)
{
	if (measured < theory * (1 - tolerance) || measured > theory * (1 + tolerance))
		fail_msg("%.6g is not within %g%% of %.6g", measured, 100 * tolerance, theory);
}

static struct lab *managed(struct lab *lab)
{
	lab_manage(lab, NULL);
	lab_settle(lab);
	return lab;
}

static const struct workload_results *send_one_message(struct lab *lab, uint64_t size)
{
	return trial_finish(lab, "h[1-2]",
			    (struct workload_options){ .name = "pair", .size = size })
		.results;
}

/* h1 -- sw1 -- sw2 -- h2, with more to say about the first cable and the middle one. */
static struct lab *two_switches(const char *first, const char *middle)
{
	g_autofree char *yaml = g_strdup_printf("ibemu: 1\n"
						"switches:\n"
						"  sw[1-2]: {ports: 4}\n"
						"hosts:\n"
						"  h[1-2]:\n"
						"links:\n"
						"  - {link: h1 -- sw1, %s}\n"
						"  - {link: sw1 -- sw2, %s}\n"
						"  - h2 -- sw2\n",
						first, middle);

	return managed(lab_create_from_text(yaml));
}

static void one_flow_has_the_goodput_of_the_link_less_its_headers(void **state)
{
	struct lab *lab = managed(lab_create("chain:switches=5"));
	const struct workload_results *results = send_one_message(lab, 16 << 20);

	expect_near(results_flow_gbps(&results->flows[0]), 400.0 * MTU / (MTU + RC_OVERHEAD),
		    0.005);
	lab_destroy(lab);
}

/* Switches cut through, so a packet is serialised once, however many it crosses. */
static void latency_is_one_serialisation_and_the_cables_and_switches(void **state)
{
	static const unsigned sizes[] = { 8, 1000, MTU };
	static const ps_t latencies_ps[] = { 0, 100 * PS_PER_NS, 750 * PS_PER_NS };
	struct lab *lab = managed(lab_create("chain:switches=5"));

	for (unsigned i = 0; i < G_N_ELEMENTS(sizes); i++) {
		world_set_switch_latency(&lab->fabric.world, latencies_ps[i]);

		const struct workload_results *results = send_one_message(lab, sizes[i]);
		double path_ps = 6 * 2 * PS_PER_METRE + 5 * (double)latencies_ps[i];

		expect_near((double)results->time_ps,
			    (sizes[i] + RC_OVERHEAD) * PS_PER_BYTE + path_ps, 0);
		lab_settle(lab);
	}
	lab_destroy(lab);
}

static void a_packet_cannot_outrun_its_tail_onto_a_faster_link(void **state)
{
	struct lab *lab = two_switches("speed: EDR", "length: 2m");

	expect_near((double)send_one_message(lab, MTU)->time_ps,
		    4 * FULL_PACKET_PS + 3 * 2 * PS_PER_METRE + 2 * SWITCH_PS, 0);
	lab_destroy(lab);
}

/*
 * A packet's credit comes back when the packet has crossed the cable and the switch, its last byte
 * has left, and the credit has crossed the cable and been taken in. One window moves in that time.
 */
static void a_long_cable_carries_one_window_for_each_round_trip(void **state)
{
	static const unsigned lengths_m[] = { 200, 300, 1000, 10000 };

	for (unsigned i = 0; i < G_N_ELEMENTS(lengths_m); i++) {
		g_autofree char *length = g_strdup_printf("length: %um", lengths_m[i]);
		struct lab *lab = two_switches("length: 2m", length);
		double loop_ps = 2 * (lengths_m[i] * PS_PER_METRE + SWITCH_PS) + FULL_PACKET_PS;
		double packet_ps = MAX(FULL_PACKET_PS, loop_ps / WINDOW_PACKETS);

		expect_near((double)send_one_message(lab, 32 << 20)->time_ps,
			    (32 << 20) / (double)MTU * packet_ps, 0.005);
		lab_destroy(lab);
	}
}

/* Every host but the last sends to the last, for ever. Checks their shares of its link. */
static void expect_incast_shares(struct lab *lab, const double *shares)
{
	enum {
		PACKETS = 8000
	};
	const struct topo *topo = lab->topo;
	unsigned senders = topo->host_count - 1;
	ps_t packet_ps = (ps_t)((MTU + UD_OVERHEAD) * PS_PER_BYTE);
	g_autofree const struct traffic **flows = g_new(const struct traffic *, senders);
	g_autofree uint64_t *before = g_new(uint64_t, senders);

	for (unsigned i = 0; i < senders; i++)
		flows[i] =
			load_flow(lab, topo->hosts[i].name, topo->hosts[senders].name, MTU, 0, 0);
	lab_run(lab, 1000 * packet_ps);
	for (unsigned i = 0; i < senders; i++)
		before[i] = load_received(flows[i]);
	lab_run(lab, PACKETS * packet_ps);
	for (unsigned i = 0; i < senders; i++)
		expect_near((double)(load_received(flows[i]) - before[i]), PACKETS * shares[i],
			    0.02);
	lab_destroy(lab);
}

/* Each switch divides what its output is given among its input ports, not among flows. */
static void an_incast_is_fair_for_each_input_port_at_every_level(void **state)
{
	static const char yaml[] = "ibemu: 1\n"
				   "switches:\n"
				   "  sw[1-3]: {ports: 8}\n"
				   "hosts:\n"
				   "  h[1-7]:\n"
				   "links:\n"
				   "  - h[1-3] -- sw1:[1-3]\n"
				   "  - h[4-5] -- sw2:[1-2]\n"
				   "  - h[6-7] -- sw3:[1-2]\n"
				   "  - sw1 -- sw2\n"
				   "  - sw2 -- sw3\n";

	expect_incast_shares(managed(lab_create_from_text(yaml)),
			     (const double[]){ 1 / 18., 1 / 18., 1 / 18., 1 / 6., 1 / 6., 1 / 2. });
}

/* Fewer of a long cable's packets wait in the switch, since more of its credit is under way. */
static void an_incast_is_fair_to_long_cables(void **state)
{
	static const char yaml[] = "ibemu: 1\n"
				   "switches:\n"
				   "  sw[1-2]: {ports: 8}\n"
				   "hosts:\n"
				   "  h[1-5]:\n"
				   "links:\n"
				   "  - h1 -- sw1\n"
				   "  - {link: h2 -- sw1, length: 100m}\n"
				   "  - {link: h3 -- sw2, length: 30m}\n"
				   "  - h[4-5] -- sw2:[7-8]\n"
				   "  - {link: sw1 -- sw2, length: 300m}\n";

	expect_incast_shares(managed(lab_create_from_text(yaml)),
			     (const double[]){ 1 / 6., 1 / 6., 1 / 3., 1 / 3. });
}

/* All that a leaf's 6 hosts send to the 18 others, and the ACKs, goes through its 2 uplinks. */
static void all_to_all_takes_the_time_of_an_oversubscribed_tier(void **state)
{
	enum {
		FLOW_PACKETS = 64
	};
	struct lab *lab = managed(lab_create("leaf-spine:leaves=4,spines=2,hosts=6"));
	const struct workload_options options = { .name = "all-to-all",
						  .size = UINT64_C(24) * FLOW_PACKETS * MTU };

	expect_near((double)trial_finish(lab, NULL, options).results->time_ps,
		    6 * 18 * (FLOW_PACKETS * FULL_PACKET_PS + ACK_SIZE * PS_PER_BYTE) / 2, 0.02);
	lab_destroy(lab);
}

static void digest_packet(void *context, const struct port *port, const struct pkt *pkt)
{
	uint64_t *digest = context;

	*digest = *digest * 1000003 + node_now(port->node) + port->guid + port->number + pkt->dlid;
}

/* The world scouts only where it counts many cables. */
static uint64_t digest_permutation(bool scouts)
{
	struct lab *lab = managed(lab_create("fat-tree:k=10,uplink-speed=XDR"));
	struct world *world = &lab->fabric.world;
	unsigned cable_count = world->cable_count;
	uint64_t digest = 0;

	world->hooks.context = &digest;
	world->hooks.packet = digest_packet;
	world->cable_count = scouts ? cable_count : 0;
	trial_finish(lab, NULL,
		     (struct workload_options){ .name = "permutation", .size = 256 << 10 });
	world->cable_count = cable_count;
	lab_destroy(lab);
	return digest;
}

static void scouting_moves_no_packet(void **state)
{
	assert_int_equal(digest_permutation(true), digest_permutation(false));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(one_flow_has_the_goodput_of_the_link_less_its_headers),
		cmocka_unit_test(latency_is_one_serialisation_and_the_cables_and_switches),
		cmocka_unit_test(a_packet_cannot_outrun_its_tail_onto_a_faster_link),
		cmocka_unit_test(a_long_cable_carries_one_window_for_each_round_trip),
		cmocka_unit_test(an_incast_is_fair_for_each_input_port_at_every_level),
		cmocka_unit_test(an_incast_is_fair_to_long_cables),
		cmocka_unit_test(all_to_all_takes_the_time_of_an_oversubscribed_tier),
		cmocka_unit_test(scouting_moves_no_packet),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
