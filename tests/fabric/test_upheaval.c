/* The manager under cables that are pulled, put back and exchanged, also during a sweep. */
#include <inttypes.h>

#include "control/assembly/nodes.h"
#include "dataplane/base/rng.h"
#include "dataplane/switch/adaptive.h"
#include "tests/fabric/ipoib_host.h"

enum {
	SEEDS = 40,
	CHANGES = 30,
	SWAP_SEEDS = 60,
	HOSTS = 16,
	CABLE_LENGTH_MM = 50000000,
};

/* The cables as they lie now. */
struct mess {
	struct lab *lab;
	struct topo_cable *cables;
	struct rng rng;
};

static struct port *port_at(const struct mess *mess, const struct topo_cable *cable, unsigned side)
{
	return virtual_fabric_port(&mess->lab->fabric, cable->ends[side]);
}

static void set_plugged(const struct mess *mess, const struct topo_cable *cable, bool is_plugged)
{
	if (world_is_connected(port_at(mess, cable, 0)) == is_plugged)
		return;
	if (is_plugged)
		world_connect(port_at(mess, cable, 0), port_at(mess, cable, 1),
			      assembly_link(cable), assembly_cable_delay_ps(cable));
	else
		world_disconnect(port_at(mess, cable, 0));
}

static struct topo_cable *any_cable(struct mess *mess)
{
	return &mess->cables[rng_below(&mess->rng, mess->lab->topo->cable_count)];
}

static void swap_ends(struct mess *mess, struct topo_cable *a, struct topo_cable *b, unsigned side)
{
	struct topo_end end = a->ends[1];

	set_plugged(mess, a, false);
	set_plugged(mess, b, false);
	a->ends[1] = b->ends[side];
	b->ends[side] = end;
	set_plugged(mess, a, true);
	set_plugged(mess, b, true);
}

static bool ends_in(const struct topo_cable *cable, uint32_t node)
{
	return cable->ends[0].node == node || cable->ends[1].node == node;
}

static void restart_switch(struct mess *mess, uint32_t node)
{
	const struct topo *topo = mess->lab->topo;

	for (uint32_t i = 0; i < topo->cable_count; i++)
		if (ends_in(&mess->cables[i], node))
			set_plugged(mess, &mess->cables[i], false);
	virtual_fabric_renew(&mess->lab->fabric, node);
	lab_run(mess->lab, PS_PER_US << rng_below(&mess->rng, 16));
	for (uint32_t i = 0; i < topo->cable_count; i++)
		if (ends_in(&mess->cables[i], node))
			set_plugged(mess, &mess->cables[i], true);
}

static void change_something(struct mess *mess)
{
	struct topo_cable *cable = any_cable(mess);

	if (rng_below(&mess->rng, 5) == 0 && port_at(mess, cable, 1)->node->type == NODE_SWITCH)
		restart_switch(mess, cable->ends[1].node);
	else if (rng_below(&mess->rng, 2))
		swap_ends(mess, cable, any_cable(mess), rng_below(&mess->rng, 2));
	else
		set_plugged(mess, cable, !world_is_connected(port_at(mess, cable, 0)));
	/* From a microsecond to four seconds. */
	lab_run(mess->lab, PS_PER_US << rng_below(&mess->rng, 23));
}

/* Only the cables that differ are touched, one at a time. */
static void tidy_up(struct mess *mess)
{
	const struct topo *topo = mess->lab->topo;

	for (uint32_t i = 0; i < topo->cable_count; i++)
		if (memcmp(mess->cables[i].ends, topo->cables[i].ends,
			   sizeof(topo->cables[i].ends)) != 0)
			set_plugged(mess, &mess->cables[i], false);
	for (uint32_t i = 0; i < topo->cable_count; i++) {
		set_plugged(mess, &topo->cables[i], true);
		lab_run(mess->lab, PS_PER_US << rng_below(&mess->rng, 16));
	}
}

static bool is_delivered(const struct lab *lab, struct topo_end from, struct topo_end to)
{
	const struct pkt pkt = { .size = FLOW_BLOCK_SIZE,
				 .dlid = virtual_fabric_port(&lab->fabric, to)->settings.lid,
				 .pkey = IB_PKEY_DEFAULT };
	struct topo_end at = topo_peer(lab->topo, from);

	for (unsigned hops = 0; hops < 5 && lab->topo->nodes[at.node].type == TOPO_SWITCH; hops++) {
		const struct port *input = virtual_fabric_port(&lab->fabric, at);
		struct hop hop = switch_decide(switch_of(input->node), input, &pkt);

		if (hop.drop || !hop.port)
			return false;
		at = topo_peer(lab->topo, (struct topo_end){ at.node, hop.port });
	}
	return topo_end_equal(at, to);
}

static void assert_whole(const struct lab *lab, uint64_t seed)
{
	const struct topo *topo = lab->topo;

	for (uint32_t i = 0; i < 2 * topo->cable_count; i++)
		if (virtual_fabric_port(&lab->fabric, topo->cables[i / 2].ends[i % 2])->state !=
		    PORT_ACTIVE)
			fail_msg("seed %" PRIu64 ": cable %u is not active\n%s", seed, i / 2,
				 lab->log->str);
	for (uint32_t from = 0; from < topo->host_count; from++)
		for (uint32_t to = 0; to < topo->host_count; to++)
			if (from != to && !is_delivered(lab, topo->hosts[from].interfaces->end,
							topo->hosts[to].interfaces->end))
				fail_msg("seed %" PRIu64 ": h%u cannot reach h%u\n%s", seed,
					 from + 1, to + 1, lab->log->str);
}

/* Stale tables can keep a trap circling, which on short cables would be millions of events. */
static struct mess mess_create(uint64_t seed)
{
	struct lab *lab =
		lab_create_from_text("ibemu: 1\n"
				     "from: fat-tree:k=4\n"
				     "sm: {adaptive: true}\n"
				     "partitions:\n"
				     "  odd: {pkey: 1, members: 'h[1,3,5,7,9,11,13,15]'}\n"
				     "  low: {pkey: 2, members: 'h[1-8]'}\n");
	const struct topo *topo = lab->topo;
	struct mess mess = { lab, g_new(struct topo_cable, topo->cable_count), { seed } };

	lab_own(lab, mess.cables, g_free);
	for (uint32_t i = 0; i < topo->cable_count; i++) {
		topo->cables[i].link.length_mm = CABLE_LENGTH_MM;
		mess.cables[i] = topo->cables[i];
		set_plugged(&mess, &mess.cables[i], false);
		set_plugged(&mess, &mess.cables[i], true);
	}
	return mess;
}

static void the_fabric_is_whole_again_when_its_cables_are(void **state)
{
	for (uint64_t seed = 1; seed <= SEEDS; seed++) {
		struct mess mess = mess_create(seed);
		struct lab *lab = mess.lab;

		lab_manage(lab, NULL);
		for (unsigned change = 0; change < CHANGES; change++)
			change_something(&mess);
		tidy_up(&mess);
		lab_run(lab, 30 * PS_PER_S);
		assert_whole(lab, seed);
		lab_destroy(lab);
	}
}

static void describe_tables(GString *text, const struct ib_switch *sw)
{
	for (uint16_t lid = 1; lid <= sw->lft_top; lid++) {
		const struct port_group *group = adaptive_group_of(sw, lid);

		g_string_append_printf(text, " %u", switch_lft_port(sw, lid));
		for (unsigned i = 0; group && i < group->count; i++)
			g_string_append_printf(text, "/%u", group->ports[i]);
	}
}

/* A line for each node, with its LID, P_Keys and routes. */
static char **describe_settings(const struct lab *lab)
{
	g_autoptr(GString) text = g_string_new(NULL);

	for (uint32_t index = 0; index < lab->topo->node_count; index++) {
		struct node *node = lab->fabric.nodes[index];

		g_string_append(text, lab->topo->nodes[index].name);
		node_foreach_port(port, node) {
			g_string_append_printf(text, ", LID %u in", port->settings.lid);
			for (uint16_t pkey = 1; pkey <= 2; pkey++)
				g_string_append_printf(text, " %d", port_has_pkey(port, pkey));
		}
		if (node->type == NODE_SWITCH)
			describe_tables(text, switch_of(node));
		g_string_append_c(text, '\n');
	}
	return g_strsplit(text->str, "\n", 0);
}

static struct sm *start_manager(struct lab *lab)
{
	const struct sm_options options = { .engine = ROUTE_FTREE, .policy = lab->topo->sm.policy };
	struct sm *sm = sm_create(lab_port(lab, "h1"), &options);

	assert_true(lab_await_sweep(lab, sm).is_up);
	return sm;
}

static bool is_of_host(const struct mess *mess, const struct topo_cable *cable)
{
	return port_at(mess, cable, 0)->node->type != port_at(mess, cable, 1)->node->type;
}

/* Two hosts change places, or two cables between switches their ends. */
static void swap_during_a_sweep(struct mess *mess)
{
	struct topo_cable *a = any_cable(mess), *b;

	do
		b = any_cable(mess);
	while (is_of_host(mess, a) != is_of_host(mess, b));
	restart_switch(mess, a->ends[port_at(mess, a, 1)->node->type == NODE_SWITCH].node);
	for (unsigned swaps = 1 + rng_below(&mess->rng, 2); swaps; swaps--) {
		lab_run(mess->lab, rng_below(&mess->rng, 40000) * PS_PER_US);
		swap_ends(mess, a, b, 1);
	}
}

static void assert_broadcasts_reach_all(struct lab *lab, struct host *const hosts[HOSTS],
					uint64_t seed)
{
	for (unsigned i = 0; i < HOSTS; i++)
		host_send_arp(hosts[i], "198.18.0.99", NULL);
	lab_run(lab, PS_PER_S);
	for (unsigned i = 0; i < HOSTS; i++)
		if (hosts[i]->received.length != HOSTS - 1)
			fail_msg("seed %" PRIu64 ": h%u heard %u broadcasts\n%s", seed, i + 1,
				 hosts[i]->received.length, lab->log->str);
}

/* A new manager sends everything, so it would mend whatever had gone to the wrong node. */
static void assert_swaps_leave_no_trace(uint64_t seed)
{
	struct mess mess = mess_create(seed);
	struct lab *lab = mess.lab;
	struct sm *sm = start_manager(lab);
	struct host *hosts[HOSTS];

	for (unsigned i = 0; i < HOSTS; i++)
		hosts[i] = host_create(lab, i + 1);
	lab_run(lab, PS_PER_S);
	swap_during_a_sweep(&mess);
	lab_run(lab, 30 * PS_PER_S);
	assert_broadcasts_reach_all(lab, hosts, seed);

	g_auto(GStrv) settings = describe_settings(lab);

	sm_destroy(sm);
	sm = start_manager(lab);

	g_auto(GStrv) afresh = describe_settings(lab);

	for (unsigned i = 0; settings[i]; i++)
		if (strcmp(settings[i], afresh[i]) != 0)
			fail_msg("seed %" PRIu64 ":\n%s\nis not\n%s\n%s", seed, settings[i],
				 afresh[i], lab->log->str);
	sm_destroy(sm);
	lab_destroy(lab);
}

static void smps_that_cross_a_moved_cable_leave_no_trace(void **state)
{
	/* Two new links change places; a Get goes astray; a route leads back into its own switch.
	 */
	static const uint64_t rare_seeds[] = { 552, 1048, 2452 };

	for (uint64_t seed = 1; seed <= SWAP_SEEDS; seed++)
		assert_swaps_leave_no_trace(seed);
	for (size_t i = 0; i < G_N_ELEMENTS(rare_seeds); i++)
		assert_swaps_leave_no_trace(rare_seeds[i]);
}

/* In a live fabric, each end of a cable learns in its own time that it has been pulled. */
static void a_cable_whose_far_end_goes_down_late_is_still_routed_around(void **state)
{
	struct lab *lab = lab_create("fat-tree:k=4");
	struct sm *sm = lab_manage(lab, NULL);
	struct port *late = lab_port(lab, "leaf2:3");

	lab_await_sweep(lab, sm);
	lab_settle(lab);
	port_link_down(lab_port(lab, "spine1:2"));
	lab_run(lab, PS_PER_MS);
	port_link_down(late);
	lab_settle(lab);
	assert_true(sm_status(sm).is_up);
	assert_false(switch_of(late->node)->port_state_changed);
	lab_destroy(lab);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_cable_whose_far_end_goes_down_late_is_still_routed_around),
		cmocka_unit_test(the_fabric_is_whole_again_when_its_cables_are),
		cmocka_unit_test(smps_that_cross_a_moved_cable_leave_no_trace),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
