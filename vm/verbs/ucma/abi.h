/* The kernel's rdma_cm interface, with the parts that its exported header leaves out. */
#pragma once

#include <netinet/in.h>

/* The kernel's headers define IPv6's types only if libc has not. */
#include <rdma/rdma_user_cm.h>

#include "dataplane/wire/headers.h"

enum ucma_event_type {
	UCMA_ADDR_RESOLVED,
	UCMA_ADDR_ERROR,
	UCMA_ROUTE_RESOLVED,
	UCMA_ROUTE_ERROR,
	UCMA_CONNECT_REQUEST,
	UCMA_CONNECT_RESPONSE,
	UCMA_UNREACHABLE = 7,
	UCMA_REJECTED,
	UCMA_ESTABLISHED,
	UCMA_DISCONNECTED,
	UCMA_MULTICAST_JOIN = 12,
	UCMA_MULTICAST_ERROR,
	UCMA_TIMEWAIT_EXIT = 15,
};

/* The kernel's sockaddr_ib. */
struct ucma_ib_address {
	sa_family_t family;
	be16_t pkey;
	be32_t flow_info;
	union ib_gid gid;
	be64_t service_id, service_mask;
	uint64_t scope;
};
static_assert(sizeof(struct ucma_ib_address) == 48, "as in rdma/ib.h");

/* What follows a struct rdma_ucm_cmd_hdr. */
union ucma_command {
	struct rdma_ucm_create_id create_id;
	struct rdma_ucm_destroy_id destroy_id; /* and LEAVE_MCAST */
	struct rdma_ucm_bind_ip bind_ip;
	struct rdma_ucm_bind bind;
	struct rdma_ucm_resolve_ip resolve_ip;
	struct rdma_ucm_resolve_addr resolve_addr;
	struct rdma_ucm_resolve_route resolve_route;
	struct rdma_ucm_query query; /* and QUERY_ROUTE */
	struct rdma_ucm_connect connect;
	struct rdma_ucm_listen listen;
	struct rdma_ucm_accept accept;
	struct rdma_ucm_reject reject;
	struct rdma_ucm_disconnect disconnect;
	struct rdma_ucm_init_qp_attr init_qp_attr;
	struct rdma_ucm_get_event get_event;
	struct rdma_ucm_set_option set_option;
	struct rdma_ucm_notify notify;
	struct rdma_ucm_join_ip_mcast join_ip_mcast;
	struct rdma_ucm_join_mcast join_mcast;
	struct rdma_ucm_migrate_id migrate_id;
};

/* Of every port space but IPoIB's. */
#define UCMA_QKEY UINT32_C(0x01234567)

/* The one kind of path that an id has: for everything, in both directions. */
#define UCMA_PATH_FLAGS (IB_PATH_GMP | IB_PATH_PRIMARY | IB_PATH_BIDIRECTIONAL)
