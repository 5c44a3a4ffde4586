#include "topo/ethernet.h"

#include <string.h>

#include "topo/error.h"
#include "topo/names.h"
#include "topo/number.h"

enum {
	KIB = 1 << 10,
	MIB = 1 << 20,
	/* A queue must hold the longest frame, and a pause ends two of them below its threshold. */
	BUFFER_MIN = 16 * KIB,
	BUFFER_MAX = 1024 * MIB,
};

const char *const topo_link_layer_names[] = {
	[TOPO_INFINIBAND] = "infiniband",
	[TOPO_ETHERNET] = "ethernet",
	NULL,
};

bool topo_parse_link_layer(const char *text, enum topo_link_layer *layer, GError **error)
{
	for (enum topo_link_layer each = 0; topo_link_layer_names[each]; each++) {
		if (topo_same_name(text, topo_link_layer_names[each])) {
			*layer = each;
			return true;
		}
	}
	return topo_fail_unknown(error, "link layer", text, topo_link_layer_names);
}

const char *const topo_ethernet_keys[] = {
	[TOPO_PFC] = "pfc",	      [TOPO_PFC_THRESHOLD] = "pfc-threshold",
	[TOPO_HEADROOM] = "headroom", [TOPO_QUEUE_LIMIT] = "queue-limit",
	[TOPO_ECN] = "ecn",	      [TOPO_ECN_MIN] = "ecn-min",
	[TOPO_ECN_MAX] = "ecn-max",   [TOPO_ECN_PROBABILITY] = "ecn-probability",
	[TOPO_DCQCN] = "dcqcn",
};

static const struct {
	enum {
		TRUTH,
		SIZE,
		PERCENT
	} kind;
	unsigned usual, min;
} rules[TOPO_ETHERNET_KEYS] = {
	[TOPO_PFC] = { TRUTH, .usual = true },
	[TOPO_PFC_THRESHOLD] = { SIZE, 512 * KIB, BUFFER_MIN },
	[TOPO_HEADROOM] = { .kind = SIZE },
	[TOPO_QUEUE_LIMIT] = { SIZE, MIB, BUFFER_MIN },
	[TOPO_ECN] = { .kind = TRUTH },
	[TOPO_ECN_MIN] = { SIZE, .usual = 64 * KIB },
	[TOPO_ECN_MAX] = { SIZE, .usual = 512 * KIB },
	[TOPO_ECN_PROBABILITY] = { PERCENT, 50, 1 },
	[TOPO_DCQCN] = { .kind = TRUTH },
};

/* DCQCN needs marks, and whoever tunes them wants them. */
static bool implies_ecn(const struct topo_ethernet *settings)
{
	return settings->values[TOPO_DCQCN] ||
	       settings->given &
		       (1u << TOPO_ECN_MIN | 1u << TOPO_ECN_MAX | 1u << TOPO_ECN_PROBABILITY);
}

unsigned topo_ethernet_value(const struct topo_ethernet *settings, enum topo_ethernet_key key)
{
	if (topo_ethernet_has(settings, key))
		return settings->values[key];
	return key == TOPO_ECN ? implies_ecn(settings) : rules[key].usual;
}

static bool parse_truth(const char *text, const char *what, unsigned *truth, GError **error)
{
	*truth = topo_same_name(text, "true") || topo_same_name(text, "on");
	return *truth || topo_same_name(text, "false") || topo_same_name(text, "off") ||
	       topo_fail(error, "%s is '%s'; use on or off", what, text);
}

static bool parse_size(const char *text, const char *what, unsigned min, unsigned *bytes,
		       GError **error)
{
	g_autofree char *digits = g_strndup(text, strspn(text, TOPO_DIGITS));
	const char *unit = text + strlen(digits);
	unsigned scale = topo_same_name(unit, "K") ? KIB : topo_same_name(unit, "M") ? MIB : !*unit;

	if (!scale || !topo_parse_number(digits, what, 0, BUFFER_MAX / scale, bytes, NULL) ||
	    *bytes * scale < min)
		return topo_fail(error, "%s is '%s'; give bytes, such as 64K, from %uK to %dM",
				 what, text, min / KIB, BUFFER_MAX / MIB);
	*bytes *= scale;
	return true;
}

static bool parse(enum topo_ethernet_key key, const char *text, unsigned *value, GError **error)
{
	const char *what = topo_ethernet_keys[key];
	g_autofree char *number = g_strndup(text, strlen(text) - g_str_has_suffix(text, "%"));

	if (rules[key].kind == TRUTH)
		return parse_truth(text, what, value, error);
	if (rules[key].kind == SIZE)
		return parse_size(text, what, rules[key].min, value, error);
	return topo_parse_number(number, what, rules[key].min, 100, value, error);
}

bool topo_ethernet_set(struct topo_ethernet *settings, enum topo_ethernet_key key, const char *text,
		       GError **error)
{
	settings->given |= 1u << key;
	return parse(key, text, &settings->values[key], error);
}

char *topo_ethernet_text(const struct topo_ethernet *settings, enum topo_ethernet_key key)
{
	unsigned value = topo_ethernet_value(settings, key);

	if (key == TOPO_HEADROOM && !topo_ethernet_has(settings, key))
		return g_strdup("automatic");
	if (rules[key].kind == TRUTH)
		return g_strdup(value ? "true" : "false");
	if (rules[key].kind == PERCENT)
		return g_strdup_printf("%u%%", value);
	if (value && value % MIB == 0)
		return g_strdup_printf("%uM", value / MIB);
	return value && value % KIB == 0 ? g_strdup_printf("%uK", value / KIB)
					 : g_strdup_printf("%u", value);
}

bool topo_ethernet_check(const struct topo_ethernet *settings, GError **error)
{
	g_autofree char *min = topo_ethernet_text(settings, TOPO_ECN_MIN);
	g_autofree char *max = topo_ethernet_text(settings, TOPO_ECN_MAX);

	if (topo_ethernet_value(settings, TOPO_ECN_MIN) >
	    topo_ethernet_value(settings, TOPO_ECN_MAX))
		return topo_fail(error, "ecn-min is %s, which is above ecn-max, %s; change either",
				 min, max);
	return !settings->values[TOPO_DCQCN] || topo_ethernet_value(settings, TOPO_ECN) ||
	       topo_fail(error, "DCQCN acts on ECN marks; turn ecn on, or dcqcn off");
}
