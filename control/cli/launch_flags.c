#include "control/cli/launch_flags.h"

#include "control/api/quantity.h"
#include "control/api/state_dir.h"
#include "control/assembly/managers.h"
#include "control/cli/display.h"
#include "control/cli/opensm.h"
#include "control/routing/engine.h"
#include "dataplane/base/time.h"
#include "dataplane/wire/smp.h"
#include "topo/load.h"
#include "topo/lookup.h"
#include "topo/management.h"
#include "topo/routes.h"
#include "topo/speeds.h"

const char *const launch_topologies[] = { "fat-tree", "leaf-spine", "three-tier", "single",
					  "chain",    "ring",	    "h200-2k",	  "h100-10k",
					  "xdr-144",  NULL };

const struct flag flag_sm = {
	.name = "sm",
	.type = FLAG_TEXT,
	.value_name = "builtin|opensm|none",
	.help = "The subnet manager (default: builtin). With none, links come up but nothing is "
		"routed",
	.words = WORDS("builtin", "opensm", "none"),
};

const struct flag flag_sm_host = {
	.name = "sm-host",
	.type = FLAG_TEXT,
	.value_name = "HOST[:PRIORITY]",
	.help = "Where the subnet manager runs (default: the file's, else the first host)",
};

const struct flag flag_standby = {
	.name = "standby",
	.type = FLAG_TEXT,
	.value_name = "HOSTS[:PRIORITY]",
	.help = "Where standby managers run, such as h2 or h2:5,h3 (default: the file's)",
};

const struct flag flag_partitions = {
	.name = "partitions",
	.type = FLAG_PATH,
	.value_name = "FILE",
	.help = "Take the partitions from OpenSM's partitions.conf",
};

const struct flag flag_routing = {
	.name = "routing",
	.type = FLAG_TEXT,
	.value_name = "ENGINE",
	.help = "ftree, updn or minhop; with OpenSM, any of its engines (default: the file's, else ftree)",
	.words = opensm_engines,
};

const struct flag flag_routes = {
	.name = "routes",
	.type = FLAG_PATH,
	.value_name = "FILE",
	.help = "Install a cluster's own routes, as dump_fts or ibroute prints them",
};

const struct flag flag_hoq_life = {
	.name = "hoq-life",
	.type = FLAG_DURATION,
	.value_name = "TIME",
	.help = "Discard a packet that waits this long at the head of a switch's queue (default: "
		"never)",
};

const struct flag flag_slowdown = {
	.name = "slowdown",
	.type = FLAG_REAL,
	.value_name = "N",
	.help = "Run every link at 1/N of its rate, so that links and not the CPU are the "
		"bottleneck",
	.min = 1,
	.max = 1000000000,
};

const struct flag flag_pack = {
	.name = "pack",
	.type = FLAG_TEXT,
	.value_name = "N|all",
	.help = "Put N nodes in each process (default: 1, or more in a large fabric)",
	.words = WORDS("all"),
};

const struct flag flag_poll = {
	.name = "poll",
	.type = FLAG_DURATION,
	.value_name = "TIME",
	.help = "After each packet, a node polls this long before it sleeps, which spends spare cores on latency",
};

const struct flag flag_lazy = {
	.name = "lazy",
	.help = "Make a host's namespaces, devices and IPoIB on first use (default in a large fabric)",
};

const struct flag flag_capture = {
	.name = "capture",
	.type = FLAG_PATH,
	.value_name = "FILE",
	.help = "Record every link from the first packet, losing none",
};

const struct flag flag_no_netns = {
	.name = "no-netns",
	.help = "Give hosts no namespaces or TAP devices, as happens where those are refused. Verbs, librdmacm and MPI work; IP traffic does not cross the fabric",
};

const struct flag flag_sm_args = {
	.name = "sm-args",
	.type = FLAG_TEXT,
	.value_name = "ARGS",
	.help = "More arguments for OpenSM, such as '-Q -P partitions.conf'",
};

bool launch_wants_opensm(const struct call *call)
{
	const char *routing = call_text(call, &flag_routing);
	enum route_engine engine;

	if (call_has(call, &flag_sm))
		return g_str_equal(call_text(call, &flag_sm), "opensm");
	return call_has(call, &flag_sm_args) ||
	       (routing && g_strv_contains(opensm_engines, routing) &&
		!route_engine_parse(routing, &engine, NULL));
}

static bool parse_manager(const struct call *call, struct supervisor_options *options,
			  GError **error)
{
	const char *manager = call_text(call, &flag_sm);
	enum route_engine engine;

	if (manager && !g_strv_contains(flag_sm.words, manager))
		return error_input(error, "--sm takes builtin, opensm or none, not '%s'", manager);
	options->manager = g_strcmp0(manager, "none") != 0;
	options->opensm = launch_wants_opensm(call);
	options->routing = call_text(call, &flag_routing);
	options->hoq_life_ps = (ps_t)(call_value(call, &flag_hoq_life)->real * (double)PS_PER_S);
	if (!options->manager && (options->routing || options->hoq_life_ps))
		return error_input(error, "--routing and --hoq-life are settings of the subnet "
					  "manager, which --sm none leaves out");
	if (options->hoq_life_ps > lifetime_from_code(IB_LIFETIME_LONGEST))
		return error_input(
			error,
			"--hoq-life is at most 2.1s, the longest that a port can be set to; leave it out for no limit");
	if (options->opensm)
		return opensm_check(options->routing, call_text(call, &flag_sm_args), error);
	if (call_has(call, &flag_sm_args))
		return error_input(error, "--sm-args is for OpenSM; use --sm opensm");
	return !options->routing || route_engine_parse(options->routing, &engine, error);
}

static bool check_routes(const struct call *call, const struct supervisor_options *options,
			 GError **error)
{
	if (!call_has(call, &flag_routes))
		return true;
	if (options->routing)
		return error_input(error,
				   "--routes takes the place of --routing; give one of them");
	return (options->manager && !options->opensm) ||
	       error_input(error,
			   "only the built-in subnet manager installs --routes; use --sm builtin");
}

static bool parse_pack(const char *text, unsigned *pack, GError **error)
{
	uint64_t nodes = UINT_MAX;

	if (!text)
		return true;
	if (!g_str_equal(text, "all") && (!quantity_parse_integer(text, &nodes) || !nodes))
		return error_input(error, "--pack takes a number of nodes, or 'all', not '%s'",
				   text);
	*pack = MIN(nodes, UINT_MAX);
	return true;
}

static bool parse_options(const struct call *call, struct supervisor_options *options,
			  GError **error)
{
	options->source = call->operand_count ? call->operands[0] : TOPO_DEFAULT_SPEC;
	options->no_netns = call_has(call, &flag_no_netns);
	options->lazy = call_has(call, &flag_lazy);
	options->slowdown = call_value(call, &flag_slowdown)->real;
	options->poll_ps = (ps_t)(call_value(call, &flag_poll)->real * (double)PS_PER_S);
	if (g_strcmp0(call_text(call, &flag_capture), "-") == 0)
		return error_input(error,
				   "--capture needs a file; `ibemu capture -w -` writes to a pipe");
	return state_dir_check_name(options->name, error) && parse_manager(call, options, error) &&
	       check_routes(call, options, error) &&
	       parse_pack(call_text(call, &flag_pack), &options->pack, error);
}

static bool override_topology(const struct call *call, struct topo *topo, GError **error)
{
	const char *master = call_text(call, &flag_sm_host);
	const char *standbys = call_text(call, &flag_standby);
	const char *partitions = call_text(call, &flag_partitions);

	if (call_has(call, &flag_routing))
		topo_use_routing(topo, call_text(call, &flag_routing));
	return (!master || topo_use_master(topo, master, error)) &&
	       (!standbys || topo_use_standbys(topo, standbys, error)) &&
	       (!partitions || topo_use_partitions(topo, partitions, error));
}

static bool use_policy_flags(const struct call *call, const struct supervisor_options *options,
			     GError **error)
{
	const struct topo_policy *policy = &options->topo->sm.policy;

	if (!policy_flags_apply(call, options->topo, options->routing, error))
		return false;
	if (!options->manager &&
	    (call_has(call, &flag_adaptive) || call_has(call, &flag_congestion_control)))
		return error_input(error, "--adaptive and --congestion-control are settings of the "
					  "subnet manager, which --sm none leaves out");
	if (options->opensm && policy->adaptive)
		return error_input(error, "only the built-in subnet manager installs adaptive "
					  "routing; use --sm builtin");
	return assembly_check_managers(options->topo, !options->opensm, error);
}

enum {
	DOWN_CABLES_SHOWN = 5
};

static void warn_of_down_cables(const struct topo *topo)
{
	for (uint32_t cable = 0, count = 0; cable < topo->cable_count; cable++) {
		const struct topo_end *ends = topo->cables[cable].ends;
		g_autofree char *why = topo_why_no_link(topo, cable);

		if (why && ++count > DOWN_CABLES_SHOWN) {
			display_notice(
				"warning: more cables stay down; `ibemu topo check --json` lists them");
			return;
		}
		if (why)
			display_notice("warning: %s -- %s stays down, with %s",
				       topo_port_name(topo, ends[0]).text,
				       topo_port_name(topo, ends[1]).text, why);
	}
}

static struct topo *load_topology(const struct call *call, struct supervisor_options *options,
				  GError **error)
{
	const char *routes = call_text(call, &flag_routes);
	g_autoptr(topo_t) topo = topology_load(call, options->source, error);

	options->topo = topo;
	if (!topo || !ethernet_flags_apply(call, topo, error) ||
	    !override_topology(call, topo, error) ||
	    (routes && !topo_load_routes(topo, routes, error)) ||
	    !use_policy_flags(call, options, error))
		return NULL;
	for (char **warning = topo->warnings; warning && *warning; warning++)
		display_notice("warning: %s", *warning);
	warn_of_down_cables(topo);
	return g_steal_pointer(&topo);
}

struct topo *launch_load(const struct call *call, struct supervisor_options *options,
			 GError **error)
{
	return parse_options(call, options, error) ? load_topology(call, options, error) : NULL;
}

struct topo *launch_load_for_builtin(const struct call *call, const char *source,
				     struct sm_options *manager, GError **error)
{
	struct supervisor_options options = { .source = source };
	g_autoptr(topo_t) topo = NULL;

	if (!assembly_choose_engine(call_text(call, &flag_routing), &manager->engine, error) ||
	    !parse_manager(call, &options, error) || !check_routes(call, &options, error))
		return NULL;
	topo = load_topology(call, &options, error);
	if (!topo || (!options.routing &&
		      !assembly_choose_engine(topo->sm.routing, &manager->engine, error)))
		return NULL;
	manager->hoq_life_ps = options.hoq_life_ps;
	return g_steal_pointer(&topo);
}
