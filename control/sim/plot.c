#include "control/sim/plot.h"

#include <math.h>

enum {
	WIDTH = 520,
	HEIGHT = 250,
	LEFT = 56,
	RIGHT = WIDTH - 18,
	TOP = 22,
	BOTTOM = HEIGHT - 42,
	TICKS_WANTED = 5,
	MARK_RADIUS = 8,
	MARKS_MAX = 24,
};

struct axis {
	double max, step;
	double start, end; /* in the picture */
};

void markup_append(GString *out, const char *format, ...)
{
	g_autofree char *text = NULL;
	va_list args;

	va_start(args, format);
	text = g_markup_vprintf_escaped(format, args);
	va_end(args);
	g_string_append(out, text);
}

/* Ticks are 1, 2 or 5 times a power of ten apart. */
static struct axis make_axis(double max, double start, double end)
{
	max = max > 0 ? max : 1;

	double power = pow(10, floor(log10(max / TICKS_WANTED)));
	double factor = max / TICKS_WANTED / power;

	return (struct axis){ max,
			      power * (factor < 1.5   ? 1
				       : factor < 3.5 ? 2
				       : factor < 7.5 ? 5
						      : 10),
			      start, end };
}

static double place(const struct axis *axis, double value)
{
	return axis->start + (axis->end - axis->start) * value / axis->max;
}

static unsigned tick_count(const struct axis *axis)
{
	return (unsigned)(axis->max / axis->step + 1e-6) + 1;
}

static void draw_axes(GString *out, const struct plot *plot, const struct axis *x,
		      const struct axis *y)
{
	for (unsigned i = 0; i < tick_count(y); i++)
		markup_append(out,
			      "<path class='grid' d='M%d %.1fH%d'/>"
			      "<text x='%d' y='%.1f' text-anchor='end'>%g</text>\n",
			      LEFT, place(y, i * y->step), RIGHT, LEFT - 7,
			      place(y, i * y->step) + 4, i * y->step);
	for (unsigned i = 0; i < tick_count(x); i++)
		markup_append(out,
			      "<path class='grid' d='M%.1f %dv5'/>"
			      "<text x='%.1f' y='%d' text-anchor='middle'>%g</text>\n",
			      place(x, i * x->step), BOTTOM, place(x, i * x->step), BOTTOM + 18,
			      i * x->step);
	markup_append(
		out,
		"<text x='%d' y='%d' text-anchor='middle'>%s</text>"
		"<text transform='translate(13 %d) rotate(-90)' text-anchor='middle'>%s</text>\n",
		(LEFT + RIGHT) / 2, HEIGHT - 5, plot->x_label, (TOP + BOTTOM) / 2, plot->y_label);
}

static void draw_points(GString *out, const GArray *points, const struct axis *x,
			const struct axis *y)
{
	g_autoptr(GString) path = g_string_new(NULL);
	const struct plot_point *point = (const struct plot_point *)points->data;

	if (!points->len)
		return;
	for (unsigned i = 0; i < points->len; i++)
		g_string_append_printf(path, " %.1f %.1f", place(x, point[i].x),
				       place(y, point[i].y));
	markup_append(out, "<path class='area' d='M%sV%dH%.1fZ'/><path class='line' d='M%s'/>\n",
		      path->str, BOTTOM, place(x, point->x), path->str);
}

/* One that would cover the one before keeps its line, but not its number. */
static void draw_marks(GString *out, const GArray *marks, const struct axis *x)
{
	double free_from = 0;

	for (unsigned i = 0; marks && i < MIN(marks->len, MARKS_MAX); i++) {
		const struct plot_mark *mark = &g_array_index(marks, struct plot_mark, i);
		double at = place(x, mark->x);

		markup_append(out, "<g class='mark'><title>%s</title><path d='M%.1f %dV%d'/>",
			      mark->text, at, TOP - 4, BOTTOM);
		if (at >= free_from) {
			markup_append(out,
				      "<circle cx='%.1f' cy='%d' r='%d'/>"
				      "<text x='%.1f' y='%d' text-anchor='middle'>%u</text>",
				      at, MARK_RADIUS + 2, MARK_RADIUS, at, MARK_RADIUS + 6,
				      mark->number);
			free_from = at + 2 * MARK_RADIUS;
		}
		g_string_append(out, "</g>\n");
	}
}

static struct plot_point extent(const struct plot *plot)
{
	struct plot_point most = { plot->x_max, fmax(plot->y_max, plot->limit) };

	for (unsigned i = 0; i < plot->points->len; i++) {
		most.x = fmax(most.x, g_array_index(plot->points, struct plot_point, i).x);
		most.y = fmax(most.y, g_array_index(plot->points, struct plot_point, i).y);
	}
	return most;
}

void plot_curve(GString *out, const struct plot *plot)
{
	const struct plot_point most = extent(plot);
	const struct axis x = make_axis(most.x, LEFT, RIGHT);
	const struct axis y = make_axis(most.y * 1.1, BOTTOM, TOP);

	markup_append(
		out, "<svg class='plot %s' viewBox='0 0 %d %d' role='img' aria-label='%s by %s'>\n",
		plot->style, WIDTH, HEIGHT, plot->y_label, plot->x_label);
	draw_axes(out, plot, &x, &y);
	draw_points(out, plot->points, &x, &y);
	if (plot->limit > 0)
		markup_append(out,
			      "<path class='limit' d='M%d %.1fH%d'/>"
			      "<text x='%d' y='%.1f' text-anchor='end'>%s</text>\n",
			      LEFT, place(&y, plot->limit), RIGHT, RIGHT,
			      place(&y, plot->limit) - 5, plot->limit_label);
	draw_marks(out, plot->marks, &x);
	g_string_append(out, "</svg>\n");
}

/* Neighbours that look alike are one column. */
void plot_strip(GString *out, const char *style, const GArray *shares)
{
	const double *share = (const double *)shares->data;

	markup_append(out, "<svg class='strip %s' viewBox='0 0 %u 1' preserveAspectRatio='none'>",
		      style, shares->len);
	for (unsigned first = 0, end = 1; first < shares->len; end++) {
		if (end < shares->len && lround(100 * share[end]) == lround(100 * share[first]))
			continue;
		markup_append(
			out,
			"<rect x='%u' y='%.2f' width='%u' height='%.2f'><title>%.0f%%</title></rect>",
			first, 1 - share[first], end - first, share[first], 100 * share[first]);
		first = end;
	}
	g_string_append(out, "</svg>");
}
