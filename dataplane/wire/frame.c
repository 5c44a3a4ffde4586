#include "dataplane/wire/frame.h"

#include "dataplane/base/compiler.h"

enum {
	LOCAL_SIZE_MIN = sizeof(struct ib_lrh) + sizeof(struct ib_bth) + IB_TRAILER_SIZE,
};

static enum frame_fault check_grh(const struct ib_grh *grh, size_t packet_size)
{
	if (packet_size < LOCAL_SIZE_MIN + sizeof(*grh))
		return FRAME_BAD_LENGTH;
	if (grh_version(grh) != IB_GRH_VERSION || grh->next_header != IB_GRH_NEXT_BTH)
		return FRAME_BAD_HEADER;
	/* PayLen runs from the end of the GRH through the ICRC. */
	if (be16toh(grh->paylen) !=
	    packet_size - sizeof(struct ib_lrh) - sizeof(*grh) - IB_VCRC_SIZE)
		return FRAME_BAD_LENGTH;
	return FRAME_SOUND;
}

enum frame_fault frame_parse(struct frame *frame, const uint8_t *bytes, size_t size)
{
	const struct ib_lrh *lrh = (const struct ib_lrh *)bytes;
	size_t offset = sizeof(*lrh);

	if (unlikely(size < LOCAL_SIZE_MIN || size != lrh_packet_size(lrh)))
		return FRAME_BAD_LENGTH;
	if (unlikely(lrh_version(lrh) != 0 || lrh_next(lrh) < IB_LNH_LOCAL))
		return FRAME_BAD_HEADER;
	frame->lrh = lrh;
	frame->grh = NULL;
	if (lrh_next(lrh) == IB_LNH_GLOBAL) {
		const struct ib_grh *grh = (const struct ib_grh *)(bytes + offset);
		enum frame_fault fault = check_grh(grh, size);

		if (fault)
			return fault;
		frame->grh = grh;
		offset += sizeof(*grh);
	}

	const struct ib_bth *bth = (const struct ib_bth *)(bytes + offset);
	const struct opcode_info *info = &opcode_info[bth->opcode];

	frame->bth = bth;
	if (unlikely(bth_version(bth) != 0))
		return FRAME_BAD_HEADER;
	if (unlikely(!info->operation))
		return FRAME_BAD_OPCODE;
	offset += sizeof(*bth);

	size_t overhead = offset + info->extensions_size + bth_pad(bth) + IB_TRAILER_SIZE;

	if (unlikely(size < overhead))
		return FRAME_BAD_LENGTH;
	frame->extensions = bytes + offset;
	frame->payload = frame->extensions + info->extensions_size;
	frame->payload_size = (unsigned)(size - overhead);
	return FRAME_SOUND;
}
