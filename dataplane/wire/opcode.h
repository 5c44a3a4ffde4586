/* BTH opcodes: a transport service in the top three bits, an operation in the rest. */
#pragma once

#include <stdint.h>

enum ib_service {
	IB_RC = 0x00,
	IB_UC = 0x20,
	IB_UD = 0x60,
	IB_SERVICE_MASK = 0xe0,
};

/* A congestion notification packet belongs to no service, and carries only zeros. */
enum {
	IB_CNP = 0x80,
	IB_CNP_RESERVED_SIZE = 16,
};

enum ib_operation {
	IB_SEND_FIRST,
	IB_SEND_MIDDLE,
	IB_SEND_LAST,
	IB_SEND_LAST_IMM,
	IB_SEND_ONLY,
	IB_SEND_ONLY_IMM,
	IB_WRITE_FIRST,
	IB_WRITE_MIDDLE,
	IB_WRITE_LAST,
	IB_WRITE_LAST_IMM,
	IB_WRITE_ONLY,
	IB_WRITE_ONLY_IMM,
	IB_READ_REQUEST,
	IB_READ_RESPONSE_FIRST,
	IB_READ_RESPONSE_MIDDLE,
	IB_READ_RESPONSE_LAST,
	IB_READ_RESPONSE_ONLY,
	IB_ACK,
	IB_ATOMIC_ACK,
	IB_COMPARE_SWAP,
	IB_FETCH_ADD,
	IB_SEND_LAST_INVALIDATE = 0x16,
	IB_SEND_ONLY_INVALIDATE,
	IB_ATOMIC_WRITE = 0x1d,
	IB_OPERATION_MASK = 0x1f,
};

/* The headers that can follow the BTH, in the order in which they do. */
enum ib_extension {
	IB_HAS_DETH = 1 << 0,
	IB_HAS_RETH = 1 << 1,
	IB_HAS_ATOMIC_ETH = 1 << 2,
	IB_HAS_AETH = 1 << 3,
	IB_HAS_ATOMIC_ACK_ETH = 1 << 4,
	IB_HAS_IMMDT = 1 << 5,
	IB_HAS_IETH = 1 << 6,
};

struct opcode_info {
	const char *operation; /* "send-only"; NULL for an opcode that ibemu does not know */
	uint8_t extensions;    /* enum ib_extension */
	uint8_t extensions_size;
};

extern const struct opcode_info opcode_info[256];
