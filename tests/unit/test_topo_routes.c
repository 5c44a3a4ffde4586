#include <glib/gstdio.h>

#include "tests/check.h"
#include "topo/load.h"
#include "topo/lookup.h"
#include "topo/routes.h"

/* In a test's text, @S, @1 and @2 stand for the GUIDs of the switch and of the hosts' ports. */
#define HEADING "Unicast lids [0x0-0x9] of switch Lid 9 guid @S (sw):\n"
#define TO_SWITCH "0x0009 000 : (Switch portguid @S: 'sw')\n"
#define TO_H1 "0x0003 001 : (Channel Adapter portguid @1: 'h1 HCA-1')\n"
#define TO_H2 "0x0004 002 : (Channel Adapter portguid @2: 'h2 HCA-1')\n"
#define END "3 valid lids dumped \n"

static struct topo_port *host_port(const struct topo *topo, unsigned host)
{
	return &topo->nodes[topo->hosts[host].adapters[0]].ports[1];
}

static const struct topo_node *the_switch(const struct topo *topo)
{
	return &topo->nodes[topo_peer(topo, topo->hosts[0].interfaces[0].end).node];
}

static void put_guid(GString *text, const char *mark, uint64_t guid)
{
	g_autofree char *digits = g_strdup_printf("0x%016" G_GINT64_MODIFIER "x", guid);

	g_string_replace(text, mark, digits, 0);
}

static bool load(struct topo *topo, const char *pattern, GError **error)
{
	g_autoptr(GString) text = g_string_new(pattern);
	g_autofree char *path = NULL;

	put_guid(text, "@S", the_switch(topo)->guid);
	put_guid(text, "@1", host_port(topo, 0)->guid);
	put_guid(text, "@2", host_port(topo, 1)->guid);
	g_close(g_file_open_tmp(NULL, &path, NULL), NULL);
	assert_true(g_file_set_contents_full(path, text->str, -1, 0, 0600, NULL));

	bool ok = topo_load_routes(topo, path, error);

	g_unlink(path);
	return ok;
}

static struct topo *pair(void)
{
	return topo_load("single:hosts=2", NULL);
}

static const GByteArray *table_of(const struct topo *topo)
{
	return g_hash_table_lookup(topo->sm.policy.routes, &the_switch(topo)->guid);
}

static void the_dumps_of_each_tool_give_the_same_table_and_lids(void **state)
{
	static const uint8_t ports[] = { 255, 255, 255, 1, 2, 255, 255, 255, 255, 0 };
	static const char *const texts[] = {
		"$ dump_fts\r\n" HEADING
		"  Lid  Out   Destination\r\n       Port     Info \n" TO_H1 TO_H2 TO_SWITCH END
		"Multicast mlids\n0xc000      x x\n1 valid mlids dumped",
		HEADING "0x0000 255 : (path #0 - illegal port)\n" TO_H1 TO_H2 TO_SWITCH END,
		"Unicast lids [0-9] of switch Lid 9 guid @S ('sw'):\n"
		"0x0003 001 # Channel Adapter portguid @1: 'h1'\n"
		"0x0004 002 # Channel Adapter portguid @2: 'h2'\n"
		"0x0009 000 # Switch portguid @S: 'sw'\n9 lids dumped\n",
		/* From a web page. */
		"Unicast lids [0-9] of switch guid\u00a0@S\u00a0(sw):\n" TO_H1
		"0x0004\u00a0002\u00a0: (portguid\u00a0@2)\n" TO_SWITCH END,
	};

	for (size_t i = 0; i < G_N_ELEMENTS(texts); i++) {
		g_autoptr(topo_t) topo = pair();

		assert_true(load(topo, texts[i], NULL));
		assert_int_equal(table_of(topo)->len, sizeof(ports));
		assert_memory_equal(table_of(topo)->data, ports, sizeof(ports));
		assert_int_equal(host_port(topo, 1)->lid, 4);
		assert_int_equal(the_switch(topo)->ports[0].lid, 9);
		assert_true(!topo->warnings || !topo->warnings[0]);
	}
}

static void several_paths_to_a_port_give_its_lmc(void **state)
{
	g_autoptr(topo_t) topo = pair();

	assert_true(load(topo,
			 HEADING TO_H1 TO_H2
			 "0x0005 002 : (path #2 out of 2: portguid @2)\n" TO_SWITCH END,
			 NULL));
	assert_int_equal(host_port(topo, 0)->lmc, 0);
	assert_int_equal(host_port(topo, 1)->lmc, 1);
}

static void a_port_that_only_one_side_has_is_left_out_with_a_warning(void **state)
{
	g_autoptr(topo_t) topo = pair();

	assert_true(load(topo, HEADING TO_H1 "0x0001 002 : (portguid 0x77)\n" TO_SWITCH END, NULL));
	assert_int_equal(table_of(topo)->data[1], TOPO_NO_ROUTE);
	assert_non_null(strstr(topo->warnings[0], "no LID for 1 of the ports, such as h2/ib0:1"));
	assert_non_null(strstr(topo->warnings[1], "are left out: 1"));
}

/* The topology gives h1 LID 3. */
static void a_flaw_is_named_with_its_line(void **state)
{
	static const char *const cases[][2] = {
		{ "", "no 'Unicast lids' table" },
		{ TO_H1, ":1: this entry has no 'Unicast lids' heading" },
		{ "Unicast lids guid @1 (h1):\n", ":1: the topology has no switch" },
		{ HEADING TO_H1, ":2: the table of " },
		{ HEADING TO_H1 HEADING, "stops before its 'lids dumped' line" },
		{ HEADING END HEADING, "has a table on line 1 already" },
		{ HEADING TO_H1 TO_H1, "has LID 0x0003 twice" },
		{ HEADING "0x0003 200\n", "has no port 200" },
		{ HEADING "0x0003\n", ":2: " },
		{ HEADING "0xc000 001\n", ":2: " },
		{ HEADING "3 1\n", ":2: expected a LID and a port" },
		{ HEADING "0x0003 002 : (portguid @2)\n", "but belongs to h1/ib0:1" },
		{ HEADING "0x0007 001 : (portguid @1)\n", ":2: h1/ib0:1 has LID 7 here, but 3" },
		{ HEADING TO_H2 "0x0007 002 : (portguid @2)\n" END, "LIDs 4 and 7, which no LMC" },
		{ HEADING "0x0003 001 \n" END, "run dump_fts without -n" },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		g_autoptr(topo_t) topo = pair();
		g_autoptr(GError) error = NULL;

		host_port(topo, 0)->lid = 3;
		assert_false(load(topo, cases[i][0], &error));
		if (!strstr(error->message, cases[i][1]))
			fail_msg("'%s' lacks '%s'", error->message, cases[i][1]);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_dumps_of_each_tool_give_the_same_table_and_lids),
		cmocka_unit_test(several_paths_to_a_port_give_its_lmc),
		cmocka_unit_test(a_port_that_only_one_side_has_is_left_out_with_a_warning),
		cmocka_unit_test(a_flaw_is_named_with_its_line),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
