/* What the adapter's own files share. */
#pragma once

#include "dataplane/adapter/qp.h"

/* The low bits of a queue pair's number are its slot in the adapter's table. */
enum {
	QP_SLOT_BITS = 16,
	QP_SLOT_COUNT = 1 << QP_SLOT_BITS,
};

struct attachment {
	union ib_gid mgid;
	struct qp *qp;
};

/* NULL if that port has no such queue pair. */
struct qp *qp_find(const struct adapter_port *end, uint32_t number);

/* Hands packets to their queue pairs, and releases them. */
void receive_deliver(struct adapter_port *end, const struct pkt *pkts, unsigned count);

void send_init(struct adapter_port *end);
void send_clear(struct adapter_port *end);
/* Gives waiting queue pairs their turns, while the port has room. */
void send_refill(struct port *port);
void send_leave_line(struct qp *qp);

void adapter_scout(struct scout *scout, const struct port *port, const struct pkt *pkt);
