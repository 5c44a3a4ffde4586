#include "dataplane/base/rng.h"
#include "tests/unit/topo_check.h"
#include "topo/draw/layout.h"
#include "topo/successor.h"
#include "topo/tiers.h"
#include "topo/write/write.h"

enum {
	SEEDS = 20,
	STEPS = 8,
};

static struct topo_match *succeed(const struct topo *running, const struct topo *wanted)
{
	g_autoptr(GPtrArray) losses = g_ptr_array_new_with_free_func(g_free);
	g_autofree char *text = topo_write_yaml(wanted, losses);
	g_autoptr(GError) error = NULL;
	struct topo_match *change = topo_successor(running, text, &error);

	if (!change)
		g_error("%s", error->message);
	return change;
}

/* Some of nine hosts, each with one or two adapters, on a switch of one of two sizes. */
static struct topo *random_fabric(struct rng *rng)
{
	g_autoptr(GString) hosts = g_string_new(NULL), links = g_string_new(NULL);

	for (unsigned host = 9; host; host--) {
		if (host < 9 && rng_below(rng, 3) == 0)
			continue;

		unsigned adapters = 1 + (rng_below(rng, 5) == 0);

		g_string_append_printf(hosts, "  h%u: {adapters: %u}\n", host, adapters);
		g_string_append_printf(links, "  - h%u/ib[0-%u] -- sw1\n", host, adapters - 1);
	}

	g_autofree char *text =
		g_strdup_printf("ibemu: 1\nswitches:\n  sw1: {ports: %u}\nhosts:\n%slinks:\n%s",
				20 + rng_below(rng, 2), hosts->str, links->str);

	return load(text);
}

static void assert_wanted_cables(const struct topo *next, const struct topo *wanted)
{
	assert_int_equal(next->node_count, wanted->node_count);
	assert_int_equal(next->cable_count, wanted->cable_count);
	for (uint32_t cable = 0; cable < wanted->cable_count; cable++) {
		const struct topo_end *ends = wanted->cables[cable].ends;

		assert_string_equal(peer_name(next, topo_port_name(wanted, ends[0]).text).text,
				    topo_port_name(wanted, ends[1]).text);
	}
	for (uint32_t node = 0; node < next->node_count; node++)
		assert_int_equal(topo_node_by_guid(next, next->nodes[node].guid), node);
}

static void assert_addresses(const struct topo_match *change)
{
	g_autoptr(GHashTable) taken = g_hash_table_new(NULL, NULL);

	for (uint32_t host = 0; host < change->b->host_count; host++)
		assert_true(g_hash_table_add(
			taken, GUINT_TO_POINTER(change->b->hosts[host].interfaces->ipv4)));
	for (uint32_t host = 0; host < change->a->host_count; host++) {
		const struct topo_host *before = &change->a->hosts[host];
		uint32_t namesake = topo_find_host(change->b, before->name, NULL);
		bool stays = namesake != TOPO_NONE &&
			     change->b->hosts[namesake].adapter_count == before->adapter_count;

		assert_int_equal(topo_host_in_b(change, host), stays ? namesake : TOPO_NONE);
		if (stays)
			assert_int_equal(change->b->hosts[namesake].interfaces->ipv4,
					 before->interfaces->ipv4);
	}
}

static void any_series_of_changes_gives_what_is_wanted_and_keeps_addresses(void **state)
{
	for (uint64_t seed = 1; seed <= SEEDS; seed++) {
		struct rng rng = { seed };
		g_autoptr(topo_t) running = random_fabric(&rng);

		for (unsigned step = 0; step < STEPS; step++) {
			g_autoptr(topo_t) wanted = random_fabric(&rng);
			g_autoptr(topo_succession) change = succeed(running, wanted);

			assert_wanted_cables(change->b, wanted);
			assert_addresses(change);
			topo_free(running);
			running = topo_ref(change->b);
		}
	}
}

static void a_new_pod_leaves_every_index_and_cable_as_it_is(void **state)
{
	g_autoptr(topo_t) small = load("h200-2k:mini"), large = load("h200-2k:mini,pods=3");
	g_autoptr(topo_succession) grown = succeed(small, large);

	for (uint32_t node = 0; node < small->node_count; node++)
		assert_int_equal(grown->in_b[node], node);
	for (uint32_t cable = 0; cable < small->cable_count; cable++)
		assert_int_not_equal(topo_cable_in_b(grown, cable), TOPO_NONE);
}

static struct topo_match *unplug(const struct topo *running, uint32_t cable)
{
	g_autoptr(GArray) cables = g_array_new(false, false, sizeof(struct topo_cable));

	g_array_append_vals(cables, running->cables, running->cable_count);
	g_array_remove_index(cables, cable);

	g_autoptr(topo_t) wanted = topo_recable(running, cables, NULL);

	return succeed(running, wanted);
}

static void a_host_keeps_an_interface_that_loses_its_cable(void **state)
{
	g_autoptr(topo_t) running = load("leaf-spine:leaves=2,hosts=1,rails=2");
	g_autoptr(topo_succession) change = unplug(running, port_named(running, "h1/ib0")->cable);
	const struct topo_interface *interfaces = change->b->hosts[0].interfaces;

	assert_int_equal(change->b->hosts[0].interface_count, 2);
	assert_int_equal(interfaces[0].subnet, TOPO_NONE);
	assert_string_equal(interfaces[1].name, "ib1");
	assert_int_equal(interfaces[1].ipv4, running->hosts[0].interfaces[1].ipv4);
}

/* The web page draws the running topology, and `--hosts pod:N` asks for its pods. */
static void a_fabric_that_has_lost_any_one_cable_has_pods_and_a_picture(void **state)
{
	g_autoptr(topo_t) running = load("h200-2k:mini");

	for (uint32_t lost = 0; lost < running->cable_count; lost++) {
		g_autoptr(topo_succession) change = unplug(running, lost);
		g_autoptr(topo_tiers) tiers = topo_tiers_new(change->b);
		g_autoptr(topo_layout) layout = topo_layout_new_for_screen(change->b, TOPO_NONE);

		assert_int_equal(layout->pod_count, 2);
		for (uint32_t host = 0; host < running->host_count; host++)
			assert_int_equal(tiers->host_pod[host], 2 * host / running->host_count);
	}
}

static void a_host_that_has_lost_its_only_cable_is_in_no_pod(void **state)
{
	g_autoptr(topo_t) running = load("fat-tree:k=4");
	g_autoptr(topo_succession) change = unplug(running, port_named(running, "h1")->cable);
	g_autoptr(topo_tiers) tiers = topo_tiers_new(change->b);
	g_autoptr(topo_layout) layout = topo_layout_new_for_screen(change->b, TOPO_NONE);

	assert_int_equal(tiers->host_pod[0], TOPO_NONE);
	assert_int_equal(tiers->host_pod[1], 0);
	assert_int_not_equal(layout->box_of[change->b->hosts[0].adapters[0]], TOPO_NONE);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(any_series_of_changes_gives_what_is_wanted_and_keeps_addresses),
		cmocka_unit_test(a_new_pod_leaves_every_index_and_cable_as_it_is),
		cmocka_unit_test(a_host_keeps_an_interface_that_loses_its_cable),
		cmocka_unit_test(a_fabric_that_has_lost_any_one_cable_has_pods_and_a_picture),
		cmocka_unit_test(a_host_that_has_lost_its_only_cable_is_in_no_pod),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
