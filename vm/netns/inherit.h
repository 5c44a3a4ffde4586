/* What a forked process keeps of its parent's descriptors. */
#pragma once

#include <stddef.h>

/* Closes every descriptor but the standard three and `keep`, which it sorts and which may hold -1.
 */
void netns_inherit_only(int *keep, size_t count);
