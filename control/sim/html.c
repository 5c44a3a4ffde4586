#include "control/sim/html.h"

#include <math.h>
#include <string.h>

static const char style_sheet[] =
	":root{color-scheme:light dark;--page:#f5f6f8;--card:#fff;--ink:#1b2230;--dim:#5d6879;"
	"--rule:#e1e5eb;--busy:#2166d1;--stalled:#cf5a0a;--good:#137a3e;--bad:#c02626}\n"
	"@media(prefers-color-scheme:dark){:root{--page:#10141b;--card:#191f29;--ink:#e6eaf1;"
	"--dim:#98a3b4;--rule:#2b3442;--busy:#62a1ff;--stalled:#ffa052;--good:#55cf88;--bad:#ff7b7b}}\n"
	"*{box-sizing:border-box}\n"
	"body{margin:0 auto;max-width:1180px;padding:28px 20px;background:var(--page);"
	"color:var(--ink);font:14px/1.45 system-ui,sans-serif;font-variant-numeric:tabular-nums}\n"
	"h1{margin:0 0 6px;font-size:23px;overflow-wrap:anywhere}h2{margin:0;font-size:15px}\n"
	"p{margin:2px 0 10px;color:var(--dim)}\n"
	"main{display:grid;grid-template-columns:repeat(2,minmax(0,1fr));gap:14px}\n"
	"@media(max-width:860px){main{grid-template-columns:minmax(0,1fr)}}\n"
	"section,dl div{background:var(--card);border:1px solid var(--rule);border-radius:9px;"
	"padding:14px 16px;overflow-x:auto}\n"
	".wide,main>p,dl{grid-column:1/-1}main>p{margin:0;overflow-wrap:anywhere}\n"
	".columns{grid-column:1/-1;display:grid;grid-template-columns:repeat(auto-fit,minmax(300px,1fr));"
	"gap:14px}.columns section{margin-top:10px}.columns .plot text{font-size:15px}\n"
	".value{text-align:right;white-space:nowrap;width:22%}\n"
	"dl{display:grid;grid-template-columns:repeat(auto-fit,minmax(150px,1fr));gap:14px;margin:0}\n"
	"dt{color:var(--dim);font-size:13px;white-space:nowrap}dd{margin:0;font-size:23px;font-weight:600;white-space:nowrap}\n"
	"dd small{font-size:13px;font-weight:400;color:var(--dim)}\n"
	".good{color:var(--good)}.bad{color:var(--bad)}\n"
	".badge{border:1px solid;border-radius:99px;padding:1px 10px;font-size:12px;font-weight:600;"
	"vertical-align:middle;white-space:nowrap}\n"
	".busy{color:var(--busy)}.stalled{color:var(--stalled)}\n"
	"table{width:100%;border-collapse:collapse}\n"
	"th{color:var(--dim);font-weight:500;white-space:nowrap}td{border-top:1px solid var(--rule)}\n"
	"th,td{padding:5px 14px 5px 0;text-align:left}th:last-child,td:last-child{padding-right:0}\n"
	".number{text-align:right;white-space:nowrap;width:1%}\n"
	".name{font:13px ui-monospace,monospace;white-space:nowrap}.picture{width:28%;min-width:130px}\n"
	".bar{display:flex;align-items:center;gap:8px}.bar span{color:var(--ink);min-width:3.6em;"
	"text-align:right}.bar div{flex:1;height:9px;background:var(--rule)}\n"
	".bar i{display:block;height:100%;background:currentColor}\n"
	".strip{display:block;width:100%;height:26px;background:var(--rule);fill:currentColor;"
	"shape-rendering:crispEdges}\n"
	".plot{display:block;width:100%}.plot text{fill:var(--dim);font-size:11.5px}\n"
	".grid{stroke:var(--rule)}.limit{stroke:var(--dim);stroke-dasharray:4 4}\n"
	".area{fill:currentColor;opacity:.14}\n"
	".line{fill:none;stroke:currentColor;stroke-width:1.8;stroke-linejoin:round}\n"
	".mark path{stroke:var(--ink);stroke-dasharray:1 3}.mark circle{fill:var(--ink)}\n"
	".plot .mark text{fill:var(--card);font-size:10.5px;font-weight:600}\n";

struct html_number html_number(double value)
{
	int decimals = value == floor(value) || value >= 1000 ? 0
		       : value >= 10			      ? 1
		       : value >= 1			      ? 2
							      : 3;
	struct html_number plain, grouped = { "" };
	char *at = grouped.text;

	g_snprintf(plain.text, sizeof(plain.text) * 3 / 4, "%.*f", decimals, value);

	size_t whole = strcspn(plain.text, ".");

	for (size_t i = 0; plain.text[i]; i++) {
		if (i && i < whole && (whole - i) % 3 == 0)
			*at++ = ',';
		*at++ = plain.text[i];
	}
	return grouped;
}

static void append_badge(GString *page, const char *text, bool is_good)
{
	markup_append(page, "<span class='badge %s'>%s</span>", is_good ? "good" : "bad", text);
}

GString *html_begin(const char *title, const char *verdict, bool is_good)
{
	GString *page =
		g_string_new("<!DOCTYPE html>\n<html lang='en'>\n<meta charset='utf-8'>\n"
			     "<meta name='viewport' content='width=device-width'>\n"
			     "<meta http-equiv='Content-Security-Policy' "
			     "content=\"default-src 'none'; style-src 'unsafe-inline'\">\n");

	markup_append(page, "<title>%s</title>\n", title);
	g_string_append_printf(page, "<style>\n%s</style>\n", style_sheet);
	markup_append(page, "<h1>%s ", title);
	append_badge(page, verdict, is_good);
	g_string_append(page, "</h1>\n<main>\n");
	return page;
}

char *html_end(GString *page)
{
	g_string_append(page, "</main>\n</html>\n");
	return g_string_free(page, false);
}

void html_begin_section(GString *page, const char *title, const char *note, bool is_wide)
{
	markup_append(page, "<section class='%s'><h2>%s</h2><p>%s</p>\n", is_wide ? "wide" : "half",
		      title, note);
}

void html_end_section(GString *page)
{
	g_string_append(page, "</section>\n");
}

/* The greatest comes first. */
static void append_strip(GString *page, const char *style, const json_t *values)
{
	g_autoptr(GArray) shares = g_array_new(false, false, sizeof(double));

	for (size_t i = json_array_size(values); i--;)
		g_array_append_vals(shares,
				    &(double){ json_number_value(json_array_get(values, i)) }, 1);
	plot_strip(page, style, shares);
}

static void append_cell(GString *page, const struct html_column *column, const json_t *value)
{
	const char *style = g_str_has_prefix(column->key, "stalled") ? "stalled" : "busy";
	double number = json_number_value(value);

	switch (column->cell) {
	case HTML_TEXT:
	case HTML_NAME:
		markup_append(page, "%s", json_is_string(value) ? json_string_value(value) : "");
		break;
	case HTML_NUMBER:
		g_string_append(page, html_number(number).text);
		break;
	case HTML_VALUE:
		markup_append(page, "%s", json_is_number(value) ? html_number(number).text : json_string_value(value) ?: "–");
		break;
	case HTML_PERCENT:
		markup_append(page, "%.1f%%", 100 * number);
		break;
	case HTML_BAR:
		markup_append(
			page,
			"<div class='bar %s'><div><i style='width:%.1f%%'></i></div><span>%.1f%%</span></div>",
			style, 100 * number, 100 * number);
		break;
	case HTML_STRIP:
		append_strip(page, style, value);
		break;
	case HTML_RESULT:
		append_badge(page, json_is_true(value) ? "pass" : "fail", json_is_true(value));
		break;
	}
}

static const char *cell_class(enum html_cell cell)
{
	static const char *const classes[] = {
		[HTML_TEXT] = "text",	   [HTML_NAME] = "name",   [HTML_NUMBER] = "number",
		[HTML_PERCENT] = "number", [HTML_BAR] = "picture", [HTML_STRIP] = "picture",
		[HTML_RESULT] = "text",	   [HTML_VALUE] = "value",
	};

	return classes[cell];
}

void html_table(GString *page, const struct html_column *columns, const json_t *rows)
{
	const json_t *row;
	size_t i;

	g_string_append(page, "<table><tr>");
	for (const struct html_column *column = columns; column->title; column++)
		markup_append(page, "<th class='%s'>%s",
			      cell_class(column->cell == HTML_NAME ? HTML_TEXT : column->cell),
			      column->title);
	json_array_foreach(rows, i, row) {
		g_string_append(page, "\n<tr>");
		for (const struct html_column *column = columns; column->title; column++) {
			markup_append(page, "<td class='%s'>", cell_class(column->cell));
			append_cell(page, column, json_object_get(row, column->key));
		}
	}
	g_string_append(page, "</table>\n");
}
