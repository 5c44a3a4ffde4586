/* Compiler hints, and the way from an embedded member to its owner. */
#pragma once

#include <stddef.h>

#ifndef likely
#define likely(x) __builtin_expect(!!(x), 1)
#define unlikely(x) __builtin_expect(!!(x), 0)
#endif

/* Inlines all that a function calls, so that its constant arguments fold into them. */
#define FLATTEN __attribute__((flatten))

#define CACHE_LINE 64

#define owner_of(pointer, type, member) ((type *)((char *)(pointer)-offsetof(type, member)))
