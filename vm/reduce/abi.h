/* The calls on a host's reduction device, from libibemu to device.c. An open file is a member. */
#pragma once

#include <stdint.h>
#include <sys/ioctl.h>

#define REDUCE_DEVICE_NAME "ibemu_reduce"
#define REDUCE_ERROR_SIZE 256

/* A call that fails stores a text of at most REDUCE_ERROR_SIZE bytes at `error`. */
struct reduce_join_call {
	uint64_t error;
	char name[64], device[64];
	uint32_t rank, size, timeout_ms;
	uint16_t pkey;
	uint8_t port, sl;
};

struct reduce_all_call {
	uint64_t error;
	uint64_t input, output, count;
	uint32_t type, operation;
};

/* The shim passes on only requests of RDMA's type. */
#define REDUCE_JOIN _IOW(0x1b, 0xf0, struct reduce_join_call)
#define REDUCE_ALL _IOW(0x1b, 0xf1, struct reduce_all_call)
