#include "dataplane/wire/mend.h"

#include <string.h>

#include "dataplane/wire/crc.h"
#include "dataplane/wire/headers.h"

enum {
	PAD_MASK = 3 << IB_BTH_PAD_SHIFT,
};

static void pad_payload(GByteArray *packet, size_t bth_offset)
{
	unsigned end = packet->len - IB_TRAILER_SIZE, pad = -end % 4;

	if (!pad)
		return;
	g_byte_array_set_size(packet, packet->len + pad);
	memset(packet->data + end, 0, pad);

	struct ib_bth *bth = (struct ib_bth *)(packet->data + bth_offset);

	bth->se_m_pad_tver = (uint8_t)((bth->se_m_pad_tver & ~PAD_MASK) | pad << IB_BTH_PAD_SHIFT);
}

void mend_packet(GByteArray *packet)
{
	if (packet->len < sizeof(struct ib_lrh))
		return;

	size_t bth_offset = lrh_bth_offset((const struct ib_lrh *)packet->data);

	if (packet->len < bth_offset + sizeof(struct ib_bth) + IB_TRAILER_SIZE)
		return;
	pad_payload(packet, bth_offset);

	struct ib_lrh *lrh = (struct ib_lrh *)packet->data;

	lrh->pktlen = htobe16((uint16_t)(packet->len / 4));
	if (lrh_next(lrh) == IB_LNH_GLOBAL)
		((struct ib_grh *)(lrh + 1))->paylen =
			htobe16((uint16_t)(packet->len - bth_offset - IB_VCRC_SIZE));
	icrc_write(packet->data, packet->len);
	vcrc_write(packet->data, packet->len);
}
