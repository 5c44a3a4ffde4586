/* The one door through which a datagram becomes a contribution or a result. */
#pragma once

#include <string.h>

#include "dataplane/link/counters.h"
#include "dataplane/wire/datagram.h"
#include "dataplane/wire/reduce.h"

struct reduce_message {
	struct reduce_header header;
	const uint8_t *numbers;
	unsigned size;
};

static inline enum drop reduce_parse(struct reduce_message *message, const struct frame *frame)
{
	const struct reduce_header *header = &message->header;

	if (frame->bth->opcode != (IB_UD | IB_SEND_ONLY))
		return DROP_BAD_OPCODE;
	if (be32toh(datagram_deth(frame)->qkey) != REDUCE_QKEY)
		return DROP_BAD_QKEY;
	if (frame->payload_size < sizeof(*header) || frame->payload_size > IB_MTU_MAX)
		return DROP_BAD_LENGTH;
	memcpy(&message->header, frame->payload, sizeof(*header));
	message->numbers = frame->payload + sizeof(*header);
	message->size = frame->payload_size - sizeof(*header);

	unsigned type = bits_get(header->type_operation, REDUCE_TYPE);

	if (be16toh(header->magic) != REDUCE_MAGIC || type >= REDUCE_TYPES ||
	    bits_get(header->type_operation, REDUCE_OPERATION) >= REDUCE_OPERATIONS ||
	    message->size % reduce_type_size(type))
		return DROP_REFUSED;
	return DROP_NONE;
}
