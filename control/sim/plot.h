/* Plots as inline SVG, whose colours come from the page's style sheet. */
#pragma once

#include <glib.h>

struct plot_point {
	double x, y;
};

/* A numbered line across the plot at `x`. */
struct plot_mark {
	double x;
	unsigned number;
	const char *text;
};

/* Both axes start at 0, and reach as far as the points do, or to `x_max` and `y_max` if further. */
struct plot {
	const char *x_label, *y_label;
	const char *style; /* a class of the style sheet */
	double x_max, y_max;
	double limit; /* a dashed line at this y, or 0 */
	const char *limit_label;
	const GArray *points; /* struct plot_point, by x */
	const GArray *marks;  /* struct plot_mark; may be NULL */
};

void plot_curve(GString *out, const struct plot *plot);

/* Columns side by side, each as tall as its share, from 0 to 1, in an array of double. */
void plot_strip(GString *out, const char *style, const GArray *shares);

/* Like g_string_append_printf(), but what is put in stays text, whatever its bytes. */
void markup_append(GString *out, const char *format, ...) G_GNUC_PRINTF(2, 3);
