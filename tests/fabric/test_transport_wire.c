/* The transport's packets as tshark reads them, and beside those of Linux's Soft-RoCE. */
#include <glib/gstdio.h>
#include <unistd.h>

#include "pcap/sink.h"
#include "tests/fabric/endpoint.h"

/* A capture of every packet that an adapter sends. */
struct recording {
	struct couple c;
	struct capture_sink *sink;
	char *path;
	int fd;
};

static void record(void *sink, const struct port *port, const struct pkt *pkt)
{
	const struct capture_record entry = { .time = node_now(port->node),
					      .bytes = pkt->bytes,
					      .size = pkt->size };

	if (port->node->type == NODE_ADAPTER)
		capture_sink_add(sink, &entry);
}

static struct recording start(enum ibv_qp_type type, struct ibv_qp_attr attributes)
{
	const struct capture_options options = { .label = "capture",
						 .links = &(struct capture_link){ "h1", "h2",
										  false },
						 .link_count = 1 };
	g_autofree char *tshark = g_find_program_in_path("tshark");
	struct recording recording = { 0 };

	if (!tshark) {
		print_message("tshark is not installed\n");
		skip();
	}
	recording.c = couple_in(lab_create("single:hosts=2"), type, attributes);
	lab_settle(recording.c.lab);
	recording.fd = g_file_open_tmp("ibemu-XXXXXX.pcapng", &recording.path, NULL);
	recording.sink = capture_sink_open(recording.fd, &options, NULL);
	recording.c.lab->fabric.world.hooks.context = recording.sink;
	recording.c.lab->fabric.world.hooks.packet = record;
	return recording;
}

/* A line for each packet. `fields` are parted by spaces, and lack their "infiniband.". */
static char *decode(const char *path, const char *options, const char *fields)
{
	g_autoptr(GString) command = g_string_new(fields);
	g_autofree char *quoted = g_shell_quote(path);
	char *lines = NULL;

	g_string_prepend(command, " ");
	g_string_replace(command, " ", " -e infiniband.", 0);
	g_string_prepend(command, "tshark -n -T fields -E separator=,");
	g_string_append_printf(command, " -e _ws.malformed -r %s %s", quoted, options);

	g_autofree char *complaints = NULL;

	assert_true(g_spawn_command_line_sync(command->str, &lines, &complaints, NULL, NULL));
	return lines;
}

static char *finish(struct recording recording, const char *fields)
{
	g_autofree char *path = recording.path;

	lab_settle(recording.c.lab);
	lab_destroy(recording.c.lab);
	assert_true(capture_sink_close(recording.sink, NULL, NULL));
	close(recording.fd);

	char *lines = decode(path, "", fields);

	g_unlink(path);
	return lines;
}

static void run_one(struct couple c, struct send_request request, uint32_t length)
{
	endpoint_post_one(c.a, request, 0, length);
	lab_run(c.lab, 100 * PS_PER_US);
}

static void tshark_reads_every_field(void **state)
{
	struct recording recording = start(IBV_QPT_RC, endpoint_defaults());
	struct couple c = recording.c;
	struct send_request write = request_to(c.b, IBV_WR_RDMA_WRITE_WITH_IMM, 0x100);
	struct send_request add = request_to(c.b, IBV_WR_ATOMIC_FETCH_AND_ADD, 0x2000);

	write.immediate = htobe32(0xa1b2c3d4);
	write.flags = IBV_SEND_SOLICITED;
	add.remote.compare_add = 9;
	memcpy(c.b_ram + 0x2000, &(uint64_t){ 77 }, 8);
	run_one(c, write, 1025);
	endpoint_receive(c.b, 0, 0);
	lab_settle(c.lab);
	run_one(c, add, 8);
	run_one(c, request_to(c.b, IBV_WR_RDMA_READ, RAM_SIZE), 5);

	g_autofree char *lines =
		finish(recording, "bth.opcode bth.psn bth.a bth.se bth.m bth.padcnt reth.dmalen "
				  "atomiceth.swapdt atomicacketh.origremdt aeth.syndrome aeth.msn");

	assert_string_equal(lines, "6,16777214,0,0,1,0,1025,,,,,\n"
				   "9,16777215,1,1,1,3,,,,,,\n"
				   "17,16777215,0,0,1,0,,,,44,0,\n"
				   "9,16777215,1,1,1,3,,,,,,\n"
				   "17,16777215,0,0,1,0,,,,31,1,\n"
				   "20,0,1,0,1,0,,9,,,,\n"
				   "18,0,0,0,1,0,,,77,31,2,\n"
				   "12,1,1,0,1,0,5,,,,,\n"
				   "17,1,0,0,1,0,,,,98,2,\n");
}

/* The first exchange of each capture, but for its addresses, keys and payload. */
static void exchanges_match_those_of_soft_roce(void **state)
{
	static const char fields[] =
		"bth.opcode bth.psn bth.a bth.padcnt reth.dmalen aeth.syndrome aeth.msn";
	static const struct {
		const char *file, *filter;
		enum ibv_qp_type type;
		enum ibv_wr_opcode opcode;
		uint32_t psn, length;
	} cases[] = {
		{ "rc_send_multi.pcap", "-c 4", IBV_QPT_RC, IBV_WR_SEND, 4820150, 2501 },
		{ "uc_send_multi.pcap", "-c 3", IBV_QPT_UC, IBV_WR_SEND, 9822894, 2501 },
		{ "rc_write_multi.pcap", "-Y infiniband.bth.psn<1979519", IBV_QPT_RC,
		  IBV_WR_RDMA_WRITE, 1979516, 3001 },
		{ "rc_read_multi.pcap", "-Y infiniband.bth.psn<5902253", IBV_QPT_RC,
		  IBV_WR_RDMA_READ, 5902250, 3001 },
		{ "rc_atomic_fetch_add.pcap", "-c 2", IBV_QPT_RC, IBV_WR_ATOMIC_FETCH_AND_ADD,
		  16588352, 8 },
	};

	for (unsigned i = 0; i < G_N_ELEMENTS(cases); i++) {
		g_autofree char *path = g_strdup_printf(
			"%s/../shared/captures/%s", g_getenv("IBEMU_SOURCE_DIR"), cases[i].file);
		struct ibv_qp_attr attributes = endpoint_defaults();

		if (access(path, R_OK)) {
			print_message("%s is not beside this checkout\n", cases[i].file);
			skip();
		}
		attributes.rq_psn = attributes.sq_psn = cases[i].psn;

		struct recording recording = start(cases[i].type, attributes);

		endpoint_receive(recording.c.b, 0, 4096);
		run_one(recording.c, request_to(recording.c.b, cases[i].opcode, 0),
			cases[i].length);

		g_autofree char *ours = finish(recording, fields);
		g_autofree char *theirs = decode(path, cases[i].filter, fields);

		assert_string_equal(ours, theirs);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(tshark_reads_every_field),
		cmocka_unit_test(exchanges_match_those_of_soft_roce),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
