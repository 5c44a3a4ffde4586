/* Values as the writers spell them. */
#pragma once

#include "topo/link.h"

struct topo_short_text {
	char text[24];
};

/* By value: "2.5" for 2,500 mm. */
struct topo_short_text topo_metres_text(uint32_t length_mm);
/* "10,240", by value; and "1 cable" or "10,240 cables". */
struct topo_short_text topo_count_text(unsigned count);
char *topo_count_things(unsigned count, const char *one, const char *several);

/* Whether `bytes` are UTF-8, and every character of them can be seen or is a plain space. */
bool topo_is_printable(const char *bytes);

/* Writes each byte of what is not printable, and each backslash, as \xNN. */
char *topo_escape_bytes(const char *bytes);
