/*
 * Without namespaces, only the shim keeps the hosts' addresses off the machine's network. So a
 * program that escapes it (static, set-user-id, or with its environment cleared) gets no IP socket.
 */
#pragma once

#include "dataplane/base/error.h"

/* For good, and for all descendants. Without root, it also ends the effect of set-user-id bits. */
bool netns_fence_self(GError **error);
