/* Numbers as files and specs spell them. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/* Decimal, even with leading zeros, or hexadecimal after 0x. `what` names it in the message. */
bool topo_parse_number(const char *text, const char *what, unsigned min, unsigned max,
		       unsigned *number, GError **error);

/* Hexadecimal after 0x, or all 16 digits, bare or in four groups: 0002:c903:007b:78b0. */
bool topo_parse_guid(const char *text, uint64_t *guid, GError **error);
