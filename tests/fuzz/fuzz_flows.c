/* A file of flows, whose first line is also tried as a set of ranks. */
#include "control/workload/rank_set.h"
#include "control/workload/workload.h"
#include "tests/fuzz/fuzz.h"
#include "topo/input.h"
#include "topo/load.h"

static void check_plan(const struct topo *topo, const char *set, const char *text)
{
	const struct workload_options options = { .name = "flows", .flows_text = text };
	g_autoptr(GError) error = NULL;
	g_autoptr(GArray) ranks = rank_set_parse(topo, set, &error);
	g_autoptr(workload_t) workload =
		ranks ? workload_create(topo, ranks, &options, &error) : NULL;

	assert(!workload != !error);
	assert(!error ||
	       (g_utf8_validate(error->message, -1, NULL) && !strchr(error->message, '\n')));
	for (unsigned i = 0; workload && i < workload->flow_count; i++) {
		const struct workload_flow *flow = &workload->flows[i];

		assert(flow->from != flow->to && MAX(flow->from, flow->to) < workload->rank_count);
		assert(flow->bytes && flow->bytes <= WORKLOAD_SIZE_MAX && flow->sl < 16);
		assert(workload->first_flow[flow->from] <= i);
		assert(workload->first_flow[flow->from + 1] > i);
	}
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static struct topo *topo;
	g_autofree char *text = topo_decode_input((const char *)data, size, NULL);

	if (!topo)
		topo = topo_load("leaf-spine:leaves=4,spines=2,hosts=2,rails=2", NULL);
	if (!text)
		return 0;

	g_autofree char *first_line = g_strndup(text, strcspn(text, "\n"));

	check_plan(topo, NULL, text);
	check_plan(topo, first_line, text + strlen(first_line));
	return 0;
}
