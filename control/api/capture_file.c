#include "control/api/capture_file.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

/* A file system that has no locks still takes captures. */
static bool claim(int fd, const char *path, GError **error)
{
	struct stat status;

	if (fstat(fd, &status) == 0 && !S_ISREG(status.st_mode))
		return true;
	if (flock(fd, LOCK_EX | LOCK_NB) < 0 && errno == EWOULDBLOCK)
		return error_input(
			error,
			"another capture is writing %s; name another file, or end that capture",
			path);
	return ftruncate(fd, 0) == 0 || error_unwritable(error, path);
}

int capture_file_open(const char *path, mode_t mode, GError **error)
{
	int fd = open(path, O_WRONLY | O_CREAT | O_CLOEXEC | O_NOCTTY, mode);

	if (fd < 0) {
		error_unwritable(error, path);
		return -1;
	}
	if (claim(fd, path, error))
		return fd;
	close(fd);
	return -1;
}
