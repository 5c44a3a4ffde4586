/* A subnet manager moves MADs by the hundred thousand, so most skip the server's round trip. */
#pragma once

#include "vm/verbs/shim/exchange.h"
#include "vm/verbs/shim/files.h"

/* Stands for exchange_run() on a umad file. The caller holds the file's lock. */
long umad_exchange(struct file *file, int fd, struct exchange *exchange);
