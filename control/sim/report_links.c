#include "control/sim/report_links.h"

#include "topo/lookup.h"
#include "topo/tiers.h"

enum {
	PROFILE_POINTS_MAX = 128
};

/* Shares are of the run's time. */
struct link_load {
	uint32_t index;
	double gbps, busy, stalled;
};

static struct link_load load_of(const struct sim_result *result, uint32_t index)
{
	const struct sim_link *link = &result->tally.links[index];
	const struct topo_cable *cable = &result->workload->topo->cables[index / 2];
	double elapsed_ps = (double)MAX(result->elapsed_ps, 1);
	double gbps = 8.0 * (double)link->bytes * PS_PER_NS / elapsed_ps;

	return (struct link_load){
		.index = index,
		.gbps = gbps,
		.busy = MIN(1, 1000 * gbps / topo_link_data_mbps(&cable->link)),
		.stalled = (double)link->wait_ps / elapsed_ps,
	};
}

static int compare_reals(const void *a, const void *b)
{
	double first = *(const double *)a, second = *(const double *)b;

	return (first > second) - (first < second);
}

static int hottest_first(const void *a, const void *b)
{
	return compare_reals(&((const struct link_load *)b)->busy,
			     &((const struct link_load *)a)->busy);
}

static int most_stalled_first(const void *a, const void *b)
{
	return compare_reals(&((const struct link_load *)b)->stalled,
			     &((const struct link_load *)a)->stalled);
}

json_t *sim_report_profile(GArray *values)
{
	unsigned count = MIN(values->len, PROFILE_POINTS_MAX);
	json_t *points = json_array();

	g_array_sort(values, compare_reals);
	for (uint64_t i = 0; i < count; i++) {
		uint64_t index = i * (values->len - 1) / MAX(count - 1, 1);

		json_array_append_new(points, json_real(g_array_index(values, double, index)));
	}
	return points;
}

static json_t *describe_link(const struct sim_result *result, const struct link_load *load)
{
	const struct topo *topo = result->workload->topo;
	const struct sim_link *link = &result->tally.links[load->index];

	return json_pack("{ss ss sI sI sf sf sf}", "from",
			 topo_port_name(topo, sim_link_sender(topo, load->index)).text, "to",
			 topo_port_name(topo, sim_link_sender(topo, load->index ^ 1)).text,
			 "packets", (json_int_t)link->packets, "bytes", (json_int_t)link->bytes,
			 "gbps", load->gbps, "busy", load->busy, "stalled", load->stalled);
}

/* The first `top` in that order, leaving out any that are no different from an idle link. */
static json_t *list_worst(const struct sim_result *result, const GArray *loads, GCompareFunc order,
			  unsigned top)
{
	static const struct link_load idle;
	g_autoptr(GArray) sorted = g_array_copy((GArray *)loads);
	json_t *rows = json_array();

	g_array_sort(sorted, order);
	for (unsigned i = 0; i < MIN(top, sorted->len); i++) {
		const struct link_load *load = &g_array_index(sorted, struct link_load, i);

		if (order(load, &idle))
			json_array_append_new(rows, describe_link(result, load));
	}
	return rows;
}

static json_t *list_all(const struct sim_result *result, const GArray *loads)
{
	json_t *rows = json_array();

	for (unsigned i = 0; i < loads->len; i++)
		json_array_append_new(
			rows, describe_link(result, &g_array_index(loads, struct link_load, i)));
	return rows;
}

/* The links from one level to another, where hosts are level 0 and leaves level 1. */
struct stage {
	uint32_t from, to;
	GArray *busy, *stalled; /* of double */
	unsigned used;
};

static uint32_t level_of(const struct topo *topo, const struct topo_tiers *tiers, uint32_t link)
{
	uint32_t tier = tiers->tier[sim_link_sender(topo, link).node];

	return tier == TOPO_NONE ? 0 : tier + 1;
}

static struct stage *find_stage(GArray *stages, uint32_t from, uint32_t to)
{
	for (unsigned i = 0; i < stages->len; i++) {
		struct stage *stage = &g_array_index(stages, struct stage, i);

		if (stage->from == from && stage->to == to)
			return stage;
	}

	const struct stage stage = { from, to, g_array_new(false, false, sizeof(double)),
				     g_array_new(false, false, sizeof(double)), 0 };

	g_array_append_val(stages, stage);
	return &g_array_index(stages, struct stage, stages->len - 1);
}

static void clear_stage(void *stage)
{
	g_array_unref(((struct stage *)stage)->busy);
	g_array_unref(((struct stage *)stage)->stalled);
}

/* As a packet meets them: on the way up, then sideways, then on the way down. */
static int64_t place_on_path(const struct stage *stage)
{
	int64_t height = (int64_t)stage->from + stage->to;

	return stage->from > stage->to ? INT64_MAX - height
				       : height + (stage->from == stage->to ? INT32_MAX : 0);
}

static int compare_stages(const void *a, const void *b)
{
	return (place_on_path(a) > place_on_path(b)) - (place_on_path(a) < place_on_path(b));
}

static GArray *group_by_stage(const struct topo *topo, const GArray *loads)
{
	g_autoptr(topo_tiers) tiers = topo_tiers_new(topo);
	GArray *stages = g_array_new(false, false, sizeof(struct stage));

	g_array_set_clear_func(stages, clear_stage);
	for (uint32_t link = 0; link < loads->len; link++) {
		const struct link_load *load = &g_array_index(loads, struct link_load, link);
		struct stage *stage = find_stage(stages, level_of(topo, tiers, link),
						 level_of(topo, tiers, link ^ 1));

		g_array_append_val(stage->busy, load->busy);
		g_array_append_val(stage->stalled, load->stalled);
		stage->used += load->busy > 0;
	}
	g_array_sort(stages, compare_stages);
	return stages;
}

static json_t *name_level(uint32_t level)
{
	return json_string(level ? topo_tier_name(level - 1).text : "host");
}

static void summarise(json_t *row, const char *mean_key, const char *max_key, const GArray *values)
{
	double sum = 0, most = 0;

	for (unsigned i = 0; i < values->len; i++) {
		sum += g_array_index(values, double, i);
		most = MAX(most, g_array_index(values, double, i));
	}
	json_object_set_new(row, mean_key, json_real(sum / values->len));
	json_object_set_new(row, max_key, json_real(most));
}

static json_t *describe_stage(const struct stage *stage, bool has_profiles)
{
	json_t *row =
		json_pack("{so so si si}", "from", name_level(stage->from), "to",
			  name_level(stage->to), "links", stage->busy->len, "used", stage->used);

	summarise(row, "busy_mean", "busy_max", stage->busy);
	summarise(row, "stalled_mean", "stalled_max", stage->stalled);
	if (has_profiles) {
		json_object_set_new(row, "busy_profile", sim_report_profile(stage->busy));
		json_object_set_new(row, "stalled_profile", sim_report_profile(stage->stalled));
	}
	return row;
}

static json_t *describe_stages(const struct topo *topo, const GArray *loads, bool has_profiles)
{
	g_autoptr(GArray) stages = group_by_stage(topo, loads);
	json_t *rows = json_array();

	for (unsigned i = 0; i < stages->len; i++)
		json_array_append_new(rows, describe_stage(&g_array_index(stages, struct stage, i),
							   has_profiles));
	return rows;
}

void sim_report_links(json_t *report, const struct sim_result *result,
		      const struct sim_report_options *options)
{
	const struct topo *topo = result->workload->topo;
	g_autoptr(GArray) loads = g_array_new(false, false, sizeof(struct link_load));

	for (uint32_t link = 0; link < 2 * topo->cable_count; link++) {
		const struct link_load load = load_of(result, link);

		g_array_append_val(loads, load);
	}
	json_object_set_new(report, "tiers", describe_stages(topo, loads, options->has_plots));
	json_object_set_new(report, "hottest_links",
			    list_worst(result, loads, hottest_first, options->top));
	json_object_set_new(report, "stalled_links",
			    list_worst(result, loads, most_stalled_first, options->top));
	if (options->has_lists)
		json_object_set_new(report, "link_list", list_all(result, loads));
}
