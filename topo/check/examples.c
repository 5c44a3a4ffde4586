#include <string.h>

#include "topo/check/survey.h"

enum {
	SHOWN = 3
};

void examples_add(struct examples *examples, const char *format, ...)
{
	va_list arguments;

	if (++examples->count > SHOWN)
		return;
	if (examples->count > 1)
		g_strlcat(examples->text, ", ", sizeof(examples->text));

	size_t length = strlen(examples->text);

	va_start(arguments, format);
	g_vsnprintf(examples->text + length, sizeof(examples->text) - length, format, arguments);
	va_end(arguments);
}

void examples_add_cable(struct examples *examples, const struct topo *topo, uint32_t cable)
{
	const struct topo_end *ends = topo->cables[cable].ends;

	if (examples->count >= SHOWN)
		examples->count++;
	else
		examples_add(examples, "%s -- %s", topo_port_name(topo, ends[0]).text,
			     topo_port_name(topo, ends[1]).text);
}

void examples_report(const struct examples *examples, GPtrArray *findings, const char *format, ...)
{
	va_list arguments;
	GString *text;

	if (examples->count == 0)
		return;
	text = g_string_new(NULL);
	va_start(arguments, format);
	g_string_vprintf(text, format, arguments);
	va_end(arguments);
	g_string_append_printf(text, ": %s", examples->text);
	if (examples->count > SHOWN)
		g_string_append_printf(text, " and %u more", examples->count - SHOWN);
	g_ptr_array_add(findings, g_string_free(text, false));
}
