/* A GID has the form of an IPv6 address, and each is sometimes carried as the other. */
#pragma once

#include <netinet/in.h>
#include <string.h>

#include "dataplane/wire/headers.h"

static inline union ib_gid gid_of_ip(struct in6_addr ip)
{
	union ib_gid gid;

	memcpy(&gid, &ip, sizeof(gid));
	return gid;
}

static inline struct in6_addr ip_of_gid(union ib_gid gid)
{
	struct in6_addr ip;

	memcpy(&ip, &gid, sizeof(ip));
	return ip;
}
