/* Frames on their way to the outside. When too many wait, the port stops granting credit. */
#include "dataplane/roce/internal.h"

enum {
	HOLD_BYTES = 256 << 10,
	/* Credit that is already granted brings in less than this. Only loopback ignores credit. */
	QUEUE_BYTES_MAX = 4 << 20,
	ALL_DATA_VLS = (1 << PORT_DATA_VLS) - 1,
};

/*
 * Held credit also stops the host's own management on data VLs, and spreads upstream. So it is
 * held no longer than OpenSM's head-of-queue lifetime, which the administrator's clients outlast.
 */
#define PATIENCE_PS PS_PER_S

static void hold_credit(struct roce *roce)
{
	if (timer_is_running(&roce->delivery.patience))
		return;
	roce->counters[ROCE_CREDIT_HOLDS]++;
	port_withhold_credit(roce->qp.port, ALL_DATA_VLS);
	node_timer_start(roce_node(roce), &roce->delivery.patience, PATIENCE_PS);
}

static void release_credit(struct roce *roce)
{
	if (!timer_is_running(&roce->delivery.patience))
		return;
	node_timer_stop(roce_node(roce), &roce->delivery.patience);
	port_withhold_credit(roce->qp.port, 0);
}

static void lose_patience(struct timer *timer)
{
	struct roce *roce = owner_of(timer, struct roce, delivery.patience);

	roce->delivery.is_stalled = true;
	port_withhold_credit(roce->qp.port, 0);
	node_log(
		roce_node(roce),
		"the RoCE side of port %u has stalled; its packets are dropped until it catches up",
		roce->qp.port->number);
}

bool delivery_add(struct roce *roce, const uint8_t *frame, size_t size)
{
	struct delivery *delivery = &roce->delivery;

	if (likely(!delivery->frames.length && roce->ops->deliver(roce->context, frame, size)))
		return true;
	if (delivery->is_stalled || delivery->bytes > QUEUE_BYTES_MAX) {
		roce->counters[ROCE_DROP_STALLED]++;
		return false;
	}
	g_queue_push_tail(&delivery->frames, g_bytes_new(frame, size));
	delivery->bytes += size;
	if (delivery->bytes > HOLD_BYTES)
		hold_credit(roce);
	return true;
}

static bool deliver_first(struct roce *roce)
{
	struct delivery *delivery = &roce->delivery;
	size_t size;
	const uint8_t *frame = g_bytes_get_data(g_queue_peek_head(&delivery->frames), &size);

	if (!roce->ops->deliver(roce->context, frame, size))
		return false;
	g_bytes_unref(g_queue_pop_head(&delivery->frames));
	delivery->bytes -= size;
	return true;
}

void roce_resume(struct roce *roce)
{
	struct delivery *delivery = &roce->delivery;

	while (delivery->frames.length && deliver_first(roce))
		continue;
	if (delivery->bytes <= HOLD_BYTES)
		release_credit(roce);
	if (!delivery->frames.length)
		delivery->is_stalled = false;
}

void delivery_init(struct roce *roce)
{
	roce->delivery.patience.fire = lose_patience;
}

void delivery_clear(struct roce *roce)
{
	release_credit(roce);
	g_queue_clear_full(&roce->delivery.frames, (GDestroyNotify)g_bytes_unref);
}
