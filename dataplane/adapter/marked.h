/* What an adapter does about a packet's marks. It answers a FECN with a BECN, and heeds a BECN. */
#pragma once

#include "dataplane/adapter/qp.h"
#include "dataplane/wire/datagram.h"

/* In place of the queue pair's receive(), for a packet with any of PKT_BTH_MARKS. */
enum drop marked_receive(struct qp *qp, const struct frame *frame, const struct pkt *pkt);

/* Spaces out the BECNs of a flow, whose own `next_ps` starts at 0. True if one may go now. */
bool marked_becn_is_due(const struct port *port, ps_t *next_ps);
/* Sends a congestion notification packet (CNP), unless the port has no room for it now. */
void marked_notify(struct qp *qp, const struct ud_address *source);
