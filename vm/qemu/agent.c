#include "vm/qemu/agent.h"

#include <errno.h>
#include <fcntl.h>
#include <glib-unix.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

#include "vm/qemu/machine.h"
#include "vm/qemu/pump.h"

enum {
	EXIT_CANNOT_START = 125,
	/* The driver learns of its ports, and then of their names, some time after loading. */
	PORT_TRIES = 1000,
	PORT_RETRY_US = 10000,
};

struct agent {
	const struct qemu_agent_ops *ops;
	struct conduit *conduit;
	GHashTable *sessions; /* by number */
	bool is_cut_off;
};

struct session {
	struct agent *agent;
	uint32_t number;
	pid_t pid;  /* also of its process group */
	int status; /* -1 while it runs */
	struct pump *pumps[MESSAGE_STREAMS];
};

static void send_exit(const struct agent *agent, uint32_t session, int status)
{
	conduit_send(agent->conduit,
		     (struct message){
			     .session = session, .kind = MESSAGE_EXIT, .value = (uint32_t)status },
		     NULL);
}

static void finish_if_done(void *context)
{
	struct session *session = context;

	if (session->status < 0 || !pump_has_ended(session->pumps[STDOUT_FILENO]) ||
	    !pump_has_ended(session->pumps[STDERR_FILENO]))
		return;
	send_exit(session->agent, session->number, session->status);
	g_hash_table_remove(session->agent->sessions, GUINT_TO_POINTER(session->number));
	for (unsigned stream = 0; stream < MESSAGE_STREAMS; stream++)
		pump_free(session->pumps[stream]);
	g_free(session);
}

static void exited(GPid pid, int wait_status, void *data)
{
	struct session *session = data;

	pump_drain(session->pumps[STDOUT_FILENO]);
	pump_drain(session->pumps[STDERR_FILENO]);
	session->status = session->agent->ops->exit_status(wait_status);
	finish_if_done(session);
}

/* Before the command has made its process group, the signal goes to it alone. */
static void send_signal(const struct session *session, int number)
{
	if (session->status < 0 && kill(-session->pid, number) < 0)
		kill(session->pid, number);
}

static void hang_up(struct session *session)
{
	const struct message refusal = { .kind = MESSAGE_REFUSED };
	int status = session->status;

	send_signal(session, SIGKILL);
	/* The session must outlast the first of these. */
	session->status = -1;
	pump_receive(session->pumps[STDOUT_FILENO], &refusal, NULL);
	pump_receive(session->pumps[STDERR_FILENO], &refusal, NULL);
	session->status = status;
	finish_if_done(session);
}

/* The command runs as root, and init.sh has told modprobe where the guest's own modules are. */
static char **adapt_environment(char **variables)
{
	const char *modprobe_options = g_getenv("MODPROBE_OPTIONS");
	g_autofree char *path = g_strconcat(g_environ_getenv(variables, "PATH") ?: "/usr/bin:/bin",
					    ":/usr/sbin:/sbin", NULL);

	if (modprobe_options)
		variables = g_environ_setenv(variables, "MODPROBE_OPTIONS", modprobe_options, true);
	return g_environ_setenv(variables, "PATH", path, true);
}

static G_NORETURN void become_command(const struct agent *agent, GVariant *command,
				      const int *stream_fds)
{
	char *folder, **words, **variables;

	g_variant_get(command, MESSAGE_RUN_TYPE, &folder, &words, &variables);
	setsid();
	signal(SIGPIPE, SIG_DFL);
	for (int stream = 0; stream < MESSAGE_STREAMS; stream++)
		dup2(stream_fds[stream], stream);
	environ = adapt_environment(variables);
	if (words[0])
		agent->ops->become(folder, words);
	_exit(EXIT_CANNOT_START);
}

/* Gives the session a pump for the stream, and returns the command's end of its pipe, or -1. */
static int open_stream(struct session *session, uint16_t stream)
{
	bool is_input = stream == STDIN_FILENO;
	int ends[2] = { -1, -1 };

	if (pipe2(ends, O_CLOEXEC) == 0) {
		g_unix_set_fd_nonblocking(ends[is_input], true, NULL);
		session->pumps[stream] = pump_new(&(struct pump_setup){
			.conduit = session->agent->conduit,
			.session = session->number,
			.stream = stream,
			.direction = is_input ? PUMP_WRITES : PUMP_READS,
			.fd = ends[is_input],
			.ended = finish_if_done,
			.context = session,
		});
	}
	return ends[!is_input];
}

static bool launch(struct session *session, GVariant *command)
{
	int fds[MESSAGE_STREAMS];
	uint16_t opened = 0;

	while (opened < MESSAGE_STREAMS && (fds[opened] = open_stream(session, opened)) >= 0)
		opened++;
	session->pid = opened == MESSAGE_STREAMS ? fork() : -1;
	if (session->pid == 0)
		become_command(session->agent, command, fds);

	int cause = errno;

	while (opened--) {
		close(fds[opened]);
		if (session->pid < 0)
			pump_free(session->pumps[opened]);
	}
	errno = cause;
	return session->pid > 0;
}

/* Answers as a command would that had failed at once. */
static void refuse(const struct agent *agent, uint32_t number)
{
	g_autofree char *text =
		g_strdup_printf("ibemu: the guest cannot start a process: %s\n", g_strerror(errno));
	struct message message = { number, MESSAGE_DATA, STDERR_FILENO, 0, (uint32_t)strlen(text) };

	conduit_send(agent->conduit, message, text);
	for (unsigned stream = STDOUT_FILENO; stream < MESSAGE_STREAMS; stream++)
		conduit_send(agent->conduit, (struct message){ number, MESSAGE_END, stream, 0, 0 },
			     NULL);
	send_exit(agent, number, EXIT_CANNOT_START);
}

static void start(struct agent *agent, const struct message *message, const uint8_t *bytes)
{
	g_autoptr(GBytes) copy = g_bytes_new(bytes, message->size);
	g_autoptr(GVariant) command = g_variant_ref_sink(
		g_variant_new_from_bytes(G_VARIANT_TYPE("(ayaayaay)"), copy, false));
	struct session *session = g_new(struct session, 1);

	*session = (struct session){ .agent = agent, .number = message->session, .status = -1 };
	if (!launch(session, command)) {
		refuse(agent, message->session);
		g_free(session);
		return;
	}
	g_hash_table_insert(agent->sessions, GUINT_TO_POINTER(session->number), session);
	g_child_watch_add(session->pid, exited, session);
}

static void receive(void *context, const struct message *message, const uint8_t *bytes)
{
	struct agent *agent = context;
	struct session *session =
		g_hash_table_lookup(agent->sessions, GUINT_TO_POINTER(message->session));

	if (!session) {
		if (message->kind == MESSAGE_RUN)
			start(agent, message, bytes);
	} else if (message->kind == MESSAGE_SIGNAL) {
		send_signal(session, (int)message->value);
	} else if (message->kind == MESSAGE_HANGUP) {
		hang_up(session);
	} else {
		pump_receive(session->pumps[message->stream], message, bytes);
	}
}

static void closed(void *context)
{
	((struct agent *)context)->is_cut_off = true;
}

void qemu_agent_serve(int fd, const struct qemu_agent_ops *ops)
{
	static const struct conduit_ops conduit_ops = { receive, closed };
	g_autoptr(GHashTable) sessions = g_hash_table_new(NULL, NULL);
	struct agent agent = { ops, conduit_new(fd, &conduit_ops, &agent), sessions, false };

	signal(SIGPIPE, SIG_IGN);
	conduit_send(agent.conduit, (struct message){ .kind = MESSAGE_READY }, NULL);
	while (!agent.is_cut_off)
		g_main_context_iteration(NULL, true);
	conduit_free(agent.conduit);
}

static int open_named_port(void)
{
	static const char folder[] = "/sys/class/virtio-ports";
	g_autoptr(GDir) ports = g_dir_open(folder, 0, NULL);

	for (const char *port; ports && (port = g_dir_read_name(ports));) {
		g_autofree char *path = g_build_filename(folder, port, "name", NULL);
		g_autofree char *device = g_build_filename("/dev", port, NULL);
		g_autofree char *name = NULL;

		if (g_file_get_contents(path, &name, NULL, NULL) &&
		    g_str_equal(name, QEMU_AGENT_PORT "\n"))
			return open(device, O_RDWR | O_CLOEXEC);
	}
	return -1;
}

int qemu_agent_open_port(GError **error)
{
	for (unsigned tries = 0; tries < PORT_TRIES; tries++) {
		int fd = open_named_port();

		if (fd >= 0)
			return fd;
		g_usleep(PORT_RETRY_US);
	}
	error_failed(error, "there is no port for commands; the kernel needs VIRTIO_CONSOLE");
	return -1;
}
