#include "dataplane/link/counters.h"

const struct drop_info drop_info[DROP_COUNT] = {
	[DROP_PORT_NOT_READY] = { "port-not-ready", PORT_RCV_ERRORS,
				  "the port takes no data before the subnet manager arms it" },
	[DROP_BAD_VL] = { "bad-vl", PORT_RCV_ERRORS, "its VL is not in use on this link" },
	[DROP_OVERRUN] = { "overrun", PORT_EXCESSIVE_BUFFER_OVERRUNS,
			   "it was sent without credit" },
	[DROP_BAD_LENGTH] = { "bad-length", PORT_RCV_ERRORS, "its length is wrong" },
	[DROP_BAD_HEADER] = { "bad-header", PORT_RCV_ERRORS, "its headers are malformed" },
	[DROP_BAD_VCRC] = { "bad-vcrc", PORT_RCV_ERRORS, "its VCRC is wrong" },
	[DROP_BAD_FCS] = { "bad-fcs", PORT_RCV_ERRORS, "its frame check sequence is wrong" },
	[DROP_NO_HEADROOM] = { "no-headroom", PORT_EXCESSIVE_BUFFER_OVERRUNS,
			       "it came after a pause, and the headroom was full" },
	[DROP_NO_IP_ROUTE] = { "no-ip-route", PORT_RCV_SWITCH_RELAY_ERRORS,
			       "the switch has no route to its IP address" },
	[DROP_TTL_EXPIRED] = { "ttl-expired", PORT_RCV_SWITCH_RELAY_ERRORS,
			       "its TTL or hop limit ran out" },
	[DROP_WRONG_ADDRESS] = { "wrong-address", PORT_RCV_ERRORS,
				 "its IP address is not this port's" },
	[DROP_BAD_ICRC] = { "bad-icrc", PORT_RCV_ERRORS, "its ICRC is wrong" },
	[DROP_WRONG_LID] = { "wrong-lid", PORT_RCV_ERRORS, "its DLID is not this port's" },
	[DROP_NO_ROUTE] = { "no-route", PORT_RCV_SWITCH_RELAY_ERRORS,
			    "the forwarding table has no port for its DLID" },
	[DROP_LOOPING] = { "looping", PORT_RCV_SWITCH_RELAY_ERRORS,
			   "the forwarding table sends it back the way it came" },
	[DROP_NO_VL] = { "no-vl", PORT_RCV_SWITCH_RELAY_ERRORS,
			 "the SL-to-VL table gives its SL no data VL" },
	[DROP_PARTITION_IN] = { "partition-in", PORT_RCV_CONSTRAINT_ERRORS,
				"the input port is not in its partition" },
	[DROP_BAD_PKEY] = { "bad-pkey", PORT_PKEY_VIOLATIONS,
			    "the queue pair is not in its partition" },
	[DROP_BAD_QKEY] = { "bad-qkey", PORT_QKEY_VIOLATIONS, "its Q_Key is not the queue pair's" },
	[DROP_NO_QP] = { "no-qp", PORT_TRANSPORT_DISCARDS, "no queue pair takes it" },
	[DROP_BAD_OPCODE] = { "bad-opcode", PORT_TRANSPORT_DISCARDS,
			      "the queue pair does not serve its opcode" },
	[DROP_BAD_MAD] = { "bad-mad", PORT_TRANSPORT_DISCARDS,
			   "it is not a valid management datagram here" },
	[DROP_QP_NOT_READY] = { "qp-not-ready", PORT_TRANSPORT_DISCARDS,
				"the queue pair takes no packets in its state" },
	[DROP_WRONG_PEER] = { "wrong-peer", PORT_TRANSPORT_DISCARDS,
			      "its SLID or DGID is not what the queue pair expects" },
	[DROP_OUT_OF_SEQUENCE] = { "out-of-sequence", PORT_TRANSPORT_DISCARDS,
				   "a packet before it is missing" },
	[DROP_DUPLICATE] = { "duplicate", PORT_TRANSPORT_DISCARDS,
			     "the queue pair has had it already" },
	[DROP_NO_RECEIVE] = { "no-receive", PORT_TRANSPORT_DISCARDS,
			      "no receive was posted for it" },
	[DROP_REFUSED] = { "refused", PORT_TRANSPORT_DISCARDS,
			   "it fails the queue pair's checks of key, length or opcode" },
	[DROP_INACTIVE] = { "inactive", PORT_XMIT_DISCARDS, "the output port is not active" },
	[DROP_TOO_LONG] = { "too-long", PORT_XMIT_DISCARDS, "it exceeds the next link's MTU" },
	[DROP_PARTITION_OUT] = { "partition-out", PORT_XMIT_CONSTRAINT_ERRORS,
				 "the output port is not in its partition" },
	[DROP_HOQ_EXPIRED] = { "hoq-expired", PORT_XMIT_DISCARDS,
			       "it outlived the head-of-queue lifetime" },
	[DROP_VL_STALLED] = { "vl-stalled", PORT_XMIT_DISCARDS,
			      "too many packets before it on its VL had expired" },
	[DROP_SWITCH_EXPIRED] = { "switch-expired", PORT_XMIT_DISCARDS,
				  "it outlived the switch lifetime" },
	[DROP_VL15_FULL] = { "vl15-full", PORT_VL15_DROPPED, "VL15 had no room for it" },
	[DROP_QUEUE_FULL] = { "queue-full", PORT_XMIT_DISCARDS,
			      "its queue was full, and PFC is off" },
	[DROP_NO_BUFFER] = { "no-buffer", PORT_XMIT_DISCARDS, "its sender had no buffer for it" },
};

const char *const error_counter_name[ERROR_COUNTER_COUNT] = {
	[PORT_RCV_ERRORS] = "rcv_errors",
	[PORT_RCV_SWITCH_RELAY_ERRORS] = "rcv_switch_relay_errors",
	[PORT_RCV_CONSTRAINT_ERRORS] = "rcv_constraint_errors",
	[PORT_XMIT_DISCARDS] = "xmit_discards",
	[PORT_XMIT_CONSTRAINT_ERRORS] = "xmit_constraint_errors",
	[PORT_EXCESSIVE_BUFFER_OVERRUNS] = "excessive_buffer_overruns",
	[PORT_VL15_DROPPED] = "vl15_dropped",
	[PORT_PKEY_VIOLATIONS] = "pkey_violations",
	[PORT_QKEY_VIOLATIONS] = "qkey_violations",
	[PORT_TRANSPORT_DISCARDS] = "transport_discards",
};

uint64_t counters_errors(const struct port_counters *counters, enum error_counter counter)
{
	uint64_t sum = 0;

	for (int drop = DROP_NONE + 1; drop < DROP_COUNT; drop++)
		if (drop_info[drop].counter == counter)
			sum += counters->drops[drop];
	return sum;
}
