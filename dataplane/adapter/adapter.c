#include "dataplane/adapter/internal.h"
#include "dataplane/adapter/mad_service.h"

/* An adapter consumes packets as they come, so their credit goes back at once. */
static void receive(struct port *port, const struct pkt *pkts, unsigned count)
{
	port_free_buffer(port, pkts, count);
	receive_deliver(adapter_port_of(port), pkts, count);
}

static void port_changed(struct port *port, unsigned events)
{
	struct port_watcher *watcher;

	TAILQ_FOREACH(watcher, &adapter_port_of(port)->watchers, link)
		watcher->changed(watcher, events);
	if (port->has_senders)
		port_wake(port);
}

static void list_packets(const struct node *node, GArray *pkts)
{
	node_foreach_port(port, node)
		node_list_queue(&adapter_port_of(port)->local, pkts);
}

static void destroy(struct node *node)
{
	struct adapter *adapter = adapter_of(node);

	node_foreach_port(port, node) {
		mad_service_destroy(mad_service_of(port));
		send_clear(adapter_port_of(port));
		g_free(adapter_port_of(port)->throttle);
		g_array_unref(adapter_port_of(port)->attachments);
	}
	agent_destroy(adapter->agent);
	g_ptr_array_unref(adapter->qps);
	g_free(adapter->ports);
	g_free(adapter);
}

struct adapter *adapter_create(struct driver *driver, const struct node_identity *identity)
{
	static const struct node_ops ops = {
		.receive = receive,
		.refill = send_refill,
		.port_changed = port_changed,
		.scout = adapter_scout,
		.list_packets = list_packets,
		.destroy = destroy,
	};
	struct adapter *adapter = g_new0(struct adapter, 1);

	node_init(&adapter->node, NODE_ADAPTER, &ops, driver, identity);
	adapter->agent = agent_create(&adapter->node, mad_send_trap);
	adapter->qps = g_ptr_array_new();
	adapter->ports = g_new0(struct adapter_port, identity->port_count + 1);
	node_foreach_port(port, &adapter->node) {
		struct adapter_port *end = adapter_port_of(port);

		port->guid = identity->guid + port->number;
		end->port = port;
		end->attachments = g_array_new(false, false, sizeof(struct attachment));
		TAILQ_INIT(&end->watchers);
		send_init(end);
		mad_service_create(port, adapter->agent);
	}
	return adapter;
}

void adapter_watch(struct port *port, struct port_watcher *watcher)
{
	TAILQ_INSERT_TAIL(&adapter_port_of(port)->watchers, watcher, link);
}

void adapter_unwatch(struct port *port, struct port_watcher *watcher)
{
	TAILQ_REMOVE(&adapter_port_of(port)->watchers, watcher, link);
}
