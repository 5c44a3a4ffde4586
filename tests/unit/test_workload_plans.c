/* Sets of ranks, files of flows, and the plans that are made of them. */
#include "control/workload/histogram.h"
#include "control/workload/rank_set.h"
#include "control/workload/workload.h"
#include "tests/check.h"
#include "topo/load.h"

/* Two pods of two hosts, each with two rails. */
#define RAILS "leaf-spine:leaves=4,spines=2,hosts=2,rails=2"
#define OPTIONS(...) ((struct workload_options){ __VA_ARGS__ })

static void assert_outcome(const GString *text, const GError *error, const char *expected)
{
	if (!error)
		assert_string_equal(g_strchomp(text->str), expected);
	else if (*expected != '!' || !strstr(error->message, expected + 1))
		fail_msg("'%s' is not '%s'", error->message, expected);
}

/* `expected` is the ranks; or '!' and a part of the refusal. */
static void assert_set(const char *set, const char *expected)
{
	g_autoptr(topo_t) topo = topo_load(RAILS, NULL);
	g_autoptr(GError) error = NULL;
	g_autoptr(GArray) ranks = rank_set_parse(topo, set, &error);
	g_autoptr(GString) text = g_string_new(NULL);

	for (unsigned i = 0; ranks && i < ranks->len; i++)
		g_string_append_printf(
			text, "%s ",
			topo->nodes[g_array_index(ranks, struct topo_end, i).node].name);
	assert_outcome(text, error, expected);
}

static struct workload *plan(const struct topo *topo, struct workload_options options,
			     GError **error)
{
	g_autoptr(GArray) ranks = rank_set_parse(topo, NULL, NULL);

	return workload_create(topo, ranks, &options, error);
}

/* Flows are written FROM>TO:BYTES, with @NANOSECONDS and /SL if they have them. */
static void assert_plan(const char *spec, struct workload_options options, const char *expected)
{
	g_autoptr(topo_t) topo = topo_load(spec, NULL);
	g_autoptr(GError) error = NULL;
	g_autoptr(workload_t) workload = plan(topo, options, &error);
	g_autoptr(GString) text = g_string_new(NULL);

	for (unsigned i = 0; workload && i < workload->flow_count; i++) {
		struct workload_flow flow = workload->flows[i];

		g_string_append_printf(text, "%u>%u:%" PRIu64, flow.from, flow.to, flow.bytes);
		if (flow.start_ps)
			g_string_append_printf(text, "@%" PRIu64, flow.start_ps / PS_PER_NS);
		if (flow.sl)
			g_string_append_printf(text, "/%u", flow.sl);
		g_string_append_c(text, ' ');
	}
	assert_outcome(text, error, expected);
}

static void assert_four(struct workload_options options, const char *expected)
{
	assert_plan("single:hosts=4", options, expected);
}

static void assert_file(const char *text, const char *expected)
{
	assert_plan(RAILS, OPTIONS(.name = "flows", .flows_text = text, .flows_name = "f"),
		    expected);
}

static void a_set_lists_adapters_once_and_in_its_own_order(void **state)
{
	assert_set("h2, H1/ib1,h[1-2]", "h2/ib0 h2/ib1 h1/ib1 h1/ib0");
	assert_set("pod:2", "h3/ib0 h3/ib1 h4/ib0 h4/ib1");
	assert_set("leaf2", "h1/ib1 h2/ib1");
}

static void rails_narrow_a_set(void **state)
{
	assert_set("rail:1", "h1/ib1 h2/ib1 h3/ib1 h4/ib1");
	assert_set("rail:0,pod:2,pod:1", "h3/ib0 h4/ib0 h1/ib0 h2/ib0");
	assert_set("h4,rail:0-1", "h4/ib0 h4/ib1");
}

static void a_wrong_set_says_what_would_do(void **state)
{
	assert_set("pod:0", "!there is no pod '0'; choose from 1 to 2");
	assert_set("pod:2-1", "!there is no pod '2-1'");
	assert_set("rail:", "!there is no rail ''; choose from 0 to 1");
	assert_set("spine1", "!spine1 is no host, and has none cabled to it");
	assert_set("laef1", "!did you mean 'leaf1'?");
	assert_set("leaf1,rail:1", "!no host's cabled adapter is in 'leaf1,rail:1'");
}

static void each_pattern_has_its_flows(void **state)
{
	assert_four(OPTIONS(.name = "pair", .size = 5, .count = 3, .sl = 2), "0>3:15/2");
	assert_four(OPTIONS(.name = "incast", .size = 1, .victim = "h2"), "0>1:1 2>1:1 3>1:1");
	assert_four(OPTIONS(.name = "shift", .size = 1, .shift = 3), "0>3:1 1>0:1 2>1:1 3>2:1");
	assert_plan("single:hosts=3", OPTIONS(.name = "all-to-all", .size = 10),
		    "0>1:3 0>2:4 1>2:4 1>0:3 2>0:3 2>1:3");
}

static void groups_are_dealt_out_or_cut_into_runs(void **state)
{
	assert_four(OPTIONS(.name = "all-reduce", .size = 8, .groups = 2),
		    "0>2:8 1>3:8 2>0:8 3>1:8");
	assert_four(OPTIONS(.name = "all-reduce", .size = 8, .group_size = 2),
		    "0>1:8 1>0:8 2>3:8 3>2:8");
}

static void a_bisection_is_a_matching_and_any_pair_is_as_likely(void **state)
{
	g_autoptr(topo_t) topo = topo_load("single:hosts=6", NULL);
	unsigned partners_of_first[6] = { 0 };

	for (uint64_t seed = 0; seed < 2000; seed++) {
		g_autoptr(workload_t) workload =
			plan(topo, OPTIONS(.name = "bisection", .seed = seed), NULL);

		assert_int_equal(workload->flow_count, 6);
		for (unsigned rank = 0; rank < 6; rank++)
			assert_int_equal(workload->flows[workload->flows[rank].to].to, rank);
		partners_of_first[workload->flows[0].to]++;
	}
	for (unsigned rank = 1; rank < 6; rank++)
		assert_in_range(partners_of_first[rank], 340, 460);
}

static void no_rank_of_a_tree_sends_more_than_twice_its_buffer(void **state)
{
	for (unsigned hosts = 2; hosts <= 70; hosts++) {
		g_autofree char *spec = g_strdup_printf("single:hosts=%u", hosts);
		g_autoptr(topo_t) topo = topo_load(spec, NULL);
		g_autoptr(workload_t) workload =
			plan(topo, OPTIONS(.name = "tree-all-reduce", .size = 8), NULL);

		assert_int_equal(workload->bytes, 2 * 8 * (hosts - 1));
		for (unsigned rank = 0; rank < hosts; rank++)
			assert_in_range(workload->first_flow[rank + 1] - workload->first_flow[rank],
					1, 4);
	}
}

static void bandwidths_are_those_of_nccl_tests(void **state)
{
	static const struct {
		const char *name;
		double busbw_gbps;
	} cases[] = {
		{ "tree-all-reduce", 12 }, { "all-gather", 6 }, { "all-to-all", 6 }, { "shift", 8 }
	};
	g_autoptr(topo_t) topo = topo_load("single:hosts=8", NULL);

	for (unsigned i = 0; i < G_N_ELEMENTS(cases); i++) {
		g_autoptr(workload_t) workload =
			plan(topo, OPTIONS(.name = cases[i].name, .size = 1000, .groups = 2), NULL);

		assert_true(workload_algbw_gbps(workload, PS_PER_US) == 8);
		assert_true(workload_busbw_gbps(workload, PS_PER_US) == cases[i].busbw_gbps);
	}
}

static void a_wrong_plan_says_what_would_do(void **state)
{
	assert_four(OPTIONS(.name = "allreduce"), "!did you mean 'all-reduce'?");
	assert_four(OPTIONS(.name = "all-gather", .size = 6), "!make the size a multiple of 4");
	assert_four(OPTIONS(.name = "all-gather", .count = 2), "!a count does not go with");
	assert_four(OPTIONS(.name = "shift", .groups = 3), "!number of groups that divides 4");
	assert_four(OPTIONS(.name = "shift", .groups = 4), "!at least two ranks in each group");
	assert_four(OPTIONS(.name = "shift", .shift = 4), "!choose 1 to 3");
	assert_four(OPTIONS(.name = "all-to-all", .size = WORKLOAD_SIZE_MAX, .count = 1u << 31),
		    "!too much to send");
	assert_four(OPTIONS(.name = "all-reduce", .size = 1u << 31, .checks = true),
		    "!make the size at most 1048576K");
	assert_four(OPTIONS(.name = "flows"), "!name it with --flows");
}

static void a_file_of_flows_may_be_written_in_many_ways(void **state)
{
	assert_file("# all\n\n h1\th2/ib1  4K 1.5us 3 # one\n7 -> 0 2MiB - 1",
		    "0>3:4096@1500/3 7>0:2097152/1");
	assert_file("h1, h2, 1,, 2\n\"h1\";\"h3\";2;0;\n,,,\n", "0>2:1/2 0>4:2");
	assert_file("sep=,\nid,src,note,dst,size\n7,h1,\"a, b\",h2,2e6\n", "0>2:2000000");
	assert_file("Bytes,start_us,SRC,dst\n1,9,h1,h2\n2,0.5,h1,h3\n", "0>4:2@500 0>2:1@9000");
}

static void a_wrong_file_of_flows_names_its_line(void **state)
{
	assert_file("# none\n", "!f: there are no flows in it");
	assert_file("h1 h2 1\n\nh1 h2\n", "!f:3: the flow lacks a field");
	assert_file("h1 h2 1 0 0 x", "!f:1: 'x' is one field too many");
	assert_file("h1 h2 0", "!f:1: cannot use the size '0'");
	assert_file("h1 h2 1MB", "!f:1: cannot use the size '1MB'");
	assert_file("h1 h2 1 10", "!f:1: cannot use the start '10'");
	assert_file("h1 h2 1 1e300s", "!f:1: cannot use the start");
	assert_file("h1 h2 1 0 16", "!0 to 15");
	assert_file("h1 8 1", "!0 to 7");
	assert_file("h1 0 1", "!f:1: h1 would send to itself");
	assert_file("h1 leaf1 1", "!f:1: leaf1 is not one of the ranks");
	assert_file("src dst size strat", "!f:1: unknown column 'strat'; did you mean 'start'?");
	assert_file("src dst size from", "!f:1: the column 'from' is there twice");
	assert_file("h1,h2,1,000,000", "!f:1: cannot use the start '000'");
	assert_file("h1 h2 1.000", "!f:1: cannot use the size '1.000'");
	assert_file("src;dst;size;start_us;sl\nh1;h2;1;0,5", "!f:2: cannot use the start '0,5'");
	assert_file("src dst\n", "!f:1: the headings must name");
}

static void percentiles_are_close_at_any_scale(void **state)
{
	for (ps_t unit_ps = 1; unit_ps <= 1000 * PS_PER_S; unit_ps *= 10) {
		g_autofree struct histogram *histogram = g_new0(struct histogram, 1);

		for (ps_t i = 1000; i; i--)
			histogram_add(histogram, i * unit_ps);
		assert_int_equal(histogram_percentile(histogram, 0), unit_ps);
		assert_int_equal(histogram_percentile(histogram, 1), 1000 * unit_ps);
		for (ps_t i = 125; i < 1000; i += 125)
			assert_in_range(histogram_percentile(histogram, (double)i / 1000),
					i * unit_ps - i * unit_ps / 250,
					i * unit_ps + i * unit_ps / 250);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_set_lists_adapters_once_and_in_its_own_order),
		cmocka_unit_test(rails_narrow_a_set),
		cmocka_unit_test(a_wrong_set_says_what_would_do),
		cmocka_unit_test(each_pattern_has_its_flows),
		cmocka_unit_test(groups_are_dealt_out_or_cut_into_runs),
		cmocka_unit_test(a_bisection_is_a_matching_and_any_pair_is_as_likely),
		cmocka_unit_test(no_rank_of_a_tree_sends_more_than_twice_its_buffer),
		cmocka_unit_test(bandwidths_are_those_of_nccl_tests),
		cmocka_unit_test(a_wrong_plan_says_what_would_do),
		cmocka_unit_test(a_file_of_flows_may_be_written_in_many_ways),
		cmocka_unit_test(a_wrong_file_of_flows_names_its_line),
		cmocka_unit_test(percentiles_are_close_at_any_scale),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
