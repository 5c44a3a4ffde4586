#include "vm/verbs/shim/redirect.h"

#include <sys/sysmacros.h>

#include "vm/verbs/shim/exchange.h"
#include "vm/verbs/shim/hook.h"
#include "vm/verbs/shim/host.h"

#define DEVICES "/dev/infiniband"

static const char *const folders[] = {
	DEVICES,
	"/sys/class/infiniband",
	"/sys/class/infiniband_mad",
	"/sys/class/infiniband_verbs",
	"/sys/class/misc/rdma_cm",
};

/* What follows `folder` in `path`, in which slashes may be repeated; NULL if it is elsewhere. */
static const char *path_under(const char *path, const char *folder)
{
	for (; *folder; folder++) {
		if (*path++ != *folder)
			return NULL;
		while (*folder == '/' && *path == '/')
			path++;
	}
	return *path && *path != '/' ? NULL : path + strspn(path, "/");
}

bool redirect_applies(const char *path)
{
	if (!path || path[0] != '/')
		return false;
	for (size_t i = 0; i < sizeof(folders) / sizeof(folders[0]); i++)
		if (path_under(path, folders[i]))
			return host_get()->folder != NULL;
	return false;
}

const char *redirect_into(char *buffer, const char *path)
{
	static atomic_bool is_filled;

	if (!is_filled) {
		exchange_refresh(path);
		is_filled = true;
	}
	/* The empty path names no file. */
	if (snprintf(buffer, PATH_MAX, "%s%s", host_get()->folder, path) >= PATH_MAX)
		buffer[0] = '\0';
	return buffer;
}

void redirect_refresh_counters(const char *path)
{
	if (redirect_applies(path) && strstr(path, "counters"))
		exchange_refresh(path);
}

static bool read_number(const char *path, dev_t *number)
{
	char text[32] = "", *end;
	int fd = next()->open(REDIRECT(path), O_RDONLY | O_CLOEXEC);

	if (fd < 0)
		return false;

	ssize_t size = next()->read(fd, text, sizeof(text) - 1);
	unsigned long major_number = strtoul(text, &end, 10);

	next()->close(fd);
	if (size <= 0 || *end != ':')
		return false;
	*number = makedev(major_number, strtoul(end + 1, NULL, 10));
	return true;
}

const char *redirect_find_device(const char *path, dev_t *number)
{
	const char *name = redirect_applies(path) ? path_under(path, DEVICES) : NULL;
	int saved_errno = errno;

	if (name && (!*name || !read_number(path, number)))
		name = NULL;
	errno = saved_errno;
	return name;
}
