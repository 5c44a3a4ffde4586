#include "topo/error.h"

#include <string.h>

#include "topo/names.h"

/* Input is quoted in the middle of a message, so the two ends hold the cause and the way out. */
enum {
	KEPT_AT_EACH_END = 250
};

GQuark topo_error_quark(void)
{
	return g_quark_from_static_string("topo-error");
}

char *topo_printable(const char *text)
{
	char *line = g_utf8_make_valid(text, -1);

	for (char *c = line; *c; c++)
		if (g_ascii_iscntrl(*c))
			*c = ' ';
	return line;
}

char *topo_format_message(const char *format, va_list arguments)
{
	g_autofree char *text = g_strdup_vprintf(format, arguments);
	size_t size = strlen(text);

	if (size > 2 * (size_t)KEPT_AT_EACH_END) {
		memset(text + KEPT_AT_EACH_END - 3, '.', 3);
		memmove(text + KEPT_AT_EACH_END, text + size - KEPT_AT_EACH_END,
			KEPT_AT_EACH_END + 1);
	}
	return topo_printable(text);
}

bool topo_fail(GError **error, const char *format, ...)
{
	g_autofree char *message = NULL;
	va_list arguments;

	va_start(arguments, format);
	message = topo_format_message(format, arguments);
	va_end(arguments);
	g_set_error_literal(error, TOPO_ERROR, TOPO_ERROR_INPUT, message);
	return false;
}

bool topo_fail_unknown(GError **error, const char *what, const char *typo, const char *const *names)
{
	const char *nearest = topo_nearest_name(typo, names);
	g_autofree char *all = g_strjoinv(", ", (char **)names);

	if (nearest)
		return topo_fail(error, "unknown %s '%s'; did you mean '%s'?", what, typo, nearest);
	return topo_fail(error, "unknown %s '%s'; choose from %s", what, typo, all);
}

bool topo_fail_at(GError **error, const char *file, unsigned line)
{
	g_autofree char *shown = file ? topo_printable(file) : NULL;

	if (shown && line)
		g_prefix_error(error, "%s:%u: ", shown, line);
	else if (shown)
		g_prefix_error(error, "%s: ", shown);
	return false;
}
