/* QEMU's command line: for a whole guest, or for one network interface of somebody else's. */
#pragma once

#include <stdint.h>

#include "dataplane/base/error.h"

/* The name of the serial port that carries commands, in the guest's /sys/class/virtio-ports. */
#define QEMU_AGENT_PORT "org.ibemu.agent"

enum {
	QEMU_DEFAULT_MEMORY_BYTES = 512 << 20,
	QEMU_DEFAULT_CPUS = 1,
	QEMU_CPUS_MAX = 255,
};

struct qemu_nic {
	const char *name, *mac;
	unsigned mtu;
	/* The cable: a socket to connect to, or if that is NULL, one that is connected. */
	const char *socket_path;
	int socket_fd;
};

struct qemu_machine {
	const char *emulator, *name;
	bool may_use_kvm;
	uint64_t memory_bytes;
	unsigned cpu_count;
	const char *kernel_words; /* added to the kernel's command line; or NULL */
	const char *share;	  /* a folder that the guest may write to; or NULL */
	int kernel_fd, initramfs_fd;
	int console_fd, agent_fd; /* connected sockets */
	const struct qemu_nic *nics;
	unsigned nic_count;
};

/* Free with g_strfreev(). */
char **qemu_machine_words(const struct qemu_machine *machine);
void qemu_add_nic(GStrvBuilder *words, const struct qemu_nic *nic);

/* False if IBEMU_NO_KVM is set, or the user may not open /dev/kvm. It does not open it. */
bool qemu_may_use_kvm(void);
