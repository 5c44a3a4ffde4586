/*
 * A thread that answers each RDMA write with one of its own waits by spinning on its memory. There
 * it makes no call in which it could yield, and keeps the fabric off its core for a whole time
 * slice. So once that pattern is seen, its wait is moved to where it can yield: the completion of
 * its own write is held back until the peer's has landed.
 */
#pragma once

#include <stdbool.h>

#include "vm/verbs/protocol.h"

/* The thread is about to ring for a send request. */
void spin_note_post(struct verbs_doorbell *bell);

/* It has polled on the context with this descriptor, and found one write's completion, or not. */
void spin_note_poll(int fd, bool found_one_write);
