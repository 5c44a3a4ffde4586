/*
 * A program's memory is reached as an adapter would reach it, without the program's help: by its
 * process id or, where the system forbids that, through the descriptor that it passed.
 */
#include "vm/verbs/device/program.h"

#include <errno.h>
#include <glib.h>
#include <linux/magic.h>
#include <stdio.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "dataplane/base/compiler.h"
#include "dataplane/live/clock.h"

/* Far less than the kernel needs to go through all process ids and use one again. */
#define PID_TRUSTED_NS UINT64_C(1000000)

enum direction {
	FROM_PROGRAM,
	TO_PROGRAM,
};

struct transfer {
	enum direction direction;
	const struct iovec *buffers, *ranges;
	unsigned buffer_count, range_count;
};

/* The descriptor is tied to one address space, and reads as empty after a death or an exec. */
static bool pid_is_still_its(struct program *program)
{
	uint64_t now_ns = clock_ns(CLOCK_MONOTONIC);
	char byte;

	if (now_ns - program->seen_ns < PID_TRUSTED_NS)
		return true;
	if (program->memory_fd >= 0 && pread(program->memory_fd, &byte, 1, 0) == 0)
		return false;
	program->seen_ns = now_ns;
	return true;
}

static bool copy_piece(int fd, enum direction direction, void *bytes, size_t size,
		       const void *address)
{
	off_t offset = (off_t)(uintptr_t)address;

	return (direction == TO_PROGRAM ? pwrite(fd, bytes, size, offset)
					: pread(fd, bytes, size, offset)) == (ssize_t)size;
}

/* Takes `size` bytes off the front of a piece. */
static void consume(struct iovec *piece, size_t size)
{
	piece->iov_base = (void *)((uintptr_t)piece->iov_base + size);
	piece->iov_len -= size;
}

static size_t copy_by_descriptor(int fd, const struct transfer *transfer)
{
	struct iovec buffer = { 0 }, range = { 0 };
	unsigned buffers_taken = 0, ranges_taken = 0;

	for (size_t done = 0;;) {
		while (!buffer.iov_len && buffers_taken < transfer->buffer_count)
			buffer = transfer->buffers[buffers_taken++];
		while (!range.iov_len && ranges_taken < transfer->range_count)
			range = transfer->ranges[ranges_taken++];

		size_t size = MIN(buffer.iov_len, range.iov_len);

		if (!size ||
		    !copy_piece(fd, transfer->direction, buffer.iov_base, size, range.iov_base))
			return done;
		consume(&buffer, size);
		consume(&range, size);
		done += size;
	}
}

static size_t copy(struct program *program, const struct transfer *transfer)
{
	if (likely(!program->is_barred && pid_is_still_its(program))) {
		ssize_t size =
			(transfer->direction == TO_PROGRAM ? process_vm_writev : process_vm_readv)(
				program->pid, transfer->buffers, transfer->buffer_count,
				transfer->ranges, transfer->range_count, 0);

		if (likely(size >= 0))
			return (size_t)size;
		/* ESRCH is also the answer for a live program whose first thread has ended. */
		if (errno != EPERM && errno != EACCES && errno != ENOSYS && errno != ESRCH)
			return 0;
		program->is_barred = true;
	}
	return copy_by_descriptor(program->memory_fd, transfer);
}

size_t program_gather(struct program *program, const struct iovec *buffers, unsigned buffer_count,
		      const struct iovec *ranges, unsigned range_count)
{
	return copy(program,
		    &(struct transfer){ FROM_PROGRAM, buffers, ranges, buffer_count, range_count });
}

size_t program_scatter(struct program *program, const struct iovec *buffers, unsigned buffer_count,
		       const struct iovec *ranges, unsigned range_count)
{
	return copy(program,
		    &(struct transfer){ TO_PROGRAM, buffers, ranges, buffer_count, range_count });
}

bool program_read(struct program *program, uint64_t address, void *bytes, size_t size)
{
	return program_gather(program, &(struct iovec){ bytes, size }, 1,
			      &(struct iovec){ (void *)(uintptr_t)address, size }, 1) == size;
}

bool program_write(struct program *program, uint64_t address, const void *bytes, size_t size)
{
	return program_scatter(program, &(struct iovec){ (void *)bytes, size }, 1,
			       &(struct iovec){ (void *)(uintptr_t)address, size }, 1) == size;
}

static FILE *open_proc_file(const struct program *program, const char *name)
{
	g_autofree char *path = g_strdup_printf("/proc/%d/%s", program->pid, name);

	return fopen(path, "re");
}

/* Lines start with "7f0000000000-7f0000001000 rw-p", in the order of addresses. */
static bool maps_cover(FILE *maps, uint64_t start, uint64_t end, bool must_be_writable)
{
	g_autofree char *line = NULL;
	size_t capacity = 0;

	while (start < end && getline(&line, &capacity, maps) > 0) {
		char *rest;
		uint64_t low = strtoull(line, &rest, 16), high = strtoull(rest + 1, &rest, 16);

		if (high <= start)
			continue;
		if (low > start || !g_str_has_prefix(rest, must_be_writable ? " rw" : " r"))
			return false;
		start = high;
	}
	return start >= end;
}

bool program_has_memory(struct program *program, uint64_t address, uint64_t length,
			bool must_be_writable)
{
	if (length > UINT64_MAX - address)
		return false;

	FILE *maps = open_proc_file(program, "maps");
	int first = maps ? ungetc(getc(maps), maps) : EOF;
	char byte;
	/* The map of a program that is not dumpable is hidden, so only the ends can be tried. */
	bool ok = first != EOF ? maps_cover(maps, address, address + length, must_be_writable)
			       : program_read(program, address, &byte, 1) &&
					 program_read(program, address + length - 1, &byte, 1);

	if (maps)
		fclose(maps);
	return ok;
}

/* It goes into the log, and a program can call itself anything. */
static void read_name(struct program *program)
{
	FILE *file = open_proc_file(program, "comm");

	if (!file || !fgets(program->name, sizeof(program->name), file))
		g_strlcpy(program->name, "unknown", sizeof(program->name));
	for (char *letter = g_strchomp(program->name); *letter; letter++)
		if (!g_ascii_isprint(*letter))
			*letter = '?';
	if (file)
		fclose(file);
}

void program_init(struct program *program, pid_t pid)
{
	*program = (struct program){ .pid = pid, .memory_fd = -1 };
	read_name(program);
}

void program_adopt_memory(struct program *program, int fd)
{
	struct statfs system;

	program_clear(program);
	/* Any other kind of file might keep the packet loop waiting. */
	if (fd >= 0 && fstatfs(fd, &system) == 0 && system.f_type == PROC_SUPER_MAGIC)
		program->memory_fd = fd;
	else if (fd >= 0)
		close(fd);
}

void program_clear(struct program *program)
{
	if (program->memory_fd >= 0)
		close(g_steal_fd(&program->memory_fd));
}
