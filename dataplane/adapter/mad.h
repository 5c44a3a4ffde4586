/*
 * The MAD service of an adapter port. It owns QP0 and QP1, runs the port's agents, and shares the
 * rest among its clients. No callback is ever made from within one of these calls.
 */
#pragma once

#include "dataplane/adapter/ud.h"
#include "dataplane/wire/rmpp.h"

enum {
	/* How many messages from mad_send() may wait for each of the two queue pairs. */
	MAD_BACKLOG_MAX = 1024,
	MAD_BODY_MAX = 1 << 28,
};

struct mad_message {
	/* Whom it is for, or how to answer it. A purely directed route has the permissive LID. */
	struct ud_address peer;
	uint16_t pkey_index;
	union mad mad;
	/*
	 * NULL for a single MAD. Otherwise the message goes by RMPP, and this is all that follows
	 * the first rmpp_header_size() bytes of `mad`, without padding. The service writes the RMPP
	 * header of what it sends, and shows the first segment's. Take a reference to keep one that
	 * came in.
	 */
	GBytes *body;
};

TAILQ_HEAD(mad_requests, mad_request);

/* Embed one in its owner. */
struct mad_client {
	struct port *port;
	uint32_t id; /* the high half of the TID of all its requests */
	uint32_t last_tid;
	/* Set it after opening, to be given whole RMPP messages in place of their segments. */
	bool uses_rmpp;
	struct mad_requests requests;
	TAILQ_ENTRY(mad_client) link;
};

/* Which unsolicited MADs a client wants. */
struct mad_interest {
	uint8_t class, class_version;
	uint32_t oui;	     /* 0 unless the class has one */
	uint64_t methods[2]; /* bit n for method n */
	void (*receive)(struct mad_client *client, const struct mad_message *message);
};

/* How far an RMPP message has got. */
struct mad_segments {
	uint32_t count; /* 0 unless some are still to be acknowledged */
	uint32_t sent, acknowledged, window_last;
};

/*
 * Its owner keeps it, and its body, in place from mad_request_start() until
 * done() or mad_request_cancel().
 */
struct mad_request {
	struct mad_message message;
	/*
	 * For each try, before the driver's slowdown. With 0, it is done once it has been
	 * sent, and an RMPP message once it has been acknowledged or aborted. Each step
	 * of RMPP gets all the retries.
	 */
	ps_t timeout_ps;
	unsigned retries;
	/*
	 * For a receiver that ignores requests while it is busy: the slowdown stretches the first
	 * try not at all, each later one up to four times as much, and the last in full.
	 */
	bool retries_early;
	/* `response` is NULL if none came. This may free the request, or start it again. */
	void (*done)(struct mad_request *request, const struct mad_message *response);

	/* The service's own; zeroed before the first start. */
	struct mad_client *client; /* NULL unless it is under way */
	struct mad_requests *line; /* that it waits in to be sent */
	unsigned retries_left;
	struct timer timer;
	struct mad_segments segments;
	TAILQ_ENTRY(mad_request) client_link, line_link, transfer_link;
};

void mad_client_open(struct mad_client *client, struct port *port);
/* Cancels its requests. Every client must be closed before its adapter is destroyed. */
void mad_client_close(struct mad_client *client);
/* False if any of those methods is taken. Gets and Sets that the agents serve reach no client. */
bool mad_client_listen(struct mad_client *client, const struct mad_interest *interest);
/* Sets the port's IsSM capability until the client closes. False if another client has. */
bool mad_client_claim_sm(struct mad_client *client);
/* Raises trap 144 again, so that the master looks at this port's SMInfo. */
void mad_client_announce_sm(struct mad_client *client);

/* Gives a MAD a TID that the client has not used lately. */
void mad_client_stamp(struct mad_client *client, union mad *mad);

/* Replaces the high half of its TID by the client's id. */
void mad_client_own(const struct mad_client *client, union mad *mad);

/* Unless the MAD is a response, the high half of its TID is replaced by the client's id. */
void mad_request_start(struct mad_client *client, struct mad_request *request);
/* done() is not called. Harmless if the request is not under way. */
void mad_request_cancel(struct mad_request *request);

static inline bool mad_request_is_pending(const struct mad_request *request)
{
	return request->client != NULL;
}

/*
 * Sends a copy as it is, once, even if the client closes; RMPP makes its own retries. False if the
 * backlog is full, or if RMPP is still sending the same message, as when its request was retried.
 */
bool mad_send(struct mad_client *client, const struct mad_message *message);

/* Where a MAD of that kind goes, at the port with that LID. */
static inline struct ud_address mad_address(const union mad *mad, uint16_t lid, uint8_t sl)
{
	if (mad_is_smp(mad))
		return (struct ud_address){ .lid = lid, .qpn = IB_QPN_SMI };
	return (struct ud_address){ .lid = lid, .sl = sl, .qpn = IB_QPN_GSI, .qkey = IB_QKEY_GSI };
}
