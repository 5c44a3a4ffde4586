/*
 * Without namespaces, the shim supplies the hosts' names and addresses. The supervisor writes them
 * to a file in this layout, and the shim maps it. It needs only libc.
 */
#pragma once

#include <net/ethernet.h>
#include <net/if.h>
#include <netinet/in.h>
#include <stdint.h>

/* The file's path. Set only on the hosts of a fabric that has no namespaces. */
#define ADDRESSES_VARIABLE "IBEMU_ADDRESSES"

/*
 * Sockets run over the machine's loopback. Each fabric takes one /15 of 127/8, its block, in which
 * host N (from 1) has address N, and ADDRESSES_IPV6_LOOPBACK + N in place of ::1.
 */
#define ADDRESSES_BLOCK_BITS 17
#define ADDRESSES_IPV6_LOOPBACK (1u << 16)

/* The shim gives this as a fourth argument of socket(), to pass vm/netns/fence.h. */
#define ADDRESSES_SOCKET_PASS 0x1be30001

struct addresses_interface {
	char host[72];
	char name[IF_NAMESIZE];
	uint32_t host_number, rail, mtu;
	uint8_t ipv4_prefix_bits, ipv6_prefix_bits;
	uint8_t mac[ETH_ALEN];
	struct in_addr ipv4;
	struct in6_addr ipv6;
};

struct addresses {
	uint32_t block; /* its first address, in host byte order */
	uint32_t count;
	/* By host, then by rail. A host with no cable has one entry, whose `name` is empty. */
	struct addresses_interface interfaces[];
};
