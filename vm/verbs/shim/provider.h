/* The way to the functions of libibverbs that the shim hides. */
#pragma once

/* NULL, with errno set, if the program has no libibverbs. */
void *provider_find(const char *name);
