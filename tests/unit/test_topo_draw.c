/* The layout: how much it shows at each size, and that it accounts for everything in its room. */
#include "tests/unit/topo_check.h"
#include "tests/unit/topo_random.h"
#include "topo/draw/layout.h"
#include "topo/draw/svg.h"

enum {
	SEEDS = 200,
	MAX_PAGE_PX = 1900,
};

static bool overlap(const struct topo_rect *a, const struct topo_rect *b)
{
	return a->x < b->x + b->width && b->x < a->x + a->width && a->y < b->y + b->height &&
	       b->y < a->y + a->height;
}

static bool holds(const struct topo_rect *outer, const struct topo_rect *inner)
{
	return inner->x >= outer->x && inner->x + inner->width <= outer->x + outer->width &&
	       inner->y >= outer->y && inner->y + inner->height <= outer->y + outer->height;
}

static void assert_boxes_are_apart(const struct topo_layout *layout)
{
	const struct topo_rect page = { 0, 0, layout->width, layout->height };

	assert_true(layout->width <= MAX_PAGE_PX && layout->height <= MAX_PAGE_PX);
	for (unsigned i = 0; i < layout->boxes->len; i++) {
		const struct topo_box *box = topo_box_at(layout, i);

		assert_true(holds(&page, &box->rect));
		assert_true(box->cell_pitch == 0 || holds(&box->rect, &box->cells));
		if (box->column < layout->frames->len)
			assert_true(holds(
				&g_array_index(layout->frames, struct topo_frame, box->column).rect,
				&box->rect));
		for (unsigned j = 0; j < i; j++)
			assert_false(overlap(&box->rect, &topo_box_at(layout, j)->rect));
	}
}

static void assert_all_is_counted(const struct topo *topo, const struct topo_layout *layout)
{
	unsigned members[TOPO_BOX_SWITCHES + 1] = { 0 }, cables = 0;

	for (unsigned i = 0; i < layout->boxes->len; i++)
		members[topo_box_at(layout, i)->kind] += topo_box_at(layout, i)->members->len;
	assert_int_equal(members[TOPO_BOX_HOSTS], topo->host_count);
	assert_int_equal(members[TOPO_BOX_SWITCHES], topo->switch_count);
	for (unsigned i = 0; i < layout->bundles->len; i++)
		cables += topo_bundle_at(layout, i)->cable_count;
	for (uint32_t i = 0; i < topo->cable_count; i++) {
		uint32_t a = layout->box_of[topo->cables[i].ends[0].node];
		uint32_t b = layout->box_of[topo->cables[i].ends[1].node];

		cables += MAX(a, b) == TOPO_NONE ||
			  (a == b && topo_box_at(layout, a)->members->len > 1);
	}
	assert_int_equal(cables, topo->cable_count);
}

static void detail_falls_as_a_fabric_grows(void **state)
{
	static const struct {
		const char *spec;
		unsigned boxes, bundles, frames;
		const char *first_title;
	} cases[] = {
		{ "fat-tree:k=4", 36, 48, 4, "h1" },
		{ "xdr-144", 26, 144, 2, "72 hosts" },
		{ "h200-2k", 17, 16, 8, "32 hosts" },
		{ "h100-10k", 16, 15, 5, "256 hosts" },
		{ "fat-tree:k=16", 16, 15, 5, "64 hosts" },
		{ "leaf-spine", 22, 24, 0, "h1" },
		{ "single:hosts=200", 2, 1, 0, "200 hosts" },
		{ "ring", 10, 10, 0, "h1" },
		{ "ring:switches=1200", 24, 24, 0, "100 hosts" },
		{ "chain:switches=1000", 10, 9, 0, "h1" },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		g_autoptr(topo_t) topo = load(cases[i].spec);
		g_autoptr(topo_layout) layout = topo_layout_new(topo);

		assert_int_equal(layout->boxes->len, cases[i].boxes);
		assert_int_equal(layout->bundles->len, cases[i].bundles);
		assert_int_equal(layout->frames->len, cases[i].frames);
		assert_string_equal(topo_box_at(layout, 0)->texts->pdata[0], cases[i].first_title);
		assert_boxes_are_apart(layout);
		assert_all_is_counted(topo, layout);
	}
}

static void a_chain_is_one_row_in_its_order(void **state)
{
	g_autoptr(topo_t) topo = load("chain");
	g_autoptr(topo_layout) layout = topo_layout_new(topo);

	for (uint32_t node = 1; node < topo->switch_count; node++) {
		const struct topo_rect *left = &topo_box_at(layout, layout->box_of[node - 1])->rect;
		const struct topo_rect *right = &topo_box_at(layout, layout->box_of[node])->rect;

		assert_true(left->y == right->y && left->x < right->x);
	}
}

static void any_topology_gets_a_whole_picture(void **state)
{
	for (uint64_t seed = 0; seed < SEEDS; seed++) {
		g_autoptr(topo_t) topo = random_topology(&(struct rng){ seed });
		g_autoptr(topo_layout) layout = topo_layout_new(topo);
		g_autofree char *svg = topo_draw_svg(topo, "t");

		assert_boxes_are_apart(layout);
		assert_all_is_counted(topo, layout);
		assert_true(!strstr(svg, "nan") && !strstr(svg, "inf"));
	}
}

static void an_open_pod_shows_its_nodes_between_the_folded_others(void **state)
{
	static const char *const labels[] = { "pods 1–2", "pod 3", "pods 4–8" };
	g_autoptr(topo_t) topo = load("h200-2k");
	g_autoptr(topo_layout) layout = topo_layout_new_for_screen(topo, 2);

	/* Its hosts and leaves, the spines, and two tiers on either side. */
	assert_int_equal(layout->boxes->len, 32 + 8 + 32 + 4);
	assert_int_equal(layout->frames->len, G_N_ELEMENTS(labels));
	for (size_t i = 0; i < G_N_ELEMENTS(labels); i++)
		assert_string_equal(g_array_index(layout->frames, struct topo_frame, i).label,
				    labels[i]);
	assert_boxes_are_apart(layout);
	assert_all_is_counted(topo, layout);
}

static void assert_cables_find_their_lines(const struct topo *topo,
					   const struct topo_layout *layout)
{
	g_autofree unsigned *counts = g_new0(unsigned, layout->bundles->len + 1);

	for (uint32_t i = 0; i < topo->cable_count; i++)
		counts[MIN(topo_layout_find_bundle(layout, &topo->cables[i]),
			   layout->bundles->len)]++;
	for (unsigned i = 0; i < layout->bundles->len; i++)
		assert_int_equal(counts[i], topo_bundle_at(layout, i)->cable_count);
}

static void any_pod_of_any_topology_opens(void **state)
{
	for (uint64_t seed = 0; seed < SEEDS; seed++) {
		g_autoptr(topo_t) topo = random_topology(&(struct rng){ seed });
		g_autoptr(topo_layout) layout = topo_layout_new_for_screen(topo, seed % 3);

		assert_boxes_are_apart(layout);
		assert_all_is_counted(topo, layout);
		assert_cables_find_their_lines(topo, layout);
	}
}

static void a_topology_without_hosts_or_switches_is_drawn(void **state)
{
	static const char *const files[] = {
		"ibemu: 1\nswitches:\n  a:\n  b:\nlinks:\n- a -- b\n",
		"ibemu: 1\nhosts:\n  a:\n  b:\nlinks:\n- a -- b\n",
		"ibemu: 1\naggregation-nodes:\n  a:\n",
	};

	for (size_t i = 0; i < G_N_ELEMENTS(files); i++) {
		g_autoptr(topo_t) topo = load(files[i]);
		g_autoptr(topo_layout) layout = topo_layout_new(topo);

		assert_boxes_are_apart(layout);
		assert_all_is_counted(topo, layout);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(detail_falls_as_a_fabric_grows),
		cmocka_unit_test(a_chain_is_one_row_in_its_order),
		cmocka_unit_test(any_topology_gets_a_whole_picture),
		cmocka_unit_test(an_open_pod_shows_its_nodes_between_the_folded_others),
		cmocka_unit_test(any_pod_of_any_topology_opens),
		cmocka_unit_test(a_topology_without_hosts_or_switches_is_drawn),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
