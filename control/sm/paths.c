/* Path records: what the links between two ports can carry, by the tables that were set. */
#include "control/routing/walk.h"
#include "control/sm/admin.h"
#include "dataplane/wire/multipath.h"

/* The manager's host sends nothing else while it walks the tables. */
enum {
	PAIRS_MAX = 1 << 18
};

/* One end of a path, as far as the request names it. */
struct path_end {
	const struct sm_port *port;
	uint16_t lid; /* 0 for any of the port's */
};

struct capacity {
	unsigned mtu_code, rate_mbps;
};

static void narrow_to(struct capacity *capacity, const struct sm_port *port)
{
	capacity->mtu_code = MIN(capacity->mtu_code, sm_link_mtu_code(port));
	if (port->number)
		capacity->rate_mbps = MIN(capacity->rate_mbps, port_info_rate_mbps(&port->info));
}

/* False if the tables do not lead there. */
static bool narrow_along(struct capacity *capacity, const struct sm_subnet *subnet, uint16_t slid,
			 uint16_t dlid)
{
	g_autoptr(GArray) hops = g_array_new(false, false, sizeof(struct route_hop));

	if (route_walk(subnet->graph, subnet->plan->tables, slid, dlid, hops) != ROUTE_DELIVERED)
		return false;
	narrow_to(capacity, sm_find_lid(subnet, slid));
	for (unsigned i = 0; i < hops->len; i++) {
		const struct route_hop *hop = &g_array_index(hops, struct route_hop, i);

		narrow_to(capacity, &sm_routed_switch(subnet, hop->sw)->ports[hop->out_port]);
	}
	return true;
}

/* The one asked for, or else the first, if the two ports can talk in it; otherwise NULL. */
static const struct topo_partition *
shared_partition(const struct admin_call *call, const struct sm_port *a, const struct sm_port *b)
{
	const struct ib_path_record *asked = (const void *)call->asked;
	const GPtrArray *partitions = call->sm->policy.partitions;

	for (unsigned i = 0; i < partitions->len; i++) {
		const struct topo_partition *partition = partitions->pdata[i];

		if (admin_has(call, PATH_HAS_PKEY) &&
		    partition->pkey != (be16toh(asked->pkey) & ~IB_PKEY_FULL_MEMBER))
			continue;

		uint16_t pkey = sm_port_pkey(call->sm, a, partition->pkey);

		if (a == b ? pkey : pkeys_match(pkey, sm_port_pkey(call->sm, b, partition->pkey)))
			return partition;
	}
	return NULL;
}

/* Every path is reversible, so it carries only what both directions can. */
static bool describe_path(const struct admin_call *call, const struct topo_partition *partition,
			  struct ib_path_record *path)
{
	const struct ib_path_record *asked = (const void *)call->asked;
	struct capacity capacity = { mtu_to_code(IB_MTU_MAX), UINT_MAX };

	if (!narrow_along(&capacity, call->subnet, be16toh(path->slid), be16toh(path->dlid)) ||
	    !narrow_along(&capacity, call->subnet, be16toh(path->dlid), be16toh(path->slid)))
		return false;

	unsigned mtu = admin_choose_mtu(call, PATH_HAS_MTU, asked->mtu, capacity.mtu_code);
	unsigned rate = admin_choose_rate(call, PATH_HAS_RATE, asked->rate,
					  sa_rate_from_mbps(capacity.rate_mbps));

	path->mtu = sa_exactly(mtu);
	path->rate = sa_exactly(rate);
	path->packet_life = sa_exactly(SM_PACKET_LIFE);
	path->reversible_count = PATH_REVERSIBLE;
	path->pkey = admin_has(call, PATH_HAS_PKEY)
			     ? asked->pkey
			     : htobe16(partition->pkey | IB_PKEY_FULL_MEMBER);
	path->qos_sl = admin_has(call, PATH_HAS_SL) ? asked->qos_sl & htobe16(PATH_SL)
						    : htobe16(partition->broadcast.sl);
	path->service_id = admin_has(call, PATH_HAS_SERVICE_ID) ? asked->service_id : 0;
	path->traffic_class = admin_has(call, PATH_HAS_TRAFFIC_CLASS) ? asked->traffic_class : 0;
	return mtu && rate;
}

static unsigned paths_wanted(const struct admin_call *call)
{
	const struct ib_path_record *asked = (const void *)call->asked;

	if (call->request->mad.header.method == UMAD_METHOD_GET)
		return 1;
	return admin_has(call, PATH_HAS_COUNT) && asked->reversible_count & PATH_COUNT
		       ? bits_get(asked->reversible_count, PATH_COUNT)
		       : UINT_MAX;
}

/* One for each LID of the destination, up to `most`. False once the response has overflowed. */
static bool add_paths(struct admin_call *call, struct path_end from, struct path_end to,
		      unsigned most)
{
	unsigned first = to.lid ? to.lid : to.port->lid;
	unsigned end = first + (to.lid ? 1 : 1u << to.port->lmc);
	const struct topo_partition *partition = shared_partition(call, from.port, to.port);
	unsigned wanted = partition ? most : 0;

	for (unsigned dlid = first; dlid < end && wanted; dlid++) {
		struct ib_path_record path = {
			.dgid = sm_port_gid(to.port),
			.sgid = sm_port_gid(from.port),
			.dlid = htobe16((uint16_t)dlid),
			.slid = htobe16(from.lid ? from.lid : from.port->lid),
		};

		if (!describe_path(call, partition, &path))
			continue;
		if (!admin_add_record(call, &path))
			return false;
		wanted--;
	}
	return true;
}

/* By GID, by LID, or by both; NULL stands for one that was not given. False if none matches. */
static bool find_end(const struct sm_subnet *subnet, const union ib_gid *gid, const uint16_t *lid,
		     struct path_end *end)
{
	*end = (struct path_end){ .port = gid ? sm_find_gid(subnet, gid) : NULL,
				  .lid = lid ? *lid : 0 };
	if (lid && !gid)
		end->port = sm_find_lid(subnet, *lid);
	return end->port && (!lid || sm_find_lid(subnet, *lid) == end->port);
}

/* The one end that the request names, if it exists; or every end port. */
static GArray *list_ends(const struct admin_call *call, const union ib_gid *gid,
			 const uint16_t *lid)
{
	GArray *ends = g_array_new(false, false, sizeof(struct path_end));
	const GPtrArray *ports = call->subnet->end_ports;
	struct path_end end;

	if ((gid || lid) && find_end(call->subnet, gid, lid, &end))
		g_array_append_val(ends, end);
	for (unsigned i = 0; !gid && !lid && i < ports->len; i++) {
		end = (struct path_end){ .port = ports->pdata[i] };
		g_array_append_val(ends, end);
	}
	return ends;
}

/* The path to a group is the group's own record, in another form. */
static void add_group_path(struct admin_call *call, const struct sm_port *from,
			   const struct umad_sa_mcmember_record *group)
{
	const struct ib_path_record *asked = (const void *)call->asked;
	uint32_t sl_flow_hop = be32toh(group->sl_flow_hop);
	const struct ib_path_record path = {
		.dgid = asked->dgid,
		.sgid = sm_port_gid(from),
		.dlid = group->mlid,
		.slid = htobe16(from->lid),
		.flow_hop = htobe32(sl_flow_hop & (PATH_FLOW_LABEL << 8 | UINT8_MAX)),
		.traffic_class = group->tclass,
		.pkey = group->pkey,
		.qos_sl = htobe16((uint16_t)(sl_flow_hop >> 28)),
		.mtu = group->mtu,
		.rate = group->rate,
		.packet_life = group->pkt_life,
	};

	if (sm_port_pkey(call->sm, from, be16toh(group->pkey)))
		admin_add_record(call, &path);
}

uint16_t admin_find_paths(struct admin_call *call)
{
	const struct ib_path_record *asked = (const void *)call->asked;
	uint16_t slid = be16toh(asked->slid);
	uint16_t dlid = be16toh(asked->dlid);
	g_autoptr(GArray) from =
		list_ends(call, admin_has(call, PATH_HAS_SGID) ? &asked->sgid : NULL,
			  admin_has(call, PATH_HAS_SLID) ? &slid : NULL);
	g_autoptr(GArray) to = list_ends(call, admin_has(call, PATH_HAS_DGID) ? &asked->dgid : NULL,
					 admin_has(call, PATH_HAS_DLID) ? &dlid : NULL);
	const struct sm_group *group = admin_has(call, PATH_HAS_DGID)
					       ? sm_group_find(&call->sm->groups, asked->dgid.raw)
					       : NULL;

	if (call->request->mad.header.method == UMAD_METHOD_GET &&
	    !(call->components & (PATH_HAS_SGID | PATH_HAS_SLID)))
		return SA_STATUS(INSUF_COMPS);
	if ((uint64_t)from->len * to->len > PAIRS_MAX)
		return SA_STATUS(NO_RESOURCES);
	for (unsigned i = 0; group && i < from->len; i++)
		add_group_path(call, g_array_index(from, struct path_end, i).port, &group->record);
	for (unsigned i = 0; i < from->len * to->len; i++)
		if (!add_paths(call, g_array_index(from, struct path_end, i / to->len),
			       g_array_index(to, struct path_end, i % to->len), paths_wanted(call)))
			break;
	return UMAD_STATUS_SUCCESS;
}

/* NULL unless the request holds as many GIDs as it counts. */
static const struct ib_multipath_record *multipath_in(const struct mad_message *request)
{
	size_t size = sizeof(request->mad.sa.data);
	const struct ib_multipath_record *asked =
		request->body ? g_bytes_get_data(request->body, &size) : request->mad.sa.data;

	if (size < sizeof(*asked) || !asked->source_count || !asked->destination_count)
		return NULL;
	size -= sizeof(*asked);
	return size / sizeof(union ib_gid) >= (size_t)asked->source_count + asked->destination_count
		       ? asked
		       : NULL;
}

/* Makes the call one for a PathRecord with the same demands. */
static void ask_for_paths_like(struct admin_call *call, const struct ib_multipath_record *multipath)
{
	struct ib_path_record path = {
		.traffic_class = multipath->traffic_class,
		.reversible_count = multipath->reversible_count,
		.pkey = multipath->pkey,
		.qos_sl = multipath->qos_sl,
		.mtu = multipath->mtu,
		.rate = multipath->rate,
	};

	memcpy(call->asked, &path, sizeof(path));
	call->asked[0] = multipath->service_id_high;
	memcpy(&call->asked[1], multipath->service_id_low, sizeof(multipath->service_id_low));
	call->components = (call->components & MULTIPATH_SHARED_COMPONENTS)
				   << MULTIPATH_COMPONENT_SHIFT |
			   (admin_has(call, MULTIPATH_HAS_SERVICE_ID) ? PATH_HAS_SERVICE_ID : 0);
}

/*
 * NumbPath counts all pairs together. Each source is paired with another destination before any is
 * used again, so that a few paths, as for path migration, share no end.
 */
uint16_t admin_find_multiple_paths(struct admin_call *call)
{
	const struct ib_multipath_record *asked = multipath_in(call->request);

	if (!admin_has(call, MULTIPATH_HAS_COUNTS))
		return SA_STATUS(INSUF_COMPS);
	if (!asked)
		return SA_STATUS(REQ_INVALID);

	unsigned sources = asked->source_count, destinations = asked->destination_count;

	for (unsigned i = 0; i < sources + destinations; i++)
		if (!sm_find_gid(call->subnet, &asked->gids[i]))
			return SA_STATUS(INVALID_GID);
	ask_for_paths_like(call, asked);

	unsigned wanted = paths_wanted(call);
	unsigned each = MAX(wanted / (sources * destinations), 1);

	for (unsigned i = 0; i < sources * destinations && call->record_count < wanted; i++) {
		unsigned source = i % sources;
		unsigned destination = sources + (source + i / sources) % destinations;
		struct path_end from = { .port = sm_find_gid(call->subnet, &asked->gids[source]) };
		struct path_end to = { .port = sm_find_gid(call->subnet,
							   &asked->gids[destination]) };

		if (!add_paths(call, from, to, each))
			break;
	}
	return UMAD_STATUS_SUCCESS;
}
