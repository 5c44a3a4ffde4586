#include "control/cli/command.h"

#include "topo/names.h"

const struct command *const commands[] = {
	&command_up,
	&command_down,
	&command_list,
	&command_logs,
	&command_run,
	&command_exec,
	&command_shell,
	&command_mpirun,
	&command_mpirun_agent,
	&command_status,
	&command_trace,
	&command_routes,
	&command_counters,
	&command_qps,
	&command_queues,
	&command_top,
	&command_why,
	&command_pause,
	&command_step,
	&command_break,
	&command_resume,
	&command_capture,
	&command_wireshark,
	&command_traffic,
	&command_link_down,
	&command_link_up,
	&command_link_set,
	&command_link_flap,
	&command_node_kill,
	&command_node_start,
	&command_fault,
	&command_inject,
	&command_patch_list,
	&command_patch_connect,
	&command_patch_disconnect,
	&command_patch_swap,
	&command_patch_mirror,
	&command_patch_unmirror,
	&command_patch_save,
	&command_patch_load,
	&command_apply,
	&command_audit,
	&command_events,
	&command_serve,
	&command_web,
	&command_sm_start,
	&command_sm_stop,
	&command_vm_start,
	&command_vm_exec,
	&command_vm_stop,
	&command_vm_attach,
	&command_guest_agent,
	&command_guest_service,
	&command_topo_check,
	&command_topo_diff,
	&command_topo_convert,
	&command_topo_draw,
	&command_topo_cables,
	&command_sim,
	&command_doctor,
	&command_help,
	&command_completion,
	&command_complete,
	&command_manual,
	NULL,
};

const struct flag flag_name = {
	.name = "name",
	.type = FLAG_TEXT,
	.value_name = "NAME",
	.help = "Which fabric (default: $IBEMU_FABRIC, else 'default')",
};

const struct flag flag_sl = {
	.name = "sl",
	.type = FLAG_INTEGER,
	.value_name = "N",
	.help = "The service level (default: the partition's, or 0)",
	.key = "sl",
	.max = 15,
};

const struct flag flag_partition = {
	.name = "partition",
	.type = FLAG_TEXT,
	.value_name = "NAME|PKEY",
	.help = "The partition to send in (default: the default one)",
	.key = "partition",
};

const struct flag flag_json = { .name = "json", .help = "Print JSON" };
const struct flag flag_help = { .name = "help", .letter = 'h', .help = "Show this help" };

char **command_choices(const char *group)
{
	GPtrArray *choices = g_ptr_array_new();

	for (const struct command *const *command = commands; *command; command++) {
		g_auto(GStrv) words = g_strsplit((*command)->name, " ", 2);
		const char *word = !group			  ? words[0]
				   : g_str_equal(group, words[0]) ? words[1]
								  : NULL;

		if (word && !(*command)->is_hidden &&
		    !g_ptr_array_find_with_equal_func(choices, word, g_str_equal, NULL))
			g_ptr_array_add(choices, g_strdup(word));
	}
	g_ptr_array_add(choices, NULL);
	return (char **)g_ptr_array_free(choices, false);
}

bool command_is_group(const char *word)
{
	g_auto(GStrv) choices = command_choices(word);

	return choices[0] != NULL;
}

static void bring_word_forward(char **words)
{
	size_t at = 0;

	while (words[at] && words[at][0] == '-')
		at += g_str_equal(words[at], "--name") && words[at + 1] ? 2 : 1;
	if (words[at]) {
		char *name = words[at];

		memmove(words + 1, words, at * sizeof(*words));
		words[0] = name;
	}
}

void command_bring_forward(char **words)
{
	bring_word_forward(words);
	if (words[0] && command_is_group(words[0]))
		bring_word_forward(words + 1);
}

/* What other tools call our commands. By spelling alone, "stop" would lead to "top". */
static const char *our_word_for(const char *word)
{
	static const struct {
		const char *theirs, *ours;
	} synonyms[] = {
		{ "start", "up" },
		{ "stop", "down" },
		{ "ls", "list" },
		{ "version", "--version" },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(synonyms); i++)
		if (!g_strcmp0(word, synonyms[i].theirs))
			return synonyms[i].ours;
	return NULL;
}

static void explain_unknown(const char *group, const char *word, GError **error)
{
	g_auto(GStrv) choices = command_choices(group);
	g_autofree char *list = g_strjoinv(", ", choices);
	const char *nearest = group ? NULL : our_word_for(word);

	if (word && !nearest)
		nearest = topo_nearest_name(word, (const char *const *)choices);
	if (group && nearest)
		error_input(error, "no command '%s %s'; did you mean '%s %s'?", group, word, group,
			    nearest);
	else if (group)
		error_input(error, "%s needs one of: %s", group, list);
	else if (nearest)
		error_input(error, "no command '%s'; did you mean '%s'?", word, nearest);
	else
		error_input(error, "no command '%s'; `ibemu help` lists them", word);
}

const struct command *command_find(char *const *words, GError **error)
{
	bool in_group = command_is_group(words[0]);
	g_autofree char *name = g_strjoin(" ", words[0], in_group ? words[1] : NULL, NULL);

	for (const struct command *const *command = commands; *command; command++)
		/* The two words of a name may not come as one. */
		if (g_str_equal(name, (*command)->name) && !strchr(words[0], ' '))
			return *command;
	explain_unknown(in_group ? words[0] : NULL, words[in_group], error);
	return NULL;
}
