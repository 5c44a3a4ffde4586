/* Which host the program is on, as its environment said when it started. */
#pragma once

#include <stddef.h>

#include "vm/verbs/addresses.h"

#define HOST_IPV6_SUFFIX "-ip6"

struct host {
	const char *folder; /* NULL outside every host, where the shim changes nothing */
	const char *name;

	/* The rest is for a host without namespaces. The table is empty if it cannot be read. */
	const struct addresses *addresses;
	const struct addresses_interface *interfaces; /* its own */
	unsigned interface_count, number;
};

const struct host *host_get(void);

/* NULL unless the host has no namespaces, so that the shim must stand in for them. */
static inline const struct host *host_without_namespaces(void)
{
	const struct host *host = host_get();

	return host->addresses ? host : NULL;
}

/* Each searches all the fabric's hosts, and returns NULL if none has it. */
const struct addresses_interface *host_find_address(const struct host *host, int family,
						    const void *address);
/* HOST-INTERFACE, or HOST for the first rail; with HOST_IPV6_SUFFIX if the family is AF_INET6. */
const struct addresses_interface *host_find_name(const struct host *host, int family,
						 const char *name);
const struct addresses_interface *host_find_number(const struct host *host, unsigned number);
