/* Writes the command table as the man page ibemu(1). */
#include "control/cli/help.h"

static const char opening[] =
	".TH IBEMU 1 \"\" \"ibemu " IBEMU_VERSION "\"\n"
	".nh\n.ad l\n"
	".SH NAME\n"
	"ibemu \\- InfiniBand fabric emulator\n"
	".SH SYNOPSIS\n"
	".B ibemu\n.I COMMAND\n.RI [ FLAGS \"] [\" OPERANDS ]\n.br\n"
	".B ibemu \\-\\-version\n"
	".SH DESCRIPTION\n"
	"Emulates an InfiniBand fabric, and runs real programs on its hosts.\n"
	"Flags may come before or after operands.\n"
	".PP\n"
	"A node is named by its name, LID or GUID, a switch port as leaf1:3, and an adapter port\n"
	"as h1/ib1:1, or just h1.\n"
	"Sizes take K, M and G, as powers of two.\n"
	"Times are seconds, or take ns, us, ms, s, m or h.\n"
	".SH COMMANDS\n";

static const char closing[] =
	".SH EXIT STATUS\n"
	"0 on success, 1 when the fabric or the check fails, and 2 for a wrong call or bad input.\n"
	"exec, shell and run return their program's status, or 125 when ibemu itself fails,\n"
	"126 when the program cannot be run, and 127 when it is not found.\n"
	".SH ENVIRONMENT\n"
	".TP\n.B IBEMU_FABRIC\n"
	"The fabric to use without \\-\\-name.\n"
	".TP\n.B IBEMU_RUNTIME_DIR\n"
	"Where each fabric keeps its socket and log.\n"
	"The default is $XDG_RUNTIME_DIR/ibemu, else /tmp/ibemu\\-UID.\n"
	".TP\n.B IBEMU_NO_KVM\n"
	"Has guests run under software emulation.\n"
	".TP\n.B NO_COLOR\n"
	"Turns bold headings off.\n";

/* Prints a request to troff, and then `text` as a line in which nothing is one. */
static void print_text(const char *request, const char *text)
{
	g_autoptr(GString) line = g_string_new(text);

	g_string_replace(line, "\\", "\\e", 0);
	g_string_replace(line, "-", "\\-", 0);
	g_string_replace(line, "'", "\\(aq", 0);
	g_string_replace(line, "`", "\\(ga", 0);
	printf("%s\n\\&%s\n", request, line->str);
}

static void print_command(const struct command *command)
{
	g_autofree char *synopsis = help_synopsis(command);
	g_auto(GStrv) paragraphs = g_strsplit(command->description, "\n", 0);

	print_text(".SS", synopsis);
	for (char **paragraph = paragraphs; *paragraph; paragraph++)
		print_text(".PP", *paragraph);
	for (const struct flag *const *flag = command->flags; *flag; flag++) {
		g_autofree char *label = help_flag_label(*flag);

		if (*flag == &flag_help)
			continue;
		print_text(".TP\n.B", label);
		print_text(".", (*flag)->help);
	}
	print_text(".PP\n.RS 4\n.EX", command->example);
	puts(".EE\n.RE");
}

static int manual(const struct call *call, GError **error)
{
	fputs(opening, stdout);
	for (const struct command *const *command = commands; *command; command++)
		if (!(*command)->is_hidden)
			print_command(*command);
	fputs(closing, stdout);
	return 0;
}

const struct command command_manual = {
	.name = "manual",
	.description = "Prints the man page.",
	.example = "ibemu manual | man -l -",
	.flags = FLAGS(&flag_help),
	.is_hidden = true,
	.run = manual,
};
