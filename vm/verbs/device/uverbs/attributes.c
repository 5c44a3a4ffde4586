/* What an adapter and its ports say of themselves. */
#include <errno.h>
#include <unistd.h>

#include "dataplane/agent/agent.h"
#include "dataplane/ethernet/port.h"
#include "vm/verbs/device/uverbs/commands.h"

enum {
	/* As Soft-RoCE's. Given a real vendor's, programs would look for that vendor's features. */
	NEUTRAL_VENDOR_ID = 0xffffff,
	/* perftest sends inline only on parts that it knows, and assumes no more of this one. */
	PART_ID = 26428,
	/* 4.096 us times two to this power. */
	ACKNOWLEDGEMENT_DELAY = 15,
	CAPABILITIES = IBV_DEVICE_BAD_PKEY_CNTR | IBV_DEVICE_BAD_QKEY_CNTR |
		       IBV_DEVICE_PORT_ACTIVE_EVENT | IBV_DEVICE_SYS_IMAGE_GUID |
		       IBV_DEVICE_RC_RNR_NAK_GEN | IBV_DEVICE_SRQ_RESIZE | IBV_DEVICE_MEM_WINDOW |
		       IBV_DEVICE_MEM_MGT_EXTENSIONS | IBV_DEVICE_MEM_WINDOW_TYPE_2B,
	/* No memory is ever pinned, so all of it is paged on demand. */
	PAGED_DATAGRAMS = IBV_ODP_SUPPORT_SEND | IBV_ODP_SUPPORT_RECV | IBV_ODP_SUPPORT_SRQ_RECV,
	PAGED_UNRELIABLE = PAGED_DATAGRAMS | IBV_ODP_SUPPORT_WRITE,
	PAGED_RELIABLE = PAGED_UNRELIABLE | IBV_ODP_SUPPORT_READ | IBV_ODP_SUPPORT_ATOMIC,
};

union mad uverbs_ask_agent(struct port *port, uint8_t class, uint16_t attribute)
{
	union mad mad;

	mad_init(&mad, class, UMAD_METHOD_GET, attribute);
	agent_answer_driver(adapter_of(port->node)->agent, port, &mad);
	return mad;
}

void uverbs_describe_device(const struct uverbs_device *device,
			    struct ib_uverbs_query_device_resp *attributes)
{
	const struct node_identity *identity = &device->adapter->node.identity;

	*attributes = (struct ib_uverbs_query_device_resp){
		.node_guid = htobe64(identity->guid),
		.sys_image_guid = htobe64(identity->system_guid),
		.max_mr_size = UINT64_MAX,
		.page_size_cap = -(uint64_t)sysconf(_SC_PAGESIZE),
		.vendor_id = NEUTRAL_VENDOR_ID,
		.vendor_part_id = PART_ID,
		.max_qp = UVERBS_QPS_MAX,
		.max_qp_wr = UVERBS_REQUESTS_MAX,
		.device_cap_flags = CAPABILITIES,
		.max_sge = TRANSPORT_SGES_MAX,
		.max_sge_rd = TRANSPORT_SGES_MAX,
		.max_cq = UVERBS_CQS_MAX,
		.max_cqe = UVERBS_COMPLETIONS_MAX,
		.max_mr = UVERBS_MRS_MAX,
		.max_pd = UVERBS_PDS_MAX,
		.max_qp_rd_atom = TRANSPORT_READS_MAX,
		.max_res_rd_atom = TRANSPORT_READS_MAX * UVERBS_QPS_MAX,
		.max_qp_init_rd_atom = TRANSPORT_READS_MAX,
		.atomic_cap = IBV_ATOMIC_HCA,
		.max_mw = UVERBS_MWS_MAX,
		.max_mcast_grp = UVERBS_GROUPS_MAX,
		.max_mcast_qp_attach = UVERBS_QPS_MAX,
		.max_total_mcast_qp_attach = UVERBS_GROUPS_MAX * UVERBS_QPS_MAX,
		.max_ah = UVERBS_AHS_MAX,
		.max_srq = UVERBS_SRQS_MAX,
		.max_srq_wr = UVERBS_REQUESTS_MAX,
		.max_srq_sge = TRANSPORT_SGES_MAX,
		.max_pkeys = PORT_PKEYS,
		.local_ca_ack_delay = ACKNOWLEDGEMENT_DELAY,
		.phys_port_cnt = identity->port_count,
	};
}

/* RoCE has no LIDs, no manager and no partitions. */
static void amend_for_ethernet(struct ib_uverbs_query_port_resp *attributes)
{
	attributes->link_layer = IBV_LINK_LAYER_ETHERNET;
	attributes->port_cap_flags = IBV_PORT_CM_SUP | IBV_PORT_IP_BASED_GIDS;
	attributes->flags = IBV_QPF_GRH_REQUIRED;
	attributes->gid_tbl_len = ETHERNET_GIDS;
	attributes->pkey_tbl_len = 1;
	attributes->lid = 0;
}

void uverbs_describe_port(struct port *port, struct ib_uverbs_query_port_resp *attributes)
{
	const union mad mad =
		uverbs_ask_agent(port, UMAD_CLASS_SUBN_LID_ROUTED, UMAD_SM_ATTR_PORT_INFO);
	const struct ib_port_info *info = (const struct ib_port_info *)mad.smp.data;

	*attributes = (struct ib_uverbs_query_port_resp){
		.port_cap_flags = be32toh(info->capability_mask),
		.max_msg_sz = TRANSPORT_MESSAGE_MAX,
		.bad_pkey_cntr = be16toh(info->p_key_violations),
		.qkey_viol_cntr = be16toh(info->q_key_violations),
		.gid_tbl_len = info->guid_cap,
		.pkey_tbl_len = PORT_PKEYS,
		.lid = be16toh(info->lid),
		.sm_lid = be16toh(info->sm_lid),
		.state = bits_get(info->speed_state, PI_STATE),
		.max_mtu = bits_get(info->reply_mtu_cap, PI_MTU_CAP),
		.active_mtu = bits_get(info->mtu_sm_sl, PI_NEIGHBOR_MTU),
		.lmc = bits_get(info->protect_lmc, PI_LMC),
		.max_vl_num = bits_get(info->vl_cap, PI_VL_CAP),
		.sm_sl = bits_get(info->mtu_sm_sl, PI_SM_SL),
		.subnet_timeout = bits_get(info->subnet_timeout, PI_SUBNET_TIMEOUT),
		.init_type_reply = bits_get(info->reply_mtu_cap, PI_INIT_TYPE_REPLY),
		.active_width = info->width_active,
		/* One bit for each speed, in a byte that has none left for XDR. */
		.active_speed = 1 << MIN(port->link.rate.speed, LINK_NDR),
		.phys_state = bits_get(info->physical_state, PI_PHYSICAL_STATE),
		.link_layer = IBV_LINK_LAYER_INFINIBAND,
	};
	if (port_is_ethernet(port))
		amend_for_ethernet(attributes);
}

int uverbs_query_device(struct uverbs_call *call)
{
	uverbs_describe_device(call->context->device, call->response);
	return 0;
}

int uverbs_query_device_ex(struct uverbs_call *call)
{
	const struct ib_uverbs_ex_query_device *request = call->request;
	struct ib_uverbs_ex_query_device_resp *response = call->response;

	if (request->comp_mask || request->reserved)
		return uverbs_refuse(call, EINVAL, "comp_mask must be 0");
	uverbs_describe_device(call->context->device, &response->base);
	response->response_length = call->response_size;
	response->device_cap_flags_ex = CAPABILITIES;
	response->odp_caps = (struct ib_uverbs_odp_caps){
		.general_caps = IBV_ODP_SUPPORT | IBV_ODP_SUPPORT_IMPLICIT,
		.per_transport_caps = { PAGED_RELIABLE, PAGED_UNRELIABLE, PAGED_DATAGRAMS },
	};
	return 0;
}

int uverbs_query_port(struct uverbs_call *call)
{
	const struct ib_uverbs_query_port *request = call->request;
	const struct node *node = &call->context->device->adapter->node;

	if (request->port_num < 1 || request->port_num > node->identity.port_count)
		return uverbs_refuse(call, EINVAL, "there is no port %u; choose 1 to %u",
				     request->port_num, node->identity.port_count);
	uverbs_describe_port(&node->ports[request->port_num], call->response);
	return 0;
}
