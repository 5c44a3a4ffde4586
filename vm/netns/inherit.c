#include "vm/netns/inherit.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <unistd.h>

static int compare_fds(const void *a, const void *b)
{
	return *(const int *)a - *(const int *)b;
}

/* Some containers refuse close_range(). */
static void close_between(int first, int end)
{
	if (first < end && close_range((unsigned)first, (unsigned)end - 1, 0) < 0)
		while (first < end)
			close(first++);
}

void netns_inherit_only(int *keep, size_t count)
{
	int first = STDERR_FILENO + 1;

	qsort(keep, count, sizeof(*keep), compare_fds);
	for (size_t i = 0; i < count; i++) {
		close_between(first, keep[i]);
		if (keep[i] >= first)
			first = keep[i] + 1;
	}
	closefrom(first);
}

void netns_leave_terminal(void)
{
	int terminal = open("/dev/tty", O_RDONLY | O_NONBLOCK | O_CLOEXEC);

	setpgid(0, 0);
	if (terminal < 0)
		return;
	ioctl(terminal, TIOCNOTTY);
	close(terminal);
}
