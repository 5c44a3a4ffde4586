/* One packet of each kind, for the tests of filters, descriptions and captures. */
#pragma once

#include <string.h>

#include "dataplane/dissect/describe.h"
#include "dataplane/wire/datagram.h"
#include "dataplane/wire/flow_control.h"
#include "dataplane/wire/mad.h"
#include "tests/vectors.h"

enum sample_kind {
	SAMPLE_ACK,
	SAMPLE_ARP_REQUEST,
	SAMPLE_ARP_REPLY,
	SAMPLE_SMP,
	SAMPLE_SA,
	SAMPLE_PING,
	SAMPLE_TCP,
	SAMPLE_UDP6,
	SAMPLE_MLD,
	SAMPLE_CREDIT,
	SAMPLE_COUNT,
};

struct sample {
	uint8_t bytes[512];
	size_t size;
};

/* From LID 1 to LID 16, with the VCRC left as zeros. */
static inline struct sample sample_datagram(uint32_t qpn, const void *payload, size_t size)
{
	struct ud_source from = { .lid = 1, .pkey = IB_PKEY_DEFAULT, .qpn = qpn, .psn = 7 };
	struct ud_address to = { .lid = 16, .qpn = qpn, .sl = qpn > IB_QPN_GSI ? 2 : 0 };
	struct sample sample = { .size = datagram_size(&to, (unsigned)size) };

	from.vl = qpn == IB_QPN_SMI ? IB_VL_MANAGEMENT : to.sl;
	memcpy(datagram_write(sample.bytes, &from, &to, (unsigned)size), payload, size);
	icrc_write(sample.bytes, sample.size);
	return sample;
}

static inline struct sample sample_from_hex(const char *hex)
{
	struct sample sample;

	sample.size = vector_decode(sample.bytes, hex);
	return sample;
}

static inline struct sample sample_ipoib(const char *hex)
{
	struct sample payload = sample_from_hex(hex);

	return sample_datagram(0x48, payload.bytes, payload.size);
}

/* NodeInfo and NodeRecord have the same attribute id. */
static inline struct sample sample_mad(uint8_t class, uint8_t method)
{
	union mad mad;

	mad_init(&mad, class, method, UMAD_SM_ATTR_NODE_INFO);
	mad.header.tid = htobe64(42);
	if (mad_is_directed(&mad)) {
		mad.smp.hop_cnt = 2;
		mad.smp.initial_path[1] = 1;
		mad.smp.initial_path[2] = 4;
		mad_make_response(&mad, 0);
	}
	return sample_datagram(mad_is_smp(&mad) ? IB_QPN_SMI : IB_QPN_GSI, &mad, sizeof(mad));
}

static inline struct sample sample_credit(void)
{
	struct ib_flow_control packet = flow_control_encode((struct flow_control){ 3, 100, 2148 });
	struct sample sample = { .size = sizeof(packet) };

	memcpy(sample.bytes, &packet, sizeof(packet));
	return sample;
}

static inline struct sample sample_of(enum sample_kind kind)
{
	switch (kind) {
	case SAMPLE_ACK:
		return sample_from_hex(VECTOR_RC_ACK);
	case SAMPLE_ARP_REQUEST:
		return sample_from_hex(VECTOR_ARP_REQUEST);
	case SAMPLE_ARP_REPLY:
		return sample_from_hex(VECTOR_ARP_REPLY);
	case SAMPLE_SMP:
		return sample_mad(UMAD_CLASS_SUBN_DIRECTED_ROUTE, UMAD_METHOD_GET);
	case SAMPLE_SA:
		return sample_mad(UMAD_CLASS_SUBN_ADM, UMAD_SA_METHOD_GET_TABLE);
	case SAMPLE_PING:
		return sample_ipoib("080000004500001c000040004001aeabc6120001c6120010"
				    "0800f7f700070001");
	case SAMPLE_TCP:
		return sample_ipoib("080000004500002b000040004006ae97c6120001c6120010"
				    "9c4014510000006400000001501801000000000061620a");
	case SAMPLE_UDP6:
		return sample_ipoib("86dd000060000000000a1140fd000000000000000000000000000001"
				    "fd0000000000000000000000000000109c409c41000a6400690a");
	case SAMPLE_MLD:
		return sample_ipoib(
			"86dd00006000000000100001fe800000000000000000000000000001"
			"ff0200000000000000000000000000163a000502000001008f00000000000000");
	default:
		return sample_credit();
	}
}

/* h1 has LID 1, and h16 has two rails, with LIDs 16 and 4. */
static inline bool sample_resolve(void *context, const char *name, GArray *lids, GError **error)
{
	if (strcmp(name, "h1") == 0 || strcmp(name, "node one") == 0)
		g_array_append_vals(lids, (uint32_t[]){ 1 }, 1);
	else if (strcmp(name, "h16") == 0)
		g_array_append_vals(lids, (uint32_t[]){ 16, 4 }, 2);
	else if (strcmp(name, "h16/ib1:1") == 0)
		g_array_append_vals(lids, (uint32_t[]){ 4 }, 1);
	else if (strcmp(name, "unmanaged") != 0)
		return error_input(error, "there is no node '%s'", name);
	return true;
}

static inline const char *sample_name(void *context, uint16_t lid)
{
	if (lid == 1)
		return "h1";
	return lid == 16 || lid == 4 ? "h16" : NULL;
}

static const struct lid_names sample_names = { sample_resolve, sample_name, NULL };
