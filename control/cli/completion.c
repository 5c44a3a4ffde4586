/* Bash completion. The script asks the program, which knows the table and the running fabric. */
#include <string.h>

#include "control/cli/client.h"
#include "control/cli/display.h"

/* A prompt must not hang with its fabric. */
enum {
	COMPLETE_TIMEOUT_MS = 1000
};

static const char script[] =
	"# Bash completion for ibemu. Where it offers nothing, bash offers file names.\n"
	"_ibemu() {\n"
	"\tmapfile -t COMPREPLY < <(\"$1\" complete -- \"${COMP_WORDS[@]:1:COMP_CWORD}\" "
	"2>/dev/null)\n"
	"}\n"
	"complete -o default -F _ibemu ibemu\n";

static void offer(const char *typed, const char *word)
{
	if (g_str_has_prefix(word, typed))
		display_line("%s", word);
}

static void offer_all(const char *typed, const char *const *words)
{
	for (; words && *words; words++)
		offer(typed, *words);
}

static void offer_commands(const char *typed, const char *group)
{
	g_auto(GStrv) choices = command_choices(group);

	offer_all(typed, (const char *const *)choices);
}

static void offer_flags(const char *typed, const struct command *command)
{
	for (const struct flag *const *flag = command->flags; *flag; flag++) {
		g_autofree char *word = g_strconcat("--", (*flag)->name, NULL);

		offer(typed, word);
	}
}

static void offer_values(const char *typed, const struct flag *flag)
{
	g_auto(GStrv) fabrics = flag == &flag_name ? state_dir_names(NULL) : NULL;

	offer_all(typed, fabrics ? (const char *const *)fabrics : flag->words);
}

/* `type` is "switch", "host" or NULL for both. */
static void offer_nodes(const char *typed, const struct call *call, const char *type)
{
	g_autoptr(json_t) status =
		client_call(call, json_pack("{s:s}", "call", "status"), COMPLETE_TIMEOUT_MS, NULL);
	const json_t *node;
	size_t i;

	json_array_foreach(json_object_get(status, "nodes"), i, node)
		if (!type || g_str_equal(member_text(node, "type"), type))
			offer(typed, member_text(node, "name"));
}

static void offer_operands(const char *typed, const struct call *call)
{
	enum operand_type type = call->command->operand_type;

	if (!call->operand_count)
		offer_all(typed, call->command->operand_words);
	if (type == OPERAND_COMMAND)
		offer_commands(typed, call->operands[0]);
	else if (type == OPERAND_NODE)
		offer_nodes(typed, call, NULL);
	else if (type == OPERAND_SWITCH || type == OPERAND_HOST)
		offer_nodes(typed, call, type == OPERAND_HOST ? "host" : "switch");
}

/* `words` lie between the command's name and what is being typed. */
static void offer_arguments(const char *typed, const struct command *command, char **words)
{
	unsigned count = g_strv_length(words);
	const struct flag *flag = count ? call_find_flag(command, words[count - 1]) : NULL;
	struct call so_far;

	if (g_strv_contains((const char *const *)words, "--"))
		return;
	/* An unfinished line need not parse; what it does give is enough. */
	call_parse(&so_far, command, words, NULL);
	if (flag && flag->type != FLAG_SWITCH)
		offer_values(typed, flag);
	else if (typed[0] == '-')
		offer_flags(typed, command);
	else if (so_far.operand_count < command->max_operands)
		offer_operands(typed, &so_far);
	call_clear(&so_far);
}

static int complete(const struct call *call, GError **error)
{
	g_auto(GStrv) words = g_strdupv(call->operands);
	g_autofree char *typed = g_steal_pointer(&words[call->operand_count - 1]);

	command_bring_forward(words);

	const struct command *command = words[0] ? command_find(words, NULL) : NULL;

	if (command)
		offer_arguments(typed, command, command_arguments(command, words));
	else if (words[0] && g_str_equal(words[0], "--name") && !words[1])
		offer_values(typed, &flag_name);
	else if (words[0] && words[0][0] == '-')
		offer_commands(typed, NULL);
	else if (!words[0] || !words[1] || words[1][0] == '-')
		offer_commands(typed, words[0]);
	return 0;
}

static int completion(const struct call *call, GError **error)
{
	fputs(script, stdout);
	return 0;
}

const struct command command_complete = {
	.name = "complete",
	.operands = "-- WORD...",
	.description = "Prints the ways to complete the last word of a command line.",
	.example = "ibemu complete -- trace h1",
	.flags = FLAGS(&flag_help),
	.min_operands = 1,
	.max_operands = UINT_MAX,
	.is_hidden = true,
	.run = complete,
};

const struct command command_completion = {
	.name = "completion",
	.summary = "Print the script for bash completion",
	.description = "Prints a script with which bash completes commands, flags, and the names "
		       "of fabrics and nodes.",
	.example = "source <(ibemu completion)",
	.flags = FLAGS(&flag_help),
	.run = completion,
};
