/* The connection manager's bytes, against captures of Linux's and against tshark. */
#include <pcap/pcap.h>
#include <unistd.h>

#include "pcap/sink.h"
#include "tests/fabric/cm_ends.h"

#define NOTHING ((struct cm_data){ 0 })

/* rping's. */
static const struct cm_terms terms = { .qpn = 0x11,
				       .responder_resources = 1,
				       .initiator_depth = 1,
				       .retry_count = 7,
				       .rnr_retry_count = 7 };

/* The captures are of RoCEv2, where a MAD is the last thing before the ICRC. */
static union mad linux_mad(const char *name, unsigned frame_number)
{
	g_autofree char *path = g_build_filename(g_getenv("IBEMU_SOURCE_DIR") ?: ".",
						 "../shared/captures", name, NULL);
	char complaint[PCAP_ERRBUF_SIZE];
	pcap_t *reader = pcap_open_offline(path, complaint);
	struct pcap_pkthdr *header = NULL;
	const uint8_t *frame = NULL;
	union mad mad;

	if (!reader) {
		print_message("%s is not beside this checkout\n", name);
		skip();
	}
	for (unsigned i = 0; i < frame_number; i++)
		assert_int_equal(pcap_next_ex(reader, &header, &frame), 1);
	memcpy(&mad, frame + header->caplen - IB_ICRC_SIZE - MAD_SIZE, MAD_SIZE);
	pcap_close(reader);
	return mad;
}

static union cm_message *message_in(union mad *mad)
{
	return (union cm_message *)&mad->bytes[sizeof(mad->header)];
}

static union mad *last_sent(void)
{
	lab_run(cm_lab.lab, PS_PER_MS);
	return &g_array_index(cm_lab.mads, union mad, cm_lab.mads->len - 1);
}

/* Its answers go to the manager of h1, which knows nothing of them. */
static void play_from_h1(union mad mad)
{
	const struct mad_message message = {
		.peer = mad_address(&mad, cm_lab.port2->settings.lid, 0), .mad = mad
	};
	struct mad_client sender;

	mad_client_open(&sender, cm_lab.port1);
	mad_send(&sender, &message);
	mad_client_close(&sender);
	lab_run(cm_lab.lab, PS_PER_MS);
}

static struct end *play_req(const char *name)
{
	union mad req = linux_mad(name, 1);

	message_in(&req)->req.primary.remote_gid = port_gid(cm_lab.port2);
	message_in(&req)->req.service_id = htobe64(SERVICE);
	play_from_h1(req);
	assert_int_equal(cm_lab.requests->len, 1);
	return cm_lab.requests->pdata[0];
}

static void linux_client_gets_the_answers_of_a_linux_server(void **state)
{
	struct end *server = play_req("rping_cm.pcap");
	union mad rep = linux_mad("rping_cm.pcap", 2);
	union mad rtu = linux_mad("rping_cm.pcap", 3);
	union mad dreq = linux_mad("rping_cm.pcap", 28);
	union mad drep = linux_mad("rping_cm.pcap", 29);
	be32_t id = htobe32(server->connection->id);

	assert_int_equal(server->connection->remote.psn, 0xd6d00b);
	assert_int_equal(server->connection->path.dlid, cm_lab.path.slid);
	message_in(&rep)->ids.local = message_in(&drep)->ids.local = id;
	message_in(&rtu)->ids.remote = message_in(&dreq)->ids.remote = id;
	message_in(&rep)->rep.ca_guid = htobe64(cm_lab.port2->node->identity.guid);
	be24_set(message_in(&rep)->rep.psn, server->connection->local.psn);

	cm_accept(server->connection, &terms, NOTHING);
	assert_memory_equal(last_sent(), &rep, MAD_SIZE);
	play_from_h1(rtu);
	play_from_h1(dreq);
	assert_record(server->events, "established disconnected ");
	cm_disconnect(server->connection);
	assert_memory_equal(last_sent(), &drep, MAD_SIZE);
}

static void our_req_is_linux_s_but_for_ids_and_path(void **state)
{
	union mad real = linux_mad("rping_cm.pcap", 1);
	struct cm_req *wanted = &message_in(&real)->req;

	end_connect(CM_RC, SERVICE, terms, (struct cm_data){ wanted->data, sizeof(wanted->data) });
	lab_run(cm_lab.lab, PS_PER_MS);

	union mad *ours = &g_array_index(cm_lab.mads, union mad, 0);
	const struct cm_req *req = &message_in(ours)->req;

	assert_int_equal(req->primary.ack_timeout, wanted->primary.ack_timeout);
	real.header.tid = ours->header.tid;
	wanted->local_id = req->local_id;
	wanted->ca_guid = req->ca_guid;
	wanted->primary = req->primary;
	memcpy(wanted->psn, req->psn, sizeof(req->psn));
	assert_memory_equal(ours, &real, MAD_SIZE);
}

static void request_for_no_service_gets_linux_s_rej(void **state)
{
	union mad req = linux_mad("cm_reject.pcap", 1);
	union mad rej = linux_mad("cm_reject.pcap", 2);

	message_in(&req)->req.primary.remote_gid = port_gid(cm_lab.port2);
	cm_lab.verdict = CM_NO_SERVICE;
	play_from_h1(req);
	assert_memory_equal(last_sent(), &rej, MAD_SIZE);
}

static void capture(void *sink, const struct port *port, const struct pkt *pkt)
{
	if (port->node->type == NODE_ADAPTER)
		capture_sink_add(sink, &(struct capture_record){ .time = lab_now(cm_lab.lab),
								 .bytes = pkt->bytes,
								 .size = pkt->size });
}

static void agree_then_leave(struct end *end, const struct cm_event *event)
{
	if (!event)
		cm_accept(end->connection, &(struct cm_terms){ .qpn = 0x22 }, NOTHING);
	else if (event->type == CM_EVENT_REPLY)
		cm_confirm(end->connection);
	else
		cm_disconnect(end->connection);
}

static void capture_conversations(int fd)
{
	const struct capture_options options = { .label = "capture",
						 .links = &(struct capture_link){ "a", "b", false },
						 .link_count = 1 };
	struct capture_sink *sink = capture_sink_open(fd, &options, NULL);
	struct world_hooks *hooks = &cm_lab.lab->fabric.world.hooks;

	hooks->context = sink;
	hooks->packet = capture;
	cm_lab.react = agree_then_leave;
	end_connect(CM_RC, SERVICE, terms, NOTHING);
	lab_settle(cm_lab.lab);
	end_connect(CM_RC, SERVICE + 1, terms, NOTHING);
	lab_settle(cm_lab.lab);
	hooks->packet = NULL;
	assert_true(capture_sink_close(sink, NULL, NULL));
}

static void tshark_follows_the_conversation(void **state)
{
	g_autofree char *program = g_find_program_in_path("tshark");

	if (!program) {
		print_message("tshark is not installed\n");
		skip();
	}

	g_autofree char *path = NULL;
	int fd = g_file_open_tmp("cm-XXXXXX.pcapng", &path, NULL);
	g_autofree char *quoted = g_shell_quote(path);
	g_autofree char *command = g_strdup_printf(
		"tshark -n -r %s -T fields -E separator=| -e _ws.malformed -e _ws.col.Info "
		"-e infiniband.cm.req.localqpn -e infiniband.cm.req.serviceid.dport "
		"-e infiniband.cm.rep.localqpn -e infiniband.cm.rej.reason",
		quoted);
	g_autofree char *complaints = NULL;
	g_autofree char *output = NULL;

	capture_conversations(fd);
	assert_true(g_spawn_command_line_sync(command, &output, &complaints, NULL, NULL));
	close(fd);
	unlink(path);
	assert_string_equal(output, "|CM: ConnectRequest|0x000011|0x1c06||\n"
				    "|CM: ConnectReply|||0x000022|\n"
				    "|CM: ReadyToUse||||\n"
				    "|CM: DisconnectRequest||||\n"
				    "|CM: DisconnectReply||||\n"
				    "|CM: ConnectRequest|0x000011|0x1c07||\n"
				    "|CM: ConnectReject||||0x0008\n");
}

#define CM_TEST(name) cmocka_unit_test_setup_teardown(name, cm_lab_set_up, cm_lab_tear_down)

int main(void)
{
	const struct CMUnitTest tests[] = {
		CM_TEST(linux_client_gets_the_answers_of_a_linux_server),
		CM_TEST(our_req_is_linux_s_but_for_ids_and_path),
		CM_TEST(request_for_no_service_gets_linux_s_rej),
		CM_TEST(tshark_follows_the_conversation),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
