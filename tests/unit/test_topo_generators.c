#include <arpa/inet.h>

#include "tests/unit/topo_check.h"

/* On the shortest path between two hosts. */
static unsigned switches_between(const struct topo *topo, const char *from, const char *to)
{
	g_autofree unsigned *steps = g_new0(unsigned, topo->node_count);

	steps[end_named(topo, from).node] = 1;
	for (unsigned step = 1; step <= topo->node_count; step++)
		for (uint32_t i = 0; i < 2 * topo->cable_count; i++) {
			const struct topo_end *ends = topo->cables[i / 2].ends;

			if (steps[ends[i % 2].node] == step && !steps[ends[1 - i % 2].node])
				steps[ends[1 - i % 2].node] = step + 1;
		}
	return steps[end_named(topo, to).node] - 2;
}

static void the_default_fat_tree_has_16_hosts_5_switches_apart(void **state)
{
	g_autoptr(topo_t) topo = load(TOPO_DEFAULT_SPEC);

	assert_counts(topo, 20, 16, 48);
	assert_null(topo->warnings[0]);
	assert_cable(topo, "h1", "leaf1:1");
	assert_cable(topo, "h2", "leaf1:2");
	assert_cable(topo, "leaf8:4", "spine8:2");
	assert_cable(topo, "spine8:4", "core4:4");
	assert_int_equal(switches_between(topo, "h1", "h2"), 1);
	assert_int_equal(switches_between(topo, "h1", "h3"), 3);
	assert_int_equal(switches_between(topo, "h1", "h16"), 5);
	assert_string_equal(topo->hosts[9].name, "h10");
}

static void every_fat_tree_uses_every_port(void **state)
{
	for (size_t k = 2; k <= 16; k += 2) {
		g_autofree char *spec = g_strdup_printf("fat-tree:k=%zu", k);
		g_autoptr(topo_t) topo = load(spec);

		assert_counts(topo, 5 * k * k / 4, k * k * k / 4, 3 * k * k * k / 4);
		assert_int_equal(2 * (size_t)topo->cable_count,
				 topo->switch_count * k + topo->host_count);
		assert_int_equal(topo->subnet_count, 1);
	}
}

static void rails_go_to_the_leaves_of_a_group_in_turn(void **state)
{
	g_autoptr(topo_t) topo = load("leaf-spine:leaves=4,spines=2,hosts=3,rails=2,uplinks=2");

	assert_counts(topo, 6, 6, 28);
	assert_cable(topo, "h3/ib0", "leaf1:3");
	assert_cable(topo, "h3/ib1", "leaf2:3");
	assert_cable(topo, "h4/ib1", "leaf4:1");
	assert_cable(topo, "leaf2:5", "spine1:4");
	assert_cable(topo, "leaf2:6", "spine2:3");
}

static void the_small_shapes_are_cabled_as_documented(void **state)
{
	g_autoptr(topo_t) single = load("single");
	g_autoptr(topo_t) chain = load("chain");
	g_autoptr(topo_t) ring = load("ring");

	assert_counts(single, 1, 2, 2);
	assert_counts(chain, 5, 2, 6);
	assert_int_equal(switches_between(chain, "h1", "h2"), 5);
	assert_cable(chain, "h2", "sw5:2");
	assert_counts(ring, 5, 5, 10);
	assert_cable(ring, "h3", "sw3:1");
	assert_cable(ring, "sw5:2", "sw1:3");
}

static void link_keys_apply_in_any_order(void **state)
{
	g_autoptr(topo_t) topo = load("Chain: speed=100G, uplink-speed=ndr, mtu=2K, width=2x");

	assert_int_equal(link_at(topo, "h1").speed, TOPO_HDR);
	assert_int_equal(link_at(topo, "sw1:2").speed, TOPO_NDR);
	assert_int_equal(link_at(topo, "sw1:2").width, 2);
	assert_int_equal(link_at(topo, "h2").mtu, 2048);
}

static void a_wrong_spec_is_told_the_way_out(void **state)
{
	static const struct refusal refusals[] = {
		{ "fattree:k=4", "did you mean 'fat-tree'?" },
		{ "torus",
		  "choose from fat-tree, leaf-spine, three-tier, single, chain, ring, h200-2k" },
		{ "", "unknown file or generator" },
		{ "absent.yaml", "absent.yaml: cannot read it: No such file" },
		{ "/", "cannot read it: Is a directory" },
		{ "fat-tree:4", "write it as in k=4" },
		{ "fat-tree:k=5", "use 4 or 6" },
		{ "fat-tree:k=58", "from 2 to 56" },
		{ "fat-tree:k=4,k=6", "k is given twice" },
		{ "single:host=3", "did you mean 'hosts'?" },
		{ "single:hosts=-1", "hosts is '-1'" },
		{ "single:mtu=1500", "choose from 256" },
		{ "single:width=3", "choose from 1X" },
		{ "single:speed=300G", "NDR (400G)" },
		{ "leaf-spine:rails=3", "use leaves=6" },
		{ "leaf-spine:hosts=254", "leaf1 would have 256 ports" },
		{ "leaf-spine:leaves=254,hosts=250", "more than 49151 switches and adapters" },
	};

	assert_refusals(refusals, G_N_ELEMENTS(refusals));
}

static void assert_addresses(const struct topo *topo, const char *port, const char *expected)
{
	const struct topo_interface *interface = topo_interface_at(topo, end_named(topo, port));
	char ipv4[INET_ADDRSTRLEN], ipv6[INET6_ADDRSTRLEN];
	uint32_t address = htonl(interface->ipv4);
	g_autofree char *text = g_strdup_printf(
		"%s %s/%u %s/%u", interface->name, inet_ntop(AF_INET, &address, ipv4, sizeof(ipv4)),
		interface->ipv4_prefix, inet_ntop(AF_INET6, interface->ipv6, ipv6, sizeof(ipv6)),
		interface->ipv6_prefix);

	assert_string_equal(text, expected);
}

static void each_rail_is_an_ip_subnet(void **state)
{
	g_autoptr(topo_t) eight = load("leaf-spine:leaves=8,rails=8,hosts=16");
	g_autoptr(topo_t) nine = load("leaf-spine:leaves=9,rails=9");

	assert_addresses(eight, "h16", "ib0 198.18.0.16/18 2001:2::10/64");
	assert_addresses(eight, "h2/ib7", "ib7 198.19.192.2/18 2001:2:0:7::2/64");
	assert_addresses(nine, "h1/ib8", "ib8 198.19.0.1/19 2001:2:0:8::1/64");
	assert_true(topo_check_addresses(nine, NULL));
}

static void too_many_hosts_for_ip_matter_only_to_who_asks(void **state)
{
	g_autoptr(topo_t) topo = load("fat-tree:k=42");
	g_autoptr(GError) error = NULL;

	assert_null(topo->warnings[0]);
	assert_false(topo_check_addresses(topo, &error));
	assert_contains(error->message, "18522 hosts do not fit");
}

static void a_name_keeps_its_guid_in_any_fabric(void **state)
{
	g_autoptr(topo_t) small = load("single");
	g_autoptr(topo_t) large = load("ring:switches=12");

	assert_int_equal(node_named(small, "h2")->guid, 0x020c375700020000);
	assert_int_equal(port_named(large, "h2")->guid, 0x020c375700020001);
	assert_true(node_named(large, "sw9")->guid < node_named(large, "sw10")->guid);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_default_fat_tree_has_16_hosts_5_switches_apart),
		cmocka_unit_test(every_fat_tree_uses_every_port),
		cmocka_unit_test(rails_go_to_the_leaves_of_a_group_in_turn),
		cmocka_unit_test(the_small_shapes_are_cabled_as_documented),
		cmocka_unit_test(link_keys_apply_in_any_order),
		cmocka_unit_test(a_wrong_spec_is_told_the_way_out),
		cmocka_unit_test(each_rail_is_an_ip_subnet),
		cmocka_unit_test(too_many_hosts_for_ip_matter_only_to_who_asks),
		cmocka_unit_test(a_name_keeps_its_guid_in_any_fabric),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
