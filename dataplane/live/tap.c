/* Making a capture's shared memory, and attaching to it. */
#include <fcntl.h>
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "dataplane/live/tap_memory.h"

static bool format_memory(const struct tap_options *options, const int fds[TAP_FDS], GError **error)
{
	size_t size = sizeof(struct tap_memory) + options->ring_count * sizeof(struct tap_ring) +
		      options->point_count * sizeof(uint64_t);

	if (fds[TAP_FD_MEMORY] < 0 || fds[TAP_FD_WAKE] < 0 ||
	    ftruncate(fds[TAP_FD_MEMORY], (off_t)size) < 0)
		return error_errno(error, "cannot make the memory for a capture");

	struct tap *tap = tap_attach(fds, error);

	if (!tap)
		return false;
	tap->memory->options = *options;
	for (unsigned ring = 0; ring < options->ring_count; ring++)
		atomic_init(&tap->memory->rings[ring].writing_since_ps, PS_NEVER);
	tap_detach(tap);
	return true;
}

bool tap_create(const struct tap_options *options, int fds[TAP_FDS], GError **error)
{
	fds[TAP_FD_MEMORY] = memfd_create("ibemu-capture", MFD_CLOEXEC);
	fds[TAP_FD_WAKE] = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
	if (format_memory(options, fds, error))
		return true;
	for (unsigned i = 0; i < TAP_FDS; i++)
		if (fds[i] >= 0)
			close(fds[i]);
	return false;
}

struct tap *tap_attach(const int fds[TAP_FDS], GError **error)
{
	g_autofree struct tap *tap = g_new0(struct tap, 1);
	struct stat status;

	if (fstat(fds[TAP_FD_MEMORY], &status) == 0) {
		tap->size = (size_t)status.st_size;
		tap->memory = mmap(NULL, tap->size, PROT_READ | PROT_WRITE, MAP_SHARED,
				   fds[TAP_FD_MEMORY], 0);
	}
	if (!tap->memory || tap->memory == MAP_FAILED) {
		error_errno(error, "cannot map the memory of a capture");
		return NULL;
	}
	tap->wake_fd = fcntl(fds[TAP_FD_WAKE], F_DUPFD_CLOEXEC, 0);
	if (tap->wake_fd < 0) {
		error_errno(error, "cannot attach to a capture");
		munmap(tap->memory, tap->size);
		return NULL;
	}
	return g_steal_pointer(&tap);
}

void tap_detach(struct tap *tap)
{
	munmap(tap->memory, tap->size);
	close(tap->wake_fd);
	g_free(tap);
}
