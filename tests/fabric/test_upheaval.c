/* The manager under cables that are pulled, put back and exchanged, also during a sweep. */
#include <inttypes.h>

#include "control/assembly/nodes.h"
#include "dataplane/base/rng.h"
#include "dataplane/switch/switch.h"
#include "tests/fabric/lab.h"
#include "topo/load.h"

enum {
	SEEDS = 40,
	CHANGES = 30,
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

static void swap_ends(struct mess *mess, struct topo_cable *a, struct topo_cable *b)
{
	unsigned side = rng_below(&mess->rng, 2);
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
		swap_ends(mess, cable, any_cable(mess));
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
static struct lab *create_lab(void)
{
	struct topo *topo = topo_load("fat-tree:k=4", NULL);

	for (uint32_t i = 0; i < topo->cable_count; i++)
		topo->cables[i].link.length_mm = CABLE_LENGTH_MM;
	return lab_adopt(topo);
}

static void the_fabric_is_whole_again_when_its_cables_are(void **state)
{
	for (uint64_t seed = 1; seed <= SEEDS; seed++) {
		struct lab *lab = create_lab();
		g_autofree struct topo_cable *cables =
			g_memdup2(lab->topo->cables, lab->topo->cable_count * sizeof(*cables));
		struct mess mess = { lab, cables, { seed } };

		lab_manage(lab, NULL);
		for (unsigned change = 0; change < CHANGES; change++)
			change_something(&mess);
		tidy_up(&mess);
		lab_run(lab, 30 * PS_PER_S);
		assert_whole(lab, seed);
		lab_destroy(lab);
	}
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
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
