/* The two hidden commands that are the other end of `vm exec`, inside a guest. */
#include <errno.h>
#include <fcntl.h>
#include <sys/mount.h>
#include <unistd.h>

#include "control/cli/display.h"
#include "control/cli/program.h"
#include "control/cli/service.h"
#include "vm/qemu/agent.h"
#include "vm/qemu/rdma.h"

static void become(const char *folder, char *const *words)
{
	/* This makes the overlay on /tmp forget what it has seen of the machine's files. */
	mount(NULL, "/tmp", NULL, MS_REMOUNT, NULL);
	if (chdir(folder) == 0)
		program_become(words);
	display_notice("the guest cannot enter the folder %s: %s", folder, g_strerror(errno));
	_exit(EXIT_IBEMU_FAILED);
}

static int agent(const struct call *call, GError **error)
{
	static const struct qemu_agent_ops ops = { become, program_exit_status };
	int fd = qemu_agent_open_port(error);

	if (fd >= 0 && qemu_rdma_add_devices(error))
		qemu_agent_serve(fd, &ops);
	return IBEMU_ERROR_FAILED;
}

const struct command command_guest_agent = {
	.name = "guest-agent",
	.description = "Inside a guest: makes its RDMA devices, and runs commands for `vm exec`.",
	.example = "ibemu guest-agent",
	.flags = FLAGS(&flag_help),
	.is_hidden = true,
	.run = agent,
};

/* The supervisor puts each line of a guest's console in the log. */
static int serve(const struct call *call, GError **error)
{
	const struct service service = {
		.words = call->program,
		.host = call->operands[0],
		.log_fd = open("/dev/console", O_WRONLY | O_NOCTTY | O_CLOEXEC),
		.is_in_guest = true,
		.ready_port = (unsigned)call_value(call, &flag_ready)->integer,
	};

	if (service.log_fd < 0)
		return exit_status(error_errno(error, "cannot open the guest's console"));

	int status = service_start(&service, error);

	close(service.log_fd);
	return status;
}

const struct command command_guest_service = {
	.name = "guest-service",
	.operands = "HOST -- CMD...",
	.description = "Inside a guest: leaves a program running, for `vm exec -d`.",
	.example = "ibemu guest-service h1 --ready 7174 -- rping -s",
	.flags = FLAGS(&flag_ready, &flag_help),
	.min_operands = 1,
	.max_operands = 1,
	.takes_program = true,
	.is_hidden = true,
	.run = serve,
};
