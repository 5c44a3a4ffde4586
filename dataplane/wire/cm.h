/* The messages of communication management, and the IP header that annex A11 puts inside them. */
#pragma once

#include <netinet/in.h>

#include "dataplane/wire/frame.h"
#include "dataplane/wire/mad.h"

/* It needs mad.h first. */
#include <infiniband/umad_cm.h>

enum {
	CM_CLASS_VERSION = 2,
	CM_INFO_SIZE = 72,
};

/* Private data. A message does not say how much of it is used. */
enum {
	CM_REQ_DATA_SIZE = 92,
	CM_REJ_DATA_SIZE = 148,
	CM_REP_DATA_SIZE = 196,
	CM_SIDR_REQ_DATA_SIZE = 216,
	CM_SIDR_REP_DATA_SIZE = 136,
};

/* Small fields, by their masks. A time is a code: 4.096 us times 2 to that power. */
enum {
	CM_TIME = 0xf8,
	CM_TRANSPORT = 0x06,
	CM_FAILOVER = 0x06,
	CM_FLOW_CONTROL = 0x01,
	CM_RETRY_COUNT = 0x07,
	CM_MTU = 0xf0,
	CM_MAX_RETRIES = 0xf0,
	CM_REQ_SRQ = 0x08,
	CM_REP_RNR_RETRY_COUNT = 0xe0,
	CM_REP_SRQ = 0x10,
	CM_SL = 0xf0,
	CM_SUBNET_LOCAL = 0x08,
	CM_RATE = 0x3f,
	CM_FLOW_LABEL_SHIFT = 12,
	CM_SUBJECT = 0xc0,
	CM_INFO_LENGTH = 0xfe,
};

/* A REQ has the first two. Datagram services are found by SIDR. */
enum cm_transport {
	CM_RC,
	CM_UC,
	CM_UD = 4,
};

/* Which message an MRA or a REJ is about. */
enum cm_subject {
	CM_ABOUT_REQ,
	CM_ABOUT_REP,
	CM_ABOUT_OTHER,
};

enum cm_reason {
	CM_REJ_TIMEOUT = 4,
	CM_REJ_INVALID_SERVICE_ID = 8,
	CM_REJ_INVALID_TRANSPORT = 9,
	CM_REJ_STALE_CONNECTION = 10,
	CM_REJ_INVALID_GID = 12,
	CM_REJ_INVALID_MTU = 26,
	CM_REJ_CONSUMER = 28,
	CM_REJ_VENDOR_OPTION = 35,
};

enum cm_sidr_status {
	CM_SIDR_SUCCESS,
	CM_SIDR_UNSUPPORTED,
	CM_SIDR_REJECTED,
};

enum {
	CM_FAILOVER_UNSUPPORTED = 1
};

/* Here and in every message, "local" is the sender. */
struct cm_ids {
	be32_t local, remote;
} WIRE;

struct cm_req_path {
	be16_t local_lid, remote_lid;
	union ib_gid local_gid, remote_gid;
	be32_t flow_rate; /* FlowLabel above CM_FLOW_LABEL_SHIFT, and CM_RATE */
	uint8_t traffic_class, hop_limit;
	uint8_t sl_local;    /* CM_SL, CM_SUBNET_LOCAL */
	uint8_t ack_timeout; /* CM_TIME */
} WIRE;

struct cm_req {
	be32_t local_id, reserved;
	be64_t service_id, ca_guid;
	be32_t reserved2, qkey;
	uint8_t qpn[3], responder_resources;
	uint8_t local_eecn[3], initiator_depth;
	uint8_t remote_eecn[3], remote_timeout; /* CM_TIME, CM_TRANSPORT, CM_FLOW_CONTROL */
	uint8_t psn[3], local_timeout;		/* CM_TIME, CM_RETRY_COUNT */
	be16_t pkey;
	uint8_t mtu_rnr;     /* CM_MTU, and CM_RETRY_COUNT for RNR */
	uint8_t retries_srq; /* CM_MAX_RETRIES, CM_REQ_SRQ */
	struct cm_req_path primary, alternate;
	uint8_t data[CM_REQ_DATA_SIZE];
} WIRE;

struct cm_mra {
	struct cm_ids ids;
	uint8_t subject;	 /* CM_SUBJECT */
	uint8_t service_timeout; /* CM_TIME */
} WIRE;

struct cm_rej {
	struct cm_ids ids;
	uint8_t subject;     /* CM_SUBJECT */
	uint8_t info_length; /* CM_INFO_LENGTH */
	be16_t reason;
	uint8_t info[CM_INFO_SIZE];
	uint8_t data[CM_REJ_DATA_SIZE];
} WIRE;

struct cm_rep {
	struct cm_ids ids;
	be32_t qkey;
	uint8_t qpn[3], reserved;
	uint8_t eecn[3], reserved2;
	uint8_t psn[3], reserved3;
	uint8_t responder_resources, initiator_depth;
	uint8_t ack_delay; /* CM_TIME, CM_FAILOVER, CM_FLOW_CONTROL */
	uint8_t rnr_srq;   /* CM_REP_RNR_RETRY_COUNT, CM_REP_SRQ */
	be64_t ca_guid;
	uint8_t data[CM_REP_DATA_SIZE];
} WIRE;

struct cm_dreq {
	struct cm_ids ids;
	uint8_t remote_qpn[3], reserved;
} WIRE;

struct cm_sidr_req {
	be32_t request_id;
	be16_t pkey, reserved;
	be64_t service_id;
	uint8_t data[CM_SIDR_REQ_DATA_SIZE];
} WIRE;

struct cm_sidr_rep {
	be32_t request_id;
	uint8_t status, info_length;
	be16_t reserved;
	uint8_t qpn[3], reserved2;
	be64_t service_id;
	be32_t qkey;
	uint8_t info[CM_INFO_SIZE];
	uint8_t data[CM_SIDR_REP_DATA_SIZE];
} WIRE;

/* What follows the MAD's header. An RTU and a DREP have only `ids` before their private data. */
union cm_message {
	struct cm_ids ids;
	struct cm_req req;
	struct cm_mra mra;
	struct cm_rej rej;
	struct cm_rep rep;
	struct cm_dreq dreq;
	struct cm_sidr_req sidr_req;
	struct cm_sidr_rep sidr_rep;
} WIRE;

#define CM_FILLS_MAD(type) \
	static_assert(sizeof(struct umad_hdr) + sizeof(type) == MAD_SIZE, #type " fills a MAD")
CM_FILLS_MAD(struct cm_req);
CM_FILLS_MAD(struct cm_rej);
CM_FILLS_MAD(struct cm_rep);
CM_FILLS_MAD(struct cm_sidr_req);
CM_FILLS_MAD(struct cm_sidr_rep);

static inline const union cm_message *cm_message_of(const union mad *mad)
{
	return (const union cm_message *)&mad->bytes[sizeof(mad->header)];
}

/* Returns the message, zeroed. */
static inline union cm_message *cm_mad_init(union mad *mad, uint16_t attribute, be64_t tid)
{
	mad_init(mad, UMAD_CLASS_CM, UMAD_METHOD_SEND, attribute);
	mad->header.class_version = CM_CLASS_VERSION;
	mad->header.tid = tid;
	return (union cm_message *)&mad->bytes[sizeof(mad->header)];
}

/* A whole MAD, where it lies in a packet, at any alignment. */
struct cm_datagram {
	struct umad_hdr header;
	union cm_message message;
} WIRE;
static_assert(sizeof(struct cm_datagram) == MAD_SIZE, "a message fills a MAD");

static inline const struct cm_datagram *cm_datagram_of(const struct frame *frame)
{
	return (const struct cm_datagram *)frame->payload;
}

static inline bool cm_is_message(const struct frame *frame)
{
	return bth_qpn(frame->bth) == IB_QPN_GSI && frame->bth->opcode == (IB_UD | IB_SEND_ONLY) &&
	       frame->payload_size == MAD_SIZE &&
	       cm_datagram_of(frame)->header.mgmt_class == UMAD_CLASS_CM;
}

/* It opens the private data of a request to an IP address. An IPv4 address follows 12 zeros. */
struct cm_ip_header {
	uint8_t version;    /* 0 */
	uint8_t ip_version; /* CM_IP_VERSION */
	be16_t source_port; /* the destination's is in the service id */
	struct in6_addr source, destination;
} WIRE;
static_assert(sizeof(struct cm_ip_header) == 36, "annex A11");

enum {
	CM_IP_VERSION = 0xf0
};
