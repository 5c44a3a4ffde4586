#include "control/sim/acceptance.h"

#include "control/api/channel.h"
#include "control/sim/checks.h"

struct item {
	const char *id, *text, *unit;
	struct verdict (*check)(const struct inspection *inspection);
};

struct verdict verdict_of(bool passed, double value, const char *format, ...)
{
	struct verdict verdict = { passed, value, NULL };
	va_list args;

	va_start(args, format);
	verdict.measured = g_strdup_vprintf(format, args);
	va_end(args);
	return verdict;
}

static struct verdict check_ports(const struct inspection *inspection)
{
	const GPtrArray *problems = inspection->design->problems;

	if (problems->len)
		return verdict_of(false, problems->len, "%s", (const char *)problems->pdata[0]);
	return verdict_of(true, 0, "%u host ports, %u cables, no problems",
			  inspection->design->host_ports, inspection->topo->cable_count);
}

static struct verdict check_tiers(const struct inspection *inspection)
{
	const struct topo_check *design = inspection->design;
	g_autoptr(GString) ratios = g_string_new(NULL);
	double worst = 0;

	for (uint32_t tier = 0; tier + 1 < design->tiers->tier_count; tier++) {
		double ratio = design->by_tier[tier].oversubscription;

		g_string_append_printf(ratios, "%s%s %.3g:1", tier ? ", " : "",
				       topo_tier_name(tier).text, ratio);
		worst = MAX(worst, ratio);
	}
	if (ratios->len)
		return verdict_of(worst <= 1, worst, "%s", ratios->str);
	if (inspection->topo->switch_count == 1)
		return verdict_of(true, 1, "one switch, which blocks nothing");
	return verdict_unmeasured("the switches form no tiers");
}

/* Those that damage the fabric come last. */
static const struct item items[] = {
	{ "ports", "Ports reconcile", "problems", check_ports },
	{ "tiers", "Every tier is 1:1", "ratio", check_tiers },
	{ "partitions", "Compute and IPoIB storage have a partition each", "ports",
	  check_partitions },
	{ "compute_first", "The VL mapping puts compute first", "share", check_compute_first },
	{ "all_reduce", "All-reduce works across pods", "gbps", check_all_reduce },
	{ "all_to_all", "All-to-all works across pods", "gbps", check_all_to_all },
	{ "pod_ratio", "All-reduce between pods has 90% of that inside", "share", check_pod_ratio },
	{ "convergence", "Routes converge within a second", "seconds", check_convergence },
	{ "standby", "A standby manager takes over", "seconds", check_standby },
};

/* The one of that name, or else the first beside the default one that is of that kind. */
static const struct topo_partition *find_partition(const struct topo_policy *policy,
						   const char *name, bool has_ipoib,
						   const struct topo_partition *taken)
{
	const struct topo_partition *found = topo_partition_by_name(policy, name);

	for (unsigned i = 1; !found && i < topo_partition_count(policy); i++) {
		const struct topo_partition *partition = policy->partitions->pdata[i];

		if (partition != taken && (partition->has_ipoib || !has_ipoib) &&
		    !g_str_equal(partition->name, "compute"))
			found = partition;
	}
	return found;
}

static json_t *describe(const struct item *item, const struct verdict *verdict)
{
	return json_pack("{ss ss ss sb so ss so}", "id", item->id, "item", item->text, "result",
			 verdict->passed ? "pass" : "FAIL", "passed", verdict->passed, "value",
			 isfinite(verdict->value) ? json_real(verdict->value) : json_null(), "unit",
			 item->unit, "measured", channel_text(verdict->measured));
}

json_t *sim_acceptance(struct sim_fabric *fabric, uint64_t size, GError **error)
{
	const struct topo_policy *policy = &fabric->topo->sm.policy;
	g_autoptr(topo_check) design = topo_check_new(fabric->topo, NULL);
	g_autoptr(json_t) rows = json_array();
	struct inspection inspection = { fabric, fabric->topo, design, .size = size };
	bool passed = true;

	inspection.storage = find_partition(policy, "storage", true, NULL);
	inspection.compute = find_partition(policy, "compute", false, inspection.storage);
	for (const struct item *item = items; item < items + G_N_ELEMENTS(items); item++) {
		struct verdict verdict = item->check(&inspection);

		json_array_append_new(rows, describe(item, &verdict));
		passed &= verdict.passed;
		g_free(verdict.measured);
		if (!sim_fabric_may_go_on(fabric, error))
			return NULL;
	}
	return json_pack("{sb sO}", "passed", passed, "items", rows);
}
