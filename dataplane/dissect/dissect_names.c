#include "dataplane/dissect/dissect_names.h"

#include "dataplane/wire/reduce.h"

/* After mad.h, which has already brought in what this needs. */
#include <infiniband/umad_cm.h>

const struct dissect_name mad_class_words[] = {
	{ "Subn", UMAD_CLASS_SUBN_LID_ROUTED, 0 },
	{ "SubnAdm", UMAD_CLASS_SUBN_ADM, 0 },
	{ "Perf", UMAD_CLASS_PERF_MGMT, 0 },
	{ "BM", UMAD_CLASS_BM, 0 },
	{ "DevMgt", UMAD_CLASS_DEVICE_MGMT, 0 },
	{ "ComMgt", UMAD_CLASS_CM, 0 },
	{ "CC", UMAD_CLASS_CONG_MGMT, 0 },
	{ "Reduction", MAD_CLASS_REDUCTION, 0 },
	{ "SubnDirected", UMAD_CLASS_SUBN_DIRECTED_ROUTE, 0 },
	{ 0 },
};

const struct dissect_name mad_method_words[] = {
	{ "Get", UMAD_METHOD_GET, 0 },
	{ "Set", UMAD_METHOD_SET, 0 },
	{ "Send", UMAD_METHOD_SEND, 0 },
	{ "Trap", UMAD_METHOD_TRAP, 0 },
	{ "Report", UMAD_METHOD_REPORT, 0 },
	{ "TrapRepress", UMAD_METHOD_TRAP_REPRESS, 0 },
	{ "GetTable", UMAD_SA_METHOD_GET_TABLE, LAYER_SA },
	{ "GetTraceTable", UMAD_SA_METHOD_GET_TRACE_TABLE, LAYER_SA },
	{ "GetMulti", UMAD_SA_METHOD_GET_MULTI, LAYER_SA },
	{ "Delete", UMAD_SA_METHOD_DELETE, LAYER_SA },
	{ "GetResp", UMAD_METHOD_GET_RESP, 0 },
	{ "ReportResp", UMAD_METHOD_REPORT_RESP, 0 },
	{ "GetTableResp", UMAD_SA_METHOD_GET_TABLE_RESP, LAYER_SA },
	{ "GetMultiResp", UMAD_SA_METHOD_GET_MULTI_RESP, LAYER_SA },
	{ "DeleteResp", UMAD_SA_METHOD_DELETE_RESP, LAYER_SA },
	{ 0 },
};

const struct dissect_name mad_attribute_words[] = {
	{ "ClassPortInfo", UMAD_ATTR_CLASS_PORT_INFO, 0 },
	{ "Notice", UMAD_ATTR_NOTICE, 0 },
	{ "InformInfo", UMAD_ATTR_INFORM_INFO, 0 },

	{ "NodeDescription", UMAD_SM_ATTR_NODE_DESC, LAYER_SMP },
	{ "NodeInfo", UMAD_SM_ATTR_NODE_INFO, LAYER_SMP },
	{ "SwitchInfo", UMAD_SM_ATTR_SWITCH_INFO, LAYER_SMP },
	{ "GUIDInfo", UMAD_SM_ATTR_GUID_INFO, LAYER_SMP },
	{ "PortInfo", UMAD_SM_ATTR_PORT_INFO, LAYER_SMP },
	{ "P_KeyTable", UMAD_SM_ATTR_PKEY_TABLE, LAYER_SMP },
	{ "SLtoVLMappingTable", UMAD_SM_ATTR_SLVL_TABLE, LAYER_SMP },
	{ "VLArbitrationTable", UMAD_SM_ATTR_VL_ARB_TABLE, LAYER_SMP },
	{ "LinearForwardingTable", UMAD_SM_ATTR_LINEAR_FT, LAYER_SMP },
	{ "RandomForwardingTable", UMAD_SM_ATTR_RANDOM_FT, LAYER_SMP },
	{ "MulticastForwardingTable", UMAD_SM_ATTR_MCAST_FT, LAYER_SMP },
	{ "SMInfo", UMAD_SM_ATTR_SM_INFO, LAYER_SMP },
	{ "VendorDiag", UMAD_SM_ATTR_VENDOR_DIAG, LAYER_SMP },
	{ "LedInfo", UMAD_SM_ATTR_LED_INFO, LAYER_SMP },
	{ "ReductionTree", SMP_ATTR_REDUCTION_TREE, LAYER_SMP },

	{ "NodeRecord", UMAD_SA_ATTR_NODE_REC, LAYER_SA },
	{ "PortInfoRecord", UMAD_SA_ATTR_PORT_INFO_REC, LAYER_SA },
	{ "SLtoVLMappingTableRecord", UMAD_SA_ATTR_SLVL_REC, LAYER_SA },
	{ "SwitchInfoRecord", UMAD_SA_ATTR_SWITCH_INFO_REC, LAYER_SA },
	{ "LinearForwardingTableRecord", UMAD_SA_ATTR_LINEAR_FT_REC, LAYER_SA },
	{ "MulticastForwardingTableRecord", UMAD_SA_ATTR_MCAST_FT_REC, LAYER_SA },
	{ "SMInfoRecord", UMAD_SA_ATTR_SM_INFO_REC, LAYER_SA },
	{ "LinkRecord", UMAD_SA_ATTR_LINK_REC, LAYER_SA },
	{ "GuidInfoRecord", UMAD_SA_ATTR_GUID_INFO_REC, LAYER_SA },
	{ "ServiceRecord", UMAD_SA_ATTR_SERVICE_REC, LAYER_SA },
	{ "P_KeyTableRecord", UMAD_SA_ATTR_PKEY_TABLE_REC, LAYER_SA },
	{ "PathRecord", UMAD_SA_ATTR_PATH_REC, LAYER_SA },
	{ "VLArbitrationTableRecord", UMAD_SA_ATTR_VL_ARB_REC, LAYER_SA },
	{ "MCMemberRecord", UMAD_SA_ATTR_MCMEMBER_REC, LAYER_SA },
	{ "MultiPathRecord", UMAD_SA_ATTR_MULTI_PATH_REC, LAYER_SA },
	{ "InformInfoRecord", UMAD_SA_ATTR_INFORM_INFO_REC, LAYER_SA },

	{ "PortCounters", PERF_ATTR_PORT_COUNTERS, LAYER_PERF },
	{ "PortCountersExtended", PERF_ATTR_PORT_COUNTERS_EXTENDED, LAYER_PERF },

	{ "ReductionMember", REDUCE_ATTR_MEMBER, LAYER_REDUCE },
	{ "ReductionLeave", REDUCE_ATTR_LEAVE, LAYER_REDUCE },

	{ "ConnectRequest", UMAD_CM_ATTR_REQ, LAYER_CM },
	{ "MsgRcptAck", UMAD_CM_ATTR_MRA, LAYER_CM },
	{ "ConnectReject", UMAD_CM_ATTR_REJ, LAYER_CM },
	{ "ConnectReply", UMAD_CM_ATTR_REP, LAYER_CM },
	{ "ReadyToUse", UMAD_CM_ATTR_RTU, LAYER_CM },
	{ "DisconnectRequest", UMAD_CM_ATTR_DREQ, LAYER_CM },
	{ "DisconnectReply", UMAD_CM_ATTR_DREP, LAYER_CM },
	{ "ServiceIDResReq", UMAD_CM_ATTR_SIDR_REQ, LAYER_CM },
	{ "ServiceIDResReqResp", UMAD_CM_ATTR_SIDR_REP, LAYER_CM },
	{ 0 },
};

const char *dissect_name_of(const struct dissect_name *table, unsigned number, unsigned layers)
{
	for (; table->name; table++)
		if (table->number == number && (table->layers & layers) == table->layers)
			return table->name;
	return NULL;
}
