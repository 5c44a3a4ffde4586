/* What the connection manager's own files share. */
#pragma once

#include "dataplane/base/rng.h"
#include "dataplane/cm/cm.h"

/* Linux's values. The times are codes. */
enum {
	CM_RESPONSE_TIMEOUT = 20, /* 4.3 s */
	CM_SERVICE_TIMEOUT = 24,  /* 69 s, asked for by an MRA */
	CM_ACK_DELAY = 15,	  /* 134 ms */
	CM_RETRIES = 15,
};

#define CM_NO_DATA ((struct cm_data){ 0 })

struct cm_port {
	struct cm *cm;
	struct mad_client client;
};

struct cm {
	struct node *node;
	const struct cm_ops *ops;
	void *context;
	struct cm_port *ports; /* by number */
	struct rng rng;
	GHashTable *by_id;
	/* By struct cm_key. They tell duplicates, stale connections, and duplicate SIDR_REQs. */
	GHashTable *by_remote_id, *by_remote_qp, *by_sidr_id;
};

/* A message that has come in. */
struct cm_arrival {
	struct cm *cm;
	struct port *port;
	const struct mad_message *envelope;
	const union cm_message *message;
};

static inline ps_t cm_time_ps(unsigned code)
{
	return 4096 * PS_PER_NS << code;
}

static inline void cm_copy_data(uint8_t *field, size_t size, struct cm_data data)
{
	assert(data.size <= size);
	if (data.size)
		memcpy(field, data.bytes, data.size);
}

/* connection.c */
struct cm_connection *cm_connection_create(struct cm *cm, struct port *port, enum cm_state state);
/* The connection that a message's ids name, or NULL. */
struct cm_connection *cm_find(const struct cm_arrival *arrival);
/* Our own REQ or SIDR_REQ with that id, if it still awaits its answer. */
struct cm_connection *cm_find_asking(const struct cm *cm, be32_t id, enum cm_state state);
void cm_set_terms(struct cm_connection *connection, const struct cm_terms *terms);
/* Neither the id nor the queue pair may be listed yet. */
void cm_set_peer(struct cm_connection *connection, uint64_t ca_guid, be32_t id,
		 const struct cm_terms *terms);
void cm_begin_transaction(struct cm_connection *connection);
/* Starts a message to the peer, with both ids. */
union cm_message *cm_compose(const struct cm_connection *connection, struct mad_message *envelope,
			     uint16_t attribute);
void cm_send(const struct cm_connection *connection, const struct mad_message *envelope);
/* Sends `sent`, and again after each timeout, until the state changes. */
void cm_send_until_answered(struct cm_connection *connection, enum cm_state state);
void cm_wait(struct cm_connection *connection, ps_t timeout_ps);
/* Starts an answer to whoever sent a message, with that message's ids turned round. */
union cm_message *cm_compose_answer(const struct cm_arrival *arrival, struct mad_message *envelope,
				    uint16_t attribute);
void cm_send_answer(const struct cm_arrival *arrival, const struct mad_message *envelope);
void cm_enter(struct cm_connection *connection, enum cm_state state);
/* The last thing to do with a connection, which may be gone afterwards. */
void cm_report(struct cm_connection *connection, struct cm_event event);

/* path.c */
/* The code of a round trip and the peer's delay in acknowledging. */
uint8_t cm_ack_timeout(unsigned ack_delay, unsigned packet_life);
unsigned cm_packet_life(const struct ib_path_record *path);
void cm_set_path(struct cm_connection *connection, const struct ib_path_record *path);
struct ud_address cm_peer_address(const struct cm_connection *connection);
struct cm_req_path cm_path_for_req(const struct ib_path_record *path);
/* Each is the way back to the sender. */
struct ib_path_record cm_path_from_req(const struct cm_arrival *arrival);
struct ib_path_record cm_path_from_sidr_req(const struct cm_arrival *arrival);

/* active.c */
void cm_receive_rep(const struct cm_arrival *arrival);

/* passive.c */
void cm_receive_req(const struct cm_arrival *arrival);
void cm_receive_rtu(const struct cm_arrival *arrival);
/* Hands the request in `sent` to the consumer, and acts on the verdict. */
void cm_offer(struct cm_connection *connection);

/* reject.c */
void cm_answer_with_rej(const struct cm_arrival *arrival, enum cm_subject subject,
			enum cm_reason reason);
void cm_answer_with_mra(const struct cm_arrival *arrival, const struct cm_connection *connection,
			enum cm_subject subject);
/* If the peer's queue pair is in another connection, rejects the message and ends that one. */
bool cm_refuse_if_stale(const struct cm_arrival *arrival, enum cm_subject subject,
			const struct cm_key *remote_qp);
void cm_receive_mra(const struct cm_arrival *arrival);
void cm_receive_rej(const struct cm_arrival *arrival);

/* disconnect.c */
void cm_receive_dreq(const struct cm_arrival *arrival);
void cm_receive_drep(const struct cm_arrival *arrival);

/* sidr.c */
void cm_send_sidr_req(struct cm_connection *connection, struct cm_data data);
void cm_send_sidr_rep(struct cm_connection *connection, enum cm_sidr_status status,
		      struct cm_data data);
void cm_receive_sidr_req(const struct cm_arrival *arrival);
void cm_receive_sidr_rep(const struct cm_arrival *arrival);
