#include "control/cli/sim_changes.h"

#include "control/api/quantity.h"
#include "control/cli/changes.h"
#include "control/cli/fault.h"
#include "topo/error.h"

#define LATEST_S 3600

static json_t *make_request(const struct call *call, GError **error)
{
	if (call_has(call, &flag_help) || call_has(call, &flag_name)) {
		error_input(error, "--help and --name mean nothing here");
		return NULL;
	}
	if (call->command == &command_fault)
		return fault_request(call, error);
	return changes_request(call, g_str_has_prefix(call->command->name, "node") ? WORDS("node")
										   : WORDS("port"));
}

/* With the parser of the live command. */
static json_t *parse_command(char **words, GError **error)
{
	if (!g_strv_contains(WORDS("link", "node", "fault"), words[0])) {
		topo_fail_unknown(error, "command", words[0], WORDS("link", "node", "fault"));
		return NULL;
	}

	const struct command *command = command_find(words, error);
	json_t *request = NULL;
	struct call call;

	if (!command)
		return NULL;
	if (call_parse(&call, command, command_arguments(command, words), error))
		request = make_request(&call, error);
	call_clear(&call);
	return request;
}

/* A bare number would be seconds, which is hardly ever meant in a run of microseconds. */
static bool parse_time(const char *text, ps_t *at_ps, GError **error)
{
	double seconds;

	if (!quantity_parse_duration(text, &seconds) || seconds > LATEST_S ||
	    (seconds > 0 && !g_ascii_isalpha(text[strlen(text) - 1])))
		return error_input(
			error, "'%s' is no time; start with one from 0 to 1h, such as 10us", text);
	*at_ps = quantity_seconds_to_ps(seconds);
	return true;
}

static bool add_line(GArray *script, const char *line, const struct topo *topo, GError **error)
{
	g_auto(GStrv) words = NULL;
	ps_t at_ps = 0;

	if (!g_shell_parse_argv(line, NULL, &words, NULL) || !words[1])
		return error_input(
			error,
			"expected a time and a command in one pair of quotes, as in '10us link down leaf1:3'");
	if (!parse_time(words[0], &at_ps, error))
		return false;

	g_autoptr(json_t) request = parse_command(words + 1, error);
	g_autofree char *command = g_strjoinv(" ", words + 1);

	return request && sim_script_add(script, topo, at_ps, request, command, error);
}

GArray *sim_changes_parse(const char *const *lines, const struct topo *topo, GError **error)
{
	g_autoptr(GArray) script = sim_script_new();

	for (; *lines; lines++)
		if (!add_line(script, *lines, topo, error)) {
			g_prefix_error(error, "--at '%s': ", *lines);
			return NULL;
		}
	return g_steal_pointer(&script);
}
