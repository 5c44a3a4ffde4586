#include "tests/unit/topo_check.h"

static void children_take_the_low_ports_and_parents_the_next(void **state)
{
	g_autoptr(topo_t) topo = load("SwitchName=s0 Nodes=n[001-002,020] LinkSpeed=9 # rack 1\n"
				      "switchname = \"s1\" \\\n  NODES=n020,\\\n  gpu[1-2]-ib\n"
				      "SwitchName=top Switches=s[0-1] LinkSpeed=9\n");

	assert_null(topo->warnings[0]);
	assert_counts(topo, 3, 5, 8);
	assert_cable(topo, "s0:3", "n020/ib0:1");
	assert_cable(topo, "s1:1", "n020/ib1:1");
	assert_cable(topo, "s1:3", "gpu2-ib/ib0:1");
	assert_cable(topo, "s1:4", "top:2");
	assert_int_equal(node_named(topo, "top")->port_count, 2);
}

static void scontrol_lists_all_the_nodes_below_a_switch(void **state)
{
	g_autoptr(topo_t) topo =
		load("SwitchName=s0 Level=0 LinkSpeed=1 Nodes=a[1-2] Switches=(null)\n"
		     "SwitchName=s1 Level=1 LinkSpeed=1 Nodes=a[1-2] Switches=s0\n");

	assert_counts(topo, 2, 2, 3);
}

static void a_switch_may_be_called_by_a_number_or_like_a_node(void **state)
{
	g_autoptr(topo_t) topo = load("SwitchName=1 Nodes=a\nSwitchName=a Switches=1\n");

	assert_cable(topo, "switch-1:1", "a/ib0:1");
	assert_cable(topo, "switch-1:2", "switch-a:1");
}

static void a_switch_with_more_children_than_ports_becomes_several(void **state)
{
	g_autoptr(topo_t) topo =
		load("SwitchName=big Nodes=n[1-648]\nSwitchName=up Switches=big\n");

	assert_one_warning(
		topo,
		"t:1: big has 649 cables, more than a switch has ports; 6 switches below it share them, with 42 uplinks each");
	assert_counts(topo, 8, 648, 649 + 6 * 42);
	assert_cable(topo, "n648", "big-L06:13");
	assert_int_equal(topo->subnet_count, 1);
}

static void what_is_left_out_is_warned_of(void **state)
{
	g_autoptr(topo_t) twice = load("SwitchName=s Nodes=a,b,a\n");
	g_autoptr(topo_t) speeds =
		load("SwitchName=s Nodes=a LinkSpeed=1\nSwitchName=t Switches=s LinkSpeed=4\n");

	assert_one_warning(twice, "t:1: a is listed twice");
	assert_counts(twice, 1, 2, 2);
	assert_one_warning(speeds, "t:2: LinkSpeed has no unit");
}

static void a_broken_file_names_its_line(void **state)
{
	static const struct refusal refusals[] = {
		{ "SwitchName=leaf1 Nodes=a\nSwitchName=s Switches=laef1\n",
		  "t:2: laef1 has no SwitchName line; add one, or did you mean leaf1?" },
		{ "SwitchName=s Nodes=a\nSwitchName=s Nodes=b\n", "t:2: s is also on line 1" },
		{ "SwitchName=s Node=a\n", "t:1: unknown key 'Node'; did you mean 'Nodes'?" },
		{ "SwitchName=s Nodes=a, b\n", "t:1: expected KEY=VALUE, not 'b'" },
		{ "SwitchName=s\nNodes=a\n", "t:2: this line has no SwitchName" },
		{ "SwitchName=s Nodes=a Nodes=b\n", "t:1: Nodes is given twice" },
		{ "SwitchName=s Nodes=a[1-\n", "t:1: cannot read the names" },
		{ "SwitchName=s Nodes=a \\\n", "t:1: the file ends after a '\\'" },
		{ "SwitchName=s Switches=s\n", "t:1: s is among its own Switches" },
		{ "SwitchName=s Nodes=n[1-50000]\n", "t:1: more than 49151 switches and adapters" },
		{ "SwitchName=s Nodes=a\nInclude more.conf\n", "t:2: more.conf: cannot read it" },
		{ "Default=0x7fff, ipoib: ALL=full;\n", "this is a partitions.conf" },
		{ "BlockName=b1 Nodes=n[1-18]\n", "t:1: BlockName groups nodes" },
		{ "---\n- topology: main\n  tree:\n    switches:\n",
		  "topology.yaml is not supported" },
	};

	assert_refusals(refusals, G_N_ELEMENTS(refusals));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(children_take_the_low_ports_and_parents_the_next),
		cmocka_unit_test(scontrol_lists_all_the_nodes_below_a_switch),
		cmocka_unit_test(a_switch_may_be_called_by_a_number_or_like_a_node),
		cmocka_unit_test(a_switch_with_more_children_than_ports_becomes_several),
		cmocka_unit_test(what_is_left_out_is_warned_of),
		cmocka_unit_test(a_broken_file_names_its_line),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
