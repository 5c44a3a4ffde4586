/* One adapter as programs see it: /dev/infiniband/uverbsN, and its folder in sysfs. */
#pragma once

#include <rdma/ib_user_verbs.h>

#include "dataplane/transport/transport.h"
#include "dataplane/wire/smp.h"
#include "vm/verbs/device/file.h"
#include "vm/verbs/protocol.h"

/* In the order in which those of a dead program are destroyed. */
enum object_kind {
	OBJECT_AH,
	OBJECT_MW,
	OBJECT_QP,
	OBJECT_SRQ,
	OBJECT_CQ,
	OBJECT_MR,
	OBJECT_PD,
	OBJECT_KINDS,
};

enum {
	/* Each queue is a mapping, of which Linux allows a process 65,530. */
	UVERBS_QPS_MAX = 16384,
	UVERBS_CQS_MAX = VERBS_DOORBELL_CQS,
	UVERBS_SRQS_MAX = 4096,
	UVERBS_PDS_MAX = 1 << 16,
	UVERBS_AHS_MAX = 1 << 20,
	UVERBS_MRS_MAX = TRANSPORT_KEYS_MAX / 2,
	UVERBS_MWS_MAX = TRANSPORT_KEYS_MAX / 4,
	UVERBS_GROUPS_MAX = 1024, /* that one queue pair is attached to */
	/* A ring keeps one slot empty. */
	UVERBS_REQUESTS_MAX = TRANSPORT_REQUESTS_MAX,
	UVERBS_COMPLETIONS_MAX = (1 << 22) - 1,
	UVERBS_COMPLETION_VECTORS = 4,
};

struct uverbs_port {
	struct uverbs_device *device;
	struct port *port;
	char *interface; /* or NULL */
	struct port_watcher watcher;
	bool is_active;
};

struct uverbs_device {
	struct verbs_host *host;
	struct adapter *adapter;
	struct transport *transport; /* NULL until it is first opened */
	char *name;
	unsigned index;
	struct uverbs_port *ports; /* by number */
	TAILQ_HEAD(, uverbs_context) contexts;
	unsigned object_counts[OBJECT_KINDS];
};

/* Adds its device file to the host. */
struct uverbs_device *uverbs_device_create(struct verbs_host *host,
					   const struct verbs_adapter_setup *setup, unsigned index);
dev_t uverbs_device_number(const struct uverbs_device *device);
void uverbs_device_list_queue_pairs(const struct uverbs_device *device, verbs_qp_visitor *visit,
				    void *context);

/* attributes.c: from the adapter's own agents, so that verbs, sysfs and management agree. */
void uverbs_describe_device(const struct uverbs_device *device,
			    struct ib_uverbs_query_device_resp *attributes);
void uverbs_describe_port(struct port *port, struct ib_uverbs_query_port_resp *attributes);
union mad uverbs_ask_agent(struct port *port, uint8_t class, uint16_t attribute);

/* sysfs.c */
void uverbs_publish_device(const struct uverbs_device *device);
void uverbs_publish_port(const struct uverbs_port *port);
