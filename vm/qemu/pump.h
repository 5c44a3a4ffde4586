/*
 * One end of a command's standard stream. Only a window of data is ever on its way, so a slow
 * reader holds back its own writer, and no other stream of the conduit.
 */
#pragma once

#include "vm/qemu/conduit.h"

enum {
	PUMP_WINDOW_BYTES = 256 << 10
};

enum pump_direction {
	PUMP_READS,  /* from the descriptor, into messages */
	PUMP_WRITES, /* from messages, to the descriptor */
};

struct pump_setup {
	struct conduit *conduit;
	uint32_t session;
	uint16_t stream;
	enum pump_direction direction;
	int fd; /* which the pump takes over, and closes when the stream ends */
	/* Optional: the stream has ended. It may free the pump. */
	void (*ended)(void *context);
	void *context;
};

struct pump;

struct pump *pump_new(const struct pump_setup *setup);
void pump_free(struct pump *pump);

/* Takes a message about its stream. */
void pump_receive(struct pump *pump, const struct message *message, const uint8_t *bytes);

/* Has a pump that reads a pipe end after what is in it now, though a writer may remain. */
void pump_drain(struct pump *pump);
bool pump_has_ended(const struct pump *pump);
