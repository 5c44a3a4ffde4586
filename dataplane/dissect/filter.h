/* The packet filter language, such as `op == ack && src == h16`; docs/captures.md defines it. */
#pragma once

#include "dataplane/dissect/describe.h"

struct filter;

/*
 * Node names become LIDs here and now. A mistake is an IBEMU_ERROR_INPUT whose message ends with
 * two more lines: the text, and a caret under the place.
 */
struct filter *filter_compile(const char *text, const struct lid_names *names, GError **error);
void filter_free(struct filter *filter);

/* `bytes` is as for describe_packet(). This allocates nothing and changes nothing. */
bool filter_matches(const struct filter *filter, const uint8_t *bytes, size_t size);

/* Whether it names management packets: by `smp`, `mad` or a field of theirs, or by VL 15. */
bool filter_names_management(const struct filter *filter);
