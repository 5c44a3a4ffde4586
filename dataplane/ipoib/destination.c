/* Packets wait for each destination apart, so that one without an answer delays no other. */
#include "dataplane/ipoib/internal.h"

enum {
	BACKLOG_BYTES_MAX = 512 << 10,
	/* For all destinations together, though each may always hold one packet. */
	HELD_BYTES_MAX = 8 << 20,
};

static size_t footprint(const struct segmenter *segmenter)
{
	return sizeof(struct held_packet) + segmenter->size;
}

void held_packet_free(struct ipoib *ipoib, struct held_packet *held)
{
	ipoib->sender.held_bytes -= footprint(&held->segmenter);
	g_free(held);
}

void destination_init(struct destination *destination, struct ipoib *ipoib,
		      void (*done)(struct sa_query *, enum sa_outcome,
				   const struct sa_destination *))
{
	*destination = (struct destination){ .ipoib = ipoib, .query.done = done };
	STAILQ_INIT(&destination->backlog);
}

enum ipoib_counter destination_hold(struct destination *destination,
				    const struct segmenter *segmenter)
{
	struct sender *sender = &destination->ipoib->sender;
	size_t size = footprint(segmenter);

	if (destination->backlog_bytes && (destination->backlog_bytes + size > BACKLOG_BYTES_MAX ||
					   sender->held_bytes + size > HELD_BYTES_MAX))
		return IPOIB_DROP_BACKLOG_FULL;

	struct held_packet *held = g_malloc(size);

	held->segmenter = *segmenter;
	held->segmenter.bytes = memcpy(held->bytes, segmenter->bytes, segmenter->size);
	STAILQ_INSERT_TAIL(&destination->backlog, held, link);
	destination->backlog_bytes += size;
	sender->held_bytes += size;
	return IPOIB_NO_DROP;
}

void destination_note_query(struct destination *destination, enum ipoib_counter counter)
{
	destination->ipoib->counters[counter]++;
	destination->asked_bytes = destination->backlog_bytes;
}

void destination_open(struct destination *destination, const struct sa_destination *answer,
		      uint32_t qpn)
{
	struct held_packet *held;

	destination->is_usable = true;
	destination->address = (struct ud_address){
		.lid = answer->lid,
		.sl = answer->sl,
		.qpn = qpn,
		/* A path within the subnet needs no GRH. */
		.global = qpn == IB_QPN_MULTICAST || answer->hop_limit > 1,
		.traffic_class = answer->traffic_class,
		.hop_limit = answer->hop_limit,
		.flow_label = answer->flow_label,
		.gid = answer->gid,
	};
	STAILQ_FOREACH(held, &destination->backlog, link)
		held->to = destination->address;
	STAILQ_CONCAT(&destination->ipoib->sender.released, &destination->backlog);
	destination->backlog_bytes = destination->asked_bytes = 0;
	sender_kick(destination->ipoib);
}

void destination_fail(struct destination *destination, enum ipoib_counter drop)
{
	destination->is_usable = false;
	while (destination->asked_bytes) {
		struct held_packet *held = STAILQ_FIRST(&destination->backlog);

		STAILQ_REMOVE_HEAD(&destination->backlog, link);
		destination->asked_bytes -= footprint(&held->segmenter);
		destination->backlog_bytes -= footprint(&held->segmenter);
		destination->ipoib->counters[drop]++;
		held_packet_free(destination->ipoib, held);
	}
}

void destination_close(struct destination *destination)
{
	sa_cancel(&destination->query);
	destination->asked_bytes = destination->backlog_bytes;
	destination_fail(destination, IPOIB_DROP_LINK_RESET);
}
