#include "dataplane/dissect/describe.h"

#include <arpa/inet.h>
#include <inttypes.h>
#include <net/if_arp.h>
#include <netinet/icmp6.h>
#include <netinet/ip_icmp.h>
#include <netinet/tcp.h>
#include <netinet/udp.h>

#include "dataplane/dissect/dissect_names.h"
#include "dataplane/wire/datagram.h"
#include "dataplane/wire/reduce.h"
#include "dataplane/wire/sequence.h"

#define say g_string_append_printf

static void describe_number(GString *line, const struct dissect_name *names, const char *what,
			    unsigned number, unsigned layers)
{
	const char *name = dissect_name_of(names, number, layers);

	if (name)
		g_string_append(line, name);
	else
		say(line, "%s 0x%x", what, number);
}

/* "SubnDirected Get(PortInfo) modifier 3 path 0,1,4 tid 0x2a" */
static void describe_mad(GString *line, const struct dissected_mad *mad, unsigned layers)
{
	describe_number(line, mad_class_words, "MAD class", mad->class, layers);
	g_string_append_c(line, ' ');
	describe_number(line, mad_method_words, "method", mad->method, layers);
	g_string_append_c(line, '(');
	describe_number(line, mad_attribute_words, "attribute", mad->attribute, layers);
	g_string_append_c(line, ')');
	if (mad->modifier)
		say(line, " modifier %" PRIu32, mad->modifier);
	if (mad->status)
		say(line, " status 0x%04x", mad->status);
	if (mad->path)
		g_string_append(line, " path 0");
	for (unsigned hop = 0; mad->path && hop < mad->hop_count; hop++)
		say(line, ",%u", mad->path[hop]);
	say(line, " tid 0x%" PRIx64, mad->transaction);
}

static void describe_address(GString *line, const char *before, int family, const uint8_t *address)
{
	char text[INET6_ADDRSTRLEN];

	say(line, "%s%s", before, inet_ntop(family, address, text, sizeof(text)));
}

static void describe_arp(GString *line, const struct dissected_ip *arp)
{
	if (arp->arp_operation == ARPOP_REQUEST) {
		describe_address(line, "ARP who has ", AF_INET, arp->destination);
		describe_address(line, "? tell ", AF_INET, arp->source);
	} else if (arp->arp_operation == ARPOP_REPLY) {
		describe_address(line, "ARP reply from ", AF_INET, arp->source);
		describe_address(line, " to ", AF_INET, arp->destination);
	} else {
		say(line, "ARP operation %u", arp->arp_operation);
	}
}

static void describe_icmp(GString *line, const uint8_t *icmp, unsigned layers)
{
	static const struct dissect_name echoes[] = {
		{ "request", ICMP_ECHO, LAYER_ICMP },
		{ "reply", ICMP_ECHOREPLY, LAYER_ICMP },
		{ "request", ICMP6_ECHO_REQUEST, LAYER_ICMPV6 },
		{ "reply", ICMP6_ECHO_REPLY, LAYER_ICMPV6 },
		{ 0 },
	};
	static const struct dissect_name others[] = {
		{ "destination unreachable", ICMP_DEST_UNREACH, LAYER_ICMP },
		{ "destination unreachable", ICMP6_DST_UNREACH, LAYER_ICMPV6 },
		{ "packet too big", ICMP6_PACKET_TOO_BIG, LAYER_ICMPV6 },
		{ "neighbour solicitation", ND_NEIGHBOR_SOLICIT, LAYER_ICMPV6 },
		{ "neighbour advertisement", ND_NEIGHBOR_ADVERT, LAYER_ICMPV6 },
		{ "multicast listener report", MLD_LISTENER_REPORT, LAYER_ICMPV6 },
		{ "multicast listener report", 143, LAYER_ICMPV6 }, /* version 2 */
		{ 0 },
	};
	const char *echo = dissect_name_of(echoes, icmp[0], layers);

	if (echo)
		say(line, "echo %s id %u seq %u", echo,
		    dissect_16(icmp + offsetof(struct icmphdr, un.echo.id)),
		    dissect_16(icmp + offsetof(struct icmphdr, un.echo.sequence)));
	else
		describe_number(line, others, "type", icmp[0], layers);
}

static void describe_ports(GString *line, const uint8_t *header)
{
	say(line, "port %u > %u", dissect_16(header), dissect_16(header + sizeof(be16_t)));
}

static void describe_tcp(GString *line, const uint8_t *tcp, unsigned size)
{
	static const char *const flag_names[] = { "FIN", "SYN", "RST", "PSH",
						  "ACK", "URG", "ECE", "CWR" };
	unsigned offset_flags = dissect_16(tcp + offsetof(struct tcphdr, th_ack) + sizeof(be32_t));
	unsigned header_size = 4 * (offset_flags >> 12);

	describe_ports(line, tcp);
	for (unsigned bit = 0; bit < G_N_ELEMENTS(flag_names); bit++)
		if (offset_flags & 1u << bit)
			say(line, " %s", flag_names[bit]);
	say(line, " seq %" PRIu32, dissect_32(tcp + offsetof(struct tcphdr, th_seq)));
	if (offset_flags & TH_ACK)
		say(line, " ack %" PRIu32, dissect_32(tcp + offsetof(struct tcphdr, th_ack)));
	say(line, " data %u", size - MIN(size, header_size));
}

static const char *protocol_name(unsigned layers)
{
	if (layers & (LAYER_ICMP | LAYER_ICMPV6))
		return layers & LAYER_ICMP ? "ICMP " : "ICMPv6 ";
	if (layers & (LAYER_TCP | LAYER_UDP))
		return layers & LAYER_TCP ? "TCP " : "UDP ";
	return layers & LAYER_IPV4 ? "IP " : "IPv6 ";
}

static void describe_ip(GString *line, const struct dissected_ip *ip, unsigned layers)
{
	int family = layers & LAYER_IPV4 ? AF_INET : AF_INET6;

	describe_address(line, protocol_name(layers), family, ip->source);
	describe_address(line, " > ", family, ip->destination);
	g_string_append_c(line, ' ');
	if (layers & (LAYER_ICMP | LAYER_ICMPV6)) {
		describe_icmp(line, ip->payload, layers);
	} else if (layers & LAYER_TCP) {
		describe_tcp(line, ip->payload, ip->payload_size);
	} else if (layers & LAYER_UDP) {
		describe_ports(line, ip->payload);
		say(line, " data %zu", ip->payload_size - sizeof(struct udphdr));
	} else {
		say(line, "%sprotocol %u data %u", ip->later_fragment ? "fragment of " : "",
		    ip->protocol, ip->payload_size);
	}
}

static void describe_aeth(GString *line, const struct ib_aeth *aeth)
{
	static const char *const reasons[] = {
		"PSN sequence error",
		"invalid request",
		"remote access error",
		"remote operational error",
	};
	unsigned kind = aeth_syndrome(aeth) & IB_SYNDROME_KIND;
	unsigned detail = aeth_syndrome(aeth) & IB_SYNDROME_VALUE;

	if (kind == IB_SYNDROME_RNR_NAK)
		g_string_append(line, " NAK (receiver not ready)");
	else if (kind == IB_SYNDROME_NAK)
		say(line, " NAK (%s)",
		    detail < G_N_ELEMENTS(reasons) ? reasons[detail] : "reserved");
	say(line, " msn %" PRIu32, be32toh(aeth->syndrome_msn) & IB_24_BITS);
}

/* At most one of these headers follows a BTH, and it comes first. */
static void describe_extension(GString *line, const struct frame *frame)
{
	const struct ib_reth *reth = (const struct ib_reth *)frame->extensions;
	const struct ib_atomic_eth *atomic = (const struct ib_atomic_eth *)frame->extensions;
	unsigned extensions = opcode_info[frame->bth->opcode].extensions;

	if (extensions & IB_HAS_DETH)
		say(line, " from qp 0x%" PRIx32, deth_source_qpn(datagram_deth(frame)));
	else if (extensions & IB_HAS_RETH)
		say(line, " address 0x%" PRIx64 " rkey 0x%" PRIx32 " length %" PRIu32,
		    be64toh(reth->address), be32toh(reth->rkey), be32toh(reth->length));
	else if (extensions & IB_HAS_ATOMIC_ETH)
		say(line, " address 0x%" PRIx64 " rkey 0x%" PRIx32, be64toh(atomic->address),
		    be32toh(atomic->rkey));
	else if (extensions & IB_HAS_AETH)
		describe_aeth(line, (const struct ib_aeth *)frame->extensions);
}

static void describe_transport(GString *line, const struct frame *frame, unsigned layers)
{
	const char *connected = layers & LAYER_RC ? "RC" : "UC";

	say(line, "%s %s qp 0x%" PRIx32 " psn %" PRIu32, layers & LAYER_UD ? "UD" : connected,
	    opcode_info[frame->bth->opcode].operation, bth_qpn(frame->bth), bth_psn(frame->bth));
	describe_extension(line, frame);
	if (frame->payload_size)
		say(line, " data %u", frame->payload_size);
}

static void describe_marks(GString *line, unsigned marks)
{
	say(line, "%s%s%s", marks & IB_BTH_ADAPTIVE ? " adaptive" : "",
	    marks & IB_BTH_FECN ? " FECN" : "", marks & IB_BTH_BECN ? " BECN" : "");
}

/* "reduce result tree 0x5d1c chunk 7 sum int32 data 4072" */
static void describe_reduction(GString *line, const struct frame *frame)
{
	static const struct dissect_name kinds[] = { { "contribution", REDUCE_CONTRIBUTION, 0 },
						     { "result", REDUCE_RESULT, 0 },
						     { 0 } };
	static const struct dissect_name operations[] = {
		{ "sum", REDUCE_SUM, 0 }, { "min", REDUCE_MIN, 0 }, { "max", REDUCE_MAX, 0 }, { 0 }
	};
	static const struct dissect_name types[] = { { "int32", REDUCE_INT32, 0 },
						     { "int64", REDUCE_INT64, 0 },
						     { "float32", REDUCE_FLOAT32, 0 },
						     { "float64", REDUCE_FLOAT64, 0 },
						     { 0 } };
	const struct reduce_header *header = (const struct reduce_header *)frame->payload;

	g_string_append(line, "reduce ");
	describe_number(line, kinds, "kind", header->kind, 0);
	say(line, " tree 0x%" PRIx32 " chunk %" PRIu32 " ", be32toh(header->tree),
	    be32toh(header->sequence));
	describe_number(line, operations, "operation",
			bits_get(header->type_operation, REDUCE_OPERATION), 0);
	g_string_append_c(line, ' ');
	describe_number(line, types, "type", bits_get(header->type_operation, REDUCE_TYPE), 0);
	if (header->type_operation & REDUCE_MISMATCH)
		g_string_append(line, " mismatch");
	say(line, " data %zu", frame->payload_size - sizeof(*header));
}

static bool is_roce(const struct dissection *packet)
{
	return packet->layers & LAYER_ETHERNET && packet->layers & LAYER_BTH;
}

static void describe_dissection(GString *line, const struct dissection *packet)
{
	if (packet->layers & LAYER_FLOW_CONTROL && packet->layers & LAYER_ETHERNET)
		say(line, "PFC %s priority %u", packet->flow_control.fccl ? "pause" : "resume",
		    packet->flow_control.vl);
	else if (packet->layers & LAYER_FLOW_CONTROL)
		say(line, "flow control vl %u fctbs %u fccl %u", packet->flow_control.vl,
		    packet->flow_control.fctbs, packet->flow_control.fccl);
	else if (packet->fault == FRAME_BAD_OPCODE)
		say(line, "unknown opcode 0x%02x", packet->frame.bth->opcode);
	else if (packet->fault)
		say(line, "malformed: bad %s",
		    packet->fault == FRAME_BAD_LENGTH ? "length" : "header");
	else if (packet->layers & LAYER_CNP)
		say(line, "CNP qp 0x%" PRIx32, bth_qpn(packet->frame.bth));
	else if (packet->layers & LAYER_MAD)
		describe_mad(line, &packet->mad, packet->layers);
	else if (packet->layers & LAYER_REDUCE)
		describe_reduction(line, &packet->frame);
	else if (packet->layers & LAYER_ARP)
		describe_arp(line, &packet->ip);
	else if (packet->layers & (LAYER_IPV4 | LAYER_IPV6) && !is_roce(packet))
		describe_ip(line, &packet->ip, packet->layers);
	else
		describe_transport(line, &packet->frame, packet->layers);
	if (packet->layers & LAYER_BTH)
		describe_marks(line, bth_marks(packet->frame.bth));
	if (packet->layers & LAYER_ETHERNET &&
	    (packet->flow.traffic_class & IP_ECN_MASK) == IP_ECN_CONGESTED)
		g_string_append(line, " CE");
}

static void describe_lid(GString *line, uint16_t lid, const struct lid_names *names)
{
	const char *name = lid_names_find(names, lid);

	if (name)
		g_string_append(line, name);
	else if (lid == IB_LID_PERMISSIVE)
		g_string_append(line, "permissive");
	else if (lid_is_multicast(lid))
		say(line, "0x%04x", lid);
	else
		say(line, "%u", lid);
}

void describe_packet(GString *line, const uint8_t *bytes, size_t size,
		     const struct lid_names *names)
{
	struct dissection packet;

	dissect(&packet, bytes, size);
	if (packet.layers & LAYER_LRH) {
		describe_lid(line, be16toh(packet.frame.lrh->slid), names);
		g_string_append(line, " > ");
		describe_lid(line, be16toh(packet.frame.lrh->dlid), names);
		say(line, " vl %u len %zu: ", lrh_vl(packet.frame.lrh), size);
	} else if (is_roce(&packet)) {
		int family = packet.layers & LAYER_IPV4 ? AF_INET : AF_INET6;

		describe_address(line, "", family, packet.ip.source);
		describe_address(line, " > ", family, packet.ip.destination);
		say(line, " priority %u len %zu: ", packet.flow.traffic_class >> IP_PRIORITY_SHIFT,
		    size);
	}
	describe_dissection(line, &packet);
}

void describe_content(GString *line, const uint8_t *bytes, size_t size)
{
	struct dissection packet;

	dissect(&packet, bytes, size);
	describe_dissection(line, &packet);
}
