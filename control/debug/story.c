#include "control/debug/story.h"

#include "control/api/channel.h"
#include "dataplane/switch/switch.h"
#include "topo/link_layers.h"
#include "topo/lookup.h"

struct story {
	const struct sighting *seen;
	const struct topo *topo;
	const struct lid_names *names;
	json_t *sentences;
};

static G_GNUC_PRINTF(2, 3) void say(const struct story *story, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);

	g_autofree char *text = g_strdup_vprintf(format, arguments);

	va_end(arguments);
	json_array_append_new(story->sentences, channel_text(text));
}

static const char *node_name(const struct story *story)
{
	return topo_owner_name(story->topo, story->seen->input.node);
}

static struct topo_end own_port(const struct story *story, unsigned port)
{
	return (struct topo_end){ story->seen->input.node, port };
}

/* The cable may have been taken away while the packet waited. */
static struct topo_port_name peer_name(const struct story *story, unsigned port)
{
	struct topo_end peer = topo_peer(story->topo, own_port(story, port));

	return peer.node == TOPO_NONE ? (struct topo_port_name){ "no cable" }
				      : topo_port_name(story->topo, peer);
}

/* "port 3", or "ports 1, 3 and 4". */
static char *list_ports(const struct ib_port_mask *mask)
{
	GString *text = g_string_new(NULL);
	unsigned ports[UINT8_MAX + 1], count = 0;

	for (unsigned port = 0; port <= UINT8_MAX; port++)
		if (ib_port_mask_has(mask, port))
			ports[count++] = port;
	for (unsigned i = 0; i < count; i++) {
		const char *first = count > 1 ? "ports " : "port ";
		const char *later = i + 1 < count ? ", " : " and ";

		g_string_append_printf(text, "%s%u", i ? later : first, ports[i]);
	}
	return g_string_free(text, false);
}

static bool is_on_ethernet(const struct story *story)
{
	return topo_is_ethernet(
		story->topo,
		own_port(story, story->seen->input.port ?: story->seen->standing.port));
}

static void tell_arrival(const struct story *story)
{
	const struct sighting *seen = story->seen;

	if (!seen->input.port)
		say(story, "%s has made this packet.", node_name(story));
	else
		say(story, "It came into %s from %s, on %s %u.",
		    topo_port_name(story->topo, seen->input).text,
		    peer_name(story, seen->input.port).text,
		    is_on_ethernet(story) ? "priority" : "VL", seen->pkt.vl);
}

static void tell_unicast_route(const struct story *story)
{
	const struct sighting *seen = story->seen;
	const char *owner = lid_names_find(story->names, seen->pkt.dlid) ?: "nobody's";
	g_autofree char *group = list_ports(&seen->group);

	if (seen->table_port == LFT_NO_PORT)
		say(story, "The forwarding table has no entry for DLID %u (%s).", seen->pkt.dlid,
		    owner);
	else
		say(story, "The forwarding table's entry for DLID %u (%s) is port %u.",
		    seen->pkt.dlid, owner, seen->table_port);
	if (seen->fate != FATE_QUEUED)
		return;
	if (*group)
		say(story, "Adaptive routing may use %s, and chose port %u.", group,
		    seen->standing.port);
	else if (seen->table_port != seen->standing.port)
		say(story, "It was port %u when the packet came in.", seen->standing.port);
}

static void tell_ip_route(const struct story *story)
{
	g_autofree char *group = list_ports(&story->seen->group);

	if (!*group || story->seen->fate != FATE_QUEUED)
		return;
	if (g_str_has_prefix(group, "ports"))
		say(story, "The route to its IP address has %s, and its five-tuple chose port %u.",
		    group, story->seen->standing.port);
	else
		say(story, "The route to its IP address has only %s.", group);
}

static void tell_route(const struct story *story)
{
	const struct sighting *seen = story->seen;
	g_autofree char *outputs = list_ports(&seen->outputs);

	if (is_on_ethernet(story))
		tell_ip_route(story);
	else if (seen->is_managed && *outputs)
		say(story,
		    "Port 0, the switch's own, took it, and sends the answer or the directed route's next hop by %s.",
		    outputs);
	else if (seen->is_managed)
		say(story, "It is for port 0, the switch's own.");
	else if (lid_is_multicast(seen->pkt.dlid) && *outputs)
		say(story, "The multicast table copies MLID 0x%04x to %s.", seen->pkt.dlid,
		    outputs);
	else if (lid_is_multicast(seen->pkt.dlid))
		say(story, "The multicast table gives MLID 0x%04x no port to leave by.",
		    seen->pkt.dlid);
	else if (seen->pkt.dlid != IB_LID_PERMISSIVE)
		tell_unicast_route(story);
}

static void tell_place(const struct story *story)
{
	const struct standing *at = &story->seen->standing;
	struct topo_port_name port = topo_port_name(story->topo, own_port(story, at->port));

	if (at->vl != IB_VL_MANAGEMENT && !is_on_ethernet(story))
		say(story, "The SL-to-VL table of %s puts SL %u on VL %u.", port.text,
		    story->seen->pkt.sl, at->vl);
	if (at->ahead)
		say(story, "It waits at %s behind %u packet%s, of %u blocks.", port.text, at->ahead,
		    at->ahead == 1 ? "" : "s", at->ahead_blocks);
	else
		say(story, "It is first in the queue at %s.", port.text);
}

static void tell_credit(const struct story *story)
{
	const struct standing *at = &story->seen->standing;
	struct topo_port_name peer = peer_name(story, at->port);
	unsigned needed = at->ahead_blocks + at->blocks;
	const char *who = at->ahead ? "They and it need" : "It needs";

	if (is_on_ethernet(story))
		say(story, "%s has %spaused priority %u, so it %s.", peer.text,
		    at->credit_blocks ? "not " : "", at->vl,
		    at->credit_blocks ? "can go" : "waits");
	else if (at->vl == IB_VL_MANAGEMENT)
		say(story, "VL 15 needs no credit, so it can go to %s.", peer.text);
	else
		say(story, "%s %u block%s of credit, and %s has granted %s%u, so %s.", who, needed,
		    needed == 1 ? "" : "s", peer.text, needed > at->credit_blocks ? "only " : "",
		    at->credit_blocks,
		    needed > at->credit_blocks ? "it waits for that buffer to empty" : "it can go");
}

static void tell_fate(const struct story *story)
{
	const struct sighting *seen = story->seen;

	if (seen->fate == FATE_QUEUED) {
		tell_place(story);
		tell_credit(story);
	} else if (seen->fate == FATE_DROPPED) {
		say(story, "%s dropped it, because %s (%s).", node_name(story),
		    drop_info[seen->drop].reason, drop_info[seen->drop].name);
	} else {
		say(story, "%s has taken it, and its journey is over.", node_name(story));
	}
}

static void tell(const struct story *story)
{
	const struct sighting *seen = story->seen;

	if (seen->fate == FATE_LOST) {
		say(story,
		    "It left %s, and has not come into %s: a fault on that cable has dropped or delayed it.",
		    peer_name(story, seen->input.port).text,
		    topo_port_name(story->topo, seen->input).text);
		return;
	}
	tell_arrival(story);
	if (story->topo->nodes[seen->input.node].type == TOPO_SWITCH)
		tell_route(story);
	tell_fate(story);
}

static json_t *describe_standing(const struct story *story)
{
	const struct standing *at = &story->seen->standing;

	if (story->seen->fate != FATE_QUEUED)
		return json_pack("{sn sn sn sn sn sn}", "out_port", "vl", "next", "ahead",
				 "needed_blocks", "credit_blocks");
	return json_pack("{si si ss si si so}", "out_port", at->port, "vl", at->vl, "next",
			 peer_name(story, at->port).text, "ahead", at->ahead, "needed_blocks",
			 at->ahead_blocks + at->blocks, "credit_blocks",
			 at->vl == IB_VL_MANAGEMENT ? json_null()
						    : json_integer(at->credit_blocks));
}

json_t *story_tell(const struct sighting *sighting, const struct topo *topo,
		   const struct lid_names *names)
{
	static const char *const fates[] = {
		[FATE_QUEUED] = "queued",
		[FATE_DELIVERED] = "delivered",
		[FATE_DROPPED] = "dropped",
		[FATE_LOST] = "lost",
	};
	const struct story story = { sighting, topo, names, json_array() };
	g_autoptr(GString) packet = g_string_new(NULL);

	describe_packet(packet, sighting->bytes, sighting->pkt.size, names);
	tell(&story);

	json_t *stop = json_pack(
		"{ss si so ss ss?}", "node", node_name(&story), "in_port", sighting->input.port,
		"packet", channel_text(packet->str), "fate", fates[sighting->fate], "drop",
		sighting->fate == FATE_DROPPED ? drop_info[sighting->drop].name : NULL);

	json_object_update_new(stop, describe_standing(&story));
	json_object_set_new(stop, "text", story.sentences);
	return stop;
}
