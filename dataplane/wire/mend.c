#include "dataplane/wire/mend.h"

#include <string.h>

#include "dataplane/wire/crc.h"
#include "dataplane/wire/headers.h"

enum {
	TRAILER_SIZE = IB_ICRC_SIZE + IB_VCRC_SIZE,
	PAD_MASK = 3 << IB_BTH_PAD_SHIFT,
};

static void pad_payload(GByteArray *packet, size_t bth_offset)
{
	unsigned end = packet->len - TRAILER_SIZE, pad = -end % 4;

	if (!pad)
		return;
	g_byte_array_set_size(packet, packet->len + pad);
	memset(packet->data + end, 0, pad);

	struct ib_bth *bth = (struct ib_bth *)(packet->data + bth_offset);

	bth->se_m_pad_tver = (uint8_t)((bth->se_m_pad_tver & ~PAD_MASK) | pad << IB_BTH_PAD_SHIFT);
}

void mend_packet(GByteArray *packet)
{
	bool is_global = packet->len >= sizeof(struct ib_lrh) &&
			 lrh_next((const struct ib_lrh *)packet->data) == IB_LNH_GLOBAL;
	size_t bth_offset = sizeof(struct ib_lrh) + (is_global ? sizeof(struct ib_grh) : 0);

	if (packet->len < bth_offset + sizeof(struct ib_bth) + TRAILER_SIZE)
		return;
	pad_payload(packet, bth_offset);

	struct ib_lrh *lrh = (struct ib_lrh *)packet->data;

	lrh->pktlen = htobe16((uint16_t)(packet->len / 4));
	if (is_global)
		((struct ib_grh *)(lrh + 1))->paylen =
			htobe16((uint16_t)(packet->len - bth_offset - IB_VCRC_SIZE));
	icrc_write(packet->data, packet->len);
	vcrc_write(packet->data, packet->len);
}
