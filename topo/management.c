/* Where managers run, who is in which partition, and the interfaces that follow from that. */
#include "topo/management.h"

#include <string.h>

#include "topo/draft.h"
#include "topo/input.h"
#include "topo/lookup.h"
#include "topo/names.h"
#include "topo/number.h"
#include "topo/range.h"
#include "topo/read/yaml_words.h"

uint32_t topo_find_cabled_host(const struct topo *topo, const char *name, GError **error)
{
	uint32_t host = topo_find_host(topo, name, error);
	struct topo_end end;

	return host != TOPO_NONE && topo_find_port(topo, topo->hosts[host].name, &end, error)
		       ? host
		       : TOPO_NONE;
}

static bool add_standby(struct topo *topo, const char *name, unsigned priority, GError **error)
{
	struct topo_standby standby = { topo_find_cabled_host(topo, name, error), priority };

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
	topo->sm.host = topo_find_cabled_host(topo, name, error);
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

static bool admit_guid(const struct topo_mention *member, const char *text, GError **error)
{
	uint64_t guid;

	if (!topo_parse_guid(text + strspn(text, " "), &guid, error))
		return false;
	topo_partition_admit_port(member->partition, guid, member->membership);
	return true;
}

bool topo_check_member_count(unsigned count, GError **error)
{
	return count <= TOPO_MAX_TOTAL_PORTS ||
	       topo_fail(error,
			 "more than %d members in all lists; shorten the ranges, or use 'all'",
			 TOPO_MAX_TOTAL_PORTS);
}

static bool admit(struct topo *topo, const struct topo_mention *member, GError **error)
{
	for (enum topo_audience audience = 0; audience < TOPO_AUDIENCE_COUNT; audience++) {
		if (topo_same_name(member->name, topo_yaml_audiences[audience])) {
			topo_partition_admit(member->partition, audience, member->membership);
			return true;
		}
	}
	if (!g_ascii_strncasecmp(member->name, TOPO_YAML_ANY_PORT, strlen(TOPO_YAML_ANY_PORT)))
		return admit_guid(member, member->name + strlen(TOPO_YAML_ANY_PORT), error);

	g_autoptr(GArray) ends = topo_find_ports(topo, member->name, error);

	for (unsigned i = 0; ends && i < ends->len; i++)
		topo_partition_admit_port(
			member->partition,
			topo_port_at(topo, g_array_index(ends, struct topo_end, i))->guid,
			member->membership);
	return ends != NULL;
}

static bool add_network_manager(const struct topo *topo, const struct topo_mention *mention,
				bool is_standby, GError **error)
{
	struct topo_standby manager = { topo_find_cabled_host(topo, mention->name, error),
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

bool topo_resolve_mentions(struct topo_builder *builder, GError **error)
{
	for (unsigned i = 0, ports = 0; i < builder->members->len; i++) {
		const struct topo_mention *member =
			&g_array_index(builder->members, struct topo_mention, i);
		unsigned earlier = member->partition->rule_count;
		bool admitted = admit(builder->topo, member, error);

		ports += member->partition->rule_count - earlier;
		if (!admitted || !topo_check_member_count(ports, error))
			return topo_fail_at(error, member->place.file, member->place.line);
	}
	for (unsigned i = 0; i < builder->standbys->len; i++) {
		const struct topo_mention *standby =
			&g_array_index(builder->standbys, struct topo_mention, i);

		if (!add_standby(builder->topo, standby->name, standby->priority, error))
			return topo_fail_at(error, standby->place.file, standby->place.line);
	}
	return resolve_network_managers(builder->topo, builder->network_masters, false, error) &&
	       resolve_network_managers(builder->topo, builder->network_standbys, true, error);
}

/* Named as Linux names them: ib0.8010 for the P_Key 0x10 on ib0. */
static void add_child(struct topo_host *host, unsigned rail, const struct topo_partition *partition,
		      unsigned ip_subnet)
{
	unsigned index = host->interface_count + host->child_count++;

	host->interfaces = g_renew(struct topo_interface, host->interfaces, index + 1);

	struct topo_interface *child = &host->interfaces[index];

	*child = host->interfaces[rail];
	child->partition = partition;
	child->ip_subnet = ip_subnet;
	g_snprintf(child->name, sizeof(child->name), "ib%u.%04x", rail, 0x8000 | partition->pkey);
}

/* Each partition has `stride` IP subnets. */
static bool add_children(struct topo *topo, struct topo_host *host, unsigned rail, unsigned stride,
			 GError **error)
{
	const GPtrArray *partitions = topo->sm.policy.partitions;
	uint64_t guid = topo_port_at(topo, host->interfaces[rail].end)->guid;
	unsigned memberships = 1, ip_subnet = host->interfaces[rail].ip_subnet;

	for (unsigned i = 1; i < topo_partition_count(&topo->sm.policy); i++) {
		const struct topo_partition *partition = partitions->pdata[i];
		bool is_member = topo_membership_of(partition, guid, TOPO_ALL_ADAPTERS, false);

		memberships += is_member;
		ip_subnet += partition->has_ipoib ? stride : 0;
		if (!is_member || !partition->has_ipoib)
			continue;
		add_child(host, rail, partition, ip_subnet);
		topo->ip_subnet_count = MAX(topo->ip_subnet_count, ip_subnet + 1);
	}
	return memberships <= TOPO_MAX_PORT_PARTITIONS ||
	       topo_fail(error,
			 "%s is in %u partitions, but a port holds %d P_Keys; take it out of some",
			 host->name, memberships, TOPO_MAX_PORT_PARTITIONS);
}

/* Ethernet has no partitions. */
bool topo_list_children(struct topo *topo, GError **error)
{
	unsigned stride = topo_plan_ip_subnets(topo);

	topo->ip_subnet_count = stride;
	for (struct topo_host *host = topo->hosts; host < topo->hosts + topo->host_count; host++) {
		host->child_count = 0;
		for (unsigned rail = 0; rail < host->interface_count; rail++)
			if (!host->interfaces[rail].station &&
			    !add_children(topo, host, rail, stride, error))
				return false;
	}
	topo_assign_addresses(topo);
	return true;
}

bool topo_read_partitions(struct topo_policy *policy, const char *path, GError **error)
{
	g_autofree char *shown = topo_printable(path);
	g_autofree char *text = topo_read_input(path, error);

	return text ? topo_policy_read_conf(policy, text, shown, error)
		    : topo_fail_at(error, shown, 0);
}

bool topo_use_partitions(struct topo *topo, const char *path, GError **error)
{
	return topo_read_partitions(&topo->sm.policy, path, error) &&
	       topo_list_children(topo, error);
}
