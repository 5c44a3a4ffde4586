#include "control/debug/snapshot.h"

#include "dataplane/ethernet/directory.h"
#include "dataplane/switch/switch.h"
#include "topo/link_layers.h"

struct snapshot *snapshot_new(const struct topo *topo)
{
	struct snapshot *snapshot = g_new0(struct snapshot, 1);

	snapshot->topo = topo_ref(topo);
	snapshot->health = g_new0(enum node_health, topo->node_count);
	snapshot->tables = g_new0(GBytes *, topo->node_count);
	snapshot->first_port = g_new(unsigned, topo->node_count);
	snapshot->owners = g_hash_table_new(NULL, NULL);
	snapshot->trails = g_hash_table_new(NULL, NULL);
	vitals_init(&snapshot->vitals);
	for (uint32_t node = 0; node < topo->node_count; node++) {
		snapshot->first_port[node] = snapshot->port_count;
		snapshot->port_count += topo->nodes[node].port_count + 1;
	}
	snapshot->ports = g_new(const struct port_vitals *, snapshot->port_count);
	return snapshot;
}

void snapshot_free(struct snapshot *snapshot)
{
	for (uint32_t node = 0; node < snapshot->topo->node_count; node++)
		g_clear_pointer(&snapshot->tables[node], g_bytes_unref);
	topo_free(snapshot->topo);
	vitals_clear(&snapshot->vitals);
	g_hash_table_unref(snapshot->owners);
	g_hash_table_unref(snapshot->trails);
	g_free(snapshot->health);
	g_free(snapshot->tables);
	g_free(snapshot->first_port);
	g_free(snapshot->ports);
	g_free(snapshot);
}

static void *owner_key(const struct snapshot *snapshot, struct topo_end near, unsigned lid)
{
	if (snapshot_is_switch(snapshot, near))
		near.port = 0;
	return GSIZE_TO_POINTER((size_t)topo_port_at(snapshot->topo, near)->subnet << 16 | lid);
}

static void *trail_key(uint32_t node, uint16_t source, uint16_t destination)
{
	return GSIZE_TO_POINTER((size_t)node << 32 | (size_t)source << 16 | destination);
}

static void add_trails(struct snapshot *snapshot)
{
	vitals_foreach(struct queued_flow, flow, &snapshot->vitals, VITALS_FLOWS) {
		uint32_t node = flow->end.node;
		void *port = GUINT_TO_POINTER(flow->end.port);

		if (!topo_switch_is_ethernet(&snapshot->topo->nodes[node]))
			continue;
		g_hash_table_insert(snapshot->trails, trail_key(node, flow->slid, flow->dlid),
				    port);
		g_hash_table_insert(snapshot->trails, trail_key(node, NO_STATION, flow->dlid),
				    port);
	}
}

void snapshot_finish(struct snapshot *snapshot)
{
	static const struct port_vitals silent;

	for (unsigned id = 0; id < snapshot->port_count; id++)
		snapshot->ports[id] = &silent;
	vitals_foreach(struct port_vitals, port, &snapshot->vitals, VITALS_PORTS) {
		struct topo_end end = port->load.end;
		bool has_lids = port->lid && (!end.port || !snapshot_is_switch(snapshot, end));

		snapshot->ports[snapshot_port_id(snapshot, end)] = port;
		for (unsigned low = 0; has_lids && low < 1u << port->lmc; low++)
			g_hash_table_insert(snapshot->owners,
					    owner_key(snapshot, end, port->lid + low),
					    (void *)port);
	}
	add_trails(snapshot);
}

const struct port_vitals *snapshot_owner(const struct snapshot *snapshot, struct topo_end near,
					 uint16_t lid)
{
	return g_hash_table_lookup(snapshot->owners, owner_key(snapshot, near, lid));
}

static unsigned table_entry(const struct snapshot *snapshot, uint32_t node, uint16_t lid)
{
	size_t size = 0;
	const uint8_t *ports =
		snapshot->tables[node] ? g_bytes_get_data(snapshot->tables[node], &size) : NULL;

	return lid < size ? ports[lid] : LFT_NO_PORT;
}

/* 0 if there is none. */
static unsigned trail_port(const struct snapshot *snapshot, uint32_t node, uint16_t source,
			   uint16_t destination)
{
	return GPOINTER_TO_UINT(
		g_hash_table_lookup(snapshot->trails, trail_key(node, source, destination))
			?: g_hash_table_lookup(snapshot->trails,
					       trail_key(node, NO_STATION, destination)));
}

static enum path_end arrive(const struct snapshot *snapshot, struct topo_end end, uint16_t dlid)
{
	const struct port_vitals *port = snapshot_port(snapshot, end);

	return port->lid && !((port->lid ^ dlid) >> port->lmc) ? PATH_ARRIVES : PATH_WRONG_PORT;
}

static enum path_end walk(const struct snapshot *snapshot, struct topo_end at, uint16_t dlid,
			  struct path *path)
{
	uint16_t slid = snapshot_port(snapshot, at)->lid;

	while (path->count < PATH_PORTS_MAX) {
		if (topo_switch_is_ethernet(&snapshot->topo->nodes[at.node])) {
			at.port = trail_port(snapshot, at.node, slid, dlid);
			if (!at.port)
				return PATH_UNSEEN;
		} else if (snapshot_is_switch(snapshot, at)) {
			at.port = table_entry(snapshot, at.node, dlid);
		} else if (path->count) {
			return arrive(snapshot, at, dlid);
		}
		path->ports[path->count++] = at;
		if (at.port > snapshot->topo->nodes[at.node].port_count)
			return PATH_NO_ENTRY;
		if (!at.port)
			return arrive(snapshot, at, dlid);
		if (snapshot_port(snapshot, at)->state != PORT_ACTIVE)
			return PATH_PORT_INACTIVE;
		at = topo_peer(snapshot->topo, at);
	}
	return PATH_LOOPS;
}

void snapshot_walk(const struct snapshot *snapshot, struct topo_end source, uint16_t dlid,
		   struct path *path)
{
	path->count = 0;
	path->end = walk(snapshot, source, dlid, path);
}
