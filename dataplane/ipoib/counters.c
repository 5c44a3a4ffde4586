#include "dataplane/ipoib/counters.h"

const struct ipoib_counter_info ipoib_counter_info[IPOIB_COUNTER_COUNT] = {
	[IPOIB_XMIT_FRAMES] = { "xmit_frames", "frames taken from the interface" },
	[IPOIB_XMIT_PACKETS] = { "xmit_packets", "datagrams sent" },
	[IPOIB_XMIT_BYTES] = { "xmit_bytes", "their payload" },
	[IPOIB_RCV_FRAMES] = { "rcv_frames", "frames given to the interface" },
	[IPOIB_RCV_PACKETS] = { "rcv_packets", "datagrams received" },
	[IPOIB_RCV_BYTES] = { "rcv_bytes", "their payload" },
	[IPOIB_PATH_QUERIES] = { "path_queries", "path records asked for" },
	[IPOIB_JOINS] = { "joins", "multicast joins asked for" },
	[IPOIB_JOIN_FAILURES] = { "join_failures", "joins that were refused or not answered" },
	[IPOIB_LEAVES] = { "leaves", "multicast leaves asked for" },
	[IPOIB_REPORTS_IGNORED] = { "reports_ignored", "groups not joined, for being too many" },

	[IPOIB_DROP_BAD_FRAME] = { "bad-frame", "the frame's headers are cut short or wrong" },
	[IPOIB_DROP_BAD_OFFLOAD] = { "bad-offload", "its offload request does not fit the frame" },
	[IPOIB_DROP_NOT_IP] = { "not-ip", "the frame is not IPv4, IPv6 or ARP" },
	[IPOIB_DROP_TOO_LONG] = { "too-long", "it exceeds the broadcast group's MTU" },
	[IPOIB_DROP_UNKNOWN_MAC] = { "unknown-mac", "no port is known by its destination MAC" },
	[IPOIB_DROP_NO_PATH] = { "no-path", "the administrator gave no path to its destination" },
	[IPOIB_DROP_NO_GROUP] = { "no-group", "its multicast group could not be joined" },
	[IPOIB_DROP_BACKLOG_FULL] = { "backlog-full", "too much already waits for a path or join" },
	[IPOIB_DROP_LINK_RESET] = { "link-reset", "the port changed before it could be sent" },
	[IPOIB_DROP_BAD_PACKET] = { "bad-packet", "the datagram's headers are cut short or wrong" },
	[IPOIB_DROP_UNKNOWN_TYPE] = { "unknown-type", "the datagram is not IPv4, IPv6 or ARP" },
	[IPOIB_DROP_NEIGHBORS_FULL] = { "neighbors-full", "there is no room to note its sender" },
	[IPOIB_DROP_NOT_TAKEN] = { "not-taken", "the interface is down, or refused it" },
};
