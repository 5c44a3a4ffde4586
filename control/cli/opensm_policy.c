#include "control/cli/opensm_policy.h"

#include <arpa/inet.h>
#include <inttypes.h>

#include "control/sm/congestion_plan.h"
#include "dataplane/wire/sa.h"

static void append_weights(GString *text, const char *key, const struct topo_weight *table)
{
	g_string_append(text, key);
	for (unsigned i = 0; i < TOPO_ARBITRATION_ENTRIES; i++)
		g_string_append_printf(text, "%c%u:%u", i ? ',' : ' ', table[i].vl,
				       table[i].blocks);
	g_string_append_c(text, '\n');
}

void opensm_append_qos(GString *text, const struct topo_qos *qos)
{
	g_string_append_printf(text, "qos TRUE\nqos_max_vls %d\nqos_high_limit %u\nqos_sl2vl",
			       TOPO_DATA_VLS, qos->high_limit);
	for (unsigned sl = 0; sl < TOPO_SL_COUNT; sl++)
		g_string_append_printf(text, "%c%u", sl ? ',' : ' ', qos->sl_to_vl[sl]);
	g_string_append_c(text, '\n');
	append_weights(text, "qos_vlarb_high", qos->high);
	append_weights(text, "qos_vlarb_low", qos->low);
}

/* OpenSM gives all switches one victim mask, so it cannot single out the ports of hosts. */
void opensm_append_congestion_control(GString *text, unsigned rate_mbps)
{
	const struct congestion_plan plan = congestion_plan_for(rate_mbps);

	g_string_append_printf(text,
			       "congestion_control TRUE\n"
			       "cc_sw_cong_setting_control_map %#x\n"
			       "cc_sw_cong_setting_threshold %u\n"
			       "cc_sw_cong_setting_packet_size %u\n"
			       "cc_sw_cong_setting_marking_rate %u\n"
			       "cc_ca_cong_setting_control_map 0xffff\n",
			       CC_HAS_THRESHOLD | CC_HAS_MARKING_RATE, plan.threshold,
			       plan.packet_blocks, plan.marking_rate);
	for (unsigned sl = 0; sl < IB_SL_COUNT; sl++)
		g_string_append_printf(text,
				       "cc_ca_cong_setting_ccti_timer %u %u\n"
				       "cc_ca_cong_setting_ccti_increase %u %u\n"
				       "cc_ca_cong_setting_trigger_threshold %u %u\n",
				       sl, plan.ccti_timer, sl, plan.ccti_increase, sl,
				       plan.trigger_threshold);
	g_string_append(text, "cc_cct");
	for (unsigned i = 0; i < G_N_ELEMENTS(plan.table); i++)
		g_string_append_printf(text, "%c%u:%u", i ? ',' : ' ',
				       plan.table[i] >> CC_ENTRY_MULTIPLIER_BITS,
				       plan.table[i] & CC_ENTRY_MULTIPLIER);
	g_string_append_c(text, '\n');
}

static void append_traits(GString *text, const struct topo_group *group,
			  const struct topo_group *limits)
{
	unsigned mtu = group->mtu_code ? MIN(group->mtu_code, limits->mtu_code) : limits->mtu_code;
	unsigned rate = group->rate_code ? group->rate_code : TOPO_GROUP_RATE_CODE;
	bool is_slower = sa_rate_to_mbps(rate) < sa_rate_to_mbps(limits->rate_code);

	g_string_append_printf(text, ", mtu=%u, rate=%u, sl=%u, Q_Key=%#x, TClass=%u, FlowLabel=%u",
			       mtu, is_slower ? rate : limits->rate_code, group->sl, group->qkey,
			       group->traffic_class, group->flow_label);
}

static int compare_rules(const void *a, const void *b)
{
	return (int)((const struct topo_rule *)a)->order -
	       (int)((const struct topo_rule *)b)->order;
}

/* In their order, since the latest holds. */
static GList *list_rules(const struct topo_partition *partition)
{
	GList *rules = g_hash_table_get_values(partition->rules);

	for (unsigned i = 0; i < TOPO_AUDIENCE_COUNT; i++)
		if (partition->audiences[i].order)
			rules = g_list_prepend(rules, (void *)&partition->audiences[i]);
	return g_list_sort(rules, compare_rules);
}

static void append_member(GString *text, const struct topo_partition *partition,
			  const struct topo_rule *rule)
{
	static const char *const audiences[] = { "ALL_CAS", "ALL_SWITCHES", "ALL_ROUTERS", "SELF" };

	if (g_hash_table_lookup(partition->rules, &rule->guid) == rule)
		g_string_append_printf(text, "\t0x%016" PRIx64, rule->guid);
	else
		g_string_append_printf(text, "\t%s", audiences[rule - partition->audiences]);
	g_string_append(text, rule->membership == TOPO_FULL ? "=full" : "=limited");
}

static void append_group(GString *text, const struct topo_group *group,
			 const struct topo_group *limits)
{
	char mgid[INET6_ADDRSTRLEN];

	g_string_append_printf(text, "\tmgid=%s",
			       inet_ntop(AF_INET6, group->mgid, mgid, sizeof(mgid)));
	append_traits(text, group, limits);
	g_string_append_c(text, '\n');
}

/* OpenSM wants the closing semicolon on a member's line. */
void opensm_append_partition(GString *text, const struct topo_partition *partition,
			     const struct topo_group *limits)
{
	g_autoptr(GList) rules = list_rules(partition);

	if (!rules)
		return;
	g_string_append_printf(text, "%s=%#x%s", partition->name, partition->pkey,
			       partition->has_ipoib ? ", ipoib" : "");
	append_traits(text, &partition->broadcast, limits);
	g_string_append(text, " :\n");
	for (unsigned i = 0; i < partition->groups->len; i++)
		append_group(text, &g_array_index(partition->groups, struct topo_group, i), limits);
	for (const GList *link = rules; link; link = link->next) {
		append_member(text, partition, link->data);
		if (link->next)
			g_string_append(text, ",\n");
	}
	g_string_append(text, partition->pkey == TOPO_DEFAULT_PKEY ? ", SELF=full;\n" : ";\n");
}
