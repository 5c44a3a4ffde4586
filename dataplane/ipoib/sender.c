/* Turns at sending. A frame is pulled only when the one before it is wholly in the port's hands. */
#include "dataplane/ipoib/internal.h"

enum {
	/* Frames that are dropped or held use no credit, so credit alone does not end a turn. */
	FRAMES_PER_TURN = 256,
	OWN_FRAMES_MAX = 1024,
};

#define RESUME_PS PS_PER_US

/* False if the port has no room for the rest. */
static bool send_packet(struct ipoib *ipoib)
{
	struct sender *sender = &ipoib->sender;

	if (ipoib_is_plain(ipoib))
		return plain_send_packet(ipoib);
	sender->to.qkey = ipoib->ud.qkey;
	while (sender->is_busy) {
		unsigned size = IPOIB_HEADER_SIZE + segmenter_next_size(&sender->segmenter);
		uint8_t *payload = ud_send_begin(&ipoib->ud, &sender->to, size);

		if (!payload)
			return false;
		*(struct ipoib_header *)payload =
			(struct ipoib_header){ sender->segmenter.type, 0 };
		sender->is_busy = segmenter_write(&sender->segmenter, payload + IPOIB_HEADER_SIZE);
		ud_send_commit(&ipoib->ud);
		ipoib->counters[IPOIB_XMIT_PACKETS]++;
		ipoib->counters[IPOIB_XMIT_BYTES] += size;
	}
	if (unlikely(sender->held)) {
		held_packet_free(ipoib, sender->held);
		sender->held = NULL;
	}
	return true;
}

static void take_released(struct sender *sender)
{
	sender->held = STAILQ_FIRST(&sender->released);
	STAILQ_REMOVE_HEAD(&sender->released, link);
	sender->segmenter = sender->held->segmenter;
	sender->to = sender->held->to;
	sender->is_busy = true;
}

static void pull_frame(struct ipoib *ipoib)
{
	struct sender *sender = &ipoib->sender;
	size_t size = ipoib->ops->pull(ipoib->context, sender->frame);

	if (!size) {
		sender->outside_has_frames = false;
		return;
	}

	enum ipoib_counter drop = outbound_accept(ipoib, sender->frame, size);

	ipoib->counters[IPOIB_XMIT_FRAMES]++;
	if (unlikely(drop))
		ipoib->counters[drop]++;
}

static void take_own_frame(struct ipoib *ipoib)
{
	g_autoptr(GByteArray) frame = g_queue_pop_head(&ipoib->sender.own_frames);
	/* Translation copies it, so it need not last. */
	enum ipoib_counter drop = outbound_accept(ipoib, frame->data, frame->len);

	if (drop)
		ipoib->counters[drop]++;
}

static bool may_pull(const struct ipoib *ipoib)
{
	return ipoib->sender.outside_has_frames &&
	       (ipoib_is_plain(ipoib) ? ipoib->is_ready : groups_can_broadcast(ipoib));
}

void sender_take_turn(struct qp *qp)
{
	struct ipoib *ipoib = ipoib_of_qp(qp);
	struct sender *sender = &ipoib->sender;

	for (unsigned frames = 0; send_packet(ipoib); frames++) {
		if (unlikely(frames == FRAMES_PER_TURN)) {
			node_timer_start(ipoib_node(ipoib), &sender->resume, RESUME_PS);
			return;
		}
		if (unlikely(!STAILQ_EMPTY(&sender->released)))
			take_released(sender);
		else if (unlikely(sender->own_frames.length))
			take_own_frame(ipoib);
		else if (may_pull(ipoib))
			pull_frame(ipoib);
		else
			return;
	}
}

/* A packet under way already has its place in line. */
void sender_kick(struct ipoib *ipoib)
{
	const struct sender *sender = &ipoib->sender;

	if (!sender->is_busy &&
	    (may_pull(ipoib) || sender->own_frames.length || !STAILQ_EMPTY(&sender->released)))
		qp_wait_turn(&ipoib->ud.qp, ipoib->groups.broadcast.sl);
}

void sender_add_own(struct ipoib *ipoib, const struct outside_header *header, const void *bytes,
		    size_t size)
{
	if (!groups_can_broadcast(ipoib)) {
		ipoib->counters[IPOIB_DROP_NO_GROUP]++;
		return;
	}
	if (ipoib->sender.own_frames.length == OWN_FRAMES_MAX) {
		ipoib->counters[IPOIB_DROP_BACKLOG_FULL]++;
		return;
	}

	GByteArray *frame = g_byte_array_new();

	g_byte_array_append(frame, (const uint8_t *)header, sizeof(*header));
	g_byte_array_append(frame, bytes, (unsigned)size);
	g_queue_push_tail(&ipoib->sender.own_frames, frame);
	sender_kick(ipoib);
}

static void resume(struct timer *timer)
{
	sender_kick(owner_of(timer, struct ipoib, sender.resume));
}

void ipoib_wake(struct ipoib *ipoib)
{
	ipoib->sender.outside_has_frames = true;
	sender_kick(ipoib);
}

void sender_init(struct ipoib *ipoib)
{
	STAILQ_INIT(&ipoib->sender.released);
	ipoib->sender.resume.fire = resume;
	ipoib->sender.frame = g_malloc(IPOIB_FRAME_MAX);
}

void sender_clear(struct ipoib *ipoib)
{
	struct sender *sender = &ipoib->sender;

	node_timer_stop(ipoib_node(ipoib), &sender->resume);
	g_free(sender->held);
	while (!STAILQ_EMPTY(&sender->released)) {
		take_released(sender);
		g_free(sender->held);
	}
	g_queue_clear_full(&sender->own_frames, (GDestroyNotify)g_byte_array_unref);
	g_free(sender->frame);
}
