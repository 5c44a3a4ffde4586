/* One host: its network, mount and host-name namespaces, and the interfaces in them. */
#pragma once

#include "vm/netns/interface.h"

struct netns_host_spec {
	const char *name;
	const struct netns_interface_spec *interfaces;
	unsigned interface_count;
};

enum netns_kind {
	NETNS_NETWORK,
	NETNS_UTS,
	NETNS_MOUNT,
	NETNS_KIND_COUNT,
};

/* Each kind's name under /proc/PID/ns. */
extern const char *const netns_kind_names[NETNS_KIND_COUNT];

struct netns_host {
	int namespace_fds[NETNS_KIND_COUNT];
	int root_fd; /* its root folder, which in a chroot is not its mount namespace's */
	struct netns_interface *interfaces; /* in the order of the spec */
	unsigned interface_count;
};

/* The descriptors that a host holds itself, and for each interface. */
enum {
	NETNS_HOST_FDS = NETNS_KIND_COUNT + 1,
	NETNS_INTERFACE_FDS = 2,
};

/* A host with room for its interfaces, and no descriptors yet. */
void netns_host_init(struct netns_host *host, unsigned interface_count);
void netns_host_clear(struct netns_host *host);

/* Fills in an initialised host, from outside. `names_path` is from netns_resolver_write(). */
bool netns_host_create(struct netns_host *host, const struct netns_host_spec *spec,
		       const char *names_path, GError **error);
