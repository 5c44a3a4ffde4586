/* An IPoIB interface in the lab, with two queues of frames in place of a kernel. */
#pragma once

#include "dataplane/ipoib/ipoib.h"
#include "tests/fabric/lab.h"
#include "tests/frames.h"

struct host {
	struct ipoib *ipoib;
	struct port *port;
	struct mac mac;
	char ipv4[INET_ADDRSTRLEN], ipv6[INET6_ADDRSTRLEN];
	GQueue unsent, received; /* of GByteArray */
};

/* On host hN, with the addresses 198.18.0.N and fd00::N. The lab owns it. */
struct host *host_create(struct lab *lab, unsigned number);

/* Each takes over the frame. For a group, the destination MAC is only marked as multicast. */
void host_send(struct host *host, struct mac to, GByteArray *frame);
void host_send_to_group(struct host *host, GByteArray *frame);

/* A request if `answered` is NULL. */
void host_send_arp(struct host *host, const char *target_ip, const struct host *answered);

/* The oldest frame received, which there must be. */
GByteArray *host_take(struct host *host);

uint64_t host_count(const struct host *host, enum ipoib_counter counter);
uint64_t host_drops(const struct host *host);
