/*
 * In-network reduction for programs under `ibemu exec`: the fabric's switches do the arithmetic.
 * Build with `pkg-config --cflags --libs ibemu`.
 *
 * Calls block. They return 0 or a negative errno, and ibemu_reduce_error() then says why. A group
 * belongs to the process that joined it, and takes one call at a time.
 */
#ifndef IBEMU_REDUCE_H
#define IBEMU_REDUCE_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

enum ibemu_reduce_type {
	IBEMU_REDUCE_INT32,
	IBEMU_REDUCE_INT64,
	IBEMU_REDUCE_FLOAT,
	IBEMU_REDUCE_DOUBLE,
};

enum ibemu_reduce_operation {
	IBEMU_REDUCE_SUM, /* integers wrap */
	IBEMU_REDUCE_MIN,
	IBEMU_REDUCE_MAX,
};

/* Zero asks for the default. */
struct ibemu_reduce_options {
	const char *device;   /* such as "ib1"; the host's first */
	uint32_t timeout_ms;  /* how long a call may go without progress; a minute */
	uint16_t pkey;	      /* of the partition; the default one */
	uint8_t port;	      /* of the device; 1 */
	uint8_t sl;	      /* the same for all members */
	uint64_t reserved[4]; /* must be zero */
};

struct ibemu_reduce_group;

/*
 * Returns once all `size` members have joined, with ranks from 0, and the switches have their tree.
 * `name` has 1 to 63 bytes, and `options` may be NULL. On failure, `*group` is NULL.
 */
int ibemu_reduce_join(struct ibemu_reduce_group **group, const char *name, unsigned rank,
		      unsigned size, const struct ibemu_reduce_options *options);

/*
 * Gives every member the `count` numbers that `operation` makes of all members' `input`. `output`
 * may be `input`, but must not overlap it otherwise. A count of 0 is a barrier. After any failure
 * but -EINVAL, the output is undefined and the group is good only for leaving.
 */
int ibemu_reduce_all(struct ibemu_reduce_group *group, const void *input, void *output,
		     size_t count, enum ibemu_reduce_type type,
		     enum ibemu_reduce_operation operation);

/*
 * Frees the group, which may be NULL. The others can finish what this member has finished, and
 * their later calls fail. A program that ends leaves its groups.
 */
void ibemu_reduce_leave(struct ibemu_reduce_group *group);

/* About this thread's last call that failed. It lasts until the next one does. */
const char *ibemu_reduce_error(void);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif

#endif
