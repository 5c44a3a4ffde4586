#include "tests/fabric/roce_guest.h"

#include <net/if_arp.h>

#include "dataplane/ipoib/arp.h"

enum {
	SKIPPED = sizeof(struct virtio_net_hdr)
};

static size_t pull(void *context, uint8_t *to)
{
	g_autoptr(GByteArray) frame = g_queue_pop_head(&((struct guest *)context)->unsent);

	if (!frame)
		return 0;
	if (frame->len - SKIPPED <= ROCE_FRAME_MAX)
		memcpy(to, frame->data + SKIPPED, frame->len - SKIPPED);
	return frame->len - SKIPPED;
}

static bool deliver(void *context, const uint8_t *bytes, size_t size)
{
	struct guest *guest = context;
	const struct iovec pieces[] = { { (uint8_t[SKIPPED]){ 0 }, SKIPPED },
					{ (void *)bytes, size } };

	if (!guest->room)
		return false;
	guest->room--;
	g_queue_push_tail(&guest->received, frame_gather(pieces, 2));
	return true;
}

static void destroy(void *client)
{
	struct guest *guest = client;

	if (guest->roce)
		roce_destroy(guest->roce);
	frames_drain(&guest->unsent);
	frames_drain(&guest->received);
	g_free(guest);
}

struct guest *guest_create(struct lab *lab, unsigned number)
{
	static const struct roce_ops ops = { .pull = pull, .deliver = deliver };
	g_autofree char *name = g_strdup_printf("h%u", number);
	struct guest *guest = g_new(struct guest, 1);
	struct ipoib_config config = { .port = lab_port(lab, name) };

	*guest = (struct guest){ .lab = lab,
				 .port = config.port,
				 .mac = ipoib_mac_for_guid(config.port->guid),
				 .room = UINT_MAX };
	g_snprintf(guest->ipv4, sizeof(guest->ipv4), "198.18.0.%u", number);
	g_snprintf(guest->ipv6, sizeof(guest->ipv6), "fd00::%u", number);
	inet_pton(AF_INET, guest->ipv4, &config.ipv4);
	inet_pton(AF_INET6, guest->ipv6, &config.ipv6);
	guest->roce = roce_create(&config, &ops, guest);
	lab_own(lab, guest, destroy);
	lab_settle(lab);
	return guest;
}

void guest_send(struct guest *guest, struct mac to, GByteArray *frame)
{
	if (frame->len >= FRAME_IP) {
		frame_header(frame)->destination = to;
		frame_header(frame)->source = guest->mac;
	}
	g_queue_push_tail(&guest->unsent, frame);
	roce_wake(guest->roce);
}

void guest_send_many(struct guest *from, const struct guest *to, unsigned count, unsigned size)
{
	for (uint32_t psn = 0; psn < count; psn++)
		guest_send(from, to->mac,
			   frame_roce((struct roce_spec){ from->ipv4, to->ipv4, IB_SEND_ONLY, 17,
							  psn, .size = size }));
}

void guest_ask(struct guest *guest, const char *ipv4)
{
	GByteArray *frame = frame_new(ETHERTYPE_ARP, sizeof(struct arp_ethernet));

	*(struct arp_ethernet *)(frame->data + FRAME_IP) = (struct arp_ethernet){
		.header = { htobe16(ARPHRD_ETHER), htobe16(ETHERTYPE_IP), ETH_ALEN, 4,
			    htobe16(ARPOP_REQUEST) },
		.sender = guest->mac,
		.sender_ip = inet_addr(guest->ipv4),
		.target_ip = inet_addr(ipv4),
	};
	guest_send(guest, (struct mac){ { 0xff, 0xff, 0xff, 0xff, 0xff, 0xff } }, frame);
	lab_settle(guest->lab);
}

void guests_meet(struct guest *a, struct guest *b)
{
	guest_ask(a, b->ipv4);
	guest_ask(b, a->ipv4);
	frames_drain(&a->received);
	frames_drain(&b->received);
}

void guest_give_room(struct guest *guest, unsigned frames)
{
	guest->room = frames;
	roce_resume(guest->roce);
}

GByteArray *guest_take(struct guest *guest)
{
	assert_int_not_equal(guest->received.length, 0);
	return g_queue_pop_head(&guest->received);
}

GByteArray *guest_take_roce(struct guest *guest, const char *from, const char *to)
{
	GByteArray *frame = guest_take(guest);
	const uint8_t *ip = frame->data + FRAME_IP, *udp = frame_transport(frame);
	bool is_ipv6 = frame_header(frame)->type == htobe16(ETHERTYPE_IPV6);
	int family = is_ipv6 ? AF_INET6 : AF_INET;
	char text[INET6_ADDRSTRLEN];

	assert_memory_equal(&frame_header(frame)->destination, &guest->mac, ETH_ALEN);
	assert_string_equal(inet_ntop(family, ip + (is_ipv6 ? 8 : 12), text, sizeof(text)), from);
	assert_string_equal(inet_ntop(family, ip + (is_ipv6 ? 24 : 16), text, sizeof(text)), to);
	assert_true(is_ipv6 || naive_sum(0, ip, 20) == 0xffff);
	assert_in_range(get16(udp), 0xc000, 0xffff);
	assert_int_equal(get16(udp + 2), 4791);
	assert_int_equal(get16(udp + 4), frame->data + frame->len - udp);
	assert_true(frame_has_icrc(frame));
	return frame;
}

uint64_t guest_count(const struct guest *guest, enum roce_counter counter)
{
	return roce_counters(guest->roce)[counter];
}

uint64_t guest_drops(const struct guest *guest)
{
	const uint64_t *ip_counters = ipoib_counters(roce_ipoib(guest->roce));
	uint64_t drops = 0;

	for (enum roce_counter counter = 0; counter < ROCE_COUNTER_COUNT; counter++)
		drops += roce_counter_is_drop(counter) ? guest_count(guest, counter) : 0;
	for (enum ipoib_counter counter = 0; counter < IPOIB_COUNTER_COUNT; counter++)
		drops += ipoib_counter_is_drop(counter) ? ip_counters[counter] : 0;
	return drops;
}
