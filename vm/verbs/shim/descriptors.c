/* The hooks that take a descriptor. For any but a device file, each costs a load and a branch. */
#include <rdma/rdma_user_ioctl_cmds.h>
#include <sched.h>
#include <stdarg.h>

#include "vm/verbs/shim/device.h"
#include "vm/verbs/shim/hook.h"
#include "vm/verbs/shim/interfaces.h"

HOOK(ssize_t, write, int fd, const void *buffer, size_t size)
{
	struct file *file = files_peek(fd);

	if (file && device_try_doorbell(file, buffer, size))
		return (ssize_t)size;
	if (file && (file = files_get(fd)))
		return as_system_call(device_write(file, fd, buffer, size));
	return next()->write(fd, buffer, size);
}

HOOK(ssize_t, read, int fd, void *buffer, size_t size)
{
	struct file *file = files_get(fd);

	return file ? as_system_call(device_read(file, fd, buffer, size))
		    : next()->read(fd, buffer, size);
}

HOOK(ssize_t, __read_chk, int fd, void *buffer, size_t size, size_t room)
{
	if (size > room)
		fail_fortified();
	return hook_read(fd, buffer, size);
}

HOOK(int, ioctl, int fd, unsigned long request, ...)
{
	va_list rest;

	va_start(rest, request);

	void *argument = va_arg(rest, void *);
	struct file *file = _IOC_TYPE(request) == RDMA_IOCTL_MAGIC ? files_get(fd) : NULL;

	va_end(rest);
	if (file)
		return (int)as_system_call(device_ioctl(file, fd, (uint32_t)request, argument));
	if (interfaces_answer(request) && argument)
		return (int)as_system_call(interfaces_ioctl(request, argument));
	return next()->ioctl(fd, request, argument);
}

HOOK(int, close, int fd)
{
	if (files_is_private(fd))
		return fail_with(EBADF);
	files_forget((unsigned)fd, (unsigned)fd);
	return next()->close(fd);
}

/* Closes a range as far as its last private descriptor, sparing those. Returns where that ends. */
static unsigned close_around_private(unsigned first, unsigned last)
{
	files_forget(first, last);
	for (int spared; (spared = files_find_private(first, last)) >= 0; first++)
		for (; first < (unsigned)spared; first++)
			syscall(SYS_close, first);
	return first;
}

HOOK(int, close_range, unsigned first, unsigned last, int flags)
{
	if (flags & CLOSE_RANGE_CLOEXEC || first > last)
		return next()->close_range(first, last, flags);
	if (flags & CLOSE_RANGE_UNSHARE && unshare(CLONE_FILES) < 0)
		return -1;
	first = close_around_private(first, last);
	return first > last ? 0 : next()->close_range(first, last, flags);
}

HOOK(void, closefrom, int first)
{
	next()->closefrom((int)close_around_private(first < 0 ? 0 : (unsigned)first, UINT_MAX));
}

/* `copy` is the result of a call that duplicates `fd`. */
static int note_copy(int fd, int copy)
{
	if (copy < 0 || copy == fd)
		return copy;
	files_forget((unsigned)copy, (unsigned)copy);

	struct file *file = files_peek(fd) && files_are_own() ? files_get(fd) : NULL;

	if (!file)
		return copy;

	bool is_added = files_add(copy, file);

	file_release(file);
	if (is_added)
		return copy;
	next()->close(copy);
	return fail_with(EMFILE);
}

HOOK(int, dup, int fd)
{
	return note_copy(fd, next()->dup(fd));
}

HOOK(int, dup2, int fd, int copy)
{
	return files_is_private(copy) ? fail_with(EBUSY) : note_copy(fd, next()->dup2(fd, copy));
}

HOOK(int, dup3, int fd, int copy, int flags)
{
	return files_is_private(copy) ? fail_with(EBUSY)
				      : note_copy(fd, next()->dup3(fd, copy, flags));
}

HOOK(int, fcntl, int fd, int command, ...)
{
	va_list rest;

	va_start(rest, command);

	int result = next()->fcntl(fd, command, va_arg(rest, void *));

	va_end(rest);
	return command == F_DUPFD || command == F_DUPFD_CLOEXEC ? note_copy(fd, result) : result;
}
HOOK_ALIAS(fcntl64, fcntl);
