/* A program that has a device file open, and the way to its memory. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>
#include <sys/uio.h>

struct program {
	pid_t pid;
	char name[16];
	int memory_fd;	  /* its /proc/self/mem, or -1 */
	bool is_barred;	  /* from process_vm_readv() and process_vm_writev() */
	uint64_t seen_ns; /* when `pid` was last known to be this program's */
};

void program_init(struct program *program, pid_t pid);
/* Takes over what should be its /proc/self/mem, or -1. */
void program_adopt_memory(struct program *program, int fd);
void program_clear(struct program *program);

/* As process_vm_readv() and process_vm_writev(), but a failure at the first byte returns 0. */
size_t program_gather(struct program *program, const struct iovec *buffers, unsigned buffer_count,
		      const struct iovec *ranges, unsigned range_count);
size_t program_scatter(struct program *program, const struct iovec *buffers, unsigned buffer_count,
		       const struct iovec *ranges, unsigned range_count);

/* False if any of the bytes cannot be reached. */
bool program_read(struct program *program, uint64_t address, void *bytes, size_t size);
bool program_write(struct program *program, uint64_t address, const void *bytes, size_t size);

/* Whether a range, which is not empty, is all readable, and writable too if that is asked. */
bool program_has_memory(struct program *program, uint64_t address, uint64_t length,
			bool must_be_writable);
