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

/*
 * For tables keyed by GUIDs.
 * GLib's own hash folds the two halves together, and ours differ in both.
 */
static inline guint topo_hash_guid(const void *guid)
{
	return (guint)((*(const uint64_t *)guid * UINT64_C(0x9e3779b97f4a7c15)) >> 32);
}
