#include "vm/netns/mark.h"

#include <fcntl.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

uint64_t netns_mark_new(void)
{
	return UINT64_C(1) << 62 | (uint64_t)g_random_int() << 30 | g_random_int() >> 2;
}

bool netns_mark_self(uint64_t mark, GError **error)
{
	struct rlimit limit = { 0 };

	getrlimit(RLIMIT_LOCKS, &limit);
	limit.rlim_cur = mark;
	return setrlimit(RLIMIT_LOCKS, &limit) == 0 ||
	       error_errno(error,
			   "cannot mark the program as the fabric's (`ulimit -H -x` must say "
			   "unlimited)");
}

/* Unlike prlimit(), the file answers for a process of another user. */
bool netns_mark_is_on(uint64_t mark, int process_fd)
{
	static const char label[] = "Max file locks";
	int fd = openat(process_fd, "limits", O_RDONLY | O_CLOEXEC);
	char text[4096] = "";

	if (fd < 0)
		return false;

	const char *line = read(fd, text, sizeof(text) - 1) > 0 ? strstr(text, label) : NULL;

	close(fd);
	return line && g_ascii_strtoull(line + strlen(label), NULL, 10) == mark;
}
