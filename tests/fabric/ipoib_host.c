#include "tests/fabric/ipoib_host.h"

#include <net/if_arp.h>

#include "dataplane/ipoib/arp.h"

static size_t pull(void *context, uint8_t *to)
{
	g_autoptr(GByteArray) frame = g_queue_pop_head(&((struct host *)context)->unsent);

	if (!frame)
		return 0;
	memcpy(to, frame->data, frame->len);
	return frame->len;
}

static bool deliver(void *context, const struct iovec *pieces, unsigned count)
{
	g_queue_push_tail(&((struct host *)context)->received, frame_gather(pieces, count));
	return true;
}

static void destroy(void *client)
{
	struct host *host = client;

	ipoib_destroy(host->ipoib);
	frames_drain(&host->unsent);
	frames_drain(&host->received);
	g_free(host);
}

struct host *host_create(struct lab *lab, unsigned number)
{
	static const struct ipoib_ops ops = { .pull = pull, .deliver = deliver };
	g_autofree char *name = g_strdup_printf("h%u", number);
	struct host *host = g_new0(struct host, 1);
	struct ipoib_config config = { .port = lab_port(lab, name) };

	g_snprintf(host->ipv4, sizeof(host->ipv4), "198.18.0.%u", number);
	g_snprintf(host->ipv6, sizeof(host->ipv6), "fd00::%u", number);
	inet_pton(AF_INET6, host->ipv6, &config.ipv6);
	host->port = config.port;
	host->mac = ipoib_mac_for_guid(config.port->guid);
	host->ipoib = ipoib_create(&config, &ops, host);
	lab_own(lab, host, destroy);
	return host;
}

void host_send(struct host *host, struct mac to, GByteArray *frame)
{
	frame_header(frame)->destination = to;
	frame_header(frame)->source = host->mac;
	g_queue_push_tail(&host->unsent, frame);
	ipoib_wake(host->ipoib);
}

void host_send_to_group(struct host *host, GByteArray *frame)
{
	host_send(host, (struct mac){ { 0x01 } }, frame);
}

void host_send_arp(struct host *host, const char *target_ip, const struct host *answered)
{
	static const struct mac broadcast = { { 0xff, 0xff, 0xff, 0xff, 0xff, 0xff } };
	GByteArray *frame = frame_new(ETHERTYPE_ARP, sizeof(struct arp_ethernet));

	*(struct arp_ethernet *)(frame->data + FRAME_IP) = (struct arp_ethernet){
		.header = { htobe16(ARPHRD_ETHER), htobe16(ETHERTYPE_IP), ETH_ALEN, 4,
			    htobe16(answered ? ARPOP_REPLY : ARPOP_REQUEST) },
		.sender = host->mac,
		.sender_ip = inet_addr(host->ipv4),
		.target = answered ? answered->mac : (struct mac){ { 0 } },
		.target_ip = inet_addr(target_ip),
	};
	host_send(host, answered ? answered->mac : broadcast, frame);
}

GByteArray *host_take(struct host *host)
{
	assert_int_not_equal(host->received.length, 0);
	return g_queue_pop_head(&host->received);
}

uint64_t host_count(const struct host *host, enum ipoib_counter counter)
{
	return ipoib_counters(host->ipoib)[counter];
}

uint64_t host_drops(const struct host *host)
{
	uint64_t drops = 0;

	for (enum ipoib_counter counter = 0; counter < IPOIB_COUNTER_COUNT; counter++)
		drops += ipoib_counter_is_drop(counter) ? host_count(host, counter) : 0;
	return drops;
}
