/* The packets that `inject` is to send. All are read and checked before the first is sent. */
#pragma once

#include "dataplane/dissect/filter.h"

struct inject_choice {
	const struct filter *filter; /* NULL for all */
	uint64_t limit;		     /* 0 for none */
	bool mends, adds_crcs;
};

struct outgoing {
	GByteArray *bytes;
	uint64_t after_ns; /* the first */
};

/* Each returns an array of struct outgoing that is not empty. `path` may be "-". */
GArray *inject_read_capture(const char *path, const struct inject_choice *choice, GError **error);
GArray *inject_read_hex(const char *const *texts, const struct inject_choice *choice,
			GError **error);
