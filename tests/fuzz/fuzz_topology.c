/* Every format of topology. The seeds and words of each target steer it to one reader. */
#include "tests/fuzz/topo_kit.h"
#include "topo/write/write.h"

enum {
	MOST_NODES_TO_WRITE = 200
};

/* Whatever can be read can be written as YAML, which reads back to give the same text. */
static void check_round_trip(const struct topo *topo)
{
	g_autoptr(GPtrArray) losses = g_ptr_array_new_with_free_func(g_free);
	g_autofree char *text = topo_write_yaml(topo, losses);
	g_autoptr(GError) error = NULL;
	g_autoptr(topo_t) copy = topo_load_text(text, "copy", &error);
	g_autofree char *again = copy ? topo_write_yaml(copy, losses) : NULL;

	if (g_strcmp0(text, again) != 0)
		g_error("%s\nreads back as\n%s", text, again ?: error->message);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	GError *error = NULL;
	struct topo *topo;

	fuzz_set_file(data, size);
	topo = topo_load(FUZZ_PATH, &error);
	if (topo && topo->node_count <= MOST_NODES_TO_WRITE)
		check_round_trip(topo);
	fuzz_check_load(topo, error);
	return 0;
}
