#include "control/sim/script.h"

#include "control/api/member.h"
#include "control/api/quantity.h"
#include "control/assembly/cable_rate.h"
#include "topo/lookup.h"

#define PERIOD_MAX_S 3600

static void clear_change(void *change)
{
	g_free(((struct sim_change *)change)->words);
	cable_fault_clear(&((struct sim_change *)change)->fault);
}

GArray *sim_script_new(void)
{
	GArray *script = g_array_new(false, false, sizeof(struct sim_change));

	g_array_set_clear_func(script, clear_change);
	return script;
}

static bool read_kind(struct sim_change *change, const json_t *request, GError **error)
{
	static const char *const calls[] = {
		[SIM_LINK_DOWN] = "link-down",	   [SIM_LINK_UP] = "link-up",
		[SIM_NODE_KILL] = "node-kill",	   [SIM_FAULT_ADD] = "fault-add",
		[SIM_FAULT_CLEAR] = "fault-clear", [SIM_LINK_SET] = "link-set",
		[SIM_LINK_FLAP] = "link-flap",	   [SIM_NODE_START] = "node-start",
	};
	const char *call = member_optional_text(request, "call");

	for (change->kind = 0; change->kind < G_N_ELEMENTS(calls); change->kind++)
		if (!g_strcmp0(call, calls[change->kind]))
			return true;
	return error_input(error, "that changes nothing; the report lists the faults");
}

/* A host's name means all of its adapters. */
static bool read_node(struct sim_change *change, const struct topo *topo, const char *name,
		      GError **error)
{
	change->node = topo_find_node(topo, name, error);
	if (change->node == TOPO_NONE)
		return false;
	change->host = strchr(name, '/') ? TOPO_NONE : topo->nodes[change->node].host;
	return true;
}

static bool read_cable(struct sim_change *change, const struct topo *topo, const char *name,
		       GError **error)
{
	struct topo_end *ends = change->fault.ends;

	if (!topo_find_port(topo, name, &ends[0], error) || !cable_find_peer(topo, ends, error))
		return false;
	change->cable = topo_port_at(topo, ends[0])->cable;
	return true;
}

static unsigned count_faults(const GArray *script)
{
	unsigned count = 0;

	for (unsigned i = 0; i < script->len; i++)
		count += g_array_index(script, struct sim_change, i).kind == SIM_FAULT_ADD;
	return count;
}

/* Ports get their LIDs only when the fabric comes up. */
static bool check_name(void *topo, const char *name, GArray *lids, GError **error)
{
	g_autoptr(GArray) ends = topo_find_ports(topo, name, error);

	g_array_append_vals(lids, &(uint32_t){ 0 }, 1);
	return ends != NULL;
}

static bool read_period(const json_t *request, const char *key, ps_t *period_ps, GError **error)
{
	const json_t *value = json_object_get(request, key);
	double seconds = value ? json_number_value(value) : 1;

	*period_ps = quantity_seconds_to_ps(MIN(seconds, PERIOD_MAX_S));
	return (*period_ps >= PS_PER_US && seconds <= PERIOD_MAX_S) ||
	       error_input(error, "a link stays up or down for a time from 1us to 1h");
}

static bool read_details(struct sim_change *change, const struct topo *topo, const json_t *request,
			 GError **error)
{
	const struct lid_names names = { .resolve = check_name, .context = (void *)topo };

	switch (change->kind) {
	case SIM_LINK_SET:
		return cable_read_lower_rate(request, topo, change->fault.ends[0], &change->link,
					     error);
	case SIM_LINK_FLAP:
		change->flap.count = (uint64_t)member_integer(request, "count");
		return read_period(request, "down_s", &change->flap.down_ps, error) &&
		       read_period(request, "up_s", &change->flap.up_ps, error);
	case SIM_FAULT_ADD:
		return cable_fault_read(&change->fault, request, error) &&
		       cable_fault_check(&change->fault, topo, error) &&
		       cable_fault_resolve(&change->fault, &names, error);
	case SIM_FAULT_CLEAR:
		change->fault.id = (unsigned)member_integer(request, "id");
		return true;
	default:
		return true;
	}
}

bool sim_script_add(GArray *script, const struct topo *topo, ps_t at_ps, const json_t *request,
		    const char *words, GError **error)
{
	struct sim_change change = { .at_ps = at_ps, .cable = TOPO_NONE };
	const char *port = member_optional_text(request, "port");
	const char *node = member_optional_text(request, "node");
	unsigned place = script->len;

	change.fault.id = count_faults(script) + 1;
	if (!read_kind(&change, request, error) ||
	    (node && !read_node(&change, topo, node, error)) ||
	    (port && !read_cable(&change, topo, port, error)) ||
	    !read_details(&change, topo, request, error)) {
		clear_change(&change);
		return false;
	}
	change.words = g_strdup(words);
	while (place && g_array_index(script, struct sim_change, place - 1).at_ps > at_ps)
		place--;
	g_array_insert_val(script, place, change);
	return true;
}
