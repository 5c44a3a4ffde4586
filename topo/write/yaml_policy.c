/* The sections `sm` and `qos`. */
#include <string.h>

#include "topo/read/yaml_words.h"
#include "topo/write/fold.h"
#include "topo/write/yaml.h"

static void put_standbys(GString *flow, const struct topo *topo, const GArray *standbys)
{
	g_autoptr(GPtrArray) names = g_ptr_array_new();
	g_autoptr(GString) priorities = g_string_new(NULL);
	bool has_priority = false;

	for (unsigned i = 0; i < standbys->len; i++) {
		struct topo_standby standby = g_array_index(standbys, struct topo_standby, i);
		g_autofree char *name = topo_quote(topo->hosts[standby.host].name);

		g_ptr_array_add(names, topo->hosts[standby.host].name);
		topo_put(priorities, "%s: %u", name, standby.priority);
		has_priority |= standby.priority > 0;
	}

	g_autofree char *list = topo_fold_list(names, TOPO_FOLD_ANY);
	g_autofree char *quoted = topo_quote(list);

	if (has_priority)
		topo_put(flow, "standby: {%s}", priorities->str);
	else if (names->len)
		topo_put(flow, "standby: %s", quoted);
}

static void put_text(GString *flow, const char *key, const char *text)
{
	g_autofree char *quoted = topo_quote(text);

	topo_put(flow, "%s: %s", key, quoted);
}

char *topo_sm_flow(const struct topo *topo, const struct topo_manager *sm)
{
	g_autoptr(GString) flow = g_string_new(NULL);

	if (sm->host != TOPO_NONE)
		put_text(flow, "host", topo->hosts[sm->host].name);
	if (sm->priority != TOPO_NONE)
		topo_put(flow, "priority: %u", sm->priority);
	if (sm->routing)
		put_text(flow, "routing", sm->routing);
	put_standbys(flow, topo, sm->standbys);
	if (sm->adaptive)
		topo_put(flow, "adaptive: true");
	if (sm->congestion_control)
		topo_put(flow, "congestion-control: true");
	return flow->len ? g_strdup_printf("{%s}", flow->str) : NULL;
}

static void put_sm(GString *out, const struct topo *topo)
{
	const struct topo_manager sm = {
		topo->sm.host,	   topo->sm.priority,	     topo->sm.routing,
		topo->sm.standbys, topo->sm.policy.adaptive, topo->sm.policy.congestion_control,
	};
	g_autofree char *flow = topo_sm_flow(topo, &sm);

	if (flow)
		g_string_append_printf(out, "sm: %s\n", flow);
}

/* A mapping, or a list of them if a VL has several turns. */
static void put_table(GString *out, const char *key, const struct topo_weight *table,
		      const struct topo_weight *usual)
{
	g_autoptr(GString) mapping = g_string_new(NULL);
	g_autoptr(GString) list = g_string_new(NULL);
	unsigned count = TOPO_ARBITRATION_ENTRIES, seen = 0;
	bool repeats = false;

	if (memcmp(table, usual, count * sizeof(*table)) == 0)
		return;
	while (count && !table[count - 1].vl && !table[count - 1].blocks)
		count--;
	for (unsigned i = 0; i < count; i++) {
		topo_put(mapping, "%u: %u", table[i].vl, table[i].blocks);
		topo_put(list, "{%u: %u}", table[i].vl, table[i].blocks);
		repeats |= seen >> table[i].vl & 1;
		seen |= 1u << table[i].vl;
	}
	g_string_append_printf(out, repeats ? "  %s: [%s]\n" : "  %s: {%s}\n", key,
			       repeats ? list->str : mapping->str);
}

static void put_qos(GString *out, const struct topo_qos *qos)
{
	const struct topo_qos usual = topo_yaml_default_qos();
	g_autoptr(GString) mapping = g_string_new(NULL);

	g_string_append(out, "qos:\n");
	for (unsigned sl = 0; sl < TOPO_SL_COUNT; sl++)
		if (qos->sl_to_vl[sl] != usual.sl_to_vl[sl])
			topo_put(mapping, "%u: %u", sl, qos->sl_to_vl[sl]);
	if (mapping->len)
		g_string_append_printf(out, "  sl2vl: {%s}\n", mapping->str);
	put_table(out, "high", qos->high, usual.high);
	put_table(out, "low", qos->low, usual.low);
	if (qos->high_limit)
		g_string_append_printf(out, "  high_limit: %u\n", qos->high_limit);
}

void topo_put_management(GString *out, const struct topo *topo)
{
	put_sm(out, topo);
	topo_put_partitions(out, topo);
	if (topo->sm.policy.qos)
		put_qos(out, topo->sm.policy.qos);
}
