/* The records that describe the subnet, made from what the last sweep found and set. */
#include "control/sm/admin.h"

static void list_node(struct admin_call *call, const struct sm_port *end)
{
	struct ib_node_record record = { .lid = htobe16(end->lid), .info = end->node->node_info };

	record.info.port_guid = htobe64(end->guid);
	record.info.local_port_vendor_id =
		htobe32((uint32_t)end->number << 24 |
			(be32toh(record.info.local_port_vendor_id) & IB_24_BITS));
	memcpy(record.description, end->node->description, sizeof(record.description));
	admin_offer(call, &record);
}

/* With the modifier's top bit, a port matches if it has at least the capabilities asked for. */
static void list_port(struct admin_call *call, const struct sm_port *port)
{
	const struct ib_port_record *asked = (const void *)call->asked;
	struct ib_port_record record = { htobe16(sm_end_port(port)->lid), port->number, 0,
					 port->info };
	be32_t wanted = asked->info.capability_mask;

	record.info.m_key = 0;
	if (!(mad_modifier(&call->request->mad) >> 31) ||
	    !admin_has(call, PORT_RECORD_HAS_CAPABILITIES))
		admin_offer(call, &record);
	else if ((record.info.capability_mask & wanted) == wanted &&
		 admin_matches(call, &record, ~(uint64_t)PORT_RECORD_HAS_CAPABILITIES))
		admin_add_record(call, &record);
}

static void list_link(struct admin_call *call, const struct sm_port *port)
{
	if (port->peer)
		admin_offer(call,
			    &(struct ib_link_record){ htobe16(sm_end_port(port)->lid), port->number,
						      port->peer->number,
						      htobe16(sm_end_port(port->peer)->lid) });
}

static void list_switch(struct admin_call *call, const struct sm_port *end)
{
	if (end->node->is_switch)
		admin_offer(call,
			    &(struct ib_switch_record){ htobe16(end->lid), 0, end->node->info });
}

static void list_linear_table(struct admin_call *call, const struct sm_port *end)
{
	const GByteArray *table = end->node->lft;
	unsigned size = table ? MIN(table->len, call->subnet->plan->tables->size) : 0;

	for (unsigned lid = 0; lid < size; lid += SMP_LFT_BLOCK) {
		struct ib_table_record record = {
			.lid = htobe16(end->lid), .block = htobe16((uint16_t)(lid / SMP_LFT_BLOCK))
		};

		memcpy(record.data, &table->data[lid], SMP_LFT_BLOCK);
		admin_offer(call, &record);
	}
}

static void list_manager(struct admin_call *call, const struct sm_port *end)
{
	const GArray *rivals = call->sm->election.rivals;
	struct ib_sm_record record = { .lid = htobe16(end->lid) };

	if (end == call->subnet->own_port)
		record.info = sm_own_info(call->sm);
	for (unsigned i = 0; i < rivals->len; i++)
		if (be64toh(g_array_index(rivals, struct sm_rival, i).info.guid) == end->guid)
			record.info = g_array_index(rivals, struct sm_rival, i).info;
	if (!call->is_trusted)
		record.info.sm_key = 0;
	if (record.info.guid)
		admin_offer(call, &record);
}

/* The widths of a record's components, in bits. */
#define FIELDS(...) \
	.fields = (const uint16_t[]) \
	{ \
		__VA_ARGS__, 0 \
	}

const struct admin_table admin_subnet_tables[] = {
	{ UMAD_SA_ATTR_NODE_REC, sizeof(struct ib_node_record), list_node,
	  FIELDS(16, 16, 8, 8, 8, 8, 64, 64, 64, 16, 16, 32, 8, 24, 512) },
	{ UMAD_SA_ATTR_PORT_INFO_REC, sizeof(struct ib_port_record), list_port, .is_by_port = true,
	  FIELDS(16, 8, 8, 64, 64, 16, 16, 32, 16, 16, 8, 8, 8, 8, 4, 4, 4, 4, 2, 3, 3, 4, 4, 4, 4,
		 4, 4, 8, 8, 8, 4, 4, 3, 5, 4, 1, 1, 1, 1, 16, 16, 16, 8, 1, 2, 5, 3, 5, 4, 4, 16,
		 8, 24, 16, 4, 4, 3, 5) },
	{ UMAD_SA_ATTR_LINK_REC, sizeof(struct ib_link_record), list_link, .is_by_port = true,
	  FIELDS(16, 8, 8, 16) },
	{ UMAD_SA_ATTR_SWITCH_INFO_REC, sizeof(struct ib_switch_record), list_switch,
	  FIELDS(16, 16, 16, 16, 16, 16, 8, 8, 8, 5, 1, 2, 16, 16, 1, 1, 1, 1, 1) },
	{ UMAD_SA_ATTR_LINEAR_FT_REC, sizeof(struct ib_table_record), list_linear_table,
	  FIELDS(16, 16) },
	{ UMAD_SA_ATTR_SM_INFO_REC, sizeof(struct ib_sm_record), list_manager,
	  FIELDS(16, 16, 64, 64, 32, 4, 4) },
	{ UMAD_SA_ATTR_MCAST_FT_REC, sizeof(struct ib_table_record), admin_list_multicast_table,
	  .smp_attribute = UMAD_SM_ATTR_MCAST_FT, FIELDS(16, 4, 3, 9) },
	{ UMAD_SA_ATTR_SLVL_REC, offsetof(struct ib_table_record, data) + IB_SL_COUNT / 2,
	  admin_list_sl_to_vl, .is_by_port = true, .smp_attribute = UMAD_SM_ATTR_SLVL_TABLE,
	  .port_components = 1 << 1 | 1 << 2, FIELDS(16, 8, 8) },
	{ UMAD_SA_ATTR_VL_ARB_REC, sizeof(struct ib_table_record), admin_list_arbitration,
	  .is_by_port = true, .smp_attribute = UMAD_SM_ATTR_VL_ARB_TABLE, .port_components = 1 << 1,
	  FIELDS(16, 8, 8) },
	{ UMAD_SA_ATTR_PKEY_TABLE_REC, sizeof(struct ib_table_record), admin_list_pkeys,
	  .is_by_port = true, .smp_attribute = UMAD_SM_ATTR_PKEY_TABLE, .port_components = 1 << 2,
	  FIELDS(16, 16, 8) },
	{ UMAD_SA_ATTR_GUID_INFO_REC, sizeof(struct ib_table_record), admin_list_guids,
	  .smp_attribute = UMAD_SM_ATTR_GUID_INFO,
	  FIELDS(16, 8, 8, 32, 64, 64, 64, 64, 64, 64, 64, 64) },
	{ 0 },
};

static void list_end_port(struct admin_call *call, const struct sm_port *end)
{
	const struct admin_table *table = call->table;
	unsigned last =
		table->is_by_port && end->node->is_switch ? end->node->port_count : end->number;

	for (unsigned number = end->number; end->lid && number <= last; number++)
		table->list(call, &end->node->ports[number]);
}

/* Any of a port's LIDs stands for its first. NULL if nobody has it. */
static const struct sm_port *resolve_lid(struct admin_call *call, size_t offset)
{
	be16_t lid;

	memcpy(&lid, call->asked + offset, sizeof(lid));

	const struct sm_port *end = sm_find_lid(call->subnet, be16toh(lid));

	if (end) {
		lid = htobe16(end->lid);
		memcpy(call->asked + offset, &lid, sizeof(lid));
	}
	return end;
}

/* Every one of these records starts with a LID. P_Keys are told only to those who are trusted. */
uint16_t admin_find_in_subnet(struct admin_call *call)
{
	const GPtrArray *ends = call->subnet->end_ports;
	const struct sm_port *named = resolve_lid(call, 0);

	if (call->table->attribute == UMAD_SA_ATTR_PKEY_TABLE_REC && !call->is_trusted)
		return SA_STATUS(REQ_INVALID);
	call->fields = call->table->fields;
	if (admin_has(call, RECORD_HAS_LID) && named && !named->node->is_switch)
		call->components &= ~(uint64_t)call->table->port_components;
	if (call->table->attribute == UMAD_SA_ATTR_LINK_REC)
		resolve_lid(call, offsetof(struct ib_link_record, to_lid));
	if (!admin_has(call, RECORD_HAS_LID))
		for (unsigned i = 0; i < ends->len && !admin_is_full(call); i++)
			list_end_port(call, ends->pdata[i]);
	else if (named)
		list_end_port(call, named);
	return UMAD_STATUS_SUCCESS;
}
