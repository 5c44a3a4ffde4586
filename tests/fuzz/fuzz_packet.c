/* Any packet, through a switch that reduces, to adapters with queue pairs, IPoIB and a group. */
#include <netinet/icmp6.h>
#include <netinet/tcp.h>

#include "tests/fabric/endpoint.h"
#include "tests/fabric/ipoib_host.h"
#include "tests/fabric/reducers.h"
#include "tests/fuzz/fuzz.h"
#include "tests/fuzz/replay.h"

enum {
	LONG_SIZE = 2500, /* three packets */
	RECEIVES = 4,
};

struct clients {
	struct endpoint *senders[3], *receivers[3]; /* RC, UC and UD */
	struct host *hosts[2];
	struct team *team;
};

static bool is_data(const struct pkt *pkt)
{
	return pkt->vl != IB_VL_MANAGEMENT;
}

static void open_pairs(struct clients *clients, struct lab *lab)
{
	static const enum ibv_qp_type types[] = { IBV_QPT_RC, IBV_QPT_UC, IBV_QPT_UD };
	struct plain_host *h1 = plain_host_open_blank(lab, "h1");
	struct plain_host *h2 = plain_host_open_blank(lab, "h2");
	struct ibv_qp_attr attributes = endpoint_defaults();

	attributes.path_mtu = IBV_MTU_1024;
	for (size_t i = 0; i < G_N_ELEMENTS(types); i++) {
		clients->senders[i] = endpoint_open(h1, types[i], 0);
		clients->receivers[i] = endpoint_open(h2, types[i], 0);
		endpoint_connect(clients->senders[i], clients->receivers[i], attributes);
		for (unsigned each = 0; each < RECEIVES; each++)
			endpoint_receive(clients->receivers[i], 0, LONG_SIZE);
	}
}

static void post(const struct clients *clients, unsigned service, enum ibv_wr_opcode opcode,
		 uint32_t size)
{
	struct endpoint *sender = clients->senders[service], *peer = clients->receivers[service];
	struct send_request request = request_to(peer, opcode, 0);

	if (sender->pair.setup.type == IBV_QPT_UD)
		request.to = endpoint_address(peer);
	endpoint_post_one(sender, request, 0, size);
}

static void send_of_every_kind(const struct clients *clients)
{
	struct host *const *hosts = clients->hosts;
	struct rng rng = { 1 };

	post(clients, 0, IBV_WR_RDMA_READ, LONG_SIZE);
	post(clients, 0, IBV_WR_ATOMIC_FETCH_AND_ADD, sizeof(uint64_t));
	for (unsigned service = 0; service < 2; service++) {
		post(clients, service, IBV_WR_SEND_WITH_IMM, LONG_SIZE);
		post(clients, service, IBV_WR_RDMA_WRITE, LONG_SIZE);
	}
	post(clients, 2, IBV_WR_SEND, 40);
	host_send_arp(hosts[0], hosts[1]->ipv4, NULL);
	host_send(hosts[0], hosts[1]->mac, frame_udp(hosts[0]->ipv4, hosts[1]->ipv4, 40, 1));
	for (unsigned each = 0; each < 2; each++)
		host_send(hosts[0], hosts[1]->mac,
			  frame_tcp(&rng, (struct tcp_spec){ .from = hosts[0]->ipv4,
							     .to = hosts[1]->ipv4,
							     .sequence = 40 * each,
							     .flags = TH_ACK,
							     .size = 40 }));
	host_send(hosts[0], hosts[1]->mac,
		  frame_discovery(hosts[0]->ipv6, hosts[1]->ipv6, ND_NEIGHBOR_SOLICIT,
				  hosts[1]->ipv6, hosts[0]->mac));
	team_start(clients->team, REDUCE_INT32, REDUCE_SUM, 16);
}

/* The samples never arrive, so every receiver is waiting for them. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct lab *lab = lab_create("single:hosts=2");
	struct clients clients;
	struct replay replay;

	lab_manage(lab, &(struct sm_options){
				.policy = { .adaptive = true, .congestion_control = true } });
	open_pairs(&clients, lab);
	clients.hosts[0] = host_create(lab, 1);
	clients.hosts[1] = host_create(lab, 2);
	clients.team = team_join(lab, "team", "h1 h2");
	host_send_arp(clients.hosts[1], clients.hosts[0]->ipv4, NULL);
	lab_run(lab, 100 * PS_PER_US);

	replay_watch(&replay, lab, is_data);
	replay.steals = true;
	send_of_every_kind(&clients);
	replay_run(&replay, 20 * PS_PER_US);
	replay_play(&replay, data, size);
	lab_destroy(lab);
	return 0;
}
