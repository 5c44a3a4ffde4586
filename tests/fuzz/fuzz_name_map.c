/* A node name map. The input is the dump too, since each reader skips the lines of the other. */
#include "tests/fuzz/topo_kit.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	GError *error = NULL;
	struct topo *topo;

	fuzz_set_file(data, size);
	topo = topo_load_named(FUZZ_PATH, FUZZ_PATH, &error);
	fuzz_check_load(topo, error);
	return 0;
}
