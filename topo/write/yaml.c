/* Our YAML, as a person would type it: ranges and meshes where they are exact, and no defaults. */
#include "topo/write/yaml.h"

#include <string.h>

#include "topo/names.h"
#include "topo/write/losses.h"
#include "topo/write/text.h"
#include "topo/write/write.h"

void topo_put(GString *flow, const char *format, ...)
{
	va_list arguments;

	if (flow->len)
		g_string_append(flow, ", ");
	va_start(arguments, format);
	g_string_append_vprintf(flow, format, arguments);
	va_end(arguments);
}

static bool is_plain(const char *text)
{
	static const char *const words[] = { "null", "true", "false", "yes", "no",
					     "on",   "off",  "y",     "n" };

	for (size_t i = 0; i < G_N_ELEMENTS(words); i++)
		if (topo_same_name(text, words[i]))
			return false;
	return g_ascii_isalpha(*text) && !text[strspn(text, TOPO_NAME_CHARACTERS "/")];
}

char *topo_quote(const char *bytes)
{
	bool is_printable = topo_is_printable(bytes);
	g_autofree char *escaped = is_printable ? NULL : topo_escape_bytes(bytes);
	g_autoptr(GString) text = g_string_new(is_printable ? bytes : escaped);

	if (is_plain(bytes))
		return g_strdup(bytes);
	g_string_replace(text, "'", "''", 0);
	return g_strdup_printf(is_printable ? "'%s'" : "{escaped: '%s'}", text->str);
}

static void put_ethernet(GString *out, const struct topo *topo)
{
	g_autoptr(GString) flow = g_string_new(NULL);

	if (topo->link_layer == TOPO_ETHERNET)
		g_string_append(out, "link-layer: ethernet\n");
	for (enum topo_ethernet_key key = 0; key < TOPO_ETHERNET_KEYS; key++) {
		g_autofree char *text = topo_ethernet_text(&topo->ethernet, key);

		if (topo_ethernet_has(&topo->ethernet, key))
			topo_put(flow, "%s: %s", topo_ethernet_keys[key], text);
	}
	if (flow->len)
		g_string_append_printf(out, "ethernet: {%s}\n", flow->str);
}

char *topo_quote_range(const char *text)
{
	return *text == '[' ? topo_quote(text) : g_strdup(text);
}

char *topo_write_yaml(const struct topo *topo, GPtrArray *losses)
{
	g_autoptr(topo_order) order = topo_order_new(topo);
	GString *out = g_string_new("ibemu: 1\n");
	g_autoptr(GString) links = g_string_new(NULL);

	put_ethernet(out, topo);
	topo_put_links(out, links, order);
	topo_put_nodes(out, order);
	g_string_append(out, links->str);
	topo_put_subnets(out, order);
	topo_put_management(out, topo);
	topo_note_losses(topo, "YAML", TOPO_HAS_ALL & ~TOPO_HAS_ROUTES, losses);
	return g_string_free(out, false);
}
