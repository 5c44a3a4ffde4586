/*
 * What a kernel does behind /dev/infiniband/rdma_cm: ids, port spaces, addresses and events, on top
 * of IPoIB and the connection managers. It is as pure as they are; device.h joins it to programs.
 */
#pragma once

#include <sys/queue.h>

#include "dataplane/ipoib/ipoib.h"

/* A port that has IP addresses. */
struct ucma_interface {
	struct ipoib *ipoib; /* which must outlast the ucma */
	unsigned ipv4_prefix_bits, ipv6_prefix_bits;
	unsigned index; /* the scope of its link-local addresses */
};

struct ucma;

/* One for each host. It starts the connection manager of each interface's adapter. */
struct ucma *ucma_create(const struct ucma_interface *interfaces, unsigned count);
/* Only while no file is open. None may be opened while a rail has no IPoIB interface. */
void ucma_set_ipoib(struct ucma *ucma, unsigned rail, struct ipoib *ipoib);
/* Its files must be closed. */
void ucma_destroy(struct ucma *ucma);

/* From now on, changed() gets the ports that have listeners, as "7174 18515", after each change. */
void ucma_watch_listeners(struct ucma *ucma, void (*changed)(void *context, const char *ports),
			  void *context);

/* An event channel. Embed one in its owner. */
struct ucma_file {
	struct ucma *ucma;
	void (*set_readable)(struct ucma_file *file, bool has_events);
	TAILQ_HEAD(, ucma_id) ids;
	TAILQ_HEAD(, ucma_event) events;
};

void ucma_open(struct ucma_file *file, struct ucma *ucma,
	       void (*set_readable)(struct ucma_file *file, bool has_events));
/* Destroys its ids, so their peers are rejected or disconnected, and their groups left. */
void ucma_close(struct ucma_file *file);

enum {
	UCMA_RESPONSE_MAX = 512
};

/* One write(). */
struct ucma_call {
	const void *data; /* which may be anything at all */
	size_t size;
	struct ucma_file *named_file; /* by MIGRATE_ID's descriptor, or NULL */
	/* Reads an option's value from the program's memory. */
	bool (*read)(struct ucma_call *call, uint64_t address, void *bytes, size_t size);

	/* Set by the command: what to store in the program's memory. */
	uint64_t response_address;
	size_t response_size;
	uint8_t response[UCMA_RESPONSE_MAX];
};

/* Returns 0 or a negative errno. GET_EVENT gives -EAGAIN while there is none. */
int ucma_write(struct ucma_file *file, struct ucma_call *call);
