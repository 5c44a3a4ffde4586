#include "control/sim/compare.h"

#include "dataplane/base/error.h"
#include "topo/link_layers.h"

const struct sim_contender_info sim_contenders[SIM_CONTENDERS] = {
	[SIM_INFINIBAND] = { "infiniband", "InfiniBand" },
	[SIM_LOSSLESS_ETHERNET] = { "lossless_ethernet", "Lossless Ethernet" },
	[SIM_LOSSY_ETHERNET] = { "lossy_ethernet", "Lossy Ethernet" },
};

static const struct figure {
	const char *key, *member; /* the second is for a key that holds an object */
	const char *title;
} figures[] = {
	{ "outcome", NULL, "Outcome" },
	{ "time_us", NULL, "Time (µs)" },
	{ "algbw_gbps", NULL, "Algorithm bandwidth (Gb/s)" },
	{ "busbw_gbps", NULL, "Bus bandwidth (Gb/s)" },
	{ "flow_gbps", "min", "Slowest flow (Gb/s)" },
	{ "flow_gbps", "mean", "Mean flow (Gb/s)" },
	{ "flow_gbps", "max", "Fastest flow (Gb/s)" },
	{ "latency_us", "p50", "Median latency (µs)" },
	{ "latency_us", "p99", "Latency, 99% (µs)" },
	{ "packets", NULL, "Packets" },
	{ "retries", NULL, "Retries" },
	{ "drops", NULL, "Drops" },
	{ "pause_frames", NULL, "Pause frames" },
	{ "ecn_marks", NULL, "ECN marks" },
	{ "cnps", NULL, "CNPs" },
};

bool sim_contender_prepare(enum sim_contender contender, struct topo *topo, GError **error)
{
	return topo_use_link_layer(topo,
				   contender == SIM_INFINIBAND ? TOPO_INFINIBAND : TOPO_ETHERNET,
				   error) &&
	       topo_ethernet_set(&topo->ethernet, TOPO_PFC,
				 contender == SIM_LOSSY_ETHERNET ? "off" : "on", error);
}

static json_t *describe_figure(const struct figure *figure, const json_t *comparison)
{
	json_t *row = json_pack("{so ss}", "figure",
				json_sprintf("%s%s%s", figure->key, figure->member ? "." : "",
					     figure->member ?: ""),
				"title", figure->title);

	for (const struct sim_contender_info *each = sim_contenders;
	     each < sim_contenders + SIM_CONTENDERS; each++) {
		json_t *value =
			json_object_get(json_object_get(comparison, each->key), figure->key);

		if (figure->member)
			value = json_object_get(value, figure->member);
		if (value)
			json_object_set(row, each->key, value);
	}
	return row;
}

json_t *sim_compare_figures(const json_t *comparison)
{
	json_t *rows = json_array();

	for (size_t i = 0; i < G_N_ELEMENTS(figures); i++)
		json_array_append_new(rows, describe_figure(&figures[i], comparison));
	return rows;
}

bool sim_compare_judge(const json_t *comparison, GError **error)
{
	for (enum sim_contender contender = 0; contender < SIM_CONTENDERS; contender++) {
		const char *key = sim_contenders[contender].key;
		const json_t *failure =
			json_object_get(json_object_get(comparison, key), "failure");

		if (json_is_string(failure))
			return error_failed(error, "%s: %s", key, json_string_value(failure));
	}
	return true;
}
