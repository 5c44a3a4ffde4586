/* The client's side of vm/verbs/protocol.h: a connection, a request and its reply. */
#pragma once

#include "vm/verbs/protocol.h"

struct exchange {
	struct verbs_request request;
	const void *data;
	size_t data_size; /* what does not fit in a message is left out */
	int fd;		  /* goes with the request, unless it is -1 */
	/* After a VERBS_OPEN that succeeds: the reply's descriptors, then -1. */
	int opened[VERBS_FDS_MAX];
	uint64_t post_credit; /* the reply's */
};

/* Returns a connection to the host's server, or a negative errno. */
int exchange_connect(void);

/*
 * Makes the reply's stores, and returns its result; -EIO if the server has gone. The caller keeps
 * other threads off the connection, and holds off cancellation.
 */
long exchange_run(int connection, struct exchange *exchange);

/* Has the server bring the files at or under `path` up to date. Keeps errno. */
void exchange_refresh(const char *path);
