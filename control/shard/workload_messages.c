#include "control/shard/workload_messages.h"
#include "control/api/member.h"

static uint64_t number_in(const json_t *array, size_t index)
{
	return (uint64_t)json_integer_value(json_array_get(array, index));
}

/* An array of whole numbers. */
#define NUMBERS(...) \
	numbers((const uint64_t[]){ __VA_ARGS__ }, \
		G_N_ELEMENTS(((const uint64_t[]){ __VA_ARGS__ })))

static json_t *numbers(const uint64_t *values, size_t count)
{
	json_t *array = json_array();

	for (size_t i = 0; i < count; i++)
		json_array_append_new(array, json_integer((json_int_t)values[i]));
	return array;
}

json_t *workload_message(const GArray *ranks, const struct workload_options *options)
{
	json_t *ends = json_array();

	for (unsigned i = 0; i < ranks->len; i++) {
		struct topo_end end = g_array_index(ranks, struct topo_end, i);

		json_array_append_new(ends, NUMBERS(end.node, end.port));
	}
	return json_pack("[o s s? s? [IIIIIIIIIib]]", ends, options->name, options->victim,
			 options->flows_text, options->size, options->count, options->chunk,
			 options->groups, options->group_size, options->seed, options->shift,
			 options->sl, options->timeout, options->pkey, options->checks);
}

struct workload *workload_from_message(const struct topo *topo, json_t *message, GError **error)
{
	g_autoptr(GArray) ranks = g_array_new(false, false, sizeof(struct topo_end));
	struct workload_options options = {
		.name = json_string_value(json_array_get(message, 1)),
		.victim = json_string_value(json_array_get(message, 2)),
		.flows_text = json_string_value(json_array_get(message, 3)),
	};
	int pkey = 0, checks = false;
	json_t *pair;
	size_t i;

	json_array_foreach(json_array_get(message, 0), i, pair) {
		struct topo_end end = { (uint32_t)number_in(pair, 0),
					(unsigned)number_in(pair, 1) };

		g_array_append_val(ranks, end);
	}
	json_unpack(json_array_get(message, 4), "[IIIIIIIIIib]", &options.size, &options.count,
		    &options.chunk, &options.groups, &options.group_size, &options.seed,
		    &options.shift, &options.sl, &options.timeout, &pkey, &checks);
	options.pkey = (uint16_t)pkey;
	options.checks = checks;
	return workload_create(topo, ranks, &options, error);
}

json_t *run_end_message(struct run_end end)
{
	return NUMBERS(end.flow, end.qpn, end.lid);
}

struct run_end run_end_from_message(const json_t *message)
{
	return (struct run_end){ (uint32_t)number_in(message, 0), (uint32_t)number_in(message, 1),
				 (uint16_t)number_in(message, 2) };
}

/* [index, value] for each that is not 0. */
static json_t *sparse(const uint64_t *values, unsigned count)
{
	json_t *pairs = json_array();

	for (unsigned i = 0; i < count; i++)
		if (values[i])
			json_array_append_new(pairs, NUMBERS(i, values[i]));
	return pairs;
}

static void add_sparse(uint64_t *sums, const json_t *pairs)
{
	json_t *pair;
	size_t i;

	json_array_foreach(pairs, i, pair)
		sums[number_in(pair, 0)] += number_in(pair, 1);
}

static json_t *flows_message(const struct flow_result *flows, unsigned count)
{
	json_t *rows = json_array();

	for (unsigned i = 0; i < count; i++)
		if (flows[i].started_ps || flows[i].received_bytes || flows[i].status)
			json_array_append_new(rows,
					      NUMBERS(i, flows[i].started_ps, flows[i].ended_ps,
						      flows[i].received_bytes, flows[i].status));
	return rows;
}

/* Each field comes from just one of a flow's ends. */
static void add_flows(struct flow_result *flows, const json_t *rows)
{
	json_t *row;
	size_t i;

	json_array_foreach(rows, i, row) {
		struct flow_result *flow = &flows[number_in(row, 0)];

		flow->started_ps += number_in(row, 1);
		flow->ended_ps += number_in(row, 2);
		flow->received_bytes += number_in(row, 3);
		flow->status += (uint8_t)number_in(row, 4);
	}
}

static json_t *histogram_message(const struct histogram *histogram)
{
	return json_pack("[IIIfo]", histogram->count, histogram->min_ps, histogram->max_ps,
			 histogram->sum_ps, sparse(histogram->buckets, HISTOGRAM_BUCKETS));
}

static void add_histogram(struct histogram *sum, const json_t *message)
{
	ps_t min_ps = number_in(message, 1);

	if (!number_in(message, 0))
		return;
	sum->min_ps = sum->count ? MIN(sum->min_ps, min_ps) : min_ps;
	sum->count += number_in(message, 0);
	sum->max_ps = MAX(sum->max_ps, number_in(message, 2));
	sum->sum_ps += json_real_value(json_array_get(message, 3));
	add_sparse(sum->buckets, json_array_get(message, 4));
}

json_t *results_message(const struct workload *workload, const struct workload_results *part)
{
	return json_pack("{sI so so so so}", "time_ps", part->time_ps, "totals",
			 NUMBERS(part->received_bytes, part->sent_packets, part->received_packets,
				 part->retries, part->corrupt, part->finished_flows,
				 part->failed_flows),
			 "latencies", histogram_message(&part->latencies), "flows",
			 flows_message(part->flows, workload->flow_count), "sent_bytes",
			 sparse(part->sent_bytes, workload->rank_count));
}

void results_add_message(struct workload_results *sum, json_t *message)
{
	uint64_t *const totals[] = { &sum->received_bytes,   &sum->sent_packets,
				     &sum->received_packets, &sum->retries,
				     &sum->corrupt,	     &sum->finished_flows,
				     &sum->failed_flows };
	ps_t time_ps = (ps_t)member_integer(message, "time_ps");

	sum->time_ps = MAX(sum->time_ps, time_ps);
	for (size_t i = 0; i < G_N_ELEMENTS(totals); i++)
		*totals[i] += number_in(json_object_get(message, "totals"), i);
	add_histogram(&sum->latencies, json_object_get(message, "latencies"));
	add_flows(sum->flows, json_object_get(message, "flows"));
	add_sparse(sum->sent_bytes, json_object_get(message, "sent_bytes"));
}
