/* Captures of Linux's Soft-RoCE cross a fat-tree, and tshark reads them on a core switch. */
#include <glib/gstdio.h>
#include <pcap/pcap.h>
#include <unistd.h>

#include "dataplane/node/arrival.h"
#include "pcap/sink.h"
#include "tests/fabric/roce_guest.h"

#define TRANSPORT_FIELDS \
	"-e infiniband.bth.opcode -e infiniband.bth.destqp -e infiniband.bth.psn " \
	"-e infiniband.reth.va -e infiniband.reth.dmalen -e infiniband.aeth.msn " \
	"-e infiniband.atomiceth.swapdt -e infiniband.deth.srcqp -e infiniband.cm.req.localqpn"

static struct lab *lab;
static struct guest *guests[2];
static struct capture_sink *sink;
static char *native_path;
static int native_fd;
static unsigned native_count;

static void record(void *context, const struct port *port, const struct pkt *pkt)
{
	const struct capture_record entry = { .time = node_now(port->node),
					      .bytes = pkt->bytes,
					      .size = pkt->size };
	uint32_t node = virtual_fabric_end(&lab->fabric, port).node;
	struct frame frame;

	assert_int_equal(arrival_check(&frame, pkt), DROP_NONE);
	if (sink && frame.grh && g_str_has_prefix(lab->topo->nodes[node].name, "core")) {
		capture_sink_add(sink, &entry);
		native_count++;
	}
}

static int set_up(void **state)
{
	const struct capture_options options = { .label = "capture",
						 .links = &(struct capture_link){ "core", "any",
										  false },
						 .link_count = 1 };

	lab = lab_create("fat-tree:k=4");
	lab_manage(lab, NULL);
	guests[0] = guest_create(lab, 1);
	guests[1] = guest_create(lab, 16);
	guests_meet(guests[0], guests[1]);
	native_fd = g_file_open_tmp("ibemu-XXXXXX.pcapng", &native_path, NULL);
	sink = capture_sink_open(native_fd, &options, NULL);
	native_count = 0;
	lab->fabric.world.hooks.packet = record;
	return 0;
}

static void finish_capture(void)
{
	if (sink)
		assert_true(capture_sink_close(g_steal_pointer(&sink), NULL, NULL));
}

static int tear_down(void **state)
{
	g_autofree char *path = native_path;

	finish_capture();
	lab_destroy(lab);
	close(native_fd);
	return g_unlink(path);
}

static char *reference_path(const char *name)
{
	char *path = g_build_filename(g_getenv("IBEMU_SOURCE_DIR") ?: ".", "../shared/captures",
				      name, NULL);

	if (!g_file_test(path, G_FILE_TEST_EXISTS)) {
		print_message("the reference captures are not beside this checkout\n");
		g_clear_pointer(&path, g_free);
		skip();
	}
	return path;
}

static void expect_to_cross(const uint8_t *bytes, size_t size)
{
	const struct iovec pieces[] = { { &(struct virtio_net_hdr){ 0 },
					  sizeof(struct virtio_net_hdr) },
					{ (void *)bytes, size } };
	g_autoptr(GByteArray) sent = frame_gather(pieces, 2);
	struct guest *from = guests[frame_header(sent)->source.bytes[5] % 2];
	struct guest *to = guests[from == guests[0]];
	size_t addresses = ip_header_size(sent->data + FRAME_IP) == 40 ? 32 : 8;

	assert_true(frame_has_icrc(sent));
	guest_send(from, to->mac, g_byte_array_ref(sent));
	lab_settle(lab);

	g_autoptr(GByteArray) came = guest_take(to);

	assert_int_equal(came->len, sent->len);
	assert_true(frame_has_icrc(came));
	assert_in_range(get16(frame_transport(came)), 0xc000, 0xffff);
	assert_memory_equal(frame_transport(came) - addresses, frame_transport(sent) - addresses,
			    addresses);
	assert_memory_equal(frame_bth(came), frame_bth(sent),
			    sent->data + sent->len - IB_ICRC_SIZE - frame_bth(sent));
}

/* Returns the number of frames. */
static unsigned play(const char *path)
{
	char complaint[PCAP_ERRBUF_SIZE];
	pcap_t *reader = pcap_open_offline(path, complaint);
	struct pcap_pkthdr *header;
	const uint8_t *bytes;
	unsigned count = 0;

	assert_non_null(reader);
	for (; pcap_next_ex(reader, &header, &bytes) == 1; count++)
		expect_to_cross(bytes, header->caplen);
	pcap_close(reader);
	return count;
}

static void every_reference_frame_comes_back_unchanged(void **state)
{
	g_autofree char *folder = reference_path(".");
	g_autoptr(GDir) names = g_dir_open(folder, 0, NULL);
	unsigned count = 0;

	for (const char *name; (name = g_dir_read_name(names));) {
		g_autofree char *path = reference_path(name);

		count += g_str_has_suffix(name, ".pcap") ? play(path) : 0;
	}
	assert_in_range(count, 149, UINT_MAX);
	assert_int_equal(native_count, count);
	assert_int_equal(guest_drops(guests[0]) + guest_drops(guests[1]), 0);
}

static void need_tshark(void)
{
	g_autofree char *program = g_find_program_in_path("tshark");

	if (!program) {
		print_message("tshark is not installed\n");
		skip();
	}
}

static char *tshark(const char *path, const char *arguments)
{
	g_autofree char *quoted = g_shell_quote(path);
	g_autofree char *command = g_strdup_printf("tshark -nr %s -T fields %s", quoted, arguments);
	g_autofree char *complaints = NULL;
	char *lines = NULL;

	assert_true(g_spawn_command_line_sync(command, &lines, &complaints, NULL, NULL));
	return lines;
}

static void tshark_reads_the_same_operations_in_the_native_packets(void **state)
{
	static const char *const names[] = { "rping_cm.pcap", "rc_atomic_cmp_swap.pcap",
					     "ud_send.pcap", "rc_send_ipv6.pcap" };

	need_tshark();
	g_free(reference_path("."));

	g_autoptr(GString) wanted = g_string_new(NULL);

	for (unsigned i = 0; i < G_N_ELEMENTS(names); i++) {
		g_autofree char *path = reference_path(names[i]);
		g_autofree char *lines = tshark(path, TRANSPORT_FIELDS);

		play(path);
		g_string_append(wanted, lines);
	}
	finish_capture();

	g_autofree char *native =
		tshark(native_path, "-Y 'infiniband.lrh && infiniband.grh' " TRANSPORT_FIELDS);

	assert_in_range(wanted->len, 1000, SIZE_MAX);
	assert_string_equal(native, wanted->str);
}

static void tshark_finds_lids_and_gids_in_a_native_request(void **state)
{
	const struct port *client = guests[0]->port, *server = guests[1]->port;
	union ib_gid client_gid = port_gid(client);
	char text[INET6_ADDRSTRLEN];

	need_tshark();

	g_autofree char *path = reference_path("rping_cm.pcap");

	play(path);
	finish_capture();

	g_autofree char *wanted =
		g_strdup_printf("%u\t%u\t%s\t0x01\n", client->settings.lid, server->settings.lid,
				inet_ntop(AF_INET6, &client_gid, text, sizeof(text)));
	g_autofree char *found =
		tshark(native_path,
		       "-Y 'infiniband.cm.req || _ws.malformed' "
		       "-e infiniband.cm.req.prim_locallid -e infiniband.cm.req.prim_remotelid "
		       "-e infiniband.cm.req.prim_localgid -e infiniband.cm.req.prim_subnetlocal");

	assert_string_equal(found, wanted);
}

int main(void)
{
#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)
	const struct CMUnitTest tests[] = {
		TEST(every_reference_frame_comes_back_unchanged),
		TEST(tshark_reads_the_same_operations_in_the_native_packets),
		TEST(tshark_finds_lids_and_gids_in_a_native_request),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
