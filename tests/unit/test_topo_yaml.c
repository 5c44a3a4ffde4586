#include <glib/gstdio.h>

#include "tests/unit/topo_check.h"

/* Three lines, so what follows starts on line 4. */
#define LAB "ibemu: 1\nswitches: {'sw[1-3]': {ports: 4}}\nhosts: {'h[1-2]': }\n"

static void ranges_and_a_mesh_make_a_leaf_spine(void **state)
{
	g_autoptr(topo_t) topo = load("ibemu: 1\n"
				      "speed: HDR\n"
				      "links:\n"
				      "  - h[1-16] -- leaf[1-4]:[1-4]\n"
				      "  - mesh: leaf[1-4] -- spine[1-2]\n"
				      "    cables: 2\n"
				      "    speed: 200G\n"
				      "    width: 2X\n"
				      "    mtu: 2048\n"
				      "    length: 2.5m\n"
				      "switches:\n"
				      "  leaf[1-4]: &small {ports: 8}\n"
				      "  spine[1-2]: *small\n"
				      "hosts:\n"
				      "  h[1-16]:\n");
	struct topo_link uplink = { .speed = TOPO_NDR, .width = 2, .mtu = 2048, .length_mm = 2500 };
	struct topo_link found = link_at(topo, "spine1:1");

	assert_counts(topo, 6, 16, 32);
	assert_cable(topo, "h6", "leaf2:2");
	assert_cable(topo, "leaf2:8", "spine2:4");
	assert_int_equal(link_at(topo, "h6").speed, TOPO_HDR);
	assert_memory_equal(&found, &uplink, sizeof(uplink));
	assert_int_equal(topo->sm.host, TOPO_NONE);
	assert_null(topo->sm.routing);
}

static void an_omitted_port_leaves_alone_those_that_later_lines_name(void **state)
{
	g_autoptr(topo_t) topo = load(LAB "links: ['h[1-2] -- sw1', 'sw2 -- sw1:1', sw2 -- sw2]\n");

	assert_cable(topo, "h1", "sw1:2");
	assert_cable(topo, "h2", "sw1:3");
	assert_cable(topo, "sw2:2", "sw2:3");
}

static void a_mesh_of_a_list_with_itself_joins_each_pair_once(void **state)
{
	g_autoptr(topo_t) topo = load(LAB "links:\n- mesh: sw[1-3] -- sw3,sw[1-2]\n");

	assert_int_equal(topo->cable_count, 3);
	assert_cable(topo, "sw1:1", "sw3:1");
	assert_cable(topo, "sw2:2", "sw3:2");
}

static void from_and_remove_change_another_topology(void **state)
{
	g_autoptr(topo_t) base = load("leaf-spine");
	g_autoptr(topo_t) topo = load("ibemu: 1\n"
				      "from: leaf-spine\n"
				      "remove: ['h[1-4]', spine1, 'leaf2:1']\n"
				      "hosts:\n"
				      "  gpu[01-02]: {adapters: 2}\n"
				      "links:\n"
				      "  - gpu[01-02]/ib[0-1] -- leaf1:[1-4]\n"
				      "sm: {host: gpu02, routing: updn}\n");

	assert_counts(topo, 5, 14, 19);
	assert_cable(topo, "gpu02/ib0", "leaf1:3");
	assert_cable(topo, "leaf4:5", "nothing");
	assert_cable(topo, "leaf4:6", "spine2:4");
	assert_int_equal(node_named(topo, "h16")->guid, node_named(base, "h16")->guid);
	assert_string_equal(topo->hosts[topo->sm.host].name, "gpu02");
	assert_string_equal(topo->sm.routing, "updn");
	assert_one_warning(topo, "h5 has no cable");
}

static void assert_from(const char *folder, const char *base, const char *message)
{
	g_autofree char *top = g_build_filename(folder, "top.yaml", NULL);
	g_autofree char *path = g_build_filename(folder, "base", NULL);
	g_autoptr(GError) error = NULL;

	assert_true(g_file_set_contents(path, base, -1, NULL));
	topo_free(topo_load_text("ibemu: 1\nfrom: ./base\n", top, &error));
	g_remove(path);
	assert_contains(error ? error->message : "loaded", message);
}

static void from_starts_at_the_folder_of_its_file(void **state)
{
	g_autofree char *folder = g_dir_make_tmp(NULL, NULL);

	assert_from(folder, "Switch 8 \"sw\"\n", "loaded");
	assert_from(folder, "\nSwitch 0 \"sw\"\n", "base:2: the number of ports is '0'");
	assert_from(folder, "ibemu: 1\nfrom: base\n", "check it for a loop");
	assert_int_equal(g_rmdir(folder), 0);
}

static void identities_are_kept(void **state)
{
	g_autoptr(topo_t) topo =
		load("ibemu: 1\n"
		     "switches:\n"
		     "  sw: {guid: 0x10, lid: 010, description: 'a  b', device-id: 0xd2f2}\n"
		     "hosts:\n"
		     "  a: {guid: 0x20, lid: 4, lmc: 2}\n"
		     "  b:\n"
		     "    vendor-id: 0x2c9\n"
		     "    adapters:\n"
		     "      - guid: 0x21\n"
		     "      - ports: [{}, {guid: 0x31, lid: 9}]\n"
		     "links: ['a,b/ib1:2 -- sw']\n");

	assert_int_equal(port_named(topo, "sw:64")->guid, 0x10);
	assert_int_equal(port_named(topo, "sw")->lid, 10);
	assert_string_equal(node_named(topo, "sw")->description, "a  b");
	assert_int_equal(node_named(topo, "sw")->device_id, 0xd2f2);
	assert_int_equal(port_named(topo, "a")->lmc, 2);
	assert_int_not_equal(port_named(topo, "a")->guid, 0x21);
	assert_int_equal(port_named(topo, "b")->guid, 0x31);
	assert_int_equal(port_named(topo, "b")->lid, 9);
	assert_int_equal(node_named(topo, "b")->vendor_id, 0x2c9);
	assert_string_equal(topo->hosts[1].interfaces[0].name, "ib0");
}

static void switches_joined_only_through_an_adapter_are_two_subnets(void **state)
{
	g_autoptr(topo_t) topo = load("ibemu: 1\n"
				      "switches: {sw1: , sw2: }\n"
				      "hosts: {h1: {ports: 2}}\n"
				      "links: ['h1 -- sw[1-2]']\n");

	assert_int_equal(topo->subnet_count, 2);
	assert_int_equal(topo->hosts[0].interfaces[1].subnet, 1);
	assert_int_equal(port_named(topo, "sw2")->subnet, 1);
	assert_one_warning(topo, "holds 2 subnets: h1/ib0:1 cannot reach h1/ib0:2");
}

static void a_speed_that_applies_to_nothing_is_pointed_out(void **state)
{
	g_autoptr(topo_t) topo = load("ibemu: 1\nfrom: single\nspeed: HDR\n");

	assert_one_warning(topo, "t:3: 'speed' has no effect");
}

static void a_wrong_document_names_its_line(void **state)
{
	static const struct refusal refusals[] = {
		{ "\n", "t: the file is empty" },
		{ "hello\n", "t: this is not a topology" },
		{ "hosts: {h1: }\n", "t:1: the version is missing" },
		{ "racks: 3\nibemu: 2\n", "t:2: the file is of version '2'" },
		{ "ibemu: 1\n", "t: the topology is empty" },
		{ LAB "link: []\n", "t:4: unknown key 'link'; did you mean 'links'?" },
		{ LAB "hosts: {}\n", "t:4: 'hosts' is given twice" },
		{ LAB "partitions: {a: {members: h1}}\n", "t:4: a needs a pkey" },
		{ LAB "partitions:\n  a: {pkey: 1}\n  b: {pkey: 0x8001}\n",
		  "t:6: b has the pkey of a" },
		{ LAB "partitions: {a: {pkey: 1, members: h3}}\n",
		  "t:4: no switch or host is named 'h3'" },
		{ LAB "partitions: {a: {pkey: 1, mtu: 1500}}\n", "t:4: mtu is 256, 512" },
		{ LAB "qos: {lo: {0: 1}}\n", "did you mean 'low'" },
		{ LAB "links: [h[1-2] -- sw1]\n", "quote the name" },
		{ LAB "# é\nsm: {host: h[1]}\n",
		  "t:5: invalid YAML (did not find expected ',' or '}'); inside" },
		{ LAB "links:\n  - h2 -- sw1\n\t- h1 -- sw1\n", "indent with spaces" },
		{ LAB "speed: 'NDR\nmtu: 256\n", "t:4: invalid YAML" },
		{ LAB "speed: \xe9\n", "t:4: invalid YAML" },
		{ LAB "links:\n- 'h1\xc2\xa0-- sw1'\n", "t:5: retype the no-break spaces" },
		{ LAB "---\nibemu: 1\n", "t:5: a second YAML document" },
		{ LAB "---\n- h1 -- sw1\n", "t:5: a second YAML document" },
		{ LAB "links: [[[[[[[[[[[[[[[[[]]]]]]]]]]]]]]]]]\n",
		  "t:4: nested more than 16 deep" },
		{ LAB "links: &loop [*loop]\n", "t:4: expected a link" },
		{ LAB "sm: {host: h3}\n", "t:4: no switch or host is named 'h3'" },
		{ LAB "sm: {host: sw1}\n", "t:4: sw1 is not a host" },
		{ LAB "sm: {host: h1}\n", "t:4: h1 has no cable" },
		{ LAB "remove: [h1]\n", "t:4: 'remove' applies to what 'from' brings in" },
		{ "ibemu: 1\nfrom: chain\nremove: ['sw1:2', 'sw2:1']\n",
		  "t:3: sw2:1 has no cable" },
		{ "ibemu: 1\nfrom: chain:k=1\n", "t:2: chain: unknown key 'k'" },
	};

	assert_refusals(refusals, G_N_ELEMENTS(refusals));
}

#define HOSTS "ibemu: 1\nhosts:\n"

static void a_wrong_node_names_its_line(void **state)
{
	static const struct refusal refusals[] = {
		{ HOSTS "  - h1\n", "t:3: expected indented lines such as 'h[1-16]:', not a list" },
		{ HOSTS "  h[1-4]:\n  H4:\n", "t:4: the name 'H4' is taken at t:3" },
		{ HOSTS "  my host:\n", "t:3: 'my host' cannot be a name" },
		{ HOSTS "  h1: {adapters:2}\n", "put a space after the colon" },
		{ HOSTS "  h1:\n    adapters: 65\n",
		  "t:4: adapters is '65'; use a whole number from 1 to 64" },
		{ HOSTS "  h1: {guid: 12}\n", "t:3: '12' is not a GUID" },
		{ HOSTS "  h1: {lmc: 1}\n", "t:3: lmc needs a lid" },
		{ HOSTS "  h[1-2]: {guid: 0x5}\n",
		  "t:3: h2/ib0 has the GUID 0x0000000000000005, which h1/ib0" },
		{ HOSTS "  a: {lid: 4, lmc: 1}\n  b: {lid: 5}\nlinks: [a -- b]\n",
		  "t:4: b/ib0:1 has LID 5, which belongs to a/ib0:1" },
		{ HOSTS "  a: {lid: 3, lmc: 1}\n  b:\nlinks: [a -- b]\n", "a multiple of 2" },
		{ HOSTS "  h[1-999999999]:\n",
		  "t:3: 'h[1-999999999]' makes more than 100000 names" },
		{ HOSTS "  h[1-9000]: {ports: 254}\n", "t:3: more than 2000000 ports" },
	};

	assert_refusals(refusals, G_N_ELEMENTS(refusals));
}

#define LINKS LAB "links:\n"

static void a_wrong_link_names_its_line(void **state)
{
	static const struct refusal refusals[] = {
		{ LINKS "- h1 - sw1\n", "t:5: 'h1 - sw1' is not a link" },
		{ LINKS "- h1 -- sw1: 3\n", "write a port as leaf1:3" },
		{ LINKS "- h1 -- ws1\n",
		  "t:5: no switch or host is named 'ws1'; did you mean 'sw1'?" },
		{ LINKS "- h1 -- sw1:5\n", "t:5: sw1 has no port '5'; choose 1 to 4" },
		{ LINKS "- h1 -- sw1:0\n", "t:5: sw1:0 is the switch itself" },
		{ LINKS "- h1 -- sw1:1\n- h2 -- sw1:1\n",
		  "t:6: sw1:1 is already cabled to h1/ib0:1" },
		{ LINKS "- sw1:1 -- sw1:1\n", "t:5: both ends" },
		{ LINKS "- h1 -- sw[1-2]\n", "t:5: h1 has no free port left" },
		{ LINKS "- {link: sw1 -- sw2, cables: 5}\n", "t:5: sw1 has no free port left" },
		{ LINKS "- h[1-2] -- sw[1-3]\n",
		  "t:5: the left side has 2 ends and the right has 3" },
		{ LINKS "- {link: 'sw1:1 -- sw2', cables: 2}\n",
		  "t:5: 2 cables cannot share a port" },
		{ LINKS "- mesh: sw1:1 -- sw2\n", "t:5: a mesh chooses its own ports" },
		{ LINKS "- speed: HDR\n", "t:5: give either" },
		{ LINKS "- link: h1 -- sw1\n  length: 3ft\n", "t:6: '3ft' is not a length" },
	};

	assert_refusals(refusals, G_N_ELEMENTS(refusals));
}

static void every_example_in_the_manual_loads_without_a_warning(void **state)
{
	g_autofree char *path =
		g_build_filename(g_getenv("IBEMU_SOURCE_DIR") ?: ".", "docs/topologies.md", NULL);
	g_autofree char *manual = NULL;
	g_auto(GStrv) parts = NULL;

	assert_true(g_file_get_contents(path, &manual, NULL, NULL));
	parts = g_strsplit(manual, "```yaml", 0);
	assert_true(g_strv_length(parts) > 1);
	for (char **part = parts + 1; *part; part++) {
		g_autofree char *example = g_strndup(*part, strcspn(*part, "`"));
		g_autoptr(topo_t) topo = load(example);

		assert_null(topo->warnings[0]);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(ranges_and_a_mesh_make_a_leaf_spine),
		cmocka_unit_test(an_omitted_port_leaves_alone_those_that_later_lines_name),
		cmocka_unit_test(a_mesh_of_a_list_with_itself_joins_each_pair_once),
		cmocka_unit_test(from_and_remove_change_another_topology),
		cmocka_unit_test(from_starts_at_the_folder_of_its_file),
		cmocka_unit_test(identities_are_kept),
		cmocka_unit_test(switches_joined_only_through_an_adapter_are_two_subnets),
		cmocka_unit_test(a_speed_that_applies_to_nothing_is_pointed_out),
		cmocka_unit_test(a_wrong_document_names_its_line),
		cmocka_unit_test(a_wrong_node_names_its_line),
		cmocka_unit_test(a_wrong_link_names_its_line),
		cmocka_unit_test(every_example_in_the_manual_loads_without_a_warning),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
