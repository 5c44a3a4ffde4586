#include <string.h>

#include "control/routing/from_topo.h"
#include "tests/unit/route_sketch.h"
#include "topo/load.h"
#include "topo/lookup.h"

struct fabric {
	uint16_t last_lid;
	struct topo_end down;
};

static struct route_address next_lid(struct topo_end end, void *context)
{
	return (struct route_address){ .lid = ++((struct fabric *)context)->last_lid };
}

static bool is_up(struct topo_end end, void *context)
{
	return !topo_end_equal(end, ((struct fabric *)context)->down);
}

static struct routed routed_topo(const struct topo *topo, const char *down)
{
	struct fabric fabric = { 0 };

	assert_non_null(topo);
	assert_true(!down || topo_find_port(topo, down, &fabric.down, NULL));
	struct route_graph *graph =
		route_graph_from_topo(topo, 0, next_lid, down ? is_up : NULL, &fabric, NULL);
	assert_non_null(graph);
	return routed_graph(graph, ROUTE_FTREE);
}

static uint16_t host_lid(const struct topo *topo, const struct routed *r, unsigned host)
{
	uint64_t guid = topo_port_at(topo, topo->hosts[host].interfaces[0].end)->guid;

	return r->graph->end_ports[route_graph_find_end_port(r->graph, guid)].lid;
}

static void no_shift_of_the_default_hosts_shares_a_link(void **state)
{
	g_autoptr(topo_t) topo = topo_load(TOPO_DEFAULT_SPEC, NULL);
	g_auto(routed) r = routed_topo(topo, NULL);

	assert_int_equal(r.report->max_paths, 14);
	for (unsigned shift = 1; shift < 16; shift++) {
		g_autofree unsigned *loads = g_new0(unsigned, r.graph->port_id_count);

		for (unsigned i = 0; i < 16; i++) {
			g_autoptr(GArray) hops = routed_walk(&r, host_lid(topo, &r, i),
							     host_lid(topo, &r, (i + shift) % 16));

			for (unsigned n = 0; n < hops->len; n++) {
				struct route_hop hop = g_array_index(hops, struct route_hop, n);

				assert_int_equal(
					++loads[route_port_id(r.graph, hop.sw, hop.out_port)], 1);
			}
		}
	}
}

static void places_lead_back_to_names_and_dead_cables_are_left_out(void **state)
{
	g_autoptr(topo_t) topo = topo_load(TOPO_DEFAULT_SPEC, NULL);
	g_auto(routed) no_host = routed_topo(topo, "leaf1:1");
	g_auto(routed) no_uplink = routed_topo(topo, "leaf1:3");
	struct topo_end lost = route_place_in_topo(
		no_host.graph, no_host.report->end_ports.examples[0].destination, topo);
	struct topo_end busiest =
		route_place_in_topo(no_uplink.graph, no_uplink.report->busiest, topo);

	assert_int_equal(no_host.report->end_ports.broken_count, 30);
	assert_string_equal(topo_port_name(topo, lost).text, "h1/ib0:1");
	assert_int_equal(no_uplink.report->max_paths, 28);
	if (strcmp(topo->nodes[busiest.node].name, "leaf1") != 0)
		busiest = topo_peer(topo, busiest);
	assert_string_equal(topo_port_name(topo, busiest).text, "leaf1:4");
}

static void real_clusters_are_connected_and_free_of_credit_loops(void **state)
{
	static const struct {
		const char *file;
		enum route_engine engine;
		unsigned max_paths;
	} clusters[] = {
		{ "mixed-ufm-lab-2021.topo", ROUTE_UPDN, 30 },
		{ "loginoff-152.topo", ROUTE_FTREE, 432 },
		{ "ndr-dgx-2025.topo", ROUTE_FTREE, 735 },
		{ "hdr-selene-storage-2021.topo", ROUTE_FTREE, 2050 },
	};

	for (unsigned i = 0; i < G_N_ELEMENTS(clusters); i++) {
		g_autofree char *path =
			g_build_filename(g_getenv("IBEMU_SOURCE_DIR") ?: ".", "..",
					 "shared/topologies", clusters[i].file, NULL);

		if (!g_file_test(path, G_FILE_TEST_EXISTS)) {
			print_message("%s is missing\n", path);
			g_clear_pointer(&path, g_free);
			skip();
		}
		g_autoptr(topo_t) topo = topo_load(path, NULL);
		g_auto(routed) r = routed_topo(topo, NULL);
		assert_int_equal(r.plan->engine, clusters[i].engine);
		assert_connected(&r);
		assert_no_credit_loop(&r);
		assert_in_range(r.report->max_paths, 1, clusters[i].max_paths);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(no_shift_of_the_default_hosts_shares_a_link),
		cmocka_unit_test(places_lead_back_to_names_and_dead_cables_are_left_out),
		cmocka_unit_test(real_clusters_are_connected_and_free_of_credit_loops),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
