/* The doctor command. */
#include "control/cli/client.h"
#include "control/cli/display.h"
#include "control/cli/environment.h"
#include "control/supervisor/supervisor.h"
#include "vm/netns/probe.h"
#include "vm/qemu/kernel.h"
#include "vm/qemu/machine.h"
#include "vm/qemu/tools.h"

/* Each returns what it found, or NULL and an error that gives the way out. */
static char *try_state_folder(GError **error)
{
	g_autoptr(state_dir_t) dir = state_dir_create("default", error);

	return dir ? g_path_get_dirname(dir->path) : NULL;
}

static char *try_hosts(GError **error)
{
	struct netns_probe found;

	if (!netns_probe(&found, error))
		return NULL;
	return g_strconcat(
		"namespaces and TAP devices work",
		found.user_namespace ? ", inside a user namespace" : "",
		found.own_sysfs ? "" : "; /sys/class/net on a host will not show its interfaces",
		NULL);
}

static char *try_dpdk(GError **error)
{
	return supervisor_probe(error) ? g_strdup("starts without hugepages") : NULL;
}

static const struct {
	const char *name;
	char *(*try)(GError **error);
	const char *without; /* what a fabric is like without it; NULL if there is none */
} needs[] = {
	{ "state", try_state_folder, NULL },
	{ "hosts", try_hosts, "fabrics will run with --no-netns, and carry no IP traffic" },
	{ "dpdk", try_dpdk, NULL },
	{ "shim", environment_find_shim, "no program can run on a host" },
};

/* The fabric runs without these; the examples use them. */
static const struct {
	const char *program, *package;
} tools[] = {
	{ "ping", "iputils-ping" },    { "iperf3", "iperf3" },	    { "tshark", "tshark" },
	{ "ib_write_bw", "perftest" }, { "mpirun", "openmpi-bin" }, { "opensm", "opensm" },
};

static char *find_kmod(GError **error)
{
	return qemu_find_tool("modprobe", "kmod", error);
}

static char *find_kernel(GError **error)
{
	char *image = qemu_debian_cached_image();
	g_autofree char *package = image ? NULL : qemu_debian_package(error);

	return package ? g_strconcat("the first `ibemu vm start` downloads ", package, NULL)
		       : image;
}

/* Only `vm start` needs these. */
static const struct {
	const char *name;
	char *(*find)(GError **error);
} guest_parts[] = {
	{ "qemu", qemu_find_emulator },
	{ "busybox", qemu_find_busybox },
	{ "kmod", find_kmod },
	{ "kernel", find_kernel },
};

static void add_check(json_t *checks, const char *name, const char *state, const char *detail)
{
	json_array_append_new(checks, json_pack("{s:s, s:s, s:o}", "check", name, "state", state,
						"detail", channel_text(detail)));
}

static bool check_needs(json_t *checks)
{
	bool all_met = true;

	for (size_t i = 0; i < G_N_ELEMENTS(needs); i++) {
		g_autoptr(GError) error = NULL;
		g_autofree char *found = needs[i].try(&error);

		if (found) {
			add_check(checks, needs[i].name, "ok", found);
		} else if (needs[i].without) {
			g_prefix_error(&error, "%s: ", needs[i].without);
			add_check(checks, needs[i].name, "limited", error->message);
		} else {
			add_check(checks, needs[i].name, "failed", error->message);
			all_met = false;
		}
	}
	return all_met;
}

static void check_tools(json_t *checks)
{
	for (size_t i = 0; i < G_N_ELEMENTS(tools); i++) {
		/* An ordinary user's PATH leaves out /usr/sbin. */
		g_autofree char *in_sbin = g_build_filename("/usr/sbin", tools[i].program, NULL);
		g_autofree char *path =
			g_find_program_in_path(tools[i].program) ?: g_find_program_in_path(in_sbin);
		g_autofree char *advice =
			g_strconcat("optional; apt-get install ", tools[i].package, NULL);

		add_check(checks, tools[i].program, path ? "ok" : "missing", path ? path : advice);
	}
}

static void check_guests(json_t *checks)
{
	bool has_kvm = qemu_may_use_kvm();

	for (size_t i = 0; i < G_N_ELEMENTS(guest_parts); i++) {
		g_autoptr(GError) error = NULL;
		g_autofree char *found = guest_parts[i].find(&error);

		g_prefix_error(&error, "optional; ");
		add_check(checks, guest_parts[i].name, found ? "ok" : "missing",
			  found ? found : error->message);
	}
	add_check(
		checks, "kvm", has_kvm ? "ok" : "missing",
		has_kvm ? "guests will use /dev/kvm"
			: "optional; guests run slowly, in software, unless you may open /dev/kvm and IBEMU_NO_KVM is unset");
}

static void show_checks(const json_t *report)
{
	display_table(stdout, WORDS("check", "state", "detail"), json_object_get(report, "checks"));
	printf("\nThis machine %s run a fabric.\n",
	       member_is_true(report, "ok") ? "can" : "cannot");
}

static int doctor(const struct call *call, GError **error)
{
	g_autoptr(json_t) checks = json_array();
	bool ok = check_needs(checks);
	g_autoptr(json_t) report = json_pack("{s:b, s:O}", "ok", ok, "checks", checks);

	check_tools(checks);
	check_guests(checks);
	client_report(call, report, show_checks);
	return exit_status(ok);
}

const struct command command_doctor = {
	.name = "doctor",
	.summary = "Check that this machine can run a fabric",
	.description = "Tries each thing that ibemu needs, and says what this machine lacks and "
		       "how to get it. Exits with 1 if a fabric cannot run.",
	.example = "ibemu doctor",
	.flags = FLAGS(&flag_json, &flag_help),
	.run = doctor,
};
