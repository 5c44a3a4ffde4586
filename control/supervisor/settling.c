#include "control/supervisor/settling.h"

#include "control/supervisor/calls.h"
#include "control/supervisor/opensms.h"
#include "control/supervisor/ports.h"
#include "control/supervisor/process.h"
#include "topo/lookup.h"

enum {
	POLL_MS = 3,
	NODES_PER_POLL_MS = 200,
	PATIENCE_MS = 30000,
	/* Processes answer at different moments, so one poll can miss what passes between them. */
	CALM_POLLS = 2,
};

struct settling {
	struct fabric *fabric;
	json_t *result;
	int64_t deadline_us;
	unsigned calm_polls;
};

/* All the ports of a switch are one place. */
static void *place_of(const struct topo *topo, struct topo_end end)
{
	return GUINT_TO_POINTER(end.node << 8 |
				(topo->nodes[end.node].type == TOPO_SWITCH ? 0 : end.port));
}

/* Adds the places that management packets reach from `start`. */
static void flood(const struct fabric *fabric, struct topo_end start, GHashTable *reached)
{
	const struct topo *topo = fabric->topo;
	g_autoptr(GArray) queue = g_array_new(false, false, sizeof(struct topo_end));

	if (g_hash_table_add(reached, place_of(topo, start)))
		g_array_append_val(queue, start);
	for (unsigned i = 0; i < queue->len; i++) {
		struct topo_end end = g_array_index(queue, struct topo_end, i);
		bool is_switch = topo->nodes[end.node].type == TOPO_SWITCH;
		unsigned last = is_switch ? topo->nodes[end.node].port_count : end.port;

		for (end.port = is_switch ? 1 : end.port; end.port <= last; end.port++) {
			struct topo_end peer = topo_peer(topo, end);

			if (peer.node != TOPO_NONE &&
			    fabric->wires[topo_port_at(topo, end)->cable]->is_plugged &&
			    g_hash_table_add(reached, place_of(topo, peer)))
				g_array_append_val(queue, peer);
		}
	}
}

/* False while one of them is sweeping. */
static bool flood_from_managers(const struct fabric *fabric, const json_t *managers,
				GHashTable *reached)
{
	struct topo_end end;
	json_t *manager;
	size_t i;

	json_array_foreach(managers, i, manager) {
		if (member_is_true(manager, "sweeping"))
			return false;
		if (topo_find_port(fabric->topo, member_text(manager, "port"), &end, NULL))
			flood(fabric, end, reached);
	}
	return true;
}

static void flood_from_opensms(const struct fabric *fabric, GHashTable *reached)
{
	for (const struct opensm *opensm = fabric->opensms;
	     opensm < fabric->opensms + fabric->opensm_count; opensm++) {
		struct topo_end end;

		if (opensm_is_running(fabric, opensm) &&
		    topo_find_port(fabric->topo, fabric->topo->nodes[opensm->node].name, &end,
				   NULL))
			flood(fabric, end, reached);
	}
}

static bool waits_within(const struct fabric *fabric, const json_t *ports, GHashTable *reached)
{
	json_t *port;
	size_t i;

	json_array_foreach(ports, i, port) {
		struct topo_end end = { 0 };

		json_unpack(port, "[ii]", &end.node, &end.port);
		if (g_hash_table_contains(reached, place_of(fabric->topo, end)))
			return true;
	}
	return false;
}

/* What no manager can reach would wait for ever. */
static bool is_calm(struct fabric *fabric)
{
	g_autoptr(json_t) results = processes_call(fabric, json_pack("{ss}", "call", "unsettled"));
	g_autoptr(GHashTable) reached = g_hash_table_new(NULL, NULL);
	json_t *result;
	size_t i;

	json_array_foreach(results, i, result)
		if (!flood_from_managers(fabric, json_object_get(result, "managers"), reached))
			return false;
	flood_from_opensms(fabric, reached);
	json_array_foreach(results, i, result)
		if (waits_within(fabric, json_object_get(result, "ports"), reached))
			return false;
	return true;
}

/* The cable may have gone meanwhile. */
static json_t *describe_links(struct fabric *fabric, const char *port)
{
	json_t *links = json_array();
	struct topo_end end;

	ports_refresh(fabric);
	if (topo_find_port(fabric->topo, port, &end, NULL) &&
	    topo_port_at(fabric->topo, end)->cable != TOPO_NONE)
		json_array_append_new(
			links,
			status_describe_link(fabric, topo_port_at(fabric->topo, end)->cable));
	return links;
}

static json_t *complete(struct fabric *fabric, json_t *result, bool is_settled)
{
	const char *port = member_optional_text(result, "links");

	if (port)
		json_object_set_new(result, "links", describe_links(fabric, port));
	json_object_set_new(result, "settled", json_boolean(is_settled));
	return result;
}

static void settling_free(void *data)
{
	g_autofree struct settling *settling = data;

	json_decref(settling->result);
}

static json_t *poll_managers(void *data, GError **error)
{
	struct settling *settling = data;

	settling->calm_polls = is_calm(settling->fabric) ? settling->calm_polls + 1 : 0;

	bool is_settled = settling->calm_polls == CALM_POLLS;

	if (!is_settled && !fabric_is_paused(settling->fabric) &&
	    g_get_monotonic_time() < settling->deadline_us)
		return NULL;
	return complete(settling->fabric, g_steal_pointer(&settling->result), is_settled);
}

json_t *settling_answer(struct api_call *call, json_t *result)
{
	struct fabric *fabric = call->fabric;

	if (api_flag(call, "no_wait") || fabric_is_paused(fabric))
		return complete(fabric, result, false);

	struct settling *settling = g_new(struct settling, 1);
	unsigned poll_ms =
		POLL_MS + fabric->process_count / 8 + fabric->topo->node_count / NODES_PER_POLL_MS;

	*settling = (struct settling){
		.fabric = fabric,
		.result = result,
		.deadline_us = g_get_monotonic_time() + PATIENCE_MS * G_TIME_SPAN_MILLISECOND,
	};
	client_poll(call->client, poll_ms, poll_managers, settling, settling_free);
	return NULL;
}
