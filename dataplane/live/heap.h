/*
 * The memory that all processes of a live fabric share: DPDK's heap. The supervisor starts it and
 * then forks the others, so its addresses are the same in all. Only the supervisor allocates.
 */
#pragma once

#include <stddef.h>

#include "dataplane/base/error.h"

/* Once in a process. DPDK makes a folder under `runtime_dir`. Pages cost nothing until used. */
bool heap_start(size_t size, const char *runtime_dir, GError **error);

/* How much of the heap an allocation of `size` takes. */
size_t heap_footprint(size_t size);

/* Aligned to a cache line, and not cleared. The heap must have been sized for it. */
void *heap_alloc(size_t size);
