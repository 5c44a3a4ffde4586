/*
 * A small verbs program. The client writes a megabyte into the server's memory, over a reliable
 * connection, and the server checks it. They swap addresses over TCP, as most such programs do.
 *
 *     cc -o rdma_write rdma_write.c -libverbs
 *     ibemu exec -d --ready 18515 h16 -- ./rdma_write
 *     ibemu exec h1 -- ./rdma_write h16
 */
#include <err.h>
#include <infiniband/verbs.h>
#include <netdb.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define TCP_PORT "18515"

enum {
	ADAPTER_PORT = 1,
	IPV4_GID_INDEX = 1, /* on Ethernet, where there are no LIDs */
	WORD_COUNT = 1 << 18,
	ACCESS = IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_REMOTE_WRITE,
};

/* What each side must know of the other. */
struct address {
	uint64_t buffer;
	union ibv_gid gid;
	uint32_t rkey, qpn, lid, mtu;
};

struct side {
	struct ibv_context *context;
	struct ibv_pd *pd;
	struct ibv_cq *cq;
	struct ibv_mr *mr;
	struct ibv_qp *qp;
};

static uint32_t words[WORD_COUNT];

static void *made(void *object, const char *what)
{
	if (!object)
		err(EXIT_FAILURE, "cannot %s", what);
	return object;
}

static void check(int error, const char *what)
{
	if (error)
		errx(EXIT_FAILURE, "cannot %s: %s", what, strerror(error > 0 ? error : errno));
}

static struct side open_side(void)
{
	struct ibv_device **devices = made(ibv_get_device_list(NULL), "list the devices");
	struct side side;

	if (!devices[0])
		errx(EXIT_FAILURE, "there is no device; run this with `ibemu exec`");
	side.context = made(ibv_open_device(devices[0]), "open the device");
	ibv_free_device_list(devices);
	side.pd = made(ibv_alloc_pd(side.context), "make a protection domain");
	side.cq = made(ibv_create_cq(side.context, 2, NULL, NULL, 0), "make a completion queue");
	side.mr = made(ibv_reg_mr(side.pd, words, sizeof(words), ACCESS), "register memory");

	struct ibv_qp_init_attr wanted = {
		.qp_type = IBV_QPT_RC,
		.send_cq = side.cq,
		.recv_cq = side.cq,
		.cap = { .max_send_wr = 1, .max_recv_wr = 1, .max_send_sge = 1, .max_recv_sge = 1 },
	};

	side.qp = made(ibv_create_qp(side.pd, &wanted), "make a queue pair");
	return side;
}

static void close_side(const struct side *side)
{
	check(ibv_destroy_qp(side->qp), "destroy the queue pair");
	check(ibv_dereg_mr(side->mr), "deregister memory");
	check(ibv_destroy_cq(side->cq), "destroy the completion queue");
	check(ibv_dealloc_pd(side->pd), "destroy the protection domain");
	check(ibv_close_device(side->context), "close the device");
}

/* Without a server's name, it waits for a client. */
static int meet_peer(const char *server)
{
	struct addrinfo hints = { .ai_family = AF_INET,
				  .ai_socktype = SOCK_STREAM,
				  .ai_flags = AI_PASSIVE };
	struct addrinfo *found;
	int error = getaddrinfo(server, TCP_PORT, &hints, &found);
	int fd = socket(AF_INET, SOCK_STREAM, 0);

	if (error)
		errx(EXIT_FAILURE, "%s: %s", server, gai_strerror(error));
	setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &(int){ 1 }, sizeof(int));
	if (server) {
		check(connect(fd, found->ai_addr, found->ai_addrlen), "reach the server");
	} else {
		check(bind(fd, found->ai_addr, found->ai_addrlen), "take port " TCP_PORT);
		check(listen(fd, 1), "listen");
		fd = accept(fd, NULL, NULL);
	}
	freeaddrinfo(found);
	return fd;
}

/* Sends `size` bytes, and replaces them with the peer's. */
static void swap(int peer, void *bytes, size_t size)
{
	if (send(peer, bytes, size, MSG_NOSIGNAL) != (ssize_t)size ||
	    recv(peer, bytes, size, MSG_WAITALL) != (ssize_t)size)
		errx(EXIT_FAILURE, "the peer has gone");
}

static struct address own_address(const struct side *side)
{
	struct ibv_port_attr port;
	union ibv_gid gid = { 0 };

	check(ibv_query_port(side->context, ADAPTER_PORT, &port), "query the port");
	if (port.link_layer == IBV_LINK_LAYER_ETHERNET)
		check(ibv_query_gid(side->context, ADAPTER_PORT, IPV4_GID_INDEX, &gid),
		      "query the GID");
	return (struct address){ (uintptr_t)words, gid,	     side->mr->rkey,
				 side->qp->qp_num, port.lid, port.active_mtu };
}

/* A queue pair goes through three states, and each step takes some of its attributes. */
static void connect_qp(struct ibv_qp *qp, const struct address *peer)
{
	struct ibv_qp_attr attributes = {
		.port_num = ADAPTER_PORT,
		.qp_access_flags = ACCESS,
		.path_mtu = peer->mtu,
		.dest_qp_num = peer->qpn,
		.ah_attr = {
			.port_num = ADAPTER_PORT,
			.dlid = peer->lid,
			.is_global = !peer->lid,
			.grh = { .dgid = peer->gid, .sgid_index = IPV4_GID_INDEX, .hop_limit = 64 },
		},
		.min_rnr_timer = 12,
		.timeout = 14,
		.retry_cnt = 7,
		.rnr_retry = 7,
	};
	const struct {
		enum ibv_qp_state state;
		int mask;
	} steps[] = {
		{ IBV_QPS_INIT, IBV_QP_PKEY_INDEX | IBV_QP_PORT | IBV_QP_ACCESS_FLAGS },
		{ IBV_QPS_RTR, IBV_QP_AV | IBV_QP_PATH_MTU | IBV_QP_DEST_QPN | IBV_QP_RQ_PSN |
				       IBV_QP_MAX_DEST_RD_ATOMIC | IBV_QP_MIN_RNR_TIMER },
		{ IBV_QPS_RTS, IBV_QP_SQ_PSN | IBV_QP_TIMEOUT | IBV_QP_RETRY_CNT |
				       IBV_QP_RNR_RETRY | IBV_QP_MAX_QP_RD_ATOMIC },
	};

	for (size_t i = 0; i < sizeof(steps) / sizeof(steps[0]); i++) {
		attributes.qp_state = steps[i].state;
		check(ibv_modify_qp(qp, &attributes, IBV_QP_STATE | steps[i].mask), "connect");
	}
}

static void write_words(const struct side *side, const struct address *peer)
{
	struct ibv_sge piece = { (uintptr_t)words, sizeof(words), side->mr->lkey };
	struct ibv_send_wr *refused, request = {
		.opcode = IBV_WR_RDMA_WRITE,
		.send_flags = IBV_SEND_SIGNALED,
		.sg_list = &piece,
		.num_sge = 1,
		.wr.rdma = { peer->buffer, peer->rkey },
	};
	struct ibv_wc completion;
	int count;

	for (uint32_t i = 0; i < WORD_COUNT; i++)
		words[i] = ~i;
	check(ibv_post_send(side->qp, &request, &refused), "post the write");
	do
		count = ibv_poll_cq(side->cq, 1, &completion);
	while (count == 0);
	check(count < 0 ? EIO : 0, "poll");
	if (completion.status != IBV_WC_SUCCESS)
		errx(EXIT_FAILURE, "the write failed: %s", ibv_wc_status_str(completion.status));
}

static bool words_are_right(void)
{
	for (uint32_t i = 0; i < WORD_COUNT; i++)
		if (words[i] != ~i)
			return false;
	return true;
}

int main(int argc, char **argv)
{
	const char *server = argc > 1 ? argv[1] : NULL;
	struct side side = open_side();
	struct address address = own_address(&side);
	int peer = meet_peer(server);
	bool is_right;

	swap(peer, &address, sizeof(address));
	connect_qp(side.qp, &address);
	swap(peer, &(char){ 0 }, 1); /* both are ready */
	if (server)
		write_words(&side, &address);
	swap(peer, &(char){ 0 }, 1); /* the write has landed, with no help from the server */
	is_right = words_are_right();
	swap(peer, &is_right, sizeof(is_right));
	printf("%zu bytes are %s\n", sizeof(words), is_right ? "right" : "wrong");
	close_side(&side);
	return is_right ? EXIT_SUCCESS : EXIT_FAILURE;
}
