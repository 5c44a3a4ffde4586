/* Styles are attributes, since slides and word processors ignore style sheets. */
#include "topo/draw/svg.h"

#include <math.h>

#include "topo/draw/layout.h"
#include "topo/lookup.h"
#include "topo/write/fold.h"
#include "topo/write/order.h"
#include "topo/write/text.h"

#define MARGIN_PX 24.0
#define HEADING_PX 58.0
#define LEGEND_LINE_PX 20.0
#define LEGEND_ENTRY_PX 210.0
#define BASELINE_PX 4.0 /* below the middle of a line of text */
#define INK "#1c2733"
#define FAINT_INK "#5a6876"

/* The fastest rate gets the first. They stay apart for the colour-blind. */
static const char *const rate_colours[] = { "#2f6fb3", "#d9730d", "#1a9873", "#b5508f",
					    "#7a5cc4", "#9a7d0a", "#c23b3b", "#555555" };

struct paint {
	const char *fill, *stroke;
};

struct rate {
	struct topo_link link;
	unsigned cable_count;
};

struct picture {
	GString *out;
	const struct topo *topo;
	const struct topo_layout *layout;
	GArray *rates;
};

static struct paint paint_of(const struct topo_box *box)
{
	static const struct paint by_row[] = {
		{ "#ffffff", "#7d8a97" },
		{ "#e2f2e4", "#4c8c57" },
		{ "#e1ecf9", "#4577b0" },
		{ "#ece5f7", "#7859ad" },
	};

	if (box->kind == TOPO_BOX_ROUTERS)
		return (struct paint){ "#fdf0d9", "#b07d1e" };
	return by_row[MIN(box->row, G_N_ELEMENTS(by_row) - 1)];
}

static void put_text(GString *out, struct topo_point at, const char *style, const char *text)
{
	g_autofree char *escaped = g_markup_escape_text(text, -1);

	g_string_append_printf(out, "<text x=\"%.1f\" y=\"%.1f\" %s>%s</text>\n", at.x, at.y, style,
			       escaped);
}

static void put_rect(GString *out, const struct topo_rect *rect, double radius, struct paint paint)
{
	g_string_append_printf(
		out,
		"<rect x=\"%.1f\" y=\"%.1f\" width=\"%.1f\" height=\"%.1f\" rx=\"%g\" fill=\"%s\" stroke=\"%s\"/>\n",
		rect->x, rect->y, rect->width, rect->height, radius, paint.fill, paint.stroke);
}

/* Opens a group, whose title a browser shows under the pointer. */
static void open_group(GString *out, const char *class, const char *title)
{
	g_autofree char *escaped = g_markup_escape_text(title, -1);

	g_string_append_printf(out, "<g class=\"%s\"><title>%s</title>\n", class, escaped);
}

static unsigned find_rate(const GArray *rates, const struct topo_link *link)
{
	unsigned i = 0;

	while (i < rates->len &&
	       !topo_link_same_rate(&g_array_index(rates, struct rate, i).link, link))
		i++;
	return i;
}

static int compare_rates(const void *a, const void *b)
{
	const struct rate *x = a, *y = b;
	int sign =
		topo_compare_numbers(topo_link_data_mbps(&y->link), topo_link_data_mbps(&x->link));

	return sign ? sign : topo_compare_numbers(y->link.speed, x->link.speed);
}

static GArray *list_rates(const struct topo *topo, const struct topo_layout *layout)
{
	GArray *rates = g_array_new(false, false, sizeof(struct rate));

	for (uint32_t i = 0; i < topo->cable_count; i++) {
		const struct topo_cable *cable = &topo->cables[i];
		unsigned index = find_rate(rates, &cable->link);

		if (layout->box_of[cable->ends[0].node] == TOPO_NONE ||
		    layout->box_of[cable->ends[1].node] == TOPO_NONE)
			continue;
		if (index == rates->len)
			g_array_append_vals(rates, &(struct rate){ .link = cable->link }, 1);
		g_array_index(rates, struct rate, index).cable_count++;
	}
	g_array_sort(rates, compare_rates);
	return rates;
}

static const char *colour_of(const struct picture *picture, const struct topo_link *link)
{
	return rate_colours[MIN(find_rate(picture->rates, link), G_N_ELEMENTS(rate_colours) - 1)];
}

static void put_frame(GString *out, const struct topo_frame *frame)
{
	const struct topo_rect *rect = &frame->rect;

	put_rect(out, rect, 8, (struct paint){ "#f4f6f8", "#d5dbe1" });
	put_text(out, (struct topo_point){ topo_centre(rect).x, rect->y + rect->height - 10 },
		 "font-weight=\"bold\" fill=\"" FAINT_INK "\"", frame->label);
}

static void put_caption(GString *out, const struct topo_caption *caption)
{
	static const char faint[] = "text-anchor=\"start\" font-size=\"11\" fill=\"" FAINT_INK "\"";
	static const char bold[] = "text-anchor=\"start\" font-weight=\"bold\"";
	const char *const lines[] = { caption->title, caption->note, caption->remark, NULL };
	struct topo_point at = caption->at;

	at.y += BASELINE_PX - (g_strv_length((char **)lines) - 1) * TOPO_LEADING_PX / 2;
	for (unsigned i = 0; lines[i]; i++) {
		put_text(out, at, i || caption->is_of_cables ? faint : bold, lines[i]);
		at.y += TOPO_LEADING_PX;
	}
}

/* The more lines there are, the finer each; but a rare rate may be a fault, and must show. */
static void put_bundle(const struct picture *picture, const struct topo_bundle *bundle)
{
	const struct topo_layout *layout = picture->layout;
	const struct rate *rate = &g_array_index(picture->rates, struct rate,
						 find_rate(picture->rates, &bundle->link));
	double weight = CLAMP(sqrt(60.0 / MIN(layout->bundles->len, rate->cable_count)), 0.58, 1);
	g_autofree char *title = g_strdup_printf(
		"%s – %s: %s × %s", (char *)topo_box_at(layout, bundle->boxes[0])->texts->pdata[0],
		(char *)topo_box_at(layout, bundle->boxes[1])->texts->pdata[0],
		topo_count_text(bundle->cable_count).text, topo_link_name(&bundle->link).text);

	open_group(picture->out, "bundle", title);
	g_string_append_printf(
		picture->out,
		"<path d=\"M%.1f %.1fQ%.1f %.1f %.1f %.1f\" fill=\"none\" stroke=\"%s\" stroke-width=\"%.2f\" stroke-opacity=\"%.2f\"/></g>\n",
		bundle->from.x, bundle->from.y, bundle->control.x, bundle->control.y, bundle->to.x,
		bundle->to.y, colour_of(picture, &bundle->link),
		weight * (1.2 + 0.55 * log2(bundle->cable_count)), weight * 0.9);
}

static void put_label(const struct picture *picture, const struct topo_bundle *bundle)
{
	g_autofree char *text = g_strconcat("×", topo_count_text(bundle->cable_count).text, NULL);
	double width = topo_text_width(text, TOPO_NOTE_PX) + 8;
	struct topo_rect rect = { bundle->label.x - width / 2, bundle->label.y - 8, width, 16 };

	put_rect(picture->out, &rect, 8,
		 (struct paint){ "#ffffff", colour_of(picture, &bundle->link) });
	put_text(picture->out,
		 (struct topo_point){ bundle->label.x, bundle->label.y + BASELINE_PX },
		 "font-size=\"" G_STRINGIFY(TOPO_NOTE_PX) "\"", text);
}

static void put_cells(GString *out, const struct topo_box *box)
{
	unsigned across = (unsigned)lround(box->cells.width / box->cell_pitch);
	double gap = box->cell_pitch < 6 ? 1 : 2, size = box->cell_pitch - gap;

	g_string_append_printf(out, "<path fill=\"%s\" fill-opacity=\"0.7\" d=\"",
			       paint_of(box).stroke);
	for (unsigned i = 0; i < box->members->len; i++) {
		unsigned column = i % across, line = i / across;

		g_string_append_printf(out, "M%.0f %.0fh%gv%gh-%gz",
				       round(box->cells.x + gap / 2) + column * box->cell_pitch,
				       round(box->cells.y + gap) + line * box->cell_pitch, size,
				       size, size);
	}
	g_string_append(out, "\"/>\n");
}

static void put_box_texts(GString *out, const struct topo_box *box)
{
	struct topo_point at = topo_centre(&box->rect);

	if (box->is_upright) {
		g_autofree char *turn =
			g_strdup_printf("transform=\"rotate(-90 %.1f %.1f)\"", at.x, at.y);

		put_text(out, (struct topo_point){ at.x, at.y + BASELINE_PX }, turn,
			 box->texts->pdata[0]);
		return;
	}
	if (box->cell_pitch > 0)
		at.y = (box->rect.y + TOPO_PADDING_PX / 2 + box->cells.y) / 2;
	at.y += BASELINE_PX - (box->texts->len - 1) * TOPO_LEADING_PX / 2;
	put_text(out, at, box->members->len > 1 ? "font-weight=\"bold\"" : "",
		 box->texts->pdata[0]);
	for (unsigned i = 1; i < box->texts->len; i++) {
		at.y += TOPO_LEADING_PX;
		put_text(out, at,
			 "font-size=\"" G_STRINGIFY(TOPO_NOTE_PX) "\" fill=\"" FAINT_INK "\"",
			 box->texts->pdata[i]);
	}
}

static void put_box(GString *out, const struct topo_box *box)
{
	g_autofree char *names = topo_fold_list(box->members, TOPO_FOLD_ANY);

	open_group(out, "box", names);
	put_rect(out, &box->rect, box->kind == TOPO_BOX_SWITCHES ? 3 : 8, paint_of(box));
	if (box->cell_pitch > 0)
		put_cells(out, box);
	put_box_texts(out, box);
	g_string_append(out, "</g>\n");
}

static void put_layout(const struct picture *picture)
{
	const struct topo_layout *layout = picture->layout;

	for (unsigned i = 0; i < layout->frames->len; i++)
		put_frame(picture->out, &g_array_index(layout->frames, struct topo_frame, i));
	for (unsigned i = 0; i < layout->captions->len; i++)
		put_caption(picture->out, &g_array_index(layout->captions, struct topo_caption, i));
	for (unsigned i = 0; i < layout->bundles->len; i++)
		put_bundle(picture, topo_bundle_at(layout, i));
	for (unsigned i = 0; i < layout->boxes->len; i++)
		put_box(picture->out, topo_box_at(layout, i));
	for (unsigned i = 0; i < layout->bundles->len; i++)
		if (topo_bundle_at(layout, i)->has_label)
			put_label(picture, topo_bundle_at(layout, i));
}

static void add_count(GString *summary, unsigned count, const char *one, const char *several)
{
	g_autofree char *text = topo_count_things(count, one, several);

	if (count)
		g_string_append_printf(summary, "%s%s", summary->len ? "  ·  " : "", text);
}

static char *summarise(const struct picture *picture)
{
	const struct topo *topo = picture->topo;
	GString *summary = g_string_new(NULL);
	unsigned ports = 0, cables = 0, hidden = 0;

	for (uint32_t i = 0; i < topo->host_count; i++)
		ports += topo->hosts[i].interface_count;
	for (unsigned i = 0; i < picture->rates->len; i++)
		cables += g_array_index(picture->rates, struct rate, i).cable_count;
	for (uint32_t i = 0; i < topo->node_count; i++)
		hidden += picture->layout->box_of[i] == TOPO_NONE;
	add_count(summary, topo->host_count, "host", "hosts");
	add_count(summary, ports == topo->host_count ? 0 : ports, "host port", "host ports");
	add_count(summary, topo->switch_count, "switch", "switches");
	add_count(summary, cables, "cable", "cables");
	add_count(summary, picture->layout->pod_count, "pod", "pods");
	add_count(summary, hidden, "aggregation node, not drawn", "aggregation nodes, not drawn");
	return g_string_free(summary, false);
}

static void put_legend_entry(const struct picture *picture, const struct rate *rate,
			     struct topo_point at)
{
	g_autofree char *text = g_strdup_printf(
		"%s × %s, %.4g Gb/s", topo_count_text(rate->cable_count).text,
		topo_link_name(&rate->link).text, topo_link_data_mbps(&rate->link) / 1000.0);

	g_string_append_printf(picture->out,
			       "<path d=\"M%.1f %.1fh20\" stroke=\"%s\" stroke-width=\"3\"/>\n",
			       at.x, at.y - 4, colour_of(picture, &rate->link));
	at.x += 26;
	put_text(picture->out, at, "font-size=\"11\"", text);
}

static void put_page(const struct picture *picture, const char *title, const char *summary)
{
	const struct topo_layout *layout = picture->layout;
	double width =
		MAX(layout->width, MAX(topo_text_width(title, 19), topo_text_width(summary, 11)));
	unsigned across = MAX(1, (unsigned)(width / LEGEND_ENTRY_PX));
	unsigned legend_lines = (picture->rates->len + across - 1) / across;
	double legend_y = MARGIN_PX + HEADING_PX + layout->height + 1.5 * LEGEND_LINE_PX;
	double page_width = ceil(width + 2 * MARGIN_PX),
	       page_height = ceil(legend_y + legend_lines * LEGEND_LINE_PX);
	GString *out = picture->out;

	g_string_append_printf(
		out,
		"<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%g\" height=\"%g\" viewBox=\"0 0 %g %g\" "
		"font-family=\"Helvetica, Arial, sans-serif\" font-size=\"%g\" fill=\"" INK "\">\n"
		"<rect width=\"100%%\" height=\"100%%\" fill=\"#ffffff\"/>\n",
		page_width, page_height, page_width, page_height, TOPO_TITLE_PX);
	put_text(out, (struct topo_point){ MARGIN_PX, MARGIN_PX + 14 },
		 "font-size=\"18\" font-weight=\"bold\"", title);
	put_text(out, (struct topo_point){ MARGIN_PX, MARGIN_PX + 34 }, "fill=\"" FAINT_INK "\"",
		 summary);
	g_string_append_printf(out, "<g transform=\"translate(%.0f %g)\" text-anchor=\"middle\">\n",
			       MARGIN_PX + (width - layout->width) / 2, MARGIN_PX + HEADING_PX);
	put_layout(picture);
	g_string_append(out, "</g>\n");
	for (unsigned i = 0; i < picture->rates->len; i++) {
		unsigned line = i / across;

		put_legend_entry(picture, &g_array_index(picture->rates, struct rate, i),
				 (struct topo_point){ MARGIN_PX + i % across * LEGEND_ENTRY_PX,
						      legend_y + line * LEGEND_LINE_PX });
	}
	g_string_append(out, "</svg>\n");
}

char *topo_draw_svg(const struct topo *topo, const char *title)
{
	g_autoptr(topo_layout) layout = topo_layout_new(topo);
	g_autoptr(GArray) rates = list_rates(topo, layout);
	struct picture picture = { g_string_new("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"),
				   topo, layout, rates };
	g_autofree char *shown = topo_escape_bytes(title);
	g_autofree char *summary = summarise(&picture);

	put_page(&picture, shown, summary);
	return g_string_free(picture.out, false);
}
