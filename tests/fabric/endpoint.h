/* Queue pairs on a plain host whose memory and queues are arrays. The lab owns all of them. */
#pragma once

#include "dataplane/transport/queue_pair.h"
#include "tests/fabric/lab.h"

enum {
	RAM_SIZE = 8 << 20,
	RAM_BASE = 0x7000000, /* the address of the first byte */
	ENDPOINT_SGES = 4,
	ENDPOINT_INLINE = 600,
	ENDPOINT_QKEY = 0x1234,
	ALL_ACCESS = IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_REMOTE_WRITE | IBV_ACCESS_REMOTE_READ |
		     IBV_ACCESS_REMOTE_ATOMIC | IBV_ACCESS_MW_BIND,
};

struct receive_list {
	GArray *requests;
	unsigned taken;
};

struct plain_host {
	struct lab *lab;
	struct port *port;
	struct memory memory;
	struct pd pd;
	uint8_t *ram; /* starts full of noise */
	uint32_t key; /* to all of it */
	GPtrArray *regions;

	uint64_t unmapped_from; /* an offset at which memory ends early */
	unsigned calls, ranges; /* that reached its memory */
	uint64_t bytes_written;
	size_t last_buffer_size;

	struct srq srq;
	struct receive_list shared;
	unsigned limit_events;
};

struct completion {
	struct ibv_wc wc;
	bool is_solicited;
	unsigned place; /* among those of both queues */
};

struct endpoint {
	struct queue_pair pair;
	struct plain_host *host;
	GArray *sends;
	unsigned sends_taken, sends_freed;
	struct receive_list receives;

	GArray *completions[2]; /* of sends, then of receives */
	unsigned polled[2];
	unsigned completion_room; /* before the queue overruns */
	unsigned events;	  /* a bit for each enum ibv_event_type seen */
};

struct plain_host *plain_host_open(struct lab *lab, const char *port);
/* With zeros for its memory, which is much quicker. */
struct plain_host *plain_host_open_blank(struct lab *lab, const char *port);
/* Offsets, here and below, count from RAM_BASE. */
struct region *plain_host_register(struct plain_host *host, uint64_t offset, uint64_t length,
				   unsigned access);
struct region *plain_host_window(struct plain_host *host, enum ibv_mw_type type);
void plain_host_deregister(struct plain_host *host, struct region *region);

static inline struct ibv_sge plain_host_sge(const struct plain_host *host, uint64_t offset,
					    uint32_t length)
{
	return (struct ibv_sge){ RAM_BASE + offset, length, host->key };
}

enum endpoint_option {
	ENDPOINT_SHARES_RECEIVES = 1 << 0,
	ENDPOINT_SIGNALS_SOME = 1 << 1,
};

struct endpoint *endpoint_open(struct plain_host *host, enum ibv_qp_type type, unsigned options);

/* What ibv_rc_pingpong would choose, with all access, 16 reads, and PSNs that soon wrap. */
struct ibv_qp_attr endpoint_defaults(void);
/* Takes it from RESET up to `state`. `peer` is NULL on UD. */
void endpoint_raise(struct endpoint *endpoint, const struct endpoint *peer,
		    struct ibv_qp_attr attributes, enum ibv_qp_state state);
void endpoint_connect(struct endpoint *a, struct endpoint *b, struct ibv_qp_attr attributes);
void endpoint_set_state(struct endpoint *endpoint, enum ibv_qp_state state);
struct ud_address endpoint_address(const struct endpoint *endpoint);

/* Copies the request's data, and rings. */
void endpoint_post(struct endpoint *endpoint, struct send_request request);
/* A request with one entry, and the number of those before it as its id. */
void endpoint_post_one(struct endpoint *endpoint, struct send_request request, uint64_t offset,
		       uint32_t length);
/* These go to the shared queue if it has one, and have ids in the same way. */
void endpoint_receive_list(struct endpoint *endpoint, const struct ibv_sge *sges, unsigned count);
void endpoint_receive(struct endpoint *endpoint, uint64_t offset, uint32_t length);

static inline struct send_request request_to(const struct endpoint *peer, enum ibv_wr_opcode opcode,
					     uint64_t offset)
{
	return (struct send_request){ .opcode = opcode,
				      .remote = { RAM_BASE + offset, peer->host->key } };
}

/* The next completion of each queue, which must be there and have that status. */
struct ibv_wc expect_send(struct endpoint *endpoint, enum ibv_wc_status status);
struct ibv_wc expect_receive(struct endpoint *endpoint, enum ibv_wc_status status);
void expect_no_completion(const struct endpoint *endpoint);

/* Two endpoints on h1 and h2 of a managed fabric. */
struct couple {
	struct lab *lab;
	struct endpoint *a, *b;
	uint8_t *a_ram, *b_ram;
};

struct couple couple_in(struct lab *lab, enum ibv_qp_type type, struct ibv_qp_attr attributes);
/* Across two switches, with the defaults. */
struct couple couple_create(enum ibv_qp_type type);
