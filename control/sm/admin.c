#include "control/sm/admin.h"

#define METHOD_BIT(method) (UINT64_C(1) << (method))

enum {
	TABLE_BYTES_MAX = 16 << 20
};

static bool wants_table(const struct admin_call *call)
{
	uint8_t method = call->request->mad.header.method;

	return method == UMAD_SA_METHOD_GET_TABLE || method == UMAD_SA_METHOD_GET_MULTI;
}

static size_t stride_of(const struct admin_call *call)
{
	return (call->record_size + SA_RECORD_ALIGNMENT - 1) / SA_RECORD_ALIGNMENT *
	       SA_RECORD_ALIGNMENT;
}

bool admin_is_full(const struct admin_call *call)
{
	return call->record_count > (wants_table(call) ? TABLE_BYTES_MAX / stride_of(call) : 1);
}

bool admin_add_record(struct admin_call *call, const void *record)
{
	static const uint8_t padding[SA_RECORD_ALIGNMENT];

	call->record_count++;
	if (admin_is_full(call))
		return false;
	g_byte_array_append(call->records, record, (unsigned)call->record_size);
	g_byte_array_append(call->records, padding,
			    (unsigned)(stride_of(call) - call->record_size));
	return true;
}

static bool bits_are_equal(const uint8_t *a, const uint8_t *b, unsigned first, unsigned count)
{
	for (unsigned bit = first; bit < first + count; bit++)
		if ((a[bit / 8] ^ b[bit / 8]) & 0x80 >> bit % 8)
			return false;
	return true;
}

bool admin_matches(const struct admin_call *call, const void *record, uint64_t components)
{
	unsigned first = 0;

	components &= call->components;
	for (const uint16_t *width = call->fields; *width && components;
	     first += *width++, components >>= 1)
		if (components & 1 && !bits_are_equal(record, call->asked, first, *width))
			return false;
	return true;
}

void admin_offer(struct admin_call *call, const void *record)
{
	if (admin_matches(call, record, UINT64_MAX))
		admin_add_record(call, record);
}

static unsigned selector_of(const struct admin_call *call, uint64_t component, uint8_t field)
{
	if (!admin_has(call, component))
		return UMAD_SA_SELECTOR_LARGEST_AVAIL;
	return admin_has(call, component >> 1) ? bits_get(field, SA_SELECTOR)
					       : UMAD_SA_SELECTOR_EXACTLY;
}

static unsigned choose(unsigned selector, unsigned asked, unsigned available)
{
	switch (selector) {
	case UMAD_SA_SELECTOR_GREATER_THAN:
		return available > asked ? available : 0;
	case UMAD_SA_SELECTOR_LESS_THAN:
		return asked ? MIN(available, asked - 1) : 0;
	case UMAD_SA_SELECTOR_EXACTLY:
		return asked <= available ? asked : 0;
	default:
		return available;
	}
}

unsigned admin_choose_mtu(const struct admin_call *call, uint64_t component, uint8_t field,
			  unsigned available)
{
	return choose(selector_of(call, component, field), bits_get(field, SA_VALUE), available);
}

/* Rate codes are not in order of speed. */
unsigned admin_choose_rate(const struct admin_call *call, uint64_t component, uint8_t field,
			   unsigned available)
{
	unsigned mbps =
		choose(selector_of(call, component, field),
		       sa_rate_to_mbps(bits_get(field, SA_VALUE)), sa_rate_to_mbps(available));
	unsigned code = sa_rate_from_mbps(mbps);

	return sa_rate_to_mbps(code) <= mbps ? code : 0;
}

static uint16_t describe_class(struct admin_call *call)
{
	const struct umad_class_port_info info = {
		.base_ver = UMAD_BASE_VERSION,
		.class_ver = UMAD_SA_CLASS_VERSION,
		.cap_mask = htobe16(UMAD_SA_CAP_MASK_IS_SUBNET_OPT_REC_SUP |
				    UMAD_SA_CAP_MASK_IS_UD_MCAST_SUP |
				    UMAD_SA_CAP_MASK_IS_MULTIPATH_SUP |
				    UMAD_SA_CAP_MASK_IS_PORTINFO_CAP_MASK_MATCH_SUP),
		.cap_mask2_resp_time = htobe32((UMAD_SA_CAP_MASK2_IS_FULL_PORTINFO_REC_SUP |
						UMAD_SA_CAP_MASK2_IS_EXT_SPEEDS_SUP)
						       << 5 |
					       SM_PACKET_LIFE),
	};

	admin_add_record(call, &info);
	return UMAD_STATUS_SUCCESS;
}

#define CLASS_INFO UMAD_ATTR_CLASS_PORT_INFO, sizeof(struct umad_class_port_info)
#define PATH UMAD_SA_ATTR_PATH_REC, sizeof(struct ib_path_record)
#define MEMBER UMAD_SA_ATTR_MCMEMBER_REC, sizeof(struct umad_sa_mcmember_record)
#define SERVICE UMAD_SA_ATTR_SERVICE_REC, sizeof(struct ib_service_record)
#define SUBSCRIBER UMAD_SA_ATTR_INFORM_INFO_REC, sizeof(struct ib_inform_record)
#define INFORM UMAD_ATTR_INFORM_INFO, sizeof(struct ib_inform_info)
#define MULTIPATH UMAD_SA_ATTR_MULTI_PATH_REC, sizeof(struct ib_path_record)

static const struct service {
	uint8_t method;
	uint16_t attribute, record_size;
	uint16_t (*handle)(struct admin_call *call);
} services[] = {
	{ UMAD_METHOD_GET, CLASS_INFO, describe_class },
	{ UMAD_METHOD_GET, PATH, admin_find_paths },
	{ UMAD_SA_METHOD_GET_TABLE, PATH, admin_find_paths },
	{ UMAD_SA_METHOD_GET_MULTI, MULTIPATH, admin_find_multiple_paths },
	{ UMAD_METHOD_GET, MEMBER, admin_find_groups },
	{ UMAD_SA_METHOD_GET_TABLE, MEMBER, admin_find_groups },
	{ UMAD_METHOD_SET, MEMBER, admin_join },
	{ UMAD_SA_METHOD_DELETE, MEMBER, admin_leave },
	{ UMAD_METHOD_GET, SERVICE, admin_find_services },
	{ UMAD_SA_METHOD_GET_TABLE, SERVICE, admin_find_services },
	{ UMAD_METHOD_SET, SERVICE, admin_register_service },
	{ UMAD_SA_METHOD_DELETE, SERVICE, admin_delete_service },
	{ UMAD_METHOD_SET, INFORM, admin_set_subscription },
	{ UMAD_METHOD_GET, SUBSCRIBER, admin_find_subscriptions },
	{ UMAD_SA_METHOD_GET_TABLE, SUBSCRIBER, admin_find_subscriptions },
};

static uint16_t dispatch(struct admin_call *call)
{
	const union mad *mad = &call->request->mad;
	bool is_query = mad->header.method == UMAD_SA_METHOD_GET_TABLE ||
			mad->header.method == UMAD_METHOD_GET;

	for (const struct service *row = services; row < services + G_N_ELEMENTS(services); row++)
		if (row->method == mad->header.method && row->attribute == mad_attribute(mad)) {
			call->record_size = row->record_size;
			return row->handle(call);
		}
	for (const struct admin_table *table = admin_subnet_tables; table->attribute; table++)
		if (is_query && table->attribute == mad_attribute(mad)) {
			call->table = table;
			call->record_size = table->record_size;
			return admin_find_in_subnet(call);
		}
	return UMAD_STATUS_ATTR_NOT_SUPPORTED;
}

/* A table may be empty, but a Get must match exactly one record. */
static uint16_t judge_count(const struct admin_call *call)
{
	if (admin_is_full(call))
		return wants_table(call) ? SA_STATUS(NO_RESOURCES) : SA_STATUS(TOO_MANY_RECORDS);
	return call->record_count || wants_table(call) ? UMAD_STATUS_SUCCESS
						       : SA_STATUS(NO_RECORDS);
}

void admin_respond(struct admin_call *call, uint16_t status)
{
	const struct mad_message *request = call->request;
	struct mad_message response = { .peer = request->peer, .pkey_index = request->pkey_index };

	if (!status)
		status = judge_count(call);
	response.mad.header = request->mad.header;
	response.mad.sa.comp_mask = request->mad.sa.comp_mask;
	if (!status && request->mad.header.method == UMAD_SA_METHOD_GET_MULTI)
		response.mad.header.attr_id = htobe16(UMAD_SA_ATTR_PATH_REC);
	mad_make_response(&response.mad, status);
	if (!status)
		response.mad.sa.attr_offset =
			htobe16((uint16_t)(stride_of(call) / SA_RECORD_ALIGNMENT));
	if (!status && wants_table(call))
		response.body = g_byte_array_free_to_bytes(g_steal_pointer(&call->records));
	else if (!status)
		memcpy(response.mad.sa.data, call->records->data, call->record_size);
	if (call->changed_group)
		sm_hold_answer(call->sm, &response);
	else
		mad_send(&call->sm->client, &response);
	g_bytes_unref(response.body);
}

void admin_call_clear(struct admin_call *call)
{
	g_clear_pointer(&call->records, g_byte_array_unref);
	g_clear_pointer(&call->wanted, g_array_unref);
}

/*
 * A standby has no subnet, and before there are routes no answer could arrive.
 * A request with a wrong key gets none either.
 */
static void receive(struct mad_client *client, const struct mad_message *request)
{
	struct sm *sm = owner_of(client, struct sm, client);
	be64_t key;

	memcpy(&key, request->mad.sa.sm_key, sizeof(key));
	if (!sm->subnet || (key && be64toh(key) != SM_KEY))
		return;

	struct admin_call call = {
		.sm = sm,
		.subnet = sm->subnet,
		.request = request,
		.components = be64toh(request->mad.sa.comp_mask),
		.is_trusted = key != 0,
		.records = g_byte_array_new(),
	};

	memcpy(call.asked, request->mad.sa.data, sizeof(call.asked));

	uint16_t status = dispatch(&call);

	if (call.wanted && admin_start_reading(&call))
		return;
	admin_respond(&call, call.wanted ? SA_STATUS(NO_RESOURCES) : status);
	admin_call_clear(&call);
}

bool admin_start(struct sm *sm)
{
	static const struct mad_interest interest = {
		.class = UMAD_CLASS_SUBN_ADM,
		.class_version = UMAD_SA_CLASS_VERSION,
		.methods = { METHOD_BIT(UMAD_METHOD_GET) | METHOD_BIT(UMAD_METHOD_SET) |
			     METHOD_BIT(UMAD_SA_METHOD_GET_TABLE) |
			     METHOD_BIT(UMAD_SA_METHOD_GET_MULTI) |
			     METHOD_BIT(UMAD_SA_METHOD_DELETE) },
		.receive = receive,
	};

	sm->client.uses_rmpp = true;
	return mad_client_listen(&sm->client, &interest);
}
