#include "vm/netns/probe.h"

#include <arpa/inet.h>
#include <net/if.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "vm/netns/keeper.h"
#include "vm/netns/privilege.h"

#define INTERFACE "ibprobe0"

/* In memory that the caller shares with the processes that it starts. */
struct report {
	struct netns_probe found;
	char error[1024];
};

struct probe {
	struct report *report;
	const char *names_path;
	struct netns_keeper *keeper;
};

typedef bool probe_step(struct probe *probe, GError **error);

static bool run_in_child(probe_step *step, struct probe *probe, GError **error)
{
	struct report *report = probe->report;
	pid_t child = fork();
	int status = -1;

	if (child < 0)
		return error_errno(error, "cannot start a process");
	if (child == 0) {
		GError *cause = NULL;

		if (!step(probe, &cause))
			g_strlcpy(report->error, cause->message, sizeof(report->error));
		_exit(EXIT_SUCCESS);
	}
	TEMP_FAILURE_RETRY(waitpid(child, &status, 0));
	if (report->error[0])
		return error_failed(error, "%s", report->error);
	return status == 0 || error_failed(error, "the process that tried a host was killed");
}

static bool visit_host(struct probe *probe, GError **error)
{
	int fds[NETNS_ENTRY_FDS_MAX];

	if (!netns_enter(fds, netns_keeper_entry(probe->keeper, 0, fds), error))
		return false;
	probe->report->found.own_sysfs = access("/sys/class/net/" INTERFACE, F_OK) == 0;
	return if_nametoindex(INTERFACE) || error_errno(error, "cannot find a host's interface");
}

static struct netns_keeper *start_host(const char *names_path, int user_fd, GError **error)
{
	struct netns_interface_spec interface = {
		.name = INTERFACE,
		.mac = { 2, 0, 0, 0, 0, 1 },
		.mtu = 2044,
		.ipv4.s_addr = inet_addr("198.18.0.1"),
		.ipv4_prefix_bits = 16,
	};
	struct netns_keeper_spec spec = {
		.hosts = &(struct netns_host_spec){ "trial host", &interface, 1 },
		.host_count = 1,
		.names_path = names_path,
		.user_fd = user_fd,
		.lock_fd = -1,
	};

	return netns_keeper_start(&spec, error);
}

static bool supervise(struct probe *probe, GError **error)
{
	int user_fd;

	if (!netns_gain_privilege(&user_fd, error))
		return false;
	probe->report->found.user_namespace = user_fd >= 0;
	probe->keeper = start_host(probe->names_path, user_fd, error);
	if (!probe->keeper)
		return false;

	bool ok = netns_keeper_collect(probe->keeper, error) &&
		  netns_interface_set_mtu(netns_keeper_host(probe->keeper, 0)->interfaces, 4092,
					  error) &&
		  run_in_child(visit_host, probe, error);

	netns_keeper_stop(probe->keeper);
	return ok;
}

static bool probe_in_folder(const char *folder, struct netns_probe *found, GError **error)
{
	g_autofree char *names_path = g_build_filename(folder, "hosts", NULL);
	struct report *report = mmap(NULL, sizeof(*report), PROT_READ | PROT_WRITE,
				     MAP_SHARED | MAP_ANONYMOUS, -1, 0);

	if (report == MAP_FAILED)
		return error_errno(error, "cannot map memory");

	bool ok = run_in_child(supervise, &(struct probe){ report, names_path, NULL }, error);

	*found = report->found;
	munmap(report, sizeof(*report));
	return ok;
}

bool netns_probe(struct netns_probe *found, GError **error)
{
	g_autofree char *folder = g_build_filename(g_get_tmp_dir(), "ibemu-probe-XXXXXX", NULL);

	*found = (struct netns_probe){ 0 };
	if (!g_mkdtemp(folder))
		return error_errno(error, "cannot make a folder in %s", g_get_tmp_dir());

	bool ok = probe_in_folder(folder, found, error);

	rmdir(folder);
	return ok;
}
