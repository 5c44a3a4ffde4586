/* A queue pair's states, and the attributes that each move between them takes. */
#include "dataplane/base/error.h"
#include "dataplane/ethernet/roce.h"
#include "dataplane/transport/internal.h"

enum {
	STATES = IBV_QPS_ERR + 1,
	TIMER_CODE_MAX = 31,
	RETRY_COUNT_MAX = 7,
	FLOW_LABEL_MASK = 0xfffff,
	REMOTE_ACCESS = IBV_ACCESS_REMOTE_WRITE | IBV_ACCESS_REMOTE_READ | IBV_ACCESS_REMOTE_ATOMIC,

	/* The attributes that each service has. */
	COMMON = IBV_QP_STATE | IBV_QP_CUR_STATE | IBV_QP_EN_SQD_ASYNC_NOTIFY | IBV_QP_PKEY_INDEX |
		 IBV_QP_PORT | IBV_QP_SQ_PSN,
	OF_UD = COMMON | IBV_QP_QKEY,
	OF_UC = COMMON | IBV_QP_ACCESS_FLAGS | IBV_QP_AV | IBV_QP_PATH_MTU | IBV_QP_RQ_PSN |
		IBV_QP_DEST_QPN | IBV_QP_PATH_MIG_STATE,
	RC_REQUESTER =
		IBV_QP_TIMEOUT | IBV_QP_RETRY_CNT | IBV_QP_RNR_RETRY | IBV_QP_MAX_QP_RD_ATOMIC,
	RC_RESPONDER = IBV_QP_MIN_RNR_TIMER | IBV_QP_MAX_DEST_RD_ATOMIC,
	OF_RC = OF_UC | RC_REQUESTER | RC_RESPONDER,

	PERMISSIONS = IBV_QP_ACCESS_FLAGS | IBV_QP_QKEY,
	WHILE_SENDING =
		PERMISSIONS | IBV_QP_CUR_STATE | IBV_QP_MIN_RNR_TIMER | IBV_QP_PATH_MIG_STATE,
};

/* Of these attributes, a queue pair takes those that its service has. */
struct move {
	bool is_allowed;
	unsigned required, optional;
};

static struct move move_between(enum ibv_qp_state from, enum ibv_qp_state to)
{
	static const struct move moves[STATES][STATES] = {
		[IBV_QPS_RESET][IBV_QPS_INIT] = { true,
						  PERMISSIONS | IBV_QP_PKEY_INDEX | IBV_QP_PORT,
						  0 },
		[IBV_QPS_INIT][IBV_QPS_INIT] = { true, 0,
						 PERMISSIONS | IBV_QP_PKEY_INDEX | IBV_QP_PORT },
		[IBV_QPS_INIT][IBV_QPS_RTR] = { true,
						RC_RESPONDER | IBV_QP_AV | IBV_QP_PATH_MTU |
							IBV_QP_DEST_QPN | IBV_QP_RQ_PSN,
						PERMISSIONS | IBV_QP_PKEY_INDEX },
		[IBV_QPS_RTR][IBV_QPS_RTS] = { true, RC_REQUESTER | IBV_QP_SQ_PSN, WHILE_SENDING },
		[IBV_QPS_RTS][IBV_QPS_RTS] = { true, 0, WHILE_SENDING },
		[IBV_QPS_RTS][IBV_QPS_SQD] = { true, 0, IBV_QP_EN_SQD_ASYNC_NOTIFY },
		[IBV_QPS_SQD][IBV_QPS_RTS] = { true, 0, WHILE_SENDING },
		[IBV_QPS_SQD][IBV_QPS_SQD] = { true, 0,
					       WHILE_SENDING | RC_REQUESTER | RC_RESPONDER |
						       IBV_QP_AV | IBV_QP_PKEY_INDEX |
						       IBV_QP_PORT },
		[IBV_QPS_SQE][IBV_QPS_RTS] = { true, 0, PERMISSIONS | IBV_QP_CUR_STATE },
	};

	if (to == IBV_QPS_RESET || (to == IBV_QPS_ERR && from != IBV_QPS_RESET))
		return (struct move){ .is_allowed = true };
	return (unsigned)to < STATES ? moves[from][to] : (struct move){ 0 };
}

/* Of the first attribute in a set. */
static const char *attribute_name(unsigned mask)
{
	static const char *const names[] = {
		"IBV_QP_STATE",
		"IBV_QP_CUR_STATE",
		"IBV_QP_EN_SQD_ASYNC_NOTIFY",
		"IBV_QP_ACCESS_FLAGS",
		"IBV_QP_PKEY_INDEX",
		"IBV_QP_PORT",
		"IBV_QP_QKEY",
		"IBV_QP_AV",
		"IBV_QP_PATH_MTU",
		"IBV_QP_TIMEOUT",
		"IBV_QP_RETRY_CNT",
		"IBV_QP_RNR_RETRY",
		"IBV_QP_RQ_PSN",
		"IBV_QP_MAX_QP_RD_ATOMIC",
		"IBV_QP_ALT_PATH",
		"IBV_QP_MIN_RNR_TIMER",
		"IBV_QP_SQ_PSN",
		"IBV_QP_MAX_DEST_RD_ATOMIC",
		"IBV_QP_PATH_MIG_STATE",
		"IBV_QP_CAP",
		"IBV_QP_DEST_QPN",
	};
	unsigned bit = (unsigned)__builtin_ctz(mask);

	return bit < G_N_ELEMENTS(names) ? names[bit] : "an unknown attribute";
}

static bool check_move(const struct queue_pair *pair, enum ibv_qp_state to, unsigned mask,
		       GError **error)
{
	unsigned own = is_reliable(pair) ? OF_RC : pair->setup.type == IBV_QPT_UC ? OF_UC : OF_UD;
	const struct move move = move_between(pair->state, to);
	unsigned missing = move.required & own & ~mask;
	unsigned extra = mask & ~(((move.required | move.optional) & own) | IBV_QP_STATE);
	const char *from_name = queue_pair_state_name(pair->state),
		   *to_name = queue_pair_state_name(to);

	if (!move.is_allowed)
		return error_input(error, "a queue pair cannot go from %s to %s", from_name,
				   to_name);
	if (mask & IBV_QP_ALT_PATH)
		return error_input(error,
				   "alternate paths are not supported; leave out IBV_QP_ALT_PATH");
	if (missing || extra)
		return error_input(error, "on %s, the move from %s to %s %s %s",
				   queue_pair_type_name(pair->setup.type), from_name, to_name,
				   missing ? "needs" : "does not take",
				   attribute_name(missing ? missing : extra));
	if (pair->state == IBV_QPS_SQD && pair->is_draining &&
	    (to == IBV_QPS_SQD || to == IBV_QPS_RTS))
		return error_input(
			error, "the send queue is still draining; wait for IBV_EVENT_SQ_DRAINED");
	return true;
}

static bool check_values(const struct queue_pair *pair, const struct ibv_qp_attr *attributes,
			 unsigned mask, GError **error)
{
	const struct {
		unsigned attribute, value, min, max;
	} ranges[] = {
		{ IBV_QP_PKEY_INDEX, attributes->pkey_index, 0, PORT_PKEYS - 1 },
		{ IBV_QP_PORT, attributes->port_num, 1, pair->qp.port->node->identity.port_count },
		{ IBV_QP_PATH_MTU, attributes->path_mtu, IBV_MTU_256, IBV_MTU_4096 },
		{ IBV_QP_TIMEOUT, attributes->timeout, 0, TIMER_CODE_MAX },
		{ IBV_QP_RETRY_CNT, attributes->retry_cnt, 0, RETRY_COUNT_MAX },
		{ IBV_QP_RNR_RETRY, attributes->rnr_retry, 0, RETRY_COUNT_MAX },
		{ IBV_QP_MAX_QP_RD_ATOMIC, attributes->max_rd_atomic, 0, TRANSPORT_READS_MAX },
		{ IBV_QP_MIN_RNR_TIMER, attributes->min_rnr_timer, 0, TIMER_CODE_MAX },
		{ IBV_QP_MAX_DEST_RD_ATOMIC, attributes->max_dest_rd_atomic, 0,
		  TRANSPORT_READS_MAX },
		{ IBV_QP_PATH_MIG_STATE, attributes->path_mig_state, IBV_MIG_MIGRATED,
		  IBV_MIG_MIGRATED },
		{ IBV_QP_DEST_QPN, attributes->dest_qp_num, 0, IB_24_BITS },
	};

	for (unsigned i = 0; i < G_N_ELEMENTS(ranges); i++)
		if (mask & ranges[i].attribute &&
		    (ranges[i].value < ranges[i].min || ranges[i].value > ranges[i].max))
			return error_input(error, "%s is %u; choose %u to %u",
					   attribute_name(ranges[i].attribute), ranges[i].value,
					   ranges[i].min, ranges[i].max);
	return true;
}

static bool complete_for_roce(struct ud_address *address, const struct port *port,
			      unsigned gid_index, GError **error)
{
	static const char *const kinds[] = {
		[ETHERNET_GID_LINK_LOCAL] = "link-local",
		[ETHERNET_GID_IPV4] = "IPv4",
		[ETHERNET_GID_IPV6] = "IPv6",
	};
	bool names_gid = address->global;

	if (!names_gid && !address->lid)
		return error_input(
			error,
			"on Ethernet an address needs a GID; set is_global, with GID index %d for IPv4",
			ETHERNET_GID_IPV4);
	roce_complete_address(port, address);
	return !names_gid || gid_index == address->gid_index ||
	       error_input(
		       error,
		       "the address has GID index %u, but its peer's GID is %s, which needs index %u",
		       gid_index, kinds[address->gid_index], address->gid_index);
}

bool address_from_verbs(struct ud_address *address, const struct transport *transport,
			const struct ibv_ah_attr *attributes, GError **error)
{
	unsigned port_count = transport->adapter->node.identity.port_count;

	if (attributes->port_num < 1 || attributes->port_num > port_count)
		return error_input(error, "the address is for port %u; choose 1 to %u",
				   attributes->port_num, port_count);
	if (attributes->sl >= IB_SL_COUNT)
		return error_input(error, "the address has SL %u; choose 0 to %d", attributes->sl,
				   IB_SL_COUNT - 1);

	const struct port *port = &transport->adapter->node.ports[attributes->port_num];

	if (attributes->is_global && attributes->grh.sgid_index && !port_is_ethernet(port))
		return error_input(error,
				   "the address has GID index %u, but a port has only index 0",
				   attributes->grh.sgid_index);
	*address = (struct ud_address){
		.lid = attributes->dlid,
		.sl = attributes->sl,
		.path_bits = attributes->src_path_bits,
		.global = attributes->is_global,
		.traffic_class = attributes->grh.traffic_class,
		.hop_limit = attributes->grh.hop_limit,
		.flow_label = attributes->grh.flow_label & FLOW_LABEL_MASK,
	};
	memcpy(&address->gid, &attributes->grh.dgid, sizeof(address->gid));
	return !port_is_ethernet(port) ||
	       complete_for_roce(address, port, attributes->grh.sgid_index, error);
}

static void set_send_psn(struct requester *requester, uint32_t psn)
{
	requester->unanswered_psn = requester->next_psn = psn;
	requester->fresh_psn = requester->awaited_psn = psn;
}

/* The ring of replies has a place for each, so it starts again. */
static void set_peer_reads(struct queue_pair *pair, uint8_t count)
{
	if (count == pair->max_peer_reads)
		return;
	pair->max_peer_reads = count;
	g_clear_pointer(&pair->responder.replies, g_free);
	pair->responder.next_reply = pair->responder.end_reply;
}

static bool may_adapt(const struct queue_pair *pair)
{
	return is_reliable(pair) && adapter_port_of(pair->qp.port)->is_adaptive &&
	       qp_number_is_native(pair->peer.qpn);
}

static void apply_path(struct queue_pair *pair, const struct ibv_qp_attr *attributes, unsigned mask)
{
	if (mask & IBV_QP_PORT)
		qp_move(&pair->qp, &pair->qp.port->node->ports[attributes->port_num]);
	if (mask & IBV_QP_PKEY_INDEX)
		pair->qp.pkey_index = attributes->pkey_index;
	if (mask & IBV_QP_QKEY)
		pair->peer.qkey = attributes->qkey;
	if (mask & IBV_QP_DEST_QPN) {
		pair->peer.qpn = attributes->dest_qp_num;
		pair->route_mark = may_adapt(pair) ? PKT_ADAPTIVE : 0;
	}
	if (mask & IBV_QP_PATH_MTU)
		pair->mtu = (uint16_t)mtu_from_code(attributes->path_mtu);
	if (mask & IBV_QP_ACCESS_FLAGS)
		pair->access =
			attributes->qp_access_flags & (REMOTE_ACCESS | IBV_ACCESS_LOCAL_WRITE);
}

static void apply_reliability(struct queue_pair *pair, const struct ibv_qp_attr *attributes,
			      unsigned mask)
{
	if (mask & IBV_QP_SQ_PSN)
		set_send_psn(&pair->requester, attributes->sq_psn & IB_24_BITS);
	if (mask & IBV_QP_RQ_PSN)
		pair->responder.expected_psn = attributes->rq_psn & IB_24_BITS;
	if (mask & IBV_QP_TIMEOUT)
		pair->timeout = attributes->timeout;
	if (mask & IBV_QP_RETRY_CNT)
		pair->retry_count = attributes->retry_cnt;
	if (mask & IBV_QP_RNR_RETRY)
		pair->rnr_retry_count = attributes->rnr_retry;
	if (mask & IBV_QP_MIN_RNR_TIMER)
		pair->min_rnr_timer = attributes->min_rnr_timer;
	if (mask & IBV_QP_MAX_QP_RD_ATOMIC)
		pair->max_reads = attributes->max_rd_atomic;
	if (mask & IBV_QP_MAX_DEST_RD_ATOMIC)
		set_peer_reads(pair, attributes->max_dest_rd_atomic);
}

static void enter(struct queue_pair *pair, enum ibv_qp_state state, bool reports_drained)
{
	if (state == IBV_QPS_RESET) {
		queue_pair_reset(pair);
		return;
	}
	pair->is_draining = state == IBV_QPS_SQD && pair->state == IBV_QPS_RTS;
	pair->reports_drained = reports_drained;
	pair->state = state;
	queue_pair_advance(pair);
}

bool queue_pair_modify(struct queue_pair *pair, const struct ibv_qp_attr *attributes, unsigned mask,
		       GError **error)
{
	enum ibv_qp_state state = mask & IBV_QP_STATE ? attributes->qp_state : pair->state;
	struct ud_address peer = pair->peer;

	if (!check_move(pair, state, mask, error) || !check_values(pair, attributes, mask, error) ||
	    (mask & IBV_QP_AV &&
	     !address_from_verbs(&peer, transport_of(pair), &attributes->ah_attr, error)))
		return false;
	peer.qpn = pair->peer.qpn;
	pair->peer = peer;
	apply_path(pair, attributes, mask);
	apply_reliability(pair, attributes, mask);
	enter(pair, state, mask & IBV_QP_EN_SQD_ASYNC_NOTIFY && attributes->en_sqd_async_notify);
	return true;
}

static struct ibv_ah_attr address_to_verbs(const struct ud_address *address, uint8_t port_number)
{
	struct ibv_ah_attr attributes = {
		.grh = { .flow_label = address->flow_label,
			 .sgid_index = address->gid_index,
			 .hop_limit = address->hop_limit,
			 .traffic_class = address->traffic_class },
		.dlid = address->lid,
		.sl = address->sl,
		.src_path_bits = address->path_bits,
		.is_global = address->global,
		.port_num = port_number,
	};

	memcpy(&attributes.grh.dgid, &address->gid, sizeof(address->gid));
	return attributes;
}

void queue_pair_query(const struct queue_pair *pair, struct ibv_qp_attr *attributes)
{
	*attributes = (struct ibv_qp_attr){
		.qp_state = pair->state,
		.cur_qp_state = pair->state,
		.path_mtu = mtu_to_code(pair->mtu),
		.qkey = pair->peer.qkey,
		.rq_psn = pair->responder.expected_psn & IB_24_BITS,
		.sq_psn = pair->requester.fresh_psn & IB_24_BITS,
		.dest_qp_num = pair->peer.qpn,
		.qp_access_flags = pair->access,
		.ah_attr = address_to_verbs(&pair->peer, pair->qp.port->number),
		.pkey_index = pair->qp.pkey_index,
		.en_sqd_async_notify = pair->reports_drained,
		.sq_draining = pair->state == IBV_QPS_SQD && pair->is_draining,
		.max_rd_atomic = pair->max_reads,
		.max_dest_rd_atomic = pair->max_peer_reads,
		.min_rnr_timer = pair->min_rnr_timer,
		.port_num = pair->qp.port->number,
		.timeout = pair->timeout,
		.retry_cnt = pair->retry_count,
		.rnr_retry = pair->rnr_retry_count,
	};
}
