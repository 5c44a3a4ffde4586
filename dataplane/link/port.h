/* A port's link layer: state, credit flow control, and the queues in front of the wire. */
#pragma once

#include <limits.h>
#include <sys/queue.h>

#include "dataplane/base/timer.h"
#include "dataplane/link/arbiter.h"
#include "dataplane/link/counters.h"
#include "dataplane/link/lane.h"
#include "dataplane/link/training.h"
#include "dataplane/wire/ethernet.h"

struct driver;

/* The values are PortInfo's. */
enum __attribute__((packed)) port_state {
	PORT_DOWN = 1,
	PORT_INIT,  /* only VL15 passes */
	PORT_ARMED, /* data may come in, and the first packet of it activates the port */
	PORT_ACTIVE,
};

enum port_event {
	PORT_EVENT_STATE = 1 << 0,
	PORT_EVENT_LID = 1 << 1,
	PORT_EVENT_MANAGER = 1 << 2, /* the subnet manager's LID or SL */
	PORT_EVENT_PKEYS = 1 << 3,
	PORT_EVENT_REREGISTER = 1 << 4,
};

enum {
	PORT_DATA_VLS = 8,
	PORT_LANES = PORT_DATA_VLS + 1, /* the last is VL15 */
	PORT_PKEYS = 32,
};

/* What the subnet manager sets, and packets obey. */
struct port_settings {
	uint16_t lid, sm_lid;
	uint8_t lmc, sm_sl;
	uint8_t data_vls;
	bool enforce_pkeys_in, enforce_pkeys_out;
	uint8_t vl_stall_count; /* expiries in a row that stall a VL; 0 for never */
	bool is_ethernet;	/* by ethernet_port_set_up(), and not by any manager */
	unsigned neighbor_mtu;
	uint64_t gid_prefix;
	ps_t hoq_life_ps, switch_life_ps; /* set by port_set_lifetimes() */
	uint16_t pkeys[PORT_PKEYS];
};

/*
 * A large fabric's ports do not fit in any cache, so a packet touches few cache lines of one: the
 * first two, its lane's, and the first of the counters. Add new members at the end.
 */
struct port {
	struct node *node;
	void *driver_state;
	TAILQ_ENTRY(port) ready_link;
	struct fault_stage *faults; /* see fault.h */
	uint64_t sl_to_vl;	    /* four bits for each SL; see port_vl_of() */
	uint8_t number;
	enum port_state state;
	bool is_ready; /* on the driver's list */
	bool has_senders;
	bool has_management; /* packets queued on VL15 */
	bool maps_by_input;
	/* Sets of data VLs. */
	uint8_t queued_vls, credit_due_vls, withheld_vls, waiting_vls;
	uint8_t stalled_vls; /* on which a fault grants no credit */
	uint8_t jammed_vls;  /* of which a fault delays all that it has room for */
	/* From granting credit until a packet that uses it can be here, if the driver knows. */
	uint32_t credit_loop_ps;

	struct hold hold; /* of the unicast packets that came in here */
	struct leaving {
		struct hold *hold;
		uint16_t blocks;
		uint8_t vl;
	} leaving;		     /* see port_begin_sending() */
	ps_t waiting_since_ps;	     /* for credit; PS_NEVER while not */
	struct lifetimes *lifetimes; /* see lifetime.h */
	struct port_settings settings;

	uint64_t guid;
	struct link_traits cable, link; /* the most that it could be, and what it last trained to */
	struct link_limits limits;	/* for the next training */

	_Alignas(CACHE_LINE) struct port_counters counters;
	struct arbiter arbiter;
	_Alignas(CACHE_LINE) struct lane lanes[PORT_LANES];
	uint64_t *sl_to_vl_by_input;	/* in place of `sl_to_vl`, if `maps_by_input` */
	struct ethernet_port *ethernet; /* NULL on InfiniBand */
	struct drop_note *drop_notes;	/* by enum drop; NULL until there is one */
};

static inline unsigned lane_index(unsigned vl)
{
	return vl == IB_VL_MANAGEMENT ? PORT_DATA_VLS : vl;
}

static inline unsigned lane_vl(unsigned index)
{
	return index == PORT_DATA_VLS ? IB_VL_MANAGEMENT : index;
}

static inline bool port_is_ethernet(const struct port *port)
{
	return unlikely(port->settings.is_ethernet);
}

/* For how many bytes more than its size a packet keeps the wire. */
static inline unsigned port_wire_overhead(const struct port *port)
{
	return port_is_ethernet(port) ? ETHERNET_WIRE_OVERHEAD : 0;
}

/* For the driver. */

void port_link_up(struct port *port, struct link_traits link);
/* Harmless if it is down already. */
void port_link_down(struct port *port);
/* Takes a port off the driver's list, to be asked for packets and credit; NULL if none is on it. */
struct port *port_next_ready(struct driver *driver);
/* Takes over packets from the cable. */
void port_receive(struct port *port, const struct pkt *pkts, unsigned count);
/*
 * Hands over up to `limit` packets for the cable, and no more once they reach `byte_limit`. When a
 * limit stops it, ask again as soon as the cable has room.
 */
unsigned port_transmit(struct port *port, struct pkt *pkts, unsigned limit, size_t byte_limit);
/*
 * The same for one packet, on a cable that takes its time: it keeps its place in its input buffer
 * until port_end_sending() says that its last byte has left.
 */
bool port_begin_sending(struct port *port, struct pkt *pkt);
void port_end_sending(struct port *port);

static inline bool port_has_output(const struct port *port)
{
	return port->queued_vls || port->has_senders || port->has_management;
}

/* Whether any packet waits for credit. */
bool port_wants_credit(const struct port *port);
/* The next flow-control packet to send, if one is due. */
bool port_next_flow_control(struct port *port, struct flow_control *update);
/* A flow-control packet that came in order with the data, so that it also makes up for losses. */
void port_receive_flow_control(struct port *port, struct flow_control update);
/* Only its FCCL, which may overtake data. */
void port_receive_credit(struct port *port, unsigned vl, uint16_t fccl);
/* Makes a flow-control packet due, as a cable must after losing a packet. */
void port_announce(struct port *port, unsigned vl);

/* For the node. */

void port_init(struct port *port, struct node *node, unsigned number);
void port_clear(struct port *port);
void port_set_state(struct port *port, enum port_state state);
/* Tells the node, and so its clients, of a set of enum port_event. */
void port_notify(struct port *port, unsigned events);
void port_wake(struct port *port);
/* PS_NEVER lifts a limit. */
void port_set_lifetimes(struct port *port, ps_t hoq_life_ps, ps_t switch_life_ps);

#define PORT_ALL_INPUTS UINT_MAX

/* The VL on which an SL from `input` leaves by `port`. An adapter's only input is 0. */
static inline unsigned port_vl_of(const struct port *port, unsigned input, unsigned sl)
{
	uint64_t table =
		unlikely(port->maps_by_input) ? port->sl_to_vl_by_input[input] : port->sl_to_vl;

	return table >> 4 * sl & 0xf;
}

/* `input` may be PORT_ALL_INPUTS. */
void port_map_sl(struct port *port, unsigned input, unsigned sl, unsigned vl);

/* Why a packet may not leave by `port` on `vl`, if anything. It changes nothing. */
enum drop port_check_output(const struct port *port, unsigned vl, const struct pkt *pkt);
/* Queues packets of one size that passed port_check_output(). They keep `hold` until they leave. */
void port_enqueue(struct port *port, unsigned vl, const struct pkt *pkts, unsigned count,
		  struct hold *hold);
/* Credits back the buffer of received packets that the node consumed, or dropped, unqueued. */
void port_free_buffer(struct port *port, const struct pkt *pkts, unsigned count);
/* Counts packets like `pkt` as dropped at this port. */
void port_count_drop(struct port *port, const struct pkt *pkt, unsigned count, enum drop drop);
/* The same, and releases them. */
void port_drop(struct port *port, const struct pkt *pkts, unsigned count, enum drop drop);
void port_discard_all(struct port *port);

/* Stops granting credit on a set of VLs, like a receiver that has hung; 0 resumes. */
void port_withhold_credit(struct port *port, unsigned vls);

/* Brings `xmit_wait_ps` up to now. */
struct port_counters *port_counters(struct port *port);

bool port_has_pkey(const struct port *port, uint16_t pkey);
/* Of the entry for that partition, whatever the membership bits; 0 if there is none. */
uint16_t port_pkey_index(const struct port *port, uint16_t pkey);

/* The port's entry for that partition, with its own membership bit; 0 if it has none. */
static inline uint16_t port_own_pkey(const struct port *port, uint16_t pkey)
{
	uint16_t entry = port->settings.pkeys[port_pkey_index(port, pkey)];

	return pkeys_match(entry, pkey | IB_PKEY_FULL_MEMBER) ? entry : 0;
}

static inline bool port_has_lid(const struct port *port, uint16_t lid)
{
	return port->settings.lid && !((lid ^ port->settings.lid) >> port->settings.lmc);
}

static inline bool port_fits_mtu(const struct port *port, const struct pkt *pkt)
{
	return pkt->size <= port->settings.neighbor_mtu + IB_MTU_ALLOWANCE;
}

static inline union ib_gid port_gid(const struct port *port)
{
	return (union ib_gid){ .prefix = htobe64(port->settings.gid_prefix),
			       .guid = htobe64(port->guid) };
}
