/* Socket addresses of the three families, seen as 16 bytes and a port. */
#pragma once

#include <string.h>

#include "vm/verbs/ucma/abi.h"

union ucma_address {
	sa_family_t family; /* AF_UNSPEC for none */
	struct sockaddr_in ipv4;
	struct sockaddr_in6 ipv6;
	struct ucma_ib_address ib;
};

/* 0 for any other family. */
size_t ucma_address_size(sa_family_t family);
/* False unless an address of a known family fits in the `size` bytes. */
bool ucma_address_parse(union ucma_address *address, const void *bytes, size_t size);

/* The GID, or the IP address; IPv4's in its IPv6 form. */
struct in6_addr ucma_address_host(const union ucma_address *address);
void ucma_address_set_host(union ucma_address *address, const struct in6_addr *host);
uint16_t ucma_address_port(const union ucma_address *address);
/* An IP address keeps only the port, which is the service id's last 16 bits. */
void ucma_address_set_service(union ucma_address *address, uint64_t service_id);

bool ucma_address_is_zero(const union ucma_address *address);
/* Zero or loopback: it names no port in particular. */
bool ucma_address_is_any(const union ucma_address *address);
bool ucma_addresses_share_host(const union ucma_address *a, const union ucma_address *b);
