/* A program that has a device file open, and the way to its memory. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>
#include <sys/uio.h>

struct program {
	pid_t pid;
	char name[16];
	int memory_fd;	/* its /proc/self/mem, or -1 */
	int pid_fd;	/* or -1 */
	bool is_barred; /* from process_vm_readv() and process_vm_writev() */
};

/* Takes over `memory_fd`. */
void program_init(struct program *program, pid_t pid, int memory_fd);
void program_clear(struct program *program);

/* False if any of the bytes cannot be reached. */
bool program_read(struct program *program, uint64_t address, void *bytes, size_t size);
bool program_write(struct program *program, uint64_t address, const void *bytes, size_t size);
