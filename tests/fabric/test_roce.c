/* Two RoCE ports in different pods of a fat-tree, and a namespace host's interface. */
#include "dataplane/adapter/qp.h"
#include "tests/fabric/ipoib_host.h"
#include "tests/fabric/roce_guest.h"

static struct lab *lab;
static struct sm *sm;
static struct guest *a, *b;

static int set_up(void **state)
{
	lab = lab_create("fat-tree:k=4");
	sm = lab_manage(lab, NULL);
	a = guest_create(lab, 1);
	b = guest_create(lab, 16);
	guests_meet(a, b);
	return 0;
}

static int tear_down(void **state)
{
	lab_destroy(lab);
	return 0;
}

static GByteArray *small_send(uint32_t qpn)
{
	return frame_roce((struct roce_spec){ a->ipv4, b->ipv4, IB_SEND_ONLY, qpn, .size = 8 });
}

static void expect_to_cross(struct roce_spec spec)
{
	g_autoptr(GByteArray) sent = frame_roce(spec);

	guest_send(a, b->mac, g_byte_array_ref(sent));
	lab_settle(lab);

	g_autoptr(GByteArray) came = guest_take_roce(b, spec.from, spec.to);

	assert_int_equal(came->len, sent->len);
	assert_memory_equal(&frame_header(came)->source, &a->mac, ETH_ALEN);
	assert_memory_equal(frame_transport(came), frame_transport(sent),
			    sent->data + sent->len - IB_ICRC_SIZE - frame_transport(sent));
}

static void every_opcode_crosses_unchanged_over_both_versions(void **state)
{
	struct rng rng = { 1 };

	for (unsigned opcode = 0; opcode < G_N_ELEMENTS(opcode_info); opcode++) {
		if (!opcode_info[opcode].operation)
			continue;
		expect_to_cross((struct roce_spec){ a->ipv4, b->ipv4, (uint8_t)opcode, 17, opcode,
						    .size = rng_below(&rng, 4096) });
		expect_to_cross(
			(struct roce_spec){ a->ipv6, b->ipv6, (uint8_t)opcode, 17, .size = 4096 });
	}
	assert_int_equal(guest_count(a, ROCE_PATH_QUERIES), 1);
	assert_int_equal(guest_drops(a) + guest_drops(b) + lab_drops(lab, DROP_NONE), 0);
}

static void addresses_that_the_fabric_did_not_give_out_cross_too(void **state)
{
	expect_to_cross((struct roce_spec){ "10.1.1.1", "10.1.1.2", IB_SEND_ONLY, .qpn = 17 });
	expect_to_cross((struct roce_spec){ "fe80::1", "fe80::2", IB_SEND_ONLY, .qpn = 17 });
}

/* The first is the number that IPoIB has on other hosts; Linux gives out none above 2^20. */
static void the_outside_has_the_low_queue_pair_numbers_to_itself(void **state)
{
	const uint32_t numbers[] = { 0x10, 2, 0x010010, 1 << 20, QP_OUTSIDE_LIMIT - 1 };

	for (unsigned i = 0; i < G_N_ELEMENTS(numbers); i++)
		expect_to_cross((struct roce_spec){ a->ipv4, b->ipv4, IB_UD | IB_SEND_ONLY,
						    .qpn = numbers[i] });
	assert_in_range(ipoib_address_qpn(ipoib_resolve(roce_ipoib(b->roce), b->mac)),
			QP_OUTSIDE_LIMIT, IB_QPN_MULTICAST - 1);
	assert_null(roce_create(&(struct ipoib_config){ .port = a->port }, NULL, NULL));
}

static void expect_drop(struct mac to, GByteArray *frame, enum roce_counter drop)
{
	uint64_t before = guest_count(a, drop), all_before = guest_drops(a);

	guest_send(a, to, frame);
	lab_settle(lab);
	assert_int_equal(guest_count(a, drop), before + 1);
	assert_int_equal(guest_drops(a), all_before + 1);
	assert_int_equal(b->received.length, 0);
}

static GByteArray *with_bth_byte(unsigned at, uint8_t value)
{
	GByteArray *frame = small_send(17);

	frame_bth(frame)[at] = value;
	return frame;
}

static void rubbish_is_dropped_by_name(void **state)
{
	GByteArray *mislabelled = small_send(17);

	frame_header(mislabelled)->type = htobe16(ETHERTYPE_IPV6);
	expect_drop(b->mac, mislabelled, ROCE_DROP_BAD_HEADER);
	expect_drop(b->mac, g_byte_array_set_size(small_send(17), FRAME_IP - 1),
		    ROCE_DROP_BAD_LENGTH);
	expect_drop(b->mac, g_byte_array_set_size(small_send(17), FRAME_IP + 40),
		    ROCE_DROP_BAD_LENGTH);
	expect_drop(b->mac, frame_udp(a->ipv4, b->ipv4, 10000, 0), ROCE_DROP_BAD_LENGTH);
	expect_drop(b->mac, with_bth_byte(11, 9), ROCE_DROP_BAD_ICRC);
	expect_drop(b->mac, frame_seal(with_bth_byte(0, 0x81)), ROCE_DROP_BAD_OPCODE);
	expect_drop(b->mac, frame_seal(with_bth_byte(3, 1)), ROCE_DROP_BAD_PKEY);
	expect_drop(b->mac, small_send(0), ROCE_DROP_MANAGEMENT);
	expect_drop(b->mac, small_send(1), ROCE_DROP_MANAGEMENT);
	expect_drop((struct mac){ { 2, 1 } }, small_send(17), ROCE_DROP_UNKNOWN_MAC);
	expect_drop(ipoib_mac_for_guid(0x99),
		    frame_roce((struct roce_spec){ "fe80::1", "fe80::99", .qpn = 17 }),
		    ROCE_DROP_NO_PATH);
	expect_drop(b->mac,
		    frame_roce((struct roce_spec){ a->ipv4, b->ipv4, .qpn = 17, .size = 4100 }),
		    ROCE_DROP_TOO_LONG);
	assert_int_equal(lab_drops(lab, DROP_NONE), 0);
}

static GByteArray *random_frame(struct rng *rng)
{
	bool is_ipv6 = rng_below(rng, 2);
	const char *from = is_ipv6 ? a->ipv6 : a->ipv4, *to = is_ipv6 ? b->ipv6 : b->ipv4;
	const uint8_t request[256] = { 1, 7, 2, 3, [17] = (uint8_t)(0x10 + rng_below(rng, 9)) };

	switch (rng_below(rng, 6)) {
	case 0:
		return frame_udp(from, to, 4000 + rng_below(rng, 300), 1);
	case 1:
		return frame_discovery("fe80::1", "ff02::1:ff00:2", 135, "fe80::2", a->mac);
	case 2:
		return frame_roce((struct roce_spec){ from, to, IB_UD | IB_SEND_ONLY, 1,
						      .size = 256, .payload = request });
	default:
		return frame_roce((struct roce_spec){ from, to, (uint8_t)rng_below(rng, 0x18), 17,
						      .size = rng_below(rng, 40) });
	}
}

/* Half of them get a right ICRC again, and so reach what lies behind the door. */
static void damaged_frames_harm_nothing_beyond_their_port(void **state)
{
	struct rng rng = { 7 };

	for (unsigned round = 0; round < 6000; round++) {
		GByteArray *frame = random_frame(&rng);

		frame_damage(&rng, frame);
		g_byte_array_set_size(frame, MAX(frame->len, FRAME_IP - 1));
		if (frame->len > FRAME_IP + 4 && frame->len < 400 && rng_below(&rng, 2))
			frame_seal(frame);
		guest_send(a, b->mac, frame);
	}
	lab_settle(lab);
	assert_int_equal(a->unsent.length, 0);
	assert_in_range(guest_count(a, ROCE_XMIT_PACKETS), 500, 4000);
	assert_int_equal(guest_count(b, ROCE_RCV_PACKETS), guest_count(a, ROCE_XMIT_PACKETS));
	assert_int_equal(lab_drops(lab, DROP_NONE), 0);
	frames_drain(&b->received);
	expect_to_cross((struct roce_spec){ a->ipv4, b->ipv4, IB_SEND_ONLY, .qpn = 17 });
}

static GByteArray *with_checksum(GByteArray *frame, unsigned offset)
{
	put16(frame_transport(frame) + offset, 0);
	put16(frame_transport(frame) + offset,
	      ~naive_transport_sum(frame->data + FRAME_IP, frame->len - FRAME_IP));
	return frame;
}

static void a_hosts_tcp_reaches_a_guest_segment_by_segment(void **state)
{
	struct host *host = host_create(lab, 5);

	lab_settle(lab);
	guest_ask(a, host->ipv4);
	host_send(
		host, a->mac,
		frame_tcp(&(struct rng){ 1 }, (struct tcp_spec){ host->ipv4, a->ipv4, .size = 20000,
								 .segment_size = 4000 }));
	lab_settle(lab);
	assert_int_equal(a->received.length, 5);

	g_autoptr(GByteArray) frame = guest_take(a);

	assert_int_equal(naive_transport_sum(frame->data + FRAME_IP, frame->len - FRAME_IP),
			 0xffff);
}

static void tcp_of_the_outsides_mtu_is_segmented(void **state)
{
	unsigned size = roce_mtu(a->roce) - 20 - FRAME_TCP_SIZE;

	assert_int_equal(roce_mtu(a->roce), 4200);
	guest_send(a, b->mac,
		   with_checksum(frame_tcp(&(struct rng){ 1 },
					   (struct tcp_spec){ a->ipv4, b->ipv4, .size = size }),
				 16));
	lab_settle(lab);
	for (unsigned i = 0; i < 2; i++) {
		g_autoptr(GByteArray) frame = guest_take(b);

		assert_int_equal(frame->len - FRAME_IP, i ? 4200 - 4092 + 52 : 4092);
		assert_int_equal(naive_transport_sum(frame->data + FRAME_IP, frame->len - FRAME_IP),
				 0xffff);
	}
	assert_int_equal(guest_count(a, ROCE_IP_PACKETS_CUT), 1);
}

/* Of fragments that came in order, the first of which is at `start`. */
static GByteArray *reassemble(bool is_ipv6, unsigned start, bool more_follow)
{
	GByteArray *data = g_byte_array_new();

	while (b->received.length) {
		g_autoptr(GByteArray) frame = guest_take(b);
		const uint8_t *ip = frame->data + FRAME_IP;
		unsigned field = get16(ip + (is_ipv6 ? 42 : 6)), header_size = is_ipv6 ? 48 : 20;

		assert_in_range(frame->len - FRAME_IP, header_size, 4092);
		assert_true(is_ipv6 ? ip[6] == IPPROTO_FRAGMENT && ip[40] == IPPROTO_UDP
				    : naive_sum(0, ip, 20) == 0xffff);
		assert_int_equal(is_ipv6 ? field & ~7u : (field & 0x1fff) * 8, start + data->len);
		assert_int_equal(!!(field & (is_ipv6 ? 1 : 0x2000)),
				 b->received.length || more_follow);
		g_byte_array_append(data, ip + header_size, frame->len - FRAME_IP - header_size);
	}
	return data;
}

static void other_long_packets_are_fragmented(void **state)
{
	for (int is_ipv6 = 0; is_ipv6 <= 1; is_ipv6++) {
		g_autoptr(GByteArray) sent = is_ipv6 ? frame_udp(a->ipv6, b->ipv6, 8901, 0)
						     : frame_udp(a->ipv4, b->ipv4, 8901, 0);

		fill_randomly(&(struct rng){ 3 }, frame_transport(sent) + 8, 8901);
		guest_send(a, b->mac, g_byte_array_ref(sent));
		lab_settle(lab);

		g_autoptr(GByteArray) data = reassemble(is_ipv6, 0, false);

		assert_int_equal(data->len, 8 + 8901);
		assert_memory_equal(data->data, frame_transport(sent), data->len);
	}
}

static void a_long_fragment_is_fragmented_again(void **state)
{
	GByteArray *ipv4 = frame_ip(a->ipv4, b->ipv4, IPPROTO_UDP, 4152);
	GByteArray *ipv6 = frame_ip(a->ipv6, b->ipv6, IPPROTO_FRAGMENT, 8 + 4152);

	put16(ipv4->data + FRAME_IP + 6, 0x2000 | 4152 / 8);
	put32(frame_transport(ipv6), IPPROTO_UDP << 24 | 4152 | 1);
	for (int is_ipv6 = 0; is_ipv6 <= 1; is_ipv6++) {
		guest_send(a, b->mac, is_ipv6 ? ipv6 : ipv4);
		lab_settle(lab);

		g_autoptr(GByteArray) data = reassemble(is_ipv6, 4152, true);

		assert_int_equal(data->len, 4152);
	}
}

static void roce_multicast_goes_by_ipoibs_groups(void **state)
{
	const struct mac group = { { 1, 0, 0x5e, 1, 2, 3 } };
	g_autoptr(GByteArray) sent = frame_roce((struct roce_spec){
		a->ipv4, "239.1.2.3", IB_UD | IB_SEND_ONLY, IB_QPN_MULTICAST, .size = 100 });

	guest_send(b, group, frame_report("239.1.2.3", 4, NULL));
	lab_settle(lab);
	guest_send(a, group, g_byte_array_ref(sent));
	lab_settle(lab);

	g_autoptr(GByteArray) came = guest_take(b);

	assert_memory_equal(came->data, sent->data, sent->len);
}

static void frames_wait_while_the_link_is_down(void **state)
{
	struct topo_end end = virtual_fabric_end(&lab->fabric, b->port);

	world_disconnect(b->port);
	guest_send_many(b, a, 10, 100);
	lab_run(lab, PS_PER_S);
	assert_int_equal(b->unsent.length, 10);
	virtual_fabric_connect(&lab->fabric, topo_port_at(lab->topo, end)->cable);
	sm_sweep(sm);
	lab_settle(lab);
	assert_int_equal(guest_count(a, ROCE_RCV_PACKETS), 10);
}

int main(void)
{
#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)
	const struct CMUnitTest tests[] = {
		TEST(every_opcode_crosses_unchanged_over_both_versions),
		TEST(addresses_that_the_fabric_did_not_give_out_cross_too),
		TEST(the_outside_has_the_low_queue_pair_numbers_to_itself),
		TEST(rubbish_is_dropped_by_name),
		TEST(damaged_frames_harm_nothing_beyond_their_port),
		TEST(a_hosts_tcp_reaches_a_guest_segment_by_segment),
		TEST(tcp_of_the_outsides_mtu_is_segmented),
		TEST(other_long_packets_are_fragmented),
		TEST(a_long_fragment_is_fragmented_again),
		TEST(roce_multicast_goes_by_ipoibs_groups),
		TEST(frames_wait_while_the_link_is_down),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
