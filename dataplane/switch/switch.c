#include "dataplane/agent/agent.h"
#include "dataplane/ethernet/router.h"
#include "dataplane/reduce/reducer.h"
#include "dataplane/switch/adaptive.h"
#include "dataplane/switch/management.h"
#include "dataplane/switch/relay.h"

static void port_changed(struct port *port, unsigned events)
{
	struct ib_switch *sw = switch_of(port->node);

	if (events & PORT_EVENT_STATE && port->state <= PORT_INIT) {
		sw->port_state_changed = true;
		agent_report_link_change(sw->agent);
	}
}

static void destroy(struct node *node)
{
	struct ib_switch *sw = switch_of(node);

	agent_destroy(sw->agent);
	reducer_destroy(sw->reducer);
	adaptive_free(sw->adaptive);
	g_free(sw->marking);
	router_free(sw->router);
	g_free(sw->lft);
	g_free(sw->mft);
	g_free(sw);
}

struct ib_switch *switch_create(struct driver *driver, const struct node_identity *identity)
{
	static const struct node_ops ops = {
		.receive = relay_receive,
		.port_changed = port_changed,
		.scout = relay_scout,
		.destroy = destroy,
	};
	struct ib_switch *sw = g_new0(struct ib_switch, 1);

	node_init(&sw->node, NODE_SWITCH, &ops, driver, identity);
	sw->agent = agent_create(&sw->node, switch_send_trap);
	/* A base port 0 has no link to train, and is always active. */
	sw->node.ports[0].state = PORT_ACTIVE;
	return sw;
}

uint8_t *switch_lft_entries(struct ib_switch *sw, uint16_t first_lid, unsigned count)
{
	unsigned size = first_lid + count;

	assert(size <= IB_LID_MULTICAST_BASE);
	if (size > sw->lft_size) {
		sw->lft = g_realloc(sw->lft, size);
		memset(sw->lft + sw->lft_size, LFT_NO_PORT, size - sw->lft_size);
		sw->lft_size = size;
	}
	return sw->lft + first_lid;
}

struct port_mask *switch_mft_entries(struct ib_switch *sw, uint16_t first_mlid, unsigned count)
{
	unsigned first = first_mlid - IB_LID_MULTICAST_BASE;
	unsigned size = first + count;

	assert(first_mlid >= IB_LID_MULTICAST_BASE);
	if (size > sw->mft_size) {
		sw->mft = g_renew(struct port_mask, sw->mft, size);
		memset(sw->mft + sw->mft_size, 0, (size - sw->mft_size) * sizeof(*sw->mft));
		sw->mft_size = size;
	}
	return sw->mft + first;
}

const struct port_mask *switch_mft_ports(const struct ib_switch *sw, uint16_t mlid)
{
	static const struct port_mask none;
	unsigned index = mlid - IB_LID_MULTICAST_BASE;

	return index < sw->mft_size ? &sw->mft[index] : &none;
}
