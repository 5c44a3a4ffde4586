#include "tests/unit/topo_check.h"
#include "topo/check/check.h"
#include "topo/gateways.h"
#include "topo/link_layers.h"
#include "topo/networks.h"
#include "topo/speeds.h"
#include "topo/successor.h"
#include "topo/tiers.h"
#include "topo/write/write.h"

#define OLD "  old: {from: single, prefix: old-, ports: 8, mtu: 2048, sm: {routing: updn}}\n"
#define NEW "  new: {from: single, prefix: new-, ports: 8, speed: XDR, sm: {host: new-h2}}\n"
#define FAR "  far: {from: single, prefix: far-, ports: 8, link-layer: ethernet}\n"
#define HEAD "ibemu: 1\nsubnets:\n"

/* old - gw1 - new - gw2 - far */
static const char chain[] = HEAD OLD NEW FAR "hosts: {'gw[1-2]': {adapters: 2}}\n"
					     "gateways: gw[1-2]\n"
					     "links:\n"
					     "  - gw1 -- old-sw1\n"
					     "  - gw[1-2] -- new-sw1\n"
					     "  - gw2 -- far-sw1\n";

static const struct topo_interface *interface_named(const struct topo *topo, const char *name)
{
	return topo_interface_at(topo, end_named(topo, name));
}

static char *written(const struct topo *topo)
{
	g_autoptr(GPtrArray) losses = g_ptr_array_new_with_free_func(g_free);

	return topo_write_yaml(topo, losses);
}

static void each_subnet_has_its_own_names_links_and_addresses(void **state)
{
	g_autoptr(topo_t) topo = load(chain);

	assert_counts(topo, 3, 8, 10);
	assert_null(topo->warnings[0]);
	assert_string_equal(node_named(topo, "old-h2")->description, "old-h2 HCA-1");
	assert_int_equal(link_at(topo, "gw1/ib0").mtu, 2048);
	assert_int_equal(link_at(topo, "gw1/ib1").speed, TOPO_XDR);
	assert_int_equal(link_at(topo, "new-h1").speed, TOPO_XDR);
	assert_string_equal(interface_named(topo, "gw2/ib1")->name, "eth1");
	/* By name, the hosts are far-h1, far-h2, gw1, gw2, new-h1, new-h2, old-h1 and old-h2. */
	assert_int_equal(interface_named(topo, "old-h1")->ipv4, 0xc6120007);
	assert_int_equal(interface_named(topo, "gw1/ib1")->ipv4, 0xc6124003);
	assert_int_equal(interface_named(topo, "gw2/ib0")->ipv4, 0xc6124004);
	assert_int_equal(interface_named(topo, "far-h1")->ipv4, 0xc6128001);
}

static const char *manager_beside(const struct topo *topo, const char *name)
{
	return topo_owner_name(topo, topo_manager_port(topo, port_named(topo, name)->subnet).node);
}

static void each_subnet_has_its_own_manager_which_by_default_is_no_gateway(void **state)
{
	g_autoptr(topo_t) topo = load(chain);

	assert_string_equal(manager_beside(topo, "old-sw1"), "old-h1");
	assert_string_equal(manager_beside(topo, "new-sw1"), "new-h2");
	assert_string_equal(topo_routing_at(topo, end_named(topo, "old-h1")), "updn");
	assert_null(topo_routing_at(topo, end_named(topo, "new-h1")));
}

static void routes_lead_through_one_gateway_after_another(void **state)
{
	g_autoptr(topo_t) topo = load(chain);
	g_autoptr(GArray) routes = topo_ip_routes(topo, node_named(topo, "old-h1")->host);
	g_autoptr(GArray) legs =
		topo_ip_path(topo, end_named(topo, "old-h1"), end_named(topo, "far-h2"));
	g_autoptr(topo_check) check = topo_check_new(topo, NULL);

	assert_int_equal(routes->len, 2);
	assert_ptr_equal(g_array_index(routes, struct topo_ip_route, 1).via,
			 interface_named(topo, "gw1/ib0"));
	assert_int_equal(g_array_index(routes, struct topo_ip_route, 1).beyond->ip_subnet, 2);
	assert_int_equal(legs->len, 3);
	assert_string_equal(topo_port_name(topo, g_array_index(legs, struct topo_leg, 1).to).text,
			    "gw2/ib0:1");
	assert_int_equal(check->problems->len, 0);
	assert_int_equal(check->slow_cables->len, 0);
}

#define ISLANDS \
	"ibemu: 1\nswitches: {a: , b: }\nhosts: {'h[1-2]': , both: {adapters: 2}}\n" \
	"links: [h1 -- a, h2 -- b, both -- a, both -- b]\n"

static void only_subnets_or_gateways_change_the_addresses_of_rails(void **state)
{
	g_autoptr(topo_t) rails = load(ISLANDS), joined = load(ISLANDS "gateways: both\n");

	assert_int_equal(interface_named(rails, "h2")->ipv4, 0xc6120003);
	assert_int_equal(interface_named(joined, "h2")->ipv4, 0xc6124003);
	assert_string_equal(topo_network_at(joined, end_named(joined, "b"))->name, "subnet2");
}

static void a_subnet_keeps_an_ip_subnet_for_each_rail(void **state)
{
	g_autoptr(topo_t) topo = load(HEAD "  two: {from: 'leaf-spine:rails=2'}\n" NEW);
	g_autoptr(topo_check) check = topo_check_new(topo, NULL);

	assert_int_equal(interface_named(topo, "h1/ib1")->ip_subnet, 1);
	assert_int_equal(interface_named(topo, "new-h1")->ip_subnet, 2);
	assert_contains((char *)check->problems->pdata[0], "not even through a gateway");
}

static void what_is_written_reads_back_the_same(void **state)
{
	g_autoptr(topo_t) topo = load(chain);
	g_autofree char *text = written(topo);
	g_autoptr(topo_t) again = load(text);
	g_autofree char *second = written(again);

	assert_string_equal(text, second);
	assert_contains(text, "new: {contains: new-sw1, sm: {host: new-h2}}");
	assert_int_equal(interface_named(again, "far-h1")->ipv4, 0xc6128001);
}

static void hosts_back_to_back_are_a_subnet_too(void **state)
{
	g_autoptr(topo_t) topo =
		load(HEAD "  pair: {hosts: {'p[1-2]': }, links: [p1 -- p2]}\n" OLD);
	g_autofree char *text = written(topo);
	g_autoptr(topo_t) again = load(text);

	assert_string_equal(topo_network_at(again, end_named(again, "p2"))->name, "pair");
}

static void a_gateway_does_not_join_the_pods_of_its_networks(void **state)
{
	g_autoptr(topo_t) topo = load(
		HEAD "  a: {from: 'leaf-spine:leaves=2,spines=1,hosts=1', prefix: a-, ports: 8}\n"
		     "  b: {from: 'leaf-spine:leaves=2,spines=1,hosts=1', prefix: b-, ports: 8}\n"
		     "hosts: {gw: {adapters: 2}}\n"
		     "gateways: gw\n"
		     "links: [gw -- a-leaf1, gw -- b-leaf1]\n");
	g_autoptr(topo_tiers) tiers = topo_tiers_new(topo);

	assert_int_not_equal(tiers->pod[end_named(topo, "a-leaf1:1").node],
			     tiers->pod[end_named(topo, "b-leaf1:1").node]);
}

static void a_successor_keeps_addresses_when_an_earlier_subnet_goes(void **state)
{
	g_autoptr(topo_t) running = load(HEAD OLD NEW);
	g_autoptr(topo_succession) change = topo_successor(running, HEAD NEW FAR, NULL);

	assert_non_null(change);
	assert_int_equal(interface_named(change->b, "new-h1")->ipv4,
			 interface_named(running, "new-h1")->ipv4);
	assert_int_equal(interface_named(change->b, "far-h1")->ip_subnet, 0);
}

#define ROAMER "hosts: {roamer: }\nlinks: [roamer -- "

static void a_host_that_moves_to_another_subnet_starts_anew(void **state)
{
	g_autoptr(topo_t) running = load(HEAD OLD NEW ROAMER "old-sw1]\n");
	g_autoptr(topo_succession) change =
		topo_successor(running, HEAD OLD NEW ROAMER "new-sw1]\n", NULL);

	assert_int_equal(change->in_b[end_named(running, "roamer").node], TOPO_NONE);
	assert_int_not_equal(change->in_b[end_named(running, "old-h1").node], TOPO_NONE);
	assert_int_equal(interface_named(change->b, "roamer")->ip_subnet, 1);
}

static const char generations[] = "ibemu: 1\n"
				  "switches:\n"
				  "  ndr: {speeds: [HDR, NDR]}\n"
				  "  xdr: {speeds: 800G}\n"
				  "  eth: {link-layer: ethernet}\n"
				  "hosts:\n"
				  "  old: {speeds: [EDR, HDR]}\n"
				  "  any:\n"
				  "  stuck: {speeds: [NDR]}\n"
				  "  nic: {speeds: [NDR, 25GbE, 100GbE]}\n"
				  "links:\n"
				  "  - ndr:1 -- xdr:1\n"
				  "  - ndr:2 -- eth:1\n"
				  "  - old -- ndr\n"
				  "  - any -- xdr\n"
				  "  - stuck,nic -- eth\n";

static void assert_reason(const struct topo *topo, const char *port, const char *reason)
{
	g_autofree char *why = topo_why_no_link(topo, port_named(topo, port)->cable);

	assert_string_equal(why ?: "", reason);
}

static void ends_with_no_speed_in_common_do_not_link(void **state)
{
	g_autoptr(topo_t) topo = load(generations);
	g_autoptr(topo_check) check = topo_check_new(topo, NULL);

	assert_reason(topo, "ndr:1",
		      "no speed in common: ndr supports only HDR, NDR, and xdr supports only XDR");
	assert_reason(topo, "ndr:2",
		      "no speed in common: ndr supports only HDR, NDR, and eth is Ethernet");
	assert_reason(topo, "stuck",
		      "no speed in common: stuck/ib0 supports only NDR, and eth is Ethernet");
	assert_int_equal(topo->subnet_count, 3);
	assert_int_equal(check->down_cables->len, 3);
}

static void the_others_run_at_the_nearest_common_speed(void **state)
{
	g_autoptr(topo_t) topo = load(generations);
	const struct topo_link nic = link_at(topo, "nic");
	g_autofree char *text = written(topo);

	assert_int_equal(link_at(topo, "old").speed, TOPO_HDR);
	assert_int_equal(link_at(topo, "any").speed, TOPO_XDR);
	assert_int_equal(topo_link_data_mbps(&nic), 100000);
	assert_contains(text, "nic: {speeds: [NDR, 25GbE, 100GbE]}");
	assert_true(topo_use_link_layer(topo, TOPO_ETHERNET, NULL));
	assert_reason(topo, "ndr:2", "");
	assert_int_equal(topo->subnet_count, 1);
}

static void mistakes_name_their_line_and_the_way_out(void **state)
{
	static const struct refusal refusals[] = {
		{ HEAD "  a: {from: single}\n  b: {from: single}\n", "t:4: b has no 'prefix'" },
		{ HEAD OLD NEW "links: [old-sw1 -- new-sw1]\n", "join the subnets old and new" },
		{ HEAD OLD OLD, "t:4: there are two subnets named old" },
		{ HEAD "  a:\n", "t:3: a is empty" },
		{ HEAD OLD "  b: {contains: old-sw1}\n", "t:4: old-sw1 is in the subnet old" },
		{ HEAD OLD "  b: {contains: old-h1}\n", "t:4: old-h1 is no switch" },
		{ HEAD OLD "  b: {from: single, sm: {host: old-h1}}\n",
		  "t:4: old-h1 has no port in b" },
		{ HEAD "  a: {switches: {s: }, prefix: x}\n", "add 'from'" },
		{ HEAD "  a: {from: single, speeds: []}\n", "t:3: 'speeds' is empty" },
		{ HEAD "  a: {from: single, speeds: [NRD]}\n", "t:3: 'NRD' is not a speed" },
		{ HEAD OLD "gateways: old-sw1\n", "t:4: old-sw1 is not a host" },
	};

	assert_refusals(refusals, G_N_ELEMENTS(refusals));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(each_subnet_has_its_own_names_links_and_addresses),
		cmocka_unit_test(each_subnet_has_its_own_manager_which_by_default_is_no_gateway),
		cmocka_unit_test(routes_lead_through_one_gateway_after_another),
		cmocka_unit_test(only_subnets_or_gateways_change_the_addresses_of_rails),
		cmocka_unit_test(a_subnet_keeps_an_ip_subnet_for_each_rail),
		cmocka_unit_test(what_is_written_reads_back_the_same),
		cmocka_unit_test(hosts_back_to_back_are_a_subnet_too),
		cmocka_unit_test(a_gateway_does_not_join_the_pods_of_its_networks),
		cmocka_unit_test(a_successor_keeps_addresses_when_an_earlier_subnet_goes),
		cmocka_unit_test(a_host_that_moves_to_another_subnet_starts_anew),
		cmocka_unit_test(ends_with_no_speed_in_common_do_not_link),
		cmocka_unit_test(the_others_run_at_the_nearest_common_speed),
		cmocka_unit_test(mistakes_name_their_line_and_the_way_out),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
