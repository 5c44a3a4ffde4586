/* From an address to a GID, by IPoIB; and from that to a path, by the administrator. */
#include <arpa/inet.h>

#include "dataplane/ipoib/inet.h"
#include "dataplane/node/slowdown.h"
#include "vm/verbs/ucma/internal.h"

enum {
	/* Programs choose their timeouts for hardware, which does not wait for a CPU. */
	TIMEOUT_MIN_MS = 1000,
	TIMEOUT_MAX_MS = 60000, /* every question has been given up by then */
	FLOW_INFO_CLASS_SHIFT = 20,
	QOS_CLASS_SHIFT = 4,
};

void ucma_id_stop_resolving(struct ucma_id *id)
{
	ipoib_lookup_cancel(&id->lookup);
	sa_cancel(&id->query);
	if (id->resolving_rail)
		node_timer_stop(id->resolving_rail->port->node, &id->deadline);
}

/* The program may try again. */
static void fail(struct ucma_id *id, int error)
{
	bool is_route = id->state == UCMA_ID_RESOLVING_ROUTE;

	ucma_id_stop_resolving(id);
	id->state = is_route ? UCMA_ID_HAS_ADDRESS : UCMA_ID_BOUND;
	ucma_event_add(id, is_route ? UCMA_ROUTE_ERROR : UCMA_ADDR_ERROR, error);
}

static void miss_deadline(struct timer *timer)
{
	fail(owner_of(timer, struct ucma_id, deadline), -ETIMEDOUT);
}

static void set_deadline(struct ucma_id *id, uint32_t timeout_ms)
{
	struct node *node = id->resolving_rail->port->node;
	ps_t timeout_ps = CLAMP(timeout_ms, TIMEOUT_MIN_MS, TIMEOUT_MAX_MS) * PS_PER_MS;

	id->deadline.fire = miss_deadline;
	node_timer_start(node, &id->deadline, node_slowed_ps(node, timeout_ps));
}

static void choose_source(struct ucma_id *id)
{
	struct in6_addr host = ucma_rail_source(id->rail, &id->destination);

	if (ucma_address_is_any(&id->destination))
		host = id->source.family == AF_INET ? ip_map_ipv4(htobe32(INADDR_LOOPBACK))
						    : in6addr_loopback;
	ucma_address_set_host(&id->source, &host);
	if (id->source.family == AF_INET6 && IN6_IS_ADDR_LINKLOCAL(&host))
		id->source.ipv6.sin6_scope_id = id->rail->interface.index;
}

static void set_peer(struct ucma_id *id, union ib_gid gid)
{
	ucma_id_stop_resolving(id);
	id->rail = id->resolving_rail;
	id->peer_gid = gid;
	if (ucma_address_is_zero(&id->source))
		choose_source(id);
	id->state = UCMA_ID_HAS_ADDRESS;
	ucma_event_add(id, UCMA_ADDR_RESOLVED, 0);
}

static void looked_up(struct ipoib_lookup *lookup, const union ib_gid *gid)
{
	struct ucma_id *id = owner_of(lookup, struct ucma_id, lookup);

	if (gid)
		set_peer(id, *gid);
	else
		fail(id, -ETIMEDOUT);
}

static void find_roce_peer(struct ucma_id *id)
{
	union ib_gid gid;

	if (ucma_roce_find_peer(id->resolving_rail, &id->destination, &gid))
		set_peer(id, gid);
	else
		fail(id, -EHOSTUNREACH);
}

static void find_peer(struct ucma_id *id, uint32_t timeout_ms)
{
	const struct ucma_rail *rail = id->resolving_rail;
	const struct ucma_rail *local = ucma_rail_with(id->ucma, &id->destination);
	struct in6_addr host = ucma_address_host(&id->destination);

	if (port_is_ethernet(rail->port)) {
		find_roce_peer(id);
	} else if (local || ucma_address_is_any(&id->destination)) {
		set_peer(id, port_gid(local ? local->port : rail->port));
	} else if (id->destination.family == AF_IB) {
		set_peer(id, id->destination.ib.gid);
	} else if (inet_is_multicast(&host)) {
		set_peer(id, ipoib_mgid_for_group(&host, ucma_rail_pkey(rail)));
	} else {
		id->state = UCMA_ID_RESOLVING_ADDRESS;
		id->lookup.done = looked_up;
		ipoib_lookup_start(rail->interface.ipoib, &id->lookup, &host);
		set_deadline(id, timeout_ms);
	}
}

static int bind_for(struct ucma_id *id, const union ucma_address *source,
		    const union ucma_address *destination)
{
	union ucma_address any = { .ib.family = destination->family };

	if (id->state != UCMA_ID_NEW)
		return id->state == UCMA_ID_BOUND ? 0 : -EINVAL;
	if (destination->family == AF_IB)
		any.ib.pkey = destination->ib.pkey;
	return ucma_id_bind(id, source->family ? source : &any);
}

/* A gateway forwards only IP, so there is nobody to ask about other subnets. */
static int refuse_other_subnet(const struct ucma *ucma, const union ucma_address *destination)
{
	struct in6_addr host = ucma_address_host(destination);
	bool is_ipv4 = IN6_IS_ADDR_V4MAPPED(&host);
	char text[INET6_ADDRSTRLEN];

	inet_ntop(is_ipv4 ? AF_INET : AF_INET6, &host.s6_addr32[is_ipv4 ? 3 : 0], text,
		  sizeof(text));
	if (ucma->rail_count)
		node_log(
			ucma->rails[0].port->node,
			"rdma_cm: %s is in none of this host's subnets, and RDMA does not cross a gateway",
			text);
	return -ENETUNREACH;
}

static int resolve(struct ucma_id *id, const union ucma_address *source,
		   const union ucma_address *destination, uint32_t timeout_ms)
{
	struct ucma_rail *route = ucma_rail_towards(id->ucma, destination);
	int error = bind_for(id, source, destination);

	if (error)
		return error;
	if (id->source.family != destination->family)
		return -EINVAL;
	if (!route)
		return refuse_other_subnet(id->ucma, destination);
	id->destination = *destination;
	id->resolving_rail = id->rail ? id->rail : route;
	find_peer(id, timeout_ms);
	return 0;
}

int ucma_resolve_ip(struct ucma_id *id, struct ucma_request *request)
{
	const struct rdma_ucm_resolve_ip *command = &request->command.resolve_ip;
	union ucma_address source;
	union ucma_address destination;

	if ((!ucma_address_parse(&source, &command->src_addr, sizeof(command->src_addr)) &&
	     source.family) ||
	    !ucma_address_parse(&destination, &command->dst_addr, sizeof(command->dst_addr)))
		return -EINVAL;
	return resolve(id, &source, &destination, command->timeout_ms);
}

int ucma_resolve_addr(struct ucma_id *id, struct ucma_request *request)
{
	const struct rdma_ucm_resolve_addr *command = &request->command.resolve_addr;
	union ucma_address source = { 0 };
	union ucma_address destination;

	if (command->reserved ||
	    (command->src_size &&
	     !ucma_address_parse(&source, &command->src_addr, command->src_size)) ||
	    !ucma_address_parse(&destination, &command->dst_addr, command->dst_size))
		return -EINVAL;
	return resolve(id, &source, &destination, command->timeout_ms);
}

void ucma_id_set_route(struct ucma_id *id, const struct ib_path_record *path)
{
	ucma_id_stop_resolving(id);
	id->path = *path;
	id->has_path = true;
	id->state = UCMA_ID_HAS_ROUTE;
	ucma_event_add(id, UCMA_ROUTE_RESOLVED, 0);
}

static void path_found(struct sa_query *query, enum sa_outcome outcome,
		       const struct sa_destination *answer)
{
	struct ucma_id *id = owner_of(query, struct ucma_id, query);

	if (answer)
		ucma_id_set_route(id, &answer->path);
	else
		fail(id, outcome == SA_TIMED_OUT ? -ETIMEDOUT : -EINVAL);
}

/* What a manager's quality-of-service policy may choose the path by. Returns its component. */
static uint64_t describe_traffic(const struct ucma_id *id, struct ib_path_record *wanted)
{
	const union ucma_address *source = &id->source;

	if (source->family == AF_INET) {
		wanted->qos_sl = htobe16((uint16_t)(id->type_of_service << QOS_CLASS_SHIFT));
		return PATH_HAS_QOS_CLASS;
	}

	be32_t flow = source->family == AF_IB ? source->ib.flow_info : source->ipv6.sin6_flowinfo;

	wanted->traffic_class = (uint8_t)(be32toh(flow) >> FLOW_INFO_CLASS_SHIFT);
	return PATH_HAS_TRAFFIC_CLASS;
}

int ucma_resolve_route(struct ucma_id *id, struct ucma_request *request)
{
	if (id->state != UCMA_ID_HAS_ADDRESS)
		return -EINVAL;
	if (port_is_ethernet(id->rail->port)) {
		const struct ib_path_record path = ucma_roce_path(id);

		ucma_id_set_route(id, &path);
		return 0;
	}

	struct ib_path_record wanted = {
		.service_id = htobe64(ucma_id_service(id, &id->destination)),
		.dgid = id->peer_gid,
		.pkey = htobe16(ucma_id_pkey(id)),
	};
	uint64_t components = PATH_HAS_SERVICE_ID | describe_traffic(id, &wanted);

	id->state = UCMA_ID_RESOLVING_ROUTE;
	id->query.done = path_found;
	sa_find_path_like(&id->rail->mad, &id->query, &wanted, components);
	set_deadline(id, request->command.resolve_route.timeout_ms);
	return 0;
}
