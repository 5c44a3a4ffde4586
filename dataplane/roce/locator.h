/*
 * For an adapter whose program was given a RoCE peer's address by hand: that has an IP address for
 * a GID, and no LID. This finds the LID, by IPoIB's address resolution and the administrator.
 */
#pragma once

#include "dataplane/adapter/sa_client.h"
#include "dataplane/ipoib/lookup.h"

/* Embed one, zeroed, with `done` set. */
struct roce_locator {
	/* `lid` is 0 if nobody has the address. This may free the locator. */
	void (*done)(struct roce_locator *locator, uint16_t lid);
	struct mad_client mad;
	uint16_t pkey;
	struct ipoib_lookup lookup;
	struct sa_query query;
};

/* False, with nothing started, if the port has no interface or `gid` cannot be a peer's address. */
bool roce_locator_start(struct roce_locator *locator, struct port *port, const union ib_gid *gid);
/* done() is not called. Harmless if it is not under way. */
void roce_locator_cancel(struct roce_locator *locator);
