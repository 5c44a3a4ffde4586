/* libibemu: the C API, as calls on the host's reduction device, which the shim carries. */
#include <errno.h>
#include <fcntl.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "vm/reduce/abi.h"
#include "vm/reduce/ibemu/reduce.h"

struct ibemu_reduce_group {
	int fd;
};

static _Thread_local char last_error[REDUCE_ERROR_SIZE];

static int fail(int error_number, const char *text)
{
	snprintf(last_error, sizeof(last_error), "%s", text);
	return -error_number;
}

/* `error` is the argument's field of that name. */
static int call(int fd, unsigned long request, void *argument, uint64_t *error)
{
	char text[REDUCE_ERROR_SIZE] = "";

	*error = (uintptr_t)text;
	if (ioctl(fd, request, argument) == 0)
		return 0;
	if (*text)
		return fail(errno, text);
	return fail(errno, errno == EACCES ? "the group belongs to the process that joined it"
					   : "the host is gone; is the fabric still up?");
}

static int open_device(void)
{
	int fd = open("/dev/infiniband/" REDUCE_DEVICE_NAME, O_RDWR | O_CLOEXEC);

	if (fd >= 0)
		return fd;
	if (errno == ENOENT || errno == ENODEV)
		return fail(ENODEV, "there is no reduction device here; run the program on a host, "
				    "with `ibemu exec` or `ibemu mpirun`");
	return fail(errno, strerror(errno));
}

static bool copy_text(char *to, size_t room, const char *text)
{
	return (size_t)snprintf(to, room, "%s", text ? text : "") < room;
}

static int describe_join(struct reduce_join_call *join, const char *name,
			 const struct ibemu_reduce_options *options)
{
	static const struct ibemu_reduce_options defaults;

	options = options ? options : &defaults;
	if (memcmp(options->reserved, defaults.reserved, sizeof(defaults.reserved)) != 0)
		return fail(EINVAL, "the reserved options must be zero");
	if (!copy_text(join->name, sizeof(join->name), name) || !*join->name)
		return fail(EINVAL, "a group's name must have 1 to 63 bytes");
	if (!copy_text(join->device, sizeof(join->device), options->device))
		return fail(EINVAL, "the device's name is too long");
	join->timeout_ms = options->timeout_ms;
	join->pkey = options->pkey;
	join->port = options->port;
	join->sl = options->sl;
	return 0;
}

int ibemu_reduce_join(struct ibemu_reduce_group **group, const char *name, unsigned rank,
		      unsigned size, const struct ibemu_reduce_options *options)
{
	struct reduce_join_call join = { .rank = rank, .size = size };
	int result = describe_join(&join, name, options);

	*group = NULL;
	if (result < 0)
		return result;

	struct ibemu_reduce_group *joined = malloc(sizeof(*joined));

	if (!joined)
		return fail(ENOMEM, "there is no memory left");
	joined->fd = open_device();
	result = joined->fd < 0 ? joined->fd : call(joined->fd, REDUCE_JOIN, &join, &join.error);
	if (result < 0)
		ibemu_reduce_leave(joined);
	else
		*group = joined;
	return result;
}

int ibemu_reduce_all(struct ibemu_reduce_group *group, const void *input, void *output,
		     size_t count, enum ibemu_reduce_type type,
		     enum ibemu_reduce_operation operation)
{
	struct reduce_all_call all = { .input = (uintptr_t)input,
				       .output = (uintptr_t)output,
				       .count = count,
				       .type = type,
				       .operation = operation };

	if (!group)
		return fail(EINVAL, "there is no group; join one first");
	return call(group->fd, REDUCE_ALL, &all, &all.error);
}

void ibemu_reduce_leave(struct ibemu_reduce_group *group)
{
	if (group && group->fd >= 0)
		close(group->fd);
	free(group);
}

const char *ibemu_reduce_error(void)
{
	return *last_error ? last_error : "no call has failed";
}
