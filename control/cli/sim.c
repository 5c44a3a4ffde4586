/* The sim command: a workload, the acceptance checklist or a comparison, in virtual time. */
#include <signal.h>

#include "control/api/quantity.h"
#include "control/cli/display.h"
#include "control/cli/output_file.h"
#include "control/cli/progress.h"
#include "control/cli/sim_changes.h"
#include "control/cli/sim_flags.h"
#include "control/cli/sim_show.h"
#include "control/sim/acceptance.h"
#include "control/sim/capture.h"
#include "control/sim/compare.h"
#include "control/sim/page.h"
#include "control/sim/report.h"
#include "topo/link_layers.h"

enum {
	DEFAULT_TOP = 5,
	LONGEST_SWITCH_LATENCY_US = 100,
};

/* One call of the command, as far as it has got. */
struct simulation {
	const struct call *call;
	const char *source;
	struct topo *topo;
	struct sim_settings settings;
	struct progress progress;
	struct workload *workload;
	GArray *script;
	struct sim_fabric *fabric;
	struct sim_capture *capture;
	struct sim_result *result;
};

static bool use_cable_length(struct topo *topo, const char *text, GError **error)
{
	struct topo_link link = { 0 };

	if (!topo_link_parse_length(&link, text, error))
		return false;
	for (uint32_t cable = 0; cable < topo->cable_count; cable++)
		topo->cables[cable].link.length_mm = link.length_mm;
	return true;
}

static bool read_switch_latency(const struct call *call, ps_t *latency_ps, GError **error)
{
	const struct flag_value *given = call_value(call, &flag_switch_latency);

	*latency_ps = given->text ? quantity_seconds_to_ps(given->real) : WORLD_SWITCH_LATENCY_PS;
	return *latency_ps <= LONGEST_SWITCH_LATENCY_US * PS_PER_US ||
	       error_input(error, "--switch-latency is at most %dus; give its unit, as in 130ns",
			   LONGEST_SWITCH_LATENCY_US);
}

static bool read_design(struct simulation *sim, GError **error)
{
	const struct call *call = sim->call;
	const char *length = call_text(call, &flag_cable_length);

	sim->source = call->operand_count ? call->operands[0] : TOPO_DEFAULT_SPEC;
	sim->topo = launch_load_for_builtin(call, sim->source, &sim->settings.manager, error);
	return sim->topo && (!length || use_cable_length(sim->topo, length, error)) &&
	       read_switch_latency(call, &sim->settings.switch_latency_ps, error);
}

static bool read_workload(struct simulation *sim, GError **error)
{
	sim->workload = workload_from_call(sim->call, sim->topo, error);
	if (sim->workload)
		sim->script = sim_changes_parse(call_list(sim->call, &flag_at), sim->topo, error);
	return sim->script != NULL;
}

/* If the call has `flag`, which names the file or is --print. */
static bool start_capture(struct simulation *sim, const struct flag *flag, GError **error)
{
	const struct call *call = sim->call;
	const struct sim_capture_options options = {
		.path = flag == &flag_print ? "-" : call_text(call, flag),
		.is_text = flag == &flag_print,
		.links = call_list(call, &flag_link),
		.filter = call_text(call, &flag_filter),
		.snaplen = (unsigned)call_value(call, &flag_snaplen)->integer,
		.packet_limit = call_value(call, &flag_packets)->integer,
		.once = call_has(call, &flag_once),
		.link_packets = call_has(call, &flag_link_packets),
	};

	if (!call_has(call, flag))
		return true;
	signal(SIGXFSZ, SIG_IGN);
	sim->capture = sim_capture_start(sim->fabric, &options, error);
	return sim->capture != NULL;
}

static bool end_capture(struct simulation *sim, GError **error)
{
	uint64_t packets;

	if (!sim->capture)
		return true;
	if (!sim_capture_end(g_steal_pointer(&sim->capture), &packets, error))
		return false;
	display_notice("%" G_GUINT64_FORMAT " packet%s captured", packets,
		       display_plural((long long)packets));
	return true;
}

static bool bring_up(struct simulation *sim, GError **error)
{
	sim->settings.observer = progress_start(&sim->progress);
	sim->fabric = sim_fabric_create(sim->topo, &sim->settings);
	if (!start_capture(sim, &flag_capture, error) || !sim_fabric_bring_up(sim->fabric, error))
		return false;

	const char *notice = sim_fabric_master(sim->fabric).notice;

	progress_hide(&sim->progress);
	if (notice)
		display_notice("%s", notice);
	return true;
}

static json_t *make_report(const struct simulation *sim, bool for_page)
{
	const struct flag_value *top = call_value(sim->call, &flag_top);
	bool has_details = !for_page && call_has(sim->call, &flag_details);
	const struct sim_report_options options = {
		.topology = sim->source,
		.top = top->text ? (unsigned)top->integer : DEFAULT_TOP,
		.has_plots = for_page || has_details,
		.has_lists = has_details,
	};

	return sim_report(sim->result, &options);
}

static void print(const struct call *call, const json_t *report, void (*show)(const json_t *report))
{
	if (call_has(call, &flag_json))
		display_json(stdout, report);
	else if (!sim_flags_capture_to_stdout(call))
		show(report);
}

/* Frees `page`. */
static bool write_page(const struct call *call, char *page, GError **error)
{
	g_autofree char *text = page;

	return output_file_write(call_text(call, &flag_html), text, error);
}

static bool plot_result(const struct simulation *sim, GError **error)
{
	if (!call_has(sim->call, &flag_html))
		return true;

	g_autoptr(json_t) report = make_report(sim, true);

	return write_page(sim->call, sim_page(report), error);
}

static void warn_of_missed_changes(const struct sim_result *result, const char *where)
{
	unsigned missed = result->changes_missed;

	if (missed && !result->failure)
		display_notice("warning: %sthe workload ended before %u --at command%s came due",
			       where, missed, display_plural(missed));
}

static bool report_result(struct simulation *sim, GError **error)
{
	g_autoptr(json_t) report = make_report(sim, false);

	print(sim->call, report, sim_show_report);
	warn_of_missed_changes(sim->result, "");
	if (!plot_result(sim, error) || !end_capture(sim, error))
		return false;
	if (sim->result->failure)
		g_propagate_error(error, g_error_copy(sim->result->failure));
	return !sim->result->failure;
}

static bool run_workload(struct simulation *sim, GError **error)
{
	if (!read_workload(sim, error) || !bring_up(sim, error) ||
	    !start_capture(sim, &flag_write, error) || !start_capture(sim, &flag_print, error))
		return false;
	sim->result = sim_run(sim->fabric, sim->workload, sim->script, error);
	progress_hide(&sim->progress);
	return sim->result && report_result(sim, error);
}

static bool judge_checklist(const json_t *report, GError **error)
{
	const json_t *items = json_object_get(report, "items"), *item;
	size_t failed = 0, i;

	json_array_foreach(items, i, item)
		failed += !member_is_true(item, "passed");
	return !failed || error_failed(error, "the fabric fails %zu of %zu items", failed,
				       json_array_size(items));
}

static bool run_acceptance(struct simulation *sim, GError **error)
{
	const struct flag_value *size = call_value(sim->call, &flag_workload_size);
	g_autoptr(json_t) report = NULL;

	if (topo_has_link_layer(sim->topo, TOPO_ETHERNET))
		return error_input(
			error,
			"--acceptance is a checklist for InfiniBand; on Ethernet, run a --workload");
	if (bring_up(sim, error))
		report = sim_acceptance(sim->fabric,
					size->text ? size->integer : SIM_ACCEPTANCE_SIZE, error);
	progress_hide(&sim->progress);
	if (!report)
		return false;
	json_object_set_new(report, "topology", channel_text(sim->source));
	print(sim->call, report, sim_show_checklist);
	if (call_has(sim->call, &flag_html) &&
	    !write_page(sim->call, sim_checklist_page(report), error))
		return false;
	return judge_checklist(report, error);
}

/* Leaves the design, for another run. */
static void end_run(struct simulation *sim)
{
	progress_hide(&sim->progress);
	end_capture(sim, NULL);
	g_clear_pointer(&sim->result, sim_result_free);
	g_clear_pointer(&sim->fabric, sim_fabric_destroy);
	g_clear_pointer(&sim->script, g_array_unref);
	g_clear_pointer(&sim->workload, workload_free);
}

/* Adds its report to each of the two comparisons: the one to print, and the one with plots. */
static bool run_contender(struct simulation *sim, enum sim_contender contender, json_t *printed,
			  json_t *plotted, GError **error)
{
	unsigned warnings = g_strv_length(sim->topo->warnings);
	g_autofree char *where = g_strconcat(sim_contenders[contender].key, ": ", NULL);

	if (!sim_contender_prepare(contender, sim->topo, error))
		return false;
	for (char **warning = sim->topo->warnings + warnings; *warning; warning++)
		display_notice("warning: %s", *warning);
	if (!read_workload(sim, error) || !bring_up(sim, error) ||
	    !(sim->result = sim_run(sim->fabric, sim->workload, sim->script, error)))
		return false;
	warn_of_missed_changes(sim->result, where);
	json_object_set_new(printed, sim_contenders[contender].key, make_report(sim, false));
	json_object_set_new(plotted, sim_contenders[contender].key, make_report(sim, true));
	return sim_fabric_may_go_on(sim->fabric, error);
}

static bool run_comparison(struct simulation *sim, GError **error)
{
	g_autoptr(json_t) printed = json_object(), plotted = json_object();

	for (enum sim_contender contender = 0; contender < SIM_CONTENDERS; contender++) {
		if (!run_contender(sim, contender, printed, plotted, error))
			return false;
		end_run(sim);
	}
	print(sim->call, printed, sim_show_comparison);
	if (call_has(sim->call, &flag_html) &&
	    !write_page(sim->call, sim_comparison_page(plotted), error))
		return false;
	return sim_compare_judge(printed, error);
}

static bool run(struct simulation *sim, GError **error)
{
	if (call_has(sim->call, &flag_compare))
		return run_comparison(sim, error);
	return (call_has(sim->call, &flag_acceptance) ? run_acceptance : run_workload)(sim, error);
}

static int simulate(const struct call *call, GError **error)
{
	struct simulation sim = { .call = call };
	bool succeeded =
		sim_flags_check(call, error) && read_design(&sim, error) && run(&sim, error);

	end_run(&sim);
	topo_free(sim.topo);
	progress_obey_signal();
	return exit_status(succeeded);
}

const struct command command_sim = {
	.name = "sim",
	.operands = "[TOPO]",
	.summary = "Run a workload in virtual time, at true link rates",
	.description =
		"Runs the same switches, adapters and subnet manager as `up`, in one process under a "
		"simulated clock. It needs no fabric to be up, and no root. A rank is one adapter. "
		"The same command gives the same report and the same capture.\n"
		"Exits with 1 if a flow fails, if data is wrong, on deadlock, or if an acceptance item "
		"fails. Ctrl-C reports on what has run so far.",
	.example =
		"ibemu sim fat-tree:k=8 --workload ring-all-reduce --size 4M --html ring.html\n"
		"ibemu sim h100-10k:mini --acceptance\n"
		"ibemu sim --workload permutation --compare\n"
		"ibemu sim --workload shift --shift 8 --at '5us link down leaf1:3' --ack-timeout 4\n"
		"ibemu sim --workload incast -w incast.pcapng --link h16",
	.flags = FLAGS(WORKLOAD_FLAGS, &flag_acceptance, &flag_compare, &flag_routing, &flag_routes,
		       &flag_adaptive, &flag_congestion_control, ETHERNET_FLAGS, &flag_hoq_life,
		       &flag_sm_host, &flag_standby, &flag_partitions, &flag_node_name_map,
		       &flag_switch_latency, &flag_cable_length, &flag_at, CAPTURE_FLAGS,
		       &flag_html, &flag_top, &flag_details, &flag_json, &flag_help),
	.max_operands = 1,
	.operand_type = OPERAND_TOPOLOGY,
	.operand_words = launch_topologies,
	.run = simulate,
};
