/* Records of the tables that the manager keeps no copy of. They are read on demand. */
#include "control/sm/admin.h"

enum {
	READINGS_MAX = 8,
	RECORDS_MAX = 1 << 16,
	SMPS_IN_FLIGHT = 16,
	SMP_RETRIES = 3,
	/* The components that say which table a record is of. */
	KEY_COMPONENTS = 0xf,
};

struct wanted_record {
	struct ib_table_record record;
	uint32_t modifier;
};

struct reader {
	struct reading *reading;
	unsigned index;
	struct mad_request request;
};

struct reading {
	struct admin_call call;
	struct mad_message request;
	unsigned started, finished;
	struct reader readers[SMPS_IN_FLIGHT];
};

static void want(struct admin_call *call, const struct sm_port *port, struct ib_table_record record,
		 uint32_t modifier)
{
	struct wanted_record wanted = { record, modifier };

	wanted.record.lid = htobe16(sm_end_port(port)->lid);
	if (call->wanted && call->wanted->len > RECORDS_MAX)
		return;
	if (!admin_matches(call, &wanted.record, KEY_COMPONENTS))
		return;
	if (!call->wanted)
		call->wanted = g_array_new(false, false, sizeof(wanted));
	g_array_append_val(call->wanted, wanted);
}

void admin_list_multicast_table(struct admin_call *call, const struct sm_port *end)
{
	unsigned mlids = end->node->is_switch ? call->sm->groups.by_mlid->len : 0;

	for (unsigned block = 0; block * SMP_MFT_BLOCK < mlids; block++)
		for (unsigned position = 0;
		     position * SMP_MFT_POSITION_PORTS <= end->node->port_count; position++)
			want(call, end,
			     (struct ib_table_record){
				     .block = htobe16((uint16_t)(position << 12 | block)) },
			     position << SMP_MFT_POSITION_SHIFT | block);
}

void admin_list_sl_to_vl(struct admin_call *call, const struct sm_port *port)
{
	unsigned last_input = port->node->is_switch ? port->node->port_count : 0;

	for (unsigned input = 0; port->number && input <= last_input; input++)
		want(call, port,
		     (struct ib_table_record){ .key = { (uint8_t)input, port->number } },
		     input << 8 | port->number);
}

void admin_list_arbitration(struct admin_call *call, const struct sm_port *port)
{
	static const uint8_t blocks[] = { SMP_ARBITRATION_LOW_BLOCK, SMP_ARBITRATION_HIGH_BLOCK };

	for (unsigned i = 0; port->number && i < sizeof(blocks); i++)
		want(call, port, (struct ib_table_record){ .key = { port->number, blocks[i] } },
		     (uint32_t)blocks[i] << 16 | port->number);
}

void admin_list_pkeys(struct admin_call *call, const struct sm_port *port)
{
	want(call, port, (struct ib_table_record){ .key = { [2] = port->number } },
	     (uint32_t)port->number << 16);
}

void admin_list_guids(struct admin_call *call, const struct sm_port *end)
{
	want(call, end, (struct ib_table_record){ 0 }, 0);
}

static void free_reading(struct reading *reading)
{
	for (unsigned i = 0; i < SMPS_IN_FLIGHT; i++)
		mad_request_cancel(&reading->readers[i].request);
	g_queue_remove(&reading->call.sm->readings, reading);
	admin_call_clear(&reading->call);
	g_free(reading);
}

static struct wanted_record *wanted_at(const struct reading *reading, unsigned index)
{
	return &g_array_index(reading->call.wanted, struct wanted_record, index);
}

static void read_next(struct reader *reader)
{
	struct reading *reading = reader->reading;
	struct mad_client *client = &reading->call.sm->client;
	struct mad_message *message = &reader->request.message;
	const struct wanted_record *wanted = wanted_at(reading, reader->index = reading->started++);

	mad_init(&message->mad, UMAD_CLASS_SUBN_LID_ROUTED, UMAD_METHOD_GET,
		 reading->call.table->smp_attribute);
	message->mad.header.attr_mod = htobe32(wanted->modifier);
	message->peer = mad_address(&message->mad, be16toh(wanted->record.lid), 0);
	mad_client_stamp(client, &message->mad);
	mad_request_start(client, &reader->request);
}

static void on_response(struct mad_request *request, const struct mad_message *response)
{
	struct reader *reader = owner_of(request, struct reader, request);
	struct reading *reading = reader->reading;
	struct admin_call *call = &reading->call;
	bool is_good = response && !mad_status(&response->mad);

	if (is_good)
		memcpy(wanted_at(reading, reader->index)->record.data, response->mad.smp.data,
		       UMAD_LEN_SMP_DATA);
	if (is_good && ++reading->finished < call->wanted->len) {
		if (reading->started < call->wanted->len)
			read_next(reader);
		return;
	}
	for (unsigned i = 0; is_good && i < call->wanted->len; i++)
		admin_offer(call, &wanted_at(reading, i)->record);
	admin_respond(call, is_good ? UMAD_STATUS_SUCCESS : SA_STATUS(NO_RESOURCES));
	free_reading(reading);
}

bool admin_start_reading(struct admin_call *call)
{
	if (call->wanted->len > RECORDS_MAX || call->sm->readings.length == READINGS_MAX)
		return false;

	struct reading *reading = g_new0(struct reading, 1);

	reading->request = *call->request;
	reading->call = *call;
	reading->call.request = &reading->request;
	g_queue_push_tail(&call->sm->readings, reading);
	for (unsigned i = 0; i < MIN(SMPS_IN_FLIGHT, call->wanted->len); i++) {
		reading->readers[i] = (struct reader){
			.reading = reading,
			.request = { .timeout_ps = SM_SMP_TIMEOUT_PS,
				     .retries = SMP_RETRIES,
				     .done = on_response },
		};
		read_next(&reading->readers[i]);
	}
	return true;
}

void admin_cancel_readings(struct sm *sm)
{
	while (sm->readings.head)
		free_reading(sm->readings.head->data);
}
