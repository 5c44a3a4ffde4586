/*
 * What a host's kernel would offer to RDMA programs: device files, and their sysfs tree. It runs in
 * the packet loop of the host's process, and never waits for a program.
 */
#pragma once

#include "dataplane/adapter/adapter.h"
#include "dataplane/base/error.h"
#include "dataplane/live/worker.h"

struct verbs_adapter_setup {
	struct adapter *adapter;
	const char *name;	       /* "ib0": what programs call the device */
	const char *const *interfaces; /* by port number: its IPoIB interface, or NULL */
};

/* Needed only until verbs_host_create() returns. */
struct verbs_host_setup {
	struct worker *worker;
	const char *name;
	const char *folder; /* which is made; vm/verbs/protocol.h says what is in it */
	const struct verbs_adapter_setup *adapters;
	unsigned adapter_count;
	void (*log)(void *context, const char *label, const char *text);
	void *context;
};

struct verbs_host;

/* Listens, with a uverbs file for each adapter. A host lasts as long as its process. */
struct verbs_host *verbs_host_create(const struct verbs_host_setup *setup, GError **error);

/* While a guest has the host's ports, no file opens, and those that were open are closed. */
void verbs_host_give_way(struct verbs_host *host, bool gives_way);

struct worker *verbs_host_worker(const struct verbs_host *host);
/* In the order of the setup; NULL past the last. node_foreach_port() gives an adapter's ports. */
struct adapter *verbs_host_adapter(const struct verbs_host *host, unsigned index);

struct program;
struct queue_pair;

typedef void verbs_qp_visitor(void *context, unsigned adapter, const char *device,
			      const struct program *program, const struct queue_pair *pair);

/* Programs' queue pairs, by adapter and then by when the program opened it. */
void verbs_host_list_queue_pairs(const struct verbs_host *host, verbs_qp_visitor *visit,
				 void *context);

/* For rare events, in the fabric's log under the host's name. */
void verbs_host_log(const struct verbs_host *host, const char *format, ...) G_GNUC_PRINTF(2, 3);
