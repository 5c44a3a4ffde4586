/* Checks on the arguments of calls, which may come from any program. */
#include <inttypes.h>

#include "control/assembly/cable_fault.h"
#include "control/supervisor/calls.h"
#include "control/supervisor/ports.h"
#include "topo/lookup.h"

enum {
	SECONDS_MAX = 30 * 24 * 60 * 60
};

bool api_integer(const struct api_call *call, const char *key, uint64_t min, uint64_t max,
		 uint64_t *value, GError **error)
{
	const json_t *given = json_object_get(call->request, key);
	json_int_t number = json_integer_value(given);

	if (!api_has(call, key))
		return true;
	if (!json_is_integer(given) || number < 0 || (uint64_t)number < min ||
	    (uint64_t)number > max)
		return error_input(error, "%s must be a whole number from %" PRIu64 " to %" PRIu64,
				   key, min, max);
	*value = (uint64_t)number;
	return true;
}

bool api_seconds(const struct api_call *call, const char *key, ps_t *value, GError **error)
{
	double seconds = member_real(call->request, key);

	if (!api_has(call, key))
		return true;
	if (seconds < 1e-9 || seconds > SECONDS_MAX)
		return error_input(error, "a duration must be more than 0, and at most 30 days");
	*value = (ps_t)(seconds * (double)PS_PER_S);
	return true;
}

const char *api_text(const struct api_call *call, const char *key, GError **error)
{
	const char *text = api_optional_text(call, key);

	if (!text)
		error_input(error, "the call needs \"%s\", as a string", key);
	return text;
}

char *api_node_name(const struct api_call *call, const char *key, GError **error)
{
	const char *name = api_text(call, key, error);

	return name ? ports_name_lid(call->fabric, name, error) : NULL;
}

bool api_host(const struct api_call *call, const char *key, uint32_t *host, GError **error)
{
	g_autofree char *name = api_node_name(call, key, error);

	if (!name)
		return false;
	/* A LID gives the name of a port, which stands for its host. */
	name[strcspn(name, ":")] = '\0';
	*host = topo_find_host(call->fabric->topo, name, error);
	return *host != TOPO_NONE;
}

bool api_port(const struct api_call *call, const char *key, struct topo_end *end, GError **error)
{
	g_autofree char *name = api_node_name(call, key, error);

	return name && topo_find_port(call->fabric->topo, name, end, error);
}

bool api_cable(const struct api_call *call, const char *key, struct topo_end ends[2],
	       GError **error)
{
	return api_port(call, key, &ends[0], error) &&
	       cable_find_peer(call->fabric->topo, ends, error);
}

GArray *api_ports(const struct api_call *call, const char *key, GError **error)
{
	g_autofree char *name = api_node_name(call, key, error);

	return name ? topo_find_ports(call->fabric->topo, name, error) : NULL;
}
