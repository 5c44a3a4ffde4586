#include "dataplane/wire/opcode.h"

#include "dataplane/wire/headers.h"

#define SIZE_IF(has, extension, size) ((has) & (extension) ? (size) : 0)
#define EXTENSIONS_SIZE(has) \
	(SIZE_IF(has, IB_HAS_DETH, sizeof(struct ib_deth)) + \
	 SIZE_IF(has, IB_HAS_RETH, sizeof(struct ib_reth)) + \
	 SIZE_IF(has, IB_HAS_ATOMIC_ETH, sizeof(struct ib_atomic_eth)) + \
	 SIZE_IF(has, IB_HAS_AETH, sizeof(struct ib_aeth)) + \
	 SIZE_IF(has, IB_HAS_ATOMIC_ACK_ETH, sizeof(be64_t)) + \
	 SIZE_IF(has, IB_HAS_IMMDT | IB_HAS_IETH, sizeof(be32_t)))

#define ROW(opcode, name, has) [opcode] = { name, has, EXTENSIONS_SIZE(has) }
#define RC(operation, name, has) ROW(IB_RC | (operation), name, has)
#define UD(operation, name, has) ROW(IB_UD | (operation), name, IB_HAS_DETH | (has))
#define RC_AND_UC(operation, name, has) \
	RC(operation, name, has), ROW(IB_UC | (operation), name, has)

const struct opcode_info opcode_info[256] = {
	RC_AND_UC(IB_SEND_FIRST, "send-first", 0),
	RC_AND_UC(IB_SEND_MIDDLE, "send-middle", 0),
	RC_AND_UC(IB_SEND_LAST, "send-last", 0),
	RC_AND_UC(IB_SEND_LAST_IMM, "send-last-imm", IB_HAS_IMMDT),
	RC_AND_UC(IB_SEND_ONLY, "send-only", 0),
	RC_AND_UC(IB_SEND_ONLY_IMM, "send-only-imm", IB_HAS_IMMDT),
	RC_AND_UC(IB_WRITE_FIRST, "write-first", IB_HAS_RETH),
	RC_AND_UC(IB_WRITE_MIDDLE, "write-middle", 0),
	RC_AND_UC(IB_WRITE_LAST, "write-last", 0),
	RC_AND_UC(IB_WRITE_LAST_IMM, "write-last-imm", IB_HAS_IMMDT),
	RC_AND_UC(IB_WRITE_ONLY, "write-only", IB_HAS_RETH),
	RC_AND_UC(IB_WRITE_ONLY_IMM, "write-only-imm", IB_HAS_RETH | IB_HAS_IMMDT),
	RC(IB_READ_REQUEST, "read-request", IB_HAS_RETH),
	RC(IB_READ_RESPONSE_FIRST, "read-response-first", IB_HAS_AETH),
	RC(IB_READ_RESPONSE_MIDDLE, "read-response-middle", 0),
	RC(IB_READ_RESPONSE_LAST, "read-response-last", IB_HAS_AETH),
	RC(IB_READ_RESPONSE_ONLY, "read-response-only", IB_HAS_AETH),
	RC(IB_ACK, "ack", IB_HAS_AETH),
	RC(IB_ATOMIC_ACK, "atomic-ack", IB_HAS_AETH | IB_HAS_ATOMIC_ACK_ETH),
	RC(IB_COMPARE_SWAP, "compare-swap", IB_HAS_ATOMIC_ETH),
	RC(IB_FETCH_ADD, "fetch-add", IB_HAS_ATOMIC_ETH),
	RC(IB_SEND_LAST_INVALIDATE, "send-last-invalidate", IB_HAS_IETH),
	RC(IB_SEND_ONLY_INVALIDATE, "send-only-invalidate", IB_HAS_IETH),
	RC(IB_ATOMIC_WRITE, "atomic-write", IB_HAS_RETH),
	UD(IB_SEND_ONLY, "send-only", 0),
	UD(IB_SEND_ONLY_IMM, "send-only-imm", IB_HAS_IMMDT),
	ROW(IB_CNP, "cnp", 0),
};
