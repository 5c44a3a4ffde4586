#include "dataplane/node/node.h"

#include "dataplane/link/fault.h"

void node_init(struct node *node, enum node_type type, const struct node_ops *ops,
	       struct driver *driver, const struct node_identity *identity)
{
	assert(identity->port_count >= 1 && identity->port_count <= NODE_PORTS_MAX);
	*node = (struct node){
		.ops = ops,
		.driver = driver,
		.type = type,
		.identity = *identity,
		.ports = g_aligned_alloc(identity->port_count + 1u, sizeof(struct port),
					 _Alignof(struct port)),
	};
	for (unsigned number = 0; number <= identity->port_count; number++)
		port_init(&node->ports[number], node, number);
}

void node_destroy(struct node *node)
{
	struct port *ports = node->ports;
	unsigned port_count = node->identity.port_count;

	/* Emptying one port returns credit to others, so all are emptied before any is freed. */
	for (unsigned number = 0; number <= port_count; number++)
		port_discard_all(&ports[number]);
	for (unsigned number = 0; number <= port_count; number++)
		port_clear(&ports[number]);
	node->ops->destroy(node);
	g_aligned_free(ports);
}

void node_list_queue(const struct queue *queue, GArray *pkts)
{
	for (unsigned i = 0; i < queue->count; i++)
		g_array_append_val(pkts, queue_at(queue, i)->pkt);
}

void node_list_packets(const struct node *node, GArray *pkts)
{
	for (unsigned number = 0; number <= node->identity.port_count; number++) {
		for (unsigned index = 0; index < PORT_LANES; index++)
			node_list_queue(&node->ports[number].lanes[index].queue, pkts);
		fault_list_packets(&node->ports[number], pkts);
	}
	if (node->ops->list_packets)
		node->ops->list_packets(node, pkts);
}

void node_log(struct node *node, const char *format, ...)
{
	g_autofree char *text = NULL;
	va_list args;

	va_start(args, format);
	text = g_strdup_vprintf(format, args);
	va_end(args);
	node->driver->ops->log(node, text);
}
