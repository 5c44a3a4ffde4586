#include "topo/write/text.h"

#include <string.h>

struct topo_short_text topo_metres_text(uint32_t length_mm)
{
	struct topo_short_text metres;
	int size = g_snprintf(metres.text, sizeof(metres.text), "%u.%03u", length_mm / 1000,
			      length_mm % 1000);

	while (metres.text[size - 1] == '0')
		size--;
	metres.text[size - (metres.text[size - 1] == '.')] = '\0';
	return metres;
}

struct topo_short_text topo_count_text(unsigned count)
{
	struct topo_short_text grouped;

	if (count < 1000)
		g_snprintf(grouped.text, sizeof(grouped.text), "%u", count);
	else
		g_snprintf(grouped.text, sizeof(grouped.text), "%s,%03u",
			   topo_count_text(count / 1000).text, count % 1000);
	return grouped;
}

char *topo_count_things(unsigned count, const char *one, const char *several)
{
	return g_strconcat(topo_count_text(count).text, " ", count == 1 ? one : several, NULL);
}

/* The size of the first character, or 0 if it is not printable. */
static size_t printable_size(const char *bytes)
{
	gunichar character = g_utf8_get_char_validated(bytes, -1);

	if (!g_unichar_validate(character) || !g_unichar_isprint(character) ||
	    (g_unichar_isspace(character) && character != ' '))
		return 0;
	return (size_t)g_unichar_to_utf8(character, NULL);
}

bool topo_is_printable(const char *bytes)
{
	for (size_t size; *bytes; bytes += size) {
		size = printable_size(bytes);
		if (!size)
			return false;
	}
	return true;
}

char *topo_escape_bytes(const char *bytes)
{
	GString *text = g_string_sized_new(strlen(bytes));

	while (*bytes) {
		size_t size = *bytes == '\\' ? 0 : printable_size(bytes);

		if (size)
			g_string_append_len(text, bytes, (gssize)size);
		else
			g_string_append_printf(text, "\\x%02x", (guchar)*bytes);
		bytes += MAX(size, 1);
	}
	return g_string_free(text, false);
}
