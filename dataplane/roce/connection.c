/* The addresses in connection management's messages: IP outside, GIDs and LIDs in the fabric. */
#include "dataplane/roce/internal.h"

/* Annex A11: such a service ID ends with a protocol's byte and a port's two. */
#define IP_SERVICE_PREFIX UINT64_C(0x0000000001)
#define IP_SERVICE_BITS 24

static uint16_t attribute_of(const struct cm_datagram *mad)
{
	return be16toh(mad->header.attr_id);
}

static void set_pkey(struct cm_datagram *mad, uint16_t pkey)
{
	if (attribute_of(mad) == UMAD_CM_ATTR_REQ)
		mad->message.req.pkey = htobe16(pkey);
	else if (attribute_of(mad) == UMAD_CM_ATTR_SIDR_REQ)
		mad->message.sidr_req.pkey = htobe16(pkey);
}

void connection_to_native(const struct roce *roce, struct cm_datagram *mad,
			  const struct sa_destination *path)
{
	const struct port *port = roce->qp.port;
	struct cm_req_path *primary = &mad->message.req.primary;

	set_pkey(mad, port->settings.pkeys[roce->qp.pkey_index]);
	if (attribute_of(mad) != UMAD_CM_ATTR_REQ)
		return;
	primary->local_lid = htobe16(port->settings.lid);
	primary->remote_lid = htobe16(path->lid);
	primary->local_gid = port_gid(port);
	primary->remote_gid = path->gid;
	primary->sl_local = bits_of(CM_SL, path->sl) | CM_SUBNET_LOCAL;
}

/* As Linux writes a RoCE path: with no LIDs, and as if across a router. */
void connection_to_roce(struct cm_datagram *mad, const struct rocev2_addresses *addresses)
{
	struct cm_req_path *primary = &mad->message.req.primary;

	set_pkey(mad, IB_PKEY_DEFAULT);
	if (attribute_of(mad) != UMAD_CM_ATTR_REQ)
		return;
	primary->local_lid = primary->remote_lid = htobe16(IB_LID_PERMISSIVE);
	primary->local_gid = gid_of_ip(addresses->source);
	primary->remote_gid = gid_of_ip(addresses->destination);
	primary->sl_local = 0;
	if (primary->hop_limit <= 1)
		primary->hop_limit = ROCEV2_HOP_LIMIT;
}

uint32_t connection_offered_qpn(const struct cm_datagram *mad)
{
	const union cm_message *message = &mad->message;

	switch (attribute_of(mad)) {
	case UMAD_CM_ATTR_REQ:
		return be24_get(message->req.qpn);
	case UMAD_CM_ATTR_REP:
		return be24_get(message->rep.qpn);
	case UMAD_CM_ATTR_SIDR_REP:
		return be24_get(message->sidr_rep.qpn);
	default:
		return IB_QPN_GSI;
	}
}

static bool read_ip_header(be64_t service_id, const uint8_t *data,
			   struct rocev2_addresses *addresses)
{
	const struct cm_ip_header *header = (const struct cm_ip_header *)data;
	unsigned version = bits_get(header->ip_version, CM_IP_VERSION);

	if (be64toh(service_id) >> IP_SERVICE_BITS != IP_SERVICE_PREFIX || header->version)
		return false;
	*addresses = (struct rocev2_addresses){ header->source, header->destination };
	if (version == 4) {
		addresses->source = ip_map_ipv4(addresses->source.s6_addr32[3]);
		addresses->destination = ip_map_ipv4(addresses->destination.s6_addr32[3]);
	}
	return (version == 4 || version == 6) &&
	       IN6_IS_ADDR_V4MAPPED(&addresses->source) == rocev2_is_ipv4(addresses);
}

bool connection_addresses(const struct cm_datagram *mad, struct rocev2_addresses *addresses)
{
	const union cm_message *message = &mad->message;

	if (attribute_of(mad) == UMAD_CM_ATTR_REQ)
		return read_ip_header(message->req.service_id, message->req.data, addresses);
	return attribute_of(mad) == UMAD_CM_ATTR_SIDR_REQ &&
	       read_ip_header(message->sidr_req.service_id, message->sidr_req.data, addresses);
}
