#include "topo/link.h"

#include <string.h>

#include "topo/error.h"
#include "topo/names.h"

enum {
	MAX_LENGTH_M = 1000000
};

static const struct {
	const char *name;
	unsigned sold_as_mbps; /* a lane, as data sheets count it: 4X QDR is "40G" */
	unsigned data_kbps;    /* a lane, after line coding */
} speeds[TOPO_SPEED_COUNT] = {
	[TOPO_SDR] = { "SDR", 2500, 2000000 },	   [TOPO_DDR] = { "DDR", 5000, 4000000 },
	[TOPO_QDR] = { "QDR", 10000, 8000000 },	   [TOPO_FDR10] = { "FDR10", 10000, 10000000 },
	[TOPO_FDR] = { "FDR", 14000, 13636364 },   [TOPO_EDR] = { "EDR", 25000, 25000000 },
	[TOPO_HDR] = { "HDR", 50000, 50000000 },   [TOPO_NDR] = { "NDR", 100000, 100000000 },
	[TOPO_XDR] = { "XDR", 200000, 200000000 },
};

/* Ethernet's lanes run at the data rates of InfiniBand's. In order of rate. */
static const struct {
	unsigned gbps;
	enum topo_speed speed;
	unsigned width;
} ethernet_rates[] = {
	{ 25, TOPO_EDR, 1 },  { 40, TOPO_FDR10, 4 }, { 50, TOPO_HDR, 1 },  { 100, TOPO_EDR, 4 },
	{ 200, TOPO_HDR, 4 }, { 400, TOPO_NDR, 4 },  { 800, TOPO_NDR, 8 },
};

const char *topo_speed_name(enum topo_speed speed)
{
	return speeds[speed].name;
}

uint32_t topo_link_data_mbps(const struct topo_link *link)
{
	return (uint32_t)((uint64_t)speeds[link->speed].data_kbps * link->width / 1000);
}

bool topo_link_same_rate(const struct topo_link *a, const struct topo_link *b)
{
	return a->is_ethernet == b->is_ethernet &&
	       topo_link_data_mbps(a) == topo_link_data_mbps(b) &&
	       (a->is_ethernet || a->speed == b->speed);
}

bool topo_link_fit_ethernet(struct topo_link *link)
{
	unsigned sold_as_mbps = speeds[link->speed].sold_as_mbps * link->width;
	size_t best = G_N_ELEMENTS(ethernet_rates) - 1;

	while (best && 1000 * ethernet_rates[best].gbps > sold_as_mbps)
		best--;
	if (topo_link_data_mbps(link) == 1000 * ethernet_rates[best].gbps)
		return true;
	link->speed = ethernet_rates[best].speed;
	link->width = ethernet_rates[best].width;
	return false;
}

/* Reads a decimal fraction, in thousandths. Returns the unit that follows it, or NULL. */
static const char *parse_thousandths(const char *text, uint64_t *thousandths)
{
	char *unit;
	double value = g_ascii_strtod(text, &unit);

	if (unit == text || unit != text + strspn(text, TOPO_DIGITS ".") || value > UINT32_MAX)
		return NULL;
	*thousandths = (uint64_t)(value * 1000 + 0.5);
	return unit + strspn(unit, " ");
}

static bool is_one_of(const char *unit, const char *const *units)
{
	for (; unit && *units; units++)
		if (topo_same_name(unit, *units))
			return true;
	return false;
}

static bool fail_speed(const char *text, unsigned width, GError **error)
{
	g_autoptr(GString) choices = g_string_new(NULL);

	for (unsigned i = 0; i < TOPO_SPEED_COUNT; i++) {
		g_string_append_printf(choices, "%s%s", i ? ", " : "", speeds[i].name);
		if (i != TOPO_FDR10)
			g_string_append_printf(choices, " (%gG)",
					       speeds[i].sold_as_mbps * width / 1000.0);
	}
	return topo_fail(
		error,
		"'%s' is not a speed of a %uX link; choose from %s, or for Ethernet one such as 25GbE",
		text, width, choices->str);
}

static bool use_ethernet_rate(struct topo_link *link, uint64_t mbps, const char *text,
			      GError **error)
{
	g_autoptr(GString) choices = g_string_new(NULL);

	for (size_t i = 0; i < G_N_ELEMENTS(ethernet_rates); i++) {
		if (mbps == UINT64_C(1000) * ethernet_rates[i].gbps) {
			link->speed = ethernet_rates[i].speed;
			link->width = ethernet_rates[i].width;
			return true;
		}
		g_string_append_printf(choices, "%s%uGbE", i ? ", " : "", ethernet_rates[i].gbps);
	}
	return topo_fail(error, "'%s' is not a speed of Ethernet; choose from %s", text,
			 choices->str);
}

bool topo_link_parse_speed(struct topo_link *link, const char *text, GError **error)
{
	static const char *const units[] = { "G", "Gb", "Gb/s", "Gbps", "Gbit/s", NULL };
	uint64_t mbps = 0;
	const char *unit = parse_thousandths(text, &mbps);
	bool is_rate = is_one_of(unit, units);

	if (unit && topo_same_name(unit, "GbE"))
		return use_ethernet_rate(link, mbps, text, error);
	for (enum topo_speed speed = 0; speed < TOPO_SPEED_COUNT; speed++) {
		if (is_rate ? mbps == (uint64_t)speeds[speed].sold_as_mbps * link->width
			    : topo_same_name(text, speeds[speed].name)) {
			link->speed = speed;
			return true;
		}
	}
	return fail_speed(text, link->width, error);
}

bool topo_link_parse_width(struct topo_link *link, const char *text, GError **error)
{
	static const char *const units[] = { "", "X", NULL };
	static const unsigned widths[] = { 1, 2, 4, 8, 12 };
	uint64_t thousandths = 0;
	bool is_number = is_one_of(parse_thousandths(text, &thousandths), units);

	for (size_t i = 0; is_number && i < G_N_ELEMENTS(widths); i++) {
		if (thousandths == widths[i] * UINT64_C(1000)) {
			link->width = widths[i];
			return true;
		}
	}
	return topo_fail(error, "'%s' is not a width; choose from 1X, 2X, 4X, 8X, 12X", text);
}

bool topo_link_parse_mtu(struct topo_link *link, const char *text, GError **error)
{
	uint64_t thousandths = 0;
	const char *unit = parse_thousandths(text, &thousandths);
	uint64_t scale = unit && topo_same_name(unit, "K") ? 1024 : unit && !*unit;

	for (unsigned mtu = 256; mtu <= 4096; mtu *= 2) {
		if (thousandths * scale == mtu * UINT64_C(1000)) {
			link->mtu = mtu;
			return true;
		}
	}
	return topo_fail(error, "'%s' is not an MTU; choose from 256, 512, 1024, 2048, 4096", text);
}

bool topo_link_parse_length(struct topo_link *link, const char *text, GError **error)
{
	static const char *const units[] = { "", "m", NULL };
	uint64_t mm = 0;

	if (!is_one_of(parse_thousandths(text, &mm), units) || mm == 0 ||
	    mm > MAX_LENGTH_M * UINT64_C(1000))
		return topo_fail(error, "'%s' is not a length; give metres, such as 1.5m, up to %d",
				 text, MAX_LENGTH_M);
	link->length_mm = (uint32_t)mm;
	return true;
}
