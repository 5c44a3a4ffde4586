/*
 * Both ends send, write, read and do atomics on each other at once over RC, then send datagrams,
 * and check every byte. It runs the same on Soft-RoCE and on ibemu's adapter.
 *
 *     exchange cm|GID_INDEX ipv4|ipv6 PORT [SERVER]
 *
 * With "cm", librdmacm makes the connection; otherwise GIDs and LIDs are exchanged by hand.
 */
#include <err.h>
#include <netdb.h>
#include <netinet/tcp.h>
#include <rdma/rdma_cma.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define COUNT(array) (sizeof(array) / sizeof((array)[0]))
#define must(condition) \
	do { \
		if (!(condition)) \
			err(EXIT_FAILURE, "line %d: %s", __LINE__, #condition); \
	} while (0)

static const uint32_t sizes[] = { 1, 0, 3, 1023, 1024, 1025, 4095, 4096, 4097, 8192, 20001, 65536 };

enum {
	MESSAGES = COUNT(sizes),
	SIZE_LIMIT = 65536,
	ATOMICS = 32,
	READS_AT_ONCE = 4,
	DATAGRAMS = 16,
	DATAGRAM_STEP = 273, /* the last has 4,095 bytes */
	GRH_SIZE = 40,
	DEPTH = 128,
	QKEY = 0x1234,
	ACCESS = IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_REMOTE_WRITE | IBV_ACCESS_REMOTE_READ |
		 IBV_ACCESS_REMOTE_ATOMIC,
};

static struct memory {
	uint64_t counter, results[ATOMICS];
	uint8_t source[MESSAGES][SIZE_LIMIT], target[MESSAGES][SIZE_LIMIT];
} memory;

struct address {
	union ibv_gid gid;
	uint64_t memory;
	uint32_t rkey, lid, mtu, rc_qpn, ud_qpn;
};

static struct address peer;
static bool is_client;
static int line; /* TCP, for addresses and for keeping in step */
static struct ibv_pd *pd;
static struct ibv_mr *mr;
static struct ibv_cq *sends, *receives;
static struct ibv_qp *rc, *ud;

/* Sends `size` bytes, and replaces them with the peer's. */
static void swap(void *bytes, size_t size)
{
	must(send(line, bytes, size, MSG_NOSIGNAL) == (ssize_t)size);
	must(recv(line, bytes, size, MSG_WAITALL) == (ssize_t)size);
}

static void meet(void)
{
	swap(&(char){ 0 }, 1);
}

static void open_line(const struct addrinfo *server)
{
	line = socket(server->ai_family, SOCK_STREAM, 0);
	setsockopt(line, SOL_SOCKET, SO_REUSEADDR, &(int){ 1 }, sizeof(int));
	setsockopt(line, IPPROTO_TCP, TCP_NODELAY, &(int){ 1 }, sizeof(int));
	if (is_client) {
		must(!connect(line, server->ai_addr, server->ai_addrlen));
		return;
	}
	must(!bind(line, server->ai_addr, server->ai_addrlen) && !listen(line, 1));
	must((line = accept(line, NULL, NULL)) >= 0);
}

static struct ibv_qp_init_attr wanted_qp(enum ibv_qp_type type)
{
	return (struct ibv_qp_init_attr){ .qp_type = type,
					  .send_cq = sends,
					  .recv_cq = receives,
					  .cap = { DEPTH, DEPTH, 1, 1, 0 },
					  .sq_sig_all = true };
}

static void move(struct ibv_qp *qp, struct ibv_qp_attr attributes, enum ibv_qp_state state,
		 int mask)
{
	attributes.qp_state = state;
	must(!ibv_modify_qp(qp, &attributes, IBV_QP_STATE | mask));
}

static void open_resources(struct ibv_context *context)
{
	const struct ibv_qp_attr attributes = { .port_num = 1, .qkey = QKEY };

	must(pd = ibv_alloc_pd(context));
	must(mr = ibv_reg_mr(pd, &memory, sizeof(memory), ACCESS));
	must(sends = ibv_create_cq(context, DEPTH, NULL, ibv_create_comp_channel(context), 0));
	must(receives = ibv_create_cq(context, DEPTH, NULL, ibv_create_comp_channel(context), 0));

	struct ibv_qp_init_attr wanted = wanted_qp(IBV_QPT_UD);

	must(ud = ibv_create_qp(pd, &wanted));
	move(ud, attributes, IBV_QPS_INIT, IBV_QP_PKEY_INDEX | IBV_QP_PORT | IBV_QP_QKEY);
	move(ud, attributes, IBV_QPS_RTR, 0);
	move(ud, attributes, IBV_QPS_RTS, IBV_QP_SQ_PSN);
}

static void swap_addresses(int gid_index)
{
	struct ibv_port_attr port;

	must(!ibv_query_port(pd->context, 1, &port));
	peer = (struct address){ .memory = (uintptr_t)&memory,
				 mr->rkey,
				 port.lid,
				 port.active_mtu,
				 rc->qp_num,
				 ud->qp_num };
	must(!ibv_query_gid(pd->context, 1, gid_index, &peer.gid));
	swap(&peer, sizeof(peer));
	must(peer.mtu == port.active_mtu);
}

/* The PSNs wrap around on the way. */
static void connect_by_hand(uint8_t gid_index)
{
	struct ibv_device **devices = ibv_get_device_list(NULL);

	must(devices && devices[0]);
	open_resources(ibv_open_device(devices[0]));

	struct ibv_qp_init_attr wanted = wanted_qp(IBV_QPT_RC);

	must(rc = ibv_create_qp(pd, &wanted));
	swap_addresses(gid_index);

	const struct ibv_qp_attr attributes = {
		.port_num = 1,
		.qp_access_flags = ACCESS,
		.path_mtu = IBV_MTU_1024,
		.dest_qp_num = peer.rc_qpn,
		.rq_psn = 0xffffc0,
		.sq_psn = 0xffffc0,
		.ah_attr = { .grh = { peer.gid, .sgid_index = gid_index, .hop_limit = 1 },
			     .dlid = (uint16_t)peer.lid,
			     .is_global = true,
			     .port_num = 1 },
		.max_rd_atomic = READS_AT_ONCE,
		.max_dest_rd_atomic = READS_AT_ONCE,
		.min_rnr_timer = 20,
		.timeout = 16,
		.retry_cnt = 7,
		.rnr_retry = 7,
	};

	move(rc, attributes, IBV_QPS_INIT, IBV_QP_PKEY_INDEX | IBV_QP_PORT | IBV_QP_ACCESS_FLAGS);
	move(rc, attributes, IBV_QPS_RTR,
	     IBV_QP_AV | IBV_QP_PATH_MTU | IBV_QP_DEST_QPN | IBV_QP_RQ_PSN |
		     IBV_QP_MAX_DEST_RD_ATOMIC | IBV_QP_MIN_RNR_TIMER);
	move(rc, attributes, IBV_QPS_RTS,
	     IBV_QP_SQ_PSN | IBV_QP_TIMEOUT | IBV_QP_RETRY_CNT | IBV_QP_RNR_RETRY |
		     IBV_QP_MAX_QP_RD_ATOMIC);
}

static struct rdma_cm_id *find_peer(const struct addrinfo *server)
{
	struct rdma_cm_id *id;

	must(!rdma_create_id(NULL, &id, NULL, RDMA_PS_TCP));
	if (is_client) {
		meet();
		must(!rdma_resolve_addr(id, NULL, server->ai_addr, 30000));
		must(!rdma_resolve_route(id, 30000));
		return id;
	}
	must(!rdma_bind_addr(id, server->ai_addr) && !rdma_listen(id, 1));
	meet();
	must(!rdma_get_request(id, &id));
	return id;
}

/* A timeout of a quarter of a second, where the path would give several, keeps losses quick. */
static void connect_by_cm(const struct addrinfo *server)
{
	struct rdma_conn_param terms = { .responder_resources = READS_AT_ONCE,
					 .initiator_depth = READS_AT_ONCE,
					 .retry_count = 7,
					 .rnr_retry_count = 7 };
	struct rdma_cm_id *id = find_peer(server);

	open_resources(id->verbs);

	struct ibv_qp_init_attr wanted = wanted_qp(IBV_QPT_RC);

	must(!rdma_set_option(id, RDMA_OPTION_ID, RDMA_OPTION_ID_ACK_TIMEOUT, &(uint8_t){ 16 }, 1));
	must(!rdma_create_qp(id, pd, &wanted));
	must(!(is_client ? rdma_connect(id, &terms) : rdma_accept(id, &terms)));
	rc = id->qp;
	move(rc, (struct ibv_qp_attr){ .min_rnr_timer = 20 }, IBV_QPS_RTS, IBV_QP_MIN_RNR_TIMER);
	swap_addresses(0);
}

static uint8_t pattern(bool of_client, unsigned message, unsigned at)
{
	return (uint8_t)(of_client + 31 * message + at + (at >> 8) * 7) | 1;
}

/* Also that nothing was written beyond it. The target is then cleared. */
static void check_target(unsigned message, unsigned offset, unsigned size)
{
	const uint8_t *bytes = memory.target[message] + offset;

	for (unsigned at = 0; at < size + 8 && offset + at < SIZE_LIMIT; at++)
		if (bytes[at] != (at < size ? pattern(!is_client, message, at) : 0))
			errx(EXIT_FAILURE, "byte %u of message %u is wrong", at, message);
	memset(memory.target[message], 0, offset + size);
}

static void post_receive(struct ibv_qp *qp, uint64_t id, void *bytes, uint32_t size)
{
	struct ibv_sge piece = { (uintptr_t)bytes, size, mr->lkey };
	struct ibv_recv_wr *refused, request = { id, NULL, &piece, 1 };

	must(!ibv_post_recv(qp, &request, &refused));
}

static void post(struct ibv_qp *qp, struct ibv_send_wr request, void *bytes, uint32_t size)
{
	struct ibv_send_wr *refused;

	request.sg_list = &(struct ibv_sge){ (uintptr_t)bytes, size, mr->lkey };
	request.num_sge = size != 0;
	must(!ibv_post_send(qp, &request, &refused));
}

static bool poll_one(struct ibv_cq *cq, struct ibv_wc *wc)
{
	int count = ibv_poll_cq(cq, 1, wc);

	must(count >= 0);
	if (count && wc->status)
		errx(EXIT_FAILURE, "request %d: %s", (int)wc->wr_id, ibv_wc_status_str(wc->status));
	return count;
}

/* It sleeps, since a guest that spins keeps its own kernel from the packets. */
static struct ibv_wc await(struct ibv_cq *cq, uint64_t id)
{
	struct ibv_wc wc;
	void *context;

	must(!ibv_req_notify_cq(cq, 0));
	while (!poll_one(cq, &wc))
		must(!ibv_get_cq_event(cq->channel, &cq, &context) && !ibv_req_notify_cq(cq, 0));
	must(wc.wr_id == id);
	return wc;
}

static void await_sends(unsigned count)
{
	for (unsigned i = 0; i < count; i++)
		await(sends, i);
}

static uint64_t at_peer(const void *own)
{
	return peer.memory + (uintptr_t)own - (uintptr_t)&memory;
}

static void await_message(unsigned i, bool has_immediate)
{
	struct ibv_wc wc = await(receives, i);

	must(wc.byte_len == sizes[i] && !!(wc.wc_flags & IBV_WC_WITH_IMM) == has_immediate);
	must(!has_immediate || wc.imm_data == htobe32(i));
}

/* The receives come late, so that the first messages meet a receiver that is not ready. */
static void exchange_sends(void)
{
	for (unsigned i = 0; i < MESSAGES; i++)
		post(rc,
		     (struct ibv_send_wr){ i, .opcode = i % 2 ? IBV_WR_SEND_WITH_IMM : IBV_WR_SEND,
					   .imm_data = htobe32(i) },
		     memory.source[i], sizes[i]);
	meet();
	meet();
	for (unsigned i = 0; i < MESSAGES; i++)
		post_receive(rc, i, memory.target[i], SIZE_LIMIT);
	for (unsigned i = 0; i < MESSAGES; i++) {
		await_message(i, i % 2);
		check_target(i, 0, sizes[i]);
	}
	await_sends(MESSAGES);
}

static void exchange_writes(void)
{
	for (unsigned i = 1; i < MESSAGES; i += 2)
		post_receive(rc, i, memory.results, 1);
	meet();
	for (unsigned i = 0; i < MESSAGES; i++)
		post(rc,
		     (struct ibv_send_wr){
			     i, .opcode = i % 2 ? IBV_WR_RDMA_WRITE_WITH_IMM : IBV_WR_RDMA_WRITE,
			     .imm_data = htobe32(i),
			     .wr.rdma = { at_peer(memory.target[i]), peer.rkey } },
		     memory.source[i], sizes[i]);
	for (unsigned i = 1; i < MESSAGES; i += 2)
		await_message(i, true);
	for (unsigned i = 0; i < MESSAGES; i++)
		check_target(i, 0, sizes[i]);
	await_sends(MESSAGES);
}

static void exchange_reads(void)
{
	for (unsigned i = 0; i < MESSAGES; i++)
		post(rc,
		     (struct ibv_send_wr){ i, .opcode = IBV_WR_RDMA_READ,
					   .wr.rdma = { at_peer(memory.source[i]), peer.rkey } },
		     memory.target[i], sizes[i]);
	await_sends(MESSAGES);
	for (unsigned i = 0; i < MESSAGES; i++)
		check_target(i, 0, sizes[i]);
}

/* Each adds one in its own way, so one that ran twice, or not at all, spoils the rest. */
static void exchange_atomics(void)
{
	const uint64_t start = UINT64_C(0x01020304fffffff0);

	memory.counter = start;
	meet();
	for (unsigned i = 0; i < ATOMICS; i++)
		post(rc,
		     (struct ibv_send_wr){ i,
					   .opcode = i % 2 ? IBV_WR_ATOMIC_CMP_AND_SWP
							   : IBV_WR_ATOMIC_FETCH_AND_ADD,
					   .wr.atomic = { at_peer(&memory.counter),
							  i % 2 ? start + i : 1, start + i + 1,
							  peer.rkey } },
		     &memory.results[i], sizeof(uint64_t));
	await_sends(ATOMICS);
	meet();
	for (unsigned i = 0; i < ATOMICS; i++)
		must(memory.results[i] == start + i);
	must(memory.counter == start + ATOMICS);
}

/* Until both have had one. What was lost is sent again, and what comes late is passed over. */
static void exchange_datagram(struct ibv_ah *way, unsigned number)
{
	const unsigned size = number * DATAGRAM_STEP;
	bool has_come = false, peer_has = false;
	struct ibv_wc wc;

	while (!has_come || !peer_has) {
		if (!peer_has) {
			post(ud,
			     (struct ibv_send_wr){ .opcode = IBV_WR_SEND,
						   .wr.ud = { way, peer.ud_qpn, QKEY } },
			     memory.source[0], size);
			await_sends(1);
		}
		meet();
		while (poll_one(receives, &wc)) {
			must(wc.src_qp == peer.ud_qpn);
			check_target(0, GRH_SIZE, wc.byte_len - GRH_SIZE);
			post_receive(ud, 0, memory.target[0], SIZE_LIMIT);
			has_come |= wc.byte_len == GRH_SIZE + size;
		}
		peer_has = has_come;
		swap(&peer_has, sizeof(peer_has));
	}
}

/* By the same way as the connection. */
static void exchange_datagrams(void)
{
	struct ibv_qp_attr attributes;
	struct ibv_ah *way;

	must(!ibv_query_qp(rc, &attributes, IBV_QP_AV, &(struct ibv_qp_init_attr){ 0 }));
	must(way = ibv_create_ah(pd, &attributes.ah_attr));
	post_receive(ud, 0, memory.target[0], SIZE_LIMIT);
	meet();
	for (unsigned number = 0; number < DATAGRAMS; number++)
		exchange_datagram(way, number);
}

static void run(const char *name, void (*exchange)(void))
{
	meet();
	exchange();
	printf("%s ok\n", name);
	fflush(stdout);
}

int main(int argc, char **argv)
{
	must(argc >= 4);

	const struct addrinfo hints = { AI_PASSIVE, strcmp(argv[2], "ipv6") ? AF_INET : AF_INET6,
					.ai_socktype = SOCK_STREAM };
	struct addrinfo *server;

	is_client = argc > 4;
	for (unsigned message = 0; message < MESSAGES; message++)
		for (unsigned at = 0; at < SIZE_LIMIT; at++)
			memory.source[message][at] = pattern(is_client, message, at);
	must(!getaddrinfo(argv[4], argv[3], &hints, &server));
	open_line(server);
	if (!strcmp(argv[1], "cm"))
		connect_by_cm(server);
	else
		connect_by_hand((uint8_t)strtoul(argv[1], NULL, 10));
	run("send", exchange_sends);
	run("write", exchange_writes);
	run("read", exchange_reads);
	run("atomics", exchange_atomics);
	run("datagrams", exchange_datagrams);
	meet();
	return EXIT_SUCCESS;
}
