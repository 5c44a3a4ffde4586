#include "control/cli/help.h"

#include <string.h>

#include "control/cli/call.h"

enum {
	LINE_WIDTH = 80,
	COMMAND_WIDTH = 16,
	FLAG_WIDTH = 22
};

/* The cursor is at column `indent`, where further lines start too. */
static void print_wrapped(const char *text, size_t indent)
{
	g_auto(GStrv) words = g_strsplit(text, " ", 0);
	size_t column = indent;

	for (char **word = words; *word; word++) {
		if (column > indent && column + 1 + strlen(*word) > LINE_WIDTH) {
			printf("\n%*s", (int)indent, "");
			column = indent;
		}
		column += printf("%s%s", column > indent ? " " : "", *word);
	}
	putchar('\n');
}

char *help_synopsis(const struct command *command)
{
	/* Every command has --help. */
	return g_strchomp(g_strdup_printf("ibemu %s %s%s", command->name,
					  command->flags[1] ? "[FLAGS] " : "",
					  command->operands ? command->operands : ""));
}

char *help_flag_label(const struct flag *flag)
{
	GString *label = g_string_new(NULL);

	if (flag->letter)
		g_string_append_printf(label, "-%c, ", flag->letter);
	g_string_append_printf(label, "--%s", flag->name);
	if (flag->value_name)
		g_string_append_printf(label, " %s", flag->value_name);
	return g_string_free(label, FALSE);
}

static void print_flag(const struct flag *flag)
{
	g_autofree char *label = help_flag_label(flag);

	print_wrapped(flag->help, printf("  %-*s ", FLAG_WIDTH, label));
}

void help_print_command(const struct command *command)
{
	g_autofree char *synopsis = help_synopsis(command);
	g_auto(GStrv) paragraphs = g_strsplit(command->description, "\n", 0);
	g_auto(GStrv) examples = g_strsplit(command->example, "\n", 0);

	printf("usage: %s\n", synopsis);
	for (char **paragraph = paragraphs; *paragraph; paragraph++) {
		putchar('\n');
		print_wrapped(*paragraph, 0);
	}
	puts("\nFlags:");
	for (const struct flag *const *flag = command->flags; *flag; flag++)
		print_flag(*flag);
	puts("\nExample:");
	for (char **example = examples; *example; example++)
		printf("  %s\n", *example);
}

static void print_summaries(FILE *out, const char *prefix)
{
	for (const struct command *const *command = commands; *command; command++)
		if (!(*command)->is_hidden && g_str_has_prefix((*command)->name, prefix))
			fprintf(out, "  %-*s %s\n", COMMAND_WIDTH, (*command)->name,
				(*command)->summary);
}

void help_print_group(const char *group)
{
	g_autofree char *prefix = g_strconcat(group, " ", NULL);

	printf("usage: ibemu %s COMMAND [FLAGS] [OPERANDS]\n\nCommands:\n", group);
	print_summaries(stdout, prefix);
	printf("\n`ibemu %s COMMAND --help` explains a command.\n", group);
}

void help_print_overview(FILE *out)
{
	fputs("usage: ibemu COMMAND [FLAGS] [OPERANDS]\n"
	      "       ibemu --version\n\n"
	      "Emulates an InfiniBand fabric, and runs real programs on its hosts.\n\n"
	      "Commands:\n",
	      out);
	print_summaries(out, "");
	fputs("\nExample:\n"
	      "  ibemu up\n"
	      "  ibemu exec h1 -- ping -c 3 h16\n"
	      "  ibemu down\n\n"
	      "`ibemu COMMAND --help` explains a command.\n",
	      out);
}

static int help(const struct call *call, GError **error)
{
	const struct command *command;

	if (!call->operand_count) {
		help_print_overview(stdout);
		return 0;
	}
	if (call->operand_count == 1 && command_is_group(call->operands[0])) {
		help_print_group(call->operands[0]);
		return 0;
	}
	command = command_find(call->operands, error);
	if (command)
		help_print_command(command);
	return exit_status(command);
}

const struct command command_help = {
	.name = "help",
	.operands = "[COMMAND]",
	.summary = "Explain a command",
	.description = "Lists the commands, or explains one.",
	.example = "ibemu help capture",
	.flags = FLAGS(&flag_help),
	.max_operands = 2,
	.operand_type = OPERAND_COMMAND,
	.run = help,
};
