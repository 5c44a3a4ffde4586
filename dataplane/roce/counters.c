#include "dataplane/roce/counters.h"

const struct roce_counter_info roce_counter_info[ROCE_COUNTER_COUNT] = {
	[ROCE_XMIT_PACKETS] = { "xmit_packets", "RoCEv2 packets sent on as native ones" },
	[ROCE_XMIT_BYTES] = { "xmit_bytes", "the size of their frames" },
	[ROCE_RCV_PACKETS] = { "rcv_packets", "native packets turned into RoCEv2" },
	[ROCE_RCV_BYTES] = { "rcv_bytes", "the size of their frames" },
	[ROCE_PATH_QUERIES] = { "path_queries", "path records asked for" },
	[ROCE_CREDIT_HOLDS] = { "credit_holds", "times that credit was held back for the outside" },
	[ROCE_IP_PACKETS_CUT] = { "ip_packets_cut", "IP packets cut to IPoIB's MTU" },

	[ROCE_DROP_BAD_LENGTH] = { "bad-length", "the frame's size, or a length in it, is wrong" },
	[ROCE_DROP_BAD_HEADER] = { "bad-header", "its IP header or its BTH is malformed" },
	[ROCE_DROP_BAD_ICRC] = { "bad-icrc", "its ICRC is wrong" },
	[ROCE_DROP_BAD_OPCODE] = { "bad-opcode", "the fabric does not carry its opcode" },
	[ROCE_DROP_BAD_PKEY] = { "bad-pkey", "its P_Key is not the default one" },
	[ROCE_DROP_MANAGEMENT] = { "management", "it is for QP0 or QP1, and no CM message" },
	[ROCE_DROP_UNKNOWN_MAC] = { "unknown-mac", "no port is known by its destination MAC" },
	[ROCE_DROP_NO_PATH] = { "no-path", "the administrator gave no path to its destination" },
	[ROCE_DROP_TOO_LONG] = { "too-long", "its payload exceeds the path's MTU" },
	[ROCE_DROP_NO_ADDRESS] = { "no-address", "no IP addresses are known for its two ends" },
	[ROCE_DROP_STALLED] = { "stalled", "the outside had held credit back for too long" },
};
