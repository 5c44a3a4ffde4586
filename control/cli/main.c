/* The ibemu program: finds the command, checks its words, runs it and reports its failure. */
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "control/cli/call.h"
#include "control/cli/display.h"
#include "control/cli/help.h"

/* Otherwise a socket could take the place of a closed stream, and be written to as one. */
static void open_standard_streams(void)
{
	int fd;

	do
		fd = open("/dev/null", O_RDWR);
	while (fd >= 0 && fd <= STDERR_FILENO);
	if (fd >= 0)
		close(fd);
}

static bool asks_for_help(const char *word)
{
	return g_str_equal(word, "--help") || g_str_equal(word, "-h");
}

static int run(const struct command *command, char **words, GError **error)
{
	struct call call;
	int status = 0;

	if (call_parse(&call, command, words, error)) {
		if (call_has(&call, &flag_help))
			help_print_command(command);
		else
			status = command->run(&call, error);
	}
	call_clear(&call);
	return status;
}

static int failure_status(const struct command *command, const GError *error)
{
	if (command && (command->takes_program || command == &command_shell))
		return EXIT_IBEMU_FAILED;
	return error->domain == IBEMU_ERROR ? error->code : IBEMU_ERROR_INPUT;
}

int main(int argc, char **argv)
{
	const struct command *command = NULL;
	g_autoptr(GError) error = NULL;
	int status = 0;

	open_standard_streams();
	if (argc < 2) {
		help_print_overview(stderr);
		return IBEMU_ERROR_INPUT;
	}
	command_bring_forward(argv + 1);
	if (g_str_equal(argv[1], "--version"))
		puts("ibemu " IBEMU_VERSION);
	else if (asks_for_help(argv[1]))
		help_print_overview(stdout);
	else if (command_is_group(argv[1]) && argv[2] && asks_for_help(argv[2]))
		help_print_group(argv[1]);
	else
		command = command_find(argv + 1, &error);
	if (command)
		status = run(command, command_arguments(command, argv + 1), &error);
	if (!error && (fflush(stdout) != 0 || ferror(stdout)))
		error_errno(&error, "cannot write the output");
	if (!error)
		return status;
	display_notice("%s", error->message);
	return failure_status(command, error);
}
