/* The exec and shell commands. */
#include <stdlib.h>
#include <unistd.h>

#include "control/cli/client.h"
#include "control/cli/entry.h"
#include "control/cli/program.h"
#include "control/cli/service.h"

static const struct flag flag_detach = {
	.name = "detach",
	.letter = 'd',
	.help = "Leave CMD running and print its process id. Its output goes to `ibemu logs HOST`",
};

static int run_attached(const struct call *call, char *const *words, GError **error)
{
	g_autofree char *host = entry_enter(call, call->operands[0], error);

	if (host)
		program_become(words);
	return EXIT_IBEMU_FAILED;
}

static int run_detached(const struct call *call, GError **error)
{
	g_autoptr(state_dir_t) dir = state_dir_open(client_fabric_name(call), error);
	g_autofree char *host = dir ? entry_enter(call, call->operands[0], error) : NULL;
	struct service service = {
		.words = call->program,
		.host = host,
		.log_fd = host ? state_dir_append_to_log(dir, error) : -1,
		.ready_port = call_value(call, &flag_ready)->integer,
	};
	int status;

	if (service.log_fd < 0)
		return EXIT_IBEMU_FAILED;
	status = service_start(&service, error);
	close(service.log_fd);
	return status;
}

static int exec(const struct call *call, GError **error)
{
	if (call_has(call, &flag_detach))
		return run_detached(call, error);
	if (call_has(call, &flag_ready))
		return exit_status(call_fail(call, error, "--ready needs -d"));
	return run_attached(call, call->program, error);
}

const struct command command_exec = {
	.name = "exec",
	.operands = "HOST -- CMD...",
	.summary = "Run a program on a host",
	.description =
		"Runs CMD with the host's devices, interfaces and name, as the same user and with "
		"the same folder, environment and terminal. Host names resolve, so `ping "
		"h16` works. CMD ends with the fabric, if not before.\n"
		"The exit status is CMD's, or 125 if ibemu itself fails.",
	.example = "ibemu exec -d --ready 5201 h16 -- iperf3 -s\n"
		   "ibemu exec h1 -- iperf3 -c h16",
	.flags = FLAGS(&flag_detach, &flag_ready, &flag_name, &flag_help),
	.min_operands = 1,
	.max_operands = 1,
	.operand_type = OPERAND_HOST,
	.takes_program = true,
	.run = exec,
};

static int shell(const struct call *call, GError **error)
{
	const char *own = getenv("SHELL");
	g_autofree char *program = g_strdup(own && *own ? own : "/bin/sh");

	return run_attached(call, (char *[]){ program, NULL }, error);
}

const struct command command_shell = {
	.name = "shell",
	.operands = "HOST",
	.summary = "Open a shell on a host",
	.description = "Runs $SHELL on the host, as `ibemu exec` would.",
	.example = "ibemu shell h1",
	.flags = FLAGS(&flag_name, &flag_help),
	.min_operands = 1,
	.max_operands = 1,
	.operand_type = OPERAND_HOST,
	.run = shell,
};
