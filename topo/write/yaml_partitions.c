/* The `partitions` section. Of the rules that cover a port the latest holds, so order is kept. */
#include <arpa/inet.h>
#include <inttypes.h>
#include <string.h>

#include "topo/lookup.h"
#include "topo/names.h"
#include "topo/number.h"
#include "topo/read/yaml_words.h"
#include "topo/write/fold.h"
#include "topo/write/yaml.h"

#define MADE_KEY_PREFIX "pkey-"

struct writer {
	GString *out;
	const struct topo *topo;
	GHashTable *ends; /* by port GUID, a struct topo_end for each that a name can stand for */
};

struct member {
	char *name;
	enum topo_membership membership;
	/* Twice the number of audiences before it, and odd for one of those. */
	unsigned stage;
};

static void index_ports(const struct writer *writer)
{
	for (uint32_t i = 0; i < writer->topo->cable_count; i++) {
		for (unsigned side = 0; side < 2; side++) {
			struct topo_end *end = &writer->topo->cables[i].ends[side];

			g_hash_table_insert(writer->ends,
					    (void *)&topo_port_at(writer->topo, *end)->guid, end);
		}
	}
}

static unsigned stage_of(const struct topo_partition *partition, unsigned order)
{
	unsigned stage = 0;

	for (enum topo_audience audience = 0; audience < TOPO_AUDIENCE_COUNT; audience++)
		if (partition->audiences[audience].order)
			stage += (partition->audiences[audience].order < order) +
				 (partition->audiences[audience].order <= order);
	return stage;
}

static bool covers_host(const struct topo *topo, const struct topo_partition *partition,
			const struct topo_rule *rule, const struct topo_host *host)
{
	for (unsigned i = 0; i < host->interface_count; i++) {
		const struct topo_rule *other = g_hash_table_lookup(
			partition->rules, &topo_port_at(topo, host->interfaces[i].end)->guid);

		if (!other || other->membership != rule->membership ||
		    stage_of(partition, other->order) != stage_of(partition, rule->order))
			return false;
	}
	return true;
}

/* NULL if the name of its host, which comes with the host's first port, covers the rule. */
static char *name_of_rule(const struct writer *writer, const struct topo_partition *partition,
			  const struct topo_rule *rule)
{
	const struct topo_end *end = g_hash_table_lookup(writer->ends, &rule->guid);
	const struct topo *topo = writer->topo;

	if (!end || topo_same_name(topo_owner_name(topo, end->node),
				   topo_yaml_audiences[TOPO_ALL_ADAPTERS]))
		return g_strdup_printf(TOPO_YAML_ANY_PORT "0x%016" PRIx64, rule->guid);

	const struct topo_node *node = &topo->nodes[end->node];
	const struct topo_host *host = node->host == TOPO_NONE ? NULL : &topo->hosts[node->host];

	if (host && covers_host(topo, partition, rule, host))
		return topo_end_equal(host->interfaces[0].end, *end) ? g_strdup(host->name) : NULL;
	if (node->type == TOPO_SWITCH || node->port_count == 1)
		return g_strdup(node->name);
	return g_strdup(topo_port_name(topo, *end).text);
}

/* The rules between two audiences are for different ports, so their order does not matter. */
static int compare_members(const void *a, const void *b)
{
	const struct member *x = a, *y = b;

	if (x->stage != y->stage)
		return topo_compare_numbers(x->stage, y->stage);
	if (x->membership != y->membership)
		return topo_compare_numbers(x->membership, y->membership);
	return topo_compare_names(x->name, y->name);
}

static void clear_member(void *member)
{
	g_free(((struct member *)member)->name);
}

static GArray *list_members(const struct writer *writer, const struct topo_partition *partition)
{
	GArray *members = g_array_new(false, false, sizeof(struct member));
	g_autoptr(GList) rules = g_hash_table_get_values(partition->rules);

	g_array_set_clear_func(members, clear_member);
	for (const GList *link = rules; link; link = link->next) {
		const struct topo_rule *rule = link->data;
		struct member member = { name_of_rule(writer, partition, rule), rule->membership,
					 stage_of(partition, rule->order) };

		if (member.name)
			g_array_append_val(members, member);
	}
	for (enum topo_audience audience = 0; audience < TOPO_AUDIENCE_COUNT; audience++) {
		const struct topo_rule *rule = &partition->audiences[audience];

		if (rule->order)
			g_array_append_vals(
				members,
				&(struct member){ g_strdup(topo_yaml_audiences[audience]),
						  rule->membership,
						  stage_of(partition, rule->order) },
				1);
	}
	g_array_sort(members, compare_members);
	return members;
}

/* The default partition starts with everyone full, but `members` makes the adapters limited. */
static void drop_implied(GArray *members)
{
	unsigned leading = 0;
	bool lists_full = false;

	for (unsigned i = 0; i < members->len; i++) {
		const struct member *member = &g_array_index(members, struct member, i);

		if (i == leading && member->stage % 2 && member->membership == TOPO_FULL &&
		    !g_str_equal(member->name, topo_yaml_audiences[TOPO_MANAGER]))
			leading++;
		else
			lists_full |= member->membership == TOPO_FULL;
	}
	while (leading--)
		if (!lists_full || !g_str_equal(g_array_index(members, struct member, leading).name,
						topo_yaml_audiences[TOPO_ALL_ADAPTERS]))
			g_array_remove_index(members, leading);
}

/* Appends the members from `*at` on that are of this kind, if there are any. */
static void put_run(GString *out, const char *indent, const GArray *members, unsigned *at,
		    enum topo_membership membership)
{
	g_autoptr(GPtrArray) names = g_ptr_array_new();

	for (; *at < members->len &&
	       g_array_index(members, struct member, *at).membership == membership;
	     ++*at)
		g_ptr_array_add(names, g_array_index(members, struct member, *at).name);

	g_autofree char *list = topo_fold_list(names, TOPO_FOLD_ANY);
	g_autofree char *quoted = topo_quote(list);

	if (names->len)
		g_string_append_printf(out, "%s%s: %s\n", indent,
				       membership == TOPO_FULL ? "members" : "limited", quoted);
}

static void put_members(const struct writer *writer, const struct topo_partition *partition)
{
	g_autoptr(GArray) members = list_members(writer, partition);
	unsigned at = 0;

	if (partition->pkey == TOPO_DEFAULT_PKEY)
		drop_implied(members);
	put_run(writer->out, "    ", members, &at, TOPO_LIMITED);
	put_run(writer->out, "    ", members, &at, TOPO_FULL);
	if (at < members->len)
		g_string_append(writer->out, "    overrides:\n");
	while (at < members->len)
		put_run(writer->out, "      - ", members, &at,
			g_array_index(members, struct member, at).membership);
}

static void put_traits(GString *out, const char *indent, const struct topo_group *group,
		       uint32_t usual_qkey)
{
	if (group->mtu_code)
		g_string_append_printf(out, "%smtu: %u\n", indent, 128u << group->mtu_code);
	if (group->rate_code)
		g_string_append_printf(out, "%srate: %s\n", indent,
				       topo_yaml_rates[group->rate_code - TOPO_MIN_RATE_CODE]);
	if (group->sl)
		g_string_append_printf(out, "%ssl: %u\n", indent, group->sl);
	if (group->qkey != usual_qkey)
		g_string_append_printf(out, "%sqkey: %#x\n", indent, group->qkey);
	if (group->traffic_class)
		g_string_append_printf(out, "%straffic-class: %u\n", indent, group->traffic_class);
	if (group->flow_label)
		g_string_append_printf(out, "%sflow-label: %u\n", indent, group->flow_label);
}

static void put_groups(GString *out, const GArray *groups)
{
	if (groups->len)
		g_string_append(out, "    groups:\n");
	for (unsigned i = 0; i < groups->len; i++) {
		const struct topo_group *group = &g_array_index(groups, struct topo_group, i);
		char mgid[INET6_ADDRSTRLEN];

		g_string_append_printf(out, "      - mgid: '%s'\n",
				       inet_ntop(AF_INET6, group->mgid, mgid, sizeof(mgid)));
		put_traits(out, "        ", group, 0);
	}
}

/* In partitions.conf a name may be missing, repeated or odd, which a key cannot be. */
static void put_heading(const struct writer *writer, const struct topo_partition *partition)
{
	g_autofree char *name = topo_quote(partition->name);

	if (topo_check_name(partition->name, NULL) &&
	    topo_partition_by_name(&writer->topo->sm.policy, partition->name) == partition &&
	    g_ascii_strncasecmp(partition->name, MADE_KEY_PREFIX, strlen(MADE_KEY_PREFIX)) != 0)
		g_string_append_printf(writer->out, "  %s:\n", name);
	else
		g_string_append_printf(writer->out, "  " MADE_KEY_PREFIX "%#x:\n    name: %s\n",
				       partition->pkey, name);
	if (partition->pkey != TOPO_DEFAULT_PKEY)
		g_string_append_printf(writer->out, "    pkey: %#x\n", partition->pkey);
}

void topo_put_partitions(GString *out, const struct topo *topo)
{
	g_autoptr(GHashTable) ends = g_hash_table_new(topo_hash_guid, g_int64_equal);
	struct writer writer = { out, topo, ends };

	if (!topo->sm.policy.partitions)
		return;
	index_ports(&writer);
	g_string_append(out, "partitions:\n");
	for (unsigned i = 0; i < topo_partition_count(&topo->sm.policy); i++) {
		const struct topo_partition *partition = topo->sm.policy.partitions->pdata[i];

		put_heading(&writer, partition);
		put_members(&writer, partition);
		if (!partition->has_ipoib)
			g_string_append(out, "    ipoib: false\n");
		put_traits(out, "    ", &partition->broadcast, TOPO_IPOIB_QKEY);
		put_groups(out, partition->groups);
	}
}
