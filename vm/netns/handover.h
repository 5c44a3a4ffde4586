/* Carries hosts' descriptors, or the reason why there are none, over a sequenced-packet socket. */
#pragma once

#include "vm/netns/host.h"

bool handover_send_host(int socket, const struct netns_host *host);
void handover_send_error(int socket, const GError *error);

/* Fills in an initialised host. */
bool handover_receive_host(int socket, struct netns_host *host, GError **error);
