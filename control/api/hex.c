#include "control/api/hex.h"

static const char *skip_separators(const char *text)
{
	for (;;) {
		if (g_ascii_isspace(*text) || *text == ':' || *text == ',')
			text++;
		else if (text[0] == '0' && g_ascii_tolower(text[1]) == 'x')
			text += 2;
		else
			return text;
	}
}

GByteArray *hex_parse(const char *text, GError **error)
{
	g_autoptr(GByteArray) bytes = g_byte_array_new();

	for (const char *at = skip_separators(text); *at; at = skip_separators(at + 2)) {
		if (!g_ascii_isxdigit(at[0]) || !g_ascii_isxdigit(at[1])) {
			error_input(error, "expected two hexadecimal digits at character %td",
				    at - text + 1);
			return NULL;
		}

		uint8_t byte =
			(uint8_t)(g_ascii_xdigit_value(at[0]) << 4 | g_ascii_xdigit_value(at[1]));

		g_byte_array_append(bytes, &byte, 1);
	}
	return g_steal_pointer(&bytes);
}

char *hex_print(const uint8_t *bytes, size_t size)
{
	static const char digits[] = "0123456789abcdef";
	char *text = g_malloc0(2 * size + 1);

	for (size_t i = 0; i < size; i++) {
		text[2 * i] = digits[bytes[i] >> 4];
		text[2 * i + 1] = digits[bytes[i] & 0xf];
	}
	return text;
}
