#include "tests/unit/topo_check.h"
#include "topo/names.h"
#include "topo/range.h"

static void a_typo_gets_the_nearest_name_and_another_word_none(void **state)
{
	static const char *const names[] = { "up", "down", "status", "capture", "counters", NULL };

	assert_string_equal(topo_nearest_name("dwon", names), "down");
	assert_string_equal(topo_nearest_name("STATS", names), "status");
	assert_string_equal(topo_nearest_name("counter", names), "counters");
	assert_string_equal(topo_nearest_name("capt", names), "capture");
	assert_null(topo_nearest_name("banana", names));
	assert_null(topo_nearest_name("", names));
}

static void names_sort_with_numbers_by_value(void **state)
{
	static const char *const sorted[] = { "a",    "h",     "h01",  "h1",
					      "h1a",  "H2",    "h10",  "h99999999999999999999",
					      "r2n9", "r2n10", "r10n1" };

	for (size_t i = 0; i < G_N_ELEMENTS(sorted); i++)
		for (size_t j = 0; j < G_N_ELEMENTS(sorted); j++)
			assert_int_equal(topo_compare_names(sorted[i], sorted[j]) < 0, i < j);
}

static void only_safe_names_pass(void **state)
{
	static const char *const safe[] = { "h1", "5FB0405-leaf", "n1.example.org", "gpu_1" };
	static const char *const unsafe[] = { "",	   "-h",
					      "h-",	   "a b",
					      "a#b",	   "a\nb",
					      "a/b",	   "a:1",
					      "..",	   "a..b",
					      "17",	   "10.0.0.1",
					      "0x1f",	   "0002c903007b78b0",
					      "LocalHost", "localhost.localdomain" };
	g_autofree char *too_long = g_strnfill(TOPO_MAX_NAME + 1, 'x');

	for (size_t i = 0; i < G_N_ELEMENTS(safe); i++)
		assert_true(topo_check_name(safe[i], NULL));
	for (size_t i = 0; i < G_N_ELEMENTS(unsafe); i++)
		assert_false(topo_check_name(unsafe[i], NULL));
	assert_false(topo_check_name(too_long, NULL));
	assert_true(topo_check_name(too_long + 1, NULL));
}

static void assert_expands(const char *list, const char *expected)
{
	g_autoptr(GPtrArray) names = topo_expand(list, NULL);
	g_autofree char *joined = NULL;

	g_ptr_array_add(names, NULL);
	joined = g_strjoinv(" ", (char **)names->pdata);
	assert_string_equal(joined, expected);
}

static void ranges_keep_padding_and_the_last_moves_fastest(void **state)
{
	assert_expands("h[9-11]", "h9 h10 h11");
	assert_expands("n[008-010, 020]x", "n008x n009x n010x n020x");
	assert_expands("l[1-2]:[3-4]", "l1:3 l1:4 l2:3 l2:4");
	assert_expands("a, b[1,3],c", "a b1 b3 c");
}

static void bad_ranges_are_refused(void **state)
{
	static const char *const lists[] = { "",
					     "a,",
					     "h[",
					     "h]",
					     "h[]",
					     "h[1-]",
					     "h[1,]",
					     "h[a-c]",
					     "h[1..4]",
					     "h[4-1]",
					     "h[[1]]",
					     "h[1-99999999999]",
					     "h[1-999]x[1-999]" };

	for (size_t i = 0; i < G_N_ELEMENTS(lists); i++)
		assert_null(topo_expand(lists[i], NULL));
}

static void a_rate_means_a_speed_at_the_width_of_the_link(void **state)
{
	struct topo_link link = TOPO_DEFAULT_LINK;

	assert_int_equal(topo_link_data_mbps(&link), 400000);
	assert_true(topo_link_parse_speed(&link, "40 Gb/s", NULL));
	assert_int_equal(link.speed, TOPO_QDR);
	assert_int_equal(topo_link_data_mbps(&link), 32000);
	assert_true(topo_link_parse_speed(&link, "56G", NULL));
	assert_int_equal(topo_link_data_mbps(&link), 54545);
	assert_true(topo_link_parse_width(&link, "2x", NULL));
	assert_true(topo_link_parse_speed(&link, "100G", NULL));
	assert_int_equal(link.speed, TOPO_HDR);
	assert_false(topo_link_parse_speed(&link, "800G", NULL));
	assert_false(topo_link_parse_speed(&link, "100", NULL));
}

static const char lab[] = "ibemu: 1\n"
			  "switches: {leaf1: {ports: 8, guid: 0x0002c903007b78b0}}\n"
			  "hosts: {gpu1: {adapters: 3, ports: 2}, h2: }\n"
			  "links: ['gpu1/ib1:2,gpu1/ib2,h2 -- leaf1']\n";

static void a_port_is_found_by_any_of_its_names(void **state)
{
	static const char *const cases[][2] = {
		{ "leaf1:3", "leaf1:3" },
		{ "LEAF1", "leaf1:0" },
		{ "leaf1:8", "leaf1:8" },
		{ "gpu1", "gpu1/ib1:2" },
		{ "gpu1/ib1", "gpu1/ib1:2" },
		{ "gpu1/ib0:1", "gpu1/ib0:1" },
		{ "h2:1", "h2/ib0:1" },
		{ "0x2c903007b78b0:2", "leaf1:2" },
		{ "0002:c903:007b:78b0", "leaf1:0" },
	};
	g_autoptr(topo_t) topo = load(lab);
	g_autofree char *guid =
		g_strdup_printf("0x%" G_GINT64_MODIFIER "x", port_named(topo, "gpu1/ib2:2")->guid);

	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
		assert_string_equal(topo_port_name(topo, end_named(topo, cases[i][0])).text,
				    cases[i][1]);
	assert_string_equal(topo_port_name(topo, end_named(topo, guid)).text, "gpu1/ib2:2");
	assert_string_equal(topo->nodes[topo_find_node(topo, "gpu1", NULL)].name, "gpu1/ib1");
	assert_int_equal(topo_find_host(topo, "h2/ib0", NULL), 1);
	assert_int_equal(topo_find_host(topo, "leaf1", NULL), TOPO_NONE);
	assert_int_equal(topo_find_node(topo, "leaf1:3", NULL), TOPO_NONE);
}

static unsigned count_ports(const struct topo *topo, const char *name)
{
	g_autoptr(GArray) ends = topo_find_ports(topo, name, NULL);

	return ends ? ends->len : 0;
}

static void a_bare_name_means_all_cabled_ports(void **state)
{
	g_autoptr(topo_t) topo = load(lab);

	assert_int_equal(count_ports(topo, "leaf1"), 3);
	assert_int_equal(count_ports(topo, "gpu1"), 2);
	assert_int_equal(count_ports(topo, "gpu1/ib2"), 1);
	assert_int_equal(count_ports(topo, "leaf1:2"), 1);
	assert_int_equal(count_ports(topo, "leaf1:8"), 0);
}

static void a_wrong_name_is_told_the_way_out(void **state)
{
	static const char *const cases[][2] = {
		{ "laef1:3", "no switch or host is named 'laef1'; did you mean 'leaf1'?" },
		{ "storage", "names here are like 'gpu1' and 'leaf1'" },
		{ "leaf1:9", "leaf1 has no port '9'; choose 1 to 8" },
		{ "h2:0", "h2/ib0 has no port '0'" },
		{ "gpu1:1", "say which, as in gpu1/ib0:1" },
		{ "gpu1/ib3", "choose ib0 to ib2" },
		{ "gpu1/ib0", "gpu1/ib0 has no cable" },
		{ "leaf1/3", "write a port as leaf1:1" },
		{ "0x1234", "no node or port has the GUID 0x1234" },
		{ "\xff\x1b", "named '\xef\xbf\xbd '" },
	};
	g_autoptr(topo_t) topo = load(lab);
	struct topo_end end;

	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		g_autoptr(GError) error = NULL;

		assert_false(topo_find_port(topo, cases[i][0], &end, &error));
		assert_contains(error->message, cases[i][1]);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_typo_gets_the_nearest_name_and_another_word_none),
		cmocka_unit_test(names_sort_with_numbers_by_value),
		cmocka_unit_test(only_safe_names_pass),
		cmocka_unit_test(ranges_keep_padding_and_the_last_moves_fastest),
		cmocka_unit_test(bad_ranges_are_refused),
		cmocka_unit_test(a_rate_means_a_speed_at_the_width_of_the_link),
		cmocka_unit_test(a_port_is_found_by_any_of_its_names),
		cmocka_unit_test(a_bare_name_means_all_cabled_ports),
		cmocka_unit_test(a_wrong_name_is_told_the_way_out),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
