#include "topo/read/sheet_link.h"

#include <string.h>

#include "topo/read/pattern.h"

enum pattern {
	RATE,
	NAME_AND_RATE,
	LENGTH,
	PATTERN_COUNT,
};

static const char *const sources[PATTERN_COUNT] = {
	/* "4xNDR", "NDR200" or "400". */
	[RATE] = "^(?:(\\d+x)\\h*)?(?:(HDR100|NDR200|XDR400)|([\\d.]+)|(.*))$",
	/* "NDR 400G", "HDR100 (100 Gb/s)" or "400G NDR". */
	[NAME_AND_RATE] =
		"^(?|([a-z]DR\\d*)[ /(]+(\\d+)\\h*G[bps/]*|(\\d+)\\h*G[bps/]*[ /(]+([a-z]DR\\d*))\\)?$",
	[LENGTH] = "^(\\d*[.,]?\\d+(?:e[-+]?\\d\\d?)?)\\h*([a-z]*)$",
};

void topo_link_cells_start(struct topo_link_cells *cells, const struct topo_headings *headings)
{
	cells->headings = headings;
	cells->patterns = g_new(GRegex *, PATTERN_COUNT);
	topo_patterns_new(cells->patterns, sources, PATTERN_COUNT);
}

void topo_link_cells_clear(struct topo_link_cells *cells)
{
	topo_patterns_free(cells->patterns, PATTERN_COUNT);
	g_free(cells->patterns);
}

static bool read_rate(const struct topo_link_cells *cells, const char *text, struct topo_link *link,
		      GError **error)
{
	const char *width = cells->width;
	g_auto(GStrv) groups = topo_pattern_match(cells->patterns[RATE], text);
	g_autofree char *speed = NULL;
	struct topo_link stated = *link;

	if (!groups)
		return topo_link_parse_speed(link, text, error);
	/* Half of a split port is sold under the name of its rate. */
	if (*groups[2])
		link->width = 2;
	if ((*groups[1] && !topo_link_parse_width(link, groups[1], error)) ||
	    (*width && !topo_link_parse_width(&stated, width, error)))
		return false;
	if (*width && (*groups[1] || *groups[2]) && stated.width != link->width)
		return topo_fail(error, "the speed %s is not %uX wide; correct one of them",
				 groups[0], stated.width);
	if (*width)
		link->width = stated.width;
	speed = *groups[2] ? g_strndup(groups[2], 3)
			   : g_strconcat(groups[3], *groups[3] ? "G" : groups[4], NULL);
	return !*speed || topo_link_parse_speed(link, speed, error);
}

static bool read_speed(const struct topo_link_cells *cells, struct topo_link *link, GError **error)
{
	const char *text = cells->speed;
	g_auto(GStrv) both = topo_pattern_match(cells->patterns[NAME_AND_RATE], text);
	struct topo_link by_rate;
	unsigned name;

	if (!both)
		return read_rate(cells, text, link, error);
	name = g_ascii_isdigit(*both[1]) ? 2 : 1;
	if (!read_rate(cells, both[name], link, error))
		return false;
	by_rate = *link;
	return (read_rate(cells, both[3 - name], &by_rate, NULL) && by_rate.speed == link->speed) ||
	       topo_fail(error, "%s is not %sG when it is %uX wide; correct the speed or the width",
			 both[name], both[3 - name], link->width);
}

/* Where semicolons part the cells, a point may mark thousands too. */
static bool may_have_thousands(const struct topo_link_cells *cells, const char *number)
{
	const char *mark = strpbrk(number, cells->headings->csv.delimiter == ';' ? ",." : ",");

	return mark && *number != '0' && strlen(mark + 1) == 3;
}

static bool read_length(const struct topo_link_cells *cells, struct topo_link *link, GError **error)
{
	const char *text = cells->length, *unit;
	g_auto(GStrv) groups = topo_pattern_match(cells->patterns[LENGTH], text);
	char metres[G_ASCII_DTOSTR_BUF_SIZE];
	double unit_m;

	if (!groups)
		return !*text || topo_link_parse_length(link, text, error);
	if (may_have_thousands(cells, groups[1]))
		return topo_fail(
			error,
			"the length '%s' may have thousands or decimals; write it with no mark, or with fewer decimals",
			text);
	unit = *groups[2] ? groups[2] : cells->unit;
	unit_m = *unit ? topo_sheet_length_unit(unit) : cells->headings->length_unit_m;
	if (!unit_m)
		return topo_fail(error, "'%s' is no unit of length; use m, cm, km, ft or in", unit);
	g_ascii_formatd(metres, sizeof(metres), "%.3f",
			g_ascii_strtod(g_strdelimit(groups[1], ",", '.'), NULL) * unit_m);
	return strcmp(metres, "0.000") == 0 || topo_link_parse_length(link, metres, error);
}

bool topo_link_cells_read(const struct topo_link_cells *cells, struct topo_link *link,
			  GError **error)
{
	return read_speed(cells, link, error) && read_length(cells, link, error) &&
	       (!*cells->mtu || topo_link_parse_mtu(link, cells->mtu, error));
}
