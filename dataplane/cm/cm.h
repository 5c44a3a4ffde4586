/*
 * An adapter's connection manager, on QP1 of each of its ports. It agrees on the terms of a
 * connection and never touches the queue pairs. No callback is made from within these calls.
 */
#pragma once

#include "dataplane/adapter/mad.h"
#include "dataplane/wire/cm.h"
#include "dataplane/wire/sa.h"

enum cm_state {
	CM_IDLE, /* rejected, timed out or over */
	CM_REQ_SENT,
	CM_REQ_RECEIVED,
	CM_REP_SENT,
	CM_REP_RECEIVED,
	CM_ESTABLISHED,
	CM_DREQ_SENT,
	CM_DREQ_RECEIVED,
	CM_TIMEWAIT,
	CM_SIDR_SENT,
	CM_SIDR_RECEIVED,
};

/* What one end says of its queue pair. A datagram service has only the first two. */
struct cm_terms {
	uint32_t qpn, qkey;
	uint32_t psn; /* the first that it expects to receive; the manager chooses ours */
	uint8_t responder_resources, initiator_depth;
	uint8_t retry_count;	 /* for both ends, and only in a request */
	uint8_t rnr_retry_count; /* for the other end */
	bool has_flow_control, has_srq;
};

/* Private data, which must fit its message. It arrives padded with zeros to the full size. */
struct cm_data {
	const void *bytes;
	size_t size;
};

/* How the peer is known in the manager's tables: a CA's GUID or a LID, and an id or a QPN. */
struct cm_key {
	uint64_t owner, number;
};

struct cm_connection {
	void *owner; /* for the events; NULL once released */

	/* For the owner to read. */
	enum cm_state state;
	enum cm_transport transport;
	uint64_t service_id;
	struct port *port;
	uint16_t pkey_index;
	struct ib_path_record path; /* from here to the peer */
	struct cm_terms local, remote;
	/* For our queue pair, as agreed so far. */
	uint8_t responder_resources, initiator_depth, retry_count, ack_timeout;

	/* The manager's own. */
	struct cm *cm;
	uint32_t id;
	struct cm_key remote_id, remote_qp;
	be64_t tid;
	bool wants_failover, is_acknowledged;
	struct mad_message sent;  /* what awaits an answer: ours, or a request on offer */
	ps_t timeout_ps, wait_ps; /* an MRA makes the present wait longer */
	unsigned retries, retries_left, offers;
	struct timer timer;
};

enum cm_event_type {
	CM_EVENT_REPLY, /* `remote` is known: call cm_confirm() or cm_reject() */
	CM_EVENT_ESTABLISHED,
	CM_EVENT_REJECTED,
	CM_EVENT_UNREACHABLE,
	/* In CM_DREQ_RECEIVED, cm_disconnect() sends the reply that the peer waits for. */
	CM_EVENT_DISCONNECTED,
	CM_EVENT_DISCONNECT_UNANSWERED,
	CM_EVENT_TIMEWAIT_EXIT, /* no packet for the queue pair can still be on its way */
	CM_EVENT_SIDR_REPLY,
};

struct cm_event {
	enum cm_event_type type;
	unsigned status; /* an enum cm_reason or cm_sidr_status, or any other that the peer gave */
	struct cm_data data;
};

enum cm_verdict {
	CM_TAKEN, /* `owner` has been set */
	CM_NO_SERVICE,
	CM_NO_SERVICE_YET, /* offered again for two seconds, before it is rejected */
	CM_REFUSED,
	CM_BUSY, /* no answer, so that the peer asks again */
};

struct cm_ops {
	/* A REQ or a SIDR_REQ. Once taken, it awaits cm_accept() or cm_reject(). */
	enum cm_verdict (*request)(void *context, struct cm_connection *connection,
				   struct cm_data data);
	/* It may release the connection. */
	void (*event)(void *owner, const struct cm_event *event);
};

struct cm_request {
	struct port *port;
	const struct ib_path_record *path;
	uint64_t service_id;
	enum cm_transport transport;
	struct cm_terms terms;
	struct cm_data data;
};

struct cm;

/* An adapter can have only one. */
struct cm *cm_create(struct adapter *adapter, const struct cm_ops *ops, void *context);
/* Frees every connection, without a word to its peer. */
void cm_destroy(struct cm *cm);
/* Including those that have been released but are not yet over. */
unsigned cm_connection_count(const struct cm *cm);

/* Sends a REQ, or for CM_UD a SIDR_REQ. */
struct cm_connection *cm_connect(struct cm *cm, const struct cm_request *request, void *owner);

/* Each returns false, and does nothing, in a state that does not allow it. */

/* Answers a request with a REP or a SIDR_REP. */
bool cm_accept(struct cm_connection *connection, const struct cm_terms *terms, struct cm_data data);
/* Answers a reply with an RTU. */
bool cm_confirm(struct cm_connection *connection);
/* Data has overtaken the RTU, so the connection is established without it. */
bool cm_establish(struct cm_connection *connection);
/* Any connection that is not yet established. A SIDR_REP has no room for the reason. */
bool cm_reject(struct cm_connection *connection, enum cm_reason reason, struct cm_data data);
/* Sends a DREQ, or the DREP to the peer's. */
bool cm_disconnect(struct cm_connection *connection);

/* The owner lets go. The manager rejects or disconnects it, sees that through, and frees it. */
void cm_release(struct cm_connection *connection);
