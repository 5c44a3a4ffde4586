/* What the tests' verbs programs share. Any failure ends the program, and names its line. */
#pragma once

#include <errno.h>
#include <infiniband/verbs.h>
#include <poll.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define CHECK(condition) check((condition), #condition, __FILE__, __LINE__)
#define COUNT_OF(array) (sizeof(array) / sizeof(*(array)))

enum {
	BUFFER_SIZE = 1 << 20,
	DEPTH = 15,
	QKEY = 0x1234,
	ALL_ACCESS = IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_REMOTE_WRITE | IBV_ACCESS_REMOTE_READ |
		     IBV_ACCESS_REMOTE_ATOMIC,
};

struct kit {
	struct ibv_context *context;
	struct ibv_pd *pd;
	struct ibv_comp_channel *channel;
	struct ibv_cq *cq;
	struct ibv_mr *mr;
	uint8_t *bytes;
	uint16_t lid;
};

struct role {
	const char *name;
	void (*play)(struct kit *kit);
};

static inline void check(bool holds, const char *text, const char *file, int line)
{
	if (holds)
		return;
	fprintf(stderr, "%s:%d: %s does not hold (errno %d)\n", file, line, text, errno);
	exit(EXIT_FAILURE);
}

static inline void *map_memory(size_t size, int protection)
{
	void *bytes = mmap(NULL, size, protection, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	CHECK(bytes != MAP_FAILED);
	return bytes;
}

static inline struct ibv_cq *new_cq(const struct kit *kit, int entries)
{
	struct ibv_cq *cq = ibv_create_cq(kit->context, entries, NULL, kit->channel, 0);

	CHECK(cq);
	return cq;
}

static inline void open_kit(struct kit *kit)
{
	struct ibv_device **devices = ibv_get_device_list(NULL);
	struct ibv_port_attr port;

	CHECK(devices && devices[0]);
	CHECK((kit->context = ibv_open_device(devices[0])));
	ibv_free_device_list(devices);
	CHECK(ibv_query_port(kit->context, 1, &port) == 0);
	kit->lid = port.lid;
	kit->bytes = map_memory(BUFFER_SIZE, PROT_READ | PROT_WRITE);
	CHECK((kit->pd = ibv_alloc_pd(kit->context)));
	CHECK((kit->channel = ibv_create_comp_channel(kit->context)));
	CHECK((kit->mr = ibv_reg_mr(kit->pd, kit->bytes, BUFFER_SIZE, ALL_ACCESS)));
	kit->cq = new_cq(kit, 4 * DEPTH);
}

static inline struct ibv_qp *new_qp(const struct kit *kit, enum ibv_qp_type type, struct ibv_cq *cq,
				    struct ibv_srq *srq)
{
	struct ibv_qp_init_attr setup = {
		.send_cq = cq,
		.recv_cq = cq,
		.srq = srq,
		.cap = { DEPTH, DEPTH, 2, 2, 64 },
		.qp_type = type,
	};
	struct ibv_qp *qp = ibv_create_qp(kit->pd, &setup);

	CHECK(qp);
	return qp;
}

static inline void move_to(struct ibv_qp *qp, enum ibv_qp_state state)
{
	CHECK(ibv_modify_qp(qp, &(struct ibv_qp_attr){ .qp_state = state }, IBV_QP_STATE) == 0);
}

/* To RTS. A UD queue pair has no use for the peer. */
static inline void connect_qp(struct ibv_qp *qp, uint16_t lid, uint32_t qpn)
{
	static const int masks[][3] = {
		[IBV_QPT_RC] = { IBV_QP_ACCESS_FLAGS,
				 IBV_QP_AV | IBV_QP_PATH_MTU | IBV_QP_DEST_QPN | IBV_QP_RQ_PSN |
					 IBV_QP_MAX_DEST_RD_ATOMIC | IBV_QP_MIN_RNR_TIMER,
				 IBV_QP_TIMEOUT | IBV_QP_RETRY_CNT | IBV_QP_RNR_RETRY |
					 IBV_QP_MAX_QP_RD_ATOMIC },
		[IBV_QPT_UC] = { IBV_QP_ACCESS_FLAGS,
				 IBV_QP_AV | IBV_QP_PATH_MTU | IBV_QP_DEST_QPN | IBV_QP_RQ_PSN },
		[IBV_QPT_UD] = { IBV_QP_QKEY },
	};
	static const int always[] = { IBV_QP_PKEY_INDEX | IBV_QP_PORT, 0, IBV_QP_SQ_PSN };
	struct ibv_qp_attr attributes = {
		.path_mtu = IBV_MTU_4096,
		.qkey = QKEY,
		.dest_qp_num = qpn,
		.qp_access_flags = ALL_ACCESS,
		.ah_attr = { .dlid = lid, .port_num = 1 },
		.max_rd_atomic = 4,
		.max_dest_rd_atomic = 4,
		.min_rnr_timer = 1,
		.port_num = 1,
		.timeout = 14,
		.retry_cnt = 7,
		.rnr_retry = 2,
	};

	for (int step = 0; step < 3; step++) {
		attributes.qp_state = IBV_QPS_INIT + step;
		CHECK(ibv_modify_qp(qp, &attributes,
				    IBV_QP_STATE | always[step] | masks[qp->qp_type][step]) == 0);
	}
}

/* One that is its own peer. */
static inline struct ibv_qp *new_loop(const struct kit *kit, enum ibv_qp_type type,
				      struct ibv_cq *cq, struct ibv_srq *srq)
{
	struct ibv_qp *qp = new_qp(kit, type, cq, srq);

	connect_qp(qp, kit->lid, qp->qp_num);
	return qp;
}

static inline struct ibv_sge start_of(const struct ibv_mr *mr, uint32_t size)
{
	return (struct ibv_sge){ (uintptr_t)mr->addr, size, mr->lkey };
}

static inline void post(struct ibv_qp *qp, struct ibv_send_wr request, struct ibv_sge sge)
{
	struct ibv_send_wr *bad;

	request.sg_list = &sge;
	request.num_sge = 1;
	CHECK(ibv_post_send(qp, &request, &bad) == 0);
}

static inline void post_write(struct ibv_qp *qp, uint64_t id, struct ibv_sge from, uint64_t address,
			      uint32_t rkey)
{
	const struct ibv_send_wr request = {
		.wr_id = id,
		.opcode = IBV_WR_RDMA_WRITE,
		.send_flags = IBV_SEND_SIGNALED,
		.wr.rdma = { address, rkey },
	};

	post(qp, request, from);
}

static inline void post_receive(struct ibv_qp *qp, uint64_t id, struct ibv_sge sge)
{
	struct ibv_recv_wr *bad, request = { .wr_id = id, .sg_list = &sge, .num_sge = 1 };

	CHECK((qp->srq ? ibv_post_srq_recv(qp->srq, &request, &bad)
		       : ibv_post_recv(qp, &request, &bad)) == 0);
}

static inline struct ibv_wc await(struct ibv_cq *cq)
{
	struct ibv_wc wc;
	int count;

	while (!(count = ibv_poll_cq(cq, 1, &wc)))
		continue;
	CHECK(count == 1);
	return wc;
}

static inline bool is_readable(int fd)
{
	return poll(&(struct pollfd){ .fd = fd, .events = POLLIN }, 1, 0) == 1;
}

static inline enum ibv_event_type await_event(const struct kit *kit)
{
	struct ibv_async_event event;

	CHECK(ibv_get_async_event(kit->context, &event) == 0);
	ibv_ack_async_event(&event);
	return event.event_type;
}

/* Plays the role that the argument names. */
static inline int play(const struct role *roles, size_t count, const char *name)
{
	static struct kit kit;

	setlinebuf(stdout);
	for (size_t i = 0; name && i < count; i++) {
		if (strcmp(name, roles[i].name) == 0) {
			open_kit(&kit);
			roles[i].play(&kit);
			return EXIT_SUCCESS;
		}
	}
	return EXIT_FAILURE;
}

/* clang-format off */
#define ROLE(function) { #function, function }
/* clang-format on */
