/*
 * A topology as boxes and lines on a page, in pixels from the top left. It shows as much as stays
 * readable: each node, or hosts folded by their switches, or a box for each tier of each pod.
 */
#pragma once

#include "topo/model.h"

/* Of the fonts for which boxes are sized, and the distance from one line of text to the next. */
#define TOPO_TITLE_PX 12.0
#define TOPO_NOTE_PX 10.5
#define TOPO_LEADING_PX 14.0
#define TOPO_PADDING_PX 6.0

struct topo_point {
	double x, y;
};

struct topo_rect {
	double x, y, width, height;
};

enum topo_box_kind {
	TOPO_BOX_HOSTS,
	TOPO_BOX_ROUTERS,
	TOPO_BOX_SWITCHES,
};

struct topo_box {
	enum topo_box_kind kind;
	GPtrArray *members; /* the topology's names of its hosts, routers or switches */
	GPtrArray *texts;   /* a title, and then notes */
	uint32_t row;	    /* as topo_level() counts */
	uint32_t column;    /* TOPO_NONE above all pods */
	struct topo_rect rect;
	bool is_upright; /* the title reads upwards, and there is no room for notes */
	/* Unless the pitch is 0, there is room in `cells` for a square for each member. */
	struct topo_rect cells;
	double cell_pitch;
};

/* All cables of one speed and width between two boxes, or from a single node to itself. */
struct topo_bundle {
	uint32_t boxes[2];
	struct topo_link link;
	unsigned cable_count;
	struct topo_point from, control, to; /* a quadratic Bézier curve, which may be straight */
	bool has_label;
	struct topo_point label;
};

/* Round a pod, or round several that are folded into one column. */
struct topo_frame {
	struct topo_rect rect;
	char *label;
	uint32_t pod; /* the first that it holds */
};

/* In the left margin: what a row holds, or what joins two rows. */
struct topo_caption {
	struct topo_point at;
	char *title;
	char *note, *remark; /* further lines, or NULL */
	bool is_of_cables;
};

typedef struct topo_layout {
	double width, height;
	GArray *boxes, *bundles, *frames, *captions;
	uint32_t *box_of;   /* by node; TOPO_NONE for an aggregation node, which is in its switch */
	uint32_t pod_count; /* 0 unless frames show them */
} topo_layout;

/* It refers to the names in `topo`, which must outlast it. */
struct topo_layout *topo_layout_new(const struct topo *topo);
/*
 * For a screen, which is narrower.
 * Unless `open_pod` is TOPO_NONE, the other pods make way for it.
 */
struct topo_layout *topo_layout_new_for_screen(const struct topo *topo, uint32_t open_pod);
void topo_layout_free(struct topo_layout *layout);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(topo_layout, topo_layout_free)

/* The line that stands for `cable`, or TOPO_NONE if it is inside a box. */
uint32_t topo_layout_find_bundle(const struct topo_layout *layout, const struct topo_cable *cable);

static inline struct topo_box *topo_box_at(const struct topo_layout *layout, uint32_t index)
{
	return &g_array_index(layout->boxes, struct topo_box, index);
}

static inline struct topo_bundle *topo_bundle_at(const struct topo_layout *layout, uint32_t index)
{
	return &g_array_index(layout->bundles, struct topo_bundle, index);
}

static inline struct topo_point topo_centre(const struct topo_rect *rect)
{
	return (struct topo_point){ rect->x + rect->width / 2, rect->y + rect->height / 2 };
}

/* Room enough for `text` in any common sans-serif font of that size. */
static inline double topo_text_width(const char *text, double font_px)
{
	return 0.63 * font_px * (double)g_utf8_strlen(text, -1);
}
