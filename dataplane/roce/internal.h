/* What the RoCE port's own files share. */
#pragma once

#include "dataplane/adapter/sa_client.h"
#include "dataplane/roce/cutter.h"
#include "dataplane/roce/roce.h"
#include "dataplane/wire/cm.h"
#include "dataplane/wire/gid_ip.h"
#include "dataplane/wire/rocev2.h"

/* Another port, and the path to it. */
struct peer {
	struct roce *roce;
	union ib_gid gid;
	struct sa_query query;
	struct sa_destination path;
	bool is_usable, is_fresh;
	GQueue backlog; /* of GBytes: frames that wait for the path */
	TAILQ_ENTRY(peer) link;
};

struct peers {
	GHashTable *by_gid;
	TAILQ_HEAD(, peer) all;
	GQueue released; /* frames whose wait is over; they go before any new one */
	unsigned held;	 /* here and in backlogs */
};

struct bindings {
	GHashTable *by_key;
	TAILQ_HEAD(, binding) all; /* the least recently used first */
};

enum sender_state {
	SENDER_IDLE,
	SENDER_HAS_ROCE, /* which waits for the port */
	SENDER_HAS_IP,	 /* which waits for IPoIB */
};

/* The frame under way from the outside. */
struct roce_sender {
	bool outside_has_frames;
	enum sender_state state;
	struct timer resume;
	struct rocev2_packet packet;
	struct sa_destination path;
	bool peer_is_roce;
	struct cutter cutter;
	size_t size;
	uint8_t frame[ROCE_FRAME_MAX];
};

/* The frames that the outside has had no room for. */
struct delivery {
	GQueue frames; /* of GBytes */
	size_t bytes;
	struct timer patience; /* runs while credit is held back */
	bool is_stalled;
};

struct roce {
	struct qp qp;
	struct mad_client mad;
	struct port_watcher watcher;
	struct ipoib *ipoib;
	const struct roce_ops *ops;
	void *context;
	struct mac mac;

	uint64_t counters[ROCE_COUNTER_COUNT];
	struct peers peers;
	struct bindings bindings;
	struct delivery delivery;
	struct roce_sender sender;
};

static inline struct node *roce_node(const struct roce *roce)
{
	return roce->qp.port->node;
}

/* Whether an IPv6 address could be the GID of a port in this subnet. */
static inline bool roce_may_be_gid(const struct roce *roce, struct in6_addr ip)
{
	return be64toh(gid_of_ip(ip).prefix) == roce->qp.port->settings.gid_prefix;
}

void roce_sender_init(struct roce *roce);
void roce_sender_clear(struct roce *roce);
/* Asks for a turn if there is anything to send. */
void roce_sender_kick(struct roce *roce);
void roce_sender_take_turn(struct qp *qp);
/* IPoIB's pull(). */
size_t roce_sender_give_ip(void *context, uint8_t *frame);

/* The door for the sender's frame: sets the sender's state, holds the frame, or refuses it. */
enum roce_counter roce_outbound_accept(struct roce *roce, bool has_waited);
/* Sends the RoCEv2 packet under way as a native one. False if the port has no room. */
bool roce_outbound_send(struct roce *roce);

enum drop roce_inbound_receive(struct qp *qp, const struct frame *frame);
/* IPoIB's deliver(). */
bool roce_inbound_take_ip(void *context, const struct iovec *pieces, unsigned count);

void peers_init(struct roce *roce);
void peers_clear(struct roce *roce);
/* NULL if it must be asked for: the sender's frame then waits, and comes again if there is one. */
const struct sa_destination *peers_path(struct roce *roce, const union ib_gid *gid);
bool peers_can_hold(const struct roce *roce);
/* The oldest frame whose wait is over, or NULL. */
GBytes *peers_take_released(struct roce *roce);
/* Paths are looked up again when next used; until the answer, they serve if `keep_using`. */
void peers_reset(struct roce *roce, bool keep_using);

void bindings_init(struct roce *roce);
void bindings_clear(struct roce *roce);
/* Packets from that LID to the outside's queue pair `qpn` are to have these addresses. */
void bindings_note(struct roce *roce, uint16_t lid, uint32_t qpn, struct rocev2_addresses inward);
/* NULL if there are none. */
const struct rocev2_addresses *bindings_find(struct roce *roce, uint16_t lid, uint32_t qpn);

/* Each takes a message of connection management. */
void connection_to_native(const struct roce *roce, struct cm_datagram *mad,
			  const struct sa_destination *path);
void connection_to_roce(struct cm_datagram *mad, const struct rocev2_addresses *addresses);
/* The queue pair that its sender offers; IB_QPN_GSI if it offers none. */
uint32_t connection_offered_qpn(const struct cm_datagram *mad);
/* False unless it is a request to an IP address. */
bool connection_addresses(const struct cm_datagram *mad, struct rocev2_addresses *addresses);

/* Answers the sender's frame if it solicits a port's GID. True if IPoIB has no use for it. */
bool proxy_answer(struct roce *roce);

void delivery_init(struct roce *roce);
void delivery_clear(struct roce *roce);
/* To the outside, now or in its turn. False if it was dropped, and counted. */
bool delivery_add(struct roce *roce, const uint8_t *frame, size_t size);
