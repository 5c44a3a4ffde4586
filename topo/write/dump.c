/* The output of ibnetdiscover, within what ibsim can load. */
#include <inttypes.h>
#include <string.h>

#include "topo/load.h"
#include "topo/number.h"
#include "topo/write/losses.h"
#include "topo/write/order.h"
#include "topo/write/write.h"

enum {
	/* ibsim reads lines of up to 255 bytes. */
	MAX_DESCRIPTION = 160,
	MAX_PEER_DESCRIPTION = 64,
};

static const struct {
	const char *record, *guid_key;
	char letter;
} kinds[] = {
	[TOPO_SWITCH] = { "Switch", "switchguid", 'S' },
	[TOPO_ADAPTER] = { "Ca", "caguid", 'H' },
	[TOPO_ROUTER] = { "Rt", "rtguid", 'R' },
};

/* As in ibnetdiscover, a control character becomes a space. Returns whether the text is whole. */
static bool put_description(GString *out, const char *description, size_t max_size,
			    const char *unwanted)
{
	size_t size = strlen(description);
	bool is_whole = size <= max_size;

	g_string_append_c(out, '"');
	for (size_t i = 0; i < MIN(size, max_size); i++) {
		bool fits = !g_ascii_iscntrl(description[i]) && !strchr(unwanted, description[i]);

		g_string_append_c(out, fits ? description[i] : ' ');
		is_whole &= fits;
	}
	g_string_append_c(out, '"');
	return is_whole;
}

static void put_id(GString *out, const struct topo_node *node)
{
	g_string_append_printf(out, "\"%c-%016" PRIx64 "\"", kinds[node->type].letter, node->guid);
}

static void put_port_number(GString *out, const struct topo_node *node, unsigned port)
{
	g_string_append_printf(out, "[%u]", port);
	if (node->type != TOPO_SWITCH)
		g_string_append_printf(out, "(%" PRIx64 ") ", node->ports[port].guid);
}

static void put_port(GString *out, const struct topo *topo, struct topo_end end)
{
	const struct topo_node *node = &topo->nodes[end.node];
	const struct topo_port *port = &node->ports[end.port];
	const struct topo_link *link = &topo->cables[port->cable].link;
	struct topo_end far = topo_peer(topo, end);
	const struct topo_node *peer = &topo->nodes[far.node];

	put_port_number(out, node, end.port);
	g_string_append_c(out, '\t');
	put_id(out, peer);
	put_port_number(out, peer, far.port);
	g_string_append(out, "\t\t# ");
	if (node->type != TOPO_SWITCH)
		g_string_append_printf(out, "lid %u lmc %u ", port->lid, port->lmc);
	/* Here it is only a remark, in which ibsim would take '=' for one of its options. */
	put_description(out, peer->description, MAX_PEER_DESCRIPTION, "=");
	g_string_append_printf(out, " lid %u %ux%s\n",
			       peer->ports[peer->type == TOPO_SWITCH ? 0 : far.port].lid,
			       link->width, topo_speed_name(link->speed));
}

static void put_record(GString *out, const struct topo *topo, uint32_t index, struct topo_loss *cut)
{
	const struct topo_node *node = &topo->nodes[index];

	g_string_append_printf(out,
			       "\nvendid=0x%x\ndevid=0x%x\nsysimgguid=0x%" PRIx64 "\n%s=0x%" PRIx64,
			       node->vendor_id, node->device_id, node->system_guid,
			       kinds[node->type].guid_key, node->guid);
	if (node->type == TOPO_SWITCH)
		g_string_append_printf(out, "(%" PRIx64 ")", node->ports[0].guid);
	g_string_append_printf(out, "\n%s\t%u ", kinds[node->type].record, node->port_count);
	put_id(out, node);
	g_string_append(out, "\t\t# ");
	if (!put_description(out, node->description, MAX_DESCRIPTION, ""))
		topo_loss_add(cut, node->name);
	if (node->type == TOPO_SWITCH)
		g_string_append_printf(out, " base port 0 lid %u lmc %u", node->ports[0].lid,
				       node->ports[0].lmc);
	g_string_append_c(out, '\n');
	for (unsigned port = 1; port <= node->port_count; port++)
		if (node->ports[port].cable != TOPO_NONE)
			put_port(out, topo, (struct topo_end){ index, port });
}

static bool has_same_ports(const struct topo_node *a, const struct topo_node *b)
{
	for (unsigned port = 0; port <= a->port_count; port++)
		if (a->ports[port].guid != b->ports[port].guid ||
		    a->ports[port].lid != b->ports[port].lid)
			return false;
	return true;
}

/* Names come from descriptions, by the reader's rules, so only the reader can say which stay. */
static void note_changes(const struct topo *topo, const char *text, GPtrArray *losses)
{
	g_autoptr(GError) error = NULL;
	g_autoptr(topo_t) copy = topo_load_text(text, "the output", &error);
	g_autoptr(GHashTable) by_guid = g_hash_table_new(topo_hash_guid, g_int64_equal);
	struct topo_loss names = { 0 }, ports = { 0 };

	if (!copy) {
		g_ptr_array_add(losses,
				g_strconcat("ibemu cannot read this back: ", error->message, NULL));
		return;
	}
	for (uint32_t i = 0; i < copy->node_count; i++)
		g_hash_table_insert(by_guid, &copy->nodes[i].guid, &copy->nodes[i]);
	for (uint32_t i = 0; i < topo->node_count; i++) {
		const struct topo_node *node = &topo->nodes[i];
		const struct topo_node *twin = g_hash_table_lookup(by_guid, &node->guid);

		if (strcmp(node->name, twin->name) != 0)
			topo_loss_add(&names, node->name);
		if (!has_same_ports(node, twin))
			topo_loss_add(&ports, node->name);
	}
	topo_loss_note(&names, "a name is lost unless the node's description gives it", losses);
	topo_loss_note(&ports, "a port with no cable loses its GUID and LID", losses);
}

char *topo_write_dump(const struct topo *topo, GPtrArray *losses)
{
	g_autoptr(topo_order) order = topo_order_new(topo);
	GString *out = g_string_new("#\n# Topology file: written by ibemu\n#\n");
	uint32_t end_nodes = topo->node_count - topo->switch_count;
	struct topo_loss cut = { 0 };

	/* Switches come first. */
	for (uint32_t i = 0; i < topo->node_count; i++)
		put_record(out, topo, order->nodes[(end_nodes + i) % topo->node_count], &cut);
	topo_note_losses(topo, "ibnetdiscover's format",
			 TOPO_HAS_PORTS | TOPO_HAS_RATES | TOPO_HAS_END_NODES |
				 TOPO_HAS_DESCRIPTIONS | TOPO_HAS_GUIDS | TOPO_HAS_LIDS |
				 TOPO_HAS_DEVICE_IDS,
			 losses);
	topo_loss_note(&cut, "a description loses its control characters, and all after 160 bytes",
		       losses);
	note_changes(topo, out->str, losses);
	return g_string_free(out, false);
}
