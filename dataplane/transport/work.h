/* Work requests, as the transport takes them from their owner's queues. It trusts no field. */
#pragma once

#include "dataplane/transport/memory.h"
#include "dataplane/wire/datagram.h"

struct window_bind {
	uint32_t window_key, new_key, region_key;
	unsigned access; /* enum ibv_access_flags */
	uint64_t address, length;
};

struct send_request {
	uint64_t id;
	uint32_t opcode; /* enum ibv_wr_opcode */
	uint32_t flags;	 /* enum ibv_send_flags */
	/* `count` of struct ibv_sge or, with IBV_SEND_INLINE, of bytes. Copied at once. */
	const void *data;
	uint32_t count;
	union {
		be32_t immediate;
		uint32_t invalidate_key;
	};
	union {
		struct {
			uint64_t address;
			uint32_t key;
			uint64_t compare_add, swap; /* an atomic write writes the bytes of `swap` */
		} remote;
		struct ud_address to; /* on a UD queue pair; a LID of 0 stands for a bad handle */
		struct window_bind bind;
	};
};

struct receive_request {
	uint64_t id;
	const struct ibv_sge *sges; /* copied at once */
	uint32_t count;
};

struct srq;

struct srq_ops {
	/* Takes the oldest request off the queue; false if there is none. */
	bool (*next_receive)(struct srq *srq, struct receive_request *request);
	/* How many are on the queue. Asked only while `limit` is set. */
	unsigned (*count)(struct srq *srq);
	void (*limit_reached)(struct srq *srq);
};

/* A shared receive queue. Embed it in its owner, who fills it in. */
struct srq {
	const struct srq_ops *ops;
	struct pd *pd;
	unsigned max_sges;
	unsigned limit; /* when fewer requests are left, it goes back to 0 and the owner is told */
};

/* Checks an address handle's attributes. `qpn` and `qkey` are left 0. */
bool address_from_verbs(struct ud_address *address, const struct transport *transport,
			const struct ibv_ah_attr *attributes, GError **error);
