/* What the targets for topo/ share. They see no real file, whatever path their input names. */
#pragma once

#include "tests/fuzz/fuzz.h"
#include "topo/load.h"

/* The only file that there is. */
#define FUZZ_PATH "./input"

/* It holds `data` until the next call. */
void fuzz_set_file(const uint8_t *data, size_t size);

/* Of a load: either it was refused, or every name, cable and LID is sound. Frees both. */
void fuzz_check_load(struct topo *topo, GError *error);

/*
 * Has `apply` read `data` into a fabric of two switches and three
 * hosts, with GUIDs 0x10 to 0x50.
 */
void fuzz_apply(bool (*apply)(struct topo *topo, const char *path, GError **error),
		const uint8_t *data, size_t size);
