#include "control/cli/client.h"

#include <stdlib.h>

#include "control/cli/display.h"

const char *client_chosen_name(const struct call *call)
{
	const char *variable = getenv("IBEMU_FABRIC");

	if (call_has(call, &flag_name))
		return call_text(call, &flag_name);
	return variable && *variable ? variable : NULL;
}

const char *client_fabric_name(const struct call *call)
{
	const char *chosen = client_chosen_name(call);

	return chosen ? chosen : "default";
}

struct channel *client_connect_to(const char *name, GError **error)
{
	g_autoptr(state_dir_t) dir = state_dir_open(name, error);

	return dir ? state_dir_connect(dir, error) : NULL;
}

static char *running_fabrics(void)
{
	g_auto(GStrv) names = state_dir_names(NULL);
	GString *list = g_string_new(NULL);

	for (char **name = names; name && *name; name++) {
		g_autoptr(channel_t) channel = client_connect_to(*name, NULL);

		if (channel)
			g_string_append_printf(list, "%s%s", list->len ? ", " : "", *name);
	}
	return g_string_free(list, FALSE);
}

struct channel *client_connect(const struct call *call, GError **error)
{
	g_autoptr(GError) failure = NULL;
	struct channel *channel = client_connect_to(client_fabric_name(call), &failure);
	g_autofree char *others = channel ? NULL : running_fabrics();

	if (others && *others && failure->code == IBEMU_ERROR_FAILED)
		error_failed(error, "%s, or choose with --name among: %s", failure->message,
			     others);
	else if (failure)
		g_propagate_error(error, g_steal_pointer(&failure));
	return channel;
}

json_t *client_ask(struct channel *channel, const char *name, GError **error)
{
	return channel_call(channel, json_pack("{s:s}", "call", name), CLIENT_TIMEOUT_MS, error);
}

json_t *client_call(const struct call *call, json_t *request, int timeout_ms, GError **error)
{
	g_autoptr(channel_t) channel = client_connect(call, error);

	if (channel)
		return channel_call(channel, request, timeout_ms, error);
	json_decref(request);
	return NULL;
}

void client_add_operand(json_t *request, const char *key, const struct call *call, unsigned index)
{
	if (index < call->operand_count)
		json_object_set_new(request, key, channel_text(call->operands[index]));
}

json_t *client_request(const struct call *call, const char *name, const char *const *keys)
{
	json_t *request = call_request(call, name);

	for (unsigned i = 0; keys && keys[i]; i++)
		client_add_operand(request, keys[i], call, i);
	return request;
}

void client_note_pause(const json_t *result)
{
	if (member_is_true(result, "paused"))
		display_notice("the fabric is paused, so no packet moves until `ibemu resume`");
}

void client_report(const struct call *call, const json_t *report,
		   void (*show)(const json_t *report))
{
	const json_t *name;
	size_t i;

	json_array_foreach(json_object_get(report, "silent"), i, name)
		display_notice("the process of %s has died or does not answer, and is left out",
			       json_string_value(name));
	if (call_has(call, &flag_json)) {
		display_json(stdout, report);
		return;
	}
	client_note_pause(report);
	show(report);
}

int client_show(const struct call *call, json_t *request, void (*show)(const json_t *report),
		GError **error)
{
	g_autoptr(json_t) report = client_call(call, request, CLIENT_TIMEOUT_MS, error);

	if (report)
		client_report(call, report, show);
	return exit_status(report);
}
