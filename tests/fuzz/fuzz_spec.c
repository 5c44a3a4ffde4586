/* Generator specs, as typed in place of a file. */
#include "tests/fuzz/topo_kit.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	g_autofree char *spec = g_strndup((const char *)data, size);
	GError *error = NULL;
	struct topo *topo;

	fuzz_set_file(data, size);
	topo = topo_load(spec, &error);
	fuzz_check_load(topo, error);
	return 0;
}
