/*
 * A rank begins its flows, and lets each send as far as its algorithm allows. A flow within one
 * driver has queue pairs only while it is under way.
 */
#include "control/workload/internal.h"

static void release(struct end *sender)
{
	const struct rank *rank = sender->rank;
	const struct workload *workload = rank->run->workload;
	const struct algorithm *algorithm = workload->kind->algorithm;
	const struct workload_flow *flow = flow_of(sender);
	uint64_t ready = algorithm ? algorithm->ready(workload_member(workload, rank->number),
						      flow->part, rank->received)
				   : flow->bytes;

	end_release(sender, MIN(ready, flow->bytes));
}

void rank_note_arrival(struct rank *rank, unsigned flow, uint32_t bytes)
{
	const struct workload *workload = rank->run->workload;
	struct workload_results *results = rank->run->results;
	struct end *sender;

	results->time_ps = results->flows[flow].ended_ps = rank_now_ps(rank);
	results->flows[flow].received_bytes += bytes;
	results->received_bytes += bytes;
	rank->awaited_bytes -= bytes;
	if (!workload->kind->algorithm)
		return;
	rank->received[workload->flows[flow].part] += bytes;
	TAILQ_FOREACH(sender, &rank->sending, link)
		release(sender);
}

void rank_note_end(struct end *sender, enum ibv_wc_status status)
{
	struct rank *rank = sender->rank;

	results_end_flow(rank->run->results, sender->flow, status);
	end_move(sender, &rank->ended);
	rank->flows_under_way--;
	rank_wake(rank, 0);
}

/* Returns the sender's end, or NULL. */
static struct end *connect_ranks(struct rank *from, struct rank *to, unsigned flow)
{
	struct end *sender = end_open(from, flow);

	if (!sender)
		return NULL;
	sender->far = end_open(to, flow);
	if (!sender->far) {
		end_close(sender);
		return NULL;
	}
	end_connect(sender, end_address(sender->far));
	end_connect(sender->far, end_address(sender));
	return sender;
}

static void begin_flow(struct rank *rank, unsigned flow)
{
	struct workload_run *run = rank->run;
	struct rank *to = run->ranks[run->workload->flows[flow].to];
	struct end *sender = to ? connect_ranks(rank, to, flow)
				: g_hash_table_lookup(run->borders, GUINT_TO_POINTER(flow));

	if (!sender) {
		results_end_flow(run->results, flow, IBV_WC_LOC_QP_OP_ERR);
		return;
	}
	rank->flows_under_way++;
	end_move(sender, &rank->sending);
	release(sender);
}

static void begin_flows(struct rank *rank)
{
	const struct workload *workload = rank->run->workload;

	while (rank->next_flow < workload->first_flow[rank->number + 1] &&
	       rank->flows_under_way < workload->kind->window) {
		ps_t due_ps = rank->run->start_ps + workload->flows[rank->next_flow].start_ps;
		ps_t now_ps = node_now(rank->port->node);

		if (due_ps > now_ps) {
			rank_wake(rank, due_ps - now_ps);
			return;
		}
		begin_flow(rank, rank->next_flow++);
	}
}

static void close_ends(struct end_list *list)
{
	for (struct end *end = TAILQ_FIRST(list), *next; end; end = next) {
		next = TAILQ_NEXT(end, link);
		end_close(end);
	}
}

static void wake_up(struct timer *timer)
{
	struct rank *rank = owner_of(timer, struct rank, timer);
	struct end *sender;

	rank->run->busy--;
	TAILQ_FOREACH(sender, &rank->ended, link)
		if (sender->far)
			end_close(sender->far);
	close_ends(&rank->ended);
	begin_flows(rank);
}

void rank_wake(struct rank *rank, ps_t delay_ps)
{
	rank->run->busy += !timer_is_running(&rank->timer);
	node_timer_start(rank->port->node, &rank->timer, delay_ps);
}

struct rank *rank_open(struct workload_run *run, unsigned number, struct port *port, GError **error)
{
	const struct extent all = { .length = DATA_ADDRESS_END, .access = IBV_ACCESS_LOCAL_WRITE };
	g_autofree struct rank *rank = g_new(struct rank, 1);

	*rank = (struct rank){ .run = run,
			       .number = number,
			       .port = port,
			       .next_flow = run->workload->first_flow[number],
			       .timer.fire = wake_up };
	rank->pd.memory =
		data_init(&rank->data, run->workload, number, &run->results->corrupt, error);
	if (!rank->pd.memory)
		return NULL;
	rank->pd.transport = transport_create(adapter_of(port->node));
	if (!region_open(&rank->region, &rank->pd, &all, NULL))
		g_assert_not_reached();
	TAILQ_INIT(&rank->sending);
	TAILQ_INIT(&rank->ended);
	TAILQ_INIT(&rank->others);
	return g_steal_pointer(&rank);
}

void rank_close(struct rank *rank)
{
	node_timer_stop(rank->port->node, &rank->timer);
	close_ends(&rank->sending);
	close_ends(&rank->ended);
	close_ends(&rank->others);
	region_close(&rank->region);
	transport_destroy(rank->pd.transport);
	data_clear(&rank->data);
	g_free(rank);
}

void rank_add_counters(const struct rank *rank, uint64_t *sums)
{
	const struct end_list *lists[] = { &rank->sending, &rank->ended, &rank->others };
	const struct end *end;

	for (unsigned i = 0; i < G_N_ELEMENTS(lists); i++)
		TAILQ_FOREACH(end, lists[i], link)
			end_add_counters(end, sums);
}
