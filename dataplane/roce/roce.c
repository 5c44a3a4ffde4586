/* A RoCE port's life, and how it follows its adapter port. */
#include "dataplane/roce/internal.h"

static void port_changed(struct port_watcher *watcher, unsigned events)
{
	struct roce *roce = owner_of(watcher, struct roce, watcher);

	peers_reset(roce, roce->qp.port->state == PORT_ACTIVE);
	roce_sender_kick(roce);
}

/* After the outside has its place, so that the interface's number keeps clear of the outside's. */
static bool open_queue_pairs(struct roce *roce, struct ipoib_config config)
{
	static const struct qp_ops qp_ops = { .receive = roce_inbound_receive,
					      .send = roce_sender_take_turn };
	static const struct ipoib_ops ipoib_ops = { .pull = roce_sender_give_ip,
						    .deliver = roce_inbound_take_ip };

	if (!qp_open(&roce->qp, &qp_ops, config.port, QP_OUTSIDE))
		return false;
	roce->qp.pkey_index = config.pkey_index;
	config.is_roce = true;
	roce->ipoib = ipoib_create(&config, &ipoib_ops, roce);
	if (!roce->ipoib)
		qp_close(&roce->qp);
	return roce->ipoib != NULL;
}

struct roce *roce_create(const struct ipoib_config *config, const struct roce_ops *ops,
			 void *context)
{
	struct roce *roce = g_new0(struct roce, 1);

	if (!open_queue_pairs(roce, *config)) {
		g_free(roce);
		return NULL;
	}
	roce->ops = ops;
	roce->context = context;
	roce->mac = ipoib_mac_for_guid(config->port->guid);
	roce->watcher.changed = port_changed;
	mad_client_open(&roce->mad, config->port);
	peers_init(roce);
	bindings_init(roce);
	delivery_init(roce);
	roce_sender_init(roce);
	adapter_watch(config->port, &roce->watcher);
	return roce;
}

void roce_destroy(struct roce *roce)
{
	adapter_unwatch(roce->qp.port, &roce->watcher);
	ipoib_destroy(g_steal_pointer(&roce->ipoib));
	roce_sender_clear(roce);
	delivery_clear(roce);
	bindings_clear(roce);
	peers_clear(roce);
	mad_client_close(&roce->mad);
	qp_close(&roce->qp);
	g_free(roce);
}

/* A port that has never had a link can take the most. */
unsigned roce_mtu(const struct roce *roce)
{
	unsigned link_mtu = roce->qp.port->link.mtu;

	return (link_mtu ? link_mtu : IB_MTU_MAX) + ETHERNET_MTU_ALLOWANCE;
}

struct ipoib *roce_ipoib(const struct roce *roce)
{
	return roce->ipoib;
}

uint64_t *roce_counters(struct roce *roce)
{
	return roce->counters;
}
