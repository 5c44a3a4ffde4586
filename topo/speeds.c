#include "topo/speeds.h"

#include <assert.h>

#include "topo/draft.h"

/* A set has a bit for each of enum topo_speed, and then one for each of these. */
static const char *const ethernet_names[] = { "25GbE",	"40GbE",  "50GbE", "100GbE",
					      "200GbE", "400GbE", "800GbE" };

enum {
	BIT_COUNT = TOPO_SPEED_COUNT + G_N_ELEMENTS(ethernet_names),
	ALL_INFINIBAND = (1 << TOPO_SPEED_COUNT) - 1,
	ALL_ETHERNET = (1 << BIT_COUNT) - 1 - ALL_INFINIBAND,
};

static_assert(BIT_COUNT <= 16, "a set is a uint16_t");

static const char *name_of(unsigned bit)
{
	return bit < TOPO_SPEED_COUNT ? topo_speed_name(bit)
				      : ethernet_names[bit - TOPO_SPEED_COUNT];
}

static struct topo_link at_speed(struct topo_link link, unsigned bit)
{
	topo_link_parse_speed(&link, name_of(bit), NULL);
	return link;
}

static unsigned mbps_at(struct topo_link link, unsigned bit)
{
	link = at_speed(link, bit);
	return topo_link_data_mbps(&link);
}

bool topo_speeds_add(uint16_t *speeds, const char *text, GError **error)
{
	g_autofree char *lower = g_ascii_strdown(text, -1);
	struct topo_link link = TOPO_DEFAULT_LINK;

	if (!topo_link_parse_speed(&link, text, error))
		return false;

	unsigned bit = g_str_has_suffix(lower, "gbe") ? TOPO_SPEED_COUNT : link.speed;

	while (mbps_at(link, bit) != topo_link_data_mbps(&link))
		bit++;
	*speeds |= 1u << bit;
	return true;
}

char *topo_speeds_text(uint16_t speeds)
{
	GString *text = g_string_new(NULL);

	for (unsigned bit = 0; bit < BIT_COUNT; bit++)
		if (speeds >> bit & 1)
			g_string_append_printf(text, "%s%s", text->len ? ", " : "", name_of(bit));
	return g_string_free(text, false);
}

static const struct topo_node *node_at(const struct topo *topo, uint32_t cable, unsigned side)
{
	return &topo->nodes[topo->cables[cable].ends[side].node];
}

/* An adapter's port takes its switch's link layer. */
static unsigned speeds_of_layer(const struct topo *topo, uint32_t cable, unsigned side)
{
	const struct topo_node *node = node_at(topo, cable, side);

	if (node->type != TOPO_SWITCH)
		node = node_at(topo, cable, !side);
	return (node->type == TOPO_SWITCH ? node->ports[0].link_layer : topo->link_layer) ==
			       TOPO_ETHERNET
		       ? ALL_ETHERNET
		       : ALL_INFINIBAND;
}

/* With --link-layer, a node that states only the other layer's speeds is taken to have any. */
static unsigned offer(const struct topo *topo, uint32_t cable, unsigned side)
{
	unsigned stated = node_at(topo, cable, side)->speeds;
	unsigned layer = speeds_of_layer(topo, cable, side);

	return stated && (stated & layer || !topo->overrides_link_layers) ? stated & layer : layer;
}

static unsigned common_speeds(const struct topo *topo, uint32_t cable)
{
	return offer(topo, cable, 0) & offer(topo, cable, 1);
}

bool topo_cable_links(const struct topo *topo, uint32_t cable)
{
	return common_speeds(topo, cable) != 0;
}

static char *describe_end(const struct topo *topo, uint32_t cable, unsigned side)
{
	const struct topo_node *node = node_at(topo, cable, side);
	g_autofree char *stated =
		topo_speeds_text((uint16_t)offer(topo, cable, side) ?: node->speeds);

	if (node->speeds)
		return g_strdup_printf("%s supports only %s", node->name, stated);
	return g_strdup_printf("%s is %s", node->name,
			       speeds_of_layer(topo, cable, side) == ALL_ETHERNET ? "Ethernet"
										  : "InfiniBand");
}

char *topo_why_no_link(const struct topo *topo, uint32_t cable)
{
	if (topo_cable_links(topo, cable))
		return NULL;

	g_autofree char *a = describe_end(topo, cable, 0), *b = describe_end(topo, cable, 1);

	return g_strdup_printf("no speed in common: %s, and %s", a, b);
}

bool topo_cable_supports(const struct topo *topo, uint32_t cable, const struct topo_link *link)
{
	if (!node_at(topo, cable, 0)->speeds && !node_at(topo, cable, 1)->speeds)
		return true;
	for (unsigned bit = 0; bit < BIT_COUNT; bit++)
		if (common_speeds(topo, cable) >> bit & 1 &&
		    mbps_at(*link, bit) == topo_link_data_mbps(link))
			return true;
	return false;
}

/* The fastest common speed up to the cable's own, or else the slowest above it. */
static void train(struct topo *topo, uint32_t cable)
{
	struct topo_link *link = &topo->cables[cable].link;
	unsigned common = common_speeds(topo, cable), best = (unsigned)g_bit_nth_lsf(common, -1);

	for (unsigned bit = best; bit < BIT_COUNT; bit++)
		if (common >> bit & 1 && mbps_at(*link, bit) <= topo_link_data_mbps(link))
			best = bit;
	*link = at_speed(*link, best);
}

void topo_train_links(struct topo *topo)
{
	for (uint32_t cable = 0; cable < topo->cable_count; cable++)
		if ((node_at(topo, cable, 0)->speeds || node_at(topo, cable, 1)->speeds) &&
		    topo_cable_links(topo, cable))
			train(topo, cable);
}
