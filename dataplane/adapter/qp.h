/* What queue pairs of every service share: a number, a port, and turns at sending. */
#pragma once

#include "dataplane/adapter/adapter.h"
#include "dataplane/wire/frame.h"

struct qp_ops {
	/* A packet whose ICRC and P_Key are good. Its bytes last until receive_done() returns. */
	enum drop (*receive)(struct qp *qp, const struct frame *frame);
	/* Optional: in its place, for a packet with any of PKT_BTH_MARKS; see marked.h. */
	enum drop (*receive_marked)(struct qp *qp, const struct frame *frame,
				    const struct pkt *pkt);
	/* Optional: no more packets follow at once. */
	void (*receive_done)(struct qp *qp);
	/* Its turn has come, after qp_send_begin() refused or qp_wait_turn(). */
	void (*send)(struct qp *qp);
	/* Optional: scouts for receive() of `pkt` or, if that is NULL, for send(). */
	void (*scout)(struct scout *scout, const struct qp *qp, const struct pkt *pkt);
	/* Only of an Ethernet port's interface; see ethernet/roce.h. */
	void (*receive_frame)(struct qp *qp, const struct pkt *pkt);
};

struct qp {
	const struct qp_ops *ops;
	struct port *port;
	uint32_t number;
	uint16_t pkey_index;
	bool hears_own_multicast;
	bool takes_hollow; /* it reads no payload, so hollow packets are not filled in for it */

	struct qp_line *line; /* that it waits in */
	TAILQ_ENTRY(qp) line_link;

	struct limiter *limiter; /* see limiter.h for both */
	void *rate_state;
};

#define QP_ANY_NUMBER UINT32_MAX
/*
 * Stands for all the queue pairs of a transport outside the adapter. It gets the unicast packets
 * that no other has the number for, and QP1's connection management. Meanwhile, the adapter gives
 * out numbers from QP_OUTSIDE_LIMIT up.
 */
#define QP_OUTSIDE (UINT32_MAX - 1)
#define QP_OUTSIDE_LIMIT UINT32_C(0x800000)

/* An adaptive adapter keeps above that limit too, which tells its peers that it can reorder. */
static inline bool qp_number_is_native(uint32_t number)
{
	return number >= QP_OUTSIDE_LIMIT;
}

/* `number` is IB_QPN_SMI, IB_QPN_GSI or one of those two. False if it, or every one, is taken. */
bool qp_open(struct qp *qp, const struct qp_ops *ops, struct port *port, uint32_t number);
/* Not from within a receive() or receive_done() of any queue pair on the same port. */
void qp_close(struct qp *qp);

/* The one of its port's LIDs that it sends from, for an address with those bits. */
static inline uint16_t qp_source_lid(const struct qp *qp, unsigned path_bits)
{
	const struct port_settings *settings = &qp->port->settings;

	return (uint16_t)(settings->lid | lid_path_bits(path_bits, settings->lmc));
}

/* To another port of its adapter, with its multicast attachments. */
void qp_move(struct qp *qp, struct port *port);

void qp_attach(struct qp *qp, const union ib_gid *mgid);
void qp_detach(struct qp *qp, const union ib_gid *mgid);

/*
 * Packets are built straight into the buffers that cross the fabric, and only when the port has
 * credit for them. Fill in `size`, `dlid` and `sl`; this adds the rest. If it refuses, the queue
 * pair is in line, and send() is called when its turn comes.
 */
bool qp_send_begin(struct qp *qp, struct pkt *pkt);
/* Adds the ICRC and sends the packet. No other packet may be begun on the port in between. */
void qp_send_commit(struct qp *qp, const struct pkt *pkt);
/* Like qp_send_begin(), for a short answer that others wait on: it need not stand in line. */
bool qp_send_begin_urgent(struct qp *qp, struct pkt *pkt);
/* Has send() called soon, for packets of that SL. */
void qp_wait_turn(struct qp *qp, unsigned sl);

enum {
	QP_BURST_MAX = 64
};

/* Packets that are begun together, so that their payloads can be fetched together. */
struct qp_burst {
	unsigned count, blocks; /* both start at 0 */
	struct pkt pkts[QP_BURST_MAX];
};

/* Like qp_send_begin(), for a burst that is not full. */
bool qp_burst_add(struct qp *qp, struct qp_burst *burst, struct pkt *pkt);
/* Commits the first `count` packets, releases the rest, and leaves the burst empty. */
void qp_burst_commit(struct qp *qp, struct qp_burst *burst, unsigned count);
