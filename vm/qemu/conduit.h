/*
 * The messages that run commands in a guest. They pass from `ibemu vm exec` through the
 * supervisor's relay to the guest's agent, and back, on descriptors in GLib's main loop.
 */
#pragma once

#include <stdint.h>

#include "dataplane/base/error.h"

enum message_kind {
	MESSAGE_READY,	/* from the agent, once: the guest is set up */
	MESSAGE_RUN,	/* a MESSAGE_RUN_TYPE: the folder, the words and the environment */
	MESSAGE_SIGNAL, /* `value` is for the command */
	MESSAGE_HANGUP, /* nobody waits for the command any more */
	MESSAGE_EXIT,	/* a session's last; `value` is the exit status */
	/* About `stream`, which is the number of a standard stream. */
	MESSAGE_DATA,
	MESSAGE_END,	 /* no data follows */
	MESSAGE_TAKEN,	 /* `value` more bytes have been written out */
	MESSAGE_REFUSED, /* the reader has gone */
};

#define MESSAGE_RUN_TYPE "(^ay^aay^aay)"

enum {
	MESSAGE_STREAMS = 3,
	/* Room for the longest command line that Linux takes by default. */
	MESSAGE_SIZE_MAX = 4 << 20,
};

/* Both ends run on one machine, so this is in its byte order. `size` bytes follow. */
struct message {
	uint32_t session; /* one command's, numbered by the relay */
	uint16_t kind, stream;
	uint32_t value, size;
};

struct conduit;

/* Either may free the conduit. */
struct conduit_ops {
	void (*receive)(void *context, const struct message *message, const uint8_t *bytes);
	/* The peer has gone, or has sent something that is no message. Nothing more arrives. */
	void (*closed)(void *context);
};

/* Takes over `fd`, and makes it non-blocking. The process must ignore SIGPIPE. */
struct conduit *conduit_new(int fd, const struct conduit_ops *ops, void *context);
void conduit_free(struct conduit *conduit);

/* Never blocks: what the descriptor does not take waits in memory. */
void conduit_send(struct conduit *conduit, struct message message, const void *bytes);
size_t conduit_backlog_bytes(const struct conduit *conduit);
