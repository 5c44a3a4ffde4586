/* The topo draw command. */
#include <stdio.h>
#include <stdlib.h>

#include "control/cli/output_file.h"
#include "control/cli/topology.h"
#include "topo/draw/svg.h"

static const struct flag flag_output = {
	.name = "output",
	.letter = 'o',
	.type = FLAG_PATH,
	.value_name = "FILE.svg",
	.help = "Where the picture goes; - for standard output",
};

static const struct flag flag_title = {
	.name = "title",
	.type = FLAG_TEXT,
	.value_name = "TEXT",
	.help = "The heading (default: the spec, or the file's name)",
};

/* A slip in the order of words, or a wish for a PNG, must not replace a file by SVG. */
static bool check_output(const struct call *call, const char *path, GError **error)
{
	g_autofree char *lower = g_ascii_strdown(path ? path : "", -1);

	if (!path)
		return call_fail(call, error, "say where the picture goes, with -o FILE.svg");
	return g_str_equal(path, "-") || g_str_has_suffix(lower, ".svg") ||
	       error_input(
		       error,
		       "the picture is SVG, but '%s' is not named so; end it in .svg, or pipe -o - into a converter",
		       path);
}

static int draw(const struct call *call, GError **error)
{
	const char *path = call_text(call, &flag_output), *title = call_text(call, &flag_title);
	g_autofree char *name = g_path_get_basename(call->operands[0]);
	g_autoptr(topo_t) topo = check_output(call, path, error)
					 ? topology_load_aloud(call, call->operands[0], error)
					 : NULL;
	g_autofree char *svg = topo ? topo_draw_svg(topo, title ? title : name) : NULL;

	if (svg && g_str_equal(path, "-"))
		fputs(svg, stdout);
	else if (svg && output_file_check(path, error))
		output_file_write(path, svg, error);
	return 0;
}

const struct command command_topo_draw = {
	.name = "topo draw",
	.operands = "TOPO -o FILE.svg",
	.summary = "Draw a topology's tiers and pods",
	.description =
		"Writes an SVG picture with a row for each tier and a frame round each pod, or with a "
		"ring as a circle. It shows every node while that stays readable. In a larger fabric "
		"hosts share boxes, and then so do the switches of each tier of a pod. A line stands "
		"for all cables of one rate between two boxes.",
	.example = "ibemu topo draw h100-10k -o design.svg",
	.flags = FLAGS(&flag_output, &flag_title, &flag_node_name_map, &flag_help),
	.min_operands = 1,
	.max_operands = 1,
	.operand_type = OPERAND_TOPOLOGY,
	.run = draw,
};
