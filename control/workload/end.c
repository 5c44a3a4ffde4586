/* An end of a flow as the owner of a queue pair. It makes up each request when asked for it. */
#include "control/workload/internal.h"

enum {
	RETRIES = 7
};

static struct end *end_of(struct queue_pair *pair)
{
	return owner_of(pair, struct end, pair);
}

static bool is_sender(const struct end *end)
{
	return flow_of(end)->from == end->rank->number;
}

/* Each step of a pattern is one sending of its buffer. */
static struct transfer transfer_at(const struct end *end, unsigned step)
{
	const struct workload *workload = end->rank->run->workload;
	const struct algorithm *algorithm = workload->kind->algorithm;
	const struct workload_flow *flow = flow_of(end);

	if (algorithm)
		return algorithm->transfer(workload_member(workload, flow->from), flow->part, step);
	return (struct transfer){ .offset = data_flow_address(end->flow) + end->posted_bytes,
				  .length = flow->bytes / workload->options.count };
}

/* Makes the next `message`, unless it would end beyond `limit` bytes into the flow. */
static bool cut_message(struct end *end, uint64_t limit)
{
	if (end->posted_bytes == limit || end->pair.state != IBV_QPS_RTS)
		return false;
	while (!end->left.length)
		end->left = transfer_at(end, end->steps_begun++);

	uint64_t length = MIN(end->left.length, end->rank->run->workload->options.chunk);
	uint64_t adds = end->left.adds && !is_sender(end) ? DATA_ADDS : 0;

	if (length > limit - end->posted_bytes)
		return false;
	end->message = (struct ibv_sge){ end->left.offset | adds, (uint32_t)length,
					 end->rank->region.key };
	end->left.offset += length;
	end->left.length -= length;
	end->posted_bytes += length;
	return true;
}

/* A request's id is the time, which its completion brings back. */
static bool next_send(struct queue_pair *pair, struct send_request *request)
{
	struct end *end = end_of(pair);

	/* A receiver has nothing ready. It is asked after every packet, so it looks no further. */
	if (end->posted_bytes >= end->ready_bytes || !cut_message(end, end->ready_bytes))
		return false;
	*request = (struct send_request){ .id = node_now(end->rank->port->node),
					  .opcode = IBV_WR_SEND,
					  .data = &end->message,
					  .count = 1 };
	return true;
}

static bool next_receive(struct queue_pair *pair, struct receive_request *request)
{
	struct end *end = end_of(pair);

	*request = (struct receive_request){ .sges = &end->message, .count = 1 };
	return !is_sender(end) && cut_message(end, flow_of(end)->bytes);
}

static bool is_busy(const struct end *end)
{
	return end->completed_bytes < end->ready_bytes;
}

static void complete_send(struct end *end, const struct ibv_wc *wc)
{
	struct workload_run *run = end->rank->run;

	if (wc->status) {
		end->ready_bytes = end->completed_bytes;
	} else {
		end->completed_bytes += wc->byte_len;
		run->results->sent_bytes[end->rank->number] += wc->byte_len;
		histogram_add(&run->results->latencies,
			      node_now(end->rank->port->node) - wc->wr_id);
	}
	run->busy -= !is_busy(end);
	if (wc->status || end->completed_bytes == flow_of(end)->bytes)
		rank_note_end(end, wc->status);
}

/* A receiver's failure is also its sender's, and is counted there. */
static bool complete(struct queue_pair *pair, const struct ibv_wc *wc, bool is_solicited)
{
	struct end *end = end_of(pair);

	if (is_busy(end))
		complete_send(end, wc);
	else if (!wc->status)
		rank_note_arrival(end->rank, end->flow, wc->byte_len);
	return true;
}

static void ignore_slots(struct queue_pair *pair, unsigned count)
{
}

static void ignore_event(struct queue_pair *pair, enum ibv_event_type event)
{
}

void end_release(struct end *end, uint64_t bytes)
{
	if (bytes <= end->ready_bytes)
		return;
	if (!end->ready_bytes)
		end->rank->run->results->flows[end->flow].started_ps = rank_now_ps(end->rank);
	end->rank->run->busy += !is_busy(end);
	end->ready_bytes = bytes;
	queue_pair_ring(&end->pair);
}

struct end *end_open(struct rank *rank, unsigned flow)
{
	static const struct queue_pair_ops ops = { next_send, ignore_slots, next_receive, complete,
						   ignore_event };
	const struct queue_pair_setup setup = { .ops = &ops,
						.pd = &rank->pd,
						.type = IBV_QPT_RC,
						.max_send_sges = 1,
						.max_receive_sges = 1,
						.signals_all = true };
	g_autofree struct end *end = g_new0(struct end, 1);

	if (!queue_pair_open(&end->pair, &setup, NULL))
		return NULL;
	end->rank = rank;
	end->flow = flow;
	end_move(end, &rank->others);
	return g_steal_pointer(&end);
}

void end_move(struct end *end, struct end_list *list)
{
	if (end->list)
		TAILQ_REMOVE(end->list, end, link);
	end->list = list;
	if (list)
		TAILQ_INSERT_TAIL(list, end, link);
}

/* Senders count only what they send, and receivers what they get, which leaves out the ACKs. */
void end_add_counters(const struct end *end, uint64_t *sums)
{
	const uint64_t *counters = end->pair.counters;

	if (is_sender(end)) {
		sums[TRANSPORT_SENT_PACKETS] += counters[TRANSPORT_SENT_PACKETS];
		sums[TRANSPORT_RETRIES] += counters[TRANSPORT_RETRIES];
	} else {
		sums[TRANSPORT_RECEIVED_PACKETS] += counters[TRANSPORT_RECEIVED_PACKETS];
		sums[TRANSPORT_RECEIVED_BYTES] += counters[TRANSPORT_RECEIVED_BYTES];
	}
}

void end_close(struct end *end)
{
	end_add_counters(end, end->rank->run->counters);
	end_move(end, NULL);
	queue_pair_close(&end->pair);
	g_free(end);
}

struct run_end end_address(const struct end *end)
{
	return (struct run_end){ end->flow, end->pair.qp.number, end->rank->port->settings.lid };
}

void end_connect(struct end *end, struct run_end far)
{
	static const unsigned masks[] = {
		[IBV_QPS_INIT] = IBV_QP_PKEY_INDEX | IBV_QP_PORT | IBV_QP_ACCESS_FLAGS,
		[IBV_QPS_RTR] = IBV_QP_AV | IBV_QP_PATH_MTU | IBV_QP_DEST_QPN | IBV_QP_RQ_PSN |
				IBV_QP_MAX_DEST_RD_ATOMIC | IBV_QP_MIN_RNR_TIMER,
		[IBV_QPS_RTS] = IBV_QP_SQ_PSN | IBV_QP_TIMEOUT | IBV_QP_RETRY_CNT |
				IBV_QP_RNR_RETRY | IBV_QP_MAX_QP_RD_ATOMIC,
	};
	const struct workload *workload = end->rank->run->workload;
	const struct port *port = end->rank->port;
	struct ibv_qp_attr attributes = {
		.pkey_index = port_pkey_index(port, workload->options.pkey),
		.port_num = port->number,
		.ah_attr = { .dlid = far.lid, .sl = flow_of(end)->sl, .port_num = port->number },
		.path_mtu = mtu_to_code(workload->mtu),
		.dest_qp_num = far.qpn,
		.timeout = (uint8_t)workload->options.timeout,
		.retry_cnt = RETRIES,
	};

	for (attributes.qp_state = IBV_QPS_INIT; attributes.qp_state <= IBV_QPS_RTS;
	     attributes.qp_state++)
		if (!queue_pair_modify(&end->pair, &attributes,
				       IBV_QP_STATE | masks[attributes.qp_state], NULL))
			g_assert_not_reached();
}
