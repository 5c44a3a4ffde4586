/* Quality of service: every port gets the same SL-to-VL mapping and arbitration tables. */
#include "control/sm/internal.h"

static void set_mapping(struct sm *sm, struct sm_port *end)
{
	const uint8_t *vls = sm->policy.qos->sl_to_vl;
	uint8_t table[IB_SL_COUNT / 2];

	for (size_t i = 0; i < sizeof(table); i++)
		table[i] = (uint8_t)(vls[2 * i] << 4 | vls[2 * i + 1]);
	sm_set(sm, end, UMAD_SM_ATTR_SLVL_TABLE,
	       end->node->is_switch ? SMP_SL_TO_VL_ALL_INPUTS | SMP_SL_TO_VL_ALL_OUTPUTS : 0, table,
	       sizeof(table), NULL);
}

static void set_arbitration(struct sm *sm, struct sm_port *port)
{
	const struct topo_qos *qos = sm->policy.qos;

	sm_set(sm, port, UMAD_SM_ATTR_VL_ARB_TABLE, SMP_ARBITRATION_LOW_BLOCK << 16 | port->number,
	       qos->low, sizeof(qos->low), NULL);
	sm_set(sm, port, UMAD_SM_ATTR_VL_ARB_TABLE, SMP_ARBITRATION_HIGH_BLOCK << 16 | port->number,
	       qos->high, sizeof(qos->high), NULL);
}

void sm_set_qos(struct sm *sm)
{
	const GPtrArray *ends = sm->subnet->end_ports;

	for (unsigned i = 0; sm->policy.qos && i < ends->len; i++) {
		struct sm_port *end = ends->pdata[i];
		unsigned last = end->node->is_switch ? end->node->port_count : end->number;

		if (sm_port_needs_policy(end))
			set_mapping(sm, end);
		for (struct sm_port *port = end; port <= &end->node->ports[last]; port++)
			if (port->peer && sm_port_needs_policy(port))
				set_arbitration(sm, port);
	}
}
