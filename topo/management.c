/* Where subnet managers run, as a topology or a command line names their hosts. */
#include "topo/management.h"

#include <string.h>

#include "topo/draft.h"
#include "topo/lookup.h"
#include "topo/number.h"
#include "topo/range.h"

static uint32_t find_cabled_host(const struct topo *topo, const char *name, GError **error)
{
	uint32_t host = topo_find_host(topo, name, error);
	struct topo_end end;

	return host != TOPO_NONE && topo_find_port(topo, topo->hosts[host].name, &end, error)
		       ? host
		       : TOPO_NONE;
}

static bool add_standby(struct topo *topo, const char *name, unsigned priority, GError **error)
{
	struct topo_standby standby = { find_cabled_host(topo, name, error), priority };

	if (standby.host != TOPO_NONE)
		g_array_append_val(topo->sm.standbys, standby);
	return standby.host != TOPO_NONE;
}

/* Cuts ":PRIORITY" off `name`. */
static bool split_priority(char *name, unsigned *priority, GError **error)
{
	char *colon = strchr(name, ':');

	if (!colon)
		return true;
	*colon = '\0';
	return topo_parse_number(colon + 1, "a priority", 0, TOPO_MAX_PRIORITY, priority, error);
}

static bool is_in_network(const struct topo *topo, uint32_t host,
			  const struct topo_network *network)
{
	for (unsigned rail = 0; rail < topo->hosts[host].interface_count; rail++)
		if (topo_port_at(topo, topo->hosts[host].interfaces[rail].end)->network == network)
			return true;
	return false;
}

bool topo_use_master(struct topo *topo, const char *text, GError **error)
{
	g_autofree char *name = g_strdup(text);

	if (!split_priority(name, &topo->sm.priority, error))
		return false;
	topo->sm.host = find_cabled_host(topo, name, error);
	if (topo->sm.host == TOPO_NONE)
		return false;
	for (unsigned i = 0; i < topo->networks->len; i++) {
		struct topo_network *network = topo->networks->pdata[i];

		if (!is_in_network(topo, topo->sm.host, network))
			continue;
		network->sm.host = TOPO_NONE;
		if (strchr(text, ':'))
			network->sm.priority = TOPO_NONE;
	}
	return true;
}

void topo_use_routing(struct topo *topo, const char *routing)
{
	g_free(topo->sm.routing);
	topo->sm.routing = g_strdup(routing);
	for (unsigned i = 0; i < topo->networks->len; i++)
		g_clear_pointer(&((struct topo_network *)topo->networks->pdata[i])->sm.routing,
				g_free);
}

bool topo_use_standbys(struct topo *topo, const char *text, GError **error)
{
	g_autoptr(GPtrArray) names = topo_expand(text, error);

	g_array_set_size(topo->sm.standbys, 0);
	for (unsigned i = 0; i < topo->networks->len; i++)
		g_array_set_size(((struct topo_network *)topo->networks->pdata[i])->sm.standbys, 0);
	for (unsigned i = 0; names && i < names->len; i++) {
		unsigned priority = 0;

		if (!split_priority(names->pdata[i], &priority, error) ||
		    !add_standby(topo, names->pdata[i], priority, error))
			return false;
	}
	return names != NULL;
}

static bool add_network_manager(const struct topo *topo, const struct topo_mention *mention,
				bool is_standby, GError **error)
{
	struct topo_standby manager = { find_cabled_host(topo, mention->name, error),
					mention->priority };

	if (manager.host == TOPO_NONE)
		return false;
	if (is_standby)
		g_array_append_val(mention->network->sm.standbys, manager);
	else
		mention->network->sm.host = manager.host;
	return is_in_network(topo, manager.host, mention->network) ||
	       topo_fail(error, "%s has no port in %s, so it cannot manage it; choose another host",
			 mention->name, mention->network->name);
}

static bool resolve_network_managers(const struct topo *topo, const GArray *mentions,
				     bool are_standbys, GError **error)
{
	for (unsigned i = 0; i < mentions->len; i++) {
		const struct topo_mention *mention =
			&g_array_index(mentions, struct topo_mention, i);

		if (!add_network_manager(topo, mention, are_standbys, error))
			return topo_fail_at(error, mention->place.file, mention->place.line);
	}
	return true;
}

static bool resolve_master(struct topo_builder *builder, GError **error)
{
	struct topo *topo = builder->topo;

	if (!builder->sm_host)
		return true;
	topo->sm.host = find_cabled_host(topo, builder->sm_host, error);
	if (topo->sm.host == TOPO_NONE)
		return topo_fail_at(error, builder->sm_place.file, builder->sm_place.line);
	return true;
}

static bool resolve_standbys(struct topo_builder *builder, GError **error)
{
	for (unsigned i = 0; i < builder->standbys->len; i++) {
		const struct topo_mention *standby =
			&g_array_index(builder->standbys, struct topo_mention, i);

		if (!add_standby(builder->topo, standby->name, standby->priority, error))
			return topo_fail_at(error, standby->place.file, standby->place.line);
	}
	return true;
}

bool topo_resolve_managers(struct topo_builder *builder, GError **error)
{
	return resolve_master(builder, error) && resolve_standbys(builder, error) &&
	       resolve_network_managers(builder->topo, builder->network_masters, false, error) &&
	       resolve_network_managers(builder->topo, builder->network_standbys, true, error);
}
