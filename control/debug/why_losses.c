/* Packets that the tables would lose, and those that ports have lately dropped. */
#include "control/debug/inquiry.h"
#include "topo/link_layers.h"

/* What one switch does wrong. All but `lids` is about the first pair that it fails. */
struct hole {
	unsigned lids;
	uint16_t first_lid, last_lid;
	struct topo_end source, port;
	enum path_end end;
};

/* Ethernet's routes are no manager's, and follow the links. */
static bool is_active_host(const struct inquiry *inquiry, const struct port_vitals *port)
{
	return port->state == PORT_ACTIVE && port->lid &&
	       !topo_is_ethernet(inquiry->topo, port->load.end) &&
	       inquiry->topo->nodes[port->load.end.node].host != TOPO_NONE;
}

/* The hosts of one switch have the same paths, so one of them stands for all. */
static GArray *list_sources(const struct inquiry *inquiry)
{
	GArray *sources = g_array_new(false, false, sizeof(struct topo_end));
	g_autofree bool *is_listed = g_new0(bool, inquiry->topo->node_count);

	vitals_foreach(struct port_vitals, port, &inquiry->after->vitals, VITALS_PORTS) {
		if (!is_active_host(inquiry, port))
			continue;

		struct topo_end peer = topo_peer(inquiry->topo, port->load.end);

		if (snapshot_is_switch(inquiry->after, peer) && !is_listed[peer.node])
			g_array_append_val(sources, port->load.end);
		is_listed[peer.node] = true;
	}
	return sources;
}

static void try_destination(const struct inquiry *inquiry, const GArray *sources,
			    const struct port_vitals *destination, struct hole *holes)
{
	uint32_t subnet = topo_port_at(inquiry->topo, destination->load.end)->subnet;
	struct path path;

	for (unsigned i = 0; i < sources->len; i++) {
		struct topo_end source = g_array_index(sources, struct topo_end, i);

		if (topo_port_at(inquiry->topo, source)->subnet != subnet)
			continue;
		snapshot_walk(inquiry->after, source, destination->lid, &path);

		struct topo_end last = path.ports[path.count - 1];
		struct hole *hole = &holes[last.node];

		if (path.end == PATH_ARRIVES || hole->last_lid == destination->lid)
			continue;
		if (!hole->lids)
			*hole = (struct hole){ 0, destination->lid, 0, source, last, path.end };
		hole->last_lid = destination->lid;
		hole->lids++;
	}
}

static const char *describe_hole(struct inquiry *inquiry, const struct hole *hole)
{
	if (hole->end == PATH_NO_ENTRY)
		return "has no entry for it";
	if (hole->end == PATH_LOOPS)
		return "sends it round in a loop";
	return inquiry_text(inquiry, "sends it to port %u, which %s", hole->port.port,
			    hole->end == PATH_PORT_INACTIVE ? "is not active" : "leads elsewhere");
}

static void report_hole(struct inquiry *inquiry, const struct hole *hole)
{
	const char *name = inquiry->topo->nodes[hole->port.node].name;
	const char *others = hole->lids == 1
				     ? ""
				     : inquiry_text(inquiry, ", and fails %s more",
						    inquiry_count(inquiry, hole->lids - 1, "LID"));
	json_t *finding = inquiry_find(
		inquiry, "missing-route",
		"A route to %s (LID %u) is missing: the forwarding table of %s %s%s; see `ibemu routes %s`.",
		inquiry_lid(inquiry, hole->source, hole->first_lid), hole->first_lid, name,
		describe_hole(inquiry, hole), others, name);

	inquiry_blame_node(inquiry, finding, hole->port.node);
}

void why_check_tables(struct inquiry *inquiry)
{
	if (inquiry->before->is_sweeping || inquiry->after->is_sweeping)
		return;

	g_autoptr(GArray) sources = list_sources(inquiry);
	g_autofree struct hole *holes = g_new0(struct hole, inquiry->topo->node_count);

	vitals_foreach(struct port_vitals, port, &inquiry->after->vitals, VITALS_PORTS)
		if (is_active_host(inquiry, port))
			try_destination(inquiry, sources, port, holes);
	for (uint32_t node = 0; node < inquiry->topo->node_count; node++)
		if (holes[node].lids && inquiry->after->health[node] == NODE_RUNNING)
			report_hole(inquiry, &holes[node]);
}

static bool has_faulty_cable(const struct snapshot *snapshot)
{
	vitals_foreach(struct port_vitals, port, &snapshot->vitals, VITALS_PORTS)
		if (port->fault_hits)
			return true;
	return false;
}

/* A route to a host is the tables' to answer for, and one to a switch may have been mended. */
static bool is_unexplained_route(const struct inquiry *inquiry, const struct drop_record *record)
{
	const struct port_vitals *owner =
		snapshot_owner(inquiry->after, record->end, record->last.dlid);
	struct path path;

	if (!owner)
		return true;
	snapshot_walk(inquiry->after, record->end, record->last.dlid, &path);
	return path.end != PATH_ARRIVES && snapshot_is_switch(inquiry->after, owner->load.end);
}

/* NULL for drops that follow from something else, or that are a transport's own business. */
static const char *kind_of(const struct inquiry *inquiry, const struct drop_record *record)
{
	switch (record->drop) {
	case DROP_PARTITION_IN:
	case DROP_PARTITION_OUT:
	case DROP_BAD_PKEY:
		return "partition";
	case DROP_NO_ROUTE:
	case DROP_LOOPING:
	case DROP_WRONG_LID:
		return is_unexplained_route(inquiry, record) ? "missing-route" : NULL;
	case DROP_INACTIVE:
	case DROP_PORT_NOT_READY:
	case DROP_VL15_FULL:
	case DROP_NO_BUFFER:
		return NULL;
	default:
		break;
	}
	if (drop_info[record->drop].counter == PORT_RCV_ERRORS)
		return has_faulty_cable(inquiry->after) ? NULL : "link-errors";
	return drop_info[record->drop].counter == PORT_TRANSPORT_DISCARDS ? NULL : "discards";
}

/* A switch's port enforces the partitions of the host on its cable. */
static const char *explain_partition(struct inquiry *inquiry, const struct drop_record *record)
{
	const struct drop_note *last = &record->last;
	const char *host = inquiry_lid(inquiry, record->end,
				       record->drop == DROP_PARTITION_IN ? last->slid : last->dlid);

	if (record->drop == DROP_PARTITION_IN)
		return inquiry_text(inquiry, "%s may not send with P_Key 0x%04x", host, last->pkey);
	return inquiry_text(
		inquiry, "%s is not in the partition of P_Key 0x%04x%s",
		record->drop == DROP_BAD_PKEY ? inquiry_text(inquiry, "the queue pair on %s", host)
					      : host,
		last->pkey,
		last->pkey & IB_PKEY_FULL_MEMBER ? "" : ", or both ends are only limited members");
}

static void report_drop(struct inquiry *inquiry, const struct drop_record *record, const char *kind,
			ps_t age_ps)
{
	bool is_partition = g_str_equal(kind, "partition");
	json_t *finding = inquiry_find(
		inquiry, kind,
		"%s%s has dropped %s, the last %.1f s ago from %s to %s, because %s.",
		is_partition ? "A partition mismatch: " : "", inquiry_port(inquiry, record->end),
		inquiry_count(inquiry, record->count, "packet"), (double)age_ps / PS_PER_S,
		inquiry_lid(inquiry, record->end, record->last.slid),
		inquiry_lid(inquiry, record->end, record->last.dlid),
		is_partition ? explain_partition(inquiry, record) : drop_info[record->drop].reason);

	inquiry_blame_port(inquiry, finding, record->end);
}

void why_check_drops(struct inquiry *inquiry)
{
	vitals_foreach(struct drop_record, record, &inquiry->after->vitals, VITALS_DROPS) {
		ps_t age_ps =
			snapshot_port(inquiry->after, record->end)->time_ps - record->last.when_ps;
		const char *kind = age_ps <= inquiry->memory_ps ? kind_of(inquiry, record) : NULL;

		if (kind)
			report_drop(inquiry, record, kind, age_ps);
	}
}
