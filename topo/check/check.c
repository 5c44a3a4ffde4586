#include "topo/check/survey.h"

static bool is_single_homed(const struct topo *topo, const struct topo_host *host)
{
	for (unsigned rail = 1; rail < host->interface_count; rail++)
		if (topo_peer(topo, host->interfaces[rail].end).node !=
		    topo_peer(topo, host->interfaces[0].end).node)
			return false;
	return host->interface_count > 0;
}

static void count_members(const struct topo *topo, struct topo_check *check)
{
	const struct topo_tiers *tiers = check->tiers;

	for (uint32_t i = 0; i < topo->host_count; i++) {
		check->host_ports += topo->hosts[i].interface_count;
		check->single_homed_hosts += is_single_homed(topo, &topo->hosts[i]);
		if (tiers->host_pod[i] == TOPO_NONE)
			continue;
		check->by_pod[tiers->host_pod[i]].hosts++;
		check->by_pod[tiers->host_pod[i]].host_ports += topo->hosts[i].interface_count;
	}
	for (uint32_t i = 0; i < topo->node_count; i++) {
		if (tiers->tier[i] == TOPO_NONE || tiers->pod[i] == TOPO_NONE)
			continue;
		check->by_pod[tiers->pod[i]].switches++;
		check->by_pod[tiers->pod[i]].leaves += tiers->tier[i] == 0;
	}
}

static void clear_layer(void *data)
{
	struct check_layer *layer = data;

	g_free(layer->name);
	g_array_unref(layer->rates);
}

static struct topo_check *empty_check(const struct topo *topo)
{
	struct topo_check *check = g_new0(struct topo_check, 1);

	check->tiers = topo_tiers_new(topo);
	check->by_tier = g_new0(struct check_tier, check->tiers->tier_count);
	check->by_pod = g_new0(struct check_pod, check->tiers->pod_count);
	check->layers = g_array_new(false, false, sizeof(struct check_layer));
	g_array_set_clear_func(check->layers, clear_layer);
	check->hops = g_array_new(false, true, sizeof(uint64_t));
	check->idle_cables = g_array_new(false, false, sizeof(uint32_t));
	check->spare_cables = g_array_new(false, false, sizeof(uint32_t));
	check->slow_cables = g_array_new(false, false, sizeof(uint32_t));
	check->down_cables = g_array_new(false, false, sizeof(uint32_t));
	check->weak_points = g_array_new(false, false, sizeof(struct check_weak_point));
	check->problems = g_ptr_array_new_with_free_func(g_free);
	check->warnings = g_ptr_array_new_with_free_func(g_free);
	return check;
}

struct topo_check *topo_check_new(const struct topo *topo, const struct check_model *model)
{
	struct topo_check *check = empty_check(topo);
	g_autoptr(topo_graph) graph = topo_graph_of(topo);
	g_autofree uint32_t *upwards = topo_graph_order(graph, check->tiers->tier);
	struct survey survey = { topo, check, check->tiers->tier, upwards, .graph = graph };

	for (char **warning = topo->warnings; warning && *warning; warning++)
		g_ptr_array_add(check->warnings, g_strdup(*warning));
	count_members(topo, check);
	survey_reach(&survey);
	survey_ports(&survey);
	survey_fit(&survey, model ? model : &(struct check_model){ 0 });
	survey_speeds(&survey);
	survey_paths(&survey);
	survey_bisection(&survey);
	survey_weak_points(&survey);
	topo_graph_free(survey.routable);
	return check;
}

void topo_check_free(struct topo_check *check)
{
	if (!check)
		return;
	topo_tiers_free(check->tiers);
	g_free(check->by_tier);
	g_free(check->by_pod);
	g_array_unref(check->layers);
	g_array_unref(check->hops);
	g_array_unref(check->idle_cables);
	g_array_unref(check->spare_cables);
	g_array_unref(check->slow_cables);
	g_array_unref(check->down_cables);
	g_array_unref(check->weak_points);
	g_ptr_array_unref(check->problems);
	g_ptr_array_unref(check->warnings);
	g_free(check);
}
