#include "vm/netns/resolver.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <unistd.h>

#include "vm/netns/privilege.h"

static const char localhost_text[] = "127.0.0.1\tlocalhost\n"
				     "::1\tlocalhost ip6-localhost ip6-loopback\n";

/* Given both addresses of a host, getaddrinfo() would otherwise put IPv6 first. */
static const char precedence_text[] = "precedence ::1/128 50\n"
				      "precedence ::ffff:0:0/96 45\n"
				      "precedence ::/0 40\n";

/* In place, since hosts have it mounted, and never empty meanwhile. */
static bool write_file(const char *folder, const char *name, const char *text, GError **error)
{
	g_autofree char *path = g_build_filename(folder, name, NULL);
	ssize_t size = (ssize_t)strlen(text);
	int fd = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0644);
	/* Whatever the umask: a program on a host may change its user. */
	bool ok = (fd >= 0 && write(fd, text, size) == size && ftruncate(fd, size) == 0 &&
		   fchmod(fd, 0644) == 0) ||
		  error_errno(error, "cannot write the hosts' names to %s", path);

	if (fd >= 0)
		close(fd);
	return ok;
}

bool netns_resolver_write(const char *folder, const char *hosts_text, GError **error)
{
	g_autofree char *text = g_strconcat(localhost_text, hosts_text, NULL);

	if (mkdir(folder, 0700) < 0 && errno != EEXIST)
		return error_errno(error, "cannot create %s", folder);
	return write_file(folder, "hosts", text, error) &&
	       write_file(folder, "gai.conf", precedence_text, error);
}

bool netns_resolver_mount(const char *folder, GError **error)
{
	g_autofree char *hosts = g_build_filename(folder, "hosts", NULL);
	g_autofree char *precedence = g_build_filename(folder, "gai.conf", NULL);

	/* A machine that has no such file to cover prefers IPv6, which works too. */
	mount(precedence, "/etc/gai.conf", NULL, MS_BIND, NULL);
	return mount(hosts, "/etc/hosts", NULL, MS_BIND, NULL) == 0 ||
	       netns_error(error, "cannot mount %s over /etc/hosts", hosts);
}
