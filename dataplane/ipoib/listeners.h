/* Which IP groups the outside listens to, as its IGMP and MLD reports of every version tell. */
#pragma once

#include <glib.h>

#include "dataplane/ipoib/inet.h"

enum {
	LISTENERS_GROUPS_MAX = 1024
};

/* Zero it, and set `changed`. IPv4 groups come in their IPv6 form. */
struct listeners {
	void (*changed)(struct listeners *listeners, const struct in6_addr *group, bool listens);
	GArray *interests;
};

void listeners_clear(struct listeners *listeners);

/* The groups that a packet reports on. */
struct report_tally {
	unsigned groups;
	unsigned on_link; /* that no router would forward */
	unsigned ignored; /* for being over the limit */
};

/* Takes any packet from the outside. */
struct report_tally listeners_snoop(struct listeners *listeners, const struct inet_packet *packet);
