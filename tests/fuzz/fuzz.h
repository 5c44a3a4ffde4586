/* What libFuzzer calls. A target fails by crashing, leaking, hanging or breaking an assertion. */
#pragma once

#include <assert.h>
#include <stddef.h>
#include <stdint.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
