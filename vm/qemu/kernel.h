/* A guest's kernel: Debian's, unpacked in the user's cache folder, or the user's own. */
#pragma once

#include "dataplane/base/error.h"

struct qemu_kernel {
	char *image;
	char *release;	    /* as `uname -r` gives it */
	char *modules_root; /* the folder that has lib/modules/RELEASE; NULL if there is none */
};

/*
 * Without a `modules_root`, modules are looked for in the tree that has the image in its boot/,
 * and then in the machine's own.
 */
struct qemu_kernel *qemu_kernel_open(const char *image, const char *modules_root, GError **error);
void qemu_kernel_free(struct qemu_kernel *kernel);

typedef struct qemu_kernel qemu_kernel_t;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(qemu_kernel_t, qemu_kernel_free)

/* The files of the modules that a guest loads, in order. Free with g_strfreev(). */
char **qemu_kernel_modules(const struct qemu_kernel *kernel, GError **error);

/* debian.c */

/* The image in the cache, or NULL if it has not been fetched. */
char *qemu_debian_cached_image(void);
/* The name of the package that has Debian's current kernel. It reads only apt's own lists. */
char *qemu_debian_package(GError **error);
/* Downloads and unpacks `package`, unless another process has by now, and returns the image. */
char *qemu_debian_fetch(const char *package, GError **error);
