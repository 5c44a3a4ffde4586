/* The manager's life, and the door for its messages. */
#include "dataplane/cm/internal.h"

/* LAP and APR, which change a connection's alternate path, are not supported. */
static void (*const receivers[])(const struct cm_arrival *arrival) = {
	[UMAD_CM_ATTR_REQ] = cm_receive_req,
	[UMAD_CM_ATTR_MRA] = cm_receive_mra,
	[UMAD_CM_ATTR_REJ] = cm_receive_rej,
	[UMAD_CM_ATTR_REP] = cm_receive_rep,
	[UMAD_CM_ATTR_RTU] = cm_receive_rtu,
	[UMAD_CM_ATTR_DREQ] = cm_receive_dreq,
	[UMAD_CM_ATTR_DREP] = cm_receive_drep,
	[UMAD_CM_ATTR_SIDR_REQ] = cm_receive_sidr_req,
	[UMAD_CM_ATTR_SIDR_REP] = cm_receive_sidr_rep,
};

static void receive(struct mad_client *client, const struct mad_message *envelope)
{
	const struct cm_arrival arrival = { .cm = owner_of(client, struct cm_port, client)->cm,
					    .port = client->port,
					    .envelope = envelope,
					    .message = cm_message_of(&envelope->mad) };
	uint16_t attribute = mad_attribute(&envelope->mad);

	if (attribute < G_N_ELEMENTS(receivers) && receivers[attribute])
		receivers[attribute](&arrival);
	else
		client->port->counters.drops[DROP_BAD_MAD]++;
}

static unsigned hash_key(const void *pointer)
{
	const struct cm_key *key = pointer;

	return (unsigned)(key->owner * 65599 + key->number);
}

static int keys_equal(const void *a, const void *b)
{
	return !memcmp(a, b, sizeof(struct cm_key));
}

static void listen_on(struct cm *cm, struct port *port)
{
	static const struct mad_interest interest = { .class = UMAD_CLASS_CM,
						      .class_version = CM_CLASS_VERSION,
						      .methods = { 1 << UMAD_METHOD_SEND },
						      .receive = receive };
	struct cm_port *own = &cm->ports[port->number];

	own->cm = cm;
	mad_client_open(&own->client, port);

	bool is_only_manager = mad_client_listen(&own->client, &interest);

	assert(is_only_manager);
}

struct cm *cm_create(struct adapter *adapter, const struct cm_ops *ops, void *context)
{
	struct node *node = &adapter->node;
	struct cm *cm = g_new(struct cm, 1);

	*cm = (struct cm){
		.node = node,
		.ops = ops,
		.context = context,
		.ports = g_new0(struct cm_port, node->identity.port_count + 1),
		/* A manager that starts anew must not repeat the ids that its peers still know. */
		.rng = { node->identity.guid ^ node_now(node) },
		.by_id = g_hash_table_new_full(NULL, NULL, NULL, g_free),
		.by_remote_id = g_hash_table_new(hash_key, keys_equal),
		.by_remote_qp = g_hash_table_new(hash_key, keys_equal),
		.by_sidr_id = g_hash_table_new(hash_key, keys_equal),
	};
	node_foreach_port(port, node)
		listen_on(cm, port);
	return cm;
}

static void silence(void *id, void *connection, void *unused)
{
	cm_enter(connection, CM_IDLE);
}

void cm_destroy(struct cm *cm)
{
	g_hash_table_foreach(cm->by_id, silence, NULL);
	node_foreach_port(port, cm->node)
		mad_client_close(&cm->ports[port->number].client);
	g_hash_table_unref(cm->by_sidr_id);
	g_hash_table_unref(cm->by_remote_qp);
	g_hash_table_unref(cm->by_remote_id);
	g_hash_table_unref(cm->by_id);
	g_free(cm->ports);
	g_free(cm);
}

unsigned cm_connection_count(const struct cm *cm)
{
	return g_hash_table_size(cm->by_id);
}
