#include "control/cli/sim_flags.h"

#include "control/cli/output_file.h"

const struct flag flag_acceptance = {
	.name = "acceptance",
	.help = "Instead of one workload, run the checklist of a GPU cluster, and pass or fail each item",
};

const struct flag flag_html = {
	.name = "html",
	.type = FLAG_PATH,
	.value_name = "FILE",
	.help = "Also write the report, with plots, as one HTML file",
};

const struct flag flag_switch_latency = {
	.name = "switch-latency",
	.type = FLAG_DURATION,
	.value_name = "TIME",
	.help = "From a packet's first byte entering a switch until it can leave (default: 100ns)",
};

const struct flag flag_cable_length = {
	.name = "cable-length",
	.type = FLAG_TEXT,
	.value_name = "METRES",
	.help = "Make every cable this long (default: the topology's lengths, else 2)",
};

const struct flag flag_at = {
	.name = "at",
	.type = FLAG_LIST,
	.value_name = "'TIME COMMAND'",
	.help = "That long into the workload, do link down|up|set|flap, node kill|start, or "
		"fault add|clear. May be repeated",
};

const struct flag flag_print = {
	.name = "print",
	.help = "Print a line for each packet, in place of the report",
};

const struct flag flag_link = {
	.name = "link",
	.type = FLAG_LIST,
	.value_name = "NODE[:PORT]",
	.help = "With -w or --print, record only these links. May be repeated",
};

const struct flag flag_packets = {
	.name = "packets",
	.type = FLAG_INTEGER,
	.value_name = "N",
	.help = "With -w or --print, record only the first N packets",
	.min = 1,
	.max = INT64_MAX,
};

const struct flag flag_top = {
	.name = "top",
	.type = FLAG_INTEGER,
	.value_name = "N",
	.help = "List the N hottest links, and the N most stalled (default: 5)",
	.max = 1000,
};

const struct flag flag_details = {
	.name = "details",
	.help = "Also report every flow and every link, and in JSON the data of the plots",
};

/* The first of these flags that the call has, or NULL. */
static const struct flag *first_given(const struct call *call, const struct flag *const *flags)
{
	while (*flags && !call_has(call, *flags))
		flags++;
	return *flags;
}

bool sim_flags_capture_to_stdout(const struct call *call)
{
	return call_has(call, &flag_print) || !g_strcmp0(call_text(call, &flag_write), "-");
}

static bool check_capture(const struct call *call, GError **error)
{
	const struct flag *refinement = first_given(call, FLAGS(CAPTURE_REFINEMENTS));
	const struct flag *rival = first_given(call, FLAGS(&flag_write, &flag_capture, &flag_json));

	if (call_has(call, &flag_print))
		return !rival ||
		       call_fail(call, error, "give --print or --%s, not both", rival->name);
	if (refinement && !call_has(call, &flag_write))
		return call_fail(call, error, "--%s goes with -w FILE or --print",
				 refinement->name);
	if (call_has(call, &flag_capture) && call_has(call, &flag_write))
		return call_fail(call, error, "give -w or --capture, not both");
	if (!g_strcmp0(call_text(call, &flag_capture), "-"))
		return call_fail(call, error, "--capture needs a file; -w - writes to a pipe");
	if (sim_flags_capture_to_stdout(call) && call_has(call, &flag_json))
		return call_fail(call, error, "-w - and --json cannot share the output");
	return true;
}

static bool check_acceptance(const struct call *call, GError **error)
{
	const struct flag *const *others =
		FLAGS(WORKLOAD_FLAGS, CAPTURE_FLAGS, &flag_at, &flag_top, &flag_details);

	for (; *others; others++)
		if (*others != &flag_workload_size && call_has(call, *others))
			return call_fail(
				call, error,
				"--acceptance chooses its own workloads, and does not go with --%s",
				(*others)->name);
	return call_value(call, &flag_workload_size)->integer % sizeof(uint32_t) == 0 ||
	       error_input(error,
			   "all-reduce works on 32-bit integers; make --size a multiple of 4");
}

static bool check_comparison(const struct call *call, GError **error)
{
	const struct flag *choice =
		first_given(call, FLAGS(&flag_link_layer, &ethernet_flags[TOPO_PFC]));
	const struct flag *other =
		first_given(call, FLAGS(&flag_acceptance, &flag_partition, CAPTURE_FLAGS));

	if (choice)
		return call_fail(call, error, "--compare tries each --%s itself; leave that out",
				 choice->name);
	return !other ||
	       call_fail(call, error, "--compare does not go with --%s; run one fabric at a time",
			 other->name);
}

/* What `output` writes must replace neither an input nor another output. */
static bool check_output(const struct call *call, const struct flag *output, GError **error)
{
	const char *path = call_text(call, output);
	const struct flag *const *others =
		FLAGS(&flag_html, &flag_flows, &flag_routes, &flag_partitions, &flag_node_name_map);

	if (call->operand_count && output_file_is(path, call->operands[0]))
		return error_input(error, "%s is the topology; give --%s another file", path,
				   output->name);
	for (; *others; others++)
		if (*others != output && output_file_is(path, call_text(call, *others)))
			return error_input(error, "%s is the file of --%s; give --%s another", path,
					   (*others)->name, output->name);
	return true;
}

bool sim_flags_check(const struct call *call, GError **error)
{
	if (!check_output(call, &flag_html, error) || !check_output(call, &flag_write, error) ||
	    !check_output(call, &flag_capture, error))
		return false;
	if (call_has(call, &flag_html) && !output_file_check(call_text(call, &flag_html), error))
		return false;
	if (call_has(call, &flag_compare) && !check_comparison(call, error))
		return false;
	if (call_has(call, &flag_acceptance))
		return check_acceptance(call, error);
	if (call_has(call, &flag_workload) || call_has(call, &flag_flows))
		return check_capture(call, error);
	return call_fail(call, error, "sim needs --workload NAME, --flows FILE or --acceptance");
}
