/* Passes messages between one guest's agent and any number of callers. It trusts neither. */
#pragma once

#include "dataplane/base/error.h"

/* Either may free the relay. */
struct relay_ops {
	void (*ready)(void *context);
	/* The agent has gone or has sent rubbish, and every caller has been hung up on. */
	void (*lost)(void *context);
};

struct relay;

/* Both take over the descriptor. A caller's socket carries one command. */
struct relay *relay_new(int agent_fd, const struct relay_ops *ops, void *context);
void relay_add_caller(struct relay *relay, int fd);
void relay_free(struct relay *relay);
