/* The network interfaces of a host that has no namespaces: `lo`, then `ib0` and so on. */
#pragma once

#include <stdbool.h>

/* Whether the shim answers this ioctl, in place of the machine's own interfaces. */
bool interfaces_answer(unsigned long request);

/* Returns 0 or a negative errno. */
int interfaces_ioctl(unsigned long request, void *argument);
