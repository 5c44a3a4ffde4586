#include "topo/load.h"

#include "topo/generate.h"

struct topo *topo_load(const char *spec_or_path, GError **error)
{
	struct topo_builder *builder = topo_builder_new();

	if (topo_generate(builder, spec_or_path, error))
		return topo_builder_finish(builder, error);
	topo_builder_free(builder);
	return NULL;
}
