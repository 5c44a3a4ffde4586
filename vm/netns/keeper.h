/*
 * The keeper: a child of the supervisor that makes the hosts, and outlives it just long enough to
 * end every program on them, however the supervisor ends.
 */
#pragma once

#include <sys/types.h>

#include "vm/netns/enter.h"
#include "vm/netns/host.h"

/* Needed only until netns_keeper_start() returns. */
struct netns_keeper_spec {
	const struct netns_host_spec *hosts;
	unsigned host_count;
	const char *hosts_text; /* lines for every host's /etc/hosts, after localhost's */
	const char *names_path; /* where the hosts' names are kept while the fabric lasts */
	/* Files or folders to remove at the end; NULL-terminated, or NULL. */
	const char *const *remove;
	int user_fd; /* from netns_gain_privilege(); stays the caller's, and open */
	int lock_fd; /* held open until everything is gone; or -1 */
	/* Unless it is 0, the keeper makes nothing, and ends the programs that carry this mark. */
	uint64_t mark;
	/* Only the first host is made at once, which shows whether the machine allows it. */
	bool is_lazy;
};

struct netns_keeper;

/*
 * Forks the keeper and returns at once. Call it while the process has one thread. It raises the
 * soft limit on descriptors if the hosts need that: four each, and two for each interface.
 */
struct netns_keeper *netns_keeper_start(const struct netns_keeper_spec *spec, GError **error);

/* Waits until the hosts exist. Whatever it returns, netns_keeper_stop() must follow. */
bool netns_keeper_collect(struct netns_keeper *keeper, GError **error);

/* Makes a host, unless it exists. Any number will do. After one failure it makes no more. */
bool netns_keeper_make(struct netns_keeper *keeper, unsigned host,
		       const struct netns_host_spec *spec, GError **error);
/* Ends a host's programs and the host, if it exists. Its number is then free. */
void netns_keeper_remove(struct netns_keeper *keeper, unsigned host);

/* Hosts are numbered as in the spec. Their descriptors stay open until netns_keeper_stop(). */
const struct netns_host *netns_keeper_host(const struct netns_keeper *keeper, unsigned host);

/* Lends the descriptors that netns_enter() takes, in its order, and returns their number. */
unsigned netns_keeper_entry(const struct netns_keeper *keeper, unsigned host,
			    int fds[NETNS_ENTRY_FDS_MAX]);

/* Lends the descriptor that netns_enter_marked() takes. */
int netns_keeper_lifeline(const struct netns_keeper *keeper);

pid_t netns_keeper_pid(const struct netns_keeper *keeper);

/*
 * Closes this process's descriptors of the interfaces. Closing a TAP device's last one waits
 * for the kernel, which processes that hold a few each can do side by side.
 */
void netns_keeper_release_interfaces(struct netns_keeper *keeper);

/*
 * Ends every program on the hosts, removes the files, waits for the keeper and frees it. If the
 * keeper has died, reaped or not, the caller does its work.
 */
void netns_keeper_stop(struct netns_keeper *keeper);
