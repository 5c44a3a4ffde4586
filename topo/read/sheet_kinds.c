/* Few lists say which nodes are switches, so the surest signs are tried first. */
#include <string.h>

#include "topo/names.h"
#include "topo/read/sheet.h"

enum {
	MOST_PORTS_OF_A_HOST = 16
};

/* What the cables show of a node. */
struct signs {
	unsigned cables;
	const char *port;
	bool has_several_ports;
	bool has_switch_port;
	bool has_host_peer;
};

static enum topo_kind kind_of_word(const char *word)
{
	static const char *const switches[] = { "core", "tor", "lf",   "sp",   "agg", "mqm",
						"qm",	"msb", "ibsw", "edge", NULL };
	static const char *const hosts[] = { "h",	 "n",	   "c",	      "cn",    "hca",
					     "ca",	 "gpu",	   "cpu",     "dgx",   "hgx",
					     "srv",	 "server", "compute", "login", "storage",
					     "hostname", NULL };

	if (g_strv_contains(switches, word) || g_str_has_suffix(word, "sw") ||
	    strstr(word, "switch") || strstr(word, "leaf") || strstr(word, "spine"))
		return TOPO_KIND_SWITCH;
	if (g_strv_contains(hosts, word) || g_str_has_suffix(word, "host") ||
	    g_str_has_suffix(word, "node"))
		return TOPO_KIND_HOST;
	if (strcmp(word, "router") == 0)
		return TOPO_KIND_ROUTER;
	return TOPO_KIND_UNKNOWN;
}

/* "gpu-leaf1" is a switch. */
enum topo_kind topo_sheet_kind_of(const char *text)
{
	g_autofree char *letters = g_strcanon(g_ascii_strdown(text, -1), G_CSET_a_2_z, ' ');
	enum topo_kind kind = TOPO_KIND_UNKNOWN;

	for (char *rest = letters; rest && kind != TOPO_KIND_SWITCH;)
		kind = kind_of_word(strsep(&rest, " ")) ?: kind;
	return kind;
}

/* A host may have ib1/1 and ib1/2, but any other split port is a switch's. */
static bool is_switch_port(const char *port)
{
	if (strchr(port, '/'))
		return !topo_same_name(port, "ib1/1") && !topo_same_name(port, "ib1/2");
	return !g_ascii_strncasecmp(port, "sw", 2) ||
	       g_ascii_strtoull(port + strcspn(port, TOPO_DIGITS), NULL, 10) > MOST_PORTS_OF_A_HOST;
}

static void gather(const struct topo_sheet *sheet, struct signs *all)
{
	for (unsigned i = 0; i < sheet->ends->len; i++) {
		const struct topo_wire_end *ends = topo_wire(&sheet->wiring, i / 2)->ends;
		const char *port = g_array_index(sheet->ends, struct topo_sheet_end, i).port;
		struct signs *signs = &all[ends[i % 2].node];

		/* A list may give each cable from both ends. */
		signs->has_several_ports |= signs->port && (!*port || strcmp(port, signs->port));
		signs->port = port;
		signs->cables++;
		signs->has_switch_port |= is_switch_port(port);
		signs->has_host_peer |=
			topo_sheet_node(sheet, ends[!(i % 2)].node)->kind == TOPO_KIND_HOST;
	}
}

static enum topo_kind by_itself(const struct topo_sheet *sheet, uint32_t index,
				const struct signs *signs)
{
	const char *label = topo_wiring_node(&sheet->wiring, index)->label;
	enum topo_kind named = topo_sheet_kind_of(label);

	if (g_str_has_prefix(label, "aggregation-") && !signs->has_several_ports)
		return TOPO_KIND_AGGREGATION;
	if (named == TOPO_KIND_ROUTER)
		return signs->has_several_ports ? TOPO_KIND_SWITCH : named;
	if (named == TOPO_KIND_SWITCH)
		return named;
	if (topo_sheet_node(sheet, index)->heading_kind)
		return topo_sheet_node(sheet, index)->heading_kind;
	if (signs->has_switch_port)
		return TOPO_KIND_SWITCH;
	if (sheet->names_adapters)
		return named && !signs->has_several_ports && !signs->has_host_peer
			       ? TOPO_KIND_HOST
			       : TOPO_KIND_SWITCH;
	return signs->has_several_ports || signs->has_host_peer ? named : TOPO_KIND_HOST;
}

static enum topo_kind by_neighbours(const struct topo_sheet *sheet, uint32_t index,
				    const struct signs *signs)
{
	return signs->has_host_peer || signs->cables > 2 * MOST_PORTS_OF_A_HOST ? TOPO_KIND_SWITCH
										: TOPO_KIND_UNKNOWN;
}

static void infer(struct topo_sheet *sheet,
		  enum topo_kind (*rule)(const struct topo_sheet *sheet, uint32_t index,
					 const struct signs *signs))
{
	g_autofree struct signs *all = g_new0(struct signs, sheet->nodes->len + 1);

	gather(sheet, all);
	for (uint32_t i = 0; i < sheet->nodes->len; i++)
		if (!topo_sheet_node(sheet, i)->kind)
			topo_sheet_node(sheet, i)->kind = rule(sheet, i, &all[i]);
}

/* Hosts are seldom cabled to each other, so such a cable casts doubt on what was inferred. */
static void doubt_direct_cables(const struct topo_sheet *sheet)
{
	for (unsigned i = 0; i < sheet->wiring.wires->len; i++) {
		const struct topo_wire *wire = topo_wire(&sheet->wiring, i);
		const struct topo_sheet_node *a = topo_sheet_node(sheet, wire->ends[0].node);
		const struct topo_sheet_node *b = topo_sheet_node(sheet, wire->ends[1].node);

		if (a->kind == TOPO_KIND_HOST && b->kind == TOPO_KIND_HOST &&
		    !(a->kind_line && b->kind_line))
			topo_warn(
				sheet->wiring.builder, wire->place,
				"both ends are taken for hosts; if one is a switch, add columns from_type and to_type");
	}
}

bool topo_sheet_settle_kinds(struct topo_sheet *sheet, GError **error)
{
	infer(sheet, by_itself);
	infer(sheet, by_neighbours);
	for (uint32_t i = 0; i < sheet->nodes->len; i++) {
		struct topo_wiring_node *node = topo_wiring_node(&sheet->wiring, i);
		enum topo_kind kind = topo_sheet_node(sheet, i)->kind;

		sheet->wiring.builder->place = node->place;
		if (!kind)
			return topo_fail(
				error,
				"%s may be a switch or a host; say which in a column from_type or to_type",
				node->label);
		node->is_host = kind == TOPO_KIND_HOST;
		if (kind != TOPO_KIND_SWITCH)
			node->type = kind == TOPO_KIND_ROUTER ? TOPO_ROUTER : TOPO_ADAPTER;
	}
	doubt_direct_cables(sheet);
	return true;
}
