/* A connection's path: as the administrator gives it, as a REQ carries it, and as an address. */
#include "dataplane/cm/internal.h"
#include "dataplane/ethernet/port.h"

enum {
	TIME_CODE_MAX = 31
};

/* The sum of two powers of two, rounded to one: up if they are within a factor of two. */
uint8_t cm_ack_timeout(unsigned ack_delay, unsigned packet_life)
{
	unsigned longer = MAX(ack_delay, packet_life + 1);
	unsigned shorter = MIN(ack_delay, packet_life + 1);

	return (uint8_t)MIN(longer + (longer - shorter <= 1), TIME_CODE_MAX);
}

unsigned cm_packet_life(const struct ib_path_record *path)
{
	return MIN(bits_get(path->packet_life, SA_VALUE), TIME_CODE_MAX - 1);
}

void cm_set_path(struct cm_connection *connection, const struct ib_path_record *path)
{
	connection->path = *path;
	connection->pkey_index = port_pkey_index(connection->port, be16toh(path->pkey));
	connection->ack_timeout = (uint8_t)(cm_packet_life(path) + 1);
}

struct ud_address cm_peer_address(const struct cm_connection *connection)
{
	const struct ib_path_record *path = &connection->path;

	return (struct ud_address){
		.lid = be16toh(path->dlid),
		.sl = path_sl(path),
		.path_bits = lid_path_bits(be16toh(path->slid), connection->port->settings.lmc),
		.qpn = IB_QPN_GSI,
		.qkey = IB_QKEY_GSI,
		.global = path_hop_limit(path) > 1,
		.traffic_class = path->traffic_class,
		.hop_limit = path_hop_limit(path),
		.flow_label = path_flow_label(path),
		.gid = path->dgid,
	};
}

struct cm_req_path cm_path_for_req(const struct ib_path_record *path)
{
	bool is_local = path_hop_limit(path) <= 1;

	return (struct cm_req_path){
		.local_lid = is_local ? path->slid : htobe16(IB_LID_PERMISSIVE),
		.remote_lid = is_local ? path->dlid : htobe16(IB_LID_PERMISSIVE),
		.local_gid = path->sgid,
		.remote_gid = path->dgid,
		.flow_rate = htobe32(path_flow_label(path) << CM_FLOW_LABEL_SHIFT |
				     bits_get(path->rate, SA_VALUE)),
		.traffic_class = path->traffic_class,
		.hop_limit = path_hop_limit(path),
		.sl_local = bits_of(CM_SL, path_sl(path)) | bits_of(CM_SUBNET_LOCAL, is_local),
		.ack_timeout = bits_of(CM_TIME, cm_ack_timeout(CM_ACK_DELAY, cm_packet_life(path))),
	};
}

static void follow_packet_back(struct ib_path_record *path, const struct cm_arrival *arrival)
{
	const struct ud_address *sender = &arrival->envelope->peer;

	path->dlid = htobe16(sender->lid);
	path->slid = htobe16(arrival->port->settings.lid | sender->path_bits);
	path->qos_sl = htobe16(sender->sl);
}

struct ib_path_record cm_path_from_req(const struct cm_arrival *arrival)
{
	const struct cm_req *req = &arrival->message->req;
	const struct cm_req_path *given = &req->primary;
	uint32_t flow_rate = be32toh(given->flow_rate);
	struct ib_path_record path = {
		.service_id = req->service_id,
		.dgid = given->local_gid,
		.sgid = given->remote_gid,
		.dlid = given->local_lid,
		.slid = given->remote_lid,
		.flow_hop = sa_sl_flow_hop(0, flow_rate >> CM_FLOW_LABEL_SHIFT, given->hop_limit),
		.traffic_class = given->traffic_class,
		.reversible_count = PATH_REVERSIBLE,
		.pkey = req->pkey,
		.qos_sl = htobe16((uint16_t)bits_get(given->sl_local, CM_SL)),
		.mtu = sa_exactly(bits_get(req->mtu_rnr, CM_MTU)),
		.rate = sa_exactly(flow_rate & CM_RATE),
		.packet_life = sa_exactly(MAX(bits_get(given->ack_timeout, CM_TIME), 1) - 1),
	};

	/* A sender beyond a router cannot know the LIDs of this subnet. */
	if (given->local_lid == htobe16(IB_LID_PERMISSIVE))
		follow_packet_back(&path, arrival);
	return path;
}

struct ib_path_record cm_path_from_sidr_req(const struct cm_arrival *arrival)
{
	const struct ud_address *sender = &arrival->envelope->peer;
	struct ib_path_record path = {
		.dgid = sender->gid,
		.sgid = port_gid_towards(arrival->port, &sender->gid),
		.flow_hop = sa_sl_flow_hop(0, sender->flow_label,
					   sender->global ? sender->hop_limit : 0),
		.traffic_class = sender->traffic_class,
		.pkey = htobe16(arrival->port->settings.pkeys[arrival->envelope->pkey_index]),
	};

	follow_packet_back(&path, arrival);
	return path;
}
