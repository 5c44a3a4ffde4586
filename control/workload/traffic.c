#include "control/workload/traffic.h"

#include "dataplane/base/rng.h"

#define TRAFFIC_QKEY UINT32_C(0x7e57da7a)

enum {
	LABEL_LID_BITS = 16,
	NOISE_OFFSETS = 256,
};

struct flow {
	struct ud_address to;
	uint64_t packets_sent;
};

struct traffic {
	struct ud_qp ud;
	struct traffic_tally tally;

	struct traffic_plan plan;
	struct flow *flows;
	unsigned turn;
	uint64_t bytes_left; /* of the message whose turn it is */
	uint64_t rounds;
	struct timer end;

	GArray *expected; /* the next packet number from each source LID */
};

/*
 * A payload is a label, made of the packet's number and its source LID, and then a stretch of this
 * noise that the label and the destination choose.
 */
static uint64_t noise[(IB_MTU_MAX / sizeof(uint64_t)) + NOISE_OFFSETS];

__attribute__((constructor)) static void make_noise(void)
{
	struct rng rng = { 0 };

	for (size_t i = 0; i < G_N_ELEMENTS(noise); i++)
		noise[i] = htole64(rng_next(&rng));
}

static const void *noise_for(uint64_t label, uint16_t dlid)
{
	return &noise[((label >> LABEL_LID_BITS) + label + dlid) % NOISE_OFFSETS];
}

static void stop_sending(struct traffic *traffic)
{
	traffic->tally.is_sending = false;
	node_timer_stop(traffic->ud.qp.port->node, &traffic->end);
}

static void next_message(struct traffic *traffic)
{
	traffic->bytes_left = traffic->plan.message_size;
	if (++traffic->turn < traffic->plan.target_count)
		return;
	traffic->turn = 0;
	if (++traffic->rounds == traffic->plan.message_count)
		stop_sending(traffic);
}

static bool send_packet(struct traffic *traffic)
{
	struct flow *flow = &traffic->flows[traffic->turn];
	unsigned size = (unsigned)CLAMP(traffic->bytes_left, TRAFFIC_SIZE_MIN, traffic->plan.mtu);
	uint8_t *payload = ud_send_begin(&traffic->ud, &flow->to, size);

	if (!payload)
		return false;

	uint64_t label = flow->packets_sent++ << LABEL_LID_BITS | traffic->ud.qp.port->settings.lid;
	be64_t wire_label = htobe64(label);

	memcpy(payload, &wire_label, sizeof(label));
	memcpy(payload + sizeof(label), noise_for(label, flow->to.lid), size - sizeof(label));
	ud_send_commit(&traffic->ud);
	traffic->tally.sent++;
	if (traffic->bytes_left > size)
		traffic->bytes_left -= size;
	else
		next_message(traffic);
	return true;
}

static void send_packets(struct qp *qp)
{
	struct traffic *traffic = owner_of(qp, struct traffic, ud.qp);

	while (traffic->tally.is_sending && send_packet(traffic))
		continue;
}

/* A gap is a loss, which the totals show. Only a step backwards is disorder. */
static void check_order(struct traffic *traffic, uint16_t slid, uint64_t number)
{
	if (unlikely(slid >= traffic->expected->len))
		g_array_set_size(traffic->expected, slid + 1u);

	uint64_t *expected = &g_array_index(traffic->expected, uint64_t, slid);

	if (unlikely(number < *expected))
		traffic->tally.reordered++;
	else
		*expected = number + 1;
}

static void check_payload(struct traffic *traffic, const struct frame *frame)
{
	uint16_t slid = be16toh(frame->lrh->slid);
	uint64_t label;

	if (unlikely(frame->payload_size < sizeof(label))) {
		traffic->tally.corrupt++;
		return;
	}
	memcpy(&label, frame->payload, sizeof(label));
	label = be64toh(label);
	if (unlikely((uint16_t)label != slid || memcmp(frame->payload + sizeof(label),
						       noise_for(label, be16toh(frame->lrh->dlid)),
						       frame->payload_size - sizeof(label)) != 0))
		traffic->tally.corrupt++;
	else
		check_order(traffic, slid, label >> LABEL_LID_BITS);
}

static enum drop receive_packet(struct qp *qp, const struct frame *frame)
{
	struct traffic *traffic = owner_of(qp, struct traffic, ud.qp);
	enum drop drop = ud_check(&traffic->ud, frame);

	if (unlikely(drop))
		return drop;
	traffic->tally.received++;
	traffic->tally.received_bytes += frame->payload_size;
	check_payload(traffic, frame);
	return DROP_NONE;
}

static void note_time(struct qp *qp)
{
	owner_of(qp, struct traffic, ud.qp)->tally.last_received_ps = node_now(qp->port->node);
}

static void time_is_up(struct timer *timer)
{
	stop_sending(owner_of(timer, struct traffic, end));
}

struct traffic *traffic_open(struct port *port)
{
	static const struct qp_ops ops = {
		.receive = receive_packet,
		.receive_done = note_time,
		.send = send_packets,
	};
	g_autofree struct traffic *traffic = g_new0(struct traffic, 1);

	if (!qp_open(&traffic->ud.qp, &ops, port, QP_ANY_NUMBER))
		return NULL;
	traffic->ud.qkey = TRAFFIC_QKEY;
	traffic->tally = TRAFFIC_TALLY_EMPTY;
	traffic->end.fire = time_is_up;
	traffic->expected = g_array_new(false, true, sizeof(uint64_t));
	return g_steal_pointer(&traffic);
}

void traffic_close(struct traffic *traffic)
{
	stop_sending(traffic);
	qp_close(&traffic->ud.qp);
	g_array_unref(traffic->expected);
	g_free(traffic->flows);
	g_free(traffic);
}

void traffic_use_partition(struct traffic *traffic, uint16_t pkey)
{
	struct qp *qp = &traffic->ud.qp;

	qp->pkey_index = port_pkey_index(qp->port, pkey);
}

struct traffic_target traffic_address(const struct traffic *traffic)
{
	return (struct traffic_target){ traffic->ud.qp.port->settings.lid, traffic->ud.qp.number };
}

void traffic_start(struct traffic *traffic, const struct traffic_plan *plan)
{
	struct node *node = traffic->ud.qp.port->node;

	assert(!traffic->flows && plan->target_count);
	traffic->flows = g_new0(struct flow, plan->target_count);
	for (unsigned i = 0; i < plan->target_count; i++)
		traffic->flows[i].to = (struct ud_address){
			.lid = plan->targets[i].lid,
			.sl = plan->sl,
			.qpn = plan->targets[i].qpn,
			.qkey = TRAFFIC_QKEY,
		};
	traffic->plan = *plan;
	traffic->plan.targets = NULL;
	traffic->bytes_left = plan->message_size;
	traffic->tally.is_sending = true;
	traffic->tally.started_ps = node_now(node);
	node_timer_start(node, &traffic->end, plan->duration_ps);
	qp_wait_turn(&traffic->ud.qp, plan->sl);
}

const struct traffic_tally *traffic_tally(const struct traffic *traffic)
{
	return &traffic->tally;
}

void traffic_tally_add(struct traffic_tally *sum, const struct traffic_tally *part)
{
	sum->sent += part->sent;
	sum->received += part->received;
	sum->corrupt += part->corrupt;
	sum->reordered += part->reordered;
	sum->received_bytes += part->received_bytes;
	sum->started_ps = MIN(sum->started_ps, part->started_ps);
	sum->last_received_ps = MAX(sum->last_received_ps, part->last_received_ps);
	sum->is_sending |= part->is_sending;
}
