/* Carries orders for hosts over a sequenced-packet socket, and descriptors or an error back. */
#pragma once

#include "vm/netns/host.h"

/* Asks for host `number` to be made, or with no `spec`, to be let go. */
void handover_send_order(int socket, unsigned number, const struct netns_host_spec *spec);

struct handover_order {
	unsigned number;
	struct netns_host_spec spec; /* with no name, to let go */
};

/* One allocation, for g_free(). NULL once the other end has closed. */
struct handover_order *handover_receive_order(int socket);

bool handover_send_host(int socket, const struct netns_host *host);
void handover_send_error(int socket, const GError *error);

/* Fills in an initialised host. */
bool handover_receive_host(int socket, struct netns_host *host, GError **error);
