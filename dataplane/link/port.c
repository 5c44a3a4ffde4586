/* A port's life: its defaults, its link and its logical state. */
#include "dataplane/ethernet/pfc.h"
#include "dataplane/link/fault_stage.h"
#include "dataplane/link/internal.h"

/* SL n takes VL n, modulo the number of data VLs. */
#define DEFAULT_SL_TO_VL UINT64_C(0x7654321076543210)

void port_init(struct port *port, struct node *node, unsigned number)
{
	*port = (struct port){
		.node = node,
		.number = (uint8_t)number,
		.state = PORT_DOWN,
		.guid = node->identity.guid,
		.cable = { .rate = { LINK_SDR, 4 }, .mtu = IB_MTU_MAX },
		.link = { .rate = { LINK_SDR, 4 }, .mtu = IB_MTU_MAX },
		.settings = {
			.gid_prefix = IB_GID_PREFIX_DEFAULT,
			.data_vls = PORT_DATA_VLS,
			.neighbor_mtu = IB_MTU_MAX,
			.hoq_life_ps = PS_NEVER,
			.switch_life_ps = PS_NEVER,
			.pkeys = { IB_PKEY_DEFAULT },
		},
		.hold.input = port,
		.sl_to_vl = DEFAULT_SL_TO_VL,
		.waiting_since_ps = PS_NEVER,
	};
	arbiter_init(&port->arbiter, PORT_DATA_VLS);
}

void port_clear(struct port *port)
{
	struct node *node = port->node;

	if (port->is_ready)
		TAILQ_REMOVE(&node->driver->ready, port, ready_link);
	lifetime_clear(port);
	for (unsigned index = 0; index < PORT_LANES; index++)
		queue_clear(&port->lanes[index].queue);
	if (port->faults)
		fault_stage_destroy(port->faults);
	g_free(port->sl_to_vl_by_input);
	ethernet_port_free(port->ethernet);
	g_free(port->drop_notes);
}

static uint64_t with_vl(uint64_t table, unsigned sl, unsigned vl)
{
	return (table & ~(UINT64_C(0xf) << 4 * sl)) | (uint64_t)vl << 4 * sl;
}

/* One table serves all inputs until one of them is to differ. */
void port_map_sl(struct port *port, unsigned input, unsigned sl, unsigned vl)
{
	const struct node *node = port->node;
	unsigned inputs = node->identity.port_count + 1u;
	bool is_for_all = input == PORT_ALL_INPUTS || node->type != NODE_SWITCH;

	if (!port->maps_by_input) {
		if (is_for_all || port_vl_of(port, input, sl) == vl) {
			port->sl_to_vl = with_vl(port->sl_to_vl, sl, vl);
			return;
		}
		port->maps_by_input = true;
		port->sl_to_vl_by_input = g_new(uint64_t, inputs);
		for (unsigned each = 0; each < inputs; each++)
			port->sl_to_vl_by_input[each] = port->sl_to_vl;
	}
	for (unsigned each = is_for_all ? 0 : input; each < (is_for_all ? inputs : input + 1);
	     each++)
		port->sl_to_vl_by_input[each] = with_vl(port->sl_to_vl_by_input[each], sl, vl);
}

void port_link_up(struct port *port, struct link_traits link)
{
	assert(port->state == PORT_DOWN);
	port->link = link;
	port->settings.neighbor_mtu = link.mtu;
	if (port_is_ethernet(port)) {
		pfc_link_up(port);
		port_set_state(port, PORT_ACTIVE);
		return;
	}
	for (unsigned vl = 0; vl < PORT_DATA_VLS; vl++) {
		struct lane *lane = &port->lanes[vl];

		/* `held_blocks` stays: packets from the last link may still be in the switch. */
		lane->fctbs = lane->fccl = lane->abr = 0;
		port_announce(port, vl);
	}
	port_set_state(port, PORT_INIT);
}

void port_link_down(struct port *port)
{
	port->counters.link_downed += port->state != PORT_DOWN;
	port_set_state(port, PORT_DOWN);
}

void port_set_state(struct port *port, enum port_state state)
{
	if (state == port->state)
		return;
	port->state = state;
	if (state == PORT_DOWN)
		port_discard_all(port);
	else if (state != PORT_ACTIVE)
		for (unsigned vl = 0; vl < PORT_DATA_VLS; vl++)
			output_discard_lane(port, vl, DROP_INACTIVE);
	port_notify(port, PORT_EVENT_STATE);
}

void port_discard_all(struct port *port)
{
	for (unsigned index = 0; index < PORT_LANES; index++)
		output_discard_lane(port, index, DROP_INACTIVE);
}

void port_notify(struct port *port, unsigned events)
{
	if (port->node->ops->port_changed)
		port->node->ops->port_changed(port, events);
}

void port_wake(struct port *port)
{
	if (port->is_ready)
		return;
	port->is_ready = true;
	TAILQ_INSERT_TAIL(&port->node->driver->ready, port, ready_link);
}

struct port *port_next_ready(struct driver *driver)
{
	struct port *port = TAILQ_FIRST(&driver->ready);

	if (port) {
		TAILQ_REMOVE(&driver->ready, port, ready_link);
		port->is_ready = false;
	}
	return port;
}

void port_count_drop(struct port *port, const struct pkt *pkt, unsigned count, enum drop drop)
{
	port->counters.drops[drop] += count;
	if (pkt->dlid > IB_LID_UNICAST_MAX || pkt->size < sizeof(struct ib_lrh))
		return;
	if (!port->drop_notes)
		port->drop_notes = g_new0(struct drop_note, DROP_COUNT);
	port->drop_notes[drop] = (struct drop_note){
		.when_ps = node_now(port->node),
		.slid = port_source_lid(port, pkt),
		.dlid = pkt->dlid,
		.pkey = pkt->pkey,
		.is_set = true,
	};
}

void port_drop(struct port *port, const struct pkt *pkts, unsigned count, enum drop drop)
{
	port_count_drop(port, pkts, count, drop);
	node_release(port->node, pkts, count);
}

struct port_counters *port_counters(struct port *port)
{
	if (port->waiting_since_ps != PS_NEVER) {
		output_end_wait(port);
		port->waiting_since_ps = node_now(port->node);
	}
	return &port->counters;
}

bool port_has_pkey(const struct port *port, uint16_t pkey)
{
	for (unsigned index = 0; index < PORT_PKEYS; index++)
		if (pkeys_match(port->settings.pkeys[index], pkey))
			return true;
	return false;
}

uint16_t port_pkey_index(const struct port *port, uint16_t pkey)
{
	for (unsigned index = 0; index < PORT_PKEYS; index++)
		if (pkeys_match(port->settings.pkeys[index], pkey | IB_PKEY_FULL_MEMBER))
			return (uint16_t)index;
	return 0;
}
