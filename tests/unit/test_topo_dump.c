#include <stdio.h>

#include "tests/unit/topo_check.h"
#include "topo/input.h"
#include "topo/management.h"

#define SWITCH \
	"Switch\t8 \"S-0000000000000100\"\t\t# \"MF0;leaf1:MQM8700/U1\" enhanced port 0 lid 13 lmc 0\n"
#define DOWN "[3]\t\"H-0000000000000200\"[2](202) \t\t# \"n1 mlx5_0\" lid 6 4xFDR10\n"
#define CA "Ca\t2 \"H-0000000000000200\"\t\t# \"n1 mlx5_0\"\n"
#define UP_START "[2](202) \t\"S-0000000000000100\"[3]\t\t# "
#define UP UP_START "lid 6 lmc 1 \"MF0;leaf1:MQM8700/U1\" lid 13 4xFDR10\n"
#define DUMP \
	"vendid=0x2c9\ndevid=0xd2f0\nsysimgguid=0x99\nswitchguid=0x100(100)\n" SWITCH DOWN \
	"\n" CA UP

static void assert_is_the_dump(const char *text)
{
	g_autoptr(topo_t) topo = load(text);

	assert_counts(topo, 1, 1, 1);
	assert_cable(topo, "leaf1:3", "n1/ib0:2");
	assert_int_equal(node_named(topo, "leaf1")->vendor_id, 0x2c9);
	assert_int_equal(node_named(topo, "leaf1")->device_id, 0xd2f0);
	assert_int_equal(node_named(topo, "leaf1")->system_guid, 0x99);
	assert_int_equal(node_named(topo, "n1")->guid, 0x200);
	assert_int_equal(port_named(topo, "n1")->guid, 0x202);
	assert_int_equal(port_named(topo, "leaf1")->lid, 13);
	assert_int_equal(port_named(topo, "n1")->lid, 6);
	assert_int_equal(port_named(topo, "n1")->lmc, 1);
	assert_int_equal(link_at(topo, "n1").speed, TOPO_FDR10);
}

static void a_dump_is_the_same_however_it_was_pasted(void **state)
{
	static const char *const edits[][2] = {
		{ "\n", "\r\n" },
		{ "\n", "\r\r\n" },
		{ "\n", "\n\n  " },
		{ "\t", "" },
		{ "\t", "    " },
		{ "vendid", "\xef\xbb\xbfvendid" },
		{ "Switch", "SWITCH" },
		{ "4xFDR10", "4Xfdr10" },
		{ "vendid",
		  "Do not share\n[root@n1 ~]# ibnetdiscover\nChassis 1 (guid 0x99)\nvendid" },
		{ "[3]", "[3][ext 1]" },
		{ "FDR10", "FDR10 s=4 w=2 v=4" },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(edits); i++) {
		g_autoptr(GString) text = g_string_new(DUMP);

		g_string_replace(text, edits[i][0], edits[i][1], 0);
		assert_is_the_dump(text->str);
	}
}

static void utf16_is_read_with_or_without_its_mark(void **state)
{
	static const char *const encodings[] = { "UTF-16", "UTF-16LE", "UTF-16BE" };

	for (size_t i = 0; i < G_N_ELEMENTS(encodings); i++) {
		size_t size;
		g_autofree char *bytes =
			g_convert(DUMP, -1, encodings[i], "UTF-8", NULL, &size, NULL);
		g_autofree char *text = topo_decode_input(bytes, size, NULL);

		assert_string_equal(text, DUMP);
		g_free(text);
		text = topo_decode_input(bytes, size - 1, NULL);
		assert_int_equal(strlen(text), strlen(DUMP) - 1);
	}
}

/* Each of `records` is a type and a description; the n-th gets the GUID n. */
static struct topo *load_records(const char *const (*records)[3], size_t count)
{
	g_autoptr(GString) text = g_string_new(NULL);

	for (size_t i = 0; i < count; i++)
		g_string_append_printf(text, "%s 1 \"%c-%016zx\" # \"%s\"\n", records[i][0],
				       *records[i][0] == 'S' ? 'S' : 'H', i + 1, records[i][1]);
	return load(text->str);
}

static void names_come_from_descriptions_that_tell_nodes_apart(void **state)
{
	static const char *const records[][3] = {
		{ "Ca", "gpu  1  mlx5_0", "host-0000000000000001/ib0" },
		{ "Ca", "gpu  1  mlx5_0", "host-0000000000000002/ib0" },
		{ "Ca", "localhost HCA-1", "host-0000000000000003/ib0" },
		{ "Ca", "MT4129 ConnectX7   Mellanox Technologies", "host-0000000000000004/ib0" },
		{ "Ca", "", "host-0000000000000005/ib0" },
		{ "Ca", "Mellanox Technologies Aggregation Node", "aggregation-0000000000000006" },
		{ "Switch", "n1", "switch-0000000000000007" },
		{ "Switch", "Quantum Mellanox Technologies", "switch-0000000000000008" },
		{ "Ca", "n1 mlx5_10", "n1/ib1" },
		{ "Ca", "n1 mlx5_2 ", "n1/ib0" },
		{ "Switch", " rack #3 \"top\" lid 7 \xe9", "rack-3-top-lid-7" },
		{ "Switch", "MF0;big:SX6536/L01/U1", "big-L01" },
		{ "Switch", "MF0;big:SX6536/S01/U1", "big-S01" },
	};
	g_autoptr(topo_t) topo = load_records(records, G_N_ELEMENTS(records));

	for (size_t i = 0; i < G_N_ELEMENTS(records); i++) {
		const struct topo_node *node = &topo->nodes[topo_node_by_guid(topo, i + 1)];

		assert_string_equal(node->description, records[i][1]);
		assert_string_equal(node->name, records[i][2]);
		assert_int_equal(node->ports[0].lid, 0);
	}
	assert_int_equal(topo->host_count, 6);
}

static void flaws_of_a_real_fabric_are_warnings(void **state)
{
	g_autoptr(topo_t) narrow =
		load(SWITCH DOWN CA UP_START "lid 65535 lmc 0 \"\" lid 13 1xEDR\n");
	g_autoptr(topo_t) clash = load(SWITCH DOWN CA UP_START "lid 13 lmc 0 \"\" lid 13 4x???\n");

	assert_one_warning(
		narrow,
		"t:2: line 4 gives the cable in leaf1:3 another width or speed; it runs at the lower, 1X FDR10");
	assert_int_equal(port_named(narrow, "n1")->lid, 0);
	assert_one_warning(clash, "t:3: n1/ib0:2 has LID 13, which belongs to leaf1:0");
	assert_int_equal(port_named(clash, "n1")->lid, 0);
	assert_int_equal(link_at(clash, "n1").speed, TOPO_FDR10);
}

static void ibsim_files_need_no_guids_or_rates(void **state)
{
	g_autoptr(topo_t) topo =
		load("Switch 8 \"Sw\" # top of rack\n[1] \"A\"\n[2] \"A\"[2] w=12 s=2\n\n"
		     "Hca 2 \"A\"\n[1] \"Sw\"[1]\n[2] \"Sw\"[2]\n");

	assert_null(topo->warnings[0]);
	assert_string_equal(node_named(topo, "Sw")->description, "top of rack");
	assert_int_equal(link_at(topo, "A:1").speed, TOPO_NDR);
	assert_int_equal(link_at(topo, "A:2").speed, TOPO_DDR);
	assert_int_equal(link_at(topo, "A:2").width, 12);
}

static void ibsim_counts_on_from_the_guid_that_is_set_for_each_type(void **state)
{
	g_autoptr(topo_t) topo = load("switchguid=0x100\nhcaguids=0x200\nextspeed=2\n"
				      "Switch 2 \"s1\"\n[1] \"a\"[1]\nSwitch 2 \"s2\"\n"
				      "Hca 2 \"a\"\n[1] \"s1\"[1]\nHca 1 \"b\"\n");

	assert_int_equal(node_named(topo, "s2")->guid, 0x101);
	assert_int_equal(node_named(topo, "a")->guid, 0x200);
	assert_int_equal(node_named(topo, "b:1")->guid, 0x203);
	assert_int_equal(link_at(topo, "a").speed, TOPO_EDR);
}

static void the_oldest_dumps_have_no_quotes_or_rates(void **state)
{
	g_autoptr(topo_t) topo =
		load("switchguids=0x100\nSwitch 8 \"S-0000000000000100\" # top sw port 0 lid 3\n"
		     "[6] \"H-0000000000000200\"[1](208)\n\nhcaguids=0x200\n"
		     "Hca 2 \"H-0000000000000200\" # n1 HCA-1\n"
		     "[1] \"S-0000000000000100\"[6] # lid 16 lmc 0\n");

	assert_string_equal(node_named(topo, "top-sw")->description, "top sw");
	assert_int_equal(port_named(topo, "top-sw")->lid, 3);
	assert_int_equal(port_named(topo, "n1")->guid, 0x208);
	assert_one_warning(topo, "has no known speed");
}

static struct topo *load_with_map(const char *dump, const char *map, GError **error)
{
	g_autofree char *folder = g_dir_make_tmp(NULL, NULL);
	g_autofree char *dump_path = g_build_filename(folder, "dump", NULL);
	g_autofree char *map_path = g_build_filename(folder, "map", NULL);
	struct topo *topo;

	assert_true(g_file_set_contents(dump_path, dump, -1, NULL) &&
		    g_file_set_contents(map_path, map, -1, NULL));
	topo = topo_load_named(dump_path, map_path, error);
	assert_int_equal(remove(dump_path) || remove(map_path) || remove(folder), 0);
	return topo;
}

static void a_node_name_map_names_nodes_and_joins_adapters(void **state)
{
	g_autoptr(topo_t) topo = load_with_map(
		DUMP "Ca 1 \"H-0000000000000050\" # \"x mlx5_1\"\n",
		"# site\r\n0x100 \"rack #1\" # top\r\n\r\n0x0200\t\"gpu7\"\r\n0X50 gpu7\r\n0x999 \"gone\"\r\n",
		NULL);

	assert_null(topo->warnings[0]);
	assert_cable(topo, "rack-1:3", "gpu7/ib0:2");
	assert_int_equal(node_named(topo, "gpu7/ib1:1")->guid, 0x50);
	assert_string_equal(node_named(topo, "gpu7")->description, "n1 mlx5_0");
}

static void a_flawed_node_name_map_is_pointed_out(void **state)
{
	static const struct refusal refusals[] = {
		{ "0x100 \"a\"\n0x100 \"b\"\n", "map:2: line 1 calls 0x0000000000000100 \"a\"" },
		{ "0x100 \"lea", "map:1: expected one name after the GUID" },
		{ "0x100 \"a\" 0x200 \"b\"\n", "map:1: expected one name" },
		{ "0x10g \"a\"\n", "map:1: '0x10g' is not a GUID" },
	};
	g_autoptr(topo_t) topo = load_with_map(DUMP, "0x999 \"gone\"\n", NULL);

	assert_one_warning(topo, "map names no node here");
	for (size_t i = 0; i < G_N_ELEMENTS(refusals); i++) {
		g_autoptr(GError) error = NULL;

		assert_null(load_with_map(DUMP, refusals[i].source, &error));
		assert_contains(error->message, refusals[i].message);
	}
}

#define PORT_2 "SW 1 2 0x100 2x HDR - CA 3 2 0x202 ( 'leaf1' - 'n1 mlx4_0' )\n"
#define PORT_1 "SW 1 1 0x100 4x FDR10 - CA 2 1 0x201 ( 'leaf1' - 'n1 mlx4_0' )\n"
#define N1_PORTS \
	"CA 3 2 0x202 2x HDR - SW 1 2 0x100 ( 'n1 mlx4_0' - 'leaf1' )\n" \
	"CA 2 1 0x201 4x FDR10 - SW 1 1 0x100 ( 'n1 mlx4_0' - 'leaf1' )\n"

static void a_listing_has_uncabled_ports_and_adapters_with_two(void **state)
{
	g_autoptr(topo_t) topo = load("SW 1 8 0x100 ?? ???    'leaf1'\n" PORT_2 PORT_1 N1_PORTS);

	assert_null(topo->warnings[0]);
	assert_counts(topo, 1, 1, 2);
	assert_cable(topo, "leaf1:8", "nothing");
	assert_cable(topo, "leaf1:2", "n1/ib0:2");
	assert_int_equal(port_named(topo, "n1:2")->guid, 0x202);
	assert_int_equal(port_named(topo, "n1:2")->lid, 3);
	assert_int_equal(link_at(topo, "n1:2").width, 2);
	assert_int_equal(link_at(topo, "n1:1").speed, TOPO_FDR10);
}

static void a_filtered_listing_keeps_its_cables_and_warns(void **state)
{
	g_autoptr(topo_t) topo = load(PORT_1);

	assert_cable(topo, "leaf1:1", "n1/ib0:1");
	assert_one_warning(topo, "t:1: port 1 of 'n1 mlx4_0' has no line of its own");
}

static void a_listing_that_contradicts_itself_names_both_lines(void **state)
{
	static const struct refusal refusals[] = {
		{ PORT_1 PORT_1, "t:2: this port is also on line 1" },
		{ PORT_1 "SW 1 1 0x100 4x SDR 'leaf1'\n",
		  "t:2: port 1 of 0x0000000000000100 is at another place on line 1" },
		{ PORT_1 "SW 9 2 0x100 4x SDR 'leaf1'\n",
		  "t:2: 0x0000000000000100 is 'leaf1' with LID 9 here, but 'leaf1' with LID 1 on line 1" },
		{ PORT_1 "SW 1 2 0x100 4x SDR - CA 3\n", "t:2: cannot read" },
		{ "SW 49152 1 0x100 4x SDR 'leaf1'\n", "t:1: lid is '49152'" },
	};

	assert_refusals(refusals, G_N_ELEMENTS(refusals));
}

static void a_broken_dump_names_its_line(void **state)
{
	static const struct refusal refusals[] = {
		{ SWITCH DOWN, "t:2: \"H-0000000000000200\" is not described" },
		{ SWITCH DOWN CA,
		  "t:2: this cable leads to \"H-0000000000000200\"[2], but the record on line 3" },
		{ SWITCH DOWN CA UP_START "lid 6", "t:4: the file ends in the middle" },
		{ SWITCH DOWN CA "[2](202) \"S-00\n", "t:4: cannot read" },
		{ SWITCH DOWN CA "[2] \"S-0000000000000100\"[4]\n",
		  "t:2: this cable leads to \"H-0000000000000200\"[2], but line 4" },
		{ DOWN CA UP, "t:1: a port comes before" },
		{ SWITCH DOWN DOWN, "t:3: port 3 of \"S-0000000000000100\" is also on line 2" },
		{ SWITCH DOWN CA UP SWITCH,
		  "t:5: \"S-0000000000000100\" is also described on line 1" },
		{ SWITCH "[9] \"x\"[1]\n", "t:2: the port is '9'; use a whole number from 1 to 8" },
		{ SWITCH "[1] \"x\"[1] # 4xGDR\n", "t:2: 'GDR' is not a speed" },
		{ "Switch 2 \"Switch1\"\n[1] \"Swich1\"[2]\n", "did you mean \"Switch1\"?" },
		{ SWITCH "include \"more.net\"\n",
		  "t:2: ibsim's 'include \"more.net\"' is not supported" },
		{ "./lost\r\033\xff", "./lost  \xef\xbf\xbd: cannot read it" },
		{ "caguid=0x201\n" CA, "t:2: the GUID of \"H-0000000000000200\" is not the one" },
		{ SWITCH DOWN CA "[2](203) \"S-0000000000000100\"[3]\n",
		  "t:2: line 4 gives the far port another GUID" },
		{ "Ca\t : 0x0000000000001000 ports 2 devid 0x1003 vendid 0x0 \"n1\"\n",
		  "run ibnetdiscover without -l" },
		{ SWITCH "< " DOWN, "this is a comparison of two dumps" },
	};

	assert_refusals(refusals, G_N_ELEMENTS(refusals));
}

static void real_files_give_their_known_counts(void **state)
{
	static const struct {
		const char *file;
		unsigned switches, other_nodes, hosts, cables, warnings;
	} files[] = {
		{ "mixed-ufm-lab-2021.topo", 2, 13, 5, 16, 0 },
		{ "manpage-2007.topo", 2, 4, 4, 7, 2 },
		{ "ibtopotool-3.topo", 2, 6, 5, 10, 1 },
		{ "loginoff-152.topo", 8, 144, 144, 192, 0 },
		{ "ndr-dgx-2025.topo", 40, 582, 193, 1114, 0 },
		{ "hdr-selene-storage-2021.topo", 160, 1247, 629, 3286, 0 },
		{ "ibsim-net.net", 2, 2, 2, 4, 0 },
		{ "ibsim-net.2sw2path4hca2port.net", 2, 2, 2, 6, 0 },
		{ "derived-router.topo", 1, 2, 1, 2, 1 },
		{ "avakas-2016.ports", 25, 281, 281, 569, 0 },
		{ "slurm-azure.topology.conf", 6, 16, 16, 21, 0 },
	};
	g_autofree char *folder =
		g_build_filename(g_getenv("IBEMU_SOURCE_DIR") ?: ".", "../shared/topologies", NULL);

	if (!g_file_test(folder, G_FILE_TEST_IS_DIR)) {
		print_message("other people's files are not in %s\n", folder);
		g_clear_pointer(&folder, g_free);
		skip();
	}
	for (size_t i = 0; i < G_N_ELEMENTS(files); i++) {
		g_autofree char *path = g_build_filename(folder, files[i].file, NULL);
		g_autoptr(topo_t) topo = load(path);

		assert_counts(topo, files[i].switches, files[i].hosts, files[i].cables);
		assert_int_equal(topo->node_count - topo->switch_count, files[i].other_nodes);
		assert_int_equal(g_strv_length(topo->warnings), files[i].warnings);
		assert_int_equal(topo->subnet_count, 1);
	}

	g_autofree char *excerpt = g_build_filename(folder, "exporter-test2.ports", NULL);
	g_autofree char *conf = g_build_filename(folder, "bentwire.partitions.conf", NULL);
	g_autoptr(topo_t) topo = load("single");

	assert_refusals(
		&(struct refusal){
			excerpt,
			"ports:5: port 1 of 0x946dae0300630bfe is at another place on line 1" },
		1);
	assert_true(topo_use_partitions(topo, conf, NULL));
	assert_int_equal(topo->hosts[0].interface_count + topo->hosts[0].child_count, 5);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_dump_is_the_same_however_it_was_pasted),
		cmocka_unit_test(utf16_is_read_with_or_without_its_mark),
		cmocka_unit_test(names_come_from_descriptions_that_tell_nodes_apart),
		cmocka_unit_test(flaws_of_a_real_fabric_are_warnings),
		cmocka_unit_test(ibsim_files_need_no_guids_or_rates),
		cmocka_unit_test(ibsim_counts_on_from_the_guid_that_is_set_for_each_type),
		cmocka_unit_test(the_oldest_dumps_have_no_quotes_or_rates),
		cmocka_unit_test(a_node_name_map_names_nodes_and_joins_adapters),
		cmocka_unit_test(a_flawed_node_name_map_is_pointed_out),
		cmocka_unit_test(a_listing_has_uncabled_ports_and_adapters_with_two),
		cmocka_unit_test(a_filtered_listing_keeps_its_cables_and_warns),
		cmocka_unit_test(a_listing_that_contradicts_itself_names_both_lines),
		cmocka_unit_test(a_broken_dump_names_its_line),
		cmocka_unit_test(real_files_give_their_known_counts),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
