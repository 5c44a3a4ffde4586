#include "control/cli/policy_flags.h"

#include "dataplane/base/error.h"

const struct flag flag_adaptive = {
	.name = "adaptive",
	.help = "Adaptive routing: switches send each RC packet by the least loaded safe port",
};

const struct flag flag_congestion_control = {
	.name = "congestion-control",
	.help = "Switches mark the packets that cause congestion, and their sources slow down",
};

bool policy_flags_apply(const struct call *call, struct topo *topo, const char *routing,
			GError **error)
{
	struct topo_policy *policy = &topo->sm.policy;

	policy->adaptive |= call_has(call, &flag_adaptive);
	policy->congestion_control |= call_has(call, &flag_congestion_control);
	if (policy->adaptive && policy->routes)
		return error_input(error, "adaptive routing needs computed routes; give --adaptive "
					  "or --routes, but not both");
	if (policy->adaptive && g_strcmp0(routing ?: topo->sm.routing, "minhop") == 0)
		return error_input(error,
				   "adaptive routing needs routes that are safe from credit "
				   "loops, and minhop's are not; use --routing ftree or updn");
	return true;
}
