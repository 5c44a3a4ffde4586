/* Switches in a circle, clockwise from the top, with their end nodes outside it. */
#include <math.h>

#include "topo/draw/sketch.h"

#define MIN_RADIUS_PX 120.0
#define GAP_PX 44.0

void topo_sketch_circle(struct topo_sketch *sketch)
{
	struct topo_layout *layout = sketch->layout;
	g_autofree unsigned *depths = g_new0(unsigned, sketch->column_count);
	double size = 0, radius, reach = 0;

	for (unsigned i = 0; i < layout->boxes->len; i++) {
		const struct topo_rect *rect = &topo_box_at(layout, i)->rect;

		size = MAX(size, hypot(rect->width, rect->height));
	}
	radius = MAX(MIN_RADIUS_PX, (size + GAP_PX / 2) / (2 * sin(G_PI / sketch->column_count)));
	/* The switches are the last boxes, and stand innermost. */
	for (unsigned i = layout->boxes->len; i-- > 0;) {
		struct topo_box *box = topo_box_at(layout, i);
		double angle = 2 * G_PI * box->column / sketch->column_count;
		double distance = radius + depths[box->column]++ * (size + GAP_PX);

		box->rect.x = distance * sin(angle) - box->rect.width / 2;
		box->rect.y = -distance * cos(angle) - box->rect.height / 2;
		reach = MAX(reach, distance + size / 2);
	}
	for (unsigned i = 0; i < layout->boxes->len; i++) {
		topo_box_at(layout, i)->rect.x += reach;
		topo_box_at(layout, i)->rect.y += reach;
	}
	layout->width = layout->height = 2 * reach;
}
