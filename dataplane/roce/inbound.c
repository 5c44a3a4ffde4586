/* From a native packet, or one of IPoIB's, to an Ethernet frame. */
#include "dataplane/roce/internal.h"

/* What an adapter's requests name, or the outside has used towards it. NULL if nothing. */
static const struct rocev2_addresses *bound_addresses(struct roce *roce, const struct frame *frame)
{
	uint16_t lid = be16toh(frame->lrh->slid);
	struct rocev2_addresses requested;

	if (unlikely(cm_is_message(frame)) &&
	    connection_addresses(cm_datagram_of(frame), &requested))
		bindings_note(roce, lid, IB_QPN_GSI, requested);

	const struct rocev2_addresses *bound = bindings_find(roce, lid, bth_qpn(frame->bth));

	/* A datagram's sender may have learnt the number from a connection's private data. */
	if (!bound && (frame->bth->opcode & IB_SERVICE_MASK) == IB_UD)
		return bindings_find(roce, lid, IB_QPN_GSI);
	return bound;
}

/* GIDs that can be a pair of IP addresses. */
static bool read_gids(const struct ib_grh *grh, struct rocev2_addresses *addresses)
{
	if (!grh)
		return false;
	*addresses = (struct rocev2_addresses){ ip_of_gid(grh->sgid), ip_of_gid(grh->dgid) };
	return IN6_IS_ADDR_V4MAPPED(&addresses->source) == rocev2_is_ipv4(addresses);
}

/* A DGID is one of the outside's addresses, unless it is the port's own and a binding says more. */
static bool find_addresses(struct roce *roce, const struct frame *frame,
			   struct rocev2_addresses *addresses)
{
	const union ib_gid own = port_gid(roce->qp.port);
	bool has_pair = read_gids(frame->grh, addresses);

	if (has_pair && !gids_equal(&frame->grh->dgid, &own))
		return true;

	const struct rocev2_addresses *bound = bound_addresses(roce, frame);

	if (bound)
		*addresses = *bound;
	return bound || has_pair;
}

static void read_traffic_fields(const struct ib_grh *grh, struct rocev2_route *route)
{
	route->traffic_class = grh ? grh_traffic_class(grh) : 0;
	route->flow_label = grh ? grh_flow_label(grh) : 0;
	route->hop_limit = grh && grh->hop_limit ? grh->hop_limit : ROCEV2_HOP_LIMIT;
}

/* Returns the packet's size. */
static size_t write_packet(uint8_t *ip, const struct frame *frame, const struct rocev2_route *route)
{
	unsigned transport_size = rocev2_transport_size(frame);
	uint8_t *transport = rocev2_write(ip, route, transport_size);
	uint8_t *end = transport + transport_size;
	size_t size = (size_t)(end - ip) + IB_ICRC_SIZE;

	memcpy(transport, frame->bth, transport_size);
	((struct ib_bth *)transport)->pkey = htobe16(IB_PKEY_DEFAULT);
	if (unlikely(cm_is_message(frame)))
		connection_to_roce((struct cm_datagram *)(end - MAD_SIZE), &route->addresses);
	rocev2_icrc_write(ip, size);
	return size;
}

/* Once the adapter has accepted a packet, a drop is the RoCE port's and not the link's. */
enum drop roce_inbound_receive(struct qp *qp, const struct frame *frame)
{
	struct roce *roce = owner_of(qp, struct roce, qp);
	uint8_t bytes[ROCE_FRAME_MAX];
	struct rocev2_route route;

	if (unlikely(!find_addresses(roce, frame, &route.addresses))) {
		roce->counters[ROCE_DROP_NO_ADDRESS]++;
		return DROP_NONE;
	}
	read_traffic_fields(frame->grh, &route);
	*(struct ethernet_header *)bytes = (struct ethernet_header){
		.destination = roce->mac,
		.source = ipoib_mac_at(roce->ipoib, be16toh(frame->lrh->slid)),
		.type = htobe16(rocev2_is_ipv4(&route.addresses) ? ETHERTYPE_IP : ETHERTYPE_IPV6),
	};

	size_t size = ETH_HLEN + write_packet(bytes + ETH_HLEN, frame, &route);

	if (likely(delivery_add(roce, bytes, size))) {
		roce->counters[ROCE_RCV_PACKETS]++;
		roce->counters[ROCE_RCV_BYTES] += size;
	}
	return DROP_NONE;
}

/* The interface joins no segments, so a frame is no longer than a link's packet. */
bool roce_inbound_take_ip(void *context, const struct iovec *pieces, unsigned count)
{
	uint8_t bytes[sizeof(struct outside_header) + IB_PACKET_MAX];
	size_t size = 0;

	for (unsigned i = 0; i < count; size += pieces[i++].iov_len) {
		assert(size + pieces[i].iov_len <= sizeof(bytes));
		memcpy(bytes + size, pieces[i].iov_base, pieces[i].iov_len);
	}
	delivery_add(context, bytes + sizeof(struct virtio_net_hdr),
		     size - sizeof(struct virtio_net_hdr));
	return true;
}
