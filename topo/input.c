#include "topo/input.h"

#include <string.h>

#include "topo/error.h"
#include "topo/file.h"

enum {
	MAX_FILE_MIB = 128
};

#define UTF8_BOM "\xef\xbb\xbf"
#define DOS_END_OF_FILE '\x1a'

/* Without a byte-order mark, UTF-16 shows in the zero bytes of its first two characters. */
static const char *utf16_encoding(const unsigned char *bytes, size_t size)
{
	if (size < 4)
		return NULL;
	if ((bytes[0] == 0xff && bytes[1] == 0xfe) ||
	    (bytes[0] && !bytes[1] && bytes[2] && !bytes[3]))
		return "UTF-16LE";
	if ((bytes[0] == 0xfe && bytes[1] == 0xff) ||
	    (!bytes[0] && bytes[1] && !bytes[2] && bytes[3]))
		return "UTF-16BE";
	return NULL;
}

/* Takes the bytes. A character that is cut in two at the end leaves its line without an end. */
static char *from_utf16(char *bytes, const char *encoding, size_t *size)
{
	size_t taken;
	char *text = g_convert(bytes, (gssize)*size, "UTF-8", encoding, &taken, size, NULL);

	g_free(bytes);
	return text;
}

static bool check_is_text(const char *bytes, size_t size, GError **error)
{
	static const char *const kinds[][2] = {
		{ "PK\3\4",
		  "this is a workbook or an archive; save the sheet as CSV, or unpack it" },
		{ "\xd0\xcf\x11\xe0", "this is a workbook; save the sheet as CSV" },
		{ "\x2b\x83\xe7\x8f",
		  "this is a cache of ibnetdiscover; give what 'ibnetdiscover --load-cache FILE' prints" },
	};

	if (!memchr(bytes, '\0', size))
		return true;
	for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++)
		if (g_str_has_prefix(bytes, kinds[i][0]))
			return topo_fail(error, "%s", kinds[i][1]);
	return topo_fail(error, "this is not text; unpack it, or save it as plain text");
}

/* The size of the control sequence at `text`, such as a terminal's log has for colour; or 0. */
static size_t control_sequence_size(const char *text)
{
	size_t size = 2;

	if (text[0] != '\033' || text[1] != '[')
		return 0;
	size += strspn(text + size, "0123456789;?");
	return g_ascii_isalpha(text[size]) ? size + 1 : 0;
}

/* What is in the file only because of how it was saved. Files that were joined have many marks. */
static size_t litter_size(const char *text, bool starts_line)
{
	if (starts_line && *text == *UTF8_BOM && !strncmp(text, UTF8_BOM, strlen(UTF8_BOM)))
		return strlen(UTF8_BOM);
	return *text == DOS_END_OF_FILE && !text[1] ? 1 : control_sequence_size(text);
}

/* A line may end in CR, in LF, or, in a terminal's log, in several CRs and then LF. */
static void make_plain(char *text)
{
	char *out = text;

	for (const char *in = text; *in;) {
		size_t litter = litter_size(in, out == text || out[-1] == '\n');
		size_t returns = *in == '\r' ? strspn(in, "\r") : 0;

		if (!litter && !returns)
			*out++ = *in++;
		in += litter + returns;
		for (; returns && *in != '\n'; returns--)
			*out++ = '\n';
	}
	*out = '\0';
}

/* Takes the bytes, which have room for one more. */
static char *decode(char *bytes, size_t size, GError **error)
{
	const char *encoding = utf16_encoding((const unsigned char *)bytes, size);
	g_autofree char *text = encoding ? from_utf16(bytes, encoding, &size) : bytes;

	if (!text) {
		topo_fail(error, "this is damaged UTF-16; save it again as plain text");
		return NULL;
	}
	text[size] = '\0';
	if (!check_is_text(text, size, error))
		return NULL;
	make_plain(text);
	return g_steal_pointer(&text);
}

char *topo_decode_input(const char *bytes, size_t size, GError **error)
{
	return decode(memcpy(g_malloc(size + 1), bytes, size), size, error);
}

char *topo_read_large_input(const char *path, const char *what, unsigned max_mib, GError **error)
{
	size_t size;
	char *bytes = topo_read_file(path, what, max_mib, &size, error);

	return bytes ? decode(bytes, size, error) : NULL;
}

char *topo_read_input(const char *path, GError **error)
{
	return topo_read_large_input(path, "a topology", MAX_FILE_MIB, error);
}
