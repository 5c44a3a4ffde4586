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
	&command_capture,
	&command_traffic,
	&command_fault,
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
	.help = "The service level (default: 0)",
	.key = "sl",
	.max = 15,
};

const struct flag flag_json = { .name = "json", .help = "Print JSON" };
const struct flag flag_help = { .name = "help", .letter = 'h', .help = "Show this help" };

const struct command *command_find(const char *name, GError **error)
{
	const char *names[G_N_ELEMENTS(commands)] = { NULL };
	const char *nearest;
	size_t count = 0;

	for (const struct command *const *command = commands; *command; command++) {
		if (g_str_equal(name, (*command)->name))
			return *command;
		if (!(*command)->is_hidden)
			names[count++] = (*command)->name;
	}
	nearest = topo_nearest_name(name, names);
	if (nearest)
		error_input(error, "no command '%s'; did you mean '%s'?", name, nearest);
	else
		error_input(error, "no command '%s'; `ibemu help` lists them", name);
	return NULL;
}
