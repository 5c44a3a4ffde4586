/* What the translator's own files share. */
#pragma once

#include "dataplane/adapter/sa_client.h"
#include "dataplane/ipoib/coalesce.h"
#include "dataplane/ipoib/ipoib.h"
#include "dataplane/ipoib/listeners.h"
#include "dataplane/ipoib/segment.h"

/* A copy of a packet that had to wait for its destination. */
struct held_packet {
	STAILQ_ENTRY(held_packet) link;
	struct ud_address to; /* once it is known */
	struct segmenter segmenter;
	uint8_t bytes[];
};

STAILQ_HEAD(held_packets, held_packet);

/* A neighbour or a group: somewhere that the administrator must be asked the way to. */
struct destination {
	struct ipoib *ipoib;
	struct sa_query query;
	bool is_usable;
	struct ud_address address;
	struct held_packets backlog;
	size_t backlog_bytes;
	size_t asked_bytes; /* how much of the backlog is older than the query */
};

enum {
	/* Broadcast, all hosts, all nodes, and two solicited-node groups. */
	PINNED_GROUPS_MAX = 5
};

struct groups {
	GHashTable *by_key;
	TAILQ_HEAD(, group) all;
	TAILQ_HEAD(, group) sent_to; /* the least recently used first */
	unsigned sent_to_count;
	struct group *pinned[PINNED_GROUPS_MAX];
	unsigned pinned_count;
	struct sa_destination broadcast; /* as last joined */
};

struct neighbors {
	GHashTable *by_mac, *by_lid;
};

struct sender {
	bool outside_has_frames;
	GQueue own_frames; /* of GByteArray; they go before the outside's */
	/* The packet under way, whose bytes are in `frame`, `translated` or `held`. */
	bool is_busy;
	struct segmenter segmenter;
	struct ud_address to;
	struct held_packet *held;
	/* Packets whose wait is over. They go before any new frame. */
	struct held_packets released;
	size_t held_bytes;
	struct timer resume;
	uint8_t *frame;
	uint8_t translated[IPOIB_MTU_MAX];
};

struct ipoib {
	struct ud_qp ud;
	struct mad_client mad;
	struct port_watcher watcher;
	struct ipoib_config config;
	const struct ipoib_ops *ops;
	void *context;

	struct mac mac;
	struct ipoib_address address;
	uint16_t pkey;
	unsigned mtu;
	bool is_ready;

	uint64_t counters[IPOIB_COUNTER_COUNT];
	struct groups groups;
	struct neighbors neighbors;
	GHashTable *bindings; /* by IP address, for lookups */
	GHashTable *sought;   /* NULL, or a set of stations; see plain.c */
	struct listeners listeners;
	struct coalescer coalescer;
	struct sender sender;
};

static inline struct ipoib *ipoib_of_qp(struct qp *qp)
{
	return owner_of(qp, struct ipoib, ud.qp);
}

static inline struct node *ipoib_node(const struct ipoib *ipoib)
{
	return ipoib->ud.qp.port->node;
}

static inline bool ipoib_is_plain(const struct ipoib *ipoib)
{
	return port_is_ethernet(ipoib->ud.qp.port);
}

/* Takes up what the groups now say, and tells the outside of any change. */
void ipoib_update_link(struct ipoib *ipoib);

void destination_init(struct destination *destination, struct ipoib *ipoib,
		      void (*done)(struct sa_query *, enum sa_outcome,
				   const struct sa_destination *));
/* Copies a packet into the backlog, or returns why not. */
enum ipoib_counter destination_hold(struct destination *destination,
				    const struct segmenter *segmenter);
/* Call it with each query. */
void destination_note_query(struct destination *destination, enum ipoib_counter counter);
/* Makes it usable, and releases its backlog. */
void destination_open(struct destination *destination, const struct sa_destination *answer,
		      uint32_t qpn);
/* Makes it unusable, and drops what came before the query: the answer may differ for the rest. */
void destination_fail(struct destination *destination, enum ipoib_counter drop);
/* Makes it unusable, cancels the query and drops the whole backlog. */
void destination_close(struct destination *destination);
void held_packet_free(struct ipoib *ipoib, struct held_packet *held);

void neighbors_init(struct ipoib *ipoib);
void neighbors_clear(struct ipoib *ipoib);
/* Notes an address. `frame` is one that its owner may have sent, or NULL. False if full. */
bool neighbors_learn(struct ipoib *ipoib, const struct ipoib_address *address,
		     const struct frame *frame);
struct mac neighbors_sender_of(const struct ipoib *ipoib, const struct frame *frame);
/* NULL for an unknown MAC. Follow it with neighbors_ask(), once the packet has its place. */
struct destination *neighbors_destination(struct ipoib *ipoib, struct mac mac);
void neighbors_ask(struct destination *destination);
/* Paths are looked up again when next used; until the answer, they serve if `keep_using`. */
void neighbors_reset(struct ipoib *ipoib, bool keep_using);

void lookups_init(struct ipoib *ipoib);
void lookups_clear(struct ipoib *ipoib);
void lookups_hear(struct ipoib *ipoib, const struct in6_addr *ip, struct mac mac);

void speaker_ask(struct ipoib *ipoib, const struct in6_addr *ip);
/* ARP or neighbour discovery from the fabric, checked and translated. */
void speaker_hear(struct ipoib *ipoib, const struct outside_header *header, const void *bytes,
		  size_t size);

void groups_init(struct ipoib *ipoib, const struct ipoib_config *config);
void groups_clear(struct ipoib *ipoib);
void groups_listen(struct ipoib *ipoib, const struct in6_addr *ip, bool listens);
/* Follow it with groups_ask(), once the packet has its place. */
struct destination *groups_destination(struct ipoib *ipoib, const struct in6_addr *ip);
void groups_ask(struct destination *destination);
/* Every group is joined again once the port is active; until then, they serve if `keep_using`. */
void groups_reset(struct ipoib *ipoib, bool keep_using);
bool groups_can_broadcast(const struct ipoib *ipoib);
bool groups_are_ready(const struct ipoib *ipoib);

void sender_init(struct ipoib *ipoib);
void sender_clear(struct ipoib *ipoib);
/* Asks for a turn if there is anything to send. */
void sender_kick(struct ipoib *ipoib);
/* A frame of the interface's own. It is dropped if the link is down, or too many wait. */
void sender_add_own(struct ipoib *ipoib, const struct outside_header *header, const void *bytes,
		    size_t size);
void sender_take_turn(struct qp *qp);

/* The door for frames from the outside: makes one the packet under way, holds it, or refuses it. */
enum ipoib_counter outbound_accept(struct ipoib *ipoib, const uint8_t *frame, size_t size);

void inbound_init(struct ipoib *ipoib);
enum drop inbound_receive(struct qp *qp, const struct frame *frame);
void inbound_receive_done(struct qp *qp);

/* On Ethernet, these take the place of groups, neighbours and translation. */
unsigned plain_mtu(const struct ipoib *ipoib);
/* `size` is of what follows the header. */
enum ipoib_counter plain_accept(struct ipoib *ipoib, const struct outside_header *header,
				size_t size);
/* False if the port has no room for the rest of the packet under way. */
bool plain_send_packet(struct ipoib *ipoib);
void plain_receive(struct qp *qp, const struct pkt *pkt);
