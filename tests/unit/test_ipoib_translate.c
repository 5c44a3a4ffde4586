#include "dataplane/ipoib/arp.h"
#include "dataplane/ipoib/discovery.h"
#include "dataplane/ipoib/listeners.h"
#include "dataplane/wire/frame.h"
#include "tests/check.h"
#include "tests/frames.h"
#include "tests/vectors.h"

/* The two ports of the captured ARP exchange. */
#define ASKER_GUID UINT64_C(0x0002c9020024f636)
#define ANSWERER_GUID UINT64_C(0x0002c9020020b4dd)

static struct ipoib_address address(uint32_t flags_qpn, uint64_t guid)
{
	return (struct ipoib_address){
		htobe32(flags_qpn),
		{ .prefix = htobe64(IB_GID_PREFIX_DEFAULT), .guid = htobe64(guid) },
	};
}

static struct in6_addr ip(const char *text)
{
	struct in6_addr parsed = ip_map_ipv4(inet_addr(text));

	if (strchr(text, ':'))
		assert_int_equal(inet_pton(AF_INET6, text, &parsed), 1);
	return parsed;
}

static void assert_group(const char *group, uint16_t pkey, const char *mgid, uint64_t mac)
{
	struct in6_addr source = ip(group), expected = ip(mgid);
	union ib_gid actual = ipoib_mgid_for_group(&source, pkey);

	assert_memory_equal(&actual, &expected, sizeof(actual));
	assert_int_equal(mac_to_number(ipoib_mac_for_mgid(&actual)), mac);
}

static void groups_map_to_the_mgids_of_rfc_4391(void **state)
{
	assert_group("255.255.255.255", 0xffff, "ff12:401b:ffff::ffff:ffff", 0xffffffffffff);
	assert_group("224.0.0.2", 0x8000, "ff12:401b:8000::2", 0x01005e000002);
	assert_group("239.255.255.255", 0x0006, "ff12:401b:8006::fff:ffff", 0x01005e7fffff);
	assert_group("ff02::2", 0x8000, "ff12:601b:8000::2", 0x333300000002);
	assert_group("ff05:1:2:3:4:5:6:7", 0xffff, "ff12:601b:ffff:3:4:5:6:7", 0x333300060007);
}

static void a_guid_gives_a_local_mac_and_a_link_local_address(void **state)
{
	struct in6_addr actual = ipoib_link_local_for_guid(ASKER_GUID);
	struct in6_addr expected = ip("fe80::202:c902:24:f636");
	uint64_t mac = mac_to_number(ipoib_mac_for_guid(ASKER_GUID));

	assert_memory_equal(&actual, &expected, sizeof(actual));
	assert_int_equal(mac & 0xff0000ffffff, 0x02000024f636);
	for (unsigned bit = 0; bit < 64; bit++)
		assert_int_not_equal(
			mac_to_number(ipoib_mac_for_guid(ASKER_GUID ^ UINT64_C(1) << bit)), mac);
}

static void assert_arp_round_trip(const char *vector, const struct ipoib_address *sender,
				  const struct ipoib_address *target, const char *target_ip)
{
	uint8_t bytes[256];
	struct frame frame;

	assert_int_equal(frame_parse(&frame, bytes, vector_decode(bytes, vector)), FRAME_SOUND);
	assert_null(arp_parse_ipoib(frame.payload + 4, frame.payload_size - 5));
	assert_null(arp_parse_ethernet(frame.payload + 4, frame.payload_size - 4));

	const struct arp_ipoib *real = arp_parse_ipoib(frame.payload + 4, frame.payload_size - 4);
	struct arp_ethernet outside = arp_to_ethernet(real);
	struct arp_ipoib again = arp_to_ipoib(&outside, sender, target);

	assert_memory_equal(&outside, "\0\1\x08\0\6\4", 6);
	assert_int_equal(outside.target_ip, inet_addr(target_ip));
	assert_int_equal(mac_to_number(outside.sender),
			 mac_to_number(ipoib_mac_for_guid(be64toh(sender->gid.guid))));
	assert_memory_equal(&again, real, sizeof(again));
}

static void arp_comes_out_as_real_hardware_sent_it(void **state)
{
	struct ipoib_address asker = address(0x80000405, ASKER_GUID);
	struct ipoib_address answerer = address(0x80000404, ANSWERER_GUID);

	assert_arp_round_trip(VECTOR_ARP_REQUEST, &asker, NULL, "10.0.0.58");
	assert_arp_round_trip(VECTOR_ARP_REPLY, &answerer, &asker, "10.0.1.34");
}

static struct ipoib_address address_of(void *context, struct mac mac)
{
	return address(0x405, ASKER_GUID);
}

static void heard(void *context, const struct ipoib_address *named, bool is_sender)
{
	*(unsigned *)context += is_sender;
}

static struct inet_packet parse(const uint8_t *bytes, size_t size)
{
	struct inet_packet packet;

	assert_true(inet_parse(&packet, bytes[0] >> 4 == 6, bytes, size));
	return packet;
}

static GByteArray *solicitation(void)
{
	return frame_discovery("fd00::1", "ff02::1:ff00:2", 135, "fd00::2",
			       ipoib_mac_for_guid(ASKER_GUID));
}

static void discovery_options_grow_to_24_bytes_and_shrink_back(void **state)
{
	g_autoptr(GByteArray) frame = solicitation();
	struct inet_packet packet = parse(frame->data + FRAME_IP, 72);
	unsigned senders = 0;
	const struct discovery_map map = { &senders, address_of, heard };
	uint8_t wide[88], narrow[72], option[24];

	vector_decode(option, "0103000000000405fe800000000000000002c9020024f636");
	assert_true(discovery_is_message(&packet));
	assert_int_equal(discovery_to_ipoib(wide, 87, &packet, false, &map), 0);
	assert_int_equal(discovery_to_ipoib(wide, 88, &packet, false, &map), 88);
	assert_memory_equal(wide + 64, option, 24);
	assert_int_equal(naive_transport_sum(wide, 88), 0xffff);

	packet = parse(wide, 88);
	assert_int_equal(discovery_to_ethernet(narrow, 72, &packet, &map), 72);
	assert_memory_equal(narrow, frame->data + FRAME_IP, 72);
	assert_int_equal(senders, 1);

	wide[50] ^= 1;
	assert_int_equal(discovery_to_ethernet(narrow, 72, &packet, &map), 0);
	assert_int_equal(senders, 1);
}

struct ear {
	struct listeners listeners;
	int groups;
	struct in6_addr last;
};

static void changed(struct listeners *listeners, const struct in6_addr *group, bool listens)
{
	struct ear *ear = (struct ear *)listeners;

	ear->groups += listens ? 1 : -1;
	ear->last = *group;
}

/* Takes over the frame. Returns the number of groups afterwards. */
static int snoop(struct ear *ear, GByteArray *frame)
{
	struct inet_packet packet = parse(frame->data + FRAME_IP, frame->len - FRAME_IP);

	listeners_snoop(&ear->listeners, &packet);
	g_byte_array_unref(frame);
	return ear->groups;
}

static GByteArray *old_report(uint8_t type, const char *group)
{
	struct in6_addr parsed = ip(group);
	uint8_t mld[24] = { type };

	memcpy(mld + 8, &parsed, sizeof(parsed));
	if (strchr(group, ':'))
		return frame_icmpv6("fe80::1", group, mld, sizeof(mld));

	GByteArray *frame = frame_ip("198.18.0.1", group, IPPROTO_IGMP, 8);

	frame_transport(frame)[0] = type;
	memcpy(frame_transport(frame) + 4, &parsed.s6_addr32[3], 4);
	return frame;
}

static void every_version_of_report_joins_and_leaves(void **state)
{
	struct ear ear = { .listeners.changed = changed };
	struct in6_addr last = ip("239.0.0.3");

	assert_int_equal(snoop(&ear, old_report(0x11, "239.0.0.9")), 0);
	assert_int_equal(snoop(&ear, old_report(0x12, "239.0.0.1")), 1);
	assert_int_equal(snoop(&ear, old_report(0x16, "239.0.0.2")), 2);
	assert_int_equal(snoop(&ear, old_report(0x16, "239.0.0.2")), 2);
	assert_int_equal(snoop(&ear, frame_report("239.0.0.3", 4, NULL)), 3);
	assert_int_equal(snoop(&ear, frame_report("198.18.0.7", 4, NULL)), 3);
	assert_int_equal(snoop(&ear, old_report(131, "ff05::1:1")), 4);
	assert_int_equal(snoop(&ear, frame_report("ff05::1:2", 2, NULL)), 5);

	assert_int_equal(snoop(&ear, old_report(0x17, "239.0.0.2")), 4);
	assert_int_equal(snoop(&ear, old_report(0x17, "239.0.0.2")), 4);
	assert_int_equal(snoop(&ear, old_report(132, "ff05::1:1")), 3);
	assert_int_equal(snoop(&ear, frame_report("ff05::1:2", 3, NULL)), 2);
	assert_int_equal(snoop(&ear, frame_report("239.0.0.3", 3, NULL)), 1);
	assert_memory_equal(&ear.last, &last, sizeof(last));
	listeners_clear(&ear.listeners);
}

static void a_source_specific_group_is_left_with_its_last_source(void **state)
{
	struct ear ear = { .listeners.changed = changed };

	assert_int_equal(snoop(&ear, frame_report("232.0.0.1", 5, "198.18.0.8")), 1);
	assert_int_equal(snoop(&ear, frame_report("232.0.0.1", 5, "198.18.0.9")), 1);
	assert_int_equal(snoop(&ear, frame_report("232.0.0.1", 6, "198.18.0.8")), 1);
	assert_int_equal(snoop(&ear, frame_report("232.0.0.1", 6, "198.18.0.9")), 0);

	assert_int_equal(snoop(&ear, frame_report("239.0.0.1", 4, NULL)), 1);
	assert_int_equal(snoop(&ear, frame_report("239.0.0.1", 6, "198.18.0.9")), 1);
	listeners_clear(&ear.listeners);
}

static void groups_beyond_the_limit_are_ignored(void **state)
{
	struct ear ear = { .listeners.changed = changed };

	for (unsigned i = 0; i < LISTENERS_GROUPS_MAX + 10; i++) {
		g_autofree char *group = g_strdup_printf("ff05::%x", i);

		snoop(&ear, frame_report(group, 4, NULL));
	}
	assert_int_equal(ear.groups, LISTENERS_GROUPS_MAX);
	listeners_clear(&ear.listeners);
}

static void damaged_messages_are_read_only_within_their_bytes(void **state)
{
	struct ear ear = { .listeners.changed = changed };
	const struct discovery_map map = { &(unsigned){ 0 }, address_of, heard };
	struct rng rng = { 1 };

	for (unsigned round = 0; round < 30000; round++) {
		g_autoptr(GByteArray) frame = round % 3 == 0 ? solicitation()
					      : round % 3 == 1
						      ? frame_report("ff05::1", 5, "fd00::1")
						      : frame_report("239.0.0.1", 4, NULL);
		struct inet_packet packet;
		uint8_t out[128];

		frame_damage(&rng, frame);

		size_t size = MAX(frame->len, FRAME_IP) - FRAME_IP;
		g_autofree uint8_t *bytes = g_memdup2(frame->data + FRAME_IP, size);

		if (!inet_parse(&packet, round % 3 != 2, bytes, size))
			continue;
		listeners_snoop(&ear.listeners, &packet);
		if (discovery_is_message(&packet))
			assert_in_range(discovery_to_ipoib(out, sizeof(out), &packet, true, &map),
					0, packet.size + 16);
	}
	assert_in_range(ear.groups, 1, LISTENERS_GROUPS_MAX);
	listeners_clear(&ear.listeners);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(groups_map_to_the_mgids_of_rfc_4391),
		cmocka_unit_test(a_guid_gives_a_local_mac_and_a_link_local_address),
		cmocka_unit_test(arp_comes_out_as_real_hardware_sent_it),
		cmocka_unit_test(discovery_options_grow_to_24_bytes_and_shrink_back),
		cmocka_unit_test(every_version_of_report_joins_and_leaves),
		cmocka_unit_test(a_source_specific_group_is_left_with_its_last_source),
		cmocka_unit_test(groups_beyond_the_limit_are_ignored),
		cmocka_unit_test(damaged_messages_are_read_only_within_their_bytes),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
