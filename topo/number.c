#include "topo/number.h"

#include <string.h>

#include "topo/error.h"

static bool has_hex_prefix(const char *text)
{
	return text[0] == '0' && g_ascii_tolower(text[1]) == 'x';
}

static bool parse_digits(const char *text, unsigned base, uint64_t *value)
{
	guint64 parsed = 0;
	bool valid = g_ascii_string_to_unsigned(text, base, 0, UINT64_MAX, &parsed, NULL);

	*value = parsed;
	return valid;
}

bool topo_parse_number(const char *text, const char *what, unsigned min, unsigned max,
		       unsigned *number, GError **error)
{
	uint64_t value;
	bool valid = has_hex_prefix(text) ? parse_digits(text + 2, 16, &value)
					  : parse_digits(text, 10, &value);

	if (!valid || value < min || value > max)
		return topo_fail(error, "%s is '%s'; use a whole number from %u to %u", what, text,
				 min, max);
	*number = (unsigned)value;
	return true;
}

static bool parse_full_guid(const char *text, uint64_t *guid)
{
	g_auto(GStrv) groups = g_strsplit(text, ":", 4);
	g_autofree char *digits = g_strjoinv("", groups);

	return strlen(digits) == 16 && parse_digits(digits, 16, guid);
}

bool topo_parse_guid(const char *text, uint64_t *guid, GError **error)
{
	if (has_hex_prefix(text) ? parse_digits(text + 2, 16, guid) : parse_full_guid(text, guid))
		return true;
	return topo_fail(error, "'%s' is not a GUID; write 0x and up to 16 hexadecimal digits",
			 text);
}
