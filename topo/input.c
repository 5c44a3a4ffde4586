#include "topo/input.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "topo/error.h"

enum {
	MAX_FILE_MIB = 64
};

#define UTF8_BOM "\xef\xbb\xbf"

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

/* A line may end in CR, in LF, or, in a terminal's log, in several CRs and then LF. */
static char *with_plain_line_ends(const char *text, const char *end)
{
	GString *plain = g_string_sized_new((size_t)(end - text));

	while (text < end) {
		const char *after = text;

		while (after < end && *after == '\r')
			after++;
		if (after == text)
			g_string_append_c(plain, *text++);
		else if (after < end && *after == '\n')
			text = after;
		for (; text < after; text++)
			g_string_append_c(plain, '\n');
	}
	return g_string_free(plain, false);
}

char *topo_decode_input(const char *bytes, size_t size, GError **error)
{
	const char *encoding = utf16_encoding((const unsigned char *)bytes, size);
	g_autofree char *converted = NULL;
	const char *end;

	if (encoding) {
		converted = g_convert(bytes, (gssize)size, "UTF-8", encoding, NULL, &size, NULL);
		bytes = converted;
	}
	if (!bytes || memchr(bytes, '\0', size)) {
		topo_fail(error, "this is not text; unpack it, or save it as plain text");
		return NULL;
	}
	end = bytes + size;
	while ((size_t)(end - bytes) >= strlen(UTF8_BOM) &&
	       !memcmp(bytes, UTF8_BOM, strlen(UTF8_BOM)))
		bytes += strlen(UTF8_BOM);
	return with_plain_line_ends(bytes, end);
}

static bool fail_errno(GError **error)
{
	return topo_fail(error, "cannot read it: %s", g_strerror(errno));
}

/* In pieces, since a pipe has no size to ask for. */
static bool read_all(FILE *file, GString *bytes, const char *what, unsigned max_mib, GError **error)
{
	char piece[16384];

	while (!feof(file)) {
		size_t size = fread(piece, 1, sizeof(piece), file);

		if (ferror(file))
			return fail_errno(error);
		if (bytes->len + size > (size_t)max_mib << 20)
			return topo_fail(
				error,
				"it is larger than %u MiB, the limit for %s; is this the right file?",
				max_mib, what);
		g_string_append_len(bytes, piece, (gssize)size);
	}
	return true;
}

char *topo_read_large_input(const char *path, const char *what, unsigned max_mib, GError **error)
{
	g_autoptr(GString) bytes = g_string_new(NULL);
	FILE *file = fopen(path, "re");
	bool whole;

	if (!file) {
		fail_errno(error);
		return NULL;
	}
	whole = read_all(file, bytes, what, max_mib, error);
	fclose(file);
	return whole ? topo_decode_input(bytes->str, bytes->len, error) : NULL;
}

char *topo_read_input(const char *path, GError **error)
{
	return topo_read_large_input(path, "a topology", MAX_FILE_MIB, error);
}
