/* One attempt at a layout, at one level of detail, and its steps in order. Private to draw/. */
#pragma once

#include "topo/draw/layout.h"
#include "topo/write/order.h"

/* What nodes must share to be in one box. */
enum topo_grouping {
	TOPO_GROUP_NONE,
	TOPO_GROUP_BY_SWITCHES,
	TOPO_GROUP_BY_COLUMN,
};

enum {
	TOPO_MAX_BOXES = 400
};

/* What a picture is for. */
struct topo_medium {
	double max_width;    /* beyond this, what is scaled to fit can no longer be read */
	double roomy_width;  /* columns spread no further */
	double aspect;	     /* rows spread towards this height for each unit of width */
	double cells_height; /* at most */
	int max_cell_pitch;
};

struct topo_sketch {
	const struct topo_order *order;
	enum topo_grouping switches, hosts;
	bool is_terse; /* a folded box only counts its members */
	const struct topo_medium *medium;
	uint32_t open_pod; /* or TOPO_NONE; all other pods are then folded */
	struct topo_layout *layout;

	/* A column is a pod or, in a flat topology, a switch; or a run of them. */
	uint32_t *column_of; /* by node */
	uint32_t column_count;
	bool is_round; /* they stand in a circle */
};

/* columns.c, which also names the frames */
void topo_sketch_columns(struct topo_sketch *sketch);
/* boxes.c. Fails if there would be more than TOPO_MAX_BOXES. */
bool topo_sketch_boxes(struct topo_sketch *sketch);
/* bundles.c */
void topo_sketch_bundles(struct topo_sketch *sketch);
/* rows.c or circle.c */
void topo_sketch_rows(struct topo_sketch *sketch);
void topo_sketch_circle(struct topo_sketch *sketch);
/* bundles.c */
void topo_sketch_curves(struct topo_sketch *sketch);
/* captions.c, for rows */
void topo_sketch_captions(struct topo_sketch *sketch);

/* boxes.c: makes it just large enough for its texts. */
void topo_box_fit(struct topo_box *box);
