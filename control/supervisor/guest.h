/* A guest holds a host's ports from `vm start` or `vm attach` until `vm stop`, even once dead. */
#pragma once

#include "control/supervisor/server.h"
#include "vm/qemu/cable.h"
#include "vm/qemu/machine.h"

struct guest {
	struct fabric *fabric;
	uint32_t host;
	enum ethernet_kind kind;
	/* Of each interface: its name, MAC, addresses and MTU, and its "socket" or "tap" if any. */
	json_t *interfaces;
	struct guest_machine *machine; /* NULL unless the supervisor runs its QEMU */
};

static inline const struct topo_host *guest_host(const struct guest *guest)
{
	return &guest->fabric->topo->hosts[guest->host];
}

/* What a guest's `interfaces` will be, without the MTUs. */
json_t *guest_plan_interfaces(const struct topo *topo, uint32_t host);

/* `fds` has one for each interface, and stays the caller's. The host must have no guest. */
struct guest *guest_create(struct fabric *fabric, uint32_t host, enum ethernet_kind kind,
			   const struct channel_fds *fds, GError **error);
/* Ends its QEMU, if it has one, and gives the host its ports back. */
void guest_destroy(struct guest *guest);

/* The socket on which a guest that the user runs finds one of the host's interfaces. */
char *guest_socket_path(const struct fabric *fabric, uint32_t host, unsigned rail);

json_t *guest_describe(const struct guest *guest);
json_t *guests_describe(const struct fabric *fabric);
/* For the fabric's end. */
void guests_end(struct fabric *fabric);

/* guest_machine.c: a QEMU that the supervisor runs. */

/*
 * `order` needs neither sockets nor interfaces. `client` is answered when the guest is ready or has
 * failed; after a failure, or if it hangs up before then, the guest is destroyed.
 */
bool guest_boot(struct fabric *fabric, uint32_t host, const struct qemu_machine *order,
		struct client *client, GError **error);
void guest_machine_free(struct guest_machine *machine);
bool guest_machine_is_dead(const struct guest_machine *machine);
/* Adds its "state", "pid" and "accelerator" to `row`. */
void guest_machine_describe(const struct guest_machine *machine, json_t *row);
/* Takes over a caller's socket if it succeeds. */
bool guest_machine_add_caller(const struct guest_machine *machine, int fd, GError **error);
