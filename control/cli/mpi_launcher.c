#include "control/cli/mpi_launcher.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <unistd.h>

#include "control/cli/client.h"
#include "control/cli/display.h"
#include "control/cli/environment.h"
#include "control/cli/mpi_hosts.h"
#include "control/cli/program.h"

#define FOLDER_VARIABLE "IBEMU_MPI_DIR"
#define AGENT_LINK "ibemu-mpirun"

enum {
	STREAM_COUNT = 3
};

int mpi_launcher_run(const char *host, char *const *words, GError **error)
{
	g_autofree char *program = environment_own_program();
	g_autoptr(GStrvBuilder) builder = g_strv_builder_new();

	g_strv_builder_add_many(builder, program, "exec", host, "--", NULL);
	g_strv_builder_addv(builder, (const char **)words);

	g_auto(GStrv) line = g_strv_builder_end(builder);

	return program_run(line, error);
}

/* `use` is bind() or connect(). The folder's own path may be too long for a socket's address. */
static int open_socket(const char *folder, typeof(connect) *use, GError **error)
{
	struct sockaddr_un address = { .sun_family = AF_UNIX };
	int folder_fd = open(folder, O_PATH | O_CLOEXEC);
	int fd = folder_fd < 0 ? -1 : socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);

	g_snprintf(address.sun_path, sizeof(address.sun_path), "/proc/self/fd/%d/socket",
		   folder_fd);
	if (fd < 0 || use(fd, (struct sockaddr *)&address, sizeof(address)) < 0) {
		error_errno(error, "cannot open %s/socket", folder);
		if (fd >= 0)
			close(fd);
		fd = -1;
	}
	if (folder_fd >= 0)
		close(folder_fd);
	return fd;
}

/* As ssh would: the command goes to a shell, with the agent's streams. */
static G_NORETURN void serve_agent(int fd, const json_t *fabric)
{
	struct channel *channel = channel_new(fd);
	struct channel_fds streams;
	json_t *request = channel_receive(channel, &streams, CLIENT_TIMEOUT_MS, NULL);
	GError *error = NULL;

	if (!request || streams.count != STREAM_COUNT)
		_exit(EXIT_FAILURE);
	for (int i = 0; i < STREAM_COUNT; i++)
		dup2(streams.fd[i], i);

	const char *host = member_text(request, "host");
	const char *const *words = WORDS("/bin/sh", "-c", member_text(request, "command"));
	int status = mpi_hosts_check(fabric, host, &error)
			     ? mpi_launcher_run(host, (char *const *)words, &error)
			     : 0;

	if (error)
		channel_reply_error(channel, error);
	else
		channel_reply(channel, json_pack("{si}", "status", status), NULL);
	_exit(EXIT_SUCCESS);
}

static G_NORETURN void serve(int listen_fd, const json_t *fabric)
{
	int fd;

	prctl(PR_SET_PDEATHSIG, SIGKILL);
	signal(SIGCHLD, SIG_IGN);
	while ((fd = accept4(listen_fd, NULL, NULL, SOCK_CLOEXEC)) >= 0) {
		if (fork() == 0) {
			prctl(PR_SET_PDEATHSIG, SIGTERM);
			serve_agent(fd, fabric);
		}
		close(fd);
	}
	_exit(EXIT_FAILURE);
}

/* Open MPI splits the agent's name at spaces, which a path may have, so it is found by PATH. */
static bool offer_agent(const char *folder, GError **error)
{
	g_autofree char *program = environment_own_program();
	g_autofree char *link = g_build_filename(folder, AGENT_LINK, NULL);
	g_autofree char *path = g_strjoin(":", g_getenv("PATH") ?: "/usr/bin:/bin", folder, NULL);

	g_setenv(FOLDER_VARIABLE, folder, true);
	g_setenv("PATH", path, true);
	g_setenv("OMPI_MCA_plm_rsh_agent", AGENT_LINK " mpirun-agent", true);
	g_setenv("PRTE_MCA_plm_ssh_agent", AGENT_LINK " mpirun-agent", true);
	return symlink(program, link) == 0 || error_errno(error, "cannot make the link %s", link);
}

static bool fork_server(struct mpi_launcher *launcher, const json_t *fabric, GError **error)
{
	int fd = open_socket(launcher->folder, bind, error);

	if (fd < 0)
		return false;
	launcher->pid = listen(fd, SOMAXCONN) == 0 ? fork() : -1;
	if (launcher->pid == 0)
		serve(fd, fabric);
	if (launcher->pid < 0)
		error_errno(error, "cannot start the process that launches on the hosts");
	close(fd);
	return launcher->pid > 0;
}

bool mpi_launcher_start(struct mpi_launcher *launcher, const char *fabric_folder,
			const json_t *fabric, GError **error)
{
	g_autofree char *folder = g_build_filename(fabric_folder, "mpirun-XXXXXX", NULL);

	*launcher = (struct mpi_launcher){ 0 };
	if (!g_mkdtemp(folder))
		return error_errno(error, "cannot make a folder in %s", fabric_folder);
	launcher->folder = g_steal_pointer(&folder);
	return offer_agent(launcher->folder, error) && fork_server(launcher, fabric, error);
}

static void remove_folder(const char *path)
{
	g_autoptr(GDir) folder = g_dir_open(path, 0, NULL);

	for (const char *name; folder && (name = g_dir_read_name(folder));) {
		g_autofree char *file = g_build_filename(path, name, NULL);

		unlink(file);
	}
	rmdir(path);
}

void mpi_launcher_stop(struct mpi_launcher *launcher)
{
	if (launcher->pid > 0 && kill(launcher->pid, SIGKILL) == 0)
		waitpid(launcher->pid, NULL, 0);
	if (launcher->folder)
		remove_folder(launcher->folder);
	g_clear_pointer(&launcher->folder, g_free);
}

static int agent(const struct call *call, GError **error)
{
	const struct channel_fds streams = { STREAM_COUNT,
					     { STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO } };
	const char *folder = g_getenv(FOLDER_VARIABLE);

	if (!folder)
		return exit_status(
			error_input(error, "mpirun-agent is for `ibemu mpirun` to call"));

	int fd = open_socket(folder, connect, error);

	if (fd < 0)
		return EXIT_IBEMU_FAILED;

	g_autoptr(channel_t) channel = channel_new(fd);
	g_autofree char *command = g_strjoinv(" ", call->program);
	g_autoptr(json_t) result =
		channel_call_with_fds(channel,
				      json_pack("{so so}", "host", channel_text(call->operands[0]),
						"command", channel_text(command)),
				      &streams, NULL, CHANNEL_FOREVER, error);

	return result ? (int)member_integer(result, "status") : EXIT_IBEMU_FAILED;
}

const struct command command_mpirun_agent = {
	.name = "mpirun-agent",
	.operands = "HOST CMD...",
	.summary = "Run a shell command on a host, for mpirun",
	.description = "Open MPI calls this in place of ssh.",
	.example = "ibemu mpirun-agent h2 hostname",
	.flags = FLAGS(&flag_help),
	.min_operands = 1,
	.max_operands = 1,
	.takes_program = true,
	.is_hidden = true,
	.run = agent,
};
