#include "vm/netns/privilege.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/capability.h>
#include <sched.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "vm/netns/setting.h"

static const char *refusal_advice(void)
{
	if (setting_number("/proc/sys/kernel/apparmor_restrict_unprivileged_userns") == 1)
		return "AppArmor restricts user namespaces here, as on Ubuntu 24.04: install the "
		       "package of `./dev deb`, or load share/ibemu/apparmor/ibemu of the prefix with "
		       "`sudo apparmor_parser -r`, or run as root";
	if (setting_number("/proc/sys/kernel/unprivileged_userns_clone") == 0)
		return "user namespaces are turned off: run as root, or "
		       "`sudo sysctl kernel.unprivileged_userns_clone=1`";
	return "run as root or where user namespaces are allowed; they are not in a chroot, or in a "
	       "container started without --privileged";
}

static const char *advice_for(int cause)
{
	switch (cause) {
	case EPERM:
	case EACCES:
		return refusal_advice();
	case ENOSPC:
		return "a limit on namespaces is reached: see `sysctl user`, and raise it as root";
	case EMFILE:
	case ETOOMANYREFS:
		return "raise the limit on descriptors with `ulimit -n`";
	case EROFS:
		return "a container must be started with --privileged to allow this";
	default:
		return NULL;
	}
}

bool netns_error(GError **error, const char *format, ...)
{
	int cause = errno;
	const char *advice = advice_for(cause);
	g_autofree char *what = NULL;
	va_list args;

	va_start(args, format);
	what = g_strdup_vprintf(format, args);
	va_end(args);
	if (!advice)
		return error_failed(error, "%s: %s", what, g_strerror(cause));
	return error_failed(error, "%s: %s; %s", what, g_strerror(cause), advice);
}

struct capabilities {
	struct __user_cap_header_struct header;
	struct __user_cap_data_struct sets[_LINUX_CAPABILITY_U32S_3];
};

static bool capabilities_get(struct capabilities *own)
{
	*own = (struct capabilities){ .header.version = _LINUX_CAPABILITY_VERSION_3 };
	return syscall(SYS_capget, &own->header, own->sets) == 0;
}

static bool is_privileged(void)
{
	const unsigned needed = CAP_TO_MASK(CAP_SYS_ADMIN) | CAP_TO_MASK(CAP_NET_ADMIN);
	struct capabilities own;

	return capabilities_get(&own) && (own.sets[0].effective & needed) == needed;
}

static bool map_to_itself(const char *path, unsigned id)
{
	g_autofree char *line = g_strdup_printf("%u %u 1", id, id);

	return setting_write(path, line);
}

bool netns_gain_privilege(int *user_fd, GError **error)
{
	uid_t user = geteuid();
	gid_t group = getegid();

	*user_fd = -1;
	if (is_privileged())
		return true;
	if (unshare(CLONE_NEWUSER) < 0)
		return netns_error(error, "cannot make a user namespace");
	/* The kernel takes a group map only from a process that can no longer shed its groups. */
	if (!setting_write("/proc/self/setgroups", "deny") ||
	    !map_to_itself("/proc/self/uid_map", user) ||
	    !map_to_itself("/proc/self/gid_map", group))
		return netns_error(error, "cannot map user %u into a user namespace", user);
	*user_fd = open("/proc/self/ns/user", O_RDONLY | O_CLOEXEC);
	return *user_fd >= 0 || netns_error(error, "cannot open /proc/self/ns/user");
}

bool netns_keep_network_privilege(GError **error)
{
	static const int kept[] = { CAP_NET_ADMIN, CAP_NET_RAW, CAP_NET_BIND_SERVICE };
	struct capabilities own;
	bool ok = capabilities_get(&own);

	/* Only an inheritable capability can become ambient. */
	for (size_t i = 0; i < G_N_ELEMENTS(kept); i++)
		own.sets[CAP_TO_INDEX(kept[i])].inheritable |= CAP_TO_MASK(kept[i]);
	ok = ok && syscall(SYS_capset, &own.header, own.sets) == 0;
	for (size_t i = 0; ok && i < G_N_ELEMENTS(kept); i++)
		ok = prctl(PR_CAP_AMBIENT, PR_CAP_AMBIENT_RAISE, kept[i], 0, 0) == 0;
	return ok || netns_error(error, "cannot keep the network capabilities");
}
