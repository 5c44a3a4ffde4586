/*
 * Without namespaces, a fabric knows its programs by a mark: a random value of RLIMIT_LOCKS. The
 * kernel no longer enforces that limit, and it passes to every descendant, whatever the descendant
 * does with its session, descriptors and environment.
 */
#pragma once

#include <stdint.h>

#include "dataplane/base/error.h"

/* Never 0, and within a JSON integer's range. */
uint64_t netns_mark_new(void);

bool netns_mark_self(uint64_t mark, GError **error);

/* `process_fd` is an open /proc/PID. A process that has ended keeps its mark until it is reaped. */
bool netns_mark_is_on(uint64_t mark, int process_fd);
