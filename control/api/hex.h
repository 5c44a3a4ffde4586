/* Bytes as hexadecimal text. */
#pragma once

#include <stdint.h>

#include "dataplane/base/error.h"

/* Two digits to a byte. White space, colons, commas and "0x" may stand between bytes. */
GByteArray *hex_parse(const char *text, GError **error);
char *hex_print(const uint8_t *bytes, size_t size);
