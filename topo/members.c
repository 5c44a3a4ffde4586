/* Who is in which partition: by the names that a topology lists, or by a partitions.conf. */
#include <string.h>

#include "topo/draft.h"
#include "topo/input.h"
#include "topo/lookup.h"
#include "topo/management.h"
#include "topo/names.h"
#include "topo/number.h"
#include "topo/read/yaml_words.h"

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

bool topo_resolve_members(struct topo_builder *builder, GError **error)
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
