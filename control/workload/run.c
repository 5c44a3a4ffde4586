#include "control/workload/run.h"

#include "control/workload/in_network.h"
#include "control/workload/internal.h"

static bool check_port(const struct workload_run *run, unsigned number, const struct port *port,
		       GError **error)
{
	if (port_is_ethernet(port) && run->in_network)
		return error_input(
			error,
			"%s is on Ethernet, whose switches do not reduce; use ring-all-reduce",
			workload_rank_name(run->workload, number));
	if (!port->settings.lid)
		return error_failed(error, "%s has no LID; no subnet manager has reached it",
				    workload_rank_name(run->workload, number));
	if (!port_own_pkey(port, run->workload->options.pkey))
		return error_input(error, "%s is not in the partition %#x; leave it out of 'hosts'",
				   workload_rank_name(run->workload, number),
				   run->workload->options.pkey);
	return true;
}

static bool open_ranks(struct workload_run *run, run_port_fn *port_at, void *context,
		       GError **error)
{
	const struct workload *workload = run->workload;
	g_autofree uint64_t *awaited_bytes = g_new0(uint64_t, workload->rank_count);

	for (unsigned flow = 0; flow < workload->flow_count; flow++)
		awaited_bytes[workload->flows[flow].to] += workload->flows[flow].bytes;
	for (unsigned number = 0; number < workload->rank_count; number++) {
		struct port *port = port_at(context, workload->ranks[number]);
		bool sends = workload->first_flow[number] != workload->first_flow[number + 1];

		if (!port || !(sends || awaited_bytes[number]))
			continue;
		if (!check_port(run, number, port, error))
			return false;
		if (run->in_network) {
			in_network_add_rank(run->in_network, number, port);
			continue;
		}
		run->ranks[number] = rank_open(run, number, port, error);
		if (!run->ranks[number])
			return false;
		run->ranks[number]->awaited_bytes = awaited_bytes[number];
	}
	return true;
}

static bool open_borders(struct workload_run *run, GError **error)
{
	for (unsigned flow = 0; flow < run->workload->flow_count; flow++) {
		struct rank *from = run->ranks[run->workload->flows[flow].from];
		struct rank *to = run->ranks[run->workload->flows[flow].to];

		if (!from == !to)
			continue;

		struct rank *rank = from ? from : to;
		struct end *end = end_open(rank, flow);

		if (!end)
			return error_failed(error, "%s has no queue pair left; give it fewer flows",
					    workload_rank_name(run->workload, rank->number));
		g_hash_table_insert(run->borders, GUINT_TO_POINTER(flow), end);
	}
	return true;
}

struct workload_run *run_open(const struct workload *workload, run_port_fn *port_at, void *context,
			      GError **error)
{
	struct workload_run *run = g_new(struct workload_run, 1);

	*run = (struct workload_run){
		.workload = workload,
		.results = results_create(workload),
		.ranks = g_new0(struct rank *, workload->rank_count),
		.borders = g_hash_table_new(NULL, NULL),
	};
	if (workload->kind->is_in_network)
		run->in_network = in_network_create(run);
	if (open_ranks(run, port_at, context, error) && open_borders(run, error))
		return run;
	run_close(run);
	return NULL;
}

void run_close(struct workload_run *run)
{
	for (unsigned number = 0; number < run->workload->rank_count; number++)
		g_clear_pointer(&run->ranks[number], rank_close);
	in_network_destroy(run->in_network);
	g_hash_table_unref(run->borders);
	results_free(run->results);
	g_free(run->ranks);
	g_free(run);
}

GArray *run_list_ends(const struct workload_run *run)
{
	GArray *addresses = g_array_new(false, false, sizeof(struct run_end));
	GHashTableIter iterator;
	void *end;

	g_hash_table_iter_init(&iterator, run->borders);
	while (g_hash_table_iter_next(&iterator, NULL, &end)) {
		struct run_end address = end_address(end);

		g_array_append_val(addresses, address);
	}
	return addresses;
}

void run_join(struct workload_run *run, struct run_end far_end)
{
	end_connect(g_hash_table_lookup(run->borders, GUINT_TO_POINTER(far_end.flow)), far_end);
}

/* Another driver's ranks may have started first, and their messages been timed from 0. */
static void rebase(struct workload_run *run)
{
	struct workload_results *results = run->results;

	for (unsigned flow = 0; results->received_bytes && flow < run->workload->flow_count; flow++)
		results->flows[flow].ended_ps -= MIN(results->flows[flow].ended_ps, run->start_ps);
	results->time_ps -= MIN(results->time_ps, run->start_ps);
}

void run_prepare(struct workload_run *run, uint64_t id)
{
	in_network_join(run->in_network, id);
}

void run_start(struct workload_run *run, ps_t start_ps)
{
	run->start_ps = start_ps;
	rebase(run);
	in_network_start(run->in_network);
	for (unsigned number = 0; number < run->workload->rank_count; number++)
		if (run->ranks[number])
			rank_wake(run->ranks[number], 0);
}

bool run_is_idle(const struct workload_run *run)
{
	return !run->busy;
}

static void sum_counters(const struct workload_run *run, uint64_t *sums)
{
	memcpy(sums, run->counters, sizeof(run->counters));
	in_network_add_counters(run->in_network, sums);
	for (unsigned number = 0; number < run->workload->rank_count; number++)
		if (run->ranks[number])
			rank_add_counters(run->ranks[number], sums);
}

/* A rank's result is whole when all has arrived, but it may still have to send from it. */
static void verify(struct rank *rank)
{
	const struct workload *workload = rank->run->workload;

	if (!rank->awaited_bytes && !rank->flows_under_way &&
	    rank->next_flow == workload->first_flow[rank->number + 1])
		data_verify(&rank->data, workload, rank->number);
}

const struct workload_results *run_results(struct workload_run *run)
{
	uint64_t sums[TRANSPORT_COUNTERS];

	sum_counters(run, sums);
	run->results->sent_packets = sums[TRANSPORT_SENT_PACKETS];
	run->results->received_packets = sums[TRANSPORT_RECEIVED_PACKETS];
	run->results->retries = sums[TRANSPORT_RETRIES];
	for (unsigned number = 0; number < run->workload->rank_count; number++)
		if (run->ranks[number])
			verify(run->ranks[number]);
	return run->results;
}

uint64_t run_received_packets(const struct workload_run *run)
{
	uint64_t sums[TRANSPORT_COUNTERS];

	sum_counters(run, sums);
	return sums[TRANSPORT_RECEIVED_PACKETS];
}

double run_progress(struct workload_run *run)
{
	uint64_t sums[TRANSPORT_COUNTERS];

	sum_counters(run, sums);
	return MIN((double)sums[TRANSPORT_RECEIVED_BYTES] / (double)run->workload->bytes, 1);
}
