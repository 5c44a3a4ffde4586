/* From an Ethernet frame, which may be anything at all, to a native packet. */
#include "dataplane/roce/internal.h"
#include "dataplane/wire/packet.h"

static const enum roce_counter drop_for_fault[] = {
	[ROCEV2_BAD_LENGTH] = ROCE_DROP_BAD_LENGTH,
	[ROCEV2_BAD_HEADER] = ROCE_DROP_BAD_HEADER,
	[ROCEV2_BAD_ICRC] = ROCE_DROP_BAD_ICRC,
	[ROCEV2_BAD_OPCODE] = ROCE_DROP_BAD_OPCODE,
};

/* A MAC is one that IPoIB has told the outside of, or that proxy_answer() has. */
static bool find_peer(struct roce *roce, struct mac mac, union ib_gid *gid)
{
	struct roce_sender *sender = &roce->sender;
	const struct ipoib_address *address = ipoib_resolve(roce->ipoib, mac);
	struct in6_addr destination = sender->packet.route.addresses.destination;

	sender->peer_is_roce = address && address->flags_qpn & htobe32(IPOIB_FLAG_ROCE);
	*gid = address ? address->gid : gid_of_ip(destination);
	return address ||
	       (roce_may_be_gid(roce, destination) &&
		mac_to_number(ipoib_mac_for_guid(be64toh(gid->guid))) == mac_to_number(mac));
}

static enum roce_counter accept_packet(struct roce *roce, struct mac mac)
{
	struct roce_sender *sender = &roce->sender;
	const struct frame *frame = &sender->packet.frame;
	union ib_gid gid;

	if (unlikely(!pkeys_match(be16toh(frame->bth->pkey), IB_PKEY_DEFAULT)))
		return ROCE_DROP_BAD_PKEY;
	if (unlikely(bth_qpn(frame->bth) <= IB_QPN_GSI && !cm_is_message(frame)))
		return ROCE_DROP_MANAGEMENT;
	if (unlikely(!find_peer(roce, mac, &gid)))
		return ROCE_DROP_UNKNOWN_MAC;

	const struct sa_destination *path = peers_path(roce, &gid);

	if (unlikely(!path))
		return ROCE_NO_DROP;
	if (unlikely(frame->payload_size > path->mtu))
		return ROCE_DROP_TOO_LONG;
	sender->path = *path;
	sender->state = SENDER_HAS_ROCE;
	return ROCE_NO_DROP;
}

/* RoCE's multicast is IP's, and goes by IPoIB's groups. */
static enum rocev2_fault parse(struct roce_sender *sender)
{
	const struct ethernet_header *header = (const struct ethernet_header *)sender->frame;
	bool is_ip =
		header->type == htobe16(ETHERTYPE_IP) || header->type == htobe16(ETHERTYPE_IPV6);

	if (!is_ip || mac_is_multicast(header->destination))
		return ROCEV2_OTHER;

	enum rocev2_fault fault =
		rocev2_parse(&sender->packet, sender->frame + ETH_HLEN, sender->size - ETH_HLEN);

	if (!fault && rocev2_is_ipv4(&sender->packet.route.addresses) !=
			      (header->type == htobe16(ETHERTYPE_IP)))
		return ROCEV2_BAD_HEADER;
	return fault;
}

static enum roce_counter leave_to_interface(struct roce_sender *sender)
{
	cutter_start(&sender->cutter, sender->frame, sender->size);
	sender->state = SENDER_HAS_IP;
	return ROCE_NO_DROP;
}

enum roce_counter roce_outbound_accept(struct roce *roce, bool has_waited)
{
	struct roce_sender *sender = &roce->sender;

	if (unlikely(sender->size < ETH_HLEN || sender->size > ROCE_FRAME_MAX))
		return ROCE_DROP_BAD_LENGTH;
	if (port_is_ethernet(roce->qp.port))
		return leave_to_interface(sender);

	enum rocev2_fault fault = parse(sender);

	if (likely(!fault))
		return accept_packet(roce, ((struct ethernet_header *)sender->frame)->destination);
	if (fault != ROCEV2_OTHER)
		return drop_for_fault[fault];
	/* A solicitation that has waited went to IPoIB the first time. */
	return proxy_answer(roce) || has_waited ? ROCE_NO_DROP : leave_to_interface(sender);
}

/* An adapter is sent the two ports' GIDs, and another RoCE port the addresses to restore. */
static uint8_t *write_route(const struct roce *roce, const struct pkt *pkt)
{
	const struct roce_sender *sender = &roce->sender;
	const struct rocev2_route *route = &sender->packet.route;
	const struct ud_source from = {
		.lid = roce->qp.port->settings.lid,
		.vl = pkt->vl,
		.gid = sender->peer_is_roce ? gid_of_ip(route->addresses.source)
					    : port_gid(roce->qp.port),
	};
	const struct ud_address to = {
		.lid = pkt->dlid,
		.sl = pkt->sl,
		.global = true,
		.traffic_class = route->traffic_class,
		.hop_limit = route->hop_limit,
		.flow_label = route->flow_label,
		.gid = sender->peer_is_roce ? gid_of_ip(route->addresses.destination)
					    : sender->path.gid,
	};

	return packet_write_route(pkt->bytes, &from, &to, pkt->size);
}

/* An adapter's answers will lack the IP addresses, so they are kept for the queue pairs named. */
static void bind_sender(struct roce *roce)
{
	const struct rocev2_packet *packet = &roce->sender.packet;
	const struct rocev2_addresses inward = { packet->route.addresses.destination,
						 packet->route.addresses.source };
	uint16_t lid = roce->sender.path.lid;

	if (opcode_info[packet->frame.bth->opcode].extensions & IB_HAS_DETH)
		bindings_note(roce, lid, deth_source_qpn(datagram_deth(&packet->frame)), inward);
	if (cm_is_message(&packet->frame))
		bindings_note(roce, lid, connection_offered_qpn(cm_datagram_of(&packet->frame)),
			      inward);
}

/* The outside knows only the default P_Key, which stands for the port's own. */
static void write_transport(const struct roce *roce, uint8_t *to, uint16_t pkey)
{
	const struct frame *frame = &roce->sender.packet.frame;
	unsigned size = rocev2_transport_size(frame);

	memcpy(to, frame->bth, size);
	((struct ib_bth *)to)->pkey = htobe16(pkey);
	if (unlikely(cm_is_message(frame)))
		connection_to_native(roce, (struct cm_datagram *)(to + size - MAD_SIZE),
				     &roce->sender.path);
}

bool roce_outbound_send(struct roce *roce)
{
	const struct roce_sender *sender = &roce->sender;
	struct pkt pkt = {
		.size = (uint16_t)(sizeof(struct ib_lrh) + sizeof(struct ib_grh) +
				   rocev2_transport_size(&sender->packet.frame) + IB_ICRC_SIZE +
				   IB_VCRC_SIZE),
		.dlid = sender->path.lid,
		.sl = sender->path.sl,
	};

	if (!qp_send_begin(&roce->qp, &pkt))
		return false;
	write_transport(roce, write_route(roce, &pkt), pkt.pkey);
	qp_send_commit(&roce->qp, &pkt);
	if (!sender->peer_is_roce)
		bind_sender(roce);
	roce->counters[ROCE_XMIT_PACKETS]++;
	roce->counters[ROCE_XMIT_BYTES] += sender->size;
	return true;
}
