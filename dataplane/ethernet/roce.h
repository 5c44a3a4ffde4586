/* An adapter's port on Ethernet: the same queue pairs, with RoCEv2's headers for the LRH. */
#pragma once

#include "dataplane/adapter/qp.h"
#include "dataplane/ethernet/port.h"
#include "dataplane/wire/datagram.h"

/*
 * Turns an address into RoCE's. One with a GID gets its station as its LID, and the priority of its
 * traffic class as its SL. One without gets the station's IPv4 address, and a class for its SL.
 */
void roce_complete_address(const struct port *port, struct ud_address *address);

/* The GID that a port of either link layer sends from. */
static inline union ib_gid roce_source_gid(const struct port *port, const struct ud_address *to)
{
	return unlikely(to->is_roce) ? port->ethernet->setup.gids[to->gid_index] : port_gid(port);
}

/* Adds the MACs to a frame that is about to leave, and the ICRC if the adapter has made it. */
void roce_seal(const struct qp *qp, const struct pkt *pkt);

/*
 * The SL in a datagram's completion, by the GRH that it was given. ConnectX adapters put the kind
 * of IP header there, and UCX drops what does not have it.
 */
uint8_t roce_datagram_sl(const struct ib_grh *grh);

/* marked_notify(). */
void roce_send_cnp(struct qp *qp, const struct ud_address *source);

/*
 * receive_deliver(). Queue pairs get a frame whose LRH stands in for the IP header, with stations
 * for LIDs; and for a datagram, a GRH as verbs show it. The port's `interface` gets all else, and
 * what an outside would, by receive_frame().
 */
void roce_deliver(struct adapter_port *end, const struct pkt *pkts, unsigned count);
