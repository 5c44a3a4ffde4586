/* What the sink writes, as tshark and libpcap read it. */
#include <fcntl.h>
#include <pcap/pcap.h>
#include <signal.h>
#include <sys/resource.h>
#include <unistd.h>

#include "pcap/sink.h"
#include "tests/check.h"
#include "tests/samples.h"

enum {
	ERF_SIZE = 16,
};

static const struct capture_link links[] = { { "h1/ib0:1", "leaf1:1", false },
					     { "leaf1:3", "spine1:1", false } };
static const enum capture_format file_formats[] = { CAPTURE_PCAPNG, CAPTURE_PCAP };

static char *path;
static int file;

static struct capture_sink *open_on(int fd, struct capture_options options, GError **error)
{
	options.label = "out";
	options.links = links;
	options.link_count = G_N_ELEMENTS(links);
	options.origin_ns = UINT64_C(1700000000999999990);
	options.names = &sample_names;
	return capture_sink_open(fd, &options, error);
}

static struct capture_sink *open_file(struct capture_options options)
{
	assert_return_code(ftruncate(file, 0), 0);
	lseek(file, 0, SEEK_SET);
	return open_on(file, options, NULL);
}

/* Sample N takes each way in turn, 7 ns after the one before, and comes with a wrong VCRC. */
static void add(struct capture_sink *sink, enum sample_kind kind)
{
	struct sample sample = sample_of(kind);
	struct capture_record record = { kind / 2 % 2, kind % 2,    7 * PS_PER_NS * kind,
					 sample.bytes, sample.size, { 0 } };

	memset(sample.bytes + sample.size - IB_VCRC_SIZE, 0, IB_VCRC_SIZE);
	capture_sink_add(sink, &record);
}

static struct capture_totals finish(struct capture_sink *sink)
{
	struct capture_totals totals;

	assert_true(capture_sink_close(sink, &totals, NULL));
	return totals;
}

static struct capture_totals write_samples(struct capture_options options)
{
	struct capture_sink *sink = open_file(options);

	for (int kind = 0; kind < SAMPLE_COUNT; kind++)
		add(sink, kind);
	return finish(sink);
}

static void assert_tshark(const char *arguments, const char *wanted)
{
	g_autofree char *program = g_find_program_in_path("tshark");
	g_autofree char *quoted = g_shell_quote(path);
	g_autofree char *command =
		g_strdup_printf("tshark -n -r %s -T fields -E separator=| %s", quoted, arguments);
	g_autofree char *output = NULL;
	g_autofree char *complaints = NULL;
	int status;

	if (!program) {
		print_message("tshark is not installed\n");
		skip();
	}
	assert_true(g_spawn_command_line_sync(command, &output, &complaints, &status, NULL));
	if (status)
		fail_msg("%s: %s", command, complaints);
	assert_string_equal(output, wanted);
}

static void assert_file(const char *wanted)
{
	g_autofree char *text = NULL;

	assert_true(g_file_get_contents(path, &text, NULL, NULL));
	assert_string_equal(text, wanted);
}

static void tshark_decodes_every_kind_of_packet_in_both_formats(void **state)
{
	for (size_t i = 0; i < G_N_ELEMENTS(file_formats); i++) {
		write_samples((struct capture_options){ .format = file_formats[i] });
		assert_tshark("-e _ws.malformed -e frame.time_epoch -e erf.flags.cap -e frame.len "
			      "-e infiniband.lrh.dlid -e infiniband.mad.attributeid -e arp.opcode "
			      "-e icmp.seq -e tcp.dstport -e udp.dstport -e icmpv6.type "
			      "-e infiniband_link.fccl",
			      "|1700000000.999999990|0|30|4|||||||\n"
			      "|1700000000.999999997|1|134|49152||1|||||\n"
			      "|1700000001.000000004|0|94|4||2|||||\n"
			      "|1700000001.000000011|1|290|16|0x0011||||||\n"
			      "|1700000001.000000018|0|290|16|0x0011||||||\n"
			      "|1700000001.000000025|1|66|16|||1||||\n"
			      "|1700000001.000000032|0|82|16||||5201|||\n"
			      "|1700000001.000000039|1|90|16|||||40001||\n"
			      "|1700000001.000000046|0|94|16||||||143|\n"
			      "|1700000001.000000053|1|48||||||||2148\n");
	}
}

static void pcapng_names_the_link_and_direction(void **state)
{
	write_samples((struct capture_options){ .format = CAPTURE_PCAPNG, .packet_limit = 4 });
	assert_tshark("-e frame.interface_name -e frame.packet_flags_direction",
		      "h1/ib0:1 > leaf1:1|0x00000002\n"
		      "leaf1:1 > h1/ib0:1|0x00000001\n"
		      "leaf1:3 > spine1:1|0x00000002\n"
		      "spine1:1 > leaf1:3|0x00000001\n");
}

static void losses_reach_the_loss_counter_and_the_statistics(void **state)
{
	struct capture_sink *sink = open_file((struct capture_options){ .format = CAPTURE_PCAPNG });
	/* The statistics option for dropped packets: code 5, 8 bytes long. */
	struct WIRE {
		uint16_t code, size;
		uint64_t count;
	} dropped = { 5, 8, 70000 };
	g_autofree char *bytes = NULL;
	size_t size;

	add(sink, SAMPLE_ACK);
	capture_sink_lose(sink, 1, CAPTURE_B_TO_A, 70000);
	for (int i = 0; i < 3; i++)
		add(sink, SAMPLE_ACK);
	assert_int_equal(finish(sink).lost, 70000);
	assert_true(g_file_get_contents(path, &bytes, &size, NULL));
	assert_non_null(memmem(bytes, size, &dropped, sizeof(dropped)));
	assert_tshark("-e erf.lctr", "0\n65535\n4465\n0\n");
}

/* Checks that the file holds the samples in a cycle, and no part of another. Returns how many. */
static unsigned read_back(unsigned snaplen)
{
	char complaint[PCAP_ERRBUF_SIZE];
	pcap_t *reader = pcap_open_offline(path, complaint);
	struct pcap_pkthdr *header;
	const u_char *data;
	unsigned count = 0;
	int result;

	assert_non_null(reader);
	while ((result = pcap_next_ex(reader, &header, &data)) == 1) {
		struct sample sample = sample_of(count++ % SAMPLE_COUNT);

		/* The first three come from real hardware, with their own VCRCs. */
		if ((count - 1) % SAMPLE_COUNT > SAMPLE_ARP_REPLY)
			vcrc_write(sample.bytes, sample.size);
		assert_int_equal(header->caplen, MIN(header->len, ERF_SIZE + snaplen));
		assert_memory_equal(data + ERF_SIZE, sample.bytes, MIN(sample.size, snaplen));
	}
	assert_int_equal(result, PCAP_ERROR_BREAK);
	pcap_close(reader);
	return count;
}

static void packets_get_their_vcrc_and_are_cut_to_the_snaplen(void **state)
{
	static const unsigned snaplens[] = { 1, 5, 28, 29, 30, 47, 64, 65535 };

	for (size_t i = 0; i < G_N_ELEMENTS(snaplens) * 2; i++) {
		write_samples((struct capture_options){ .format = file_formats[i % 2],
							.snaplen = snaplens[i / 2] });
		assert_int_equal(read_back(snaplens[i / 2]), SAMPLE_COUNT);
	}
}

static void limit_counts_only_what_passes_the_filter(void **state)
{
	struct filter *filter = filter_compile("mad or ip", NULL, NULL);
	struct capture_options options = { CAPTURE_TEXT, .filter = filter, .packet_limit = 3 };

	assert_int_equal(write_samples(options).packets, 3);
	assert_file("0.000000021 [spine1:1 > leaf1:3] h1 > h16 vl 15 len 290: "
		    "SubnDirected GetResp(NodeInfo) path 0,1,4 tid 0x2a\n"
		    "0.000000028 [h1/ib0:1 > leaf1:1] h1 > h16 vl 0 len 290: "
		    "SubnAdm GetTable(NodeRecord) tid 0x2a\n"
		    "0.000000035 [leaf1:1 > h1/ib0:1] h1 > h16 vl 2 len 66: "
		    "ICMP 198.18.0.1 > 198.18.0.16 echo request id 7 seq 1\n");
	filter_free(filter);
}

static void json_has_an_object_for_each_packet(void **state)
{
	struct capture_sink *sink = open_file((struct capture_options){ .format = CAPTURE_JSON });

	capture_sink_lose(sink, 0, CAPTURE_A_TO_B, 2);
	add(sink, SAMPLE_ARP_REQUEST);
	assert_file("");
	assert_true(capture_sink_flush(sink, NULL));
	assert_file("{\"time_ns\": 7, \"from\": \"leaf1:1\", \"to\": \"h1/ib0:1\", \"len\": 134, "
		    "\"src\": \"h16\", \"dst\": null, \"slid\": 4, \"dlid\": 49152, \"vl\": 0, "
		    "\"sl\": 0, \"op\": \"send-only\", \"qp\": 16777215, \"psn\": 8367, "
		    "\"pkey\": 65535, \"info\": \"ARP who has 10.0.0.58? tell 10.0.1.34\", "
		    "\"lost_before\": 2}\n");
	finish(sink);
}

static void full_file_ends_with_a_whole_record(void **state)
{
	struct rlimit usual;

	getrlimit(RLIMIT_FSIZE, &usual);
	for (size_t i = 0; i < G_N_ELEMENTS(file_formats); i++) {
		struct capture_sink *sink =
			open_file((struct capture_options){ .format = file_formats[i] });
		g_autoptr(GError) error = NULL;
		struct capture_totals totals;

		setrlimit(RLIMIT_FSIZE, &(struct rlimit){ 400001, usual.rlim_max });
		for (unsigned count = 0; !capture_sink_is_done(sink); count++)
			add(sink, count % SAMPLE_COUNT);
		setrlimit(RLIMIT_FSIZE, &usual);
		assert_false(capture_sink_close(sink, &totals, &error));
		assert_non_null(strstr(error->message, "File too large; make room"));
		assert_in_range(totals.packets, 2000, 3000);
		assert_int_equal(read_back(IB_PACKET_MAX), totals.packets);
	}
}

static void closed_pipe_and_full_disk_are_reported(void **state)
{
	struct capture_options options = { .format = CAPTURE_PCAP };
	g_autoptr(GError) error = NULL;
	int ends[2], full = open("/dev/full", O_WRONLY);

	assert_return_code(pipe(ends), 0);

	struct capture_sink *sink = open_on(ends[1], options, NULL);

	close(ends[0]);
	add(sink, SAMPLE_ACK);
	assert_false(capture_sink_close(sink, NULL, &error));
	assert_string_equal(error->message, "cannot write out: its reader has gone");
	g_clear_error(&error);
	assert_null(open_on(full, options, &error));
	assert_non_null(strstr(error->message, "No space left on device"));
	close(ends[1]);
	close(full);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(tshark_decodes_every_kind_of_packet_in_both_formats),
		cmocka_unit_test(pcapng_names_the_link_and_direction),
		cmocka_unit_test(losses_reach_the_loss_counter_and_the_statistics),
		cmocka_unit_test(packets_get_their_vcrc_and_are_cut_to_the_snaplen),
		cmocka_unit_test(limit_counts_only_what_passes_the_filter),
		cmocka_unit_test(json_has_an_object_for_each_packet),
		cmocka_unit_test(full_file_ends_with_a_whole_record),
		cmocka_unit_test(closed_pipe_and_full_disk_are_reported),
	};

	signal(SIGPIPE, SIG_IGN);
	signal(SIGXFSZ, SIG_IGN);
	file = g_file_open_tmp("ibemu-test-XXXXXX", &path, NULL);

	int failed = cmocka_run_group_tests(tests, NULL, NULL);

	unlink(path);
	return failed;
}
