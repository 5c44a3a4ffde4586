/* The totals in the margin: of each row's boxes, and of the cables that lead up from it. */
#include "topo/draw/sketch.h"
#include "topo/write/text.h"

struct row {
	struct topo_rect rect; /* of its tallest box */
	unsigned members[TOPO_BOX_SWITCHES + 1];
	unsigned cables_up;
	unsigned fewest, most; /* cables in one of those lines that has no label */
	uint64_t mbps_up;
};

static void count(const struct topo_layout *layout, struct row *rows)
{
	for (unsigned i = 0; i < layout->boxes->len; i++) {
		const struct topo_box *box = topo_box_at(layout, i);

		if (box->rect.height > rows[box->row].rect.height)
			rows[box->row].rect = box->rect;
		rows[box->row].members[box->kind] += box->members->len;
	}
	for (unsigned i = 0; i < layout->bundles->len; i++) {
		const struct topo_bundle *bundle = topo_bundle_at(layout, i);
		uint32_t row = topo_box_at(layout, bundle->boxes[0])->row;

		if (topo_box_at(layout, bundle->boxes[1])->row == row)
			continue;
		if (!bundle->has_label) {
			rows[row].fewest = MIN(rows[row].fewest ?: UINT_MAX, bundle->cable_count);
			rows[row].most = MAX(rows[row].most, bundle->cable_count);
		}
		rows[row].cables_up += bundle->cable_count;
		rows[row].mbps_up +=
			(uint64_t)bundle->cable_count * topo_link_data_mbps(&bundle->link);
	}
}

static struct topo_caption of_end_nodes(const struct row *row)
{
	unsigned routers = row->members[TOPO_BOX_ROUTERS];

	return (struct topo_caption){
		.title = topo_count_things(row->members[TOPO_BOX_HOSTS], "host", "hosts"),
		.note = routers ? topo_count_things(routers, "router", "routers") : NULL,
	};
}

static struct topo_caption of_switches(const struct topo_sketch *sketch, const struct row *row,
				       uint32_t tier)
{
	char *switches = topo_count_things(row->members[TOPO_BOX_SWITCHES], "switch", "switches");

	if (sketch->order->is_flat)
		return (struct topo_caption){ .title = switches };
	return (struct topo_caption){ .title = g_strdup(topo_tier_name(tier).text),
				      .note = switches };
}

static char *rate_text(uint64_t mbps)
{
	double rate = (double)mbps / 1000;
	const char *prefix = "GTP";

	for (; rate >= 1000 && prefix[1]; prefix++)
		rate /= 1000;
	return g_strdup_printf("%.4g %cb/s", rate, *prefix);
}

static struct topo_caption of_cables(const struct row *row, const struct row *above)
{
	struct topo_caption caption = {
		.at.y = (above->rect.y + above->rect.height + row->rect.y) / 2,
		.title = topo_count_things(row->cables_up, "cable", "cables"),
		.note = rate_text(row->mbps_up),
		.is_of_cables = true,
	};

	if (row->most > 1 && row->fewest == row->most)
		caption.remark = g_strdup_printf("%u to a line", row->most);
	else if (row->most > 1)
		caption.remark = g_strdup_printf("%u–%u to a line", row->fewest, row->most);
	return caption;
}

void topo_sketch_captions(struct topo_sketch *sketch)
{
	struct topo_layout *layout = sketch->layout;
	uint32_t row_count = sketch->order->tiers->tier_count + 1;
	g_autofree struct row *rows = g_new0(struct row, row_count);

	count(layout, rows);
	for (uint32_t i = 0; i < row_count; i++) {
		if (rows[i].rect.height == 0)
			continue;

		struct topo_caption caption =
			i ? of_switches(sketch, &rows[i], i - 1) : of_end_nodes(rows);

		caption.at.y = topo_centre(&rows[i].rect).y;
		g_array_append_val(layout->captions, caption);
		if (!rows[i].cables_up)
			continue;
		caption = of_cables(&rows[i], &rows[i + 1]);
		g_array_append_val(layout->captions, caption);
	}
}
