/* The vm exec command. Its other end is vm_agent.c. */
#include <sys/socket.h>
#include <unistd.h>

#include "control/cli/client.h"
#include "control/cli/display.h"
#include "control/cli/environment.h"
#include "control/cli/service.h"
#include "vm/qemu/caller.h"

static const struct flag flag_detach = {
	.name = "detach",
	.letter = 'd',
	.help = "Leave CMD running and print its process id in the guest. Its output goes to "
		"`ibemu logs HOST`",
};

/* Returns the host's own name, and sets `fd` to a socket that leads to its guest. */
static char *reach_guest(const struct call *call, int *fd, GError **error)
{
	g_autoptr(channel_t) channel = client_connect(call, error);
	int ends[2];

	if (!channel)
		return NULL;
	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0) {
		error_errno(error, "cannot make a socket");
		return NULL;
	}

	g_autoptr(json_t) reply = channel_call_with_fds(
		channel,
		json_pack("{s:s, s:o}", "call", "guest-run", "host",
			  channel_text(call->operands[0])),
		&(struct channel_fds){ 1, { ends[1] } }, NULL, CLIENT_TIMEOUT_MS, error);

	close(ends[1]);
	if (!reply) {
		close(ends[0]);
		return NULL;
	}
	*fd = ends[0];
	return g_strdup(member_text(reply, "host"));
}

/* In the guest, /proc/self/exe is the agent's own program. */
static char **words_to_run(const struct call *call, const char *host)
{
	g_autoptr(GStrvBuilder) words = g_strv_builder_new();

	if (call_has(call, &flag_detach)) {
		g_strv_builder_add_many(words, "/proc/self/exe", "guest-service", host, NULL);
		if (call_has(call, &flag_ready))
			g_strv_builder_add_many(words, "--ready", call_text(call, &flag_ready),
						NULL);
		g_strv_builder_add(words, "--");
	}
	g_strv_builder_addv(words, (const char **)call->program);
	return g_strv_builder_end(words);
}

static int exec(const struct call *call, GError **error)
{
	if (call_has(call, &flag_ready) && !call_has(call, &flag_detach))
		return exit_status(call_fail(call, error, "--ready needs -d"));

	int fd = -1;
	g_autofree char *host = reach_guest(call, &fd, error);

	if (!host)
		return EXIT_IBEMU_FAILED;
	environment_leave_host();
	/* The input is for whatever follows in the caller's script. */
	if (call_has(call, &flag_detach) && !freopen("/dev/null", "r", stdin))
		return exit_status(error_errno(error, "cannot open /dev/null"));

	g_auto(GStrv) words = words_to_run(call, host);
	int status = qemu_caller_run(fd, (const char *const *)words);

	if (status < 0)
		error_failed(error, "the guest of %s ended before %s did; see `ibemu logs %s`",
			     host, call->program[0], host);
	return status;
}

const struct command command_vm_exec = {
	.name = "vm exec",
	.operands = "HOST -- CMD...",
	.summary = "Run a program in a host's guest",
	.description = "Runs CMD in the guest, as its root user, with the same folder and "
		       "environment. No shell reads the arguments. The standard streams are pipes "
		       "to this command's own, and Ctrl-C is passed on.\n"
		       "The exit status is CMD's, or 125 if ibemu itself fails.",
	.example = "ibemu vm exec -d --ready 7174 h16 -- rping -s -C 5\n"
		   "ibemu vm exec h1 -- rping -c -a h16 -C 5 -v",
	.flags = FLAGS(&flag_detach, &flag_ready, &flag_name, &flag_help),
	.min_operands = 1,
	.max_operands = 1,
	.operand_type = OPERAND_HOST,
	.takes_program = true,
	.run = exec,
};
