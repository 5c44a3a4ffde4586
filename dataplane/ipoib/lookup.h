/* Which GID has this IP address? The interface asks by ARP or neighbour discovery of its own. */
#pragma once

#include <sys/queue.h>

#include "dataplane/ipoib/ipoib.h"

/* Embed one, zeroed, with `done` set. The interface's end is silence, and allows no restart. */
struct ipoib_lookup {
	/* `gid` is NULL after three seconds of silence. This may free the lookup, or start it. */
	void (*done)(struct ipoib_lookup *lookup, const union ib_gid *gid);
	struct ip_binding *binding; /* NULL unless it is under way */
	TAILQ_ENTRY(ipoib_lookup) link;
};

/* An IPv4 address comes in its IPv6 form. done() is never called from within this. */
void ipoib_lookup_start(struct ipoib *ipoib, struct ipoib_lookup *lookup,
			const struct in6_addr *ip);
/* done() is not called. Harmless if the lookup is not under way. */
void ipoib_lookup_cancel(struct ipoib_lookup *lookup);

/* Whether it is one of the configured addresses. */
bool ipoib_has_address(const struct ipoib *ipoib, const struct in6_addr *ip);
