/* A RoCE port and an adapter of our own: which addresses each side sees. */
#include "dataplane/roce/locator.h"
#include "dataplane/wire/cm.h"
#include "dataplane/wire/packet.h"
#include "tests/fabric/roce_guest.h"

enum {
	GUEST_QPN = 17,
	SERVICE_ID = 0x01061c06,
};

/* h16's side: one queue pair, and a listener for connection management. */
static struct adapter_side {
	struct qp qp;
	struct ib_grh grh; /* of the last packet */
	unsigned packets;
	struct mad_client client;
	struct mad_message message; /* the last */
	struct mac mac;
	char gid[INET6_ADDRSTRLEN];
	struct ipoib *ipoib;
	struct roce_locator locator;
	int located; /* -1 until done */
} host;

static struct lab *lab;
static struct guest *guest;

static enum drop note_packet(struct qp *qp, const struct frame *frame)
{
	host.grh = *frame->grh;
	host.packets++;
	return DROP_NONE;
}

static void note_message(struct mad_client *client, const struct mad_message *message)
{
	host.message = *message;
}

static void note_lid(struct roce_locator *locator, uint16_t lid)
{
	host.located = lid;
}

static void open_host(struct port *port)
{
	static const struct qp_ops qp_ops = { .receive = note_packet };
	static const struct ipoib_ops no_outside;
	const struct mad_interest interest = {
		.class = UMAD_CLASS_CM,
		.class_version = CM_CLASS_VERSION,
		.methods = { 1 << UMAD_METHOD_SEND },
		.receive = note_message,
	};
	const union ib_gid gid = port_gid(port);

	host = (struct adapter_side){ .mac = ipoib_mac_for_guid(port->guid),
				      .locator.done = note_lid,
				      .located = -1 };
	inet_ntop(AF_INET6, &gid, host.gid, sizeof(host.gid));
	host.ipoib =
		ipoib_create(&(struct ipoib_config){ port, .ipv4 = { inet_addr("198.18.0.16") } },
			     &no_outside, NULL);
	qp_open(&host.qp, &qp_ops, port, QP_ANY_NUMBER);
	mad_client_open(&host.client, port);
	mad_client_listen(&host.client, &interest);
}

static int set_up(void **state)
{
	lab = lab_create("fat-tree:k=4");
	lab_manage(lab, NULL);
	open_host(lab_port(lab, "h16"));
	guest = guest_create(lab, 1);
	guest_ask(guest, "198.18.0.16");
	assert_int_equal(frames_drain(&guest->received), 1);
	return 0;
}

static int tear_down(void **state)
{
	mad_client_close(&host.client);
	qp_close(&host.qp);
	if (host.ipoib)
		ipoib_destroy(host.ipoib);
	lab_destroy(lab);
	return 0;
}

static union ib_gid gid_of(const char *text)
{
	union ib_gid gid;

	assert_int_equal(inet_pton(AF_INET6, text, &gid), 1);
	return gid;
}

#define assert_gid(found, wanted) assert_true(gids_equal(&(found), &(union ib_gid[]){ wanted }[0]))

/* With a GRH if there is a `dgid`. */
static void host_sends(uint8_t opcode, uint32_t qpn, const char *dgid)
{
	const struct port *port = host.qp.port;
	const struct ud_source from = { port->settings.lid, IB_PKEY_DEFAULT,
					.gid = port_gid(port) };
	const struct ud_address to = { guest->port->settings.lid, .qpn = qpn, .global = dgid,
				       .gid = gid_of(dgid ?: "::") };
	const struct packet_kind kind = { .opcode = opcode };
	struct pkt pkt = { .size = (uint16_t)packet_size(&to, kind), .dlid = to.lid };

	assert_true(qp_send_begin(&host.qp, &pkt));
	memset(packet_write(pkt.bytes, &from, &to, kind), 0, opcode_info[opcode].extensions_size);
	qp_send_commit(&host.qp, &pkt);
	lab_settle(lab);
}

static void expect_packet(const char *from, const char *to)
{
	g_byte_array_unref(guest_take_roce(guest, from, to));
}

static void guest_sends(struct roce_spec spec)
{
	guest_send(guest, host.mac, frame_roce(spec));
	lab_settle(lab);
}

static void guest_sends_mad(const char *from, const char *to, const union mad *mad)
{
	guest_sends((struct roce_spec){ from, to, IB_UD | IB_SEND_ONLY, IB_QPN_GSI, 0, IB_QPN_GSI,
					IB_QKEY_GSI, MAD_SIZE, mad });
}

static void host_sends_mad(const union mad *mad)
{
	mad_send(&host.client,
		 &(struct mad_message){ mad_address(mad, guest->port->settings.lid, 0),
					.mad = *mad });
	lab_settle(lab);
}

static void an_adapter_sees_only_port_gids_and_lids(void **state)
{
	union mad mad;
	struct cm_req *req = &cm_mad_init(&mad, UMAD_CM_ATTR_REQ, 1)->req;
	const struct cm_req_path *path = &cm_message_of(&host.message.mad)->req.primary;

	req->primary = (struct cm_req_path){ 0xffff, 0xffff, gid_of("::ffff:198.18.0.1"),
					     gid_of("::ffff:198.18.0.16"), .hop_limit = 64 };
	guest_sends_mad(guest->ipv4, "198.18.0.16", &mad);
	assert_int_equal(be16toh(path->local_lid), guest->port->settings.lid);
	assert_int_equal(be16toh(path->remote_lid), host.qp.port->settings.lid);
	assert_gid(path->local_gid, port_gid(guest->port));
	assert_gid(path->remote_gid, port_gid(host.qp.port));

	guest_sends((struct roce_spec){ guest->ipv4, "198.18.0.16", IB_SEND_ONLY,
					.qpn = host.qp.number });
	assert_int_equal(host.packets, 1);
	assert_gid(host.grh.sgid, port_gid(guest->port));
	assert_gid(host.grh.dgid, port_gid(host.qp.port));
}

static void each_connection_keeps_the_addresses_that_it_was_made_by(void **state)
{
	union ib_gid own = port_gid(guest->port);
	char own_text[INET6_ADDRSTRLEN];
	union mad mad;

	be24_set(cm_mad_init(&mad, UMAD_CM_ATTR_REQ, 1)->req.qpn, GUEST_QPN);
	guest_sends_mad(guest->ipv4, "198.18.0.16", &mad);
	be24_set(cm_mad_init(&mad, UMAD_CM_ATTR_REP, 2)->rep.qpn, GUEST_QPN + 1);
	guest_sends_mad(guest->ipv6, "fd00::16", &mad);

	host_sends(IB_ACK, GUEST_QPN, NULL);
	expect_packet("198.18.0.16", guest->ipv4);
	host_sends(IB_ACK, GUEST_QPN, inet_ntop(AF_INET6, &own, own_text, sizeof(own_text)));
	expect_packet("198.18.0.16", guest->ipv4);
	host_sends(IB_ACK, GUEST_QPN + 1, NULL);
	expect_packet("fd00::16", guest->ipv6);
	host_sends(IB_ACK, GUEST_QPN + 2, NULL);
	assert_int_equal(guest_count(guest, ROCE_DROP_NO_ADDRESS), 1);
}

static void name_addresses(uint8_t *data, unsigned version, const char *from, const char *to)
{
	*(struct cm_ip_header *)data =
		(struct cm_ip_header){ .ip_version = (uint8_t)(version << 4) };
	inet_pton(AF_INET6, from, data + offsetof(struct cm_ip_header, source));
	inet_pton(AF_INET6, to, data + offsetof(struct cm_ip_header, destination));
}

static void an_adapters_request_arrives_with_the_ip_addresses_that_it_names(void **state)
{
	union mad mad;
	struct cm_req *req = &cm_mad_init(&mad, UMAD_CM_ATTR_REQ, 1)->req;

	req->service_id = htobe64(SERVICE_ID);
	req->pkey = htobe16(IB_PKEY_DEFAULT);
	req->primary = (struct cm_req_path){ htobe16(16), htobe16(1), port_gid(host.qp.port),
					     port_gid(guest->port), .sl_local = CM_SUBNET_LOCAL };
	name_addresses(req->data, 4, "::198.18.0.16", "::198.18.0.1");
	host_sends_mad(&mad);

	g_autoptr(GByteArray) frame = guest_take_roce(guest, "198.18.0.16", guest->ipv4);

	req->primary = (struct cm_req_path){ 0xffff, 0xffff, gid_of("::ffff:198.18.0.16"),
					     gid_of("::ffff:198.18.0.1"), .hop_limit = 64 };
	assert_memory_equal(frame_bth(frame) + 20, &mad, MAD_SIZE);
}

static void datagrams_follow_the_request_that_found_their_service(void **state)
{
	union mad mad;
	struct cm_sidr_req *req = &cm_mad_init(&mad, UMAD_CM_ATTR_SIDR_REQ, 1)->sidr_req;

	req->service_id = htobe64(SERVICE_ID);
	name_addresses(req->data, 6, "fd00::16", guest->ipv6);
	host_sends_mad(&mad);
	expect_packet("fd00::16", guest->ipv6);
	host_sends(IB_UD | IB_SEND_ONLY, GUEST_QPN, NULL);
	expect_packet("fd00::16", guest->ipv6);
}

static void an_answer_to_a_datagram_comes_from_where_that_went(void **state)
{
	guest_sends((struct roce_spec){ guest->ipv4, "198.18.0.16", IB_UD | IB_SEND_ONLY,
					host.qp.number, .source_qpn = GUEST_QPN });
	host_sends(IB_UD | IB_SEND_ONLY, GUEST_QPN, NULL);
	expect_packet("198.18.0.16", guest->ipv4);
}

static void the_addresses_unused_for_longest_make_room(void **state)
{
	union mad mad;

	for (uint32_t qpn = GUEST_QPN; qpn < GUEST_QPN + 0x10000; qpn++) {
		be24_set(cm_mad_init(&mad, UMAD_CM_ATTR_REP, 1)->rep.qpn, qpn);
		guest_sends_mad(guest->ipv4, "198.18.0.16", &mad);
	}
	host_sends(IB_ACK, GUEST_QPN + 1, NULL);
	expect_packet("198.18.0.16", guest->ipv4);
	host_sends(IB_ACK, GUEST_QPN, NULL);
	assert_int_equal(guest_count(guest, ROCE_DROP_NO_ADDRESS), 1);
}

static void solicit(const char *target)
{
	guest_send(guest, (struct mac){ { 0x33, 0x33 } },
		   frame_discovery("fe80::1", "ff02::1", 135, target, guest->mac));
	lab_settle(lab);
}

static void a_gid_given_by_hand_serves_as_an_ipv6_address(void **state)
{
	solicit(host.gid);

	g_autoptr(GByteArray) answer = guest_take(guest);
	const uint8_t *message = frame_transport(answer);
	union ib_gid gid = port_gid(host.qp.port);

	assert_int_equal(message[0], 136);
	assert_memory_equal(message + 8, &gid, sizeof(gid));
	assert_memory_equal(message + 26, &host.mac, ETH_ALEN);
	assert_int_equal(naive_transport_sum(answer->data + FRAME_IP, answer->len - FRAME_IP),
			 0xffff);

	guest_sends((struct roce_spec){ "fe80::1", host.gid, IB_SEND_ONLY, .qpn = host.qp.number });
	assert_int_equal(host.packets, 1);
	host_sends(IB_ACK, GUEST_QPN, "fe80::1");
	expect_packet(host.gid, "fe80::1");
}

static void nobody_answers_for_a_gid_that_no_port_has(void **state)
{
	solicit("fe80::99");
	assert_int_equal(guest->received.length, 0);
	assert_int_equal(guest_drops(guest), 0);
}

static void start_locating(const char *text)
{
	union ib_gid gid = gid_of(text);

	assert_true(roce_locator_start(&host.locator, host.qp.port, &gid));
	lab_run(lab, PS_PER_MS);
}

static void an_adapter_finds_the_lid_behind_a_roce_gid(void **state)
{
	start_locating("::ffff:198.18.0.1");
	assert_int_equal(frames_drain(&guest->received), 1);
	guest_ask(guest, "198.18.0.16");
	assert_int_equal(host.located, guest->port->settings.lid);
}

static void an_address_that_nobody_has_leads_to_no_lid(void **state)
{
	union ib_gid own = port_gid(host.qp.port), group = gid_of("ff12::1");

	assert_false(roce_locator_start(&host.locator, host.qp.port, &own));
	assert_false(roce_locator_start(&host.locator, host.qp.port, &group));
	start_locating("::ffff:198.18.0.99");
	lab_settle(lab);
	assert_int_equal(host.located, 0);
}

static void a_search_ends_with_its_interface(void **state)
{
	start_locating("::ffff:198.18.0.99");
	assert_int_equal(host.located, -1);
	ipoib_destroy(g_steal_pointer(&host.ipoib));
	assert_int_equal(host.located, 0);
}

int main(void)
{
#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)
	const struct CMUnitTest tests[] = {
		TEST(an_adapter_sees_only_port_gids_and_lids),
		TEST(each_connection_keeps_the_addresses_that_it_was_made_by),
		TEST(an_adapters_request_arrives_with_the_ip_addresses_that_it_names),
		TEST(datagrams_follow_the_request_that_found_their_service),
		TEST(an_answer_to_a_datagram_comes_from_where_that_went),
		TEST(the_addresses_unused_for_longest_make_room),
		TEST(a_gid_given_by_hand_serves_as_an_ipv6_address),
		TEST(nobody_answers_for_a_gid_that_no_port_has),
		TEST(an_adapter_finds_the_lid_behind_a_roce_gid),
		TEST(an_address_that_nobody_has_leads_to_no_lid),
		TEST(a_search_ends_with_its_interface),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
