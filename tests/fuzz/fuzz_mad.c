/*
 * Any MAD, to the agents, the manager and administrator, RMPP,
 * reduction and connection managers.
 */
#include "dataplane/dissect/dissect.h"
#include "dataplane/wire/perf.h"
#include "tests/fabric/asker.h"
#include "tests/fabric/cm_ends.h"
#include "tests/fabric/ipoib_host.h"
#include "tests/fabric/reducers.h"
#include "tests/fuzz/fuzz.h"
#include "tests/fuzz/replay.h"

static bool is_mad(const struct pkt *pkt)
{
	struct dissection packet;

	dissect(&packet, pkt->bytes, pkt->size);
	return packet.layers & LAYER_MAD;
}

/* Every connection goes as far as its peer takes it. */
static void go_along(struct end *end, const struct cm_event *event)
{
	const struct cm_terms terms = { .qpn = 0x100 + cm_lab.ends->len };

	if (!event)
		cm_accept(end->connection, &terms, (struct cm_data){ 0 });
	else if (event->type == CM_EVENT_REPLY)
		cm_confirm(end->connection);
	else if (event->type == CM_EVENT_DISCONNECTED)
		cm_disconnect(end->connection);
}

static void connect_and_part(struct replay *replay)
{
	const struct cm_data none = { 0 };
	struct end *parting = end_connect(CM_RC, SERVICE, (struct cm_terms){ .qpn = 0x11 }, none);

	end_connect(CM_RC, SERVICE, (struct cm_terms){ .qpn = 0x12 }, none);
	end_connect(CM_RC, SERVICE + 1, (struct cm_terms){ .qpn = 0x13 }, none);
	end_connect(CM_UD, SERVICE, (struct cm_terms){ .qpn = 0x14 }, none);
	replay_run(replay, 20 * PS_PER_US);
	cm_disconnect(parting->connection);
}

static union mad make_mad(uint8_t class, uint8_t method, uint16_t attribute)
{
	union mad mad;

	mad_init(&mad, class, method, attribute);
	return mad;
}

static void ask_agents(struct asker *asker)
{
	uint16_t switch_lid = lab_port(cm_lab.lab, "sw1")->settings.lid;
	uint16_t manager_lid = cm_lab.port1->settings.lid;

	asker_smp(asker, "\1", UMAD_SM_ATTR_PORT_INFO, 1, NULL);
	asker_smp(asker, "\1\1", UMAD_SM_ATTR_SM_INFO, 0, NULL);
	for (unsigned each = 0; each < 2; each++) {
		uint16_t lid = each ? switch_lid : manager_lid;

		asker_ask(asker,
			  make_mad(UMAD_CLASS_SUBN_LID_ROUTED, UMAD_METHOD_GET,
				   UMAD_SM_ATTR_PORT_INFO),
			  lid);
		asker_ask(asker,
			  make_mad(UMAD_CLASS_PERF_MGMT, UMAD_METHOD_GET, PERF_ATTR_PORT_COUNTERS),
			  lid);
		asker_ask(
			asker,
			make_mad(UMAD_CLASS_CONG_MGMT, UMAD_METHOD_GET, UMAD_ATTR_CLASS_PORT_INFO),
			lid);
	}
}

static void ask_administrator(struct asker *asker)
{
	asker_sa(asker, UMAD_SA_METHOD_GET_TABLE, UMAD_SA_ATTR_NODE_REC, 0, "", 0);
	asker_sa(asker, UMAD_SA_METHOD_GET_TABLE, UMAD_SA_ATTR_PATH_REC, 0, &cm_lab.path,
		 sizeof(cm_lab.path));
	asker_sa(asker, UMAD_METHOD_SET, UMAD_ATTR_INFORM_INFO, 0, "", 0);
	asker_sa(asker, UMAD_METHOD_SET, UMAD_SA_ATTR_SERVICE_REC, 0, "", 0);
}

/* The last of them never arrive, so that a trap, a connection and a table await their answers. */
static void make_samples(struct replay *replay)
{
	struct asker *asker = asker_open(cm_lab.lab, "h2");
	const union mad table =
		make_mad(UMAD_CLASS_SUBN_ADM, UMAD_SA_METHOD_GET_TABLE, UMAD_SA_ATTR_NODE_REC);

	ask_agents(asker);
	ask_administrator(asker);
	connect_and_part(replay);
	host_create(cm_lab.lab, 2);
	team_join(cm_lab.lab, "team", "h1 h2");
	replay->steals = true;
	asker_start(asker, &table, cm_lab.port1->settings.lid);
	end_connect(CM_RC, SERVICE, (struct cm_terms){ .qpn = 0x15 }, (struct cm_data){ 0 });
	world_disconnect(lab_port(cm_lab.lab, "h3"));
	replay_run(replay, 20 * PS_PER_US);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct replay replay;

	cm_lab_adopt(lab_create("single:hosts=3"));
	cm_lab.react = go_along;
	replay_watch(&replay, cm_lab.lab, is_mad);
	make_samples(&replay);
	replay_play(&replay, data, size);
	cm_lab_tear_down(NULL);
	return 0;
}
