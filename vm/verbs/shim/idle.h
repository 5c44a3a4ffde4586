/*
 * What a thread does when it polls for completions in vain. The fabric that would bring them needs
 * the same processors, so the thread yields, and after a while naps until the server wakes it.
 */
#pragma once

#include <stdint.h>

int64_t idle_now_ns(void);

/* A poll on the context with this descriptor has found nothing. */
void idle_after_empty_poll(int fd);

/* The thread has found a completion, or posted a request. */
void idle_end(void);
