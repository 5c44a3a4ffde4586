/* An id's memberships of multicast groups. */
#include <infiniband/verbs.h>

#include "dataplane/wire/gid_ip.h"
#include "vm/verbs/ucma/internal.h"

enum {
	/* IPoIB's MGIDs have 0x1b here. */
	MGID_SIGNATURE_BYTE = 3,
	MGID_SIGNATURE_UDP = 0x01,
};

/* An IPv6 address that starts like this, with any scope, is an MGID of the administrator's. */
#define ASSIGNED_MGID UINT32_C(0xff10a01b)
#define ASSIGNED_MGID_MASK UINT32_C(0xfff0ffff)

/* Zero asks the administrator for a new group. */
static union ib_gid mgid_for(const struct ucma_id *id, const union ucma_address *address)
{
	struct in6_addr host = ucma_address_host(address);
	union ib_gid mgid = ipoib_mgid_for_group(&host, ucma_rail_pkey(id->rail));

	if (ucma_address_is_any(address))
		return (union ib_gid){ 0 };
	if (address->family == AF_IB ||
	    (be32toh(host.s6_addr32[0]) & ASSIGNED_MGID_MASK) == ASSIGNED_MGID)
		return gid_of_ip(host);
	/* A group has one Q_Key, so only IPoIB's port space can share IPoIB's groups. */
	if (id->port_space != RDMA_PS_IPOIB)
		mgid.raw[MGID_SIGNATURE_BYTE] = MGID_SIGNATURE_UDP;
	return mgid;
}

static struct ucma_event *add_event(struct ucma_membership *membership, enum ucma_event_type type,
				    int status)
{
	struct ucma_event *event = ucma_event_add(membership->id, type, status);

	event->membership = membership;
	event->response.uid = membership->uid;
	event->response.id = membership->handle;
	return event;
}

/* A join that is still under way may yet be granted, so that is left too. */
static void give_up(struct ucma_membership *membership)
{
	struct ucma_rail *rail = membership->id->rail;

	sa_cancel(&membership->query);
	if (membership->is_held_by_ipoib)
		ipoib_hold_group(rail->interface.ipoib, &membership->mgid, false);
	else if (membership->join_state && membership->mgid.raw[0])
		ucma_rail_leave_later(rail, &membership->mgid, membership->join_state);
	membership->is_held_by_ipoib = false;
	membership->join_state = 0;
}

static void fail(struct ucma_membership *membership, int error)
{
	give_up(membership);
	add_event(membership, UCMA_MULTICAST_ERROR, error);
}

static void report_join(struct ucma_membership *membership, const struct sa_destination *group)
{
	struct rdma_ucm_ud_param *param =
		&add_event(membership, UCMA_MULTICAST_JOIN, 0)->response.param.ud;

	param->qp_num = IB_QPN_MULTICAST;
	param->qkey = group->qkey;
	param->ah_attr = (struct ib_uverbs_ah_attr){
		.grh = { .flow_label = group->flow_label,
			 .hop_limit = group->hop_limit,
			 .traffic_class = group->traffic_class },
		.dlid = group->lid,
		.sl = group->sl,
		.static_rate = (uint8_t)sa_rate_from_mbps(group->rate_mbps),
		.is_global = true,
		.port_num = membership->id->rail->port->number,
	};
	memcpy(param->ah_attr.grh.dgid, &group->gid, sizeof(group->gid));
}

static void answered(struct sa_query *query, enum sa_outcome outcome,
		     const struct sa_destination *group)
{
	struct ucma_membership *membership = owner_of(query, struct ucma_membership, query);

	if (!group) {
		fail(membership, outcome == SA_TIMED_OUT ? -ETIMEDOUT : -EINVAL);
		return;
	}
	if (!membership->mgid.raw[0])
		membership->mgid = group->gid;
	report_join(membership, group);
}

static void ask_to_join(struct ucma_membership *membership, struct sa_destination like)
{
	struct ucma_id *id = membership->id;

	TAILQ_INSERT_TAIL(&id->memberships, membership, id_link);
	TAILQ_INSERT_TAIL(&id->rail->memberships, membership, rail_link);
	membership->is_held_by_ipoib =
		ipoib_hold_group(id->rail->interface.ipoib, &membership->mgid, true);
	/* That is the only membership that IPoIB will give up for us. */
	if (membership->is_held_by_ipoib)
		membership->join_state = UMAD_SA_MCM_JOIN_STATE_FULL_MEMBER;
	like.qkey = ucma_id_qkey(id);
	sa_join(&id->rail->mad, &membership->query, &membership->mgid, membership->join_state,
		&like);
}

static int join(struct ucma_id *id, struct ucma_request *request,
		const struct rdma_ucm_join_mcast *command)
{
	union ucma_address address;

	if (!ucma_address_parse(&address, &command->addr, command->addr_size) ||
	    command->join_flags >= RDMA_MC_JOIN_FLAG_RESERVED || id->qp_type != IBV_QPT_UD ||
	    !id->rail || (id->state != UCMA_ID_BOUND && id->state != UCMA_ID_HAS_ADDRESS))
		return -EINVAL;
	if (port_is_ethernet(id->rail->port))
		return -EOPNOTSUPP;

	const struct sa_destination *broadcast = ipoib_broadcast(id->rail->interface.ipoib);

	if (!broadcast)
		return -EADDRNOTAVAIL;

	struct ucma_membership *membership = g_new(struct ucma_membership, 1);

	*membership = (struct ucma_membership){
		.id = id,
		.uid = command->uid,
		.mgid = mgid_for(id, &address),
		.join_state = command->join_flags == RDMA_MC_JOIN_FLAG_FULLMEMBER
				      ? UMAD_SA_MCM_JOIN_STATE_FULL_MEMBER
				      : UMAD_SA_MCM_JOIN_STATE_SEND_ONLY_FULL_MEMBER,
		.query.done = answered,
	};
	if (!ucma_handle_add(&id->ucma->memberships, membership, &membership->handle)) {
		g_free(membership);
		return -ENOMEM;
	}
	ask_to_join(membership, *broadcast);
	return ucma_respond(request, command->response, &membership->handle,
			    sizeof(membership->handle));
}

int ucma_join_mcast(struct ucma_id *id, struct ucma_request *request)
{
	return join(id, request, &request->command.join_mcast);
}

int ucma_join_ip_mcast(struct ucma_id *id, struct ucma_request *request)
{
	const struct rdma_ucm_join_ip_mcast *old = &request->command.join_ip_mcast;
	struct rdma_ucm_join_mcast command = { .response = old->response,
					       .uid = old->uid,
					       .addr_size = sizeof(old->addr) };

	memcpy(&command.addr, &old->addr, sizeof(old->addr));
	return join(id, request, &command);
}

static void destroy(struct ucma_membership *membership)
{
	struct ucma_id *id = membership->id;

	give_up(membership);
	ucma_events_discard(id, membership);
	TAILQ_REMOVE(&id->memberships, membership, id_link);
	TAILQ_REMOVE(&id->rail->memberships, membership, rail_link);
	ucma_handle_remove(&id->ucma->memberships, membership->handle);
	g_free(membership);
}

int ucma_leave_mcast(struct ucma_id *none, struct ucma_request *request)
{
	const struct rdma_ucm_destroy_id *command = &request->command.destroy_id;
	struct ucma_membership *membership =
		ucma_handle_find(&request->file->ucma->memberships, command->id);

	if (!membership)
		return -ENOENT;
	if (membership->id->file != request->file)
		return -EINVAL;

	struct rdma_ucm_destroy_id_resp response = { membership->events_reported };

	destroy(membership);
	return ucma_respond(request, command->response, &response, sizeof(response));
}

void ucma_id_leave_groups(struct ucma_id *id)
{
	for (struct ucma_membership *each = TAILQ_FIRST(&id->memberships), *next; each;
	     each = next) {
		next = TAILQ_NEXT(each, id_link);
		destroy(each);
	}
}

/* The administrator has forgotten the port's groups, and their LIDs may change. */
void ucma_rail_changed(struct port_watcher *watcher, unsigned events)
{
	struct ucma_rail *rail = owner_of(watcher, struct ucma_rail, watcher);
	struct ucma_membership *membership;

	TAILQ_FOREACH(membership, &rail->memberships, rail_link)
		if (membership->join_state && events != PORT_EVENT_PKEYS)
			fail(membership, -ENETRESET);
}
