/* The system calls on a device file. Each returns its result, or a negative errno. */
#pragma once

#include "vm/verbs/shim/files.h"

/* `name` is what follows /dev/infiniband/. */
int device_open(const char *name, dev_t number, int flags);

/* These take over the caller's reference to `file`, and are cancellation points while they wait. */
long device_write(struct file *file, int fd, const void *buffer, size_t size);
long device_read(struct file *file, int fd, void *buffer, size_t size);
long device_ioctl(struct file *file, int fd, unsigned long request, void *argument);

/* If a write is the provider's doorbell, or arms a CQ, does that here and returns true. */
bool device_try_doorbell(const struct file *file, const void *buffer, size_t size);
void device_ring(const struct file *file, uint32_t qp_handle);
