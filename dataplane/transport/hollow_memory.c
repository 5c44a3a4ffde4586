#include "dataplane/transport/hollow_memory.h"

#include "dataplane/base/rng.h"
#include "dataplane/node/hollow.h"

static size_t read_noise(struct memory *memory, const struct iovec *buffers, unsigned buffer_count,
			 const struct iovec *ranges, unsigned range_count)
{
	size_t total = 0, filled = 0; /* of the first buffer */

	for (unsigned i = 0; i < range_count; i++) {
		uint64_t seed = hollow_memory_seed(memory, (uintptr_t)ranges[i].iov_base);

		for (size_t done = 0, part; done < ranges[i].iov_len; done += part) {
			part = MIN(ranges[i].iov_len - done, buffers->iov_len - filled);
			hollow_noise((uint8_t *)buffers->iov_base + filled, part, seed + done);
			filled += part;
			if (filled == buffers->iov_len) {
				buffers++;
				filled = 0;
			}
		}
		total += ranges[i].iov_len;
	}
	return total;
}

static size_t forget(struct memory *memory, const struct iovec *buffers, unsigned buffer_count,
		     const struct iovec *ranges, unsigned range_count)
{
	size_t total = 0;

	for (unsigned i = 0; i < range_count; i++)
		total += ranges[i].iov_len;
	return total;
}

const struct memory_ops hollow_memory_ops = { .read = read_noise, .write = forget };

void hollow_memory_init(struct hollow_memory *hollow, uint64_t number)
{
	*hollow =
		(struct hollow_memory){ { &hollow_memory_ops }, rng_next(&(struct rng){ number }) };
}
