/* The cables of each layer, and those that do not match their fellows. */
#include "topo/speeds.h"
#include "topo/check/survey.h"

/* Each tier has up to three layers. Before them all comes that of hosts cabled back to back. */
enum {
	WITH_HOSTS,
	WITHIN,
	UPWARDS,
	LAYERS_OF_TIER,
};

/* TOPO_NONE for the cables of routers and aggregation nodes. */
static uint32_t slot_of(const struct survey *survey, const struct topo_cable *cable)
{
	uint32_t a = survey->tier[cable->ends[0].node], b = survey->tier[cable->ends[1].node];

	for (int i = 0; i < 2; i++)
		if (survey->tier[cable->ends[i].node] == TOPO_NONE &&
		    survey->topo->nodes[cable->ends[i].node].host == TOPO_NONE)
			return TOPO_NONE;
	if (MIN(a, b) == TOPO_NONE)
		return 0;
	return 1 + MIN(a, b) * LAYERS_OF_TIER +
	       (MAX(a, b) == TOPO_NONE ? WITH_HOSTS
		: a == b	       ? WITHIN
				       : UPWARDS);
}

static char *name_slot(uint32_t slot)
{
	uint32_t tier = (slot - 1) / LAYERS_OF_TIER, kind = (slot - 1) % LAYERS_OF_TIER;

	if (slot == 0)
		return g_strdup("host-host");
	return g_strdup_printf("%s-%s", kind == WITH_HOSTS ? "host" : topo_tier_name(tier).text,
			       topo_tier_name(tier + (kind == UPWARDS)).text);
}

static void count_rate(GArray *rates, const struct topo_link *link)
{
	for (unsigned i = 0; i < rates->len; i++) {
		struct check_rate *rate = &g_array_index(rates, struct check_rate, i);

		if (topo_link_same_rate(&rate->link, link)) {
			rate->cables++;
			return;
		}
	}
	g_array_append_vals(rates, &(struct check_rate){ *link, 1 }, 1);
}

static int compare_rates(const void *left, const void *right)
{
	const struct check_rate *a = left, *b = right;

	if (a->cables != b->cables)
		return (int)b->cables - (int)a->cables;
	return (int)topo_link_data_mbps(&b->link) - (int)topo_link_data_mbps(&a->link);
}

static GArray *list_rates(const struct topo *topo, const GArray *cables)
{
	GArray *rates = g_array_new(false, false, sizeof(struct check_rate));

	for (unsigned i = 0; i < cables->len; i++)
		count_rate(rates, &topo->cables[g_array_index(cables, uint32_t, i)].link);
	g_array_sort(rates, compare_rates);
	return rates;
}

/* A cable is compared with those of its own network. */
static bool is_in_network(const struct topo *topo, uint32_t cable, unsigned number)
{
	return survey_is_in_network(topo, topo->cables[cable].ends[0], number) &&
	       topo_cable_links(topo, cable);
}

static void find_slow_cables(struct survey *survey, const struct check_layer *layer,
			     const GArray *all, unsigned network)
{
	g_autoptr(GArray) cables = g_array_new(false, false, sizeof(uint32_t));
	struct examples slow = { 0 };

	for (unsigned i = 0; i < all->len; i++)
		if (is_in_network(survey->topo, g_array_index(all, uint32_t, i), network))
			g_array_append_val(cables, g_array_index(all, uint32_t, i));
	if (!cables->len)
		return;

	g_autoptr(GArray) rates = list_rates(survey->topo, cables);
	const struct topo_link *usual = &g_array_index(rates, struct check_rate, 0).link;

	for (unsigned i = 0; i < cables->len; i++) {
		uint32_t index = g_array_index(cables, uint32_t, i);
		const struct topo_cable *cable = &survey->topo->cables[index];

		if (topo_link_data_mbps(&cable->link) >= topo_link_data_mbps(usual))
			continue;
		g_array_append_val(survey->check->slow_cables, index);
		examples_add(&slow, "%s -- %s at %s",
			     topo_port_name(survey->topo, cable->ends[0]).text,
			     topo_port_name(survey->topo, cable->ends[1]).text,
			     topo_link_name(&cable->link).text);
	}
	examples_report(&slow, survey->check->warnings, "%u %s %s slower than the usual %s",
			slow.count, layer->name,
			survey_plural(slow.count, "cable is", "cables are"),
			topo_link_name(usual).text);
}

static void add_layer(struct survey *survey, uint32_t slot, const GArray *cables)
{
	struct check_layer layer = {
		.name = name_slot(slot),
		.cables = cables->len,
		.rates = list_rates(survey->topo, cables),
	};

	for (unsigned i = 0; i < cables->len; i++)
		layer.mbps += survey_cable_mbps(survey, g_array_index(cables, uint32_t, i));
	for (unsigned network = 0; network <= survey->topo->networks->len; network++)
		find_slow_cables(survey, &layer, cables, network);
	g_array_append_val(survey->check->layers, layer);
}

static void find_small_mtus(struct survey *survey, unsigned network)
{
	const struct topo *topo = survey->topo;
	struct examples small = { 0 };
	unsigned largest = 0;

	for (uint32_t i = 0; i < topo->cable_count; i++)
		if (is_in_network(topo, i, network))
			largest = MAX(largest, topo->cables[i].link.mtu);
	for (uint32_t i = 0; i < topo->cable_count; i++)
		if (topo->cables[i].link.mtu < largest && is_in_network(topo, i, network))
			examples_add_cable(&small, topo, i);
	examples_report(&small, survey->check->warnings,
			"%u %s an MTU below the others' %u, and would drop their largest packets",
			small.count, survey_plural(small.count, "cable has", "cables have"),
			largest);
}

void survey_speeds(struct survey *survey)
{
	uint32_t slot_count = 1 + survey->check->tiers->tier_count * LAYERS_OF_TIER;
	g_autofree GArray **slots = g_new0(GArray *, slot_count);

	for (uint32_t cable = 0; cable < survey->topo->cable_count; cable++) {
		uint32_t slot = slot_of(survey, &survey->topo->cables[cable]);

		if (slot == TOPO_NONE)
			continue;
		if (!slots[slot])
			slots[slot] = g_array_new(false, false, sizeof(cable));
		g_array_append_val(slots[slot], cable);
	}
	for (uint32_t slot = 0; slot < slot_count; slot++) {
		g_autoptr(GArray) cables = slots[slot];

		if (cables)
			add_layer(survey, slot, cables);
	}
	for (unsigned network = 0; network <= survey->topo->networks->len; network++)
		find_small_mtus(survey, network);
}
