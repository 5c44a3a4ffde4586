/* The stat family: to the program, a device file is a character device with the right number. */
#include <sys/sysmacros.h>

#include "vm/verbs/shim/files.h"
#include "vm/verbs/shim/hook.h"
#include "vm/verbs/shim/redirect.h"

#define DEVICE_MODE (S_IFCHR | 0666)

/* Without a path, it is the descriptor that is meant. */
static bool find_device(int fd, const char *path, dev_t *number)
{
	if (path && *path)
		return redirect_find_device(path, number) != NULL;

	struct file *file = files_get(fd);

	if (!file)
		return false;
	*number = file->device_number;
	file_release(file);
	return true;
}

static int amend(int result, int fd, const char *path, struct stat *status)
{
	if (result == 0 && find_device(fd, path, &status->st_rdev)) {
		status->st_mode = DEVICE_MODE;
		status->st_size = status->st_blocks = 0;
	}
	return result;
}

HOOK(int, stat, const char *path, struct stat *status)
{
	return amend(next()->stat(REDIRECT(path), status), -1, path, status);
}
HOOK_ALIAS(stat64, stat);

HOOK(int, lstat, const char *path, struct stat *status)
{
	return amend(next()->lstat(REDIRECT(path), status), -1, path, status);
}
HOOK_ALIAS(lstat64, lstat);

HOOK(int, fstat, int fd, struct stat *status)
{
	return amend(next()->fstat(fd, status), fd, NULL, status);
}
HOOK_ALIAS(fstat64, fstat);

HOOK(int, fstatat, int fd, const char *path, struct stat *status, int flags)
{
	return amend(next()->fstatat(fd, REDIRECT(path), status, flags), fd, path, status);
}
HOOK_ALIAS(fstatat64, fstatat);

HOOK(int, statx, int fd, const char *path, int flags, unsigned mask, struct statx *status)
{
	int result = next()->statx(fd, REDIRECT(path), flags, mask, status);
	dev_t number;

	if (result == 0 && find_device(fd, path, &number)) {
		status->stx_mode = DEVICE_MODE;
		status->stx_rdev_major = major(number);
		status->stx_rdev_minor = minor(number);
		status->stx_size = status->stx_blocks = 0;
	}
	return result;
}

/* Programs built against a glibc older than 2.33 call these. A 64-bit one has one `version`. */
HOOK(int, __xstat, int version, const char *path, struct stat *status)
{
	return hook_stat(path, status);
}
HOOK_ALIAS(__xstat64, __xstat);

HOOK(int, __lxstat, int version, const char *path, struct stat *status)
{
	return hook_lstat(path, status);
}
HOOK_ALIAS(__lxstat64, __lxstat);

HOOK(int, __fxstat, int version, int fd, struct stat *status)
{
	return hook_fstat(fd, status);
}
HOOK_ALIAS(__fxstat64, __fxstat);

HOOK(int, __fxstatat, int version, int fd, const char *path, struct stat *status, int flags)
{
	return hook_fstatat(fd, path, status, flags);
}
HOOK_ALIAS(__fxstatat64, __fxstatat);
