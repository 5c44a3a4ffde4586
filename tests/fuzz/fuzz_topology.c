/* Every format of topology. The seeds and words of each target steer it to one reader. */
#include "tests/fuzz/topo_kit.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	GError *error = NULL;
	struct topo *topo;

	fuzz_set_file(data, size);
	topo = topo_load(FUZZ_PATH, &error);
	fuzz_check_load(topo, error);
	return 0;
}
