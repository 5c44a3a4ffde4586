/* Turns at sending. A frame is pulled only when the one before it has left, or waits for a path. */
#include "dataplane/roce/internal.h"

enum {
	/* Frames that are dropped or held use no credit, so credit alone does not end a turn. */
	FRAMES_PER_TURN = 256
};

#define RESUME_PS PS_PER_US

static bool may_pull(const struct roce *roce)
{
	return roce->sender.outside_has_frames && peers_can_hold(roce);
}

static void accept_frame(struct roce *roce, bool has_waited)
{
	enum roce_counter drop = roce_outbound_accept(roce, has_waited);

	if (unlikely(drop))
		roce->counters[drop]++;
}

/* False if there is none. */
static bool take_frame(struct roce *roce)
{
	struct roce_sender *sender = &roce->sender;
	g_autoptr(GBytes) released = peers_take_released(roce);

	if (unlikely(released)) {
		const void *bytes = g_bytes_get_data(released, &sender->size);

		memcpy(sender->frame, bytes, sender->size);
		accept_frame(roce, true);
		return true;
	}
	if (!may_pull(roce))
		return false;
	sender->size = roce->ops->pull(roce->context, sender->frame);
	sender->outside_has_frames = sender->size != 0;
	if (sender->size)
		accept_frame(roce, false);
	return sender->outside_has_frames;
}

/* False if the frame under way has to wait. */
static bool finish_frame(struct roce *roce)
{
	struct roce_sender *sender = &roce->sender;

	if (sender->state == SENDER_HAS_IP)
		ipoib_wake(roce->ipoib);
	else if (sender->state == SENDER_HAS_ROCE && roce_outbound_send(roce))
		sender->state = SENDER_IDLE;
	return sender->state == SENDER_IDLE;
}

void roce_sender_take_turn(struct qp *qp)
{
	struct roce *roce = owner_of(qp, struct roce, qp);

	for (unsigned frames = 0; finish_frame(roce); frames++) {
		if (unlikely(frames == FRAMES_PER_TURN)) {
			node_timer_start(roce_node(roce), &roce->sender.resume, RESUME_PS);
			return;
		}
		if (!take_frame(roce))
			return;
	}
}

/* A frame under way already has its place in line. */
void roce_sender_kick(struct roce *roce)
{
	if (roce->sender.state == SENDER_IDLE && roce->qp.port->state == PORT_ACTIVE &&
	    (may_pull(roce) || roce->peers.released.length))
		qp_wait_turn(&roce->qp, roce->sender.path.sl);
}

size_t roce_sender_give_ip(void *context, uint8_t *frame)
{
	struct roce *roce = context;
	struct roce_sender *sender = &roce->sender;

	if (sender->state != SENDER_HAS_IP)
		return 0;

	struct cut cut = cutter_next(&sender->cutter, frame, ipoib_mtu(roce->ipoib));

	if (cut.is_last) {
		roce->counters[ROCE_IP_PACKETS_CUT] += cut.was_needed;
		sender->state = SENDER_IDLE;
		roce_sender_kick(roce);
	}
	return cut.size;
}

static void resume(struct timer *timer)
{
	roce_sender_kick(owner_of(timer, struct roce, sender.resume));
}

void roce_wake(struct roce *roce)
{
	roce->sender.outside_has_frames = true;
	roce_sender_kick(roce);
}

void roce_sender_init(struct roce *roce)
{
	roce->sender.resume.fire = resume;
}

void roce_sender_clear(struct roce *roce)
{
	node_timer_stop(roce_node(roce), &roce->sender.resume);
}
