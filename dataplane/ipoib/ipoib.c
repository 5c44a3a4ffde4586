/* An interface's life, and how it follows its port. */
#include "dataplane/ethernet/port.h"
#include "dataplane/ipoib/internal.h"

static void set_link(struct ipoib *ipoib, unsigned mtu, bool is_ready)
{
	bool changed = mtu != ipoib->mtu || is_ready != ipoib->is_ready;

	ipoib->mtu = mtu;
	ipoib->is_ready = is_ready;
	if (changed && ipoib->ops->link_changed)
		ipoib->ops->link_changed(ipoib->context);
}

void ipoib_update_link(struct ipoib *ipoib)
{
	const struct sa_destination *broadcast = &ipoib->groups.broadcast;
	unsigned mtu = broadcast->mtu ? MIN(broadcast->mtu, IB_MTU_MAX) - IPOIB_HEADER_SIZE : 0;
	bool is_ready = groups_are_ready(ipoib);

	ipoib->ud.qkey = broadcast->qkey;
	set_link(ipoib, mtu, is_ready);
	if (is_ready && ipoib->config.is_successor) {
		const struct in6_addr own = ip_map_ipv4(ipoib->config.ipv4.s_addr);

		ipoib->config.is_successor = false;
		speaker_ask(ipoib, &own);
	}
}

static uint16_t current_pkey(const struct ipoib *ipoib)
{
	const struct port *port = ipoib->ud.qp.port;

	return ipoib->config.pkey ? port_own_pkey(port, ipoib->config.pkey)
				  : port->settings.pkeys[ipoib->config.pkey_index];
}

static void follow_pkey(struct ipoib *ipoib)
{
	struct ipoib_config *config = &ipoib->config;

	if (config->pkey)
		config->pkey_index = port_pkey_index(config->port, config->pkey);
	ipoib->ud.qp.pkey_index = config->pkey_index;
}

/* A new manager knows nothing of us, but the old one's tables still carry traffic meanwhile. */
static void start_over(struct ipoib *ipoib)
{
	const struct port *port = ipoib->ud.qp.port;
	bool keep_using = port->state == PORT_ACTIVE && ipoib->pkey == current_pkey(ipoib);
	uint32_t flags_qpn = (ipoib->config.is_roce ? IPOIB_FLAG_ROCE : 0) | ipoib->ud.qp.number;

	if (ipoib_is_plain(ipoib)) {
		set_link(ipoib, plain_mtu(ipoib), port->state == PORT_ACTIVE);
		sender_kick(ipoib);
		return;
	}
	ipoib->pkey = current_pkey(ipoib);
	ipoib->address = (struct ipoib_address){ htobe32(flags_qpn), port_gid(port) };
	groups_reset(ipoib, keep_using);
	neighbors_reset(ipoib, keep_using);
	ipoib_update_link(ipoib);
}

static void port_changed(struct port_watcher *watcher, unsigned events)
{
	struct ipoib *ipoib = owner_of(watcher, struct ipoib, watcher);

	follow_pkey(ipoib);
	if (events != PORT_EVENT_PKEYS || ipoib->pkey != current_pkey(ipoib))
		start_over(ipoib);
}

static void listeners_changed(struct listeners *listeners, const struct in6_addr *group,
			      bool listens)
{
	groups_listen(owner_of(listeners, struct ipoib, listeners), group, listens);
}

struct ipoib *ipoib_create(const struct ipoib_config *config, const struct ipoib_ops *ops,
			   void *context)
{
	static const struct qp_ops qp_ops = {
		.receive = inbound_receive,
		.receive_done = inbound_receive_done,
		.send = sender_take_turn,
		.receive_frame = plain_receive,
	};
	struct ipoib *ipoib = g_new0(struct ipoib, 1);

	assert(config->pkey_index < PORT_PKEYS);
	if (!qp_open(&ipoib->ud.qp, &qp_ops, config->port, QP_ANY_NUMBER)) {
		g_free(ipoib);
		return NULL;
	}
	ipoib->config = *config;
	ipoib->ops = ops;
	ipoib->context = context;
	ipoib->mac = ipoib_mac_for_guid(config->port->guid);
	ipoib->listeners.changed = listeners_changed;
	ipoib->watcher.changed = port_changed;
	mad_client_open(&ipoib->mad, config->port);
	inbound_init(ipoib);
	sender_init(ipoib);
	neighbors_init(ipoib);
	lookups_init(ipoib);
	groups_init(ipoib, config);
	if (ipoib_is_plain(ipoib))
		config->port->ethernet->interface = &ipoib->ud.qp;
	adapter_watch(config->port, &ipoib->watcher);
	follow_pkey(ipoib);
	start_over(ipoib);
	return ipoib;
}

void ipoib_destroy(struct ipoib *ipoib)
{
	adapter_unwatch(ipoib->ud.qp.port, &ipoib->watcher);
	if (ipoib_is_plain(ipoib))
		ipoib->ud.qp.port->ethernet->interface = NULL;
	g_clear_pointer(&ipoib->sought, g_hash_table_unref);
	listeners_clear(&ipoib->listeners);
	groups_clear(ipoib);
	lookups_clear(ipoib);
	neighbors_clear(ipoib);
	sender_clear(ipoib);
	mad_client_close(&ipoib->mad);
	qp_close(&ipoib->ud.qp);
	g_free(ipoib);
}

struct ipoib *ipoib_at(const struct port *port)
{
	struct port_watcher *watcher;

	TAILQ_FOREACH(watcher, &adapter_port_of(port)->watchers, link)
		if (watcher->changed == port_changed)
			return owner_of(watcher, struct ipoib, watcher);
	return NULL;
}

bool ipoib_is_ready(const struct ipoib *ipoib)
{
	return ipoib->is_ready;
}

unsigned ipoib_mtu(const struct ipoib *ipoib)
{
	return ipoib->mtu;
}

const struct ipoib_config *ipoib_config(const struct ipoib *ipoib)
{
	return &ipoib->config;
}

const struct sa_destination *ipoib_broadcast(const struct ipoib *ipoib)
{
	return groups_can_broadcast(ipoib) ? &ipoib->groups.broadcast : NULL;
}

bool ipoib_hold_group(struct ipoib *ipoib, const union ib_gid *mgid, bool holds)
{
	struct in6_addr ip = ipoib_group_for_mgid(mgid);
	union ib_gid own = ipoib_mgid_for_group(&ip, ipoib->pkey);

	if (holds && !gids_equal(&own, mgid))
		return false;
	groups_listen(ipoib, &ip, holds);
	return true;
}

uint64_t *ipoib_counters(struct ipoib *ipoib)
{
	return ipoib->counters;
}
