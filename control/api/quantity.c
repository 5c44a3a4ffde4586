#include "control/api/quantity.h"

#include <errno.h>
#include <glib.h>
#include <math.h>

/* Each returns what follows the number, or NULL. */
static const char *scan_integer(const char *text, uint64_t *value)
{
	char *rest;

	if (!g_ascii_isdigit(*text))
		return NULL;
	errno = 0;
	*value = g_ascii_strtoull(text, &rest, g_str_has_prefix(text, "0x") ? 16 : 10);
	return errno ? NULL : rest;
}

static const char *scan_real(const char *text, double *value)
{
	char *rest;

	if (!g_ascii_isdigit(*text) && *text != '.')
		return NULL;
	*value = g_ascii_strtod(text, &rest);
	return rest != text && isfinite(*value) ? rest : NULL;
}

bool quantity_parse_integer(const char *text, uint64_t *value)
{
	const char *rest = scan_integer(text, value);

	return rest && !*rest;
}

bool quantity_parse_size(const char *text, uint64_t *bytes)
{
	static const char *const units[] = { "", "K", "M", "G" };
	const char *unit = scan_integer(text, bytes);

	for (size_t i = 0; unit && i < G_N_ELEMENTS(units); i++)
		if (g_ascii_strcasecmp(unit, units[i]) == 0)
			return !__builtin_mul_overflow(*bytes, UINT64_C(1) << (10 * i), bytes);
	return false;
}

bool quantity_parse_real(const char *text, double *value)
{
	const char *rest = scan_real(text, value);

	return rest && !*rest;
}

bool quantity_parse_duration(const char *text, double *seconds)
{
	static const struct {
		const char *name;
		double seconds;
	} units[] = {
		{ "", 1 },  { "ns", 1e-9 }, { "us", 1e-6 }, { "ms", 1e-3 },
		{ "s", 1 }, { "m", 60 },    { "h", 3600 },
	};
	const char *unit = scan_real(text, seconds);

	for (size_t i = 0; unit && i < G_N_ELEMENTS(units); i++) {
		if (g_str_equal(unit, units[i].name)) {
			*seconds *= units[i].seconds;
			return true;
		}
	}
	return false;
}
