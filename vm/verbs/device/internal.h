/* What the server's own files share. */
#pragma once

#include "vm/verbs/device/file.h"

/* A name under /dev/infiniband. */
struct device_node {
	char *name;
	dev_t number;
	const struct device_kind *kind;
	void *context;
};

struct verbs_host {
	struct worker *worker;
	char *name, *folder;
	void (*log)(void *context, const char *label, const char *text);
	void *log_context;

	GArray *nodes;	    /* of struct device_node */
	GPtrArray *devices; /* of struct uverbs_device */
	/* What each published file holds, by path; NULL until a program first looks. */
	GHashTable *published;
	bool has_failed_to_publish;

	int listen_fd;
	struct watch listen_watch;
	struct timer accept_retry;
	LIST_HEAD(, session) sessions;
	bool gives_way;
};

/* Takes over a connection from the shim, and serves it until it ends. */
void session_start(struct verbs_host *host, int fd);

/* Makes the host's files, or brings them up to date. */
void sysfs_refresh(struct verbs_host *host);
