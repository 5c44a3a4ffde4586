#include "topo/write/cable_list.h"

#include <string.h>

#include "topo/lookup.h"
#include "topo/write/order.h"
#include "topo/write/text.h"

enum {
	MAX_DAC_MM = 3000,
	MAX_AOC_MM = 30000,
};

const char *topo_cable_type(const struct topo_link *link)
{
	if (!link->length_mm)
		return NULL;
	return link->length_mm <= MAX_DAC_MM   ? "DAC"
	       : link->length_mm <= MAX_AOC_MM ? "AOC"
					       : "optics";
}

bool topo_cable_is_internal(const struct topo *topo, const struct topo_cable *cable)
{
	return topo_is_aggregation_node(&topo->nodes[cable->ends[0].node]) ||
	       topo_is_aggregation_node(&topo->nodes[cable->ends[1].node]);
}

GArray *topo_list_cables(const struct topo *topo, const GArray *lengths_mm)
{
	g_autoptr(topo_order) order = topo_order_new(topo);
	GArray *cables =
		g_array_sized_new(false, false, sizeof(struct topo_cable), topo->cable_count);

	for (uint32_t i = 0; i < topo->cable_count; i++) {
		struct topo_cable cable = order->cables[i];
		uint32_t level = topo_level(order, cable.ends[0].node);

		if (!cable.link.length_mm && lengths_mm->len &&
		    !topo_cable_is_internal(topo, &cable))
			cable.link.length_mm = g_array_index(lengths_mm, uint32_t,
							     MIN(level, lengths_mm->len - 1));
		g_array_append_val(cables, cable);
	}
	return cables;
}

void topo_append_csv_cell(GString *out, const char *text)
{
	const char *quote = strpbrk(text, ",\"\r\n") ? "\"" : "";

	g_string_append(out, quote);
	if (*text && strchr("=+-@\t\r", *text))
		g_string_append_c(out, '\'');
	for (; *text; text++)
		g_string_append_len(out, *text == '"' ? "\"\"" : text, *text == '"' ? 2 : 1);
	g_string_append(out, quote);
}

static void put_row(GString *out, const struct topo *topo, const struct topo_cable *cable)
{
	const struct topo_link *link = &cable->link;

	for (unsigned side = 0; side < 2; side++) {
		topo_append_csv_cell(out, topo->nodes[cable->ends[side].node].name);
		g_string_append_printf(out, ",%u,", cable->ends[side].port);
	}
	g_string_append_printf(out, "%s,%uX,", topo_cable_speed(link).text, link->width);
	if (link->length_mm)
		g_string_append_printf(out, "%s,%s\n", topo_metres_text(link->length_mm).text,
				       topo_cable_type(link));
	else
		g_string_append(out, ",\n");
}

char *topo_write_cable_list(const struct topo *topo, const GArray *cables)
{
	GString *out = g_string_new("from,from_port,to,to_port,speed,width,length_m,type\n");

	for (unsigned i = 0; i < cables->len; i++)
		put_row(out, topo, &g_array_index(cables, struct topo_cable, i));
	return g_string_free(out, false);
}
