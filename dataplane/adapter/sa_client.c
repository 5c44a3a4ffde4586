#include "dataplane/adapter/sa_client.h"

#define SA_TIMEOUT_PS (500 * PS_PER_MS)

enum {
	SA_RETRIES = 7,
	MEMBERSHIP = UMAD_SA_MCM_COMP_MASK_MGID | UMAD_SA_MCM_COMP_MASK_PORT_GID |
		     UMAD_SA_MCM_COMP_MASK_JOIN_STATE,
	GROUP_TRAITS = UMAD_SA_MCM_COMP_MASK_QKEY | UMAD_SA_MCM_COMP_MASK_PKEY |
		       UMAD_SA_MCM_COMP_MASK_MTU_SEL | UMAD_SA_MCM_COMP_MASK_MTU |
		       UMAD_SA_MCM_COMP_MASK_RATE_SEL | UMAD_SA_MCM_COMP_MASK_RATE |
		       UMAD_SA_MCM_COMP_MASK_TCLASS | UMAD_SA_MCM_COMP_MASK_SL |
		       UMAD_SA_MCM_COMP_MASK_FLOW_LABEL | UMAD_SA_MCM_COMP_MASK_HOP_LIMIT,
};

static unsigned mtu_of(uint8_t field)
{
	return mtu_from_code(CLAMP(bits_get(field, SA_VALUE), 1, mtu_to_code(IB_MTU_MAX)));
}

static struct sa_destination read_path(const union mad *mad)
{
	const struct ib_path_record *path = (const struct ib_path_record *)mad->sa.data;

	return (struct sa_destination){
		.gid = path->dgid,
		.lid = be16toh(path->dlid),
		.pkey = be16toh(path->pkey),
		.sl = path_sl(path),
		.traffic_class = path->traffic_class,
		.hop_limit = path_hop_limit(path),
		.flow_label = path_flow_label(path),
		.mtu = mtu_of(path->mtu),
		.rate_mbps = sa_rate_to_mbps(bits_get(path->rate, SA_VALUE)),
		.path = *path,
	};
}

static struct sa_destination read_group(const union mad *mad)
{
	struct umad_sa_mcmember_record record = sa_member_record(mad);
	struct sa_destination group = {
		.lid = be16toh(record.mlid),
		.pkey = be16toh(record.pkey),
		.traffic_class = record.tclass,
		.qkey = be32toh(record.qkey),
		.mtu = mtu_of(record.mtu),
		.rate_mbps = sa_rate_to_mbps(bits_get(record.rate, SA_VALUE)),
	};

	memcpy(&group.gid, record.mgid, sizeof(group.gid));
	umad_sa_mcm_get_sl_flow_hop(record.sl_flow_hop, &group.sl, &group.flow_label,
				    &group.hop_limit);
	return group;
}

static void on_response(struct mad_request *request, const struct mad_message *response)
{
	struct sa_query *query = owner_of(request, struct sa_query, request);

	query->status = response ? mad_status(&response->mad) : 0;
	if (!response || query->status) {
		query->done(query, response ? SA_REFUSED : SA_TIMED_OUT, NULL);
		return;
	}

	bool is_path = mad_attribute(&request->message.mad) == UMAD_SA_ATTR_PATH_REC;
	struct sa_destination answer =
		is_path ? read_path(&response->mad) : read_group(&response->mad);

	query->done(query, SA_ANSWERED, &answer);
}

static void ask(struct mad_client *client, struct sa_query *query, const union mad *mad)
{
	const struct port *port = client->port;
	struct mad_message message = {
		.peer = mad_address(mad, port->settings.sm_lid, port->settings.sm_sl),
		.pkey_index = port_pkey_index(port, IB_PKEY_DEFAULT),
		.mad = *mad,
	};

	mad_client_stamp(client, &message.mad);
	if (!query) {
		mad_send(client, &message);
		return;
	}
	sa_cancel(query);
	query->request = (struct mad_request){
		.message = message,
		.timeout_ps = SA_TIMEOUT_PS,
		.retries = SA_RETRIES,
		.retries_early = true, /* OpenSM answers nothing during its first sweep */
		.done = on_response,
	};
	mad_request_start(client, &query->request);
}

void sa_find_path_like(struct mad_client *client, struct sa_query *query,
		       const struct ib_path_record *wanted, uint64_t components)
{
	union mad mad;
	struct ib_path_record *path = (struct ib_path_record *)mad.sa.data;

	mad_init(&mad, UMAD_CLASS_SUBN_ADM, UMAD_METHOD_GET, UMAD_SA_ATTR_PATH_REC);
	mad.sa.comp_mask = htobe64(PATH_HAS_DGID | PATH_HAS_SGID | PATH_HAS_REVERSIBLE |
				   PATH_HAS_COUNT | PATH_HAS_PKEY | components);
	*path = *wanted;
	path->sgid = port_gid(client->port);
	path->reversible_count = PATH_REVERSIBLE | bits_of(PATH_COUNT, 1);
	ask(client, query, &mad);
}

void sa_find_path(struct mad_client *client, struct sa_query *query, const union ib_gid *dgid,
		  uint16_t pkey)
{
	const struct ib_path_record wanted = { .dgid = *dgid, .pkey = htobe16(pkey) };

	sa_find_path_like(client, query, &wanted, 0);
}

static struct umad_sa_mcmember_record record_like(const struct sa_destination *like)
{
	return (struct umad_sa_mcmember_record){
		.qkey = htobe32(like->qkey),
		.mtu = sa_exactly(mtu_to_code(like->mtu)),
		.tclass = like->traffic_class,
		.pkey = htobe16(like->pkey),
		.rate = sa_exactly(sa_rate_from_mbps(like->rate_mbps)),
		.sl_flow_hop = sa_sl_flow_hop(like->sl, like->flow_label, like->hop_limit),
	};
}

static union mad membership(const struct port *port, uint8_t method, const union ib_gid *mgid,
			    unsigned join_state, const struct sa_destination *like)
{
	struct umad_sa_mcmember_record record = { 0 };
	union ib_gid gid = port_gid(port);
	union mad mad;

	if (like)
		record = record_like(like);
	memcpy(record.mgid, mgid, sizeof(record.mgid));
	memcpy(record.portgid, &gid, sizeof(record.portgid));
	record.scope_state = bits_of(MCM_JOIN_STATE, join_state);
	mad_init(&mad, UMAD_CLASS_SUBN_ADM, method, UMAD_SA_ATTR_MCMEMBER_REC);
	mad.sa.comp_mask = htobe64(MEMBERSHIP | (like ? GROUP_TRAITS : 0));
	memcpy(mad.sa.data, &record, sizeof(record));
	return mad;
}

void sa_join(struct mad_client *client, struct sa_query *query, const union ib_gid *mgid,
	     unsigned join_state, const struct sa_destination *like)
{
	union mad mad = membership(client->port, UMAD_METHOD_SET, mgid, join_state, like);

	ask(client, query, &mad);
}

void sa_leave(struct mad_client *client, struct sa_query *query, const union ib_gid *mgid,
	      unsigned join_state)
{
	union mad mad = membership(client->port, UMAD_SA_METHOD_DELETE, mgid, join_state, NULL);

	ask(client, query, &mad);
}
