/* What a guest boots into: busybox, a few modules, init.sh, and the guest's own settings. */
#pragma once

#include "vm/qemu/kernel.h"

/* Addresses are text, with their prefix lengths. */
struct qemu_interface {
	const char *name, *ipv4, *ipv6, *link_local;
	const char *routes; /* words: a subnet and its gateway, for each */
	bool forwards;
};

struct qemu_settings {
	const char *name;
	const char *names; /* lines for /etc/hosts, after localhost's */
	const char *agent; /* this program's path */
	const char *share; /* a folder that the guest may write to, or NULL */
	const struct qemu_interface *interfaces;
	unsigned interface_count;
};

/* Returns a file in memory, or -1. */
int qemu_initramfs_create(const struct qemu_kernel *kernel, const char *busybox,
			  const struct qemu_settings *settings, GError **error);
