/* Forwarding tables, as dump_fts prints them. */
#include "tests/fuzz/topo_kit.h"
#include "topo/routes.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	fuzz_apply(topo_load_routes, data, size);
	return 0;
}
