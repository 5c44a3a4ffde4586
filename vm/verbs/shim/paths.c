/* The hooks that open, list or test a path. libc's own calls bypass them, so each has its own. */
#include <stdarg.h>

#include "vm/verbs/shim/device.h"
#include "vm/verbs/shim/hook.h"
#include "vm/verbs/shim/redirect.h"

static int open_redirected(const char *path, int flags)
{
	dev_t number;
	const char *device = redirect_find_device(path, &number);

	if (device && (flags & O_DIRECTORY))
		return fail_with(ENOTDIR);
	if (device && !(flags & O_PATH))
		return (int)as_system_call(device_open(device, number, flags));
	/* The other files only report. */
	if ((flags & O_ACCMODE) != O_RDONLY || (flags & (O_CREAT | O_TRUNC)))
		return fail_with(next()->access(REDIRECT(path), F_OK) == 0 ? EACCES : errno);
	redirect_refresh_counters(path);
	return next()->open(REDIRECT(path), flags);
}

static bool takes_mode(int flags)
{
	return (flags & O_CREAT) || (flags & O_TMPFILE) == O_TMPFILE;
}

HOOK(int, open, const char *path, int flags, ...)
{
	va_list rest;

	va_start(rest, flags);

	mode_t mode = takes_mode(flags) ? va_arg(rest, mode_t) : 0;

	va_end(rest);
	return redirect_applies(path) ? open_redirected(path, flags)
				      : next()->open(path, flags, mode);
}
HOOK_ALIAS(open64, open);

HOOK(int, openat, int folder_fd, const char *path, int flags, ...)
{
	va_list rest;

	va_start(rest, flags);

	mode_t mode = takes_mode(flags) ? va_arg(rest, mode_t) : 0;

	va_end(rest);
	return redirect_applies(path) ? open_redirected(path, flags)
				      : next()->openat(folder_fd, path, flags, mode);
}
HOOK_ALIAS(openat64, openat);

/* A fortified program calls these when it gives no mode. */
HOOK(int, __open_2, const char *path, int flags)
{
	if (takes_mode(flags))
		fail_fortified();
	return hook_open(path, flags, 0);
}
HOOK_ALIAS(__open64_2, __open_2);

HOOK(int, __openat_2, int folder_fd, const char *path, int flags)
{
	if (takes_mode(flags))
		fail_fortified();
	return hook_openat(folder_fd, path, flags, 0);
}
HOOK_ALIAS(__openat64_2, __openat_2);

HOOK(FILE *, fopen, const char *path, const char *mode)
{
	if (redirect_applies(path) && strpbrk(mode, "wa+")) {
		errno = EACCES;
		return NULL;
	}
	redirect_refresh_counters(path);
	return next()->fopen(REDIRECT(path), mode);
}
HOOK_ALIAS(fopen64, fopen);

HOOK(DIR *, opendir, const char *path)
{
	redirect_refresh_counters(path);
	return next()->opendir(REDIRECT(path));
}

HOOK(int, scandir, const char *path, struct dirent ***entries, int (*keep)(const struct dirent *),
     int (*compare)(const struct dirent **, const struct dirent **))
{
	return next()->scandir(REDIRECT(path), entries, keep, compare);
}
HOOK_ALIAS(scandir64, scandir);

static void *glob_open(const char *path)
{
	return hook_opendir(path);
}

static struct dirent *glob_read(void *folder)
{
	return readdir(folder);
}

static void glob_close(void *folder)
{
	closedir(folder);
}

/* The matches keep the names that the program knows. */
HOOK(int, glob, const char *pattern, int flags, int (*failed)(const char *, int), glob_t *matches)
{
	if (!redirect_applies(pattern) || (flags & GLOB_ALTDIRFUNC))
		return next()->glob(pattern, flags, failed, matches);
	matches->gl_opendir = glob_open;
	matches->gl_readdir = glob_read;
	matches->gl_closedir = glob_close;
	matches->gl_stat = stat;
	matches->gl_lstat = lstat;
	return next()->glob(pattern, flags | GLOB_ALTDIRFUNC, failed, matches);
}
HOOK_ALIAS(glob64, glob);

HOOK(int, chdir, const char *path)
{
	redirect_refresh_counters(path);
	return next()->chdir(REDIRECT(path));
}

HOOK(int, access, const char *path, int mode)
{
	return next()->access(REDIRECT(path), mode);
}

HOOK(int, euidaccess, const char *path, int mode)
{
	return next()->euidaccess(REDIRECT(path), mode);
}
HOOK_ALIAS(eaccess, euidaccess);

HOOK(int, faccessat, int folder_fd, const char *path, int mode, int flags)
{
	return next()->faccessat(folder_fd, REDIRECT(path), mode, flags);
}

HOOK(ssize_t, readlink, const char *path, char *target, size_t size)
{
	return next()->readlink(REDIRECT(path), target, size);
}

HOOK(ssize_t, readlinkat, int folder_fd, const char *path, char *target, size_t size)
{
	return next()->readlinkat(folder_fd, REDIRECT(path), target, size);
}

HOOK(char *, realpath, const char *path, char *resolved)
{
	return next()->realpath(REDIRECT(path), resolved);
}

HOOK(char *, __realpath_chk, const char *path, char *resolved, size_t room)
{
	if (room < PATH_MAX)
		fail_fortified();
	return hook_realpath(path, resolved);
}

HOOK(int, statfs, const char *path, struct statfs *status)
{
	return next()->statfs(REDIRECT(path), status);
}
HOOK_ALIAS(statfs64, statfs);

/* `ls -l` asks for these, and complains if the file is not there. */
HOOK(ssize_t, getxattr, const char *path, const char *name, void *value, size_t size)
{
	return next()->getxattr(REDIRECT(path), name, value, size);
}

HOOK(ssize_t, lgetxattr, const char *path, const char *name, void *value, size_t size)
{
	return next()->lgetxattr(REDIRECT(path), name, value, size);
}

HOOK(ssize_t, listxattr, const char *path, char *names, size_t size)
{
	return next()->listxattr(REDIRECT(path), names, size);
}

HOOK(ssize_t, llistxattr, const char *path, char *names, size_t size)
{
	return next()->llistxattr(REDIRECT(path), names, size);
}
