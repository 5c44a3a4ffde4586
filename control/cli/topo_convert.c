/* The topo convert command. */
#include "control/cli/display.h"
#include "control/cli/topology.h"
#include "topo/end_mark.h"
#include "topo/names.h"
#include "topo/write/write.h"

static const char *const format_names[] = { "yaml", "ibnetdiscover", "slurm", "dot", NULL };
static topo_writer *const writers[] = { topo_write_yaml, topo_write_dump, topo_write_slurm,
					topo_write_dot };

static const struct flag flag_to = {
	.name = "to",
	.type = FLAG_TEXT,
	.value_name = "FORMAT",
	.help = "yaml (the default), ibnetdiscover, slurm or dot",
	.words = format_names,
};

static topo_writer *choose_writer(const char *name, GError **error)
{
	for (size_t i = 0; i < G_N_ELEMENTS(writers); i++)
		if (!name || topo_same_name(name, format_names[i]))
			return writers[i];
	if (topo_same_name(name, "csv"))
		error_input(error, "--to has no format 'csv'; `ibemu topo cables` writes that");
	else if (topo_same_name(name, "svg"))
		error_input(error, "--to has no format 'svg'; `ibemu topo draw` writes that");
	else
		topo_fail_unknown(error, "format", name, format_names);
	return NULL;
}

/* A dump needs no mark, since it gives each cable twice, and DOT is not read back. */
static void print(topo_writer *write, const char *text)
{
	g_autofree char *marked =
		write == topo_write_yaml || write == topo_write_slurm ? topo_mark_end(text) : NULL;

	fputs(marked ? marked : text, stdout);
}

static int convert(const struct call *call, GError **error)
{
	topo_writer *write = choose_writer(call_text(call, &flag_to), error);
	g_autoptr(topo_t) topo = write ? topology_load_aloud(call, call->operands[0], error) : NULL;
	g_autoptr(GPtrArray) losses = g_ptr_array_new_with_free_func(g_free);
	g_autofree char *text = topo ? write(topo, losses) : NULL;

	for (unsigned i = 0; i < losses->len; i++)
		display_notice("warning: %s", (char *)losses->pdata[i]);
	if (text)
		print(write, text);
	return 0;
}

const struct command command_topo_convert = {
	.name = "topo convert",
	.operands = "TOPO",
	.summary = "Write a topology in another format",
	.description =
		"Writes TOPO to standard output: as our YAML, which holds everything and is made "
		"for editing; as the output of ibnetdiscover, which ibsim loads too; as Slurm's "
		"topology.conf; or as DOT, for Graphviz. A warning says what the format cannot hold.",
	.example = "ibemu topo convert cluster.topo --to yaml > cluster.yaml\n"
		   "ibemu topo convert h200-2k --to slurm > topology.conf",
	.flags = FLAGS(&flag_to, &flag_node_name_map, &flag_help),
	.min_operands = 1,
	.max_operands = 1,
	.operand_type = OPERAND_TOPOLOGY,
	.run = convert,
};
