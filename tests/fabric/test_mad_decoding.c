/* Management packets as others read them: tshark, and the library of infiniband-diags. */
#include <dlfcn.h>
#include <glib/gstdio.h>
#include <unistd.h>

#include "dataplane/wire/perf.h"
#include "dataplane/wire/smp.h"
#include "pcap/sink.h"
#include "tests/fabric/asker.h"

static const char cluster[] = "ibemu: 1\n"
			      "speed: QDR\n"
			      "switches: {sw1: {ports: 4, guid: 0x100, lid: 9}}\n"
			      "hosts: {h1: {guid: 0x200}, h2: {guid: 0x300}}\n"
			      "links: [h1 -- sw1:1, h2 -- sw1:2]\n";

struct tap {
	struct capture_sink *sink;
	const struct port *host, *leaf;
};

static void record(void *context, const struct port *port, const struct pkt *pkt)
{
	const struct tap *tap = context;
	const struct capture_record entry = {
		.direction = port == tap->host ? CAPTURE_A_TO_B : CAPTURE_B_TO_A,
		.time = node_now(port->node),
		.bytes = pkt->bytes,
		.size = pkt->size,
	};

	if (port == tap->host || port == tap->leaf)
		capture_sink_add(tap->sink, &entry);
}

static void bring_up_and_ask(struct lab *lab)
{
	const union ib_gid mgid = { { 0xff, 0x12, 0x40, 0x1b, 0xff, 0xff, [12] = 0xff, 0xff, 0xff,
				      0xff } };
	const union ib_gid gid = port_gid(lab_port(lab, "h1"));
	struct asker *asker = asker_open(lab, "h2");
	union mad mad;

	lab_manage(lab, &(struct sm_options){ .hoq_life_ps = PS_PER_S });
	sa_find_path(&asker->client, &asker->query, &gid, IB_PKEY_DEFAULT);
	asker_await_query(asker);
	sa_join(&asker->client, &asker->query, &mgid, UMAD_SA_MCM_JOIN_STATE_FULL_MEMBER, NULL);
	asker_await_query(asker);
	lab_port(lab, "h1")->counters.drops[DROP_TOO_LONG] = 3;
	lab_port(lab, "h1")->counters.drops[DROP_VL15_FULL] = 4;
	mad_init(&mad, UMAD_CLASS_PERF_MGMT, UMAD_METHOD_GET, PERF_ATTR_PORT_COUNTERS);
	asker_ask(asker, mad, 1);
}

/* Captures the manager's link. The state is the file's path. */
static int capture(void **state)
{
	const struct capture_options options = { .label = "capture",
						 .links = &(struct capture_link){ "h1", "sw1:1",
										  false },
						 .link_count = 1 };
	int fd = g_file_open_tmp("ibemu-XXXXXX.pcapng", (char **)state, NULL);
	struct lab *lab = lab_create_from_text(cluster);
	struct tap tap = { capture_sink_open(fd, &options, NULL), lab_port(lab, "h1"),
			   lab_port(lab, "sw1:1") };

	lab->fabric.world.hooks.context = &tap;
	lab->fabric.world.hooks.packet = record;
	bring_up_and_ask(lab);
	lab_destroy(lab);
	assert_true(capture_sink_close(tap.sink, NULL, NULL));
	return close(fd);
}

static int remove_capture(void **state)
{
	g_autofree char *path = *state;

	return g_unlink(path);
}

/* In each of `conditions`, which ends with NULL, @ stands for "infiniband.". */
static void expect_in_tshark(const char *path, const char *const *conditions)
{
	g_autofree char *program = g_find_program_in_path("tshark");

	if (!program) {
		print_message("tshark is not installed\n");
		skip();
	}
	for (; *conditions; conditions++) {
		g_autoptr(GString) filter = g_string_new(*conditions);
		g_autofree char *lines = NULL;

		g_string_replace(filter, "@", "infiniband.", 0);
		g_string_append(filter, " || _ws.malformed");

		const char *argv[] = { program, "-nr", path, "-Y", filter->str, NULL };

		assert_true(g_spawn_sync(NULL, (char **)argv, NULL, G_SPAWN_STDERR_TO_DEV_NULL,
					 NULL, NULL, &lines, NULL, NULL, NULL));
		if (!*lines || strstr(lines, "Malformed"))
			fail_msg("tshark finds \"%s\" for %s", lines, filter->str);
	}
}

static void tshark_reads_the_bring_up(void **state)
{
	static const char *const conditions[] = {
		"@mad.method == 0x81 && @lrh.dlid == 0xffff && @smpdirected.hopcount == 2 && "
		"@smpdirected.hoppointer == 1 && @smpdirected.initialpath[0:3] == 00:01:02 && "
		"@smpdirected.returnpath[0:3] == 00:01:01 && @nodeinfo.nodetype == 1 && "
		"@nodeinfo.nodeguid == 0x300 && @nodeinfo.portguid == 0x301 && "
		"@nodeinfo.partitioncap == 32 && @nodeinfo.localportnum == 1",

		"@mad.method == 0x81 && @switchinfo.linearfdbcap == 49152 && "
		"@switchinfo.linearfdbtop == 9 && @switchinfo.partitionenforcementcap == 32",

		"@mad.method == 0x81 && @portinfo.lid == 2 && @portinfo.mastersmlid == 1 && "
		"@portinfo.portstate == 4 && @portinfo.portphysicalstate == 5 && "
		"@portinfo.linkwidthactive == 2 && @portinfo.linkspeedactive == 4 && "
		"@portinfo.neighbormtu == 5 && @portinfo.operationalvls == 4 && "
		"@portinfo.subnettimeout == 18",

		"@mad.method == 2 && @portinfo.hoqlife == 18 && @portinfo.vlstallcount == 7",
		NULL,
	};

	expect_in_tshark(*state, conditions);
}

static void tshark_reads_paths_joins_and_counters(void **state)
{
	static const char *const conditions[] = {
		"@mad.method == 0x81 && @pathrecord.dgid == fe80::201 && @pathrecord.dlid == 1 && "
		"@pathrecord.slid == 2 && @pathrecord.p_key == 0xffff && @pathrecord.mtu == 5 && "
		"@pathrecord.rate == 7 && @pathrecord.packetlifetime == 18",

		"@mad.method == 0x81 && @mcmemberrecord.mgid == ff12:401b:ffff::ffff:ffff && "
		"@mcmemberrecord.portgid == fe80::301 && @mcmemberrecord.q_key == 0xb1b && "
		"@mcmemberrecord.mlid == 0xc000 && @mcmemberrecord.mtu == 5 && "
		"@mcmemberrecord.scope == 2 && @mcmemberrecord.joinstate == 1",

		"@mad.method == 2 && @multicastforwardingtable.portmask == 4",

		"@portcounters.portxmitdiscards == 3 && @portcounters.vl15dropped == 4",
		NULL,
	};

	expect_in_tshark(*state, conditions);
}

typedef void dump_function(char *text, int size, void *attribute, int attribute_size);

static void expect_dump(dump_function *dump, const char *spec, unsigned mbps, const char *pattern)
{
	struct lab *lab = lab_create(spec);
	struct asker *asker = asker_open(lab, "h1");
	char text[4096];

	assert_int_equal(asker_smp(asker, "", UMAD_SM_ATTR_PORT_INFO, 0, NULL), 0);
	dump(text, sizeof(text), asker->response.smp.data, UMAD_LEN_SMP_DATA);
	if (!g_pattern_match_simple(pattern, text))
		fail_msg("%s gives\n%s", spec, text);
	assert_int_equal(port_info_rate_mbps((const void *)asker->response.smp.data), mbps);
	lab_destroy(lab);
}

static void libibmad_reads_widths_and_extended_speeds(void **state)
{
	void *library = dlopen("libibmad.so.5", RTLD_NOW);

	if (!library) {
		print_message("libibmad is not installed\n");
		skip();
		return;
	}

	dump_function *dump = (dump_function *)dlsym(library, "mad_dump_portinfo");

	expect_dump(dump, "single:speed=DDR,width=12", 60000,
		    "*WidthActive:*.12X\n*SpeedActive:*.5.0 Gbps\n*");
	expect_dump(dump, "single:speed=FDR", 56000,
		    "*WidthActive:*.4X\n*ExtActive:*.14.0625 Gbps\nLinkSpeedExtSup*");
	expect_dump(dump, "single:speed=HDR,width=2", 100000,
		    "*WidthActive:*.2X\n*ExtActive:*.53.125 Gbps\nLinkSpeedExtSup*");
	expect_dump(dump, "single:speed=XDR", 800000, "*ExtActive:*.106.25 Gbps\nLinkSpeedExtSup*");
	dlclose(library);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(tshark_reads_the_bring_up),
		cmocka_unit_test(tshark_reads_paths_joins_and_counters),
		cmocka_unit_test(libibmad_reads_widths_and_extended_speeds),
	};

	return cmocka_run_group_tests(tests, capture, remove_capture);
}
