/*
 * On a host that has no namespaces, sockets run over the machine's loopback. This translates
 * between the addresses that programs use and the fabric's block of 127/8.
 */
#pragma once

#include <netinet/in.h>
#include <stdbool.h>

struct loopback_address {
	const struct sockaddr *address; /* for the kernel: the program's own, or `space` */
	socklen_t size;
	union {
		struct sockaddr any;
		struct sockaddr_in ipv4;
		struct sockaddr_in6 ipv6;
	} space;
};

/*
 * Each readies the socket for the address, and returns 0 or a negative errno. As from a namespace,
 * nothing can be reached but loopback and the hosts. With namespaces, they change nothing.
 */
int loopback_for_bind(int fd, const struct sockaddr *address, socklen_t size,
		      struct loopback_address *out);
int loopback_for_peer(int fd, const struct sockaddr *address, socklen_t size,
		      struct loopback_address *out);

/* Turns an address that the kernel has given back into the program's. */
void loopback_restore(struct sockaddr *address, socklen_t size);
