/* What an id has come to know: its device, addresses, GIDs and path. */
#include "dataplane/ethernet/port.h"
#include "dataplane/wire/gid_ip.h"
#include "vm/verbs/ucma/internal.h"

/* The library then finds the device by its GUID. */
#define NO_DEVICE_INDEX UINT32_MAX

static union ucma_address gid_address(const struct ucma_id *id, const union ucma_address *address,
				      union ib_gid gid)
{
	if (address->family == AF_IB)
		return *address;
	return (union ucma_address){
		.ib = { .family = AF_IB,
			.pkey = id->rail ? htobe16(ucma_id_pkey(id)) : 0,
			.gid = gid,
			.service_id = htobe64(ucma_id_service(id, address)) },
	};
}

static int respond_with_addresses(const struct ucma_id *id, struct ucma_request *request,
				  union ucma_address source, union ucma_address destination)
{
	struct rdma_ucm_query_addr_resp response = {
		.src_size = (uint16_t)ucma_address_size(source.family),
		.dst_size = (uint16_t)ucma_address_size(destination.family),
		.ibdev_index = NO_DEVICE_INDEX,
	};

	if (request->response_room < offsetof(struct rdma_ucm_query_addr_resp, ibdev_index))
		return -ENOSPC;
	memcpy(&response.src_addr, &source, response.src_size);
	memcpy(&response.dst_addr, &destination, response.dst_size);
	if (id->rail) {
		response.node_guid = htobe64(id->rail->port->node->identity.guid);
		response.port_num = id->rail->port->number;
		response.pkey = htobe16(ucma_id_pkey(id));
	}
	return ucma_respond(request, request->command.query.response, &response, sizeof(response));
}

static int respond_with_path(const struct ucma_id *id, struct ucma_request *request)
{
	const struct rdma_ucm_query_path_resp head = { .num_paths = id->has_path };
	struct ib_path_rec_data path = { .flags = UCMA_PATH_FLAGS };
	uint8_t response[sizeof(head) + sizeof(path)];

	memcpy(path.path_rec, &id->path, sizeof(path.path_rec));
	memcpy(response, &head, sizeof(head));
	memcpy(response + sizeof(head), &path, sizeof(path));
	return ucma_respond(request, request->command.query.response, response,
			    id->has_path ? sizeof(response) : sizeof(head));
}

static union ib_gid own_gid(const struct ucma_id *id)
{
	const union ib_gid like =
		id->peer_gid.guid ? id->peer_gid : gid_of_ip(ucma_address_host(&id->source));

	return id->rail ? port_gid_towards(id->rail->port, &like) : (union ib_gid){ 0 };
}

int ucma_query(struct ucma_id *id, struct ucma_request *request)
{
	switch (request->command.query.option) {
	case RDMA_USER_CM_QUERY_ADDR:
		return respond_with_addresses(id, request, id->source, id->destination);
	case RDMA_USER_CM_QUERY_GID:
		return respond_with_addresses(id, request,
					      gid_address(id, &id->source, own_gid(id)),
					      gid_address(id, &id->destination, id->peer_gid));
	case RDMA_USER_CM_QUERY_PATH:
		return respond_with_path(id, request);
	default:
		return -ENOSYS;
	}
}

static struct ib_user_path_rec unpack_path(const struct ib_path_record *path)
{
	return (struct ib_user_path_rec){
		.dlid = path->dlid,
		.slid = path->slid,
		.flow_label = htobe32(path_flow_label(path)),
		.reversible = bits_get(path->reversible_count, PATH_REVERSIBLE),
		.mtu = bits_get(path->mtu, SA_VALUE),
		.hop_limit = path_hop_limit(path),
		.traffic_class = path->traffic_class,
		.numb_path = 1,
		.sl = path_sl(path),
		.mtu_selector = UMAD_SA_SELECTOR_EXACTLY,
		.rate_selector = UMAD_SA_SELECTOR_EXACTLY,
		.rate = path->rate & SA_VALUE,
		.packet_life_time_selector = UMAD_SA_SELECTOR_EXACTLY,
		.packet_life_time = path->packet_life & SA_VALUE,
		.preference = path->preference,
	};
}

/* The older command, which gives all of the above at once but has no room for AF_IB. */
int ucma_query_route(struct ucma_id *id, struct ucma_request *request)
{
	struct rdma_ucm_query_route_resp response = { .num_paths = id->has_path,
						      .ibdev_index = NO_DEVICE_INDEX };
	struct ib_user_path_rec *route = &response.ib_route[0];
	union ib_gid gid = own_gid(id);

	response.src_addr = id->source.ipv6;
	response.dst_addr = id->destination.ipv6;
	if (id->has_path)
		*route = unpack_path(&id->path);
	memcpy(route->sgid, &gid, sizeof(route->sgid));
	memcpy(route->dgid, &id->peer_gid, sizeof(route->dgid));
	if (id->rail) {
		response.node_guid = htobe64(id->rail->port->node->identity.guid);
		response.port_num = id->rail->port->number;
		route->pkey = htobe16(ucma_id_pkey(id));
	}
	return ucma_respond(request, request->command.query.response, &response, sizeof(response));
}
