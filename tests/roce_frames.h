/* RoCEv2 frames, built byte by byte, with an ICRC worked out the slow way. */
#pragma once

#include "dataplane/wire/opcode.h"
#include "tests/frames.h"

/* Like those of frames.h, these frames start with a virtio_net_hdr. */
struct roce_spec {
	const char *from, *to;
	uint8_t opcode;
	uint32_t qpn, psn;
	uint32_t source_qpn, qkey; /* of a datagram */
	unsigned size;		   /* of the payload */
	const void *payload;	   /* or NULL for a pattern that follows the PSN */
};

static inline void put32(uint8_t *at, uint32_t value)
{
	put16(at, value >> 16);
	put16(at + 2, value);
}

static inline uint32_t get32(const uint8_t *at)
{
	return get16(at) << 16 | get16(at + 2);
}

static inline uint8_t *frame_bth(const GByteArray *frame)
{
	return frame_transport(frame) + 8;
}

static inline bool is_variant_byte(const uint8_t *ip, size_t at)
{
	size_t udp = ip_header_size(ip);

	if (at >= udp)
		return at == udp + 6 || at == udp + 7 || at == udp + 12;
	return udp == 20 ? at == 1 || at == 8 || at == 10 || at == 11 : (at && at < 4) || at == 7;
}

/* Over all but the last four bytes. */
static inline uint32_t naive_icrc(const uint8_t *ip, size_t size)
{
	uint32_t crc = UINT32_MAX;

	for (size_t i = 0; i < 8 + size - 4; i++) {
		uint8_t version_only = i == 8 && ip_header_size(ip) == 40 ? 0x0f : 0;

		crc ^= i < 8 || is_variant_byte(ip, i - 8) ? 0xff : ip[i - 8] | version_only;
		for (unsigned bit = 0; bit < 8; bit++)
			crc = crc >> 1 ^ (crc & 1 ? 0xedb88320 : 0);
	}
	return GUINT32_SWAP_LE_BE(~crc);
}

static inline bool frame_has_icrc(const GByteArray *frame)
{
	return get32(frame->data + frame->len - 4) ==
	       naive_icrc(frame->data + FRAME_IP, frame->len - FRAME_IP);
}

static inline GByteArray *frame_seal(GByteArray *frame)
{
	put32(frame->data + frame->len - 4,
	      naive_icrc(frame->data + FRAME_IP, frame->len - FRAME_IP));
	return frame;
}

static inline GByteArray *frame_roce(struct roce_spec spec)
{
	unsigned pad = -spec.size % 4, headers = 12 + opcode_info[spec.opcode].extensions_size;
	unsigned udp_size = 8 + headers + spec.size + pad + 4;
	GByteArray *frame = frame_ip(spec.from, spec.to, IPPROTO_UDP, udp_size);
	uint8_t *udp = frame_transport(frame), *bth = frame_bth(frame);

	put16(udp, 0xd234);
	put16(udp + 2, 4791);
	put16(udp + 4, udp_size);
	memcpy(bth, (uint8_t[]){ spec.opcode, (uint8_t)(pad << 4), 0xff, 0xff }, 4);
	put32(bth + 4, spec.qpn);
	put32(bth + 8, spec.psn);
	if ((spec.opcode & IB_SERVICE_MASK) == IB_UD) {
		put32(bth + 12, spec.qkey);
		put32(bth + 16, spec.source_qpn);
	}
	for (unsigned i = 0; i < spec.size; i++)
		bth[headers + i] =
			spec.payload ? ((const uint8_t *)spec.payload)[i] : (uint8_t)(spec.psn + i);
	return frame_seal(frame);
}
