/* OpenSM's partitions.conf. */
#include "tests/fuzz/topo_kit.h"
#include "topo/management.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	fuzz_apply(topo_use_partitions, data, size);
	return 0;
}
