#include "tests/fabric/cm_ends.h"

struct cm_lab cm_lab;

static void free_end(void *end)
{
	g_string_free(((struct end *)end)->events, true);
	g_free(end);
}

static struct end *add_end(void)
{
	struct end *end = g_new0(struct end, 1);

	end->events = g_string_new(NULL);
	g_ptr_array_add(cm_lab.ends, end);
	return end;
}

static void keep_data(struct end *end, struct cm_data data)
{
	end->data_size = data.size;
	if (data.size)
		memcpy(end->data, data.bytes, data.size);
}

static enum cm_verdict on_request(void *context, struct cm_connection *connection,
				  struct cm_data data)
{
	if (connection->service_id != SERVICE)
		return CM_NO_SERVICE;
	if (cm_lab.verdict != CM_TAKEN)
		return cm_lab.verdict;

	struct end *end = add_end();

	end->connection = connection;
	connection->owner = end;
	keep_data(end, data);
	g_ptr_array_add(cm_lab.requests, end);
	if (cm_lab.react)
		cm_lab.react(end, NULL);
	return CM_TAKEN;
}

static void on_event(void *owner, const struct cm_event *event)
{
	static const char *const names[] = {
		[CM_EVENT_REPLY] = "reply",
		[CM_EVENT_ESTABLISHED] = "established",
		[CM_EVENT_REJECTED] = "rejected",
		[CM_EVENT_UNREACHABLE] = "unreachable",
		[CM_EVENT_DISCONNECTED] = "disconnected",
		[CM_EVENT_DISCONNECT_UNANSWERED] = "unanswered",
		[CM_EVENT_TIMEWAIT_EXIT] = "timewait-exit",
		[CM_EVENT_SIDR_REPLY] = "sidr-reply",
	};
	struct end *end = owner;

	g_string_append_printf(end->events, "%s ", names[event->type]);
	end->status = event->status;
	keep_data(end, event->data);
	if (cm_lab.react)
		cm_lab.react(end, event);
}

bool cm_lab_unpack(const struct pkt *pkt, union mad *mad)
{
	struct frame frame;

	if (frame_parse(&frame, pkt->bytes, pkt->size) || frame.payload_size != MAD_SIZE)
		return false;
	memcpy(mad, frame.payload, MAD_SIZE);
	return mad->header.mgmt_class == UMAD_CLASS_CM;
}

static bool record_or_lose(void *context, const struct port *port, const struct pkt *pkt)
{
	static const char *const names[] = { "REQ",  "MRA",  "REJ",	 "REP",	    "RTU",
					     "DREQ", "DREP", "SIDR_REQ", "SIDR_REP" };
	union mad mad;

	if (port->node->type != NODE_ADAPTER || !cm_lab_unpack(pkt, &mad))
		return false;

	g_autofree char *word = g_strconcat(names[mad_attribute(&mad) - UMAD_CM_ATTR_REQ],
					    port == cm_lab.port1 ? ">" : "<", NULL);

	g_string_append_printf(cm_lab.wire, "%s ", word);
	g_array_append_val(cm_lab.mads, mad);
	if (g_strcmp0(word, cm_lab.to_lose) != 0)
		return false;
	cm_lab.to_lose = NULL;
	return true;
}

static struct cm *add_manager(struct port *port)
{
	static const struct cm_ops ops = { on_request, on_event };
	struct cm *cm = cm_create(adapter_of(port->node), &ops, NULL);

	lab_own(cm_lab.lab, cm, (GDestroyNotify)cm_destroy);
	return cm;
}

void cm_lab_adopt(struct lab *lab)
{
	lab_manage(lab, NULL);
	cm_lab = (struct cm_lab){
		.lab = lab,
		.port1 = lab_port(lab, "h1"),
		.port2 = lab_port(lab, "h2"),
		.ends = g_ptr_array_new_with_free_func(free_end),
		.requests = g_ptr_array_new(),
		.wire = g_string_new(NULL),
		.mads = g_array_new(false, false, sizeof(union mad)),
	};
	cm_lab.cm1 = add_manager(cm_lab.port1);
	cm_lab.cm2 = add_manager(cm_lab.port2);
	cm_lab.path = (struct ib_path_record){ .dgid = port_gid(cm_lab.port2),
					       .sgid = port_gid(cm_lab.port1),
					       .dlid = htobe16(cm_lab.port2->settings.lid),
					       .slid = htobe16(cm_lab.port1->settings.lid),
					       .pkey = htobe16(IB_PKEY_DEFAULT),
					       .mtu = sa_exactly(mtu_to_code(1024)),
					       .rate = sa_exactly(sa_rate_from_mbps(40000)),
					       .packet_life = sa_exactly(18) };
	lab->fabric.world.hooks.loses = record_or_lose;
}

int cm_lab_set_up(void **state)
{
	cm_lab_adopt(lab_create("single:hosts=2"));
	return 0;
}

int cm_lab_tear_down(void **state)
{
	lab_destroy(cm_lab.lab);
	g_ptr_array_unref(cm_lab.requests);
	g_ptr_array_unref(cm_lab.ends);
	g_string_free(cm_lab.wire, true);
	g_array_unref(cm_lab.mads);
	return 0;
}

struct end *end_connect(enum cm_transport transport, uint64_t service_id, struct cm_terms terms,
			struct cm_data data)
{
	const struct cm_request request = { .port = cm_lab.port1,
					    .path = &cm_lab.path,
					    .service_id = service_id,
					    .transport = transport,
					    .terms = terms,
					    .data = data };
	struct end *end = add_end();

	end->connection = cm_connect(cm_lab.cm1, &request, end);
	return end;
}

void end_release(struct end *end)
{
	if (end->connection)
		cm_release(g_steal_pointer(&end->connection));
}
