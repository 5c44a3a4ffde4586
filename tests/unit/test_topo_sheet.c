#include "tests/unit/topo_check.h"

#define HEADINGS "from,from_port,to,to_port"

static void our_own_list_keeps_adapters_ports_and_links(void **state)
{
	g_autoptr(topo_t) topo = load(HEADINGS ",speed,width,length_m,type\n"
					       "h1/ib0,1,storage,1,EDR,4X,1.5,DAC\n"
					       "h1/ib2,2,storage,2,HDR,2X,,\n"
					       "aggregation-1,1,storage,41,HDR,4X,,\n"
					       "storage,3,'-top,7,NDR,4X,30,AOC\n");

	assert_null(topo->warnings[0]);
	assert_counts(topo, 2, 1, 4);
	assert_cable(topo, "storage:2", "h1/ib2:2");
	assert_cable(topo, "storage:3", "top:7");
	assert_int_equal(node_named(topo, "aggregation-1")->type, TOPO_ADAPTER);
	assert_int_equal(link_at(topo, "storage:1").length_mm, 1500);
	assert_int_equal(link_at(topo, "storage:1").speed, TOPO_EDR);
	assert_int_equal(link_at(topo, "storage:2").width, 2);
}

static void headings_are_understood_as_people_word_them(void **state)
{
	static const char *const lists[] = {
		"Source,Source Port,Destination,Destination Port\nalpha,1,beta,20\n",
		"SrcDevice;SrcPort;DstDevice;DstPort;Description\nalpha;1;beta;20;new\n",
		"A-Rack\tA-U\tA-Node Name\tA-Type\tA-Port\tZ-Node Name\tZ-Type\tZ-Port\n"
		"R1\t2\talpha\tHost\trail5\tbeta\tSwitch\tswp10s1\n",
		"Rack,U,Name,HCA/Port,Rack,U,Name,Port\nR1,28,alpha,3,R2,30,beta,10/2\n",
		"side_a_device,side_a_type,side_a_name,side_b_device,side_b_type,side_b_name\n"
		"alpha,dcim.interface,ib0,beta,dcim.interface,IB1/10/2\n",
		"#,Cable ID,Device A,Termination A,Device B,Termination B\n"
		"#1,C-17,alpha,mlx5_3,beta,sw10p2\n",
		"Switch,Port,Server,HCA\nbeta,P20,alpha,mlx5_0\n",
		"Host 1,Port 1,Host 2,Port 2\nalpha HCA-1,1,beta,IB1/20\n",
		"End A,End B\nalpha,beta:20\n",
		"| Local | Local port | Peer | Peer port |\n| alpha | 1 | beta | 20.0 |\n",
		"from  from_port  to  to_port\nalpha  1          beta 20\n",
		"\"to port\",\"to\",\"notes\",\"from\"\n\"20\",\"beta\",\"a, \"\"b\"\"\nc\",\"alpha\"\n",
	};

	for (size_t i = 0; i < G_N_ELEMENTS(lists); i++) {
		g_autoptr(topo_t) topo = load(lists[i]);

		assert_null(topo->warnings[0]);
		assert_counts(topo, 1, 1, 1);
		assert_cable(topo, "beta:20", "alpha/ib0:1");
	}
}

static void rates_and_lengths_are_read_in_their_units(void **state)
{
	g_autoptr(topo_t) topo =
		load("Host;Switch;Speed (Gb/s);Length (ft)\n"
		     "a;s;100;10\nb;s;NDR200;2,5 m\nc;s;12xQDR;n/a\nZo\xc3\xab 1;s;;1E+01\n");

	assert_int_equal(link_at(topo, "a").speed, TOPO_EDR);
	assert_int_equal(link_at(topo, "a").length_mm, 3048);
	assert_int_equal(link_at(topo, "b").speed, TOPO_NDR);
	assert_int_equal(link_at(topo, "b").width, 2);
	assert_int_equal(link_at(topo, "b").length_mm, 2500);
	assert_int_equal(link_at(topo, "c").width, 12);
	assert_int_equal(link_at(topo, "Zoe-1").length_mm, 3048);
}

static void switches_are_told_from_hosts_by_names_and_cables(void **state)
{
	g_autoptr(topo_t) topo = load(HEADINGS "\ngpu1,2,red,1\ngpu1,1,blue,1\nzeus,1,blue,2\n"
					       "red,2,gpu-spine,1\nblue,3,gpu-spine,2\n");

	assert_null(topo->warnings[0]);
	assert_counts(topo, 3, 2, 5);
	assert_cable(topo, "red:1", "gpu1/ib1:1");
}

static void a_cable_may_be_listed_from_both_ends(void **state)
{
	g_autoptr(topo_t) both = load(HEADINGS "\nh1,1,sw1,1\nsw1,1,h1,1\n");
	g_autoptr(topo_t) twice = load(HEADINGS "\nh1,1,sw1,1\nh1,1,sw1,1\n");

	assert_null(both->warnings[0]);
	assert_counts(both, 1, 1, 1);
	assert_one_warning(twice, "t:3: this repeats line 2");
}

static void rows_that_are_no_cables_are_warned_of(void **state)
{
	g_autoptr(topo_t) topo =
		load("sep=,\nHosts: 1,,\n,,,\n" HEADINGS ",protocol\nRack 1,,,,\nh1,1,sw1,1,IB\n"
		     "sw1,2,,,\n" HEADINGS ",protocol\nh1,2,sw9,1,Ethernet\n# h2,1,sw1,3\n");

	assert_counts(topo, 1, 1, 1);
	assert_int_equal(g_strv_length(topo->warnings), 4);
	assert_contains(topo->warnings[0], "t:2: skipped 'Hosts: 1,,'");
	assert_contains(topo->warnings[1], "t:5: skipped 'Rack 1");
	assert_contains(topo->warnings[2], "t:7: skipped 'sw1,2,,,', which names only one end");
	assert_contains(topo->warnings[3], "t:9: skipped 'h1,2,sw9,1,Ethernet', which is not");
}

static void placeholders_and_merged_cells_make_no_nodes(void **state)
{
	g_autoptr(topo_t) topo = load(HEADINGS "\nsw1,1,h1,1\nsw1,2,Spare,\nsw1,3,TBD,\n,4,h2,1\n");

	assert_counts(topo, 1, 1, 1);
	assert_int_equal(g_strv_length(topo->warnings), 3);
	assert_contains(topo->warnings[1], "t:4: skipped 'sw1,3,TBD,', which names only one end");
	assert_contains(topo->warnings[2], "t:5: skipped ',4,h2,1', which has a port but no name");
}

static void a_speed_may_have_its_rate_beside_it(void **state)
{
	g_autoptr(topo_t) topo =
		load("Host,Switch,Speed\na,s,EDR 100G\nb,s,200Gb/s HDR\nc,s,HDR100 (100 Gbps)\n");

	assert_int_equal(link_at(topo, "a").speed, TOPO_EDR);
	assert_int_equal(link_at(topo, "b").speed, TOPO_HDR);
	assert_int_equal(link_at(topo, "c").speed, TOPO_HDR);
	assert_int_equal(link_at(topo, "c").width, 2);
}

static void a_flawed_list_names_its_line(void **state)
{
	static const struct refusal refusals[] = {
		{ HEADINGS "\nh1,1,sw1,1\nh2,1,sw1,1\n",
		  "t:3: line 2 cables sw1:1 to h1/ib0:1 already" },
		{ HEADINGS ",speed\nh1,1,sw1,1,EDR\nsw1,1,h1,1,HDR\n",
		  "t:3: line 2 gives the cable in sw1:1 another speed" },
		{ HEADINGS "\nred,1,sw1,1\nred,2,sw2,1\n", "t:2: red may be a switch or a host" },
		{ "from,from_type,to\nx,host,sw1\nx,leaf,sw2\n",
		  "t:3: x is a switch here, but a host on line 2" },
		{ HEADINGS "\nh1,1,sw1,3-Jan\n", "t:2: cannot read the port '3-Jan'" },
		{ HEADINGS "\n#REF!,1,sw1,1\n", "t:2: '#REF!' is a formula's error" },
		{ HEADINGS "\nh1,1,#N/A,1\n", "t:2: '#N/A' is a formula's error" },
		{ HEADINGS "\nh1,1,Err:502,1\n", "t:2: 'Err:502' is a formula's error" },
		{ "from,to\nh[1-4],sw1\n", "t:2: 'h[1-4]' is a range" },
		{ "from,to,speed\nh1,sw1,NDR 200G\n", "t:2: NDR is not 200G when it is 4X wide" },
		{ HEADINGS "\nh1,1,sw1,0\n", "t:2: the port is '0'" },
		{ HEADINGS "\nh1,1,sw1:2,3\n", "t:2: one end of the cable is in both '2' and '3'" },
		{ HEADINGS "\nh1,1,sw\n", "t:2: the row has 3 cells, but line 1 has 4 headings" },
		{ HEADINGS ",length\nh1,1,sw1,1,2,5\n", "t:2: the row has 6 cells" },
		{ HEADINGS ",length\nh1,1,sw1,1,\"1,500\"\n",
		  "t:2: the length '1,500' may have thousands" },
		{ "from;to;length\nh1;sw1;1.200\n", "t:2: the length '1.200' may have thousands" },
		{ "Plan\n" HEADINGS "\n", "t:2: no row below these headings" },
		{ "host1,1,switch2,1\nhost3,1,switch2,2\n", "this is not a topology" },
		{ HEADINGS ",speed,width\nh1,1,sw1,1,HDR100,4X\n",
		  "t:2: the speed HDR100 is not 4X" },
		{ HEADINGS ",speed,rate\nh1,1,sw1,1\n", "t:1: column 6, 'rate', says the same" },
		{ HEADINGS "\n\"h1,1,sw1,1\nh2,1,sw1,2\n", "t:2: a quote is not closed" },
		{ HEADINGS "\na b,1,sw1,1\na-b,1,sw1,2\n", "t:3: the name 'a-b' is taken at t:2" },
		{ "h1,1,sw1,1\n", "a cable list with the headings " HEADINGS },
	};

	assert_refusals(refusals, G_N_ELEMENTS(refusals));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(our_own_list_keeps_adapters_ports_and_links),
		cmocka_unit_test(headings_are_understood_as_people_word_them),
		cmocka_unit_test(rates_and_lengths_are_read_in_their_units),
		cmocka_unit_test(switches_are_told_from_hosts_by_names_and_cables),
		cmocka_unit_test(a_cable_may_be_listed_from_both_ends),
		cmocka_unit_test(rows_that_are_no_cables_are_warned_of),
		cmocka_unit_test(placeholders_and_merged_cells_make_no_nodes),
		cmocka_unit_test(a_speed_may_have_its_rate_beside_it),
		cmocka_unit_test(a_flawed_list_names_its_line),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
