/* The run command: a fabric for the length of one program, and what it leaves for a post-mortem. */
#include <errno.h>
#include <fcntl.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

#include "control/cli/client.h"
#include "control/cli/display.h"
#include "control/cli/launch.h"
#include "control/cli/lifecycle.h"
#include "control/cli/opensm_files.h"
#include "control/cli/program.h"

static const struct flag flag_artifacts = {
	.name = "artifacts",
	.type = FLAG_PATH,
	.value_name = "DIR",
	.help = "Save the log, status, counters and --capture file here, even on failure",
};

static bool is_same_file(const struct stat *status, const char *path)
{
	struct stat other;

	return stat(path, &other) == 0 && other.st_dev == status->st_dev &&
	       other.st_ino == status->st_ino;
}

static bool copy_file(int from, const char *path, mode_t mode)
{
	int to = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, mode);
	ssize_t copied;

	if (to < 0)
		return false;
	do
		copied = sendfile(to, from, NULL, INT_MAX);
	while (copied > 0);
	return close(to) == 0 && copied == 0;
}

/* Closes `from`. A failure is reported, and does not hide the program's status. */
static void save_file(int from, const char *folder, const char *name, mode_t mode)
{
	g_autofree char *path = g_build_filename(folder, name, NULL);
	struct stat status;

	if (from < 0)
		return;
	if (fstat(from, &status) == 0 && S_ISREG(status.st_mode) && !is_same_file(&status, path) &&
	    !copy_file(from, path, mode))
		display_notice("cannot save %s: %s", path, g_strerror(errno));
	close(from);
}

static void save_report(struct channel *channel, const char *folder, const char *name)
{
	g_autofree char *path = g_strdup_printf("%s/%s.json", folder, name);
	g_autoptr(GError) error = NULL;
	g_autoptr(json_t) report = client_ask(channel, name, &error);

	if (!report || json_dump_file(report, path, JSON_INDENT(2)) < 0)
		display_notice("cannot save %s: %s", path,
			       error ? error->message : g_strerror(errno));
}

static void save_files(const struct call *call, const char *name, const char *folder)
{
	const char *capture = call_text(call, &flag_capture);
	g_autofree char *capture_name = capture ? g_path_get_basename(capture) : NULL;
	g_autoptr(state_dir_t) dir = state_dir_open(name, NULL);

	if (dir)
		save_file(state_dir_open_log(dir, NULL), folder, "ibemu.log", 0666);
	if (dir && launch_wants_opensm(call))
		save_file(openat(dir->fd, OPENSM_FOLDER "/" OPENSM_LOG_FILE, O_RDONLY | O_CLOEXEC),
			  folder, OPENSM_LOG_FILE, 0666);
	if (capture)
		save_file(open(capture, O_RDONLY | O_NONBLOCK | O_CLOEXEC), folder, capture_name,
			  0600);
}

static int run_on_fabric(const struct call *call, const char *name, GError **error)
{
	const char *folder = call_text(call, &flag_artifacts);
	g_autoptr(json_t) report = NULL;
	g_autoptr(channel_t) channel = launch_fabric(call, name, &report, error);
	g_autoptr(GError) failure = NULL;
	int status;

	if (!channel)
		return EXIT_IBEMU_FAILED;
	g_setenv("IBEMU_FABRIC", name, TRUE);
	status = program_run(call->program, error);
	if (folder) {
		save_report(channel, folder, "status");
		save_report(channel, folder, "counters");
	}
	if (lifecycle_stop(channel, name, &failure))
		return status;
	display_notice("%s", failure->message);
	return status ? status : EXIT_IBEMU_FAILED;
}

static int run(const struct call *call, GError **error)
{
	const char *folder = call_text(call, &flag_artifacts);
	const char *chosen = client_chosen_name(call);
	g_autofree char *name = chosen ? g_strdup(chosen) : g_strdup_printf("run-%d", getpid());
	int status;

	if (folder && (g_mkdir_with_parents(folder, 0777) < 0 || access(folder, W_OK) < 0))
		return exit_status(error_errno(error, "cannot write to %s", folder));
	status = run_on_fabric(call, name, error);
	if (folder)
		save_files(call, name, folder);
	return status;
}

const struct command command_run = {
	.name = "run",
	.operands = "[TOPO] -- CMD...",
	.summary = "Start a fabric, run a program, and stop the fabric",
	.description = "Starts a fabric as `ibemu up` does, runs CMD, stops the fabric, and exits "
		       "with CMD's status, or with 125 if ibemu itself fails.\n"
		       "CMD runs outside the hosts, with IBEMU_FABRIC set, so that its own ibemu "
		       "commands reach this fabric. Unless a name is chosen, the fabric is called "
		       "run-PID, so that jobs can run side by side.",
	.example = "ibemu run -- ibemu exec h1 -- ping -c 1 h16\n"
		   "ibemu run cluster.topo --artifacts out -- ./my-tests.sh",
	.flags = FLAGS(LAUNCH_FLAGS, &flag_artifacts, &flag_name, &flag_help),
	.max_operands = 1,
	.operand_type = OPERAND_TOPOLOGY,
	.operand_words = launch_topologies,
	.takes_program = true,
	.run = run,
};
