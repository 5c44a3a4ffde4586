#include "control/sm/admin.h"

#define METHOD_BIT(method) (UINT64_C(1) << (method))

enum {
	/* What RMPP counts as payload before the records: the rest of the SA header. */
	SA_HEADER_PAYLOAD =
		offsetof(struct umad_sa_packet, data) - offsetof(struct umad_sa_packet, sm_key),
	ATTRIBUTE_OFFSET_UNIT = 8,
};

static unsigned room_in(const struct admin_call *call)
{
	bool is_table = call->request->mad.header.method == UMAD_SA_METHOD_GET_TABLE;

	return is_table ? UMAD_LEN_SA_DATA / call->record_size : 1;
}

bool admin_add_record(struct admin_call *call, const void *record)
{
	if (++call->record_count > room_in(call))
		return false;
	memcpy(call->records + (call->record_count - 1) * call->record_size, record,
	       call->record_size);
	return true;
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
		.cap_mask = htobe16(UMAD_SA_CAP_MASK_IS_UD_MCAST_SUP),
		.cap_mask2_resp_time = htobe32(SM_PACKET_LIFE),
	};

	admin_add_record(call, &info);
	return UMAD_STATUS_SUCCESS;
}

#define CLASS_INFO UMAD_ATTR_CLASS_PORT_INFO, sizeof(struct umad_class_port_info)
#define PATH UMAD_SA_ATTR_PATH_REC, sizeof(struct ib_path_record)
#define MEMBER UMAD_SA_ATTR_MCMEMBER_REC, sizeof(struct umad_sa_mcmember_record)

static const struct service {
	uint8_t method;
	uint16_t attribute, record_size;
	uint16_t (*handle)(struct admin_call *call);
} services[] = {
	{ UMAD_METHOD_GET, CLASS_INFO, describe_class },
	{ UMAD_METHOD_GET, PATH, admin_find_paths },
	{ UMAD_SA_METHOD_GET_TABLE, PATH, admin_find_paths },
	{ UMAD_METHOD_GET, MEMBER, admin_find_groups },
	{ UMAD_SA_METHOD_GET_TABLE, MEMBER, admin_find_groups },
	{ UMAD_METHOD_SET, MEMBER, admin_join },
	{ UMAD_SA_METHOD_DELETE, MEMBER, admin_leave },
};

static uint16_t dispatch(struct admin_call *call)
{
	const union mad *mad = &call->request->mad;

	for (const struct service *row = services; row < services + G_N_ELEMENTS(services); row++)
		if (row->method == mad->header.method && row->attribute == mad_attribute(mad)) {
			call->record_size = row->record_size;
			return row->handle(call);
		}
	return UMAD_STATUS_ATTR_NOT_SUPPORTED;
}

/* A table may be empty, but a Get must match exactly one record. */
static uint16_t judge_count(const struct admin_call *call, bool is_table)
{
	if (call->record_count > room_in(call))
		return is_table ? SA_STATUS(NO_RESOURCES) : SA_STATUS(TOO_MANY_RECORDS);
	return call->record_count || is_table ? UMAD_STATUS_SUCCESS : SA_STATUS(NO_RECORDS);
}

static struct umad_rmpp_hdr only_segment(size_t size)
{
	return (struct umad_rmpp_hdr){
		.rmpp_version = UMAD_RMPP_VERSION,
		.rmpp_type = RMPP_TYPE_DATA,
		.rmpp_rtime_flags = UMAD_RMPP_FLAG_ACTIVE | RMPP_FLAG_FIRST | RMPP_FLAG_LAST,
		.seg_num = htobe32(1),
		.paylen_newwin = htobe32((uint32_t)(SA_HEADER_PAYLOAD + size)),
	};
}

static void serve(struct admin_call *call, union mad *response)
{
	bool is_table = call->request->mad.header.method == UMAD_SA_METHOD_GET_TABLE;
	uint16_t status = dispatch(call);

	if (!status)
		status = judge_count(call, is_table);
	response->sa.comp_mask = htobe64(call->components);
	if (status)
		memset(response->sa.data, 0, sizeof(response->sa.data));
	else
		response->sa.attr_offset =
			htobe16((uint16_t)(call->record_size / ATTRIBUTE_OFFSET_UNIT));
	if (!status && is_table)
		response->sa.rmpp_hdr = only_segment(call->record_count * call->record_size);
	mad_make_response(response, status);
}

/* A table has only one segment, so its acknowledgement asks for nothing. */
static bool is_rmpp_control(const union mad *mad)
{
	return mad->sa.rmpp_hdr.rmpp_rtime_flags & UMAD_RMPP_FLAG_ACTIVE &&
	       mad->sa.rmpp_hdr.rmpp_type != RMPP_TYPE_DATA;
}

/* Before there are routes, no answer could arrive; the client will ask again. */
static void receive(struct mad_client *client, const struct mad_message *request)
{
	struct sm *sm = owner_of(client, struct sm, client);
	struct mad_message response = { .peer = request->peer, .pkey_index = request->pkey_index };
	struct admin_call call = {
		.sm = sm,
		.subnet = sm->subnet,
		.request = request,
		.components = be64toh(request->mad.sa.comp_mask),
		.records = response.mad.sa.data,
	};

	if (!sm->subnet || is_rmpp_control(&request->mad))
		return;
	response.mad.header = request->mad.header;
	serve(&call, &response.mad);
	if (call.changed_group)
		sm_hold_answer(sm, &response);
	else
		mad_send(client, &response);
}

bool admin_start(struct sm *sm)
{
	static const struct mad_interest interest = {
		.class = UMAD_CLASS_SUBN_ADM,
		.class_version = UMAD_SA_CLASS_VERSION,
		.methods = { METHOD_BIT(UMAD_METHOD_GET) | METHOD_BIT(UMAD_METHOD_SET) |
			     METHOD_BIT(UMAD_SA_METHOD_GET_TABLE) |
			     METHOD_BIT(UMAD_SA_METHOD_DELETE) },
		.receive = receive,
	};

	sm->client.uses_rmpp = true;
	return mad_client_listen(&sm->client, &interest);
}
