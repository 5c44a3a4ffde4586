/* One connection from the shim, which is one open device file. */
#pragma once

#include "vm/verbs/device/internal.h"
#include "vm/verbs/protocol.h"

struct session {
	struct verbs_host *host;
	LIST_ENTRY(session) link;
	int fd;
	struct watch watch;
	bool has_waited; /* one turn, for the file to catch up */

	struct program program;
	int death_fd; /* a pidfd, or -1 */
	struct watch death_watch;
	struct device_file *file; /* NULL until it is opened */
	unsigned lines_logged;

	/* The program's file is a socket, unless its kind gave another: our end, then a copy. */
	int signal_fds[2];
	ino_t signal_inode;
	bool is_readable;

	/* The call under way, and its reply so far. */
	struct device_call call;
	bool is_calling;
	bool is_posted; /* the call gets no reply */
	struct verbs_reply reply;
	GByteArray *stores;
	int reply_fds[VERBS_FDS_MAX];
	unsigned reply_fd_count;
};

/* Gives the program a socket as its file. Returns 0 or a negative errno. */
int session_give_signal(struct session *session);
