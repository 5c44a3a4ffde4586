/* Tries levels of detail, from the most to the least, until the page can be read. */
#include "topo/draw/layout.h"

#include "topo/draw/sketch.h"

static const struct topo_medium page = { 1900, 1300, .cells_height = 36, .max_cell_pitch = 9 };
/* It shares the screen with panels, and its cells must be large enough to pick. */
static const struct topo_medium screen = { 1500, 940, .aspect = 0.48, .cells_height = 52,
					   .max_cell_pitch = 13 };

enum {
	MAX_BUNDLES = 640
};

static const struct {
	enum topo_grouping switches, hosts;
	bool is_terse;
} levels[] = {
	{ TOPO_GROUP_NONE, TOPO_GROUP_NONE, false },
	{ TOPO_GROUP_NONE, TOPO_GROUP_BY_SWITCHES, false },
	{ TOPO_GROUP_NONE, TOPO_GROUP_BY_COLUMN, false },
	{ TOPO_GROUP_NONE, TOPO_GROUP_BY_COLUMN, true },
	{ TOPO_GROUP_BY_COLUMN, TOPO_GROUP_BY_COLUMN, false },
};

static void clear_box(void *data)
{
	struct topo_box *box = data;

	g_ptr_array_unref(box->members);
	g_ptr_array_unref(box->texts);
}

static void clear_frame(void *frame)
{
	g_free(((struct topo_frame *)frame)->label);
}

static void clear_caption(void *data)
{
	struct topo_caption *caption = data;

	g_free(caption->title);
	g_free(caption->note);
	g_free(caption->remark);
}

static GArray *array_new(unsigned element_size, GDestroyNotify clear)
{
	GArray *array = g_array_new(false, false, element_size);

	g_array_set_clear_func(array, clear);
	return array;
}

static struct topo_layout *blank_layout(const struct topo *topo)
{
	struct topo_layout *layout = g_new(struct topo_layout, 1);

	*layout = (struct topo_layout){
		.boxes = array_new(sizeof(struct topo_box), clear_box),
		.bundles = array_new(sizeof(struct topo_bundle), NULL),
		.frames = array_new(sizeof(struct topo_frame), clear_frame),
		.captions = array_new(sizeof(struct topo_caption), clear_caption),
		.box_of = g_new(uint32_t, topo->node_count),
	};
	return layout;
}

void topo_layout_free(struct topo_layout *layout)
{
	g_array_unref(layout->boxes);
	g_array_unref(layout->bundles);
	g_array_unref(layout->frames);
	g_array_unref(layout->captions);
	g_free(layout->box_of);
	g_free(layout);
}

/* The last level has few columns and few rows, and is taken whatever comes of it. */
static bool draw(struct topo_sketch *sketch, bool is_last)
{
	struct topo_layout *layout = sketch->layout;

	topo_sketch_columns(sketch);
	/* A circle has room for one box of hosts at each switch. */
	if (sketch->is_round)
		sketch->hosts = TOPO_GROUP_BY_COLUMN;
	if (!topo_sketch_boxes(sketch))
		return false;
	topo_sketch_bundles(sketch);
	(sketch->is_round ? topo_sketch_circle : topo_sketch_rows)(sketch);
	if (!is_last &&
	    (layout->bundles->len > MAX_BUNDLES || layout->width > sketch->medium->max_width))
		return false;
	topo_sketch_curves(sketch);
	if (!sketch->is_round)
		topo_sketch_captions(sketch);
	return true;
}

static struct topo_layout *lay_out(const struct topo *topo, const struct topo_medium *medium,
				   uint32_t open_pod)
{
	g_autoptr(topo_order) order = topo_order_new(topo);
	g_autofree uint32_t *column_of = g_new(uint32_t, topo->node_count);

	if (order->is_flat || open_pod >= order->tiers->pod_count)
		open_pod = TOPO_NONE;
	for (size_t i = 0; i < G_N_ELEMENTS(levels); i++) {
		struct topo_sketch sketch = {
			.order = order,
			.switches = levels[i].switches,
			.hosts = levels[i].hosts,
			.is_terse = levels[i].is_terse,
			.medium = medium,
			.open_pod = open_pod,
			.layout = blank_layout(topo),
			.column_of = column_of,
		};

		if (draw(&sketch, i + 1 == G_N_ELEMENTS(levels)))
			return sketch.layout;
		topo_layout_free(sketch.layout);
	}
	g_assert_not_reached();
}

struct topo_layout *topo_layout_new(const struct topo *topo)
{
	return lay_out(topo, &page, TOPO_NONE);
}

struct topo_layout *topo_layout_new_for_screen(const struct topo *topo, uint32_t open_pod)
{
	return lay_out(topo, &screen, open_pod);
}
