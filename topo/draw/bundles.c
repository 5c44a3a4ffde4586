/* Which cables share a line, and where it runs. */
#include <math.h>

#include "topo/draw/sketch.h"

enum {
	MAX_LABELLED_BUNDLES = 48
};

#define INSET_PX 10.0	  /* from a box's corner to the nearest line */
#define SPACING_PX 8.0	  /* between lines of different rates */
#define FOLDED_SPREAD 0.8 /* of a folded box's width, for lines of different rates */
#define LOOP_PX 9.0	  /* half the width of a loop */
#define LABEL_PX 48.0
#define MAX_BEND_PX 110.0

static uint64_t key_of(const struct topo_bundle *bundle)
{
	return (uint64_t)bundle->boxes[0] << 40 | (uint64_t)bundle->boxes[1] << 16 |
	       bundle->link.speed << 8 | bundle->link.width;
}

static int compare_bundles(const void *a, const void *b)
{
	return topo_compare_numbers(key_of(a), key_of(b));
}

static struct topo_bundle bundle_of(const struct topo_layout *layout,
				    const struct topo_cable *cable)
{
	uint32_t a = layout->box_of[cable->ends[0].node], b = layout->box_of[cable->ends[1].node];

	return (struct topo_bundle){
		.boxes = { MIN(a, b), MAX(a, b) },
		.link = { .speed = cable->link.speed,
			  .width = cable->link.width,
			  .is_ethernet = cable->link.is_ethernet },
		.cable_count = 1,
	};
}

uint32_t topo_layout_find_bundle(const struct topo_layout *layout, const struct topo_cable *cable)
{
	const struct topo_bundle bundle = bundle_of(layout, cable);
	unsigned index;

	return bundle.boxes[1] != TOPO_NONE && g_array_binary_search(layout->bundles, &bundle,
								     compare_bundles, &index)
		       ? index
		       : TOPO_NONE;
}

/* Boxes are numbered from the hosts upwards, so a bundle's first is not above its second. */
void topo_sketch_bundles(struct topo_sketch *sketch)
{
	const struct topo *topo = sketch->order->topo;
	struct topo_layout *layout = sketch->layout;
	unsigned count = 0;

	for (uint32_t i = 0; i < topo->cable_count; i++) {
		struct topo_bundle bundle = bundle_of(layout, &topo->cables[i]);
		uint32_t a = bundle.boxes[0], b = bundle.boxes[1];

		/* A folded box has a note on the cables within it. */
		if (b != TOPO_NONE && (a != b || topo_box_at(layout, a)->members->len == 1))
			g_array_append_val(layout->bundles, bundle);
	}
	g_array_sort(layout->bundles, compare_bundles);
	for (unsigned i = 0; i < layout->bundles->len; i++) {
		if (count &&
		    !compare_bundles(topo_bundle_at(layout, count - 1), topo_bundle_at(layout, i)))
			topo_bundle_at(layout, count - 1)->cable_count++;
		else
			*topo_bundle_at(layout, count++) = *topo_bundle_at(layout, i);
	}
	g_array_set_size(layout->bundles, count);
}

static struct topo_point between(struct topo_point a, struct topo_point b, double part)
{
	return (struct topo_point){ a.x + (b.x - a.x) * part, a.y + (b.y - a.y) * part };
}

static void run_straight(struct topo_bundle *bundle, struct topo_point from, struct topo_point to)
{
	bundle->from = from;
	bundle->to = to;
	bundle->control = between(from, to, 0.5);
}

/* A line meets a folded box as near to `x` as it can, and a single node in the middle. */
static double meeting_x(const struct topo_box *box, double x)
{
	if (box->members->len == 1)
		return topo_centre(&box->rect).x;
	return CLAMP(x, box->rect.x + INSET_PX, box->rect.x + box->rect.width - INSET_PX);
}

static void run_upwards(struct topo_bundle *bundle, const struct topo_box *lower,
			const struct topo_box *upper, double shift)
{
	double upper_x = meeting_x(upper, topo_centre(&lower->rect).x);

	run_straight(bundle,
		     (struct topo_point){ meeting_x(lower, upper_x) + shift, lower->rect.y },
		     (struct topo_point){ upper_x + shift, upper->rect.y + upper->rect.height });
	/* Straight, it would seem to end at a box that it passes behind. */
	if (upper->row > lower->row + 1)
		bundle->control = (struct topo_point){ bundle->from.x, bundle->to.y + INSET_PX };
}

static void run_across(struct topo_bundle *bundle, const struct topo_box *a,
		       const struct topo_box *b, double shift)
{
	struct topo_point from = topo_centre(&a->rect), to = topo_centre(&b->rect);
	double length = hypot(to.x - from.x, to.y - from.y);
	double dx = (from.y - to.y) / length * shift, dy = (to.x - from.x) / length * shift;

	run_straight(bundle, (struct topo_point){ from.x + dx, from.y + dy },
		     (struct topo_point){ to.x + dx, to.y + dy });
}

static void run_over(struct topo_bundle *bundle, const struct topo_box *a, const struct topo_box *b,
		     double shift)
{
	double loop = a == b ? LOOP_PX + shift / 2 : 0;

	run_straight(bundle, (struct topo_point){ topo_centre(&a->rect).x - loop, a->rect.y },
		     (struct topo_point){ topo_centre(&b->rect).x + loop, b->rect.y });
	bundle->control.y -=
		MIN(4 * LOOP_PX + fabs(bundle->to.x - bundle->from.x) / 6, MAX_BEND_PX) + 2 * shift;
}

static bool are_side_by_side(const struct topo_layout *layout, const struct topo_box *a,
			     const struct topo_box *b)
{
	for (unsigned i = 0; i < layout->boxes->len; i++) {
		const struct topo_box *box = topo_box_at(layout, i);

		if (box->row == a->row && box->rect.x > MIN(a->rect.x, b->rect.x) &&
		    box->rect.x < MAX(a->rect.x, b->rect.x))
			return false;
	}
	return true;
}

static bool has_room_for_label(const struct topo_sketch *sketch, const struct topo_bundle *bundle)
{
	const struct topo_box *lower = topo_box_at(sketch->layout, bundle->boxes[0]);
	const struct topo_box *upper = topo_box_at(sketch->layout, bundle->boxes[1]);

	/* Upright lines from a folded box are as far apart as the boxes that they lead to. */
	return sketch->layout->bundles->len <= MAX_LABELLED_BUNDLES ||
	       (lower->members->len > 1 && upper->row > lower->row && !sketch->is_round &&
		fabs(bundle->from.x - bundle->to.x) < 1);
}

/* It is the `index`th of the `count` that join the same two boxes. */
static void run(const struct topo_sketch *sketch, struct topo_bundle *bundle, unsigned index,
		unsigned count)
{
	const struct topo_box *a = topo_box_at(sketch->layout, bundle->boxes[0]);
	const struct topo_box *b = topo_box_at(sketch->layout, bundle->boxes[1]);
	bool rises = a->row != b->row && !sketch->is_round;
	double room = FOLDED_SPREAD * MIN(a->rect.width, b->rect.width) / count;
	bool is_wide = rises && a->members->len > 1 && b->members->len > 1 && room > LABEL_PX;
	double shift = (index - (count - 1) / 2.0) * (is_wide ? room : MIN(room, SPACING_PX));
	double part = is_wide ? 0.5 : (index + 1.0) / (count + 1);

	if (rises)
		run_upwards(bundle, a, b, shift);
	else if (a != b && (sketch->is_round || are_side_by_side(sketch->layout, a, b)))
		run_across(bundle, a, b, shift);
	else
		run_over(bundle, a, b, index * SPACING_PX);
	/* Off the middle, where the lines of a mesh cross. */
	if (rises && count == 1 && a->members->len == 1 && b->members->len == 1)
		part = 0.3;
	bundle->label = between(between(bundle->from, bundle->control, part),
				between(bundle->control, bundle->to, part), part);
	bundle->has_label = bundle->cable_count > 1 && has_room_for_label(sketch, bundle);
}

void topo_sketch_curves(struct topo_sketch *sketch)
{
	const struct topo_layout *layout = sketch->layout;

	for (unsigned first = 0, next = 0; first < layout->bundles->len; first = next) {
		const uint32_t *boxes = topo_bundle_at(layout, first)->boxes;

		while (next < layout->bundles->len &&
		       topo_bundle_at(layout, next)->boxes[0] == boxes[0] &&
		       topo_bundle_at(layout, next)->boxes[1] == boxes[1])
			next++;
		for (unsigned i = first; i < next; i++)
			run(sketch, topo_bundle_at(layout, i), i - first, next - first);
	}
}
