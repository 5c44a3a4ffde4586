#include "vm/netns/host.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "vm/netns/privilege.h"
#include "vm/netns/resolver.h"
#include "vm/netns/setting.h"

const char *const netns_kind_names[NETNS_KIND_COUNT] = {
	[NETNS_NETWORK] = "net",
	[NETNS_UTS] = "uts",
	[NETNS_MOUNT] = "mnt",
};

void netns_host_init(struct netns_host *host, unsigned interface_count)
{
	*host = (struct netns_host){
		.namespace_fds = { -1, -1, -1 },
		.root_fd = -1,
		.interfaces = g_new(struct netns_interface, interface_count),
		.interface_count = interface_count,
	};
	for (unsigned i = 0; i < interface_count; i++)
		host->interfaces[i] = (struct netns_interface){ .tap_fd = -1, .route_fd = -1 };
}

void netns_host_clear(struct netns_host *host)
{
	for (unsigned i = 0; i < host->interface_count; i++)
		netns_interface_close(&host->interfaces[i]);
	g_free(host->interfaces);
	if (host->root_fd >= 0)
		close(host->root_fd);
	for (int kind = 0; kind < NETNS_KIND_COUNT; kind++)
		if (host->namespace_fds[kind] >= 0)
			close(host->namespace_fds[kind]);
	netns_host_init(host, 0);
}

/* A user namespace may mount sysfs only on terms as strict as the machine's own. */
static unsigned long sysfs_flags(int machine_sys)
{
	unsigned long flags = MS_NOSUID | MS_NODEV | MS_NOEXEC;
	struct statvfs terms;

	if (fstatvfs(machine_sys, &terms) < 0)
		return flags;
	if (!(terms.f_flag & (ST_RELATIME | ST_NOATIME)))
		flags |= MS_STRICTATIME;
	/* These three have the same values as their MS_ namesakes. */
	return flags | (terms.f_flag & (ST_RDONLY | ST_NOATIME | ST_NODIRATIME));
}

/* These folders are the same in every namespace, and hold mounts such as /sys/fs/cgroup. */
static void restore_sysfs_mounts(int machine_sys)
{
	static const char *const folders[] = { "fs", "kernel", "firmware" };

	for (size_t i = 0; i < G_N_ELEMENTS(folders); i++) {
		g_autofree char *from =
			g_strdup_printf("/proc/thread-self/fd/%d/%s", machine_sys, folders[i]);
		g_autofree char *to = g_strdup_printf("/sys/%s", folders[i]);

		mount(from, to, NULL, MS_BIND | MS_REC, NULL);
	}
}

/* sysfs shows the interfaces of whoever mounted it. Where that is refused, the machine's stays. */
static void mount_sysfs(void)
{
	int machine_sys = open("/sys", O_PATH | O_DIRECTORY | O_CLOEXEC);

	if (machine_sys < 0)
		return;
	if (mount("sysfs", "/sys", "sysfs", sysfs_flags(machine_sys), NULL) == 0)
		restore_sysfs_mounts(machine_sys);
	close(machine_sys);
}

/* The machine's later mounts still appear on the host, and the host's never on the machine. */
static bool make_mounts_one_way(GError **error)
{
	if (mount(NULL, "/", NULL, MS_SLAVE | MS_REC, NULL) == 0)
		return true;
	if (errno == EINVAL)
		return error_failed(error, "/ is not a mount point; before entering a chroot, "
					   "run `mount --rbind FOLDER FOLDER`");
	return netns_error(error, "cannot separate its mounts from the machine's");
}

static bool arrange_mounts(const char *names_path, GError **error)
{
	if (!make_mounts_one_way(error))
		return false;
	mount_sysfs();
	return netns_resolver_mount(names_path, error);
}

static bool make_namespaces(struct netns_host *host, GError **error)
{
	if (unshare(CLONE_NEWNET | CLONE_NEWUTS | CLONE_NEWNS) < 0)
		return netns_error(error, "cannot make namespaces");
	for (int kind = 0; kind < NETNS_KIND_COUNT; kind++) {
		g_autofree char *path =
			g_strconcat("/proc/thread-self/ns/", netns_kind_names[kind], NULL);

		host->namespace_fds[kind] = open(path, O_RDONLY | O_CLOEXEC);
		if (host->namespace_fds[kind] < 0)
			return netns_error(error, "cannot open %s", path);
	}
	host->root_fd = open("/", O_PATH | O_DIRECTORY | O_CLOEXEC);
	return host->root_fd >= 0 || netns_error(error, "cannot open /");
}

static bool set_name(const char *name, GError **error)
{
	/* The kernel's limit is shorter than a node's name can be. */
	return sethostname(name, strnlen(name, HOST_NAME_MAX)) == 0 ||
	       netns_error(error, "cannot set the host name");
}

struct job {
	struct netns_host *host;
	const struct netns_host_spec *spec;
	const char *names_path;
	GError **error;
	bool ok;
};

static void *build(void *argument)
{
	struct job *job = argument;
	const struct netns_host_spec *spec = job->spec;
	GError **error = job->error;

	job->ok = make_namespaces(job->host, error) && set_name(spec->name, error) &&
		  arrange_mounts(job->names_path, error) && setting_apply_to_host(error) &&
		  netns_loopback_up(error);
	for (unsigned i = 0; job->ok && i < spec->interface_count; i++)
		job->ok = netns_interface_create(&job->host->interfaces[i], &spec->interfaces[i],
						 error);
	return NULL;
}

/* Without root there is no way back to the machine's namespaces, so a thread goes in and ends. */
bool netns_host_create(struct netns_host *host, const struct netns_host_spec *spec,
		       const char *names_path, GError **error)
{
	struct job job = { .host = host, .spec = spec, .names_path = names_path, .error = error };
	pthread_t thread;

	errno = pthread_create(&thread, NULL, build, &job);
	if (errno)
		error_errno(error, "cannot start a thread");
	else
		pthread_join(thread, NULL);
	if (!job.ok)
		g_prefix_error(error, "%s: ", spec->name);
	return job.ok;
}
