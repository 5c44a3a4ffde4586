#include "control/cli/ethernet_flags.h"

#include "control/cli/display.h"
#include "control/cli/launch_flags.h"
#include "topo/link_layers.h"

const struct flag flag_link_layer = {
	.name = "link-layer",
	.type = FLAG_TEXT,
	.value_name = "KIND",
	.help = "Run every link as infiniband, or as ethernet with RoCEv2 (default: as the topology says, else infiniband)",
	.words = topo_link_layer_names,
};

const struct flag flag_compare = {
	.name = "compare",
	.help = "Run the workload over InfiniBand, lossless Ethernet and lossy Ethernet, and show them side by side",
};

#define SETTING(word, value, text) \
	.name = (word), .type = FLAG_TEXT, .value_name = (value), .help = (text)

const struct flag ethernet_flags[] = {
	[TOPO_PFC] = { SETTING("pfc", "on|off",
			       "Ethernet: priority flow control; without it, full queues drop (default: on)"),
		       .words = WORDS("on", "off") },
	[TOPO_PFC_THRESHOLD] = { SETTING(
		"pfc-threshold", "SIZE",
		"Ethernet: a switch's input pauses a priority of which it holds more than this (default: 512K)") },
	[TOPO_HEADROOM] = { SETTING(
		"headroom", "SIZE",
		"Ethernet: how much more that input can hold (default: what its cable needs)") },
	[TOPO_QUEUE_LIMIT] = { SETTING(
		"queue-limit", "SIZE",
		"Ethernet: the longest output queue, with --pfc off (default: 1M)") },
	[TOPO_ECN] = { .name = "ecn",
		       .help = "Ethernet: switches mark packets in long queues, and their receivers send CNPs" },
	[TOPO_ECN_MIN] = { SETTING(
		"ecn-min", "SIZE",
		"Ethernet: marking begins at this queue length (default: 64K)") },
	[TOPO_ECN_MAX] = { SETTING(
		"ecn-max", "SIZE",
		"Ethernet: above this length, every packet is marked (default: 512K)") },
	[TOPO_ECN_PROBABILITY] = { SETTING(
		"ecn-probability", "PERCENT",
		"Ethernet: the share of packets that is marked at --ecn-max (default: 50%)") },
	[TOPO_DCQCN] = { .name = "dcqcn",
			 .help = "Ethernet: --ecn, and queue pairs slow down for CNPs; --congestion-control does the same" },
};

/* A comparison starts on InfiniBand, and goes on to Ethernet. */
static bool runs_ethernet(const struct call *call, const struct topo *topo)
{
	return topo_has_link_layer(topo, TOPO_ETHERNET) || call_has(call, &flag_compare);
}

static bool use_link_layer(const char *text, struct topo *topo, GError **error)
{
	enum topo_link_layer layer;

	return !text || (topo_parse_link_layer(text, &layer, error) &&
			 topo_use_link_layer(topo, layer, error));
}

static bool use_settings(const struct call *call, struct topo *topo, GError **error)
{
	for (enum topo_ethernet_key key = 0; key < TOPO_ETHERNET_KEYS; key++) {
		const struct flag *flag = &ethernet_flags[key];
		const char *text = flag->type == FLAG_SWITCH ? "on" : call_text(call, flag);

		if (!call_has(call, flag))
			continue;
		if (!runs_ethernet(call, topo))
			return error_input(
				error, "--%s is a setting of Ethernet; add --link-layer ethernet",
				flag->name);
		if (!topo_ethernet_set(&topo->ethernet, key, text, error))
			return false;
	}
	return true;
}

/* A comparison runs both with PFC and without. */
static bool refuse_idle_flags(const struct call *call, const struct topo *topo, GError **error)
{
	bool has_pfc = topo_ethernet_value(&topo->ethernet, TOPO_PFC);
	const struct flag *const *idle = has_pfc ? FLAGS(&ethernet_flags[TOPO_QUEUE_LIMIT])
						 : FLAGS(&ethernet_flags[TOPO_PFC_THRESHOLD],
							 &ethernet_flags[TOPO_HEADROOM]);

	for (; *idle && !call_has(call, &flag_compare); idle++)
		if (call_has(call, *idle))
			return error_input(
				error, "--%s acts only with --pfc %s; give that, or leave it out",
				(*idle)->name, has_pfc ? "off" : "on");
	return true;
}

static bool refuse_managers(const struct call *call, const struct topo *topo, GError **error)
{
	const struct topo_policy *policy = &topo->sm.policy;

	for (const struct flag *const *flag =
		     FLAGS(&flag_sm, &flag_sm_host, &flag_standby, &flag_partitions, &flag_routing,
			   &flag_routes, &flag_hoq_life, &flag_adaptive, &flag_sm_args);
	     *flag; flag++)
		if (call_has(call, *flag))
			return error_input(
				error,
				"--%s is for InfiniBand's subnet manager, and Ethernet has none; leave it out",
				(*flag)->name);
	if (policy->partitions || policy->qos || policy->adaptive)
		display_notice(
			"warning: on Ethernet, a topology's partitions, qos and adaptive routing have no effect");
	return true;
}

bool ethernet_flags_apply(const struct call *call, struct topo *topo, GError **error)
{
	const char *layer = call_has(call, &flag_compare) ? topo_link_layer_names[TOPO_INFINIBAND]
							  : call_text(call, &flag_link_layer);

	if (!use_link_layer(layer, topo, error) || !use_settings(call, topo, error))
		return false;
	if (!runs_ethernet(call, topo))
		return true;
	if (call_has(call, &flag_congestion_control) ||
	    (topo->sm.policy.congestion_control && !topo_ethernet_has(&topo->ethernet, TOPO_DCQCN)))
		topo_ethernet_set(&topo->ethernet, TOPO_DCQCN, "on", NULL);
	return topo_ethernet_check(&topo->ethernet, error) &&
	       refuse_idle_flags(call, topo, error) && topo_check_addresses(topo, error) &&
	       (topo_has_link_layer(topo, TOPO_INFINIBAND) || refuse_managers(call, topo, error));
}
