#include "vm/verbs/device/uverbs/ring.h"

#include <errno.h>
#include <fcntl.h>
#include <glib.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#define FILE_SIZE (UINT64_C(1) << 60)

/* To go beyond `ulimit -f` would be fatal. */
static uint64_t largest_file_size(void)
{
	struct rlimit limit = { RLIM_INFINITY, RLIM_INFINITY };

	getrlimit(RLIMIT_FSIZE, &limit);
	return MIN(FILE_SIZE, limit.rlim_cur);
}

int ring_sealed_memory(const char *name, uint64_t size)
{
	int fd = memfd_create(name, MFD_CLOEXEC | MFD_ALLOW_SEALING);

	if (fd < 0 || (ftruncate(fd, (off_t)size) == 0 && lseek(fd, 0, SEEK_END) >= 0 &&
		       fcntl(fd, F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL) == 0))
		return fd;
	close(fd);
	return -1;
}

bool ring_file_open(struct ring_file *file)
{
	*file = (struct ring_file){ .size = largest_file_size() };
	file->fd = ring_sealed_memory("uverbs", file->size);
	return file->fd >= 0;
}

/* How many bits it takes to write `value`. */
static unsigned bit_width(size_t value)
{
	return value ? g_bit_storage(value) : 0;
}

bool ring_open(struct ring *ring, struct ring_file *file, uint32_t entries, size_t entry_size)
{
	unsigned index_bits = bit_width(entries), slot_shift = bit_width(entry_size - 1);
	size_t page = (size_t)sysconf(_SC_PAGESIZE);
	size_t size = sizeof(struct rxe_queue_buf) + ((size_t)1 << (index_bits + slot_shift));

	size = (size + page - 1) / page * page;
	if (size > file->size - file->used) {
		errno = EFBIG;
		return false;
	}

	void *shared =
		mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, file->fd, (off_t)file->used);

	if (shared == MAP_FAILED)
		return false;
	*ring = (struct ring){
		.shared = shared,
		.place = { .offset = file->used, .size = (uint32_t)size },
		.mask = (UINT32_C(1) << index_bits) - 1,
		.slot_shift = (uint8_t)slot_shift,
	};
	*ring->shared =
		(struct rxe_queue_buf){ .log2_elem_size = slot_shift, .index_mask = ring->mask };
	file->used += size;
	return true;
}

void ring_close(struct ring *ring)
{
	if (!ring->shared)
		return;
	madvise(ring->shared, ring->place.size, MADV_REMOVE);
	munmap(g_steal_pointer(&ring->shared), ring->place.size);
}

void ring_copy(struct ring *to, const struct ring *from, uint32_t first, uint32_t count)
{
	for (uint32_t i = 0; i < count; i++)
		memcpy(ring_slot(to, i), ring_slot(from, first + i), (size_t)1 << to->slot_shift);
}
