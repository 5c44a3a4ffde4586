/* A row for each tier, with the hosts at the bottom, across the columns. */
#include <math.h>

#include "topo/draw/sketch.h"

#define MARGIN_PX 120.0 /* for the captions */
#define MIN_WIDTH_PX 760.0
#define ROOMY_COLUMN_PX 180.0
#define BOX_GAP_PX 8.0
#define COLUMN_GAP_PX 14.0
#define FRAME_PX 10.0
#define FRAME_LABEL_PX 20.0
#define ARC_ROOM_PX 60.0
#define ROW_GAP_PX 84.0
#define MIN_CELL_PITCH_PX 4

struct row {
	double y, height;
};

struct grid {
	struct topo_sketch *sketch;
	struct topo_layout *layout;
	unsigned row_count;
	struct row *rows;
	/* By row and then by column, the last of which is the one above all pods. */
	GPtrArray **places;
	struct topo_rect *columns;
};

static GPtrArray *place_at(const struct grid *grid, unsigned row, uint32_t column)
{
	return grid->places[row * (grid->sketch->column_count + 1) +
			    MIN(column, grid->sketch->column_count)];
}

static double width_of(const GPtrArray *place)
{
	double width = 0;

	for (unsigned i = 0; i < place->len; i++)
		width += ((struct topo_box *)place->pdata[i])->rect.width + BOX_GAP_PX;
	return width;
}

/* A row's boxes get one size. Switches, and an open pod's hosts, stand upright if they must. */
static void size_row(struct grid *grid, unsigned row)
{
	g_autoptr(GPtrArray) boxes = g_ptr_array_new();
	double width = 0, room = grid->sketch->medium->max_width - MARGIN_PX -
				 grid->sketch->column_count * (COLUMN_GAP_PX + FRAME_PX);

	for (uint32_t column = 0; column <= grid->sketch->column_count; column++)
		g_ptr_array_extend(boxes, place_at(grid, row, column), NULL, NULL);

	bool is_upright = (row || grid->sketch->open_pod != TOPO_NONE) &&
			  grid->sketch->switches == TOPO_GROUP_NONE && width_of(boxes) > room;

	for (unsigned i = 0; i < boxes->len; i++) {
		struct topo_box *box = boxes->pdata[i];

		box->is_upright = is_upright && box->members->len == 1;
		topo_box_fit(box);
		width = MAX(width, box->rect.width);
		grid->rows[row].height = MAX(grid->rows[row].height, box->rect.height);
	}
	for (unsigned i = 0; i < boxes->len && (width + BOX_GAP_PX) * boxes->len <= room; i++)
		((struct topo_box *)boxes->pdata[i])->rect.width = width;
}

/* Columns grow alike until they fill the page, and the row above them. */
static void size_columns(struct grid *grid)
{
	uint32_t count = grid->sketch->column_count;
	double gap = grid->sketch->order->is_flat ? 3 * COLUMN_GAP_PX : COLUMN_GAP_PX;
	double total = -gap, x = MARGIN_PX, spare;

	for (uint32_t column = 0; column < count; column++) {
		for (unsigned row = 0; row < grid->row_count; row++)
			grid->columns[column].width =
				MAX(grid->columns[column].width,
				    width_of(place_at(grid, row, column)) + FRAME_PX);
		total += grid->columns[column].width + gap;
	}
	spare = MAX(
		width_of(place_at(grid, grid->row_count - 1, count)) + FRAME_PX,
		CLAMP(count * ROOMY_COLUMN_PX, MIN_WIDTH_PX, grid->sketch->medium->roomy_width));
	spare = MAX(0, spare - total);
	for (uint32_t column = 0; column < count; column++) {
		grid->columns[column].x = x;
		grid->columns[column].width += spare / count;
		x += grid->columns[column].width + gap;
	}
	grid->columns[count] = (struct topo_rect){ .x = MARGIN_PX, .width = total + spare };
	grid->layout->width = MARGIN_PX + total + spare;
}

static void spread(const GPtrArray *place, const struct topo_rect *column)
{
	double spare = (column->width - FRAME_PX - width_of(place)) / MAX(place->len, 1);
	double x = column->x + (FRAME_PX + BOX_GAP_PX + spare) / 2;

	for (unsigned i = 0; i < place->len; i++) {
		struct topo_box *box = place->pdata[i];

		box->rect.x = x;
		x += box->rect.width + BOX_GAP_PX + spare;
		if (box->members->len > 1) {
			box->rect.x -= spare / 2;
			box->rect.width += spare;
		}
	}
}

static int compare_x(const void *a, const void *b)
{
	double x = (*(struct topo_box *const *)a)->rect.x,
	       y = (*(struct topo_box *const *)b)->rect.x;

	return (x > y) - (x < y);
}

/* Puts the boxes of the bottom row into the order of their switches, so that few lines cross. */
static void sort_end_nodes(struct grid *grid)
{
	const struct topo_layout *layout = grid->layout;
	g_autofree unsigned *counts = g_new0(unsigned, layout->boxes->len);

	for (unsigned i = 0; i < layout->bundles->len; i++) {
		const uint32_t *boxes = topo_bundle_at(layout, i)->boxes;
		struct topo_box *lower = topo_box_at(layout, boxes[0]);
		const struct topo_box *upper = topo_box_at(layout, boxes[1]);

		if (!lower->row && upper->row)
			lower->rect.x +=
				(topo_centre(&upper->rect).x - lower->rect.x) / ++counts[boxes[0]];
	}
	for (uint32_t column = 0; column < grid->sketch->column_count; column++)
		g_ptr_array_sort(place_at(grid, 0, column), compare_x);
}

/* A power of two, as counts often are, so that the lines come out full. */
static double lines_of_cells(const struct topo_box *box, int pitch)
{
	double across = floor((box->rect.width - 2 * TOPO_PADDING_PX) / pitch);

	return exp2(ceil(log2(ceil(box->members->len / across))));
}

static bool cells_fit(const struct grid *grid, unsigned row, int pitch)
{
	for (unsigned i = 0; i < grid->layout->boxes->len; i++) {
		const struct topo_box *box = topo_box_at(grid->layout, i);

		if (box->row == row && box->members->len > 1 &&
		    lines_of_cells(box, pitch) * pitch > grid->sketch->medium->cells_height)
			return false;
	}
	return true;
}

/* One pitch for a whole row, so that areas can be compared. Returns the height that they take. */
static double size_cells(const struct grid *grid, unsigned row)
{
	int pitch = grid->sketch->medium->max_cell_pitch;
	double height = 0;

	while (pitch >= MIN_CELL_PITCH_PX && !cells_fit(grid, row, pitch))
		pitch--;
	for (unsigned i = 0; pitch >= MIN_CELL_PITCH_PX && i < grid->layout->boxes->len; i++) {
		struct topo_box *box = topo_box_at(grid->layout, i);

		if (box->row != row || box->members->len == 1)
			continue;
		box->cell_pitch = pitch;
		box->cells.width = ceil(box->members->len / lines_of_cells(box, pitch)) * pitch;
		box->cells.height = lines_of_cells(box, pitch) * pitch;
		height = MAX(height, box->cells.height + TOPO_PADDING_PX / 2);
	}
	return height;
}

static bool has_cables_within(const struct topo_layout *layout, unsigned top_row)
{
	for (unsigned i = 0; i < layout->bundles->len; i++)
		if (topo_box_at(layout, topo_bundle_at(layout, i)->boxes[0])->row == top_row)
			return true;
	return false;
}

/* The gap between rows that gives the medium's shape, short of a sprawl. */
static double filling_gap(const struct grid *grid)
{
	double spare = grid->layout->width * grid->sketch->medium->aspect;

	for (unsigned row = 0; row < grid->row_count; row++)
		spare -= grid->rows[row].height;
	return spare / MAX(grid->row_count - 1, 2);
}

/* A wide page needs tall gaps, or its lines would lie too flat to follow. */
static void stack_rows(struct grid *grid)
{
	struct topo_layout *layout = grid->layout;
	bool is_folded = grid->sketch->switches == TOPO_GROUP_BY_COLUMN;
	double y = has_cables_within(layout, grid->row_count - 1) ? ARC_ROOM_PX : FRAME_PX;

	for (unsigned row = 0; row < grid->row_count; row++)
		grid->rows[row].height += size_cells(grid, row);

	double gap = MAX(ROW_GAP_PX, filling_gap(grid));

	for (unsigned row = grid->row_count; row-- > 0;) {
		grid->rows[row].y = y;
		layout->height = y + grid->rows[row].height + FRAME_PX + FRAME_LABEL_PX;
		y += grid->rows[row].height +
		     (is_folded || row == 1 ? gap : MAX(gap, layout->width / 8));
	}
	for (unsigned i = 0; i < layout->boxes->len; i++) {
		struct topo_box *box = topo_box_at(layout, i);
		const struct row *row = &grid->rows[box->row];

		box->rect.y = row->y;
		if (box->row || box->members->len > 1)
			box->rect.height = row->height;
		box->cells.x = topo_centre(&box->rect).x - box->cells.width / 2;
		box->cells.y = row->y + 1.5 * TOPO_PADDING_PX + box->texts->len * TOPO_LEADING_PX;
	}
}

static void size_frames(const struct grid *grid)
{
	for (uint32_t column = 0; column < grid->layout->frames->len; column++) {
		struct topo_rect *rect =
			&g_array_index(grid->layout->frames, struct topo_frame, column).rect;
		unsigned top = grid->row_count - 1;

		while (top && !place_at(grid, top, column)->len)
			top--;
		*rect = grid->columns[column];
		rect->y = grid->rows[top].y - FRAME_PX;
		rect->height = grid->layout->height - rect->y;
	}
}

static void lay_out(struct grid *grid)
{
	for (unsigned row = 0; row < grid->row_count; row++)
		size_row(grid, row);
	size_columns(grid);
	for (unsigned row = grid->row_count; row-- > 0;) {
		if (row == 0)
			sort_end_nodes(grid);
		for (uint32_t column = 0; column <= grid->sketch->column_count; column++)
			spread(place_at(grid, row, column), &grid->columns[column]);
	}
	stack_rows(grid);
	size_frames(grid);
}

void topo_sketch_rows(struct topo_sketch *sketch)
{
	const GArray *boxes = sketch->layout->boxes;
	unsigned row_count = boxes->len ? topo_box_at(sketch->layout, boxes->len - 1)->row + 1 : 1;
	g_autoptr(GPtrArray) places =
		g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
	g_autofree struct row *rows = g_new0(struct row, row_count);
	g_autofree struct topo_rect *columns = g_new0(struct topo_rect, sketch->column_count + 1);

	while (places->len < row_count * (sketch->column_count + 1))
		g_ptr_array_add(places, g_ptr_array_new());

	struct grid grid = { sketch, sketch->layout, row_count, rows, (GPtrArray **)places->pdata,
			     columns };

	for (unsigned i = 0; i < boxes->len; i++) {
		struct topo_box *box = topo_box_at(sketch->layout, i);

		g_ptr_array_add(place_at(&grid, box->row, box->column), box);
	}
	lay_out(&grid);
}
