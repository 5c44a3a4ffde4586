#include "control/workload/in_network.h"

#include "control/workload/internal.h"
#include "dataplane/node/slowdown.h"
#include "dataplane/reduce/member.h"

/* A rank waits as long as an RC queue pair would in all its tries, or the default one if longer. */
#define TIMEOUT_UNIT_PS (4096 * PS_PER_NS)

enum {
	TRIES = 8
};

struct summand {
	struct reduce_member member;
	struct in_network *all;
	struct port *port;
	unsigned number;
	uint32_t weight;
	bool is_open, has_begun, is_wrong;
	struct timer start;
};

struct in_network {
	struct workload_run *run;
	GPtrArray *summands;
	uint32_t *weights; /* of each group, summed */
	bool has_started;
};

static struct summand *summand_of(struct reduce_member *member)
{
	return owner_of(member, struct summand, member);
}

static ps_t run_now_ps(const struct summand *summand)
{
	ps_t now_ps = node_now(summand->port->node);

	return now_ps - MIN(summand->all->run->start_ps, now_ps);
}

static struct flow_result *result_of(const struct summand *summand)
{
	return &summand->all->run->results->flows[summand->number];
}

static void read_numbers(struct reduce_member *member, const struct reduce_chunk *chunk,
			 unsigned slot, uint8_t *numbers)
{
	data_make(numbers, chunk->offset, chunk->size, summand_of(member)->weight);
}

static bool check_sums(struct reduce_member *member, const struct reduce_chunk *chunk,
		       const uint8_t *numbers)
{
	struct summand *summand = summand_of(member);
	const struct workload_run *run = summand->all->run;
	struct workload_results *results = run->results;
	uint32_t weights = summand->all->weights[workload_group(run->workload, summand->number)];

	summand->is_wrong |= !data_matches(numbers, chunk->offset, chunk->size, weights);
	results->time_ps = result_of(summand)->ended_ps = run_now_ps(summand);
	result_of(summand)->received_bytes += chunk->size;
	results->received_bytes += chunk->size;
	results->sent_bytes[summand->number] += chunk->size;
	histogram_add(&results->latencies, node_now(summand->port->node) - chunk->cut_ps);
	return true;
}

static void count_end(struct summand *summand, uint8_t status)
{
	struct workload_results *results = summand->all->run->results;

	results->corrupt += summand->is_wrong;
	results_end_flow(results, summand->number, status);
}

static void count_outcome(struct summand *summand)
{
	enum reduce_failure failure = summand->member.failure;

	count_end(summand, failure ? (uint8_t)(FLOW_REDUCTION_FAILED + failure) : 0);
}

/* Once it has both joined and reached the start. */
static void begin(struct summand *summand)
{
	struct workload_run *run = summand->all->run;

	if (!summand->all->has_started || timer_is_running(&summand->start) ||
	    summand->member.is_busy)
		return;
	summand->has_begun = true;
	result_of(summand)->started_ps = run_now_ps(summand);
	if (!summand->is_open) {
		count_end(summand, IBV_WC_LOC_QP_OP_ERR);
	} else if (summand->member.failure) {
		count_outcome(summand);
	} else {
		run->busy++;
		reduce_member_start(&summand->member, REDUCE_INT32, REDUCE_SUM,
				    run->workload->options.size);
	}
}

static void note_done(struct reduce_member *member)
{
	struct summand *summand = summand_of(member);

	summand->all->run->busy--;
	if (summand->has_begun)
		count_outcome(summand);
	else
		begin(summand);
}

static void reach_start(struct timer *timer)
{
	struct summand *summand = owner_of(timer, struct summand, start);

	summand->all->run->busy--;
	begin(summand);
}

static void close_summand(void *data)
{
	g_autofree struct summand *summand = data;

	node_timer_stop(summand->port->node, &summand->start);
	if (summand->is_open)
		reduce_member_close(&summand->member);
}

struct in_network *in_network_create(struct workload_run *run)
{
	const struct workload *workload = run->workload;
	struct in_network *all = g_new(struct in_network, 1);

	*all = (struct in_network){ run, g_ptr_array_new_with_free_func(close_summand),
				    .weights = g_new0(uint32_t, workload->group_count) };
	for (unsigned rank = 0; rank < workload->rank_count; rank++)
		all->weights[workload_group(workload, rank)] += data_weight(rank);
	return all;
}

void in_network_destroy(struct in_network *all)
{
	if (!all)
		return;
	g_ptr_array_unref(all->summands);
	g_free(all->weights);
	g_free(all);
}

void in_network_add_rank(struct in_network *all, unsigned number, struct port *port)
{
	struct summand *summand = g_new(struct summand, 1);

	*summand = (struct summand){ .all = all,
				     .port = port,
				     .number = number,
				     .weight = data_weight(number),
				     .start.fire = reach_start };
	g_ptr_array_add(all->summands, summand);
}

static void join(struct summand *summand, uint64_t id)
{
	static const struct reduce_member_ops ops = { NULL, read_numbers, check_sums, note_done };
	const struct workload *workload = summand->all->run->workload;
	const struct node *node = summand->port->node;
	ps_t timeout_ps = node_slowed_ps(
		node, TIMEOUT_UNIT_PS << MAX(workload->options.timeout, WORKLOAD_TIMEOUT_DEFAULT));
	g_autofree char *name = g_strdup_printf("workload %" PRIu64 ", group %u", id,
						workload_group(workload, summand->number));
	const struct reduce_setup setup = {
		.ops = &ops,
		.port = summand->port,
		.name = name,
		.rank = workload_member(workload, summand->number).index,
		.size = workload->group_size,
		.pkey = workload->options.pkey,
		.sl = (uint8_t)workload->options.sl,
		.patience_ps = ps_stretch(MAX(timeout_ps, node->driver->stall_ps), TRIES),
	};

	summand->is_open = reduce_member_open(&summand->member, &setup);
	summand->all->run->busy += summand->is_open;
}

void in_network_join(struct in_network *all, uint64_t id)
{
	for (unsigned i = 0; all && i < all->summands->len; i++)
		join(all->summands->pdata[i], id);
}

void in_network_start(struct in_network *all)
{
	for (unsigned i = 0; all && i < all->summands->len; i++) {
		struct summand *summand = all->summands->pdata[i];
		struct node *node = summand->port->node;

		all->has_started = true;
		all->run->busy++;
		node_timer_start(node, &summand->start,
				 all->run->start_ps - MIN(all->run->start_ps, node_now(node)));
	}
}

void in_network_add_counters(const struct in_network *all, uint64_t *sums)
{
	for (unsigned i = 0; all && i < all->summands->len; i++) {
		const struct summand *summand = all->summands->pdata[i];
		const struct reduce_counters *counters = &summand->member.counters;

		sums[TRANSPORT_SENT_PACKETS] += counters->sent_packets;
		sums[TRANSPORT_RETRIES] += counters->repeated_packets;
		sums[TRANSPORT_RECEIVED_PACKETS] += counters->received_packets;
		sums[TRANSPORT_RECEIVED_BYTES] += result_of(summand)->received_bytes;
	}
}
